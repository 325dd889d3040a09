//! Gives out the free tickets, once every agent has ticked.
//!
//! The world keeps no count of its own. Each tick counts the tickets that drives hold, so none can leak.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::engine::phases::grant;
use crate::engine::state::WorldState;

pub fn give_out(world: &WorldState) {
    if world.claims.iter().all(|claims| claims.asks.is_empty()) {
        return;
    }
    let by_population = || world.populations.iter().zip(&world.claims);
    let mut taken: HashMap<(&str, u64), usize> = HashMap::default();
    for (population, claims) in by_population() {
        for (slot, per) in &claims.held {
            *taken.entry((&population.plan().slots[*slot].name, *per)).or_default() += 1;
        }
    }
    let asks = by_population().flat_map(|(population, claims)| {
        claims.asks.iter().map(move |ask| (ask, &population.plan().slots[ask.slot], population))
    });
    // Most of a long queue waits at a full slot, and need not be put in order.
    let mut queue: Vec<_> = asks
        .filter(|(_, slot, _)| !world.staging.full_slots.contains(&slot.name))
        .filter(|(ask, slot, _)| taken.get(&(&slot.name, ask.per)).is_none_or(|it| *it < slot.size.into()))
        .collect();
    queue.sort_unstable_by_key(|(ask, ..)| (Reverse(ask.ticks), ask.agent, ask.drive));

    let index = world.directory.index();
    for (ask, slot, population) in queue {
        let count = taken.entry((&slot.name, ask.per)).or_default();
        if *count < slot.size.into()
            && let Some((at, tickets)) = index.get(ask.agent).zip(population.plan().layout.drives[ask.drive].tickets)
        {
            let (number, seat) = at.seat.in_shard(world.directory.shard_seats);
            grant(&mut population.seats.shards[number].0.lock().registers, tickets, seat.block(), seat.lane(), ask.per);
            *count += 1;
        }
    }
}
