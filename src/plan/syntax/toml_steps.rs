//! Competences, patterns and their steps, in TOML.

use toml::de::DeValue;

use super::draft::{Assignments, CompetenceDraft, Effects, PatternDraft, RunDraft, StepDraft, WAIT};
use super::keys::{self, Keys};
use super::toml_fields::{Field, Table};
use crate::plan::diagnostic::Report;
use crate::plan::model::{Choosing, Repeat};
use crate::plan::source::At;

pub(super) fn competence(field: Field, report: &mut Report) -> CompetenceDraft {
    let name = field.name();
    let Some(table) = field.part(&keys::COMPETENCE, report) else {
        return CompetenceDraft { name, ..Default::default() };
    };
    let steps = table.require("steps", keys::COMPETENCE.kind, field.key_at, report);
    let steps = steps.and_then(|field| field.nonempty("a list", report)).unwrap_or_default();
    let choose = table.get("choose").and_then(|field| {
        let value = field.one_of(&[("always", Choosing::Always), ("once", Choosing::Once)], report)?;
        Some(At { value, at: field.key_at })
    });
    CompetenceDraft {
        name,
        of_drive: None,
        goal: table.condition("goal", report),
        choose,
        no_repeat: table.get("no_repeat").filter(|field| field.boolean(report) == Some(true)).map(|it| it.key_at),
        steps: steps.into_iter().filter_map(|step| choice(step, report)).collect(),
    }
}

pub(super) fn pattern(field: Field, report: &mut Report) -> PatternDraft {
    let table = field.part(&keys::PATTERN, report);
    let steps = table.and_then(|table| table.require("steps", keys::PATTERN.kind, field.key_at, report));
    let steps = steps.map(|steps| pattern_steps(steps, report)).unwrap_or_default();
    PatternDraft { name: field.name(), of_drive: None, steps }
}

pub(super) fn pattern_steps(list: Field, report: &mut Report) -> Vec<StepDraft> {
    let steps = list.nonempty("a list", report).unwrap_or_default();
    steps.into_iter().filter_map(|step| pattern_step(step, report)).collect()
}

/// Of a rule, or of a `set` or an `emit` step.
pub(super) fn effects(table: &Table, report: &mut Report) -> Effects {
    let mut effects = Effects::default();
    if let Some(set) = table.get("set") {
        if set.value.get_ref().as_table().is_some_and(|table| table.is_empty()) {
            report.error(set.at(), "`set` needs a memory and its value, such as { called = true }");
        }
        effects.set = assignments(set, "a table, such as { called = true } or { count = \"count + 1\" }", report);
    }
    effects.emit = table.get("emit").and_then(|field| field.text(report));
    match table.get("with") {
        Some(with) if table.has_any(&["emit"]) => effects.with = arguments(with, report),
        Some(with) => {
            report.error(with.key_at, "`with` gives arguments to a `do` or an `emit`, and there is none here")
        }
        None => {}
    }
    effects
}

pub(super) fn arguments(with: Field, report: &mut Report) -> Assignments {
    assignments(with, "a table, such as { target = \"foe\", speed = 1.4, line = \"'halt'\" }", report)
}

fn assignments(field: Field, expected: &str, report: &mut Report) -> Assignments {
    let entries = field.entries(expected, report).into_iter();
    entries.filter_map(|entry| Some((entry.name(), entry.condition(report)?))).collect()
}

fn choice(field: Field, report: &mut Report) -> Option<RunDraft> {
    if field.value.get_ref().is_str() {
        report.needs_format_2 = true;
        return field.text(report).map(RunDraft::named);
    }
    let table = step_table(field, &keys::CHOICE, report)?;
    let verb = verb(&table, &["do", "wait"], &keys::CHOICE, field.at(), report);
    run(&table, verb, report)
}

fn pattern_step(field: Field, report: &mut Report) -> Option<StepDraft> {
    if field.value.get_ref().is_str() {
        return field.text(report).map(|name| StepDraft::Run(RunDraft::named(name).into()));
    }
    let table = step_table(field, &keys::STEP, report)?;
    let verb = verb(&table, &["do", "wait", "check", "set", "emit"], &keys::STEP, field.at(), report);
    let Some(verb) = verb.filter(|verb| matches!(verb.key, "check" | "set" | "emit")) else {
        return run(&table, verb, report).map(|run| StepDraft::Run(run.into()));
    };
    let (article, others) = if verb.key == "emit" { ("an", "`when` and `with`") } else { ("a", "`when`") };
    let is_allowed = |key: &str| key == "wait" || (key == "with" && verb.key != "check");
    for extra in keys::SCOPING.iter().filter(|key| !is_allowed(key)).filter_map(|key| table.get(key)) {
        report
            .error(extra.key_at, format!("{article} `{}` step takes no time, and no other key but {others}", verb.key));
    }
    let when = table.condition("when", report);
    Some(match verb.key {
        "check" => StepDraft::Check { when, check: verb.condition(report)? },
        _ => StepDraft::Effects { when, effects: effects(&table, report) },
    })
}

fn step_table<'a>(field: Field<'a>, keys: &Keys, report: &mut Report) -> Option<Table<'a>> {
    match field.value.get_ref() {
        DeValue::Table(_) => field.part(keys, report),
        _ => field.refuse("names in quotes, or tables such as { do = \"walk\", timeout = \"6s\" }", report),
    }
}

/// The one key that says what kind of step this is.
fn verb<'a>(table: &Table<'a>, verbs: &[&str], keys: &Keys, at: usize, report: &mut Report) -> Option<Field<'a>> {
    let mut given = verbs.iter().filter_map(|verb| table.get(verb));
    let first = given.next();
    if let (Some(first), Some(second)) = (first, given.next()) {
        let advice = if second.key == "wait" { "use `for`, or make them" } else { "make them" };
        report.error(
            second.key_at,
            format!("a step cannot have both `{}` and `{}`; {advice} two steps", first.key, second.key),
        );
    } else if first.is_none() && !table.has_unknown_keys() {
        report.error(at, format!("{} needs `{}`", keys.kind, verbs.join("` or `")));
    }
    first
}

/// Reads every key even if there is no verb, to report their mistakes too.
fn run(table: &Table, verb: Option<Field>, report: &mut Report) -> Option<RunDraft> {
    let mut run = RunDraft {
        target: At::default(),
        is_wait: verb.is_some_and(|verb| verb.key == "wait"),
        when: table.condition("when", report),
        tries: table.get("tries").and_then(|field| field.count(1..=u16::MAX, report)),
        has_scoping_key: table.has_any(keys::SCOPING),
        until: table.condition("until", report),
        fail_if: table.condition("fail_if", report),
        lasts: table.time("for", report),
        timeout: table.time("timeout", report),
        cooldown: table.time("cooldown", report),
        repeat: table.get("repeat").and_then(|field| repeat(field, report)),
        optional: table.boolean("optional", report) == Some(true),
        uninterruptible: table.boolean("interruptible", report) == Some(false),
        weight: table.condition("weight", report),
        with: table.get("with").map(|with| arguments(with, report)).unwrap_or_default(),
    };
    let verb = verb?;
    if run.is_wait {
        if let Some(lasts) = table.get("for") {
            report.error(lasts.key_at, "`wait` gives this step's length already, so it takes no `for`");
        }
        if let Some(with) = table.get("with") {
            report
                .error(with.key_at, "a `wait` takes no `with`; for a timed action with arguments, use `do` and `for`");
        }
        (run.target, run.lasts) = (At { value: WAIT.to_owned(), at: verb.key_at }, verb.time(report));
    } else {
        run.target = verb.text(report)?;
    }
    Some(run)
}

fn repeat(field: Field, report: &mut Report) -> Option<Repeat> {
    let times = field.as_integer().and_then(|times| u32::try_from(times).ok()).filter(|times| *times > 0);
    match field.value.get_ref() {
        DeValue::Boolean(true) => Some(Repeat::Always),
        DeValue::Boolean(false) => Some(Repeat::Times(1)),
        _ => {
            times.map(Repeat::Times).or_else(|| field.refuse("true, or how many times it runs in all, from 1", report))
        }
    }
}
