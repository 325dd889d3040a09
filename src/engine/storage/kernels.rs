//! The arithmetic on a block's columns, in whichever vector instructions the processor has.
//!
//! Only exact IEEE operations are used, never a fused one, so every instruction set gives the same bits.

use fearless_simd::prelude::*;

use super::mask::{AgentMask, BLOCK};
use crate::plan::expr::{Comparison, SampleKind};
use crate::plan::model::Slope;

/// The right-hand side of a comparison.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Number(f32),
    Column(&'a [f32; BLOCK]),
}

#[inline(always)]
pub fn compare<S: Simd>(simd: S, left: &[f32; BLOCK], comparison: Comparison, right: Operand) -> AgentMask {
    macro_rules! lanes_where {
        ($test:ident) => {{
            let width = S::f32s::LEN;
            let mut lanes = 0;
            for first in (0..BLOCK).step_by(width) {
                let right = match right {
                    Operand::Number(number) => S::f32s::splat(simd, number),
                    Operand::Column(column) => S::f32s::from_slice(simd, &column[first..first + width]),
                };
                lanes |= S::f32s::from_slice(simd, &left[first..first + width]).$test(right).to_bitmask() << first;
            }
            AgentMask(lanes)
        }};
    }
    match comparison {
        Comparison::Equal => lanes_where!(simd_eq),
        Comparison::NotEqual => !lanes_where!(simd_eq),
        Comparison::Less => lanes_where!(simd_lt),
        Comparison::LessOrEqual => lanes_where!(simd_le),
        Comparison::Greater => lanes_where!(simd_gt),
        Comparison::GreaterOrEqual => lanes_where!(simd_ge),
    }
}

/// The lanes of one of a block's vectors of `f64`.
#[inline(always)]
fn part_of<S: Simd>(simd: S, lanes: AgentMask, number: usize) -> S::mask64s {
    const BITS: [u64; BLOCK] = {
        let (mut bits, mut lane) = ([0; BLOCK], 0);
        while lane < BLOCK {
            (bits[lane], lane) = (1 << lane, lane + 1);
        }
        bits
    };
    let width = S::u64s::LEN;
    // Only AVX-512 takes a mask as it is. Elsewhere, this spreads it over a vector once for the whole block.
    if width == 8 {
        return S::mask64s::from_bitmask(simd, lanes.0 >> (number * width));
    }
    let bits = S::u64s::from_slice(simd, &BITS[number * width..][..width]);
    (S::u64s::splat(simd, lanes.0) & bits).simd_eq(bits)
}

/// Which row of the climbing table each lane takes.
#[derive(Clone, Copy)]
pub struct Climb {
    pub frozen: AgentMask,
    pub to_base: AgentMask,
    pub urgent: AgentMask,
    pub active: AgentMask,
}

/// `gains` multiply the increment.
#[inline(always)]
pub fn climb<S: Simd>(
    simd: S,
    activations: &mut [f64; BLOCK],
    ramp: &Slope,
    gains: Option<&[f64; BLOCK]>,
    lanes: Climb,
) {
    let width = S::f64s::LEN;
    let base = S::f64s::splat(simd, ramp.base);
    let ceiling = S::f64s::splat(simd, ramp.ceiling);
    let urgent_factor = S::f64s::splat(simd, ramp.urgent_factor);
    let increment = S::f64s::splat(simd, ramp.increment);
    let active_factor = S::f64s::splat(simd, ramp.multiplier.max(1.0));
    if gains.is_none() && (lanes.urgent | lanes.frozen).is_empty() {
        let active_step = increment * active_factor;
        for (number, chunk) in activations.chunks_exact_mut(width).enumerate() {
            let step = part_of(simd, lanes.active, number).select(active_step, increment);
            let new = (S::f64s::from_slice(simd, chunk) + step).min(ceiling);
            part_of(simd, lanes.to_base, number).select(base, new).store_slice(chunk);
        }
        return;
    }
    for (number, chunk) in activations.chunks_exact_mut(width).enumerate() {
        macro_rules! mask {
            ($lanes:expr) => {
                part_of(simd, $lanes, number)
            };
        }
        let old = S::f64s::from_slice(simd, chunk);
        let step = match gains {
            Some(gains) => increment * S::f64s::from_slice(simd, &gains[number * width..][..width]),
            None => increment,
        };
        let mut new = old + mask!(lanes.active).select(step * active_factor, step);
        if lanes.urgent.any() {
            let floor = if ramp.multiplier < 1.0 { base } else { new };
            new = mask!(lanes.urgent).select((old * urgent_factor).max(floor), new);
        }
        new = mask!(lanes.to_base).select(base, new.min(ceiling));
        if lanes.frozen.any() {
            new = mask!(lanes.frozen).select(old, new);
        }
        new.store_slice(chunk);
    }
}

/// Counts one more tick for a `since` or a `held`, in the `running` lanes.
#[inline(always)]
pub fn sample<S: Simd>(simd: S, counts: &mut [f64; BLOCK], kind: SampleKind, holds: AgentMask, running: AgentMask) {
    let (counting, restart) = if kind == SampleKind::Since { (!holds, 0.0) } else { (holds, -1.0) };
    let (width, restart, one) = (S::f64s::LEN, S::f64s::splat(simd, restart), S::f64s::splat(simd, 1.0));
    for (number, chunk) in counts.chunks_exact_mut(width).enumerate() {
        let old = S::f64s::from_slice(simd, chunk);
        let new = part_of(simd, counting, number).select(old + one, restart);
        match running {
            AgentMask::ALL => new.store_slice(chunk),
            _ => part_of(simd, running, number).select(new, old).store_slice(chunk),
        }
    }
}

/// Replaces `values` with `others` in the given lanes.
#[inline(always)]
pub fn blend<S: Simd>(simd: S, values: &mut [f32; BLOCK], others: &[f32; BLOCK], lanes: AgentMask) {
    let width = S::f32s::LEN;
    for (number, (values, others)) in values.chunks_exact_mut(width).zip(others.chunks_exact(width)).enumerate() {
        let (old, other) = (S::f32s::from_slice(simd, values), S::f32s::from_slice(simd, others));
        S::mask32s::from_bitmask(simd, lanes.0 >> (number * width)).select(other, old).store_slice(values);
    }
}

/// Raises `best` to `activations` in the given lanes.
#[inline(always)]
pub fn raise<S: Simd>(simd: S, best: &mut [f64; BLOCK], activations: &[f64; BLOCK], lanes: AgentMask) {
    let width = S::f64s::LEN;
    for (number, (best, rival)) in best.chunks_exact_mut(width).zip(activations.chunks_exact(width)).enumerate() {
        let old = S::f64s::from_slice(simd, best);
        let raised = old.max(S::f64s::from_slice(simd, rival));
        part_of(simd, lanes, number).select(raised, old).store_slice(best);
    }
}

#[inline(always)]
pub fn equal<S: Simd>(simd: S, left: &[f64; BLOCK], right: &[f64; BLOCK]) -> AgentMask {
    let width = S::f64s::LEN;
    let mut lanes = 0;
    for (number, (left, right)) in left.chunks_exact(width).zip(right.chunks_exact(width)).enumerate() {
        lanes |=
            S::f64s::from_slice(simd, left).simd_eq(S::f64s::from_slice(simd, right)).to_bitmask() << (number * width);
    }
    AgentMask(lanes)
}

/// The lanes in which `left` is lower, and those in which it is higher.
#[inline(always)]
pub fn order<S: Simd>(simd: S, left: &[f64; BLOCK], right: &[f64; BLOCK]) -> (AgentMask, AgentMask) {
    let (width, mut lower, mut higher) = (S::f64s::LEN, 0, 0);
    for (number, (left, right)) in left.chunks_exact(width).zip(right.chunks_exact(width)).enumerate() {
        let (left, right) = (S::f64s::from_slice(simd, left), S::f64s::from_slice(simd, right));
        lower |= left.simd_lt(right).to_bitmask() << (number * width);
        higher |= left.simd_gt(right).to_bitmask() << (number * width);
    }
    (AgentMask(lower), AgentMask(higher))
}

/// Copies these lanes but for their NaNs, and says whether there were any.
#[inline(always)]
pub fn copy_numbers<S: Simd>(simd: S, senses: &mut [f32; BLOCK], values: &[f32; BLOCK], lanes: AgentMask) -> bool {
    let numbers = lanes & compare(simd, values, Comparison::Equal, Operand::Column(values));
    match numbers {
        // A plain store where it will do, since AMD's processors are slow at masked ones.
        AgentMask::ALL => *senses = *values,
        _ => blend(simd, senses, values, numbers),
    }
    numbers != lanes
}

/// The lanes that hold 1, if all the others of `lanes` hold 0 and not -0.
#[inline(always)]
pub fn truths<S: Simd>(simd: S, values: &[f32; BLOCK], lanes: AgentMask) -> Option<AgentMask> {
    let (width, bits): (_, &[u32; BLOCK]) = (S::u32s::LEN, bytemuck::cast_ref(values));
    let (mut ones, mut zeros) = (0, 0);
    for (number, chunk) in bits.chunks_exact(width).enumerate() {
        let chunk = S::u32s::from_slice(simd, chunk);
        ones |= chunk.simd_eq(S::u32s::splat(simd, 1.0_f32.to_bits())).to_bitmask() << (number * width);
        zeros |= chunk.simd_eq(S::u32s::splat(simd, 0)).to_bitmask() << (number * width);
    }
    (lanes & !AgentMask(ones | zeros)).is_empty().then_some(AgentMask(ones))
}

/// 1 in these lanes, and 0 in the others.
#[inline(always)]
pub fn ones(lanes: AgentMask) -> [f32; BLOCK] {
    spread(lanes).map(f32::from)
}

/// One byte for each lane: 1 or 0.
#[inline(always)]
pub fn spread(lanes: AgentMask) -> [u8; BLOCK] {
    let mut bytes = [0; BLOCK];
    for (eight, bits) in bytes.as_chunks_mut::<8>().0.iter_mut().zip(lanes.0.to_le_bytes()) {
        // Bit n is left alone in byte n, and the sum carries it to that byte's top.
        let isolated = (u64::from(bits) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
        *eight = ((isolated + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101).to_le_bytes();
    }
    bytes
}
