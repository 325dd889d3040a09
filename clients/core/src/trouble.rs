//! Whether to try again after a break, and how soon.

use std::time::Duration;

use ergo_proto::refusal::Refusal;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// INTERNAL may be a proxy's reset or a fault in the server. The second would come back on every replay.
const INTERNAL_ERRORS_IN_A_ROW: u32 = 5;
/// A game that has no world yet would rather hear that the server is full.
const TRIES_AT_A_FULL_SERVER: u32 = 3;

/// The breaks since the stream last got anywhere.
#[derive(Default)]
pub(crate) struct Trouble {
    attempts: u32,
    internal_errors: u32,
    pub cause: Option<String>,
}

impl Trouble {
    pub fn could_pass(&self, refusal: &Refusal, has_opened: bool) -> bool {
        match refusal.code {
            Refusal::INTERNAL => self.internal_errors < INTERNAL_ERRORS_IN_A_ROW,
            Refusal::RESOURCE_EXHAUSTED => has_opened || self.attempts < TRIES_AT_A_FULL_SERVER,
            Refusal::UNAVAILABLE | Refusal::UNKNOWN | Refusal::CANCELLED | Refusal::DEADLINE_EXCEEDED => true,
            _ => false,
        }
    }

    /// Returns how long to pause. Chance keeps a crashed server's clients from all coming back at once.
    pub fn note(&mut self, refusal: Refusal, chance: &mut fastrand::Rng) -> Duration {
        self.internal_errors = if refusal.code == Refusal::INTERNAL { self.internal_errors + 1 } else { 0 };
        self.cause = Some(refusal.message);
        self.attempts = self.attempts.saturating_add(1);
        let Some(doublings) = self.attempts.checked_sub(2) else { return Duration::ZERO };
        FIRST_PAUSE.saturating_mul(1 << doublings.min(16)).min(LONGEST_PAUSE).mul_f64(0.5 + chance.f64() / 2.0)
    }
}
