//! The search from a drive, through competences and patterns, to an action: "The way to an action" in
//! docs/tick-rules.md. Each kind of step has a file.
//!
//! Invariants:
//! - There is one search. The tick and the inspector both run it.
//! - It is pure: it is given agents' state only to read.
//! - Agents that take the same way take it together, so a block costs one walk and not 64.

mod action;
pub(super) mod competence;
mod conditions;
mod context;
pub(super) mod pattern;
mod search;

pub(super) use conditions::ConditionMasks;
pub(super) use context::SearchContext;
pub(super) use search::{Change, FoundAction, Search};
#[cfg(feature = "server")]
pub(super) use search::{Observer, Taken};
