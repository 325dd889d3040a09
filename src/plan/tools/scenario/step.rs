//! One step of a test: when it comes, whom it is about, and what the game says.

use toml::de::DeValue;

use super::cast::Cast;
use super::expectations::{self, EXPECTING, Expectation, Window};
use super::names::{self, Setting};
use crate::plan::diagnostic::Report;
use crate::plan::duration::Duration;
use crate::plan::syntax::toml_fields::{Field, Table};
use crate::plan::{Plan, quoted};

/// In the order of `SignalKind::ALL`.
pub(crate) const SIGNALS: [&str; 7] =
    ["urgent", "calm", "goal_reached", "interrupted", "cancelled", "action_done", "action_failed"];
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "tick", "senses", "signal", "to", "expect", "expect_not", "within", "for",
    "after", "agent", "events", "world", "pause", "resume", "change_world", "full_slots",
    "expect_memory", "expect_with", "expect_emit", "expect_no_emit", "count", "layer",
];
const KEYS_OF_THE_FIRST_RELEASE: usize = 8;
/// A key that means nothing without one of these beside it.
const COMPANIONS: [(&str, &[&str]); 5] = [
    ("to", &["signal"]),
    ("within", EXPECTING),
    ("for", EXPECTING),
    ("count", &["expect_emit"]),
    ("layer", &["expect", "expect_not", "expect_with"]),
];
/// Nine hours at 30 Hz, and a second or so to run.
const LAST_TICK: u64 = 1_000_000;

pub(crate) struct Step {
    pub line: usize,
    pub timing: Timing,
    pub world_senses: Vec<(String, f32)>,
    pub pauses: bool,
    pub resumes: bool,
    pub changes_world: bool,
    /// From now on, these give out no tickets, and the others do.
    pub full_slots: Option<Vec<String>>,
    pub cues: Vec<Cue>,
}

/// A step as it stands for those of its agents that run one plan.
pub(crate) struct Cue {
    /// Positions among the test's agents.
    pub agents: Vec<usize>,
    /// With its events.
    pub senses: Vec<(String, f32)>,
    pub ids: Vec<(String, u64)>,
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

pub(super) fn read(field: Field, cast: Cast, tick_rate: u32, report: &mut Report) -> Option<Step> {
    let table = field.table("a step", KEYS, report)?;
    report.needs_format_2 |= table.has_any(&KEYS[KEYS_OF_THE_FIRST_RELEASE..]);
    for (key, needs) in COMPANIONS {
        if let Some(idle) = table.get(key).filter(|_| !table.has_any(needs)) {
            report.error(idle.key_at, format!("`{key}` needs `{}` beside it", needs[0]));
        }
    }
    let (within, lasting) =
        (ticks(&table, "within", 0, 0, tick_rate, report), ticks(&table, "for", 1, 0, tick_rate, report));
    let window = Window::new(&table, within, lasting, report);
    let agents = cast.chosen(table.get("agent"), report);
    let mut cues = Vec::new();
    for (number, plan) in cast.plans.iter().enumerate() {
        let runners: Vec<usize> = agents.iter().copied().filter(|agent| cast.agents[*agent].plan == number).collect();
        let Some(first) = runners.first().map(|agent| &cast.agents[*agent]) else { continue };
        let (was_sound, has_other_plans) = (!report.has_errors(), runners.len() < agents.len());
        cues.push(cue(&table, runners, plan, cast, window, report));
        if was_sound && has_other_plans && report.has_errors() {
            let (name, plan) = (quoted(&first.name), quoted(plan.name()));
            report.error(
                field.at(),
                format!("this step does not suit {name}, who runs {plan}; say whom it is for with `agent`"),
            );
        }
    }
    let world = table.get("world").map(|world| world.entries("a table, such as { hour = 22 }", report));
    let world_senses = world.into_iter().flatten().filter_map(|it| names::world_sense(it, cast, report)).collect();
    let [pauses, resumes, changes_world] = ["pause", "resume", "change_world"].map(|key| switch(&table, key, report));
    if let Some(resume) = table.get("resume").filter(|_| pauses) {
        report.error(resume.key_at, "a step can `pause` or `resume`, but not both");
    }
    let timing = timing(&table, field.at(), tick_rate, report)?;
    if let Some(change) = table.get("change_world").filter(|_| timing == Timing::Tick(1)) {
        report.error(change.key_at, "agents are spawned on tick 1, so they can change world from tick 2");
    }
    let full_slots = table.get("full_slots").map(|slots| names::slots(slots, cast, report));
    Some(Step {
        line: report.place(field.at()).1,
        timing,
        world_senses,
        pauses,
        resumes,
        changes_world,
        full_slots,
        cues,
    })
}

fn cue(table: &Table, agents: Vec<usize>, plan: &Plan, cast: Cast, window: Window, report: &mut Report) -> Cue {
    let written = table.get("senses").map(|senses| senses.entries("a table, such as { hungry = true }", report));
    let mut settings: Vec<Setting> =
        written.into_iter().flatten().filter_map(|it| names::setting(it.key, it, plan, cast, report)).collect();
    settings.extend(table.get("events").map(|events| names::events(events, plan, cast, report)).unwrap_or_default());
    let (mut senses, mut ids) = (Vec::new(), Vec::new());
    for setting in settings {
        match setting {
            Setting::Number(number, value) => senses.push((plan.senses[number].name.clone(), value)),
            Setting::Id(number, id) => ids.push((plan.ids[number].name.clone(), id)),
        }
    }
    let signal = signal(table, plan, report);
    Cue { agents, senses, ids, signal, expectations: expectations::read(table, plan, cast, window, report) }
}

/// `pause = false` could mean to resume or to do nothing, so only `true` is taken.
fn switch(table: &Table, key: &str, report: &mut Report) -> bool {
    let Some(field) = table.get(key) else { return false };
    let is_on = field.value.get_ref().as_bool() == Some(true);
    if !is_on {
        let hint = if key == "pause" { "; `resume = true` ends a pause" } else { "" };
        field.refuse::<()>(&format!("true, or left out, and `agent` says whom it is for{hint}"), report);
    }
    is_on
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

fn signal(table: &Table, plan: &Plan, report: &mut Report) -> Option<(usize, String)> {
    let kind = table.get("signal")?.one_of(&SIGNALS.into_iter().zip(0..).collect::<Vec<_>>(), report)?;
    let Some(drive) = table.get("to") else { return Some((kind, String::new())) };
    let drive = drive.text(report)?;
    let known = plan.drives.iter().map(|drive| drive.name.as_str());
    plan.drive_id(&drive.value)
        .or_else(|| names::unknown(drive.at, "drive", &drive.value, known, report))
        .map(|_| (kind, drive.value))
}
