//! Why it does not start, and why a call fails.

use std::sync::PoisonError;

use ergo_proto::refusal::Refusal;

use crate::engine::LoadError;
use crate::plan::{NameFault, PlanError, no_such_plan, quoted};
use crate::protocol::StreamError;

/// The plans folder cannot be watched, or the inspector cannot be served.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// This build lacks the feature `server`.
    #[error("this build of ERGO cannot watch a plans folder or serve the inspector; build it with its inspector")]
    NotBuilt,
    /// For this reason.
    #[error("{0}")]
    Failed(String),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error(transparent)]
    Protocol(#[from] StreamError),
    #[error(transparent)]
    NotARequest(#[from] prost::DecodeError),
    #[error(transparent)]
    BadName(#[from] NameFault),
    #[error(transparent)]
    BadPlan(#[from] PlanError),
    #[error("the saved world cannot be loaded: {0}")]
    UnusableSave(#[from] LoadError),
    #[error("the saved world has more agents than the limit of {0} (max_agents)")]
    SaveHasTooManyAgents(usize),
    #[error("there is no world {}", quoted(.0))]
    NoWorld(String),
    #[error("the world {} has no agent {}", quoted(.0), .1)]
    NoAgent(String, u64),
    #[error("{}", no_such_plan(.0, *.1))]
    NoPlan(String, u64),
    #[error("there is already a world {}; ask for it to be replaced", quoted(.0))]
    WorldExists(String),
    #[error("the world {} uses the plan {}", quoted(world), quoted(plan))]
    PlanInUse { world: String, plan: String },
    #[error("the world {} was opened again, or deleted or replaced", quoted(.0))]
    Superseded(String),
    #[error("there is no call {} in-process", quoted(.0))]
    NoCall(String),
    #[error("in-process, Explain takes a tick, a label or `with_steps` only where the inspector is on")]
    NeedsInspector,
    #[error("an earlier call met a fault in ERGO")]
    Poisoned,
}

impl<T> From<PoisonError<T>> for CallError {
    fn from(_: PoisonError<T>) -> CallError {
        CallError::Poisoned
    }
}

impl From<CallError> for Refusal {
    fn from(error: CallError) -> Refusal {
        use CallError::*;

        let code = match error {
            Protocol(_) | NotARequest(_) | BadName(_) | BadPlan(_) | UnusableSave(_) | SaveHasTooManyAgents(_) => {
                Refusal::INVALID_ARGUMENT
            }
            NoWorld(_) | NoAgent(..) | NoPlan(..) => Refusal::NOT_FOUND,
            WorldExists(_) => Refusal::ALREADY_EXISTS,
            PlanInUse { .. } => Refusal::FAILED_PRECONDITION,
            Superseded(_) => Refusal::ABORTED,
            NoCall(_) | NeedsInspector => Refusal::UNIMPLEMENTED,
            Poisoned => Refusal::INTERNAL,
        };
        Refusal::new(code, error)
    }
}
