//! One block's part of a register that an agent may have no value in.

use super::mask::AgentMask;
use super::sparse::Sparse;
use super::stamps::Stamps;

pub trait Cell: Default + 'static {
    /// The most that one agent's value takes, once they differ.
    const AGENT_BYTES: usize;

    fn vacant() -> &'static Self;
    fn holders(&self) -> AgentMask;
    fn remove(&mut self, agents: AgentMask);
    /// From a lane that has a value, to one that has none.
    fn copy_lane(&mut self, lane: usize, source: &Self, source_lane: usize);
    /// These three are as `Column` has them.
    fn renumber(&mut self, _new_number: impl Fn(usize) -> Option<usize>) {}
    fn bits(&self, lane: usize, now: u64) -> Option<u64>;
    fn set_bits(&mut self, lane: usize, bits: u64, now: u64);
}

macro_rules! sparse_cells {
    ($($type:ty),*) => {$(
        impl Cell for Sparse<$type> {
            const AGENT_BYTES: usize = size_of::<$type>();

            #[inline(always)]
            fn vacant() -> &'static Self {
                static VACANT: Sparse<$type> = Sparse::empty(0);
                &VACANT
            }

            #[inline(always)]
            fn holders(&self) -> AgentMask {
                self.present()
            }

            #[inline(always)]
            fn remove(&mut self, agents: AgentMask) {
                self.clear(agents);
            }

            #[inline]
            fn copy_lane(&mut self, lane: usize, source: &Self, source_lane: usize) {
                if let Some(value) = source.get(source_lane) {
                    self.set(AgentMask::only(lane), value);
                }
            }

            fn renumber(&mut self, new_number: impl Fn(usize) -> Option<usize>) {
                let (old, mut left) = (std::mem::take(self), AgentMask::ALL);
                while let Some((group, number)) = old.take_group(&mut left) {
                    if let Some(number) = new_number(number as usize) {
                        self.set(group, number as $type);
                    }
                }
            }

            fn bits(&self, lane: usize, _: u64) -> Option<u64> {
                self.get(lane).map(u64::from)
            }

            fn set_bits(&mut self, lane: usize, bits: u64, _: u64) {
                if bits <= <$type>::MAX.into() {
                    self.set(AgentMask::only(lane), bits as $type);
                }
            }
        }
    )*};
}
sparse_cells!(u16, u32, u64);

impl Cell for Stamps {
    const AGENT_BYTES: usize = size_of::<u16>() + size_of::<u64>();

    #[inline(always)]
    fn vacant() -> &'static Self {
        static VACANT: Stamps = Stamps { low_bits: Sparse::empty(0), old: None };
        &VACANT
    }

    #[inline(always)]
    fn holders(&self) -> AgentMask {
        self.present()
    }

    #[inline(always)]
    fn remove(&mut self, agents: AgentMask) {
        self.clear(agents);
    }

    #[inline]
    fn copy_lane(&mut self, lane: usize, source: &Stamps, source_lane: usize) {
        self.low_bits.copy_lane(lane, &source.low_bits, source_lane);
        if let Some(tick) = source.old.as_ref().and_then(|old| old.get(source_lane)) {
            self.old.get_or_insert_default().set(AgentMask::only(lane), tick);
        }
    }

    fn bits(&self, lane: usize, now: u64) -> Option<u64> {
        self.get(lane, now)
    }

    fn set_bits(&mut self, lane: usize, tick: u64, now: u64) {
        self.set(AgentMask::only(lane), tick);
        self.keep_if_old(lane, tick, now);
    }
}

impl Cell for AgentMask {
    const AGENT_BYTES: usize = 0;

    #[inline(always)]
    fn vacant() -> &'static Self {
        &AgentMask::NONE
    }

    #[inline(always)]
    fn holders(&self) -> AgentMask {
        *self
    }

    #[inline(always)]
    fn remove(&mut self, agents: AgentMask) {
        *self &= !agents;
    }

    #[inline]
    fn copy_lane(&mut self, lane: usize, source: &AgentMask, source_lane: usize) {
        AgentMask::copy_lane(self, lane, *source, source_lane);
    }

    fn bits(&self, lane: usize, _: u64) -> Option<u64> {
        self.has(lane).then_some(1)
    }

    fn set_bits(&mut self, lane: usize, _: u64, _: u64) {
        *self |= AgentMask::only(lane);
    }
}
