//! `ergo check`

use std::path::{Path, PathBuf};

use anyhow::anyhow;

use super::output::{self, Passed, counted};
use crate::plan::tools::to_mermaid;
use crate::plan::{Diagnostic, Plan, PlanError, PlanLimits};
use crate::server::files::read_plan_file;
use crate::server::json;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Plans, in TOML or .lap
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the mistakes as a JSON array
    #[arg(long)]
    json: bool,
    /// Print a Mermaid diagram of each plan instead
    #[arg(long, conflicts_with_all = ["json", "strict"])]
    graph: bool,
}

fn parse(path: &Path) -> anyhow::Result<Result<Plan, PlanError>> {
    let bytes = read_plan_file(path, &PlanLimits::default())?;
    Ok(Plan::from_bytes(&bytes, &path.to_string_lossy()))
}

/// As [`read_plan`], with its warnings shown.
pub(super) fn read_and_warn(path: &Path) -> anyhow::Result<Plan> {
    read_plan(path)
        .inspect(|plan| plan.warnings().iter().for_each(|it| output::complain(format_args!("{}", it.headline()))))
}

/// For a command that needs the plan to be good.
pub(super) fn read_plan(path: &Path) -> anyhow::Result<Plan> {
    parse(path)?.map_err(|error| anyhow!("{} has mistakes:\n{error}", path.display()))
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Passed> {
    if arguments.graph {
        return arguments
            .files
            .iter()
            .try_for_each(|path| read_and_warn(path).map(|plan| say!("{}", to_mermaid(&plan).trim_end())))
            .map(|()| true);
    }
    let mut passed = true;
    let mut listed = Vec::new();
    for path in &arguments.files {
        let Ok(parsed) = parse(path).map_err(|error| output::complain(format_args!("ergo: {error:#}"))) else {
            passed = false;
            continue;
        };
        let diagnostics = parsed.as_ref().map_or_else(PlanError::diagnostics, Plan::warnings);
        passed &= !diagnostics.iter().any(|diagnostic| diagnostic.is_error || arguments.strict);
        if arguments.json {
            listed.extend(diagnostics.iter().map(|diagnostic| as_json(path, diagnostic)));
            continue;
        }
        diagnostics.iter().for_each(|diagnostic| say!("{diagnostic}"));
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
        match (errors, diagnostics.len() - errors) {
            (0, 0) => say!("{}: ok", path.display()),
            (errors, warnings) => {
                say!("{}: {}, {}", path.display(), counted(errors, "error"), counted(warnings, "warning"))
            }
        }
    }
    if arguments.json {
        output::json(&listed)?;
    }
    Ok(passed)
}

fn as_json(path: &Path, diagnostic: &Diagnostic) -> serde_json::Value {
    let mut value = json::diagnostic(diagnostic);
    value["file"] = path.to_string_lossy().into();
    value
}
