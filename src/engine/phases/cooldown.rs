//! A drive's `cooldown` and `every`. Both work by putting off the tick on which it is next *ready* to start an action.

use crate::engine::storage::{AgentMask, DriveState, DriveStateMut};

/// Starts the cooldown, unless the drive must wait longer already. The tick rules call this *resting*, and it follows
/// reaching a goal or giving up.
#[inline]
pub fn start(state: &mut DriveStateMut, agents: AgentMask, tick: u64, cooldown: u64) {
    if cooldown > 0 && agents.any() {
        let ends = tick.saturating_add(cooldown);
        let ready_at = state.get_mut(state.declared.ready_at);
        ready_at.set(agents & !ready_at.matching(agents, |later| later > ends), ends);
    }
}

/// For agents whose action starts on this tick: the next must wait for `every` ticks.
#[inline]
pub fn start_every(state: &mut DriveStateMut, agents: AgentMask, tick: u64, every: u64) {
    state.assign(state.declared.ready_at, agents, (every > 1).then(|| tick.saturating_add(every)));
}

#[derive(Clone, Copy, Debug)]
pub struct Readiness {
    /// They have nothing to wait out, or are in the middle of an action. For no others can the drive be selected.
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
    let ended = ready_at.matching(running, |ready_at| ready_at <= tick);
    let is_acting = state.flags.active & state.get(state.declared.action).present();
    Readiness { ready: !ready_at.present() | ended | is_acting, ended }
}

/// Forgets the waits that are over, so that later ticks need not look at them.
#[inline(always)]
pub fn forget_ended(state: &mut DriveStateMut, readiness: Readiness) {
    state.assign(state.declared.ready_at, readiness.ended, None);
}
