//! All that a search may look at, and the tests of a step that need nothing else.

use crate::engine::evaluate::Evaluator;
use crate::engine::storage::{AgentMask, DriveState};
use crate::plan::Plan;
use crate::plan::expr::Condition;
use crate::plan::ids::{ChoiceId, ScopeId};
use crate::plan::model::{Drive, Run};

/// One drive of one block.
pub struct SearchContext<'a, 'e> {
    pub plan: &'a Plan,
    pub drive: &'a Drive,
    pub evaluator: &'a mut Evaluator<'e>,
    pub state: DriveState<'a>,
    /// The agents whose search has looked at a cooldown or made a draw, and so could go otherwise on another tick.
    pub fickle: AgentMask,
}

impl<'a, 'e> SearchContext<'a, 'e> {
    #[inline(always)]
    pub fn new(drive: &'a Drive, evaluator: &'a mut Evaluator<'e>, state: DriveState<'a>) -> SearchContext<'a, 'e> {
        SearchContext { plan: evaluator.context.plan, drive, evaluator, state, fickle: AgentMask::NONE }
    }

    #[inline(always)]
    pub fn holds(&mut self, condition: Condition, agents: AgentMask) -> AgentMask {
        self.evaluator.holds(condition, agents, self.state.registers)
    }

    /// Those of `agents` that have this scope open. `level` is the depth of a level that is open, and `None` for a new one.
    #[inline]
    pub fn with_open(&self, level: Option<usize>, scope: ScopeId, agents: AgentMask) -> AgentMask {
        let registers = level.and_then(|depth| self.state.declared.scopes.get(depth));
        registers.map_or(AgentMask::NONE, |it| self.state.get(it.open).matching(agents, |open| open == scope.0))
    }

    /// Those of `agents` for which a step is *available*.
    #[inline]
    pub fn available(&mut self, level: Option<usize>, run: Run, agents: AgentMask) -> AgentMask {
        let mut passing = self.holds(run.when, agents);
        let Some(id) = run.scope else { return passing };
        let scope = &self.plan.scopes[id];
        if scope.ends_itself {
            passing |= self.with_open(level, id, agents & !passing);
        }
        if let Some(ready_at) = self.plan.layout.steps_ready_at[id] {
            self.fickle |= passing;
            let now = self.evaluator.context.tick;
            let cooling = self.state.get(ready_at).matching(passing, |ready_at| now < ready_at);
            passing &= !cooling | self.with_open(level, id, cooling);
        }
        passing & !self.holds(scope.until, passing)
    }

    /// Those of `agents` for which a competence's step is available, and has `tries` left.
    #[inline]
    pub fn may_take(&mut self, level: Option<usize>, id: ChoiceId, agents: AgentMask) -> AgentMask {
        let choice = &self.plan.choices[id];
        let agents = self.available(level, choice.run, agents);
        if let (Some(tries), Some(depth)) = (choice.tries, level)
            && (agents & self.state.failing(depth)).any()
            && let Ok(counter) = self.drive.levels[depth].counters.binary_search(&id)
        {
            let failures = self.state.get(self.state.declared.levels[depth].failures[counter]);
            return agents & !failures.matching(agents, |count| count >= tries);
        }
        agents
    }
}
