//! Reading the files that people write: plans, scenarios, settings, tokens and certificates.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::plan::source::{NotText, Source, decode, decode_lossy};
use crate::plan::{PlanError, PlanLimits};

#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("{}: {}", .0.display(), .1)]
    NotText(PathBuf, NotText),
    #[error("{} begins with something that only a shell fills in; write the path out", .0.display())]
    Unexpanded(PathBuf),
}

/// Puts the home folder for a leading `~`, which a shell leaves alone in a file or after `=`.
///
/// A path that exists as it is written stays so: it may be a data folder that is in use.
pub(crate) fn expand_home(path: &Path) -> Result<PathBuf, FileError> {
    let first = path.iter().next().unwrap_or_default().to_string_lossy();
    let is_for_a_shell = first.starts_with(['~', '$']) || (first.starts_with('%') && first.ends_with('%'));
    if !is_for_a_shell || path.exists() {
        return Ok(path.to_owned());
    }
    let home = std::env::home_dir().zip(path.strip_prefix("~").ok());
    home.map(|(home, rest)| home.join(rest)).ok_or_else(|| FileError::Unexpanded(path.to_owned()))
}

fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    std::fs::read(path).map_err(|error| FileError::Unreadable(path.to_owned(), error))
}

/// Only the ASCII between a PEM file's markers counts, so the comments around them may be in any encoding.
pub(crate) fn read_pem(path: &Path) -> Result<String, FileError> {
    Ok(decode_lossy(&read(path)?).into_owned())
}

/// With its line endings as they are.
pub(crate) fn to_text(bytes: &[u8], path: &Path) -> Result<String, FileError> {
    decode(bytes).map(String::from).map_err(|fault| FileError::NotText(path.to_owned(), fault))
}

/// With every line ending as `\n`.
pub(crate) fn read_text(path: &Path) -> Result<String, FileError> {
    Ok(to_text(&read(path)?, path)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads just enough of a file that is too large to show that it is.
fn read_within(path: &Path, limits: &PlanLimits) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limits.file_bytes() as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

pub(crate) fn read_plan_file(path: &Path, limits: &PlanLimits) -> Result<Vec<u8>, FileError> {
    read_within(path, limits).map_err(|error| FileError::Unreadable(path.to_owned(), error))
}

/// A plan's file, and those that it uses. `shown_as` is what messages call it.
pub(crate) fn read_source(
    path: &Path,
    shown_as: &str,
    limits: &PlanLimits,
) -> Result<Result<Source, PlanError>, FileError> {
    let read_used = |used: &str| read_within(&path.with_file_name(used), limits);
    Ok(Source::gather(&read_plan_file(path, limits)?, shown_as, read_used, limits))
}
