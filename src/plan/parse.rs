//! The whole way from text to a [`Plan`].

use std::io;

use super::compile::compile;
use super::diagnostic::{PlanError, Report};
use super::limits::PlanLimits;
use super::lint::lint;
use super::model::Plan;
use super::source::{Source, UsedFiles, body, decode};
use super::syntax;
use super::syntax::bundle::{Bundle, ReadFile, gather, read_from};

impl Plan {
    /// Checks and compiles a plan that uses no other file. `file_name` is what messages call it, and one that ends in
    /// `.lap` selects that format.
    pub fn parse(source: &str, file_name: &str) -> Result<Plan, PlanError> {
        let source = Source { file_name: file_name.to_owned(), text: source.to_owned(), files: UsedFiles::new() };
        Plan::from_source(&source, &PlanLimits::default())
    }

    /// As [`Plan::parse`], for a file's contents in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn from_bytes(bytes: &[u8], file_name: &str) -> Result<Plan, PlanError> {
        Plan::from_bytes_with(bytes, file_name, |path| read_from(&UsedFiles::new())(path).map(String::into_bytes))
    }

    /// As [`Plan::from_bytes`], for a plan that may `use` other files. `read` is given each one's path from the plan's
    /// folder, which has `/` between its parts and may begin with `..`.
    ///
    /// ```
    /// # use ergo::plan::Plan;
    /// let folder = std::path::Path::new("plans/characters");
    /// let bytes = std::fs::read(folder.join("elite_guard.toml"))?;
    /// let plan = Plan::from_bytes_with(&bytes, "elite_guard.toml", |path| std::fs::read(folder.join(path)))?;
    /// assert!(plan.files().any(|(path, _)| path == "town_guard.toml"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_bytes_with(
        bytes: &[u8],
        file_name: &str,
        read: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Plan, PlanError> {
        let limits = &PlanLimits::default();
        Plan::from_source(&Source::gather(bytes, file_name, read, limits)?, limits)
    }

    /// Those of the source's files that the plan does not use are left out of it.
    pub(crate) fn from_source(source: &Source, limits: &PlanLimits) -> Result<Plan, PlanError> {
        let (bundle, mut report) = follow_uses(&source.text, &source.file_name, &mut read_from(&source.files), limits)?;
        let compiled = syntax::read(&source.text, &source.file_name, &bundle, false, &mut report).and_then(|draft| {
            let plan = compile(&draft, limits, &mut None, &mut report)?;
            lint(&draft, &plan, &source.file_name, &mut report);
            Some(plan)
        });
        let source = Source { file_name: source.file_name.clone(), text: source.text.clone(), files: bundle.files };
        match compiled {
            Some(plan) if !report.has_errors() => Ok(Plan { warnings: report.into_diagnostics(), source, ..plan }),
            _ => Err(report.into_error()),
        }
    }
}

impl Source {
    /// Decodes a plan's file, and has `read` fetch those that it uses.
    pub(crate) fn gather(
        bytes: &[u8],
        file_name: &str,
        mut read: impl FnMut(&str) -> io::Result<Vec<u8>>,
        limits: &PlanLimits,
    ) -> Result<Source, PlanError> {
        if bytes.len() > limits.file_bytes() {
            return Err(too_large(file_name, limits));
        }
        let text = decode(bytes).map_err(|fault| PlanError::at_end_of(&fault.readable, file_name, &fault))?;
        let mut read = |path: &str| Ok(decode(&read(path)?).map_err(io::Error::other)?.into_owned());
        let (bundle, _) = follow_uses(&text, file_name, &mut read, limits)?;
        Ok(Source { file_name: file_name.to_owned(), text: text.into_owned(), files: bundle.files })
    }
}

/// The report knows all the files, and has no errors.
pub(super) fn follow_uses(
    text: &str,
    file_name: &str,
    read: ReadFile,
    limits: &PlanLimits,
) -> Result<(Bundle, Report), PlanError> {
    if text.len() > limits.bytes {
        return Err(too_large(file_name, limits));
    }
    let mut report = Report::new(body(text), file_name);
    let bundle = gather(text, file_name, read, limits, &mut report);
    if report.has_errors() { Err(report.into_error()) } else { Ok((bundle, report)) }
}

fn too_large(file_name: &str, limits: &PlanLimits) -> PlanError {
    let message = format!("the plan is larger than the limit of {} bytes (max_plan_bytes)", limits.bytes);
    PlanError::at_end_of("", file_name, message)
}
