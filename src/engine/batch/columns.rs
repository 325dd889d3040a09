//! Writes a batch's senses into a shard.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::matching::Matching;
use crate::engine::api::Values;
use crate::engine::storage::{Optional, Seat, ShardSeat, Sparse, kernels, stream_in};

/// Takes one shard's part of a column, and says whether it met a NaN. With no `matching`, position n is seat n.
/// `length` is the batch's.
pub fn write_column(
    senses: &mut [f32],
    first_seat: Seat,
    (values, length): (&Values, usize),
    matching: Option<&Matching>,
    level: Level,
) -> bool {
    let first = first_seat.index();
    let positions = matching.and_then(|matching| matching.positions().get(first..)).unwrap_or_default();
    match (values, matching) {
        (Values::Floats(bytes), None) => {
            let values = bytes.as_chunks().0.get(first..).unwrap_or_default();
            dispatch!(level, simd => kernels::copy_numbers(simd, senses, values))
        }
        (Values::Floats(bytes), Some(matching)) => gather_numbers(senses, bytes.as_chunks().0, positions, matching),
        (Values::Bools(bytes), None) => {
            let values = bytes.get(first..).unwrap_or_default();
            dispatch!(level, _simd => for (sense, value) in senses.iter_mut().zip(values) {
                *sense = f32::from(*value != 0);
            });
            false
        }
        (Values::Bools(bytes), Some(_)) => {
            for (sense, position) in senses.iter_mut().zip(positions) {
                if let Some(value) = bytes.get(*position as usize) {
                    *sense = f32::from(*value != 0);
                }
            }
            false
        }
        (Values::Bits(bytes), None) => {
            let named = length.saturating_sub(first).min(senses.len());
            let (whole, last) = senses[..named].as_chunks_mut::<8>();
            let mut bytes = bytes.iter().skip(first / 8);
            let spread = |byte: &u8| std::array::from_fn(|bit| f32::from(byte >> bit & 1));
            dispatch!(level, _simd => for (senses, byte) in whole.iter_mut().zip(&mut bytes) {
                *senses = spread(byte);
            });
            last.copy_from_slice(&bytes.next().map_or([0.0; 8], spread)[..last.len()]);
            false
        }
        (Values::Bits(bytes), Some(_)) => {
            for (sense, position) in senses.iter_mut().zip(positions).filter(|(_, it)| (**it as usize) < length) {
                *sense = f32::from(bytes[*position as usize / 8] >> (position % 8) & 1);
            }
            false
        }
        (Values::Ids(_), _) => false,
    }
}

/// As `write_column`, for a register of ids in a shard that has these seats.
pub fn write_ids(
    ids: &mut Optional<Sparse<u64>>,
    seats: Range<usize>,
    values: &[[u8; 8]],
    matching: Option<&Matching>,
) {
    for (seat, within) in seats.zip((0..).map(ShardSeat)) {
        let position = matching.map_or(Some(seat), |matching| Some(*matching.positions().get(seat)? as usize));
        if let Some(id) = position.and_then(|position| values.get(position)) {
            ids.set_id(within.block(), within.lane(), u64::from_le_bytes(*id));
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

fn gather_numbers(senses: &mut [f32], values: &[[u8; 4]], positions: &[u32], matching: &Matching) -> bool {
    let mut saw_nan = false;
    for (sense, position) in senses.iter_mut().zip(positions) {
        let Some(value) = values.get(*position as usize).map(|value| f32::from_le_bytes(*value)) else { continue };
        if value.is_nan() {
            saw_nan = true;
            let mut earlier = matching.earlier_mentions(*position).map(|earlier| f32::from_le_bytes(values[earlier]));
            *sense = earlier.find(|value| !value.is_nan()).unwrap_or(*sense);
        } else {
            *sense = value;
        }
    }
    saw_nan
}
