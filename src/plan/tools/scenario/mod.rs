//! Scenario files: what happens to some agents, tick by tick, and what they should do. See docs/testing-plans.md.
//!
//! Invariants:
//! - Every name in a scenario is checked against its plan before anything is played.
//! - A test that could not fail is refused.

mod arguments;
mod cast;
mod expectations;
mod file;
mod names;
mod state;
mod step;

pub(crate) use arguments::{Allowed, WantedArgument};
pub(crate) use expectations::{Expectation, Wanted};
pub(crate) use file::{FileKind, Scenario, ScenarioFile, Seeds, kind_of, read};
pub(crate) use names::Setting;
pub(crate) use state::pack_state;
pub(crate) use step::SIGNALS;
pub(crate) use step::{Step, Timing};
