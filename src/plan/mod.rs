//! Plan text in, a checked and immutable [`Plan`] out.

mod compile;
pub(crate) mod condition;
mod diagnostic;
pub(crate) mod draft;
pub(crate) mod duration;
mod graph;
mod lap;
mod limits;
mod lint;
mod mermaid;
pub(crate) mod model;
pub(crate) mod scenario;
mod text;
mod toml_fields;
mod toml_plan;

pub use diagnostic::{Diagnostic, PlanError};
pub(crate) use diagnostic::{did_you_mean, no_such_plan, quoted};
pub(crate) use limits::{PlanLimits, name_fault};
pub use model::{Behaviour, Plan, Sense, Status};
pub(crate) use text::{decode_file, decode_text};

use diagnostic::Report;

impl Plan {
    /// Checks and compiles a plan. `file_name` is what messages call it, and one that ends in `.lap` selects that format.
    pub fn parse(source: &str, file_name: &str) -> Result<Plan, PlanError> {
        Plan::parse_within(source, file_name, &PlanLimits::default())
    }

    /// As [`Plan::parse`], for a file's contents in UTF-8 or UTF-16.
    pub fn from_bytes(bytes: &[u8], file_name: &str) -> Result<Plan, PlanError> {
        Plan::from_bytes_within(bytes, file_name, &PlanLimits::default())
    }

    pub(crate) fn from_bytes_within(bytes: &[u8], file_name: &str, limits: &PlanLimits) -> Result<Plan, PlanError> {
        if bytes.len() > limits.file_bytes() {
            return Err(too_large(file_name, limits));
        }
        match decode_text(bytes) {
            Ok(source) => Plan::parse_within(&source, file_name, limits),
            Err(readable) => {
                let mut report = Report::new(&readable, file_name);
                report.error(readable.len(), "this is not UTF-8 or UTF-16 text; save the file as UTF-8");
                Err(report.into_error())
            }
        }
    }

    pub(crate) fn parse_within(source: &str, file_name: &str, limits: &PlanLimits) -> Result<Plan, PlanError> {
        if source.len() > limits.bytes {
            return Err(too_large(file_name, limits));
        }
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let mut report = Report::new(text, file_name);
        let compiled = read(text, file_name, &mut report).and_then(|draft| {
            let plan = compile::compile(&draft, limits, &mut report)?;
            lint::lint(&draft, &plan, &mut report);
            Some(plan)
        });
        match compiled {
            Some(plan) if !report.has_errors() => Ok(Plan {
                source: source.to_owned(),
                file_name: file_name.to_owned(),
                warnings: report.into_diagnostics(),
                ..plan
            }),
            _ => Err(report.into_error()),
        }
    }

    /// The plan as its file words it. It is read again, since only tools want it.
    pub(crate) fn draft(&self) -> draft::Draft {
        let text = self.source.strip_prefix('\u{feff}').unwrap_or(&self.source);
        read(text, &self.file_name, &mut Report::new(text, "")).unwrap_or_default()
    }
}

fn read(text: &str, file_name: &str, report: &mut Report) -> Option<draft::Draft> {
    if is_lap(file_name) { lap::read(text, file_name, report) } else { toml_plan::read(text, report) }
}

pub(crate) fn is_lap(file_name: &str) -> bool {
    file_name.to_ascii_lowercase().ends_with(".lap")
}

fn too_large(file_name: &str, limits: &PlanLimits) -> PlanError {
    let mut report = Report::new("", file_name);
    report.error(0, format!("the plan is larger than the limit of {} bytes (max_plan_bytes)", limits.bytes));
    report.into_error()
}

/// The example plans, as file name and text.
pub const EXAMPLE_PLANS: &[(&str, &str)] = &[
    ("antelope.toml", include_str!("../../plans/antelope.toml")),
    ("curious.toml", include_str!("../../plans/curious.toml")),
    ("guard.toml", include_str!("../../plans/guard.toml")),
    ("survival.toml", include_str!("../../plans/survival.toml")),
];
