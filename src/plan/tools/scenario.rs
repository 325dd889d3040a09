//! Scenario files: what happens to one agent, tick by tick, and what it should do. See docs/testing-plans.md.

use std::ops::RangeInclusive;

use toml::de::{DeTable, DeValue};

use crate::plan::diagnostic::Report;
use crate::plan::duration::Duration;
use crate::plan::source::is_lap;
use crate::plan::syntax::toml_fields::{Field, Table, parse_document};
use crate::plan::{Diagnostic, Plan, PlanError, Status, did_you_mean, quoted};

pub(crate) const SIGNALS: [&str; 7] =
    ["urgent", "calm", "goal_reached", "interrupted", "cancelled", "action_done", "action_failed"];
const STEP_KEYS: &[&str] = &["tick", "senses", "signal", "to", "expect", "expect_not", "within", "for"];
/// Nine hours at 30 Hz, and a second or so to run.
const LAST_TICK: u64 = 1_000_000;

const DEFAULT_TICK_RATE: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Plan,
    Scenarios,
}

/// By its name, or else by its keys. Even a file with mistakes usually tells.
pub(crate) fn kind_of(text: &str, file_name: &str) -> Option<FileKind> {
    if is_lap(file_name) {
        return Some(FileKind::Plan);
    }
    let document = DeTable::parse_recoverable(text).0.into_inner();
    let has = |wanted: &str| document.iter().any(|(key, _)| key.get_ref() == wanted);
    if has("drive") {
        Some(FileKind::Plan)
    } else {
        (has("test") || has("plan") || file_name.to_ascii_lowercase().ends_with(".test.toml"))
            .then_some(FileKind::Scenarios)
    }
}

pub(crate) struct ScenarioFile {
    pub plan: Plan,
    pub scenarios: Vec<Scenario>,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) struct Scenario {
    pub name: String,
    pub seed: u64,
    pub tick_rate: u32,
    pub steps: Vec<Step>,
}

pub(crate) struct Step {
    pub line: usize,
    pub tick: u64,
    pub senses: Vec<(String, f32)>,
    /// An index into [`SIGNALS`], and a drive's name or nothing.
    pub signal: Option<(usize, String)>,
    pub expectations: Vec<Expectation>,
}

pub(crate) struct Expectation {
    /// Such as "`attack` within 5 ticks".
    pub words: String,
    /// By behaviour.
    pub satisfied_by: Vec<bool>,
    /// It must begin to hold by this many ticks after its step, and then hold for this many.
    pub within: u64,
    pub lasting: u64,
}

/// `load` is given the plan's path as the file has it, and says why if it has no plan to give.
pub(crate) fn read(
    text: &str,
    file_name: &str,
    load: impl FnOnce(&str) -> Option<Plan>,
) -> Result<ScenarioFile, PlanError> {
    let mut whole_report = Report::new(text, file_name);
    let report = &mut whole_report;
    let read = parse_document(text, report).and_then(|document| {
        let file = Table::new(&document, "a scenario file", &["plan", "test"], report);
        let tests = file
            .require("test", "a scenario file", 0, report)
            .and_then(|tests| tests.nonempty("written as [[test]]", report));
        let path = file.require("plan", "a scenario file", 0, report)?.text(report)?;
        let plan = load(&path.value);
        if plan.is_none() {
            report.error(path.at, "this plan cannot be used");
        }
        let plan = plan?;
        let scenarios = tests?.into_iter().filter_map(|test| scenario(test, &plan, report)).collect();
        Some((plan, scenarios))
    });
    match read {
        Some((plan, scenarios)) if !report.has_errors() => {
            Ok(ScenarioFile { plan, scenarios, warnings: whole_report.into_diagnostics() })
        }
        _ => Err(whole_report.into_error()),
    }
}

fn whole(table: &Table, key: &str, range: RangeInclusive<u64>, report: &mut Report) -> Option<u64> {
    let field = table.get(key)?;
    let number =
        field.as_integer().and_then(|number| u64::try_from(number).ok()).filter(|number| range.contains(number));
    number.or_else(|| field.refuse(&format!("a whole number from {} to {}", range.start(), range.end()), report))
}

/// A number of ticks, which may be written as a duration. `at_zero` is what a time of `"0s"` comes to.
fn ticks(table: &Table, key: &str, least: u64, at_zero: u64, tick_rate: u32, report: &mut Report) -> Option<u64> {
    let field = table.get(key)?;
    let ticks = match field.duration(report)? {
        Duration::Ticks(ticks) => ticks,
        time => time.ticks(tick_rate).saturating_add(at_zero),
    };
    let range = least..=LAST_TICK;
    range
        .contains(&ticks)
        .then_some(ticks)
        .or_else(|| field.refuse(&format!("from {least} to {LAST_TICK} ticks"), report))
}

fn scenario(field: Field, plan: &Plan, report: &mut Report) -> Option<Scenario> {
    let table = field.table("a test", &["name", "seed", "tick_rate", "steps"], report)?;
    let name = table.require("name", "a test", field.at(), report).and_then(|name| name.text(report));
    let written = table.require("steps", "a test", field.at(), report)?.nonempty("a list", report)?;
    let tick_rate = whole(&table, "tick_rate", 1..=1_000_000, report).map_or(DEFAULT_TICK_RATE, |rate| rate as u32);
    let steps: Vec<Step> = written.into_iter().filter_map(|field| step(field, plan, tick_rate, report)).collect();
    if !report.has_errors() && steps.iter().all(|step| step.expectations.is_empty()) {
        report.error(field.at(), "this test expects nothing, so it cannot fail");
    }
    Some(Scenario {
        seed: whole(&table, "seed", 0..=i64::MAX as u64, report).unwrap_or(0),
        tick_rate,
        name: name?.value,
        steps,
    })
}

fn step(field: Field, plan: &Plan, tick_rate: u32, report: &mut Report) -> Option<Step> {
    let table = field.table("a step", STEP_KEYS, report)?;
    table.require("tick", "a step", field.at(), report);
    for (key, needs) in [("to", ["signal"; 2]), ("within", ["expect", "expect_not"]), ("for", ["expect", "expect_not"])]
    {
        if let Some(idle) = table.get(key).filter(|_| needs.iter().all(|needed| table.get(needed).is_none())) {
            report.error(idle.key_at, format!("`{key}` needs `{}` beside it", needs[0]));
        }
    }
    let (within, lasting) =
        (ticks(&table, "within", 0, 0, tick_rate, report), ticks(&table, "for", 1, 0, tick_rate, report));
    let timing: String = [("within", within), ("for", lasting)]
        .iter()
        .filter_map(|(key, ticks)| ticks.map(|ticks| format!(" {key} {ticks} ticks")))
        .collect();
    let expectations =
        [("expect", "", true), ("expect_not", "anything but ", false)].into_iter().filter_map(|(key, lead, wanted)| {
            let (name, matches) = behaviours(table.get(key)?, plan, report)?;
            let satisfied_by = matches.into_iter().map(|matches| matches == wanted).collect();
            Some(Expectation {
                words: format!("{lead}{}{timing}", quoted(&name)),
                satisfied_by,
                within: within.unwrap_or(0),
                lasting: lasting.unwrap_or(1),
            })
        });
    let expectations = expectations.collect();
    let senses = table
        .get("senses")
        .map(|senses| senses.entries("a table, such as { hungry = true }", report))
        .unwrap_or_default();
    Some(Step {
        line: report.text[..field.at()].matches('\n').count() + 1,
        senses: senses.into_iter().filter_map(|field| sense(field, plan, report)).collect(),
        signal: signal(&table, plan, report),
        tick: ticks(&table, "tick", 1, 1, tick_rate, report)?,
        expectations,
    })
}

fn unknown<'a, T>(
    at: usize,
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
    report: &mut Report,
) -> Option<T> {
    report.error(at, format!("the plan has no {kind} {}{}", quoted(name), did_you_mean(name, known)));
    None
}

fn sense(field: Field, plan: &Plan, report: &mut Report) -> Option<(String, f32)> {
    let names = plan.senses.iter().map(|sense| sense.name.as_str());
    let number = plan.sense_number(field.key).or_else(|| unknown(field.key_at, "sense", field.key, names, report))?;
    let choices = &plan.senses[usize::from(number)].choices;
    let value = match field.value.get_ref() {
        DeValue::String(name) => {
            let index = choices.iter().position(|choice| choice == name);
            index.or_else(|| unknown(field.at(), "value", name, choices.iter().map(String::as_str), report))? as f32
        }
        _ => field.as_sense(report).or_else(|| field.refuse("a number, true, false or a value's name", report))?,
    };
    Some((field.key.to_owned(), value))
}

fn signal(table: &Table, plan: &Plan, report: &mut Report) -> Option<(usize, String)> {
    let kind = table.get("signal")?.one_of(&SIGNALS.into_iter().zip(0..).collect::<Vec<_>>(), report)?;
    let Some(drive) = table.get("to") else { return Some((kind, String::new())) };
    let drive = drive.text(report)?;
    let names = plan.drives.iter().map(|drive| drive.name.as_str());
    plan.drive_id(&drive.value)
        .or_else(|| unknown(drive.at, "drive", &drive.value, names, report))
        .map(|_| (kind, drive.value))
}

/// A drive's name, an action's, both as `drive/action`, or else `idle` or `finished`.
fn behaviours(field: Field, plan: &Plan, report: &mut Report) -> Option<(String, Vec<bool>)> {
    let name = field.text(report)?.value;
    let running = |drive: &str, action: &str| {
        !name.is_empty() && (drive == name || action == name || name.split_once('/') == Some((drive, action)))
    };
    let mut matches: Vec<bool> =
        plan.behaviours.iter().map(|it| it.status == Status::Running && running(&it.drive, &it.action)).collect();
    if !matches.contains(&true) {
        matches = plan
            .behaviours
            .iter()
            .map(|it| matches!((it.status, name.as_str()), (Status::Idle, "idle") | (Status::Finished, "finished")))
            .collect();
    }
    let known = plan.behaviours.iter().flat_map(|it| [it.drive.as_str(), &it.action]).chain(["idle", "finished"]);
    if matches.contains(&true) {
        Some((name, matches))
    } else {
        unknown(field.at(), "drive or action", &name, known, report)
    }
}
