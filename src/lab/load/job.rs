//! What a load test is asked to do.

use std::time::Duration;

use ergo_client::proto::PlanVersion;
use tokio_util::sync::CancellationToken;

use crate::engine::VersionedPlan;
use crate::lab::zone::Zone;
use crate::protocol::reply::versions;

pub(crate) struct Job {
    /// One, but for the zone.
    pub plans: Vec<VersionedPlan>,
    /// The demo's zone is played, in place of a made-up game.
    pub is_zone: bool,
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

    pub(super) fn name(&self) -> &str {
        if self.is_zone { "zone" } else { self.plans[0].plan.name() }
    }

    /// A world's agents are a multiple of this, since a zone has only whole villages.
    pub fn unit(&self) -> usize {
        if self.is_zone { Zone::CHARACTERS_IN_A_VILLAGE } else { 1 }
    }

    /// In each world.
    pub fn agents(&self) -> usize {
        self.shape.agents.next_multiple_of(self.unit())
    }

    pub(super) fn plan_versions(&self) -> Vec<PlanVersion> {
        versions(self.plans.iter().map(|it| (it.plan.name().to_owned(), it.version)))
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
