//! What goes into a tick, and what comes out besides the decisions.

use fearless_simd::Level;

use crate::engine::api::StaleResult;
use crate::plan::Plan;
use crate::plan::model::DriveDurations;

/// What is the same for all of a plan's agents on one tick.
#[derive(Clone, Copy)]
pub struct TickContext<'a> {
    pub plan: &'a Plan,
    /// By drive.
    pub durations: &'a [DriveDurations],
    pub seed: u64,
    pub tick: u64,
    pub level: Level,
}

#[derive(Debug, Default)]
pub struct TickOutcome {
    /// Agents that took up another drive.
    pub switches: u64,
    pub stale: Vec<StaleResult>,
    /// A batch had a NaN for some agent.
    pub saw_nan: bool,
}
