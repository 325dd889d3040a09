//! Scenario files: what happens to one agent, tick by tick, and what it should do. See docs/testing-plans.md.
//!
//! Invariants:
//! - Every name in a scenario is checked against its plan before anything is played.
//! - A test that could not fail is refused.

mod file;
mod names;
mod step;

pub(crate) use file::{FileKind, Scenario, ScenarioFile, Seeds, kind_of, read};
pub(crate) use step::{Expectation, Step, Timing, Wanted};
