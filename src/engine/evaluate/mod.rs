//! A plan's expressions, draws and lengths of time, worked out for a block of 64 agents at once.
//!
//! Invariants:
//! - A condition that cannot change within a tick is worked out as the tick begins. Any other is worked out when it is
//!   first wanted, and again only after a write.
//! - Memory is written only here, so that no condition is out of date.
//! - A draw depends on the seed, the agent, the tick and its site, and so never on what else was drawn.

mod context;
mod evaluator;
mod kernel;
mod spans;
mod witness;
mod writes;

pub(super) use context::TickContext;
pub(super) use evaluator::{Evaluator, Workings};
#[cfg(feature = "server")]
pub(crate) use witness::Note;
pub(super) use witness::Witness;
pub(crate) use witness::{Fate, Part};
