//! What one token may do.

use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;
use tonic::Status;

use crate::server::allowance::Allowance;

/// Each role may do all that those before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Read,
    Play,
    Manage,
}

pub const ROLES: [(&str, Role); 3] = [("read", Role::Read), ("play", Role::Play), ("manage", Role::Manage)];

pub struct Grant {
    pub role: Role,
    /// As they are written, to tell whether they have changed.
    pub limits: String,
    pub allowance: Allowance,
    pub pace: Option<Pace>,
}

impl Grant {
    pub fn unlimited(role: Role) -> Grant {
        Grant { role, limits: String::new(), allowance: Allowance::default(), pace: None }
    }

    pub fn require(&self, needed: Role) -> Result<(), Status> {
        let [needs, has] = [needed, self.role].map(|role| ROLES[role as usize].0);
        if self.role >= needed {
            return Ok(());
        }
        Err(Status::permission_denied(format!("this needs a {needs} token, and was given a {has} token")))
    }
}

/// A quota of frames a second. A frame over it waits and is not refused, so that no game loses a tick.
pub struct Pace {
    gap: Duration,
    /// When the frames so far would have been done with, had they come evenly.
    spent_until: Mutex<Instant>,
}

impl Pace {
    /// How much of the quota may be used at once, as in a replay.
    const BURST: Duration = Duration::from_secs(2);

    pub fn new(per_second: NonZeroU32) -> Pace {
        Pace { gap: Duration::from_secs(1) / per_second.get(), spent_until: Mutex::new(Instant::now()) }
    }

    /// Counts a frame, and returns how long it must wait.
    pub fn count(&self, now: Instant) -> Duration {
        let mut spent_until = self.spent_until.lock().unwrap_or_else(PoisonError::into_inner);
        *spent_until = now.max(*spent_until) + self.gap;
        spent_until.saturating_duration_since(now + Pace::BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_burst_frames_go_at_the_quota_and_a_quiet_time_saves_up_no_more_than_another() {
        let pace = Pace::new(NonZeroU32::new(10).unwrap());
        for start in [1, 100].map(|seconds| Instant::now() + Duration::from_secs(seconds)) {
            let waits = Vec::from_iter((0..23).map(|_| pace.count(start).as_millis()));
            assert_eq!(waits[19..], [0, 100, 200, 300]);
        }
    }
}
