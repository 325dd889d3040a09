//! One agent's state, in the plan's own terms.

use crate::engine::api::{DriveReport, Explanation, LayerReport, Verdict};
use crate::engine::storage::{AgentMask, Directory, Shard, ShardSeat};
use crate::plan::ids::LayerId;
use crate::plan::model::{Arbiter, Register};

pub fn explain(directory: &Directory, agent: u64) -> Option<Explanation> {
    let label = directory.labels().of(agent).to_owned();
    directory.look_at(agent, |shard, seat| explain_seat(shard, seat, label))
}

pub fn explain_seat(shard: &Shard, seat: ShardSeat, label: String) -> Explanation {
    let (plan, block, lane) = (&shard.plan.plan, seat.block(), seat.lane());
    let status = &shard.blocks[block];
    let drives = plan.drives.iter().zip(shard.drive_states(block)).map(|(drive, state)| {
        let verdict = AgentMask::from_answers(state.flags.verdict.iter().map(|bit| bit.has(lane))).0;
        let stickiness = if drive.arbiter == Arbiter::Ramp { drive.ramp.stickiness } else { 0 };
        DriveReport {
            name: drive.name.clone(),
            verdict: Verdict::ALL.into_iter().find(|it| *it as u64 == verdict && !status.finished.has(lane)),
            armed: state.flags.armed.has(lane),
            urgent: state.flags.urgent.has(lane),
            activation: state.declared.activation.map_or(0.0, |register| shard.registers[register].0[block][lane]),
            stickiness: stickiness.saturating_sub(state.get(state.declared.stickiness_spent).get(lane).unwrap_or(0)),
            has_ticket: state.ticket_holders().has(lane),
        }
    });
    let layers = plan.layer_ids().skip(1).map(|layer| LayerReport {
        name: plan.layers[layer].name.clone(),
        behaviour: plan.behaviours()[usize::from(shard.decided(block, layer)[lane])].clone(),
        started: shard.layer_flags(block, layer).started.has(lane),
        arguments: shard.arguments(seat, layer),
    });
    Explanation {
        tick: shard.tick,
        plan: plan.clone(),
        plan_version: shard.plan.version,
        behaviour: plan.behaviours()[usize::from(shard.behaviours[block][lane])].clone(),
        started: status.started.has(lane),
        senses: Register::of_senses(plan.senses().len()).map(|sense| shard.registers[sense].get(seat)).collect(),
        drives: drives.collect(),
        ids: plan.layout.ids.iter().map(|id| shard.registers[*id].at(block).get(lane).unwrap_or(0)).collect(),
        arguments: shard.arguments(seat, LayerId::MAIN),
        layers: layers.collect(),
        paused: status.paused.has(lane),
        label,
    }
}
