//! What a load test is asked to do.

use std::sync::Arc;
use std::time::Duration;

use ergo_client::proto::PlanVersion;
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
    /// Frames and decisions cross the network whole.
    pub dense: bool,
    pub shape: Shape,
    /// Ends the job early, with its worlds removed.
    pub stop: CancellationToken,
}

impl Job {
    /// `None` is flat out.
    pub(super) fn period(&self) -> Option<Duration> {
        Duration::from_secs(1).checked_div(self.tick_rate)
    }

    pub(super) fn plan_version(&self) -> PlanVersion {
        PlanVersion { name: self.plan.name().to_owned(), version: self.version, ..PlanVersion::default() }
    }
}

/// What each world's frames are like.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub agents: usize,
    pub rows: bool,
    pub churn: f64,
    pub signal_rate: f64,
    pub shuffle: bool,
    pub paused: f64,
    pub changing: Option<f64>,
}
