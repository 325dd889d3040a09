//! Pausing and resuming. A paused agent's deadlines stand as they were, and move on by the whole pause when it ends.

use crate::engine::api::{Frame, each_agent};
use crate::engine::state::{Pause, WorldState};
use crate::engine::storage::{Column, Stored};
use crate::plan::model::{Kind, STOPPED, Timing};

pub fn pause(world: &mut WorldState, frame: &Frame) {
    for agent in each_agent(&frame.pause) {
        let paused = world.open(agent).map(|(mut shard, seat)| {
            shard.blocks[seat.block()].paused |= seat.mask();
            shard.note_idle(seat.block(), seat.mask());
        });
        match paused {
            Some(()) => _ = world.paused.entry(agent).or_insert(Pause { since: world.tick, ..Pause::default() }),
            None => world.problems.no_such_agent(agent, "a pause"),
        }
    }
}

/// Returns the pauses that have ended, with their signals.
pub fn resume(world: &mut WorldState, frame: &Frame) -> Vec<(u64, Pause)> {
    let (mut ended, now) = (Vec::new(), world.tick);
    for agent in each_agent(&frame.resume) {
        if world.directory.index().get(agent).is_none() {
            world.problems.no_such_agent(agent, "a resumption");
        }
        let Some((pause, (mut shard, seat))) = world.paused.remove(&agent).zip(world.open(agent)) else { continue };
        let shard = &mut *shard;
        shard.blocks[seat.block()].paused &= !seat.mask();
        let columns = u64::columns_mut(&mut shard.registers).iter_mut().zip(shard.plan.plan.layout.of_kind(Kind::U64));
        for (column, _) in columns.filter(|(_, declared)| declared.timing == Timing::Deadline) {
            if let Some(deadline) = column.bits(seat, now).filter(|deadline| *deadline < STOPPED) {
                column.set_bits(seat, deadline + (now - pause.since), now);
            }
        }
        ended.push((agent, pause));
    }
    ended
}
