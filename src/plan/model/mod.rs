//! The compiled form of a plan, which the engine runs.
//!
//! Invariants:
//! - Nothing changes once it is compiled, and every index in it is in range.
//! - Worlds saved in format 1 refer to behaviours, pattern steps and failure counters by the numbers given here. Changing that
//!   numbering changes the saved format, and `tests/engine/golden.rs` fails.

mod drive;
mod layout;
mod naming;
mod plan;
#[cfg(feature = "protocol")]
mod reply_room;
mod span;
mod state_names;
mod steps;

pub(crate) use drive::{Arbiter, Drive, Layer, LevelReach, Ramp, Slope, Slot};
pub(crate) use layout::{
    ArgumentRegister, Declaration, DriveRegisters, Flag, Kind, LayerRegisters, Layout, LevelRegisters, OnNewVersion,
    Owner, Refers, Register, RegisterType, STOPPED, ScopeRegisters, Slots, Stamp, TicketRegisters, Timing, Verb,
};
pub use plan::{Behaviour, Plan, Status};
pub(crate) use plan::{FINISHED, IDLE, NO_SUCH_AGENT};
#[cfg(feature = "protocol")]
pub(crate) use reply_room::{ReplyRoom, Room};
pub(crate) use span::Span;
pub(crate) use state_names::NameTable;
pub(crate) use steps::{
    Action, AnyStep, Choice, Choosing, Competence, Cooldown, Emit, Passed, Pattern, Repeat, Rule, Run, Scope, Step,
    Target, Writes,
};
