//! Counts the steps that could not be sent, and says so now and then.

use crate::notice::Notice;

/// Once it has been said, it is not said again for this long.
const QUIET_SECONDS: u32 = 10;

/// It tells the time by counting steps.
pub(crate) struct LostSteps {
    tick_rate: u32,
    steps_to_count: u32,
    steps: u32,
    lost: u32,
}

impl LostSteps {
    pub fn new(tick_rate: u32) -> LostSteps {
        LostSteps { tick_rate, steps_to_count: tick_rate, steps: 0, lost: 0 }
    }

    pub fn count(&mut self, is_lost: bool) -> Option<Notice> {
        self.steps += 1;
        self.lost += u32::from(is_lost);
        if self.steps < self.steps_to_count {
            return None;
        }
        let (lost, steps) = (std::mem::take(&mut self.lost), std::mem::take(&mut self.steps));
        self.steps_to_count = self.tick_rate.saturating_mul(if lost > 0 { QUIET_SECONDS } else { 1 });
        (lost > 0).then_some(Notice::StepsLost { lost, steps })
    }
}
