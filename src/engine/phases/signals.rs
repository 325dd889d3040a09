//! Sorts a block's signals by drive and kind, before the phases that act on them.

use crate::engine::api::{SignalKind, StaleResult};
use crate::engine::evaluate::TickContext;
use crate::engine::storage::{AgentMask, BLOCK, DriveFlags, DriveState, Registers, ShardSignal};
use crate::plan::Plan;
use crate::plan::ids::{DriveId, LayerId, ScopeId};

/// The agents that had each kind of signal for one drive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signalled([AgentMask; 7]);

impl Signalled {
    #[inline]
    pub fn of(&self, kind: SignalKind) -> AgentMask {
        self.0[kind as usize]
    }

    /// Those whose action is done, which the `instant` ones are with no signal, and those whose action has failed.
    #[inline]
    pub fn results(&self, instant: AgentMask) -> (AgentMask, AgentMask) {
        let failed = self.of(SignalKind::ActionFailed);
        ((self.of(SignalKind::ActionDone) | instant) & !failed, failed)
    }
}

/// Notes a signal against its drive, unless it has none, or is a result that is stale or is for a `wait` step.
#[inline]
pub fn route(
    signal: &ShardSignal,
    ids: &[u64; BLOCK],
    context: &TickContext,
    (flags, registers): (&[DriveFlags], &Registers),
    by_drive: &mut [Signalled],
    stale: &mut Vec<StaleResult>,
) {
    let ShardSignal { seat, kind, answers, .. } = *signal;
    let Some(drive) = signal.drive.or_else(|| selected_drive(context.plan, flags, seat.lane())) else { return };
    if kind.is_result() {
        let declared = &context.plan.layout.drives[drive];
        let state = DriveState { flags: &flags[drive], declared, registers, block: seat.block() };
        let stamps = state.get(declared.action_started);
        let has_action = stamps.present().has(seat.lane());
        if has_action && is_waiting(context.plan, state, seat.lane()) {
            return;
        }
        // The stamp itself is seldom in the cache, and most results name no tick.
        let action_started = (answers != 0).then(|| stamps.get(seat.lane(), context.tick)).flatten();
        if !has_action || action_started.is_some_and(|started| answers < started) {
            return stale.push(StaleResult { agent: ids[seat.lane()], drive, kind, answers, action_started });
        }
    }
    by_drive[drive].0[kind as usize] |= seat.mask();
}

/// The drive that a signal is for, if it names none.
#[inline]
pub fn selected_drive(plan: &Plan, flags: &[DriveFlags], lane: usize) -> Option<DriveId> {
    let mut drives = plan.drives.iter().zip(flags);
    drives.position(|(drive, flags)| flags.selected.has(lane) && drive.layer == LayerId::MAIN).map(DriveId::from)
}

#[inline]
fn is_waiting(plan: &Plan, state: DriveState, lane: usize) -> bool {
    let innermost = state.declared.scopes.iter().map_while(|scope| state.get(scope.open).get(lane)).last();
    innermost.is_some_and(|scope| plan.scopes[ScopeId(scope)].is_wait)
}
