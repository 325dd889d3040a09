//! Whether a frame can be applied, decided before any of it is.

use foldhash::{HashMap, HashSet};

use crate::engine::api::{Batch, Column, Frame, RejectReason, Rejected, Values, VersionedPlan};
use crate::engine::snapshot::{agent_heading, read_agent};
use crate::engine::state::WorldState;
use crate::plan::{no_such_plan, quoted};

/// Proof that a frame passed, with what was looked up for it.
#[derive(Debug, Default)]
pub struct Checked {
    pub retry: bool,
    /// The plans that the world takes up or changes version of, one entry each.
    pub adopt: Vec<VersionedPlan>,
}

/// What is wrong with a batch, as the end of a sentence about it.
#[derive(Debug, thiserror::Error)]
enum BatchFault<'a> {
    #[error("is the second for that plan")]
    Repeated,
    #[error("has {0} bytes of ids, which is not 8 for each agent")]
    RaggedIds(usize),
    #[error("says same_agents, but the world has had no batch for that plan")]
    NoEarlierBatch,
    #[error("has {bytes} bytes of {kind} for {}, but its {agents} agents need {wanted}", quoted(sense))]
    WrongLength { sense: &'a str, kind: &'static str, bytes: usize, agents: usize, wanted: usize },
    #[error("has positions for {} that are not 4 bytes each, or are not among its {agents} agents", quoted(sense))]
    BadPositions { sense: &'a str, agents: usize },
}

/// `find` looks a plan up by name and version, where 0 means the latest.
pub fn check(
    world: &WorldState,
    frame: &Frame,
    find: impl Fn(&str, u64) -> Option<VersionedPlan>,
) -> Result<Checked, Rejected> {
    if is_retry(world, frame) {
        return Ok(Checked { retry: true, adopt: Vec::new() });
    }
    if frame.tick != 0 && frame.tick != world.tick + 1 {
        let message = format!("the frame is for tick {}, but the world's next tick is {}", frame.tick, world.tick + 1);
        return Err(Rejected::new(RejectReason::WrongTick, message));
    }
    for (number, bytes) in (1..).zip(&frame.import) {
        if let Err(fault) = read_agent(bytes) {
            return Err(Rejected::new(RejectReason::Malformed, format!("import {number} of the frame {fault}")));
        }
    }
    let adopt = plans_to_adopt(world, frame, find)?;
    let mut batched = HashSet::default();
    for batch in &frame.batches {
        let is_repeated = frame.batches.len() > 1 && !batched.insert(batch.plan);
        if let Err(fault) = if is_repeated { Err(BatchFault::Repeated) } else { check_batch(world, batch) } {
            return Err(Rejected::new(
                RejectReason::Malformed,
                format!("the batch for {} {fault}", quoted(batch.plan)),
            ));
        }
    }
    Ok(Checked { retry: false, adopt })
}

/// A retry is answered whatever else its frame holds.
fn is_retry(world: &WorldState, frame: &Frame) -> bool {
    frame.tick != 0 && frame.tick == world.tick
}

/// The plans, by name and version, that a frame needs and the world does not have, in the order that `check` wants them.
#[cfg(feature = "server")]
pub fn plans_wanted<'a>(world: &WorldState, frame: &Frame<'a>) -> impl Iterator<Item = (&'a str, u64)> {
    let named: HashSet<&str> = frame.plans.iter().map(|choice| choice.name).collect();
    let changing = frame
        .plans
        .iter()
        .map(|it| (it.name, it.version))
        .filter(|(name, version)| in_use(world, name, *version).is_none());
    let first_used = plans_run(frame).filter(move |name| world.population(name).is_none() && !named.contains(name));
    changing.chain(first_used.map(|name| (name, 0))).take_while(|_| !is_retry(world, frame))
}

/// Each plan that a part of the frame names, but for its versions.
fn plans_run<'a>(frame: &Frame<'a>) -> impl Iterator<Item = &'a str> {
    let (spawned, replanned) = (frame.spawn.iter().map(|(plan, _)| *plan), frame.replan.iter().map(|(plan, _)| *plan));
    let imported = frame.import.iter().filter_map(|bytes| Some(agent_heading(bytes)?.1));
    spawned.chain(imported).chain(replanned).chain(frame.batches.iter().map(|batch| batch.plan))
}

fn in_use<'w>(world: &'w WorldState, name: &str, version: u64) -> Option<&'w VersionedPlan> {
    world.population(name).map(|population| &population.seats.plan).filter(|plan| plan.version == version)
}

fn plans_to_adopt(
    world: &WorldState,
    frame: &Frame,
    find: impl Fn(&str, u64) -> Option<VersionedPlan>,
) -> Result<Vec<VersionedPlan>, Rejected> {
    // A loaded world brings its own texts. It keeps one only if `find` has none of that number.
    let find = |name, version| {
        let found = find(name, version).or_else(|| in_use(world, name, version).cloned());
        found.ok_or_else(|| Rejected::new(RejectReason::NoSuchPlan, no_such_plan(name, version)))
    };
    let mut adopt = Vec::new();
    let mut places = HashMap::default();
    for (name, version) in frame.plans.iter().map(|choice| (choice.name, choice.version)) {
        let plan = find(name, version)?;
        let place = *places.entry(name).or_insert(adopt.len());
        match adopt.get_mut(place) {
            Some(earlier) => *earlier = plan,
            None => adopt.push(plan),
        }
    }
    for name in plans_run(frame) {
        if world.population(name).is_none() && !places.contains_key(name) {
            places.insert(name, adopt.len());
            adopt.push(find(name, 0)?);
        }
    }
    adopt.retain(|plan| world.population(plan.plan.name()).is_none_or(|it| !it.seats.plan.is_same(plan)));
    Ok(adopt)
}

/// The ids that a batch names, if it has any or can take them from the last.
pub fn batch_ids<'a>(world: &'a WorldState, batch: &'a Batch) -> Option<&'a [[u8; 8]]> {
    match &batch.agents {
        Some(bytes) => Some(bytes.as_chunks().0),
        None => world.population(batch.plan)?.order.ids(),
    }
}

fn check_batch<'a>(world: &WorldState, batch: &Batch<'a>) -> Result<(), BatchFault<'a>> {
    if let Some(bytes) = batch.agents.as_ref().filter(|bytes| bytes.len() % 8 != 0) {
        return Err(BatchFault::RaggedIds(bytes.len()));
    }
    let agents = batch_ids(world, batch).ok_or(BatchFault::NoEarlierBatch)?.len();
    for Column { sense, values, positions } in &batch.columns {
        let agents = match positions.map(<[u8]>::as_chunks) {
            None => agents,
            Some((positions, [])) if positions.iter().all(|it| (u32::from_le_bytes(*it) as usize) < agents) => {
                positions.len()
            }
            Some(_) => return Err(BatchFault::BadPositions { sense, agents }),
        };
        let (kind, bytes, wanted) = match values {
            Values::Floats(bytes) => ("floats", bytes.len(), agents * 4),
            Values::Bools(bytes) => ("bools", bytes.len(), agents),
            Values::Bits(bytes) => ("bits", bytes.len(), agents.div_ceil(8)),
            Values::Ids(bytes) => ("ids", bytes.len(), agents * 8),
        };
        if bytes != wanted {
            return Err(BatchFault::WrongLength { sense, kind, bytes, agents, wanted });
        }
    }
    Ok(())
}
