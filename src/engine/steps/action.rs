//! An action: where every way ends.

use super::context::SearchContext;
use super::way::{Progress, Way};
use crate::engine::storage::AgentMask;
use crate::plan::ids::ActionId;

/// Only a forged saved world can hold a place that leads outside its drive, and then there is no way.
#[inline]
pub fn way_to(context: &SearchContext, action: ActionId, agents: AgentMask, progress: Progress) -> Option<Way> {
    let behaviour = context.drive.first_behaviour + context.drive.actions.binary_search(&action).ok()? as u16;
    let (Progress { resume, last_set, .. }, instant) = (progress, context.plan.actions[action].instant);
    agents.any().then_some(Way { agents, behaviour, instant, resume, last_set, scope: None })
}
