//! Runs the phases in their order, for each block of a shard.

use super::commit::{Commit, finish};
use super::context::{TickContext, TickOutcome};
use super::select::{Entrant, Selection};
use super::signals::{Signalled, route};
use super::turn::DriveTurn;
use super::{arming, climb, dead_ends, disturbances, goal, results, urgency};
use crate::engine::steps::{ConditionMasks, Search};
use crate::engine::storage::{
    AgentMask, BlockEvent, BlockId, DriveEvent, DriveStateMut, SWEEP_EVERY, Shard, ShardSignal,
};
use crate::plan::ids::{DriveId, numbered};

/// In ticks. Halving the counts of switches keeps them about the recent past.
const SWITCH_HALF_LIFE: u64 = 256;

/// Working memory that one thread reuses from block to block.
#[derive(Debug, Default)]
pub struct Scratch {
    conditions: ConditionMasks,
    search: Search,
    entrants: Vec<Entrant>,
    /// By drive.
    signals: Vec<Signalled>,
}

/// The senses have their new values already. `signals` are sorted by seat.
pub fn tick_shard(
    shard: &mut Shard,
    context: &TickContext,
    mut signals: &[ShardSignal],
    scratch: &mut Scratch,
    outcome: &mut TickOutcome,
) {
    shard.tick = context.tick;
    shard.registers.warm();
    if context.tick.is_multiple_of(SWITCH_HALF_LIFE) {
        for count in shard.switches.as_flattened_mut() {
            *count /= 2;
        }
    }
    if context.tick.is_multiple_of(SWEEP_EVERY) {
        shard.registers.sweep_stamps(context.tick);
    }
    // A storm of signals must not leave its list behind for good.
    shard.events.clear();
    shard.events.shrink_to(2 * shard.blocks.len());
    scratch.signals.clear();
    scratch.signals.resize(context.plan.drives.len(), Signalled::default());
    for block in (0..shard.blocks.len()).map(BlockId::from) {
        let here;
        (here, signals) = signals.split_at(signals.iter().take_while(|it| it.seat.block() == block).count());
        tick_block(shard, block, context, here, scratch, outcome);
    }
}

fn tick_block(
    shard: &mut Shard,
    block: BlockId,
    context: &TickContext,
    signals: &[ShardSignal],
    scratch: &mut Scratch,
    outcome: &mut TickOutcome,
) {
    let status = &mut shard.blocks[block];
    (status.started, status.changed) = (AgentMask::NONE, AgentMask::NONE);
    let running = status.live & !status.finished;
    if running.is_empty() {
        return;
    }

    // Phase 1.
    scratch.conditions.evaluate(context.level, &context.plan.program, &shard.registers, block);
    finish(status, &mut shard.behaviours[block], running & scratch.conditions[context.plan.goal]);
    let running = running & !status.finished;

    for signal in signals.iter().filter(|signal| running.has(signal.seat.lane())) {
        route(signal, shard, &mut scratch.signals, &mut outcome.stale);
    }
    update_drives(shard, block, running, context, scratch);

    // Phase 6.
    let Scratch { conditions, search, entrants, .. } = scratch;
    let drives = shard.drives_of(block);
    let (flags, registers) = (&mut shard.drive_flags[drives], &mut shard.registers);
    let selection = Selection { context, conditions, ids: &shard.ids[block], flags, registers, block, running };
    let idle = selection.run(search, entrants);
    let (status, behaviours) = (&mut shard.blocks[block], &mut shard.behaviours[block]);
    let commit = Commit { context, conditions, status, behaviours, flags, registers, block, running };
    let switched = commit.run(entrants, &search.found, idle);

    for lane in switched.lanes() {
        shard.switches[block][lane] = shard.switches[block][lane].saturating_add(1);
        outcome.switches += 1;
    }
}

/// Phases 2 to 5. No drive's part in them reads another's state, so each drive goes through them all in its turn.
#[inline]
fn update_drives(shard: &mut Shard, block: BlockId, running: AgentMask, context: &TickContext, scratch: &mut Scratch) {
    let (plan, finished, drives) = (context.plan, shard.blocks[block].finished, shard.drives_of(block));
    let drives = plan.drives.iter().zip(&plan.layout.drives).zip(&mut shard.drive_flags[drives]);
    for (id, ((drive, declared), flags)) in numbered::<DriveId, _>(drives) {
        let signalled = std::mem::take(&mut scratch.signals[id]);
        let turn = &mut DriveTurn {
            plan,
            drive,
            conditions: &scratch.conditions,
            state: DriveStateMut { flags, declared, registers: &mut shard.registers, block },
            running,
            tick: context.tick,
            cooldown: context.durations[id].cooldown,
            dropped: AgentMask::NONE,
            events: Default::default(),
        };
        urgency::apply(turn, &signalled);
        let done = results::apply(turn, &signalled);
        disturbances::apply(turn, &signalled);
        goal::apply(turn, &signalled, done);
        arming::apply(turn);
        dead_ends::apply(turn, &mut scratch.search);
        climb::apply(turn, finished, context.level);

        for (event, agents) in DriveEvent::ALL.into_iter().zip(turn.events) {
            if agents.any() {
                shard.events.push(BlockEvent { block, drive: id, event, agents });
            }
        }
    }
}
