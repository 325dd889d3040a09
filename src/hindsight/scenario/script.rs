//! Writes an excerpt, and what comes of it, as a scenario file.

use super::excerpt::{Cue, Excerpt};
use super::rehearsal::Take;
use crate::engine::{Argument, SignalKind, Value};
use crate::plan::tools::scenario::{SIGNALS, pack_state};
use crate::plan::{Behaviour, Plan, SenseKind, Status, Worded};

/// Each key, and its value as TOML. An id can be larger than toml_edit's integers.
type Pairs = Vec<(String, String)>;

fn text(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", Vec::from_iter(names.into_iter().map(text)).join(", "))
}

fn table(pairs: &Pairs) -> String {
    let pairs = pairs.iter().map(|(key, value)| format!("{} = {value}", toml_edit::Key::new(key)));
    format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
}

fn add(pairs: &mut Pairs, key: &str, value: impl Into<Option<String>>) {
    pairs.extend(value.into().map(|value| (key.to_owned(), value)));
}

fn add_table(pairs: &mut Pairs, key: &str, inner: &Pairs) {
    add(pairs, key, (!inner.is_empty()).then(|| table(inner)));
}

pub fn write(excerpt: &Excerpt, take: &Take, plan: &Plan, plan_file: &str) -> String {
    let Excerpt { agent, label, first_tick, seed_and_tick_rate: (seed, tick_rate), state, cues, .. } = excerpt;
    let who = if label.is_empty() { format!("agent {agent}") } else { label.clone() };
    let name = format!("{who}, on ticks {first_tick} to {}", first_tick + cues.len() as u64 - 1);
    let mut lines =
        vec![format!("plan = {}\n\n[[test]]\nname = {}\ntick_rate = {tick_rate}", text(plan_file), text(&name))];
    if take.has_drawn {
        lines.push(format!("# These give it the luck that it had.\nseed = {seed}\nfirst_tick = {first_tick}"));
    }
    if take.has_drawn || state.is_some() {
        lines.push(format!("id = {agent}"));
    }
    lines.push("steps = [".to_owned());
    for (position, cue) in cues.iter().enumerate() {
        let steps = steps_of(cue, expectations(take, position, plan), plan);
        for step in steps.into_iter().filter(|step| !step.is_empty()) {
            lines
                .push(format!("  {},", table(&[vec![("tick".to_owned(), (position + 1).to_string())], step].concat())));
        }
    }
    lines.push("]".to_owned());
    lines.extend(state.iter().map(|state| {
        format!("# Its timers, memory and steps as the test begins.\nstate = {}", text(&pack_state(state)))
    }));
    lines.join("\n") + "\n"
}

/// A step takes one signal and one layer, so a tick may need several.
fn steps_of(cue: &Cue, expectations: Vec<Pairs>, plan: &Plan) -> Vec<Pairs> {
    let mut steps = vec![Pairs::new(); cue.signals.len().max(expectations.len()).max(1)];
    let (mut senses, mut world, mut events) = (Pairs::new(), Pairs::new(), Vec::new());
    for (number, value) in &cue.numbers {
        let sense = &plan.senses()[usize::from(*number)];
        let written = match sense.worded(*value) {
            Worded::Name(name) => text(name),
            Worded::Truth(holds) => holds.to_string(),
            Worded::Number(number) => format!("{number:?}"),
        };
        match sense.kind {
            SenseKind::Event if *value == 1.0 => events.push(sense.name.as_str()),
            SenseKind::World => add(&mut world, &sense.name, written),
            _ => add(&mut senses, &sense.name, written),
        }
    }
    senses.extend(cue.ids.iter().map(|(number, id)| (plan.ids()[usize::from(*number)].name.clone(), id.to_string())));
    add_table(&mut steps[0], "world", &world);
    add_table(&mut steps[0], "senses", &senses);
    add(&mut steps[0], "events", (!events.is_empty()).then(|| list(events)));
    if let Some(is_paused) = cue.is_paused {
        add(&mut steps[0], if is_paused { "pause" } else { "resume" }, "true".to_owned());
    }
    let is_known = |name: &&String| plan.slots.iter().any(|slot| slot.name == **name);
    add(
        &mut steps[0],
        "full_slots",
        cue.full_slots.as_ref().map(|it| list(it.iter().filter(is_known).map(String::as_str))),
    );
    for (step, (kind, drive)) in steps.iter_mut().zip(&cue.signals) {
        add(step, "signal", SignalKind::ALL.iter().position(|it| it == kind).map(|position| text(SIGNALS[position])));
        add(step, "to", (!drive.is_empty()).then(|| text(drive)));
    }
    steps.iter_mut().zip(expectations).for_each(|(step, expected)| step.extend(expected));
    steps
}

/// One for each layer whose decision changes on this tick, and lasts for as long as that does.
fn expectations(Take { outcomes, .. }: &Take, position: usize, plan: &Plan) -> Vec<Pairs> {
    let mut all = Vec::new();
    for (layer, (decision, name)) in outcomes[position].decisions.iter().zip(plan.layers()).enumerate() {
        let is_new = position == 0 || outcomes[position - 1].decisions[layer] != *decision;
        let Some(behaviour) = expected_name(&decision.0, plan).filter(|_| is_new) else { continue };
        let ticks = outcomes[position..].iter().take_while(|it| it.decisions[layer] == *decision).count();
        let mut pairs = Pairs::new();
        add(&mut pairs, "layer", (!name.is_empty()).then(|| text(name)));
        add(&mut pairs, "expect", text(&behaviour));
        add_table(&mut pairs, "expect_with", &decision.1.iter().filter_map(expected_argument).collect());
        add(&mut pairs, "for", (ticks > 1).then(|| ticks.to_string()));
        all.push(pairs);
    }
    let mut sent = Vec::from_iter(outcomes[position].sent.iter().map(|message| &*message.name));
    sent.dedup();
    if !sent.is_empty() {
        all.resize(all.len().max(1), Pairs::new());
        add(&mut all[0], "expect_emit", list(sent));
    }
    all
}

/// `None` if a scenario has no way to name it.
fn expected_name(Behaviour { status, drive, action, .. }: &Behaviour, plan: &Plan) -> Option<String> {
    if *status == Status::Running {
        return Some(if drive == action || drive.contains('/') { action.clone() } else { format!("{drive}/{action}") });
    }
    let name = format!("{status:?}").to_lowercase();
    plan.behaviours().iter().all(|it| it.drive != name && it.action != name).then_some(name)
}

/// `None` if a scenario would read it as something else.
fn expected_argument(Argument { name, value }: &Argument) -> Option<(String, String)> {
    let written = match value {
        Value::Number(number) => (!number.is_nan()).then(|| format!("{number:?}")),
        Value::Id(id) => Some(id.to_string()),
        Value::Text(it) => (!it.starts_with('\'')).then(|| text(it)),
    };
    written.map(|written| (name.to_string(), written))
}
