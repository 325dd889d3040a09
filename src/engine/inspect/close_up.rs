//! One agent on one tick, copied out of its world, so that all else about it can be worked out on another thread.

use std::sync::Arc;

use super::explain::explain_seat;
use crate::engine::api::{Explanation, Message, SignalKind};
use crate::engine::evaluate::Part;
use crate::engine::phases::selected_drive;
use crate::engine::storage::{BlockId, Shard, ShardSeat, ShardSignal};
use crate::plan::ids::{DriveId, ScopeId, numbered};
use crate::plan::model::{AnyStep, Register, STOPPED};

/// An agent that has a frame's senses, and has yet to be stepped. It is alone in its shard.
#[derive(Debug)]
pub struct Before {
    pub(in crate::engine) shard: Shard,
    pub(in crate::engine) signals: Vec<ShardSignal>,
}

pub struct CloseUp {
    /// `None` if nobody was looking as the tick began.
    pub(in crate::engine) before: Option<Arc<Before>>,
    pub(in crate::engine) after: Shard,
    /// The tick that its deadlines count from, which is an earlier one if it is paused.
    pub(in crate::engine) now: u64,
    pub seed_and_tick_rate: (u64, u32),
    pub sent: Vec<Message>,
    pub queues: Vec<Queue>,
}

/// A slot that one of the agent's drives has a ticket of, or asks for.
pub struct Queue {
    pub drive: DriveId,
    pub per: u64,
    /// The first few of each. Those that wait are in the order of their turns.
    pub holders: Vec<u64>,
    pub waiting: Vec<u64>,
    pub waiting_count: usize,
    /// Among those that wait, counting from 1.
    pub turn: Option<usize>,
}

pub struct Received {
    pub kind: SignalKind,
    /// `None` if the game named none.
    pub drive: Option<DriveId>,
    pub is_stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GaugeKind {
    /// These count the ticks that are left.
    Ready,
    Forgotten,
    Lasts,
    Timeout,
    /// These count what has happened so far.
    Repeats,
    Failures,
}

/// A clock or a count.
pub struct Gauge {
    /// `None` for a cooldown of a rule or a step, which belongs to the agent.
    pub drive: Option<DriveId>,
    pub part: Part,
    pub kind: GaugeKind,
    pub value: u64,
}

impl CloseUp {
    pub fn saw_the_tick(&self) -> bool {
        self.before.is_some()
    }

    /// With the frame's senses, and the last tick's decisions.
    pub fn as_the_tick_began(&self) -> Option<Explanation> {
        self.before.as_ref().map(|before| explain_seat(&before.shard, ShardSeat(0), String::new()))
    }

    pub fn signals(&self) -> Vec<Received> {
        let Some(Before { shard, signals }) = self.before.as_deref() else { return Vec::new() };
        let (plan, selected) = (&shard.plan.plan, selected_drive(&shard.plan.plan, &shard.drive_flags, 0));
        let received = signals.iter().map(|&ShardSignal { kind, drive, answers, .. }| {
            let stamps = drive.or(selected).map(|drive| &shard.registers[plan.layout.drives[drive].action_started]);
            let started = stamps.and_then(|stamps| stamps.at(BlockId(0)).get(0, self.after.tick));
            let is_stale = kind.is_result() && started.is_none_or(|started| (1..started).contains(&answers));
            Received { kind, drive, is_stale }
        });
        received.collect()
    }

    /// As the tick has left them.
    pub fn gauges(&self) -> Vec<Gauge> {
        let (plan, registers, mut gauges) = (&self.after.plan.plan, &self.after.registers, Vec::new());
        let left = |deadline: Option<Register<u64>>| {
            let at = registers[deadline?].at(BlockId(0)).get(0)?;
            at.checked_sub(STOPPED).or(at.checked_sub(self.now).filter(|ticks| *ticks > 0))
        };
        let mut add = |drive, part, kind, value: Option<u64>| {
            gauges.extend(value.map(|value| Gauge { drive, part, kind, value }))
        };
        for (rule, ready_at) in plan.rules.iter().zip(&plan.layout.rules_ready_at) {
            add(None, Part::Writes(rule.writes), GaugeKind::Ready, left(*ready_at));
        }
        for (scope, ready_at) in plan.scopes.iter().zip(&plan.layout.steps_ready_at) {
            add(None, Part::Step(scope.step), GaugeKind::Ready, left(*ready_at));
        }
        for (id, state) in numbered::<DriveId, _>(self.after.drive_states(BlockId(0))) {
            add(Some(id), Part::Drive, GaugeKind::Ready, left(Some(state.declared.ready_at)));
            add(Some(id), Part::Drive, GaugeKind::Forgotten, left(state.declared.forgetting.map(|(_, at)| at)));
            for declared in &state.declared.scopes {
                let Some(open) = state.get(declared.open).get(0) else { break };
                let step = Part::Step(plan.scopes[ScopeId(open)].step);
                add(Some(id), step, GaugeKind::Lasts, left(declared.done_at));
                add(Some(id), step, GaugeKind::Timeout, left(declared.fails_at));
                add(
                    Some(id),
                    step,
                    GaugeKind::Repeats,
                    declared.repeats_done.and_then(|it| state.get(it).get(0)).map(u64::from),
                );
            }
            for (level, declared) in plan.drives[id].levels.iter().zip(&state.declared.levels) {
                for (choice, count) in level.counters.iter().zip(&declared.failures) {
                    let step = Part::Step(AnyStep::Choice(*choice));
                    add(Some(id), step, GaugeKind::Failures, state.get(*count).get(0).map(u64::from));
                }
            }
        }
        gauges
    }
}
