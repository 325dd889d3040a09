//! A drive's `cooldown`, `retry_after`, `delay` and `every` all put off the tick on which it is next *ready* to start an
//! action. A step's `cooldown` puts off the tick on which it is next available, which `steps/context.rs` tests.

use crate::engine::evaluate::Evaluator;
use crate::engine::storage::{AgentMask, DriveState, DriveStateMut};
use crate::plan::model::{Register, Span};

/// Has the drive wait for this long, unless it must wait longer already. The tick rules call this *resting* where it
/// follows reaching a goal or giving up.
#[inline]
pub fn put_off(evaluator: &mut Evaluator, state: &mut DriveStateMut, agents: AgentMask, span: Span) {
    let (tick, block, register) = (evaluator.context.tick, state.block, state.declared.ready_at);
    evaluator.ticks(span, agents, state.registers, |registers, agents, ticks| {
        if ticks > 0 {
            let (ends, ready_at) = (tick.saturating_add(ticks), registers[register].at_mut(block));
            ready_at.set(agents & !ready_at.matching(agents, |later| later > ends), ends);
        }
    });
}

/// For agents whose action starts on this tick: the next must wait for `every`.
#[inline]
pub fn start_every(evaluator: &mut Evaluator, state: &mut DriveStateMut, agents: AgentMask, every: Span) {
    let (tick, block, ready_at) = (evaluator.context.tick, state.block, state.declared.ready_at);
    evaluator.ticks(every, agents, state.registers, |registers, agents, ticks| {
        registers[ready_at].assign(block, agents, (ticks > 1).then(|| tick.saturating_add(ticks)));
    });
}

/// For agents that run a step on this tick. It cools down for the `length` that its scope took, from the next tick on.
pub fn cool_step(
    state: &mut DriveStateMut,
    agents: AgentMask,
    tick: u64,
    length: Register<u64>,
    ready_at: Register<u64>,
) {
    let mut left = agents;
    while let Some((group, ticks)) = state.get(length).take_group(&mut left) {
        state.assign(ready_at, group, Some((tick + 1).saturating_add(ticks)));
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Readiness {
    /// They have nothing to wait out, are in the middle of an action, or are protected. For no others can the drive
    /// be selected.
    pub ready: AgentMask,
    /// Their wait is over as of this tick.
    ended: AgentMask,
}

/// Which of a block's agents the drive is held back for, on this tick.
#[inline(always)]
pub fn readiness(state: DriveState, running: AgentMask, tick: u64) -> Readiness {
    let ready_at = state.get(state.declared.ready_at);
    if ready_at.present().is_empty() {
        return Readiness { ready: AgentMask::ALL, ended: AgentMask::NONE };
    }
    let ended = ready_at.due(running, tick);
    let is_acting = state.flags.active & state.get(state.declared.action).present();
    Readiness { ready: !ready_at.present() | ended | is_acting | state.protected_from(0), ended }
}

/// Forgets the waits that are over, so that later ticks need not look at them.
#[inline(always)]
pub fn forget_ended(state: &mut DriveStateMut, readiness: Readiness, tick: u64) {
    if readiness.ended.any() {
        state.take_due(state.declared.ready_at, readiness.ended, tick);
    }
}
