//! `ergo generate`

use std::path::PathBuf;

use anyhow::ensure;

use super::check;
use super::inputs::{self, Fragments};
use super::output::{self, Passed};
use crate::plan::tools::constants::{Language, to_constants};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The game's language
    #[arg(ignore_case = true)]
    language: Language,
    /// Plans, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Write this file, unless it is current, in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Passed> {
    let files = inputs::gather(&arguments.files)?;
    let fragments = Fragments::among(files.iter().map(|(path, _)| path.as_path()));
    let plans = fragments.plans(&files).map(check::read_plan).collect::<Result<Vec<_>, _>>()?;
    ensure!(!plans.is_empty(), "these paths hold no plan, but only scenarios or files for plans to `use`");
    let source = to_constants(&plans, arguments.language)?;
    match &arguments.output {
        // A newer time on the file would have the game compile again.
        Some(path) if std::fs::read(path).is_ok_and(|old| old == source.as_bytes()) => {}
        Some(path) => output::write_file(path, source.as_bytes())?,
        None => say!("{}", source.trim_end()),
    }
    Ok(true)
}
