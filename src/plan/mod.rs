//! Plan text in, a checked and immutable [`Plan`] out.
//!
//! The text is read to a draft (`syntax`), compiled to a plan (`compile`, `expr`, `model`), and checked for likely
//! mistakes (`lint`).
//!
//! Invariants:
//! - No text makes it panic, and every mistake is reported with its line and column.
//! - Text that a release accepted always compiles, and to the same numbering, since saved worlds hold only the text.
//! - Text that the first release would refuse sets `needs_format_2`.
//! - It knows no file, clock or socket.

mod compile;
mod diagnostic;
pub(crate) mod duration;
mod examples;
pub(crate) mod expr;
pub(crate) mod ids;
mod limits;
mod lint;
pub(crate) mod model;
mod parse;
mod sense;
pub(crate) mod source;
pub(crate) mod syntax;
#[cfg(feature = "server")]
pub(crate) mod tools;
mod wording;

pub use diagnostic::{Diagnostic, PlanError};
pub use examples::EXAMPLE_PLANS;
pub(crate) use limits::PlanLimits;
#[cfg(feature = "protocol")]
pub(crate) use limits::{NameFault, check_name};
pub use model::{Behaviour, Plan, Status};
#[cfg(feature = "server")]
pub(crate) use sense::Worded;
pub use sense::{Sense, SenseKind};
pub(crate) use wording::{did_you_mean, no_such_plan, quoted};
