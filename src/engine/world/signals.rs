//! Sorts a frame's signals into orders for each shard, or has them wait for a paused agent.

use crate::engine::api::{Signal, SignalFault, SignalKind};
use crate::engine::state::WorldState;
use crate::engine::storage::ShardSignal;
use crate::plan::Plan;
use crate::plan::ids::DriveId;
use crate::plan::model::Arbiter;

pub fn order_signals(world: &mut WorldState, signals: &[Signal]) {
    let index = world.directory.index();
    let mut faulty = Vec::new();
    for signal in index.warming(signals, |signal| signal.agent) {
        let Some(at) = index.get(signal.agent) else {
            faulty.push((*signal, None));
            continue;
        };
        let population = &mut world.populations[at.population as usize];
        match kind_and_drive(signal, population.plan()) {
            Ok((kind, drive)) => match world.paused.get_mut(&signal.agent) {
                Some(pause) => pause.keep(kind, signal.drive, signal.tick),
                None => {
                    let (orders, seat) = population.seats.orders(at.seat, &world.directory);
                    orders.signals.push(ShardSignal { seat, kind, drive, answers: signal.tick });
                }
            },
            Err(fault) => faulty.push((*signal, Some((at.population as usize, fault)))),
        }
    }
    // Equal signals count once, and their order in the frame means nothing.
    faulty.sort_unstable();
    faulty.dedup();
    for (signal, fault) in faulty {
        match fault {
            None => world.problems.no_such_agent(signal.agent, "a signal"),
            Some((number, fault)) => world.problems.bad_signal(&signal, fault, world.populations[number].plan()),
        }
    }
}

fn kind_and_drive(signal: &Signal, plan: &Plan) -> Result<(SignalKind, Option<DriveId>), SignalFault> {
    let kind = signal.kind.map_err(SignalFault::UnknownKind)?;
    if signal.drive.is_empty() {
        return Ok((kind, None));
    }
    let drive = plan.drive_id(signal.drive).ok_or(SignalFault::NoSuchDrive)?;
    if matches!(kind, SignalKind::Urgent | SignalKind::Calm) && plan.drives[drive].arbiter != Arbiter::Ramp {
        return Err(SignalFault::NoRamp);
    }
    Ok((kind, Some(drive)))
}
