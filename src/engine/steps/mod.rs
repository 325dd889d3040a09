//! The search from a drive, through competences, patterns and scopes, to an action: "The way to an action" in
//! docs/tick-rules.md. Each kind of step has a file.
//!
//! Invariants:
//! - There is one search. The tick and the inspector both run it.
//! - It is pure: it is given agents' state only to read.
//! - Agents that take the same way take it together, so a block costs one walk and not 64.
//! - A search goes into a definition as a new scope once for each agent, however many steps name it.

mod action;
mod competence;
mod context;
mod pattern;
mod scope;
mod search;
mod walk;
mod way;
mod weights;

pub(super) use context::SearchContext;
#[cfg(feature = "server")]
pub(super) use walk::Observer;
pub(super) use walk::Search;
pub(super) use way::{Change, ResumePoint, Way, Ways};
