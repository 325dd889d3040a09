//! One drive's part in phases 2 to 5, and the verbs that take account of the tick.

use crate::engine::steps::{ConditionMasks, SearchContext};
use crate::engine::storage::{AgentMask, DriveEvent, DriveStateMut};
use crate::plan::Plan;
use crate::plan::model::Drive;

pub struct DriveTurn<'a> {
    pub plan: &'a Plan,
    pub drive: &'a Drive,
    pub conditions: &'a ConditionMasks,
    pub state: DriveStateMut<'a>,
    /// The block's agents that have not finished.
    pub running: AgentMask,
    pub tick: u64,
    /// In ticks.
    pub cooldown: u64,
    /// Dropped on this tick, so the climb sets their activations back to the base.
    pub dropped: AgentMask,
    /// By [`DriveEvent`].
    pub events: [AgentMask; DriveEvent::ALL.len()],
}

impl DriveTurn<'_> {
    pub fn search_context(&self) -> SearchContext<'_> {
        SearchContext { plan: self.plan, drive: self.drive, conditions: self.conditions, state: self.state.read_only() }
    }

    #[inline]
    pub fn note(&mut self, event: DriveEvent, agents: AgentMask) {
        self.events[event as usize] |= agents;
    }

    #[inline]
    pub fn drop(&mut self, agents: AgentMask) {
        if agents.any() {
            self.state.drop_but_activation(agents);
            self.dropped |= agents;
        }
    }

    /// Starts the drive's cooldown, unless it must wait longer already. `select` holds it back until then.
    #[inline]
    pub fn rest(&mut self, agents: AgentMask) {
        if self.cooldown > 0 && agents.any() {
            let ready = self.tick.saturating_add(self.cooldown);
            let ready_at = self.state.get_mut(self.state.declared.ready_at);
            ready_at.set(agents & !ready_at.matching(agents, |later| later > ready), ready);
        }
    }

    pub fn give_up(&mut self, agents: AgentMask) {
        self.drop(agents);
        self.rest(agents);
        self.state.assign(self.state.declared.gave_up_at, agents, Some(self.tick));
        self.note(DriveEvent::GaveUp, agents);
    }
}
