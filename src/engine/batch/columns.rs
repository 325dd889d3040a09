//! Writes a batch's senses into a shard.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::matching::Matching;
use crate::engine::api::Values;
use crate::engine::storage::{AgentMask, BLOCK, BlockId, Numbers, Shard, ShardSeat, stream_in};
use crate::plan::ids::numbered;
use crate::plan::model::Register;

/// How a batch's positions stand to the seats of one shard.
pub struct Placing<'a> {
    pub seats: Range<usize>,
    pub batch_length: usize,
    /// With none, position n is seat n.
    pub matching: Option<&'a Matching>,
}

impl Placing<'_> {
    /// Those of the shard's seats, if they are in order.
    #[inline(always)]
    fn positions(&self) -> Range<usize> {
        self.seats.start.min(self.batch_length)..self.seats.end.min(self.batch_length)
    }

    /// The same, block by block.
    #[inline(always)]
    fn stretches(&self) -> impl Iterator<Item = (BlockId, Range<usize>)> {
        let end = self.positions().end;
        numbered(self.positions().step_by(BLOCK).map(move |first| first..end.min(first + BLOCK)))
    }

    /// Each block's agents that the batch names, with their values.
    #[inline(always)]
    fn gather<T: Copy + Default>(
        &self,
        matching: &Matching,
        value_at: impl Fn(usize) -> T,
        mut take: impl FnMut(BlockId, AgentMask, &[T; BLOCK]),
    ) {
        let positions = matching.positions().get(self.seats.start..).unwrap_or_default().as_chunks::<BLOCK>().0;
        for (block, positions) in numbered(positions.iter().take(self.seats.len() / BLOCK)) {
            let (mut values, mut named) = ([T::default(); BLOCK], AgentMask::ALL);
            for (lane, (value, position)) in values.iter_mut().zip(positions).enumerate() {
                match *position as usize {
                    position if position < self.batch_length => *value = value_at(position),
                    _ => named &= !AgentMask::only(lane),
                }
            }
            take(block, named, &values);
        }
    }
}

/// Takes one shard's part of a column, and says whether it met a NaN.
pub fn write_column(senses: &mut Numbers, values: &Values, placing: &Placing, level: Level) -> bool {
    let mut saw_nan = false;
    dispatch!(level, simd => match (values, placing.matching) {
        (Values::Floats(bytes), None) => {
            let (whole, last) = bytes.as_chunks().0[placing.positions()].as_chunks::<BLOCK>();
            for (block, bytes) in numbered(whole) {
                saw_nan |= senses.put(simd, block, AgentMask::ALL, &floats(bytes));
            }
            if !last.is_empty() {
                saw_nan |= senses.put(simd, whole.len().into(), AgentMask::first(last.len()), &floats(&padded(last)));
            }
        }
        (Values::Bools(bytes), None) => {
            for (block, stretch) in placing.stretches() {
                let truths = AgentMask::from_bytes(padded(&bytes[stretch.clone()]).map(|byte| (byte != 0).into()));
                senses.put_truths(simd, block, AgentMask::first(stretch.len()), truths);
            }
        }
        (Values::Bits(bytes), None) => {
            for (block, stretch) in placing.stretches() {
                let truths = u64::from_le_bytes(padded(&bytes[stretch.start / 8..stretch.end.div_ceil(8)]));
                senses.put_truths(simd, block, AgentMask::first(stretch.len()), AgentMask(truths));
            }
        }
        (Values::Floats(bytes), Some(matching)) => {
            let values = bytes.as_chunks().0;
            placing.gather(matching, |position| f32::from_le_bytes(values[position]), #[inline(always)] |block, named, gathered| {
                if senses.put(simd, block, named, gathered) {
                    saw_nan = true;
                    take_earlier_mentions(senses, block, values, placing, matching);
                }
            });
        }
        (Values::Bools(bytes), Some(matching)) => {
            placing.gather(matching, |position| u8::from(bytes[position] != 0), |block, named, truths| {
                senses.put_truths(simd, block, named, AgentMask::from_bytes(*truths));
            });
        }
        (Values::Bits(bytes), Some(matching)) => {
            placing.gather(matching, |position| bytes[position / 8] >> (position % 8) & 1, |block, named, truths| {
                senses.put_truths(simd, block, named, AgentMask::from_bytes(*truths));
            });
        }
        (Values::Ids(_), _) => {}
    });
    saw_nan
}

#[inline(always)]
fn floats(bytes: &[[u8; 4]; BLOCK]) -> [f32; BLOCK] {
    let bits: [u32; BLOCK] = bytemuck::cast(*bytes);
    bytemuck::cast(if cfg!(target_endian = "big") { bits.map(u32::swap_bytes) } else { bits })
}

#[inline(always)]
fn padded<T: Copy + Default, const N: usize>(values: &[T]) -> [T; N] {
    values.try_into().unwrap_or_else(|_| std::array::from_fn(|index| values.get(index).copied().unwrap_or_default()))
}

/// For a block in which the last mention of some agent is a NaN.
#[cold]
fn take_earlier_mentions(
    senses: &mut Numbers,
    block: BlockId,
    values: &[[u8; 4]],
    placing: &Placing,
    matching: &Matching,
) {
    for seat in (0..BLOCK).map(|lane| block.seat(lane)) {
        let last = matching.positions()[placing.seats.start + seat.index()];
        let mentions = std::iter::once(last as usize).chain(matching.earlier_mentions(last));
        let mut numbers = mentions.filter_map(|position| values.get(position)).map(|it| f32::from_le_bytes(*it));
        numbers.find(|value| !value.is_nan()).into_iter().for_each(|value| senses.set(seat, value));
    }
}

/// As `write_column`, for a register of ids.
pub fn write_ids(shard: &mut Shard, ids: Register<u64>, values: &[[u8; 8]], Placing { seats, matching, .. }: &Placing) {
    for (seat, within) in seats.clone().zip((0..).map(ShardSeat)) {
        let position = matching.map_or(Some(seat), |matching| Some(*matching.positions().get(seat)? as usize));
        if let Some(id) = position.and_then(|position| values.get(position)) {
            shard.set_id(ids, within, u64::from_le_bytes(*id));
        }
    }
}

/// Fetches a column that this thread is about to read in no order.
pub fn warm_column(values: &Values, matching: Option<&Matching>) {
    match values {
        _ if !matching.is_some_and(Matching::is_scattered) => {}
        Values::Floats(bytes) | Values::Ids(bytes) => stream_in(bytes),
        Values::Bools(bytes) | Values::Bits(bytes) => stream_in(bytes),
    }
}
