//! Reading a file's wording, apart from compiling it.

use toml::de::DeTable;

use crate::plan::diagnostic::Report;
use crate::plan::parse::follow_uses;
use crate::plan::source::{Source, is_lap};
use crate::plan::syntax::bundle::read_from;
use crate::plan::syntax::{self, draft::Draft, toml_fields::parse_document};
use crate::plan::{Diagnostic, Plan, PlanError, PlanLimits};

/// The report can say where each part of the draft stands.
pub(super) fn read_again(source: &Source, is_fragment: bool) -> Result<(Draft, Report), PlanError> {
    let Source { file_name, text, files } = source;
    let (bundle, mut report) = follow_uses(text, file_name, &mut read_from(files), &PlanLimits::HIGHEST)?;
    match syntax::read(text, file_name, &bundle, is_fragment, &mut report) {
        Some(draft) if !report.has_errors() => Ok((draft, report)),
        _ => Err(report.into_error()),
    }
}

/// Reads the text again, since only tools want the wording.
pub(crate) fn draft_of(plan: &Plan) -> Draft {
    read_again(&plan.source, false).map(|(draft, _)| draft).unwrap_or_default()
}

/// As `draft_of`, for texts that may not compile. The function gives the file and the line of an offset.
pub(crate) fn draft_with_lines(source: &Source) -> Option<(Draft, impl Fn(usize) -> (String, usize) + use<>)> {
    read_again(source, false).ok().map(|(draft, report)| (draft, report.into_line_finder()))
}

/// Whether a file is only for plans to `use`, which it is if it has no `name`. One with drives may as well be a plan
/// whose name was forgotten, so it counts only if it `is_used`.
pub(crate) fn is_fragment(source: &Source, is_used: impl FnOnce() -> bool) -> bool {
    let document = DeTable::parse_recoverable(source.body()).0.into_inner();
    let is_nameless = !is_lap(&source.file_name) && !document.is_empty() && !document.contains_key("name");
    is_nameless && (!document.contains_key("drive") || is_used())
}

/// Whether a file is that of this plan, or else has mistakes that hide whose it is.
pub(crate) fn may_name(source: &Source, plan: &str) -> bool {
    read_again(source, false).ok().and_then(|(draft, _)| draft.name).is_none_or(|name| name.value == plan)
}

/// Those that use a fragment may declare its names, so only its form is checked. Returns the warnings.
pub(crate) fn check_fragment(source: &Source) -> Result<Vec<Diagnostic>, PlanError> {
    read_again(source, true).map(|(_, report)| report.into_diagnostics())
}

/// The syntax of any TOML file, with the same messages that a plan gets.
pub(crate) fn check_toml(text: &str, file_name: &str) -> Result<(), PlanError> {
    let mut report = Report::new(text, file_name);
    if parse_document(text, 0, &mut report).is_some() { Ok(()) } else { Err(report.into_error()) }
}
