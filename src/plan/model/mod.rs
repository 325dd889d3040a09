//! The compiled form of a plan, which the engine runs.
//!
//! Invariants:
//! - Nothing changes once it is compiled, and every index in it is in range.
//! - Saved worlds refer to behaviours, pattern steps and failure counters by the numbers given here. Changing that
//!   numbering changes the saved format, and `tests/engine/golden.rs` fails.

mod drive;
mod layout;
mod plan;
mod steps;

pub(crate) use drive::{Arbiter, Drive, DriveDurations, Ramp};
pub(crate) use layout::{
    Declaration, DriveRegisters, Kind, Layout, OnNewVersion, Owner, Register, RegisterType, Stamp, Verb,
};
#[cfg(feature = "protocol")]
pub(crate) use plan::NameBytes;
pub use plan::{Behaviour, Plan, Status};
pub(crate) use plan::{FINISHED, IDLE, NO_SUCH_AGENT};
pub(crate) use steps::{Action, Choice, Competence, Pattern, Step, Target};
