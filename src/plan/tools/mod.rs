//! What only the command line and the inspector do with a plan: diagrams, conversion, constants, edits, scenarios and
//! coverage.
//!
//! Invariants:
//! - Nothing here is needed to run a plan, or can change what one decides.

pub(crate) mod clauses;
pub(crate) mod constants;
pub(crate) mod coverage;
pub(crate) mod edit;
mod lap_to_toml;
mod mermaid;
pub(crate) mod scenario;
mod study;
mod written;

pub(crate) use lap_to_toml::lap_to_toml;
pub(crate) use mermaid::to_mermaid;
pub(crate) use study::{BadQuestion, Question, Study};
pub(crate) use written::{check_fragment, check_toml, draft_of, draft_with_lines, is_fragment, may_name};
