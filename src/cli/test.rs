//! `ergo test`

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::output::{self, Passed, counted};
use super::{check, explain, inputs};
use crate::engine::{Catalog, VersionedPlan};
use crate::lab::scenario::{Failure, play};
use crate::plan::quoted;
use crate::plan::tools::scenario::{FileKind, ScenarioFile};
use crate::protocol::{inspection, reply};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Scenario files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    files: Vec<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Passed> {
    let mut files = inputs::gather(&arguments.files)?;
    files.retain(|(_, kind)| *kind != Some(FileKind::Plan));
    ensure!(!files.is_empty(), "there are only plans here; a scenario file names its `plan`, and has a [[test]]");
    let (mut outcomes, mut unusable) = (Vec::new(), 0);
    for (path, _) in &files {
        match run_file(path) {
            Ok(more) => outcomes.extend(more),
            Err(error) => {
                output::complain(format_args!("{error:#}"));
                unusable += 1;
            }
        }
    }
    let failed = outcomes.iter().filter(|passed| !**passed).count();
    let files = if unusable > 0 { format!("; {} could not be used", counted(unusable, "file")) } else { String::new() };
    say!("{} passed, {failed} failed{files}", outcomes.len() - failed);
    Ok(failed + unusable == 0)
}

fn run_file(path: &Path) -> anyhow::Result<Vec<Passed>> {
    let ScenarioFile { plan, scenarios, warnings } = check::parse_scenarios(path)??;
    for warning in warnings {
        output::complain(format_args!("{}", warning.headline()));
    }
    let (name, mut catalog) = (plan.name().to_owned(), Catalog::new());
    catalog.add(plan);
    let outcomes = scenarios.iter().map(|scenario| {
        let outcome = play(scenario, &name, &catalog);
        say!(
            "{}  {name}: {}",
            if outcome.is_ok() { "ok  " } else { "FAIL" },
            scenario.name.replace(char::is_control, " ")
        );
        outcome.map_err(|failure| print(path, &failure)).is_ok()
    });
    Ok(outcomes.collect())
}

fn print(path: &Path, Failure { line, tick, what, explanation }: &Failure) {
    say!("\n{}:{line}: {what}", path.display());
    if let Some(explanation) = explanation {
        say!("on tick {tick}, the agent of {}", quoted(explanation.plan.name()));
        let plan =
            reply::plan_info(&VersionedPlan { plan: explanation.plan.clone(), version: explanation.plan_version });
        explain::print(&inspection::explanation(0, explanation), &plan.senses);
    }
    say!("");
}
