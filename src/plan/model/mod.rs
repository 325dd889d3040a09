//! The compiled form of a plan, which the engine runs.
//!
//! Invariants:
//! - Nothing changes once it is compiled, and every index in it is in range.
//! - Worlds saved in format 1 refer to behaviours, pattern steps and failure counters by the numbers given here. Changing that
//!   numbering changes the saved format, and `tests/engine/golden.rs` fails.

mod drive;
mod layout;
mod plan;
mod span;
mod steps;

pub(crate) use drive::{Arbiter, Drive, LevelReach, Ramp, Slope};
pub(crate) use layout::{
    Declaration, DriveRegisters, Flag, Kind, Layout, LevelRegisters, OnNewVersion, Owner, Refers, Register,
    RegisterType, ScopeRegisters, Slots, Stamp, Verb,
};
#[cfg(feature = "protocol")]
pub(crate) use plan::NameBytes;
pub use plan::{Behaviour, Plan, Status};
pub(crate) use plan::{FINISHED, IDLE, NO_SUCH_AGENT};
pub(crate) use span::Span;
pub(crate) use steps::{
    Action, AnyStep, Choice, Choosing, Competence, Cooldown, Pattern, Repeat, Rule, Run, Scope, Step, Target, Writes,
};
