//! What a load test is asked to do.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::plan::Plan;

pub(crate) struct Job {
    pub plan: Arc<Plan>,
    pub version: u64,
    pub worlds: usize,
    /// 0 is flat out.
    pub tick_rate: u32,
    pub duration: Duration,
    pub ephemeral: bool,
    pub shape: Shape,
    /// Ends the job early, with its worlds removed.
    pub stop: CancellationToken,
}

/// What each world's frames are like.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub agents: usize,
    pub rows: bool,
    pub churn: f64,
    pub signal_rate: f64,
    pub shuffle: bool,
}
