//! One drive's part in phases 2 to 5, with the tick rules' verbs *drop*, *rest* and *give up*.

use super::cooldown;
use crate::engine::evaluate::Evaluator;
use crate::engine::steps::SearchContext;
use crate::engine::storage::{AgentMask, DriveEvent, DriveFlags, DriveStateMut, Registers};
use crate::plan::Plan;
use crate::plan::expr::Condition;
use crate::plan::ids::DriveId;
use crate::plan::model::Drive;

/// What has befallen one drive of a block so far on this tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Happened {
    /// `done` is true.
    pub done: AgentMask,
    /// The climb sets their activations back to the base.
    pub dropped: AgentMask,
    /// Disarmed by giving up.
    pub forgotten: AgentMask,
    /// By [`DriveEvent`].
    pub events: [AgentMask; DriveEvent::ALL.len()],
}

pub struct DriveTurn<'a, 'e> {
    pub plan: &'a Plan,
    pub drive: &'a Drive,
    pub evaluator: &'a mut Evaluator<'e>,
    pub state: DriveStateMut<'a>,
    /// The block's agents that have not finished, and are not paused.
    pub running: AgentMask,
    pub tick: u64,
    pub happened: &'a mut Happened,
}

impl<'a, 'e> DriveTurn<'a, 'e> {
    #[inline(always)]
    pub fn new(
        drive: DriveId,
        evaluator: &'a mut Evaluator<'e>,
        flags: &'a mut DriveFlags,
        registers: &'a mut Registers,
        running: AgentMask,
        happened: &'a mut Happened,
    ) -> DriveTurn<'a, 'e> {
        let (plan, tick) = (evaluator.context.plan, evaluator.context.tick);
        let (declared, drive, block) = (&plan.layout.drives[drive], &plan.drives[drive], evaluator.block);
        DriveTurn {
            plan,
            drive,
            evaluator,
            state: DriveStateMut { flags, declared, registers, block },
            running,
            tick,
            happened,
        }
    }

    #[inline(always)]
    pub fn holds(&mut self, condition: Condition, agents: AgentMask) -> AgentMask {
        self.evaluator.holds(condition, agents, self.state.registers)
    }

    /// The agents that are in an uninterruptible step.
    #[inline(always)]
    pub fn protected(&self) -> AgentMask {
        self.state.read_only().protected_from(0)
    }

    #[inline(always)]
    pub fn search_context(&mut self) -> SearchContext<'_, 'e> {
        SearchContext::new(self.drive, self.evaluator, self.state.read_only())
    }

    #[inline]
    pub fn note(&mut self, event: DriveEvent, agents: AgentMask) {
        self.happened.events[event as usize] |= agents;
    }

    /// The verb of the tick rules: it lets go of its action, and its activation falls.
    #[inline]
    pub fn drop(&mut self, agents: AgentMask) {
        if agents.any() {
            self.state.drop_but_activation(agents);
            self.happened.dropped |= agents;
        }
    }

    #[inline]
    pub fn rest(&mut self, agents: AgentMask) {
        cooldown::put_off(self.evaluator, &mut self.state, agents, self.drive.cooldown);
    }

    pub fn give_up(&mut self, agents: AgentMask) {
        self.drop(agents);
        cooldown::put_off(self.evaluator, &mut self.state, agents, self.drive.retry_after);
        self.state.assign(self.state.declared.gave_up_at, agents, Some(self.tick));
        self.note(DriveEvent::GaveUp, agents);
        if self.drive.forgets_on_fail {
            self.state.disarm(agents);
            self.state.flags.urgency_flag &= !agents;
            self.happened.forgotten |= agents;
        }
    }
}
