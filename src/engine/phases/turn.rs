//! One drive's part in phases 2 to 5, with the tick rules' verbs *drop*, *rest* and *give up*.

use super::cooldown;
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

    /// The verb of the tick rules: it lets go of its action, and its activation falls.
    #[inline]
    pub fn drop(&mut self, agents: AgentMask) {
        if agents.any() {
            self.state.drop_but_activation(agents);
            self.dropped |= agents;
        }
    }

    #[inline]
    pub fn rest(&mut self, agents: AgentMask) {
        cooldown::start(&mut self.state, agents, self.tick, self.cooldown);
    }

    pub fn give_up(&mut self, agents: AgentMask) {
        self.drop(agents);
        self.rest(agents);
        self.state.assign(self.state.declared.gave_up_at, agents, Some(self.tick));
        self.note(DriveEvent::GaveUp, agents);
    }
}
