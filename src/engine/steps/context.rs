//! All that a search may look at, and the tests of a step that need nothing else.

use crate::engine::evaluate::{Evaluator, Fate, Part};
use crate::engine::storage::{AgentMask, DriveState};
use crate::plan::Plan;
use crate::plan::expr::Condition;
use crate::plan::ids::{ChoiceId, ScopeId};
use crate::plan::model::{AnyStep, Drive, Run};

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

    #[inline(always)]
    pub fn note(&mut self, step: AnyStep, fate: Fate, agents: AgentMask) {
        self.evaluator.note(Some(self.drive), Part::Step(step), [(fate, agents)]);
    }

    /// Those of `agents` that a `check` step lets through.
    #[inline]
    pub fn check(&mut self, step: AnyStep, (when, check): (Condition, Condition), agents: AgentMask) -> AgentMask {
        let tested = self.holds(when, agents);
        let failing = tested & !self.holds(check, tested);
        let fates = [(Fate::WhenFails, agents & !tested), (Fate::CheckFails, failing), (Fate::Ran, tested & !failing)];
        self.evaluator.note(Some(self.drive), Part::Step(step), fates);
        agents & !failing
    }

    /// Those of `agents` that have this scope open. `level` is the depth of a level that is open, and `None` for a new one.
    #[inline]
    pub fn with_open(&self, level: Option<usize>, scope: ScopeId, agents: AgentMask) -> AgentMask {
        let registers = level.and_then(|depth| self.state.declared.scopes.get(depth));
        registers.map_or(AgentMask::NONE, |it| self.state.get(it.open).matching(agents, |open| open == scope.0))
    }

    /// Those of `agents` for which a step is *available*.
    #[inline]
    pub fn available(&mut self, level: Option<usize>, step: AnyStep, run: Run, agents: AgentMask) -> AgentMask {
        let mut wanting = self.holds(run.when, agents);
        let Some(id) = run.scope else {
            self.note(step, Fate::WhenFails, agents & !wanting);
            return wanting;
        };
        let scope = &self.plan.scopes[id];
        if scope.ends_itself {
            wanting |= self.with_open(level, id, agents & !wanting);
        }
        let mut ready = wanting;
        if let Some(ready_at) = self.plan.layout.steps_ready_at[id] {
            self.fickle |= wanting;
            let now = self.evaluator.context.tick;
            let cooling = self.state.get(ready_at).matching(wanting, |ready_at| now < ready_at);
            ready &= !cooling | self.with_open(level, id, cooling);
        }
        let ended = self.holds(scope.until, ready);
        let fates =
            [(Fate::WhenFails, agents & !wanting), (Fate::Cooling, wanting & !ready), (Fate::UntilHolds, ended)];
        self.evaluator.note(Some(self.drive), Part::Step(step), fates);
        ready & !ended
    }

    /// Those of `agents` that a scoped step's `fail_if` lets in.
    #[inline]
    pub fn not_failing(&mut self, scope: ScopeId, agents: AgentMask) -> AgentMask {
        let scope = &self.plan.scopes[scope];
        let failing = self.holds(scope.fail_if, agents);
        self.note(scope.step, Fate::FailIfHolds, failing);
        agents & !failing
    }

    /// Those of `agents` for which a competence's step is available, and has `tries` left.
    #[inline]
    pub fn may_take(&mut self, level: Option<usize>, id: ChoiceId, agents: AgentMask) -> AgentMask {
        let choice = &self.plan.choices[id];
        let agents = self.available(level, AnyStep::Choice(id), choice.run, agents);
        if let (Some(tries), Some(depth)) = (choice.tries, level)
            && (agents & self.state.failing(depth)).any()
            && let Ok(counter) = self.drive.levels[depth].counters.binary_search(&id)
        {
            let failures = self.state.get(self.state.declared.levels[depth].failures[counter]);
            let spent = failures.matching(agents, |count| count >= tries);
            self.note(AnyStep::Choice(id), Fate::NoTriesLeft, spent);
            return agents & !spent;
        }
        agents
    }
}
