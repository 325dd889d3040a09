//! A column of senses. Many are booleans, so it keeps a bit for each agent until one of them holds another number.

use fearless_simd::Simd;

use super::columns::Column;
use super::ids::{BlockId, ShardSeat};
use super::kernels::{self, Operand};
use super::mask::{AgentMask, BLOCK};
use super::prefetch::prefetch;
use crate::plan::expr::Comparison;

/// It never goes back to the first form.
#[derive(Debug)]
pub enum Numbers {
    /// The agents that have 1. The others have 0.
    Truths(Vec<AgentMask>),
    Any(Vec<[f32; BLOCK]>),
}

impl Default for Numbers {
    fn default() -> Self {
        Numbers::Truths(Vec::new())
    }
}

/// A -0 is neither, since it must be read back as it was written.
#[inline(always)]
fn truth(value: f32) -> Option<AgentMask> {
    (value.to_bits() == 0 || value == 1.0).then_some(AgentMask::all_if(value == 1.0))
}

impl Numbers {
    #[inline(always)]
    pub fn block(&self, block: BlockId) -> [f32; BLOCK] {
        match self {
            Numbers::Truths(ones) => kernels::ones(ones[block]),
            Numbers::Any(values) => values[block],
        }
    }

    #[inline]
    pub fn get(&self, seat: ShardSeat) -> f32 {
        match self {
            Numbers::Truths(ones) => ones[seat.block()].has(seat.lane()).into(),
            Numbers::Any(values) => values.as_flattened()[seat],
        }
    }

    #[inline(always)]
    pub fn compare<S: Simd>(&self, simd: S, block: BlockId, comparison: Comparison, number: f32) -> AgentMask {
        match self {
            Numbers::Truths(ones) => {
                let holds = |value| AgentMask::all_if(comparison.holds(value, number));
                (ones[block] & holds(1.0)) | (!ones[block] & holds(0.0))
            }
            Numbers::Any(values) => kernels::compare(simd, &values[block], comparison, Operand::Number(number)),
        }
    }

    /// The agents whose value is not 0.
    #[inline]
    pub fn raised(&self, block: BlockId) -> AgentMask {
        match self {
            Numbers::Truths(ones) => ones[block],
            Numbers::Any(values) => AgentMask::from_bytes(values[block].map(|value| (value != 0.0).into())),
        }
    }

    #[inline]
    pub fn set(&mut self, seat: ShardSeat, value: f32) {
        self.fill(seat.block(), seat.mask(), value);
    }

    #[inline(always)]
    pub fn fill(&mut self, block: BlockId, agents: AgentMask, value: f32) {
        if let Numbers::Truths(ones) = self
            && let Some(truths) = truth(value)
        {
            return ones[block].blend(truths, agents);
        }
        let values = &mut self.in_full()[block];
        match agents {
            AgentMask::ALL => values.fill(value),
            _ => agents.lanes().for_each(|lane| values[lane] = value),
        }
    }

    /// Gives those of `agents` that are `truths` a 1, and the others a 0.
    #[inline(always)]
    pub fn put_truths<S: Simd>(&mut self, simd: S, block: BlockId, agents: AgentMask, truths: AgentMask) {
        match self {
            Numbers::Truths(ones) => ones[block].blend(truths, agents),
            Numbers::Any(values) => kernels::blend(simd, &mut values[block], &kernels::ones(truths), agents),
        }
    }

    /// Gives `agents` their lanes' values, but for NaNs. Returns whether it met one.
    #[inline(always)]
    pub fn put<S: Simd>(&mut self, simd: S, block: BlockId, agents: AgentMask, values: &[f32; BLOCK]) -> bool {
        if let Numbers::Truths(ones) = self
            && let Some(truths) = kernels::truths(simd, values, agents)
        {
            ones[block].blend(truths, agents);
            return false;
        }
        kernels::copy_numbers(simd, &mut self.in_full()[block], values, agents)
    }

    /// As `put`, but returns whether any bit changed.
    #[inline(always)]
    pub fn overwrite<S: Simd>(&mut self, simd: S, block: BlockId, agents: AgentMask, values: &[f32; BLOCK]) -> bool {
        if let Numbers::Truths(ones) = self
            && let Some(truths) = kernels::truths(simd, values, agents)
        {
            let old = ones[block];
            ones[block].blend(truths, agents);
            return ones[block] != old;
        }
        let senses = &mut self.in_full()[block];
        let old = *senses;
        kernels::copy_numbers(simd, senses, values, agents);
        old.iter().zip(senses).fold(0, |changed, (old, new)| changed | (old.to_bits() ^ new.to_bits())) != 0
    }

    /// As `put`, for a block that is being loaded.
    pub fn load(&mut self, block: BlockId, agents: AgentMask, values: &[f32; BLOCK]) {
        fearless_simd::dispatch!(fearless_simd::Level::baseline(), simd => self.put(simd, block, agents, values));
    }

    #[inline(always)]
    pub fn in_full(&mut self) -> &mut Vec<[f32; BLOCK]> {
        loop {
            match self {
                Numbers::Any(values) => return values,
                Numbers::Truths(ones) => *self = spread_out(ones),
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, block: BlockId) {
        if let Numbers::Any(values) = self {
            prefetch(&values[block]);
        }
    }
}

#[cold]
fn spread_out(ones: &[AgentMask]) -> Numbers {
    // Doubling from any other length would overshoot a full shard.
    let mut values = Vec::with_capacity(ones.len().next_power_of_two());
    values.extend(ones.iter().copied().map(kernels::ones));
    Numbers::Any(values)
}

impl Column for Numbers {
    fn grow(&mut self, blocks: usize, start: f64) {
        match (&mut *self, truth(start as f32)) {
            (Numbers::Truths(ones), Some(truths)) => ones.resize(blocks, truths),
            _ => self.in_full().resize(blocks, [start as f32; BLOCK]),
        }
    }

    #[inline]
    fn spawn(&mut self, seat: ShardSeat, start: f64) {
        self.set(seat, start as f32);
    }

    #[inline]
    fn copy_agent(&mut self, seat: ShardSeat, source: &Numbers, source_seat: ShardSeat) {
        self.set(seat, source.get(source_seat));
    }

    fn map_numbers(&mut self, new_value: impl Fn(f64) -> f64) {
        for value in self.in_full().as_flattened_mut() {
            *value = new_value((*value).into()) as f32;
        }
    }

    fn bits(&self, seat: ShardSeat, _: u64) -> Option<u64> {
        Some(f64::from(self.get(seat)).to_bits())
    }

    fn set_bits(&mut self, seat: ShardSeat, bits: u64, _: u64) {
        if !f64::from_bits(bits).is_nan() {
            self.spawn(seat, f64::from_bits(bits));
        }
    }

    fn block_bytes(_varies: bool) -> usize {
        size_of::<[f32; BLOCK]>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_back_every_bit_and_stays_small_while_it_holds_only_truths() {
        for (odd, stays_small) in [(1.0, true), (0.0, true), (-0.0, false), (2.0, false), (-1.0, false)] {
            let mut values: [f32; BLOCK] = std::array::from_fn(|lane| (lane % 2) as f32);
            values[40] = odd;
            let [mut whole, mut singly] = [(); 2].map(|()| Numbers::default());
            whole.grow(1, 1.0);
            singly.grow(1, 1.0);
            whole.load(BlockId(0), AgentMask::ALL, &values);
            (0..).zip(values).for_each(|(seat, value)| singly.set(ShardSeat(seat), value));
            for column in [whole, singly] {
                assert_eq!(column.block(BlockId(0)).map(f32::to_bits), values.map(f32::to_bits));
                assert_eq!(matches!(column, Numbers::Truths(_)), stays_small);
            }
        }
    }
}
