//! A compiled plan as its file words it.

use crate::plan::Plan;
use crate::plan::diagnostic::Report;
use crate::plan::syntax::{self, draft::Draft};

/// Reads the text again, since only tools want the wording.
pub(crate) fn draft_of(plan: &Plan) -> Draft {
    syntax::read(&plan.source, &mut Report::new(plan.source.body(), "")).unwrap_or_default()
}
