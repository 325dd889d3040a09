//! One TOML file, as keys with their values already written, so that it can be dealt out over several.

use super::expr::{Duration, Expr};
use super::tree::{Act, Definition, Drive, Increment, Kind, Plan, Ramp, Repeat, Role, Sense, Step, Writes};

pub(super) type Table = Vec<(&'static str, String)>;

#[derive(Default)]
pub(super) struct Document {
    pub top: Table,
    pub instant: Vec<&'static str>,
    pub ramp: Table,
    /// The section, the name and the value of each sense, memory, event, world sense and define.
    pub names: Vec<(&'static str, &'static str, String)>,
    pub slots: Vec<(&'static str, Table)>,
    pub rules: Vec<Table>,
    pub drives: Vec<DriveTables>,
    pub definitions: Vec<(Kind, &'static str, Table)>,
}

#[derive(Default)]
pub(super) struct DriveTables {
    pub name: &'static str,
    pub keys: Table,
    pub ramp: Table,
}

fn given<const N: usize>(keys: [(&'static str, Option<String>); N]) -> Table {
    keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn expr(value: &Option<Expr>) -> Option<String> {
    value.as_ref().map(Expr::toml)
}

fn time(value: &Option<Duration>) -> Option<String> {
    value.as_ref().map(Duration::toml)
}

/// Rust writes numbers, booleans and simple text as TOML does.
fn plain(value: Option<impl std::fmt::Debug>) -> Option<String> {
    value.map(|value| format!("{value:?}"))
}

fn inline(table: &Table) -> String {
    let keys: Vec<String> = table.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    format!("{{ {} }}", keys.join(", "))
}

fn lines(table: &Table) -> String {
    table.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
}

fn writes(writes: &Writes) -> String {
    inline(&writes.iter().map(|(name, value)| (*name, value.toml())).collect())
}

fn start(sense: &Sense) -> String {
    match sense.name {
        _ if !sense.values.is_empty() => format!("{:?}", sense.values),
        "max" | "alarm" if sense.start < 2.0 => (sense.start == 1.0).to_string(),
        _ => sense.start.to_string(),
    }
}

fn ramp(ramp: &Ramp) -> Table {
    let increment = ramp.increment.map(|increment| match increment {
        Increment::PerTick(amount) => format!("{amount:?}"),
        Increment::PerSecond(amount) => format!("\"{amount}/s\""),
    });
    given([
        ("base", plain(ramp.base)),
        ("increment", increment),
        ("multiplier", plain(ramp.multiplier)),
        ("stickiness", plain(ramp.stickiness)),
        ("ceiling", plain(ramp.ceiling)),
        ("doubling", plain(ramp.doubling.map(|it| it.0))),
        ("gain", expr(&ramp.gain)),
    ])
}

fn step(step: &Step, kind: Kind) -> String {
    let (key, value) = match &step.act {
        Act::Do(name) => ("do", format!("{name:?}")),
        Act::Wait(length) => ("wait", length.toml()),
        Act::Check(check) => ("check", check.toml()),
        Act::Set(set) => ("set", writes(set)),
        Act::Emit(name) => ("emit", format!("{name:?}")),
    };
    let repeat = step.repeat.map(|repeat| match repeat {
        Repeat::Times(times) => times.to_string(),
        Repeat::Forever(is_so) => is_so.to_string(),
    });
    let table = given([
        (key, Some(value.clone())),
        ("when", expr(&step.when)),
        ("tries", plain(step.tries)),
        ("until", expr(&step.until)),
        ("for", time(&step.length)),
        ("fail_if", expr(&step.fail_if)),
        ("timeout", time(&step.timeout)),
        ("repeat", repeat),
        ("optional", plain(step.optional)),
        ("cooldown", time(&step.cooldown)),
        ("interruptible", plain(step.interruptible)),
        ("weight", expr(&step.weight)),
        ("with", step.with.as_ref().map(writes)),
    ]);
    if key == "do" && table.len() == 1 && kind != Kind::Competence { value } else { inline(&table) }
}

fn steps(definition: &Definition) -> String {
    let steps: String = definition.steps.iter().map(|it| format!("  {},\n", step(it, definition.kind))).collect();
    format!("[\n{steps}]")
}

fn drive(drive: &Drive, plan: &Plan) -> DriveTables {
    let short = plan.definitions.iter().find(|it| it.short_of() == Some(drive.name)).map(|it| &it.steps[0]);
    let target = short.and_then(Step::target).unwrap_or(drive.target);
    let keys = given([
        ("priority", plain(Some(drive.priority))),
        ("arbiter", plain(Some(drive.arbiter))),
        ("do", plain(Some(target).filter(|target| *target != drive.name))),
        ("with", short.and_then(|step| step.with.as_ref()).map(writes)),
        ("layer", plain(drive.layer)),
        ("slot", plain(drive.slot)),
        ("steps", plan.definition(drive.name).map(|number| steps(&plan.definitions[number]))),
        ("when", expr(&drive.when)),
        ("only_if", expr(&drive.only_if)),
        ("until", expr(&drive.until)),
        ("urgent", expr(&drive.urgent)),
        ("hold_if", expr(&drive.hold_if)),
        ("cooldown", time(&drive.cooldown)),
        ("every", time(&drive.every)),
        ("delay", time(&drive.delay)),
        ("forget_after", time(&drive.forget_after)),
        ("retry_after", time(&drive.retry_after)),
        ("on_fail", plain(drive.on_fail)),
        ("breaks_in", plain(drive.breaks_in)),
        ("resume", plain(Some(drive.resume))),
    ]);
    DriveTables { name: drive.name, keys, ramp: ramp(&drive.ramp) }
}

fn names(plan: &Plan) -> Vec<(&'static str, &'static str, String)> {
    let numbers = plan.senses.iter().map(|it| (it.role, it.name, start(it)));
    let all = numbers.chain(plan.ids.iter().map(|it| (it.role, it.name, "\"id\"".to_owned())));
    let senses = all.clone().filter_map(|(role, name, value)| match role {
        Role::Sense => Some(("senses", name, value)),
        Role::Memory => Some(("memory", name, value)),
        Role::World => Some(("world", name, value)),
        Role::Event => {
            let fields = all.clone().filter_map(|it| Some((it.1.strip_prefix(name)?.strip_prefix('.')?, it.2)));
            Some(("events", name, inline(&fields.collect())))
        }
        Role::Field => None,
    });
    let expressions = plan.expressions.iter().map(|(name, value)| ("define", *name, value.toml()));
    let durations = plan.durations.iter().map(|(name, value)| ("define", *name, value.toml()));
    senses.chain(expressions).chain(durations).collect()
}

impl Document {
    pub fn of(plan: &Plan) -> Document {
        let rules = plan.rules.iter().map(|rule| {
            given([
                ("when", Some(rule.when.toml())),
                ("set", (!rule.set.is_empty()).then(|| writes(&rule.set))),
                ("emit", plain(rule.emit)),
                ("with", rule.with.as_ref().map(writes)),
                ("cooldown", time(&rule.cooldown)),
            ])
        });
        let slots =
            plan.slots.iter().map(|it| (it.name, given([("size", plain(Some(it.size))), ("per", expr(&it.per))])));
        let definitions = plan.definitions.iter().filter(|it| it.stands_alone()).map(|it| {
            let table = given([
                ("goal", expr(&it.goal)),
                ("choose", plain(it.choose)),
                ("no_repeat", plain(it.no_repeat)),
                ("steps", Some(steps(it))),
            ]);
            (it.kind, it.name, table)
        });
        Document {
            top: given([
                ("name", plain(Some(&plan.name))),
                ("goal", expr(&plan.goal)),
                ("when_idle", plain(Some(if plan.stop_when_idle { "stop" } else { "wait" }))),
            ]),
            instant: plan.instant.clone(),
            ramp: ramp(&plan.ramp),
            names: names(plan),
            slots: slots.collect(),
            rules: rules.collect(),
            drives: plan.drives.iter().map(|it| drive(it, plan)).collect(),
            definitions: definitions.collect(),
        }
    }

    pub fn text(&self) -> String {
        let mut text = format!("{}instant = {:?}\n", lines(&self.top), self.instant);
        let sections = ["senses", "memory", "events", "world", "define"].map(|section| {
            (section, self.names.iter().filter(|it| it.0 == section).map(|it| (it.1, it.2.clone())).collect())
        });
        for (section, table) in sections.into_iter().chain([("ramp", self.ramp.clone())]) {
            if !table.is_empty() {
                text += &format!("[{section}]\n{}", lines(&table));
            }
        }
        for (name, table) in &self.slots {
            text += &format!("[slot.{name}]\n{}", lines(table));
        }
        for rule in &self.rules {
            text += &format!("[[rule]]\n{}", lines(rule));
        }
        for DriveTables { name, keys, ramp } in &self.drives {
            text += &format!("[[drive]]\nname = {name:?}\n{}", lines(keys));
            if !ramp.is_empty() {
                text += &format!("ramp = {}\n", inline(ramp));
            }
        }
        for (kind, name, table) in &self.definitions {
            text += &format!("[{}.{name}]\n{}", kind.word(), lines(table));
        }
        text
    }
}
