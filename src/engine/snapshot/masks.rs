//! How a block's masks and values are packed.

use bytemuck::Pod;

use super::bytes::{Reader, Writer, damaged};
use crate::engine::api::{LoadError, Verdict};
use crate::engine::storage::{AgentMask, BLOCK, BlockId, Numbers, Sparse};

/// The stored bits of a verdict are the live ones, for as long as the two numberings agree.
const _: () = {
    const fn stored(verdict: Verdict) -> u8 {
        match verdict {
            Verdict::Selected => 1,
            Verdict::NotArmed => 2,
            Verdict::Waiting => 3,
            Verdict::OnlyIfFalse => 4,
            Verdict::NoAction => 5,
            Verdict::LowerPriority => 6,
            Verdict::Suppressed => 7,
            Verdict::Uninterruptible => 8,
            Verdict::NoTicket => 9,
        }
    }
    let mut number = 0;
    while number < Verdict::ALL.len() {
        assert!(stored(Verdict::ALL[number]) == Verdict::ALL[number] as u8);
        number += 1;
    }
};

pub fn misfit() -> LoadError {
    damaged("an agent's state does not fit its plan")
}

pub fn require(valid: bool) -> Result<(), LoadError> {
    if valid { Ok(()) } else { Err(misfit()) }
}

/// Up to eight: a byte that says which are not empty, and then those.
#[inline]
pub fn write_masks<const N: usize>(masks: [AgentMask; N], out: &mut Writer) {
    out.value(AgentMask::from_answers(masks.iter().map(|mask| mask.any())).0 as u8);
    for mask in masks.into_iter().filter(|mask| mask.any()) {
        out.value(mask.0);
    }
}

pub fn read_masks<const N: usize>(within: AgentMask, input: &mut Reader) -> Result<[AgentMask; N], LoadError> {
    let mut masks = [AgentMask::NONE; N];
    for number in AgentMask(input.value::<u8>()?.into()).lanes() {
        *masks.get_mut(number).ok_or_else(misfit)? = AgentMask(input.value()?);
    }
    require(masks.iter().all(|mask| (*mask & !within).is_empty()))?;
    Ok(masks)
}

#[inline]
pub fn write_column<T: Pod>(values: &[T; BLOCK], agents: AgentMask, out: &mut Writer) {
    if agents == AgentMask::ALL {
        return out.values(values);
    }
    let mut packed = [T::zeroed(); BLOCK];
    for (packed, lane) in packed.iter_mut().zip(agents.lanes()) {
        *packed = values[lane];
    }
    out.values(&packed[..agents.count()]);
}

pub fn read_column<T: Pod>(
    values: &mut [T; BLOCK],
    agents: AgentMask,
    input: &mut Reader,
    valid: impl Fn(T) -> bool,
) -> Result<(), LoadError> {
    for lane in agents.lanes() {
        values[lane] = input.value()?;
        require(valid(values[lane]))?;
    }
    Ok(())
}

pub fn read_numbers(
    column: &mut Numbers,
    block: BlockId,
    agents: AgentMask,
    input: &mut Reader,
    valid: impl Fn(f32) -> bool,
) -> Result<(), LoadError> {
    let mut values = [0.0; BLOCK];
    read_column(&mut values, agents, input, valid).map(|()| column.load(block, agents, &values))
}

/// Without the mask of the agents that have a value.
#[inline]
pub fn write_sparse<T: Pod + Ord>(sparse: &Sparse<T>, out: &mut Writer) {
    if sparse.present().any() {
        out.value(u8::from(sparse.shared().is_some()));
        match sparse.shared() {
            Some(value) => out.value(value),
            None => write_column(&sparse.to_array(), sparse.present(), out),
        }
    }
}

pub fn read_sparse<T: Pod + Ord + Default>(
    present: AgentMask,
    input: &mut Reader,
    valid: impl Fn(T) -> bool,
) -> Result<Sparse<T>, LoadError> {
    let mut sparse = Sparse::default();
    let is_uniform = present.any() && input.value::<u8>()? != 0;
    let mut read_for = |agents| {
        let value = input.value()?;
        sparse.set(agents, value);
        require(valid(value))
    };
    if is_uniform {
        read_for(present)?;
    } else {
        for lane in present.lanes() {
            read_for(AgentMask::only(lane))?;
        }
    }
    Ok(sparse)
}
