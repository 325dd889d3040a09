//! A world, and what it does with a frame: `check` it, `apply` it, and hand out the `decisions`.
//!
//! Invariants:
//! - `check` changes nothing, and `apply` cannot fail. So a rejected frame leaves no trace.
//! - A tick's decisions stay readable until the next, so a retry gets the same ones.

mod apply;
#[cfg(feature = "server")]
mod camera;
mod check;
mod decisions;
mod moves;
mod pausing;
mod senses;
mod signals;
#[cfg(feature = "protocol")]
mod size_estimate;
mod slots;
mod work;
#[expect(clippy::module_inception, reason = "the folder's main type")]
mod world;

#[cfg(feature = "server")]
pub(crate) use camera::Camera;
#[cfg(feature = "protocol")]
pub(crate) use check::Checked;
pub use decisions::{BatchDecisions, Decision, Decisions, LayerDecisions};
#[cfg(feature = "protocol")]
pub(crate) use size_estimate::{Precision, SizeEstimate};
pub use world::World;
