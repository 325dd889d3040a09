//! Reading a file's wording, apart from compiling it.

use crate::plan::diagnostic::Report;
use crate::plan::syntax::{self, draft::Draft, toml_fields::parse_document};
use crate::plan::{Plan, PlanError};

/// Reads the text again, since only tools want the wording.
pub(crate) fn draft_of(plan: &Plan) -> Draft {
    syntax::read(&plan.source, &mut Report::new(plan.source.body(), "")).unwrap_or_default()
}

/// The syntax of any TOML file, with the same messages that a plan gets.
pub(crate) fn check_toml(text: &str, file_name: &str) -> Result<(), PlanError> {
    let mut report = Report::new(text, file_name);
    if parse_document(text, &mut report).is_some() { Ok(()) } else { Err(report.into_error()) }
}
