//! A scenario file, and its tests.

use std::ops::RangeInclusive;

use toml::de::DeTable;

use super::cast::{self, Agent, Cast, Plans};
use super::state::unpack_state;
use super::step::{self, Step, Timing};
use crate::plan::diagnostic::Report;
use crate::plan::source::is_lap;
use crate::plan::syntax::keys;
use crate::plan::syntax::toml_fields::{Field, Table, parse_document};
use crate::plan::{Diagnostic, Plan, PlanError};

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
    if !has("drive") && (has("test") || has("plan") || file_name.to_ascii_lowercase().ends_with(".test.toml")) {
        Some(FileKind::Scenarios)
    } else {
        keys::PLAN.all.iter().any(|key| *key != "name" && has(key)).then_some(FileKind::Plan)
    }
}

pub(crate) struct ScenarioFile {
    /// The file's own comes first.
    pub plans: Vec<Plan>,
    pub scenarios: Vec<Scenario>,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) struct Scenario {
    pub name: String,
    pub seeds: Seeds,
    pub tick_rate: u32,
    pub agents: Vec<Agent>,
    /// The number that the world gives to the test's tick 1.
    pub first_tick: u64,
    /// Its one agent is imported from these bytes, in place of being spawned.
    pub state: Option<Vec<u8>>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seeds {
    Only(u64),
    /// Each from 0 up, if luck has any say: this many, or else as many as the command likes.
    Many(Option<u64>),
    /// The first release ran this test, on seed 0. So that alone judges it, and the others can only warn.
    FirstJudges,
}

/// `load` is given a plan's path as the file has it, and says why if it has no plan to give.
pub(crate) fn read(
    text: &str,
    file_name: &str,
    mut load: impl FnMut(&str) -> Option<Plan>,
) -> Result<ScenarioFile, PlanError> {
    let mut whole_report = Report::new(text, file_name);
    let report = &mut whole_report;
    let read = parse_document(text, 0, report).and_then(|document| {
        let file = Table::new(&document, 0, "a scenario file", &["plan", "test"], report);
        let tests = file
            .require("test", "a scenario file", 0, report)
            .and_then(|tests| tests.nonempty("written as [[test]]", report));
        let mut plans = Plans::new(&mut load);
        plans.load(file.require("plan", "a scenario file", 0, report)?, report)?;
        let mut scenarios: Vec<Scenario> =
            tests?.into_iter().filter_map(|test| scenario(test, &mut plans, report)).collect();
        let is_as_first_released = !(plans.all[0].needs_format_2 || report.needs_format_2);
        for scenario in scenarios.iter_mut().filter(|it| is_as_first_released && it.seeds == Seeds::Many(None)) {
            scenario.seeds = Seeds::FirstJudges;
        }
        Some((plans.all, scenarios))
    });
    match read {
        Some((plans, scenarios)) if !report.has_errors() => {
            Ok(ScenarioFile { plans, scenarios, warnings: whole_report.into_diagnostics() })
        }
        _ => Err(whole_report.into_error()),
    }
}

fn whole(table: &Table, key: &str, range: RangeInclusive<u64>, report: &mut Report) -> Option<u64> {
    let field = table.get(key)?;
    let number = field.as_whole().filter(|number| range.contains(number));
    number.or_else(|| field.refuse(&format!("a whole number from {} to {}", range.start(), range.end()), report))
}

fn scenario(field: Field, plans: &mut Plans, report: &mut Report) -> Option<Scenario> {
    let table = field.table(
        "a test",
        &["name", "seed", "seeds", "tick_rate", "agents", "steps", "id", "first_tick", "state"],
        report,
    )?;
    let name = table.require("name", "a test", field.at(), report).and_then(|name| name.text(report));
    let written = table.require("steps", "a test", field.at(), report)?.nonempty("a list", report)?;
    let tick_rate = whole(&table, "tick_rate", 1..=1_000_000, report).map_or(DEFAULT_TICK_RATE, |rate| rate as u32);
    report.needs_format_2 |= table.has_any(&["agents", "id", "first_tick", "state"]);
    let mut agents = cast::read(table.get("agents"), plans, report)?;
    for key in ["id", "state"].into_iter().filter_map(|key| table.get(key)).filter(|_| agents.len() > 1) {
        report.error(key.key_at, format!("`{}` is only for a test with one agent", key.key));
    }
    agents[0].id = whole(&table, "id", 0..=u64::MAX, report).unwrap_or(agents[0].id);
    let first_tick = whole(&table, "first_tick", 1..=1 << 60, report).unwrap_or(1);
    let state = table.get("state").and_then(|field| {
        let state = unpack_state(&field.text(report)?.value);
        state.or_else(|| field.refuse("as the inspector wrote it; without it, the agent begins afresh", report))
    });
    let cast = Cast { agents: &agents, plans: &plans.all };
    let steps: Vec<Step> = written.iter().filter_map(|field| step::read(*field, cast, tick_rate, report)).collect();
    if !report.has_errors() && steps.iter().flat_map(|step| &step.cues).all(|cue| cue.expectations.is_empty()) {
        report.error(field.at(), "this test expects nothing, so it cannot fail");
    }
    if !report.has_errors() && matches!(steps[0].timing, Timing::After(_)) {
        report.error(written[0].at(), "the first step has none to come `after`, so give it a `tick`");
    }
    if let (Some(_), Some(seeds)) = (table.get("seed"), table.get("seeds")) {
        report.error(seeds.key_at, "give either one `seed`, or a number of `seeds`");
    }
    let many = Seeds::Many(whole(&table, "seeds", 1..=1_000_000, report));
    let seeds = whole(&table, "seed", 0..=u64::MAX, report).map_or(many, Seeds::Only);
    Some(Scenario { seeds, tick_rate, name: name?.value, agents, first_tick, state, steps })
}
