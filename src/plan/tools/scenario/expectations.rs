//! What a step expects of an agent, and for how long.

use super::arguments::{self, WantedArgument};
use super::cast::Cast;
use super::names::{self, Named, Setting};
use crate::plan::diagnostic::Report;
use crate::plan::ids::LayerId;
use crate::plan::syntax::toml_fields::{Field, Table};
use crate::plan::{Behaviour, Plan, Status, quoted};

pub const EXPECTING: &[&str] =
    &["expect", "expect_not", "expect_memory", "expect_with", "expect_emit", "expect_no_emit"];

pub(crate) struct Expectation {
    /// Such as "`attack` within 5 ticks".
    pub words: String,
    pub wanted: Wanted,
    /// It must begin to hold by this many ticks after its step, and then hold for this many.
    pub within: u64,
    pub lasting: u64,
}

pub(crate) enum Wanted {
    /// One of these, with these arguments among its own.
    Behaviour(LayerId, Vec<Behaviour>, Vec<WantedArgument>),
    NoneOf(LayerId, Vec<Behaviour>),
    Memory(Setting),
    /// With a count, it is sent just so many times while the expectation lasts, which is from the first.
    Message(String, Vec<WantedArgument>, Option<u16>),
    /// This lasts until all else that its step expects has been met, if that is longer.
    NoMessage(String, Vec<WantedArgument>),
}

/// A step's `within`, `for` and `count`.
#[derive(Clone, Copy)]
pub struct Window {
    within: Option<u64>,
    lasting: Option<u64>,
    count: Option<u16>,
}

impl Window {
    /// Refuses a length that none of the step's expectations would heed.
    pub fn new(table: &Table, within: Option<u64>, lasting: Option<u64>, report: &mut Report) -> Window {
        let is_alone = |key: &str| EXPECTING.iter().all(|it| table.has_any(&[it]) == (*it == key));
        if let Some(within) = table.get("within").filter(|_| is_alone("expect_no_emit")) {
            report.error(within.key_at, "say how long the message must stay unsent with `for`, not `within`");
        }
        if let Some(lasting) = table.get("for").filter(|_| is_alone("expect_emit") && !table.has_any(&["count"])) {
            report
                .error(lasting.key_at, "a message takes no time; use `within`, or add a `count` of those in this time");
        }
        Window { within, lasting, count: table.get("count").and_then(|count| count.count(1..=u16::MAX, report)) }
    }

    fn expect(self, words: String, wanted: Wanted) -> Expectation {
        let (within, lasting) = match wanted {
            Wanted::Message(_, _, None) => (self.within, None),
            Wanted::NoMessage(..) => (None, self.lasting),
            _ => (self.within, self.lasting),
        };
        let timing: String = [("within", within), ("for", lasting)]
            .iter()
            .filter_map(|(key, ticks)| ticks.map(|ticks| format!(" {key} {ticks} ticks")))
            .collect();
        Expectation { words: words + &timing, wanted, within: within.unwrap_or(0), lasting: lasting.unwrap_or(1) }
    }
}

pub fn read(table: &Table, plan: &Plan, cast: Cast, window: Window, report: &mut Report) -> Vec<Expectation> {
    let layer = table.get("layer").and_then(|layer| names::layer(layer, plan, report));
    let mut wanted = Vec::from_iter(behaviour(table, layer, plan, cast, report));
    if let Some(named) = table.get("expect_not").and_then(|field| names::behaviours(field, layer, plan, report)) {
        let words = format!("anything but {}{}", quoted(&named.name), in_layer(named.layer, plan));
        wanted.push((words, Wanted::NoneOf(named.layer, named.behaviours.into_iter().cloned().collect())));
    }
    let memory = table.get("expect_memory").map(|memory| memory.entries("a table, such as { called = true }", report));
    for setting in memory.into_iter().flatten().filter_map(|field| names::memory(field, plan, cast, report)) {
        wanted.push((memory_words(setting, plan), Wanted::Memory(setting)));
    }
    for (name, arguments) in messages(table.get("expect_emit"), plan, cast, report) {
        let times = window.count.map(|count| format!(", {count} in all,")).unwrap_or_default();
        let words = format!("the message {}{}{times}", quoted(&name), arguments::words(&arguments));
        wanted.push((words.trim_end_matches(',').to_owned(), Wanted::Message(name, arguments, window.count)));
    }
    for (name, arguments) in messages(table.get("expect_no_emit"), plan, cast, report) {
        let words = format!("no message {}{}", quoted(&name), arguments::words(&arguments));
        wanted.push((words, Wanted::NoMessage(name, arguments)));
    }
    wanted.into_iter().map(|(words, wanted)| window.expect(words, wanted)).collect()
}

/// `expect` and `expect_with` are one expectation, so that they must hold on the same tick.
fn behaviour(
    table: &Table,
    layer: Option<LayerId>,
    plan: &Plan,
    cast: Cast,
    report: &mut Report,
) -> Option<(String, Wanted)> {
    let with = table.get("expect_with").map(|with| with.entries("a table, such as { speed = 1.4 }", report));
    let with = with.unwrap_or_default();
    let (words, layer, behaviours) = match table.get("expect") {
        Some(field) => {
            let Named { name, layer, behaviours } = names::behaviours(field, layer, plan, report)?;
            (quoted(&name), layer, behaviours)
        }
        None if with.is_empty() => return None,
        None => {
            let layer = layer.unwrap_or(LayerId::MAIN);
            let is_running = |it: &&Behaviour| it.status == Status::Running && it.layer == plan.layers[layer].name;
            ("an action".to_owned(), layer, plan.behaviours.iter().filter(is_running).collect())
        }
    };
    let passed = if with.is_empty() { Vec::new() } else { arguments::of_actions(&behaviours, plan) };
    let arguments = arguments::read(&with, &passed, plan, cast, report);
    let words = words + &arguments::words(&arguments) + &in_layer(layer, plan);
    Some((words, Wanted::Behaviour(layer, behaviours.into_iter().cloned().collect(), arguments)))
}

fn in_layer(layer: LayerId, plan: &Plan) -> String {
    if layer == LayerId::MAIN { String::new() } else { format!(" in the layer {}", quoted(&plan.layers[layer].name)) }
}

fn memory_words(setting: Setting, plan: &Plan) -> String {
    match setting {
        Setting::Number(number, value) => {
            let memory = &plan.senses[number];
            let shown = memory.choices.get(value as usize).map_or_else(|| value.to_string(), |name| quoted(name));
            format!("{} to be {shown}", quoted(&memory.name))
        }
        Setting::Id(number, id) => format!("{} to be #{id}", quoted(&plan.ids[number].name)),
    }
}

fn messages(field: Option<Field>, plan: &Plan, cast: Cast, report: &mut Report) -> Vec<(String, Vec<WantedArgument>)> {
    const FORMS: &str = "a message's name, a list of names, or a table such as { say = { line = \"halt\" } }";
    let Some(field) = field else { return Vec::new() };
    let (known, mut messages) = (plan.messages(), Vec::new());
    for (name, fields) in names::with_fields(field, FORMS, report) {
        if known.contains(&name.value.as_str()) {
            let arguments = arguments::read(&fields, &arguments::of_message(&name.value, plan), plan, cast, report);
            messages.push((name.value, arguments));
        } else {
            names::unknown::<()>(name.at, "message", &name.value, known.iter().copied(), report);
        }
    }
    messages
}
