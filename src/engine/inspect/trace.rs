//! More than an explanation, for an agent that someone is watching: what befell it, and its way through the plan.

use super::explain::explain_seat;
use super::path::path;
use crate::engine::api::Explanation;
use crate::engine::storage::{Directory, DriveEvent};
use crate::plan::ids::DriveId;

pub struct Trace {
    pub explanation: Explanation,
    pub events: Vec<(DriveId, DriveEvent)>,
    /// By layer: each competence or pattern on the way to the action, with the step taken.
    pub paths: Vec<Vec<(String, u32)>>,
}

pub fn trace(directory: &Directory, agent: u64) -> Option<Trace> {
    let label = directory.labels().of(agent).to_owned();
    directory.look_at(agent, |shard, seat| {
        let running = !shard.blocks[seat.block()].finished;
        let events =
            shard.events.iter().filter(|it| it.block == seat.block() && (it.agents & running).has(seat.lane()));
        let plan = &shard.plan.plan;
        let paths = plan.layer_ids().map(|layer| {
            let steps = path(shard, seat, layer, directory.seed_and_tick_rate).unwrap_or_default();
            let positions = steps.into_iter().map(|step| plan.position_of(step));
            positions.map(|(owner, position)| (plan.target_name(owner).to_owned(), position)).collect()
        });
        Trace {
            explanation: explain_seat(shard, seat, label),
            events: events.map(|it| (it.drive, it.event)).collect(),
            paths: paths.collect(),
        }
    })
}
