//! All that a search may look at.

use super::conditions::ConditionMasks;
use crate::engine::storage::DriveState;
use crate::plan::Plan;
use crate::plan::model::Drive;

/// One drive of one block.
#[derive(Clone, Copy)]
pub struct SearchContext<'a> {
    pub plan: &'a Plan,
    pub drive: &'a Drive,
    pub conditions: &'a ConditionMasks,
    pub state: DriveState<'a>,
}
