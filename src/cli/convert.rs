//! `ergo convert`

use std::path::PathBuf;

use anyhow::ensure;

use super::check;
use super::output::Passed;
use crate::plan::source::is_lap;
use crate::plan::tools::lap_to_toml;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A POSH plan
    #[arg(value_name = "FILE.lap")]
    file: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Passed> {
    ensure!(is_lap(&arguments.file.to_string_lossy()), "{} is not a .lap file", arguments.file.display());
    let plan = check::read_and_warn(&arguments.file)?;
    say!("{}", lap_to_toml(&plan).trim_end());
    Ok(true)
}
