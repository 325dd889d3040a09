//! The ids that `same_agents` refers to. Most are in the blocks already, so it points to those.

use super::bytes::{Reader, Writer, damaged};
use crate::engine::api::LoadError;
use crate::engine::state::Population;
use crate::engine::storage::{BLOCK, Seat, Seats};

const NO_BATCH: u8 = 0;
const IN_SEAT_ORDER: u8 = 1;
const LISTED: u8 = 2;
/// In place of a seat, for an id that names no agent.
const NO_SEAT: u32 = u32::MAX;

pub fn write(Population { seats, order, .. }: &Population, out: &mut Writer) {
    if order.ids().is_none() {
        return out.value(NO_BATCH);
    }
    // Empty blocks are not saved, so the seats after them move up.
    let (mut first_seats, mut next) = (Vec::with_capacity(seats.taken.len()), 0);
    for taken in &seats.taken {
        first_seats.push(next);
        next += if taken.any() { BLOCK as u32 } else { 0 };
    }
    let saved =
        |seat: Seat| first_seats.get(seat.index() / BLOCK).map_or(NO_SEAT, |first| first + seat.0 % BLOCK as u32);
    let is_whole = order.matching().is_none() && order.is_current(None);
    let in_seat_order = is_whole || order.seats().map(saved).eq(0..order.len() as u32);
    out.value(if in_seat_order { IN_SEAT_ORDER } else { LISTED });
    out.count(order.len());
    if !in_seat_order {
        for seat in order.seats() {
            out.value(saved(seat));
        }
        for (agent, _) in order.mentions().filter(|(_, is_there)| !is_there) {
            out.value(agent);
        }
    }
}

/// The population's blocks have been read.
pub fn read(seats: &Seats, input: &mut Reader) -> Result<Option<Vec<[u8; 8]>>, LoadError> {
    let invalid = || damaged("the agents of a plan's last batch are not valid");
    let kind = input.value()?;
    if kind == NO_BATCH {
        return Ok(None);
    }
    let count = input.count()?;
    let listed: Vec<u32> = match kind {
        IN_SEAT_ORDER if count <= seats.agents => (0..count as u32).collect(),
        LISTED => (0..count).map(|_| input.value()).collect::<Result<_, _>>()?,
        _ => return Err(invalid()),
    };
    let mut seated = Vec::with_capacity(seats.capacity());
    seats.each_block(|shard, block, _| seated.extend(shard.ids[block]));
    let is_taken = |seat: usize| seats.taken.get(seat / BLOCK).is_some_and(|taken| taken.has(seat));
    let ids = listed.into_iter().map(|seat| match seat {
        NO_SEAT => input.value(),
        _ if is_taken(seat as usize) => Ok(seated[seat as usize]),
        _ => Err(invalid()),
    });
    ids.map(|id| id.map(u64::to_le_bytes)).collect::<Result<_, _>>().map(Some)
}
