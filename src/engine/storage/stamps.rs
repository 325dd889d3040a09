//! For each agent of a block, the tick on which something began.

use super::mask::AgentMask;
use super::sparse::Sparse;

/// In ticks. Sweeping this often catches every stamp before its low 16 bits cease to tell its age.
pub const SWEEP_EVERY: u64 = 1 << 15;

/// Most stamps are recent, and take two bytes.
#[derive(Clone, Debug, Default)]
pub struct Stamps {
    pub low_bits: Sparse<u16>,
    /// The whole tick, for those that a sweep found old.
    pub old: Option<Box<Sparse<u64>>>,
}

impl Stamps {
    #[inline]
    pub fn present(&self) -> AgentMask {
        self.low_bits.present()
    }

    pub fn get(&self, lane: usize, now: u64) -> Option<u64> {
        let recent = now.saturating_sub((now as u16).wrapping_sub(self.low_bits.get(lane)?).into());
        Some(self.old.as_ref().and_then(|old| old.get(lane)).unwrap_or(recent))
    }

    #[inline]
    pub fn set(&mut self, agents: AgentMask, now: u64) {
        self.clear(agents);
        self.low_bits.set(agents, now as u16);
    }

    #[inline]
    pub fn clear(&mut self, agents: AgentMask) {
        self.low_bits.clear(agents);
        if let Some(old) = &mut self.old {
            old.clear(agents);
        }
    }

    pub fn sweep(&mut self, now: u64) {
        self.old.take_if(|old| old.present().is_empty());
        for lane in self.present().lanes() {
            if let Some(tick) = self.get(lane, now) {
                self.keep_if_old(lane, tick, now);
            }
        }
    }

    pub fn keep_if_old(&mut self, lane: usize, tick: u64, now: u64) {
        if now.saturating_sub(tick) >= SWEEP_EVERY {
            self.old.get_or_insert_default().set(AgentMask::only(lane), tick);
        }
    }
}
