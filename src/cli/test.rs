//! `ergo test`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::output::{self, Passed, counted};
use super::{check, explain, inputs};
use crate::engine::Catalog;
use crate::hindsight::call;
use crate::lab::scenario::{Failure, Outcome, Player};
use crate::plan::quoted;
use crate::plan::tools::coverage::{self, WrittenPart};
use crate::plan::tools::scenario::{FileKind, Scenario, ScenarioFile, Seeds};
use crate::protocol::{inspection, reply};

const DEFAULT_SEEDS: u64 = 50;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Scenario files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// How many seeds a test must pass on, if a draw or a tie has a say and it names none itself [default: 50]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    seeds: Option<u64>,
    /// List the drives, steps and rules that no test reached
    #[arg(long)]
    coverage: bool,
}

/// Whether each part was reached, by its place. So a part of a shared file counts once, whichever plan reaches it.
type Coverage = BTreeMap<(PathBuf, (usize, usize)), (WrittenPart, bool)>;

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Passed> {
    let mut files = inputs::gather(&arguments.files)?;
    files.retain(|(_, kind)| *kind != Some(FileKind::Plan));
    ensure!(!files.is_empty(), "there are only plans here; a scenario file names its `plan`, and has a [[test]]");
    let (mut outcomes, mut unusable, mut coverage) = (Vec::new(), 0, Coverage::new());
    for (path, _) in &files {
        match run_file(path, arguments, &mut coverage) {
            Ok(more) => outcomes.extend(more),
            Err(error) => {
                output::complain(format_args!("{error:#}"));
                unusable += 1;
            }
        }
    }
    if arguments.coverage {
        print_coverage(&coverage);
    }
    let failed = outcomes.iter().filter(|passed| !**passed).count();
    let files = if unusable > 0 { format!("; {} could not be used", counted(unusable, "file")) } else { String::new() };
    say!("{} passed, {failed} failed{files}", outcomes.len() - failed);
    Ok(failed + unusable == 0)
}

fn run_file(path: &Path, arguments: &Arguments, coverage: &mut Coverage) -> anyhow::Result<Vec<Passed>> {
    let ScenarioFile { plans, scenarios, warnings } = check::parse_scenarios(path)??;
    for warning in warnings {
        output::complain(format_args!("{}", warning.headline()));
    }
    let names: Vec<String> = plans.iter().map(|plan| plan.name().to_owned()).collect();
    let (mut parts, mut catalog) = (Vec::new(), Catalog::new());
    for (number, plan) in plans.into_iter().enumerate() {
        if arguments.coverage {
            parts.extend(coverage::parts(&plan).into_iter().map(|part| (number, part)));
        }
        catalog.add(plan);
    }
    let seeds = arguments.seeds.unwrap_or(DEFAULT_SEEDS);
    let player = Player { plans: &names, catalog: &catalog, seeds, notes_coverage: arguments.coverage };
    let (mut passed, mut reached) = (Vec::new(), foldhash::HashSet::default());
    for scenario in &scenarios {
        let outcome = player.play(scenario);
        let first_judges = scenario.seeds == Seeds::FirstJudges && arguments.seeds.is_none();
        passed.push(judge(path, &names[0], scenario, &outcome, first_judges));
        reached.extend(outcome.reached);
    }
    for (plan, part) in parts {
        let file = std::fs::canonicalize(&part.file_name).unwrap_or_else(|_| part.file_name.clone().into());
        let is_reached = reached.contains(&(plan, part.part.clone()));
        coverage.entry((file, part.line_and_column)).or_insert((part, false)).1 |= is_reached;
    }
    Ok(passed)
}

fn judge(path: &Path, plan: &str, scenario: &Scenario, outcome: &Outcome, first_judges: bool) -> Passed {
    let Outcome { seeds, failed, first_failure, .. } = outcome;
    let passed = first_failure.as_ref().is_none_or(|failure| first_judges && failure.seed != 0);
    let luck = match first_failure {
        _ if *seeds == 1 => String::new(),
        None => format!(" ({seeds} seeds)"),
        Some(_) => format!(" (fails on {failed} of {seeds} seeds)"),
    };
    say!("{}  {plan}: {}{luck}", if passed { "ok  " } else { "FAIL" }, scenario.name.replace(char::is_control, " "));
    match first_failure.as_deref() {
        None => {}
        Some(Failure { seed, line, what, .. }) if passed => output::complain(format_args!(
            "{}:{line}: warning: this passes by luck, and on seed {seed} {what}; give the test `seeds = {seeds}` to \
             have it fail, or `seed = 0` to keep it so",
            path.display()
        )),
        Some(failure) => print(path, failure, outcome.has_drawn),
    }
    passed
}

fn print(path: &Path, Failure { seed, line, tick, what, agent, explanation, sent }: &Failure, has_drawn: bool) {
    say!("\n{}:{line}: {what}", path.display());
    if has_drawn {
        say!("on seed {seed}, which `seed = {seed}` in the test runs alone");
    }
    if let Some(explanation) = explanation {
        let name = agent.as_deref().map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        say!("on tick {tick}, the agent{name} of {}", quoted(explanation.plan.name()));
        for message in sent {
            let arguments: Vec<_> = message.arguments.iter().map(reply::argument).collect();
            say!("sends {}", call(&message.name, &arguments));
        }
        explain::print(&inspection::explanation(0, explanation), &explanation.plan);
    }
    say!("");
}

fn print_coverage(coverage: &Coverage) {
    let missed: Vec<&WrittenPart> =
        coverage.values().filter(|(_, is_reached)| !is_reached).map(|(part, _)| part).collect();
    say!("");
    for WrittenPart { file_name, line_and_column: (line, _), words, .. } in &missed {
        say!("{file_name}:{line}: no test reaches {words}");
    }
    say!("the tests reach {} of {} drives, steps and rules", coverage.len() - missed.len(), coverage.len());
}
