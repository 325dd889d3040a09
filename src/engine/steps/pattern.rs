//! A pattern: its steps run in order, and a check that fails ends it.

use super::conditions::ConditionMasks;
use crate::engine::storage::AgentMask;
use crate::plan::Plan;
use crate::plan::ids::StepId;
use crate::plan::model::Step;

/// The first step from `step` on that is not a check, and those of `agents` that get there.
#[inline]
pub fn pass_checks(
    plan: &Plan,
    conditions: &ConditionMasks,
    mut step: StepId,
    mut agents: AgentMask,
) -> (StepId, AgentMask) {
    while let Step::Check(condition) = plan.steps[step] {
        agents &= conditions[condition];
        step.0 += 1;
    }
    (step, agents)
}
