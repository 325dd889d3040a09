//! The ids that `same_agents` refers to, in a saved world. Most are in the blocks already, so it points to those.

use super::{LoadError, Reader, Writer, damaged};
use crate::engine::lanes::{BLOCK, has};
use crate::engine::matching::NOWHERE;
use crate::engine::population::Population;

const NO_BATCH: u8 = 0;
const IN_SEAT_ORDER: u8 = 1;
const LISTED: u8 = 2;

pub(super) fn write(population: &Population, out: &mut Writer) {
    let roster = &population.roster;
    if roster.ids().is_none() {
        return out.value(NO_BATCH);
    }
    // Empty blocks are not saved, so the seats after them move up.
    let mut next = 0;
    let first_seats: Vec<u32> = (population.taken.iter())
        .map(|taken| {
            let first = next;
            next += if *taken == 0 { 0 } else { BLOCK as u32 };
            first
        })
        .collect();
    let saved = |seat: u32| first_seats.get(seat as usize / BLOCK).map_or(NOWHERE, |first| first + seat % BLOCK as u32);
    let is_whole = roster.matching().is_none() && roster.is_current(None);
    let in_seat_order = is_whole || roster.seats().map(saved).eq(0..roster.len() as u32);
    out.value(if in_seat_order { IN_SEAT_ORDER } else { LISTED });
    out.count(roster.len());
    if !in_seat_order {
        roster.seats().for_each(|seat| out.value(saved(seat)));
        roster.mentions().filter(|(_, is_there)| !is_there).for_each(|(agent, _)| out.value(agent));
    }
}

/// The population's blocks have been read.
pub(super) fn read(population: &Population, input: &mut Reader) -> Result<Option<Vec<[u8; 8]>>, LoadError> {
    let invalid = || damaged("the agents of a plan's last batch are not valid");
    let kind = input.value()?;
    if kind == NO_BATCH {
        return Ok(None);
    }
    let count = input.count()?;
    let seats: Vec<u32> = match kind {
        IN_SEAT_ORDER if count <= population.agents => (0..count as u32).collect(),
        LISTED => (0..count).map(|_| input.value()).collect::<Result<_, _>>()?,
        _ => return Err(invalid()),
    };
    let mut seated = Vec::with_capacity(population.seat_count());
    population.shards.iter().for_each(|(shard, _)| seated.extend_from_slice(shard.lock().ids.as_flattened()));
    let is_taken = |seat: usize| population.taken.get(seat / BLOCK).is_some_and(|taken| has(*taken, seat));
    let ids = seats.into_iter().map(|seat| match seat {
        NOWHERE => input.value(),
        _ if is_taken(seat as usize) => Ok(seated[seat as usize]),
        _ => Err(invalid()),
    });
    ids.map(|id| id.map(u64::to_le_bytes)).collect::<Result<_, _>>().map(Some)
}
