//! For each lane, the tick on which something began.

use super::lanes::{Lanes, Sparse, each, lane};

/// In ticks. Sweeping this often catches every stamp before its low 16 bits cease to tell its age.
pub(super) const SWEEP_EVERY: u64 = 1 << 15;

/// Most stamps are recent, and take two bytes.
#[derive(Clone, Debug, Default)]
pub(super) struct Stamps {
    pub low_bits: Sparse<u16>,
    /// The whole tick, for those that a sweep found old.
    pub old: Option<Box<Sparse<u64>>>,
}

impl Stamps {
    pub fn present(&self) -> Lanes {
        self.low_bits.present()
    }

    pub fn get(&self, index: usize, now: u64) -> Option<u64> {
        let recent = now.saturating_sub((now as u16).wrapping_sub(self.low_bits.get(index)?).into());
        Some(self.old.as_ref().and_then(|old| old.get(index)).unwrap_or(recent))
    }

    #[inline]
    pub fn set(&mut self, lanes: Lanes, now: u64) {
        self.clear(lanes);
        self.low_bits.set(lanes, now as u16);
    }

    #[inline]
    pub fn clear(&mut self, lanes: Lanes) {
        self.low_bits.clear(lanes);
        if let Some(old) = &mut self.old {
            old.clear(lanes);
        }
    }

    /// Into a lane that has none.
    #[inline]
    pub fn copy_lane(&mut self, index: usize, source: &Stamps, source_index: usize) {
        self.low_bits.copy_lane(index, &source.low_bits, source_index);
        if let Some(tick) = source.old.as_ref().and_then(|old| old.get(source_index)) {
            self.old.get_or_insert_default().set(lane(index), tick);
        }
    }

    pub fn sweep(&mut self, now: u64) {
        self.old.take_if(|old| old.present() == 0);
        for index in each(self.present()) {
            if let Some(tick) = self.get(index, now).filter(|tick| now.saturating_sub(*tick) >= SWEEP_EVERY) {
                self.old.get_or_insert_default().set(lane(index), tick);
            }
        }
    }
}
