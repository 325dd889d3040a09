//! One step of a test: when it comes, what the game says, and what is expected.

use toml::de::DeValue;

use super::names;
use crate::plan::diagnostic::Report;
use crate::plan::duration::Duration;
use crate::plan::syntax::toml_fields::{Field, Table};
use crate::plan::{Plan, quoted};

/// In the order of `SignalKind::ALL`.
const SIGNALS: [&str; 7] =
    ["urgent", "calm", "goal_reached", "interrupted", "cancelled", "action_done", "action_failed"];
const KEYS: &[&str] =
    &["tick", "after", "senses", "events", "signal", "to", "expect", "expect_not", "expect_memory", "within", "for"];
const NEWER_KEYS: &[&str] = &["after", "events", "expect_memory"];
const EXPECTING: &[&str] = &["expect", "expect_not", "expect_memory"];
/// Nine hours at 30 Hz, and a second or so to run.
const LAST_TICK: u64 = 1_000_000;

pub(crate) struct Step {
    pub line: usize,
    pub timing: Timing,
    /// With its events.
    pub senses: Vec<(String, f32)>,
    /// An index into [`SIGNALS`], and a drive's name or nothing.
    pub signal: Option<(usize, String)>,
    pub expectations: Vec<Expectation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    Tick(u64),
    /// This many ticks after all that the step before it expects has been met.
    After(u64),
}

pub(crate) struct Expectation {
    /// Such as "`attack` within 5 ticks".
    pub words: String,
    pub wanted: Wanted,
    /// It must begin to hold by this many ticks after its step, and then hold for this many.
    pub within: u64,
    pub lasting: u64,
}

pub(crate) enum Wanted {
    /// By behaviour: whether it will do.
    Behaviour(Vec<bool>),
    /// A memory's number among the senses, and its value.
    Memory(usize, f32),
}

pub(super) fn read(field: Field, plan: &Plan, tick_rate: u32, report: &mut Report) -> Option<Step> {
    let table = field.table("a step", KEYS, report)?;
    report.needs_format_2 |= table.has_any(NEWER_KEYS);
    for (key, needs) in [("to", &["signal"][..]), ("within", EXPECTING), ("for", EXPECTING)] {
        if let Some(idle) = table.get(key).filter(|_| !table.has_any(needs)) {
            report.error(idle.key_at, format!("`{key}` needs `{}` beside it", needs[0]));
        }
    }
    let senses = table.get("senses").map(|senses| senses.entries("a table, such as { hungry = true }", report));
    let senses = senses.unwrap_or_default().into_iter().filter_map(|it| names::value(it.key, it, plan, report));
    let mut senses: Vec<_> = senses.map(|(number, value)| (plan.senses[number].name.clone(), value)).collect();
    senses.extend(table.get("events").map(|events| names::events(events, plan, report)).unwrap_or_default());
    Some(Step {
        line: report.place(field.at()).1,
        senses,
        signal: signal(&table, plan, report),
        expectations: expectations(&table, plan, tick_rate, report),
        timing: timing(&table, field.at(), tick_rate, report)?,
    })
}

fn timing(table: &Table, at: usize, tick_rate: u32, report: &mut Report) -> Option<Timing> {
    match (table.get("tick"), table.get("after")) {
        (Some(_), Some(after)) => after.refuse("left out, since the step has a `tick`", report),
        (None, Some(_)) => ticks(table, "after", 1, 0, tick_rate, report).map(Timing::After),
        (_, None) => {
            table.require("tick", "a step", at, report);
            ticks(table, "tick", 1, 1, tick_rate, report).map(Timing::Tick)
        }
    }
}

/// A number of ticks, which may be written as a duration. `at_zero` is what a time of `"0s"` comes to.
fn ticks(table: &Table, key: &str, least: u64, at_zero: u64, tick_rate: u32, report: &mut Report) -> Option<u64> {
    let field = table.get(key)?;
    report.needs_format_2 |= matches!(field.value.get_ref(), DeValue::String(_));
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

fn expectations(table: &Table, plan: &Plan, tick_rate: u32, report: &mut Report) -> Vec<Expectation> {
    let (within, lasting) =
        (ticks(table, "within", 0, 0, tick_rate, report), ticks(table, "for", 1, 0, tick_rate, report));
    let timing: String = [("within", within), ("for", lasting)]
        .iter()
        .filter_map(|(key, ticks)| ticks.map(|ticks| format!(" {key} {ticks} ticks")))
        .collect();
    let mut wanted = Vec::new();
    for (key, lead, is_wanted) in [("expect", "", true), ("expect_not", "anything but ", false)] {
        if let Some((name, matches)) = table.get(key).and_then(|field| names::behaviours(field, plan, report)) {
            let will_do = matches.into_iter().map(|matches| matches == is_wanted).collect();
            wanted.push((format!("{lead}{}", quoted(&name)), Wanted::Behaviour(will_do)));
        }
    }
    let memory = table.get("expect_memory").map(|memory| memory.entries("a table, such as { called = true }", report));
    for (number, value) in memory.unwrap_or_default().into_iter().filter_map(|field| names::memory(field, plan, report))
    {
        let memory = &plan.senses[number];
        let shown = memory.choices.get(value as usize).map_or_else(|| value.to_string(), |name| quoted(name));
        wanted.push((format!("{} to be {shown}", quoted(&memory.name)), Wanted::Memory(number, value)));
    }
    let (within, lasting) = (within.unwrap_or(0), lasting.unwrap_or(1));
    wanted.into_iter().map(|(words, wanted)| Expectation { words: words + &timing, wanted, within, lasting }).collect()
}

fn signal(table: &Table, plan: &Plan, report: &mut Report) -> Option<(usize, String)> {
    let kind = table.get("signal")?.one_of(&SIGNALS.into_iter().zip(0..).collect::<Vec<_>>(), report)?;
    let Some(drive) = table.get("to") else { return Some((kind, String::new())) };
    let drive = drive.text(report)?;
    let known = plan.drives.iter().map(|drive| drive.name.as_str());
    plan.drive_id(&drive.value)
        .or_else(|| names::unknown(drive.at, "drive", &drive.value, known, report))
        .map(|_| (kind, drive.value))
}
