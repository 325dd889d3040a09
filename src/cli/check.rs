//! `ergo check`

use std::path::{Path, PathBuf};

use anyhow::anyhow;

use super::inputs::{self, Fragments};
use super::output::{self, Passed, counted};
use crate::plan::source::Source;
use crate::plan::tools::scenario::{self, FileKind, ScenarioFile};
use crate::plan::tools::{check_fragment, to_mermaid};
use crate::plan::{Diagnostic, Plan, PlanError, PlanLimits};
use crate::server::files::{read_source, to_text};
use crate::server::json;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Plans in TOML or .lap, scenario files, or folders to search for both
    #[arg(required = true, value_name = "PATH")]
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

fn read(path: &Path) -> anyhow::Result<Result<Source, PlanError>> {
    Ok(read_source(path, &path.to_string_lossy(), &PlanLimits::default())?)
}

fn parse(path: &Path) -> anyhow::Result<Result<Plan, PlanError>> {
    Ok(read(path)?.and_then(|source| Plan::from_source(&source, &PlanLimits::default())))
}

pub(super) fn parse_scenarios(path: &Path) -> anyhow::Result<Result<ScenarioFile, PlanError>> {
    let text = to_text(&output::read_file(path)?, path)?;
    let load = |plan: &str| {
        read_plan(&path.with_file_name(plan)).map_err(|error| output::complain(format_args!("{error:#}"))).ok()
    };
    Ok(scenario::read(&text, &path.to_string_lossy(), load))
}

/// A file's errors and warnings.
fn diagnose(path: &Path, kind: Option<FileKind>, is_fragment: bool) -> anyhow::Result<Vec<Diagnostic>> {
    let warnings = match kind {
        Some(FileKind::Scenarios) => parse_scenarios(path)?.map(|file| file.warnings),
        _ if is_fragment => read(path)?.and_then(|source| check_fragment(&source)),
        _ => parse(path)?.map(|plan| plan.warnings().to_vec()),
    };
    Ok(warnings.unwrap_or_else(|error| error.diagnostics().to_vec()))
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
    let files = inputs::gather(&arguments.files)?;
    let fragments = Fragments::among(files.iter().map(|(path, _)| path.as_path()));
    if arguments.graph {
        for path in fragments.plans(&files) {
            say!("{}", to_mermaid(&read_and_warn(path)?).trim_end());
        }
        return Ok(true);
    }
    let mut passed = true;
    let mut listed = Vec::new();
    for (path, kind) in &files {
        let is_fragment = *kind == Some(FileKind::Plan) && fragments.has(path);
        let Ok(diagnostics) =
            diagnose(path, *kind, is_fragment).map_err(|error| output::complain(format_args!("ergo: {error:#}")))
        else {
            passed = false;
            continue;
        };
        passed &= !diagnostics.iter().any(|diagnostic| diagnostic.is_error || arguments.strict);
        if arguments.json {
            listed.extend(diagnostics.iter().map(json::diagnostic));
            continue;
        }
        diagnostics.iter().for_each(|diagnostic| say!("{diagnostic}"));
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
        match (errors, diagnostics.len() - errors) {
            (0, 0) if is_fragment => say!("{}: ok, with no `name`, so only for plans to `use`", path.display()),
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
