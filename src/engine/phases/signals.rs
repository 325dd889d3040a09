//! Sorts a block's signals by drive and kind, before the phases that act on them.

use crate::engine::api::{SignalKind, StaleResult};
use crate::engine::storage::{AgentMask, Shard, ShardSignal};
use crate::plan::ids::DriveId;

/// The agents that had each kind of signal for one drive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signalled([AgentMask; 7]);

impl Signalled {
    #[inline]
    pub fn of(&self, kind: SignalKind) -> AgentMask {
        self.0[kind as usize]
    }
}

/// Notes a signal against its drive, unless it has none or is a stale result.
#[inline]
pub fn route(signal: &ShardSignal, shard: &Shard, by_drive: &mut [Signalled], stale: &mut Vec<StaleResult>) {
    let ShardSignal { seat, kind, answers, .. } = *signal;
    let drives = &shard.drive_flags[shard.drives_of(seat.block())];
    let selected = || drives.iter().position(|flags| flags.selected.has(seat.lane())).map(DriveId::from);
    let Some(drive) = signal.drive.or_else(selected) else { return };
    if matches!(kind, SignalKind::ActionDone | SignalKind::ActionFailed) {
        let starts = shard.registers[shard.plan.plan.layout.drives[drive].action_started].at(seat.block());
        let action_started = starts.get(seat.lane(), shard.tick);
        if action_started.is_none_or(|started| answers != 0 && answers < started) {
            let agent = shard.ids.as_flattened()[seat];
            return stale.push(StaleResult { agent, drive, kind, answers, action_started });
        }
    }
    by_drive[drive].0[kind as usize] |= seat.mask();
}
