//! What only the command line and the inspector do with a plan: diagrams, conversion and scenario files.
//!
//! Invariants:
//! - Nothing here is needed to run a plan, or can change what one decides.

mod lap_to_toml;
mod mermaid;
pub(crate) mod scenario;
mod written;

pub(crate) use lap_to_toml::lap_to_toml;
pub(crate) use mermaid::to_mermaid;
pub(crate) use written::{check_toml, draft_of};
