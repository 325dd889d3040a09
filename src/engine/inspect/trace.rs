//! More than an explanation, for an agent that someone is watching: what befell it, and its way through the plan.

use super::explain::explain_seat;
use super::path::path;
use crate::engine::api::Explanation;
use crate::engine::storage::{Directory, DriveEvent};
use crate::plan::ids::DriveId;

pub struct Trace {
    pub explanation: Explanation,
    pub events: Vec<(DriveId, DriveEvent)>,
    /// Each competence or pattern on the way to the action, with the step taken.
    pub path: Vec<(String, u32)>,
}

pub fn trace(directory: &Directory, agent: u64) -> Option<Trace> {
    directory.look_at(agent, |shard, seat| {
        let running = !shard.blocks[seat.block()].finished;
        let events =
            shard.events.iter().filter(|it| it.block == seat.block() && (it.agents & running).has(seat.lane()));
        let (plan, path) = (&shard.plan.plan, path(shard, seat, directory.seed_and_tick_rate).unwrap_or_default());
        let positions = path.into_iter().map(|step| plan.position_of(step));
        Trace {
            explanation: explain_seat(shard, seat),
            events: events.map(|it| (it.drive, it.event)).collect(),
            path: positions.map(|(owner, position)| (plan.target_name(owner).to_owned(), position)).collect(),
        }
    })
}
