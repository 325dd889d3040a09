//! Agents that come, go, change plan, get a label, or cross between worlds.

use crate::engine::api::{Frame, each_agent};
use crate::engine::phases::selected_drive;
use crate::engine::snapshot::{read_agent, write_agent};
use crate::engine::state::{Pause, WorldState};
use crate::engine::storage::{AgentClock, AgentRecord, Shard, ShardSeat, WARMED_AT_ONCE};
use crate::plan::model::Kind;

pub fn despawn(world: &mut WorldState, frame: &Frame) {
    for agents in frame.despawn.iter().flat_map(|agents| agents.chunks(WARMED_AT_ONCE)) {
        if world.directory.labels().bytes() > 0 {
            let mut labels = world.directory.labels_mut();
            agents.iter().for_each(|agent| labels.set(*agent, ""));
        }
        let mut index = world.directory.index_mut();
        index.warm(agents.iter().copied());
        for &agent in agents {
            world.paused.remove(&agent);
            match index.remove(agent) {
                Some(at) => world.populations[at.population as usize].despawn(at.seat, &world.directory),
                None => world.problems.no_such_agent(agent, "a despawn"),
            }
        }
    }
    if !(frame.despawn.is_empty() && frame.export.is_empty()) {
        trim(world);
    }
}

pub fn spawn(world: &mut WorldState, frame: &Frame) {
    world.directory.index_mut().reserve(frame.spawn_count());
    for (plan, agents) in &frame.spawn {
        let population = &mut world.populations[world.population_numbers[*plan]];
        population.seats.arrivals.reserve(agents.len());
        for agents in agents.chunks(WARMED_AT_ONCE) {
            let mut index = world.directory.index_mut();
            index.warm(agents.iter().copied());
            for &agent in agents {
                if !index.insert(agent, || population.spawn(agent, &world.directory, world.tick)) {
                    world.problems.agent_exists(agent, "a spawn");
                }
            }
        }
    }
    world.directory.index_mut().shrink_if_sparse();
}

pub fn export(world: &mut WorldState, frame: &Frame) {
    for agent in each_agent(&frame.export) {
        let bytes = to_bytes(world, agent);
        if bytes.is_none() {
            world.problems.no_such_agent(agent, "an export");
        }
        world.paused.remove(&agent);
        world.directory.labels_mut().set(agent, "");
        unseat(world, agent);
        world.exported.push(bytes.unwrap_or_default());
    }
}

/// As an export would give it. The agent stays.
pub fn to_bytes(world: &mut WorldState, agent: u64) -> Option<Vec<u8>> {
    let (clock, pause) = (world.clock_of(agent), world.paused.get(&agent).cloned());
    let label = world.directory.labels().of(agent).to_owned();
    let (shard, seat) = world.open(agent)?;
    let pause = pause.map(|pause| fresh_signals(&pause, &shard, seat));
    Some(write_agent(&AgentRecord::of(&shard, &shard.plan.plan, seat, clock), pause.as_ref(), &label))
}

pub fn label(world: &mut WorldState, frame: &Frame) {
    for &(agent, text) in &frame.labels {
        if world.directory.index().get(agent).is_some() {
            world.directory.labels_mut().set(agent, text);
        } else {
            world.problems.no_such_agent(agent, "a label");
        }
    }
}

/// The waiting signals that will count, with no mention of this world's ticks.
fn fresh_signals(pause: &Pause, shard: &Shard, seat: ShardSeat) -> Pause {
    let (plan, mut fresh) = (&shard.plan.plan, Pause::default());
    let selected = selected_drive(plan, &shard.drive_flags[shard.drives_of(seat.block())], seat.lane());
    for ((kind, name), answers) in &pause.signals {
        let Some(drive) = (if name.is_empty() { selected } else { plan.drive_id(name) }) else { continue };
        let started =
            shard.registers[plan.layout.drives[drive].action_started].at(seat.block()).get(seat.lane(), shard.tick);
        if !kind.is_result() || started.is_some_and(|started| *answers == 0 || *answers >= started) {
            fresh.keep(*kind, name, 0);
        }
    }
    fresh
}

pub fn import(world: &mut WorldState, frame: &Frame) {
    for (mut record, mut pause, label) in frame.import.iter().filter_map(|bytes| read_agent(bytes).ok()) {
        // The ticks of another world mean nothing here.
        record.values.iter_mut().filter(|held| held.kind == Kind::Stamp).for_each(|held| held.bits = world.tick);
        let clock = AgentClock { now: world.tick, tick_rate: world.tick_rate };
        let (number, is_paused) = (world.population_numbers[record.plan], pause.is_some());
        if !seat(world, number, &record, clock, is_paused) {
            world.problems.agent_exists(record.agent, "an import");
            continue;
        }
        world.directory.labels_mut().set(record.agent, label);
        let loses_tickets = !world.staging.imports_keep_tickets;
        if let Some((mut shard, seat)) = world.open(record.agent) {
            let shard = &mut *shard;
            for tickets in shard.plan.plan.layout.drives.iter().filter_map(|it| it.tickets).filter(|_| loses_tickets) {
                shard.registers[tickets.held].assign(seat.block(), seat.mask(), None);
            }
            let is_known = |name: &str| name.is_empty() || shard.plan.plan.drive_id(name).is_some();
            pause.iter_mut().for_each(|pause| pause.signals.retain(|(_, drive), _| is_known(drive)));
        }
        world.paused.extend(pause.map(|pause| (record.agent, Pause { since: world.tick, ..pause })));
    }
}

pub fn replan(world: &mut WorldState, frame: &Frame) {
    for (name, agents) in &frame.replan {
        let number = world.population_numbers[*name];
        for &agent in agents.iter() {
            let Some(at) = world.directory.index().get(agent) else {
                world.problems.no_such_agent(agent, "a change of plan");
                continue;
            };
            if at.population as usize != number {
                let (clock, seats) = (world.clock_of(agent), &mut world.populations[at.population as usize].seats);
                let plan = seats.plan.plan.clone();
                let (shard, place) = seats.open(at.seat, &world.directory);
                let record = AgentRecord::of(&shard, &plan, place, clock);
                drop(shard);
                unseat(world, agent);
                seat(world, number, &record, clock, world.paused.contains_key(&agent));
            }
        }
    }
    if !frame.replan.is_empty() {
        trim(world);
    }
}

fn unseat(world: &mut WorldState, agent: u64) {
    if let Some(at) = world.directory.index_mut().remove(agent) {
        world.populations[at.population as usize].despawn(at.seat, &world.directory);
    }
}

/// False if its id is taken.
fn seat(world: &mut WorldState, number: usize, record: &AgentRecord, clock: AgentClock, is_paused: bool) -> bool {
    let (population, mut index) = (&mut world.populations[number], world.directory.index_mut());
    index.reserve(1);
    let is_new = index.insert(record.agent, || population.spawn(record.agent, &world.directory, world.tick));
    drop(index);
    if let Some((mut shard, seat)) = world.open(record.agent).filter(|_| is_new) {
        record.restore(&mut shard, seat, clock, is_paused);
    }
    is_new
}

fn trim(world: &mut WorldState) {
    for population in &mut world.populations {
        population.trim(&world.directory);
    }
}
