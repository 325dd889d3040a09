//! The whole way from text to a [`Plan`].

use super::compile::compile;
use super::diagnostic::{PlanError, Report};
use super::limits::PlanLimits;
use super::lint::lint;
use super::model::Plan;
use super::source::{Source, decode};
use super::syntax;

impl Plan {
    /// Checks and compiles a plan. `file_name` is what messages call it, and one that ends in `.lap` selects that format.
    pub fn parse(source: &str, file_name: &str) -> Result<Plan, PlanError> {
        Plan::parse_within(source, file_name, &PlanLimits::default())
    }

    /// As [`Plan::parse`], for a file's contents in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn from_bytes(bytes: &[u8], file_name: &str) -> Result<Plan, PlanError> {
        Plan::from_bytes_within(bytes, file_name, &PlanLimits::default())
    }

    pub(crate) fn from_bytes_within(bytes: &[u8], file_name: &str, limits: &PlanLimits) -> Result<Plan, PlanError> {
        if bytes.len() > limits.file_bytes() {
            return Err(too_large(file_name, limits));
        }
        let text = decode(bytes).map_err(|fault| PlanError::at_end_of(&fault.readable, file_name, &fault))?;
        Plan::parse_within(&text, file_name, limits)
    }

    pub(crate) fn parse_within(text: &str, file_name: &str, limits: &PlanLimits) -> Result<Plan, PlanError> {
        if text.len() > limits.bytes {
            return Err(too_large(file_name, limits));
        }
        let source = Source { file_name: file_name.to_owned(), text: text.to_owned() };
        let mut report = Report::new(source.body(), file_name);
        let compiled = syntax::read(&source, &mut report).and_then(|draft| {
            let plan = compile(&draft, limits, &mut report)?;
            lint(&draft, &plan, &mut report);
            Some(plan)
        });
        match compiled {
            Some(plan) if !report.has_errors() => Ok(Plan { warnings: report.into_diagnostics(), source, ..plan }),
            _ => Err(report.into_error()),
        }
    }
}

fn too_large(file_name: &str, limits: &PlanLimits) -> PlanError {
    let message = format!("the plan is larger than the limit of {} bytes (max_plan_bytes)", limits.bytes);
    PlanError::at_end_of("", file_name, message)
}
