//! Resolves a draft's names and conditions, numbers its parts, and lays out an agent's state.
//!
//! Invariants:
//! - The plan mirrors the draft part for part, so that a warning can find its place in the text.
//! - It carries on after a mistake, to report the rest. The result is fit to run only if there was none.

mod compiler;
mod drives;
mod expressions;
mod graph;
mod registers;
#[cfg(feature = "protocol")]
mod reply_room;
mod scopes;
mod shapes;
mod steps;

pub(super) use compiler::compile;
pub(super) use graph::reach;
