//! Agents are stepped in blocks of 64. A yes or no about a block is one word, with a bit for each agent.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

/// The seats in a block.
pub const BLOCK: usize = 64;

/// A set of one block's agents. An agent's *lane* is the number of its bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AgentMask(pub u64);

impl AgentMask {
    pub const NONE: AgentMask = AgentMask(0);
    pub const ALL: AgentMask = AgentMask(u64::MAX);

    #[inline(always)]
    pub fn only(lane: usize) -> AgentMask {
        AgentMask(1 << (lane % BLOCK))
    }

    #[inline(always)]
    pub fn all_if(condition: bool) -> AgentMask {
        AgentMask(u64::from(condition).wrapping_neg())
    }

    /// The lowest lanes, as many as there are.
    #[inline(always)]
    pub fn first(count: usize) -> AgentMask {
        if count < BLOCK { AgentMask((1 << count) - 1) } else { AgentMask::ALL }
    }

    /// From up to 64 answers, the lowest lane's first.
    #[inline]
    pub fn from_answers(answers: impl DoubleEndedIterator<Item = bool>) -> AgentMask {
        AgentMask(answers.rfold(0, |bits, yes| bits << 1 | u64::from(yes)))
    }

    /// From a 0 or a 1 for each lane.
    #[inline(always)]
    pub fn from_bytes(bytes: [u8; BLOCK]) -> AgentMask {
        // The product gathers the lowest bit of each of eight bytes into its top byte.
        let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        AgentMask(bytes.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gather(eight)))
    }

    /// So many that it pays to work on the whole block.
    #[inline(always)]
    pub fn has_many(self) -> bool {
        self.count() > 12
    }

    #[inline(always)]
    pub fn has(self, lane: usize) -> bool {
        self.0 >> (lane % BLOCK) & 1 != 0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Lowest first.
    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % BLOCK)?;
            bits &= bits - 1;
            Some(lane)
        })
    }

    /// Takes on the answers of `other` in these lanes.
    #[inline(always)]
    pub fn blend(&mut self, other: AgentMask, lanes: AgentMask) {
        *self = (*self & !lanes) | (other & lanes);
    }

    /// Into a lane that is clear.
    #[inline]
    pub fn copy_lane(&mut self, lane: usize, source: AgentMask, source_lane: usize) {
        self.0 |= u64::from(source.has(source_lane)) << lane;
    }
}

impl Not for AgentMask {
    type Output = AgentMask;

    #[inline(always)]
    fn not(self) -> AgentMask {
        AgentMask(!self.0)
    }
}

macro_rules! set_operation {
    ($trait:ident $method:ident, $assign_trait:ident $assign_method:ident, $operator:tt) => {
        impl $trait for AgentMask {
            type Output = AgentMask;

            #[inline(always)]
            fn $method(self, other: AgentMask) -> AgentMask {
                AgentMask(self.0 $operator other.0)
            }
        }

        impl $assign_trait for AgentMask {
            #[inline(always)]
            fn $assign_method(&mut self, other: AgentMask) {
                *self = *self $operator other;
            }
        }
    };
}
set_operation!(BitAnd bitand, BitAndAssign bitand_assign, &);
set_operation!(BitOr bitor, BitOrAssign bitor_assign, |);
