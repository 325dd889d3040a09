//! Phase 5.2: the drive's goal comes to be wanted, or is forgotten.

use super::cooldown;
use super::turn::DriveTurn;
use crate::engine::storage::AgentMask;
use crate::plan::model::Arbiter;

/// `was_armed` is as of the tick's beginning.
#[inline]
pub fn apply(turn: &mut DriveTurn, was_armed: AgentMask) {
    let (drive, running, protected) = (turn.drive, turn.running, turn.protected());
    let urgent = (turn.state.flags.urgency_flag & running) | turn.holds(drive.urgent, running);
    let wanted = turn.holds(drive.when, running) | urgent;
    let arming = wanted & !turn.holds(drive.until, wanted & !protected);
    let flags = &mut *turn.state.flags;
    flags.urgent = urgent | (flags.urgent & !running);
    flags.armed |= arming;
    if let Some(delay) = drive.delay {
        cooldown::put_off(turn.evaluator, &mut turn.state, arming & !was_armed, delay);
    }
    if drive.arbiter == Arbiter::None {
        turn.state.disarm(running & !arming & !protected);
    }
    if drive.forget_after.is_some() {
        forget(turn, arming);
    }
}

fn forget(turn: &mut DriveTurn, arming: AgentMask) {
    let Some((span, (patience, forget_at))) = turn.drive.forget_after.zip(turn.state.declared.forgetting) else {
        return;
    };
    let (tick, block, armed) = (turn.tick, turn.state.block, turn.state.flags.armed & turn.running);
    let newly_armed = armed & !turn.state.get(patience).present();
    turn.evaluator.ticks(span, newly_armed, turn.state.registers, |registers, agents, ticks| {
        registers[patience].assign(block, agents, Some(ticks));
    });

    // The commit clears it for those that are selected. So if it has none, it was wanted or selected on the last tick.
    turn.state.clear(forget_at, arming);
    let unwanted = armed & !arming;
    let mut newly_unwanted = unwanted & !turn.state.get(forget_at).present();
    while let Some((group, patience)) = turn.state.get(patience).take_group(&mut newly_unwanted) {
        turn.state.assign(forget_at, group, Some((tick - 1).saturating_add(patience)));
    }
    let forgotten = turn.state.take_due(forget_at, unwanted & !turn.state.flags.active, tick);
    turn.drop(forgotten);
    turn.state.disarm(forgotten);
}
