//! A competence: it takes the first of its steps that is open and leads to an action.

use super::context::SearchContext;
use crate::engine::storage::AgentMask;
use crate::plan::ids::{ChoiceId, CompetenceId};

/// Those of `agents` for which its `goal` does not make it a dead end.
#[inline]
pub fn unfinished(context: &SearchContext, competence: CompetenceId, agents: AgentMask) -> AgentMask {
    agents & !context.conditions[context.plan.competences[competence].goal]
}

/// Those of `agents` that pass a step's `when` and have `tries` left, and the step's failure counter if it has one.
#[inline]
pub fn open_to(context: &SearchContext, id: ChoiceId, agents: AgentMask) -> (AgentMask, Option<u16>) {
    let choice = &context.plan.choices[id];
    let agents = agents & context.conditions[choice.when];
    if let Some(tries) = choice.tries.filter(|_| agents.any())
        && let Ok(counter) = context.drive.counters.binary_search(&id)
    {
        let failures = context.state.get(context.state.declared.failures[counter]);
        return (agents & !failures.matching(agents, |count| count >= tries), Some(counter as u16));
    }
    (agents, None)
}
