//! Two worlds that have had the same frames, side by side.

use std::sync::Arc;

use crate::engine::api::{Argument, Value};
use crate::engine::storage::{BlockId, Directory, Shard, ShardSeat};
use crate::plan::Plan;
use crate::plan::ids::{LayerId, numbered};

/// Each plan, with how many agents have each of its behaviours in the main layer. A plan may be listed more than once.
pub fn census(directory: &Directory) -> Vec<(Arc<Plan>, Vec<usize>)> {
    let count = |shard: &Shard| {
        let mut counts = vec![0; shard.plan.plan.behaviours().len()];
        for (status, behaviours) in shard.blocks.iter().zip(&shard.behaviours) {
            status.live.lanes().for_each(|lane| counts[usize::from(behaviours[lane])] += 1);
        }
        (shard.plan.plan.clone(), counts)
    };
    directory.all_shards().iter().map(|shard| count(&shard.lock())).collect()
}

/// The agents of the plans that pass a test.
pub fn agents_of(directory: &Directory, test: impl Fn(&Plan) -> bool) -> Vec<u64> {
    let mut agents = Vec::new();
    each_agent(directory, test, |shard, seat| agents.push(shard.ids.as_flattened()[seat]));
    agents
}

/// The agents, of the plans that `may_differ`, with another action or other arguments in any layer.
pub fn differing(one: &Directory, other: &Directory, may_differ: impl Fn(&Plan) -> bool) -> Vec<u64> {
    let mut agents = Vec::new();
    each_agent(one, may_differ, |shard, seat| {
        let agent = shard.ids.as_flattened()[seat];
        if other.look_at(agent, |other, other_seat| decide_alike((shard, seat), (other, other_seat))) != Some(true) {
            agents.push(agent);
        }
    });
    agents
}

fn each_agent(directory: &Directory, test: impl Fn(&Plan) -> bool, mut visit: impl FnMut(&Shard, ShardSeat)) {
    for shard in directory.all_shards() {
        let shard = shard.lock();
        for (block, status) in numbered::<BlockId, _>(&shard.blocks).take_while(|_| test(&shard.plan.plan)) {
            status.live.lanes().for_each(|lane| visit(&shard, block.seat(lane)));
        }
    }
}

fn decide_alike(one: (&Shard, ShardSeat), other: (&Shard, ShardSeat)) -> bool {
    let [mut ones, mut others] = [one, other].map(|(shard, seat)| {
        let plan = &shard.plan.plan;
        let decisions = plan.layer_ids().map(move |layer| {
            (layer, &plan.behaviours()[usize::from(shard.decided(seat.block(), layer)[seat.lane()])])
        });
        let running = decisions.filter(|(layer, behaviour)| *layer == LayerId::MAIN || !behaviour.drive.is_empty());
        running.map(move |(layer, behaviour)| (behaviour, shard.arguments(seat, layer)))
    });
    let is_in_both = ones.all(|one| others.next().is_some_and(|other| one.0 == other.0 && are_alike(&one.1, &other.1)));
    is_in_both && others.next().is_none()
}

/// A NaN is like a NaN.
pub fn are_alike(ones: &[Argument], others: &[Argument]) -> bool {
    let is_nan = |it: &Argument| matches!(it.value, Value::Number(number) if number.is_nan());
    let is_alike =
        |(one, other): (&Argument, &Argument)| one == other || (one.name == other.name && is_nan(one) && is_nan(other));
    ones.len() == others.len() && ones.iter().zip(others).all(is_alike)
}
