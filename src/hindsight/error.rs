//! Why the past cannot be worked out.

use crate::engine::BadBreakpoint;
use crate::plan::{PlanError, quoted};
use crate::protocol::recording::ReplayError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum HindsightError {
    #[error("tick {tick} is not kept: there are ticks {first} to {last}")]
    NotKept { tick: u64, first: u64, last: u64 },
    #[error("there was no agent {0} on tick {1}")]
    NoAgent(u64, u64),
    #[error("no agent had the label {} on tick {}", quoted(.0), .1)]
    NoSuchLabel(String, u64),
    #[error("several agents have the label {}, such as {} and {}; give an id", quoted(.0), .1, .2)]
    SharedLabel(String, u64, u64),
    #[error("the agent did not run the plan {} on any of those ticks", quoted(.0))]
    NothingToTest(String),
    #[error("the world does not use a plan called {}", quoted(.0))]
    PlanNotUsed(String),
    #[error(transparent)]
    BadPlan(#[from] PlanError),
    #[error(transparent)]
    BadBreakpoint(#[from] BadBreakpoint),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("nobody waits for the answer")]
    Abandoned,
}

pub(crate) type Result<T> = std::result::Result<T, HindsightError>;
