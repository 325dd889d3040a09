//! Sorts a checked frame into orders for each shard, and has the shards carry them out.

use super::work::{Job, Work};
use crate::engine::api::{Batch, Frame, ProblemKind, Problems, Signal, SignalFault, SignalKind, Values, VersionedPlan};
use crate::engine::evaluate::TickContext;
use crate::engine::phases::{Scratch, TickOutcome};
use crate::engine::state::{Population, WorldState};
use crate::engine::storage::{Seat, ShardSignal, WARMED_AT_ONCE};
use crate::plan::ids::DriveId;
use crate::plan::model::Arbiter;
use crate::plan::{Plan, quoted};

/// A batch's columns, each with the number of its sense.
type Columns<'a> = Vec<(u16, &'a Values<'a>)>;

/// Runs one tick. The frame has been checked, and `adopt` is what was looked up for it.
pub fn apply(world: &mut WorldState, frame: &Frame, adopt: Vec<VersionedPlan>, scratch: &mut Scratch) {
    world.problems = Problems::default();
    (world.switches, world.has_drawn) = (0, false);
    for plan in adopt {
        match world.population_numbers.get(plan.plan.name()) {
            Some(number) => world.populations[*number].change_plan(plan, world.tick_rate),
            None => world.add_population(plan),
        }
    }
    despawn(world, frame);
    spawn(world, frame);
    world.batches.clear();
    for population in &mut world.populations {
        population.batched = false;
    }
    let mut columns = vec![Vec::new(); world.populations.len()];
    for batch in &frame.batches {
        let number = world.population_numbers[batch.plan];
        columns[number] = match_batch(world, number, batch);
    }
    order_senses(world, frame);
    order_signals(world, frame);

    world.tick += 1;
    for (number, columns) in columns.iter().enumerate() {
        let outcome = tick_population(world, number, columns, scratch);
        world.switches += outcome.switches;
        world.has_drawn |= outcome.has_drawn;
        note_problems(&mut world.problems, &world.populations[number], columns, outcome);
    }
}

fn despawn(world: &mut WorldState, frame: &Frame) {
    for agents in frame.despawn.iter().flat_map(|agents| agents.chunks(WARMED_AT_ONCE)) {
        let mut index = world.directory.index_mut();
        index.warm(agents.iter().copied());
        for &agent in agents {
            match index.remove(agent) {
                Some(at) => world.populations[at.population as usize].despawn(at.seat, &world.directory),
                None => world.problems.no_such_agent(agent, "a despawn"),
            }
        }
    }
    if !frame.despawn.is_empty() {
        for population in &mut world.populations {
            population.trim(&world.directory);
        }
    }
}

fn spawn(world: &mut WorldState, frame: &Frame) {
    world.directory.index_mut().reserve(frame.spawn_count());
    for (plan, agents) in &frame.spawn {
        let population = &mut world.populations[world.population_numbers[*plan]];
        population.seats.arrivals.reserve(agents.len());
        for agents in agents.chunks(WARMED_AT_ONCE) {
            let mut index = world.directory.index_mut();
            index.warm(agents.iter().copied());
            for &agent in agents {
                if !index.insert(agent, || population.spawn(agent, &world.directory, world.tick)) {
                    let message = || format!("a spawn names agent {agent}, which exists already");
                    world.problems.add(ProblemKind::AgentExists, agent, message);
                }
            }
        }
    }
    world.directory.index_mut().shrink_if_sparse();
}

/// Returns the columns whose senses the plan has.
fn match_batch<'a>(world: &mut WorldState, number: usize, batch: &'a Batch) -> Columns<'a> {
    let population = &mut world.populations[number];
    population.name_agents(batch.agents.as_ref().map(|bytes| bytes.as_chunks().0), &world.directory);
    population.batched = true;
    world.batches.push(number);

    let plan = population.plan();
    if population.order.has_missing() {
        let index = world.directory.index();
        for (agent, _) in population.order.mentions().filter(|(_, is_there)| !is_there) {
            world.problems.add(ProblemKind::NoSuchAgent, agent, || {
                let why = if index.get(agent).is_some() { "runs another plan" } else { "does not exist" };
                format!("the batch for {} names agent {agent}, which {why}", quoted(plan.name()))
            });
        }
    }
    let mut columns = Vec::new();
    for (name, values) in &batch.columns {
        if let Some(sense) = world.problems.find_sense(plan, name, 0) {
            columns.push((sense, values));
        }
    }
    columns
}

fn order_senses(world: &mut WorldState, frame: &Frame) {
    let index = world.directory.index();
    for (agent, values) in index.warming(&frame.rows, |(agent, _)| *agent) {
        let Some(at) = index.get(*agent) else {
            world.problems.no_such_agent(*agent, "a row of senses");
            continue;
        };
        let population = &mut world.populations[at.population as usize];
        for &(name, value) in &frame.values[values.clone()] {
            let Some(sense) = world.problems.find_sense(population.plan(), name, *agent) else { continue };
            if value.is_nan() {
                world.problems.not_a_number(*agent, name);
            } else {
                let (orders, seat) = population.seats.orders(at.seat, &world.directory);
                orders.senses.push((seat, sense, value));
            }
        }
    }
}

fn order_signals(world: &mut WorldState, frame: &Frame) {
    let index = world.directory.index();
    let mut faulty = Vec::new();
    for signal in index.warming(&frame.signals, |signal| signal.agent) {
        let Some(at) = index.get(signal.agent) else {
            faulty.push((*signal, None));
            continue;
        };
        let population = &mut world.populations[at.population as usize];
        match kind_and_drive(signal, population.plan()) {
            Ok((kind, drive)) => {
                let (orders, seat) = population.seats.orders(at.seat, &world.directory);
                orders.signals.push(ShardSignal { seat, kind, drive, answers: signal.tick });
            }
            Err(fault) => faulty.push((*signal, Some((at.population as usize, fault)))),
        }
    }
    // Equal signals count once, and their order in the frame means nothing.
    faulty.sort_unstable();
    faulty.dedup();
    for (signal, fault) in faulty {
        match fault {
            None => world.problems.no_such_agent(signal.agent, "a signal"),
            Some((number, fault)) => world.problems.bad_signal(&signal, fault, world.populations[number].plan()),
        }
    }
}

fn kind_and_drive(signal: &Signal, plan: &Plan) -> Result<(SignalKind, Option<DriveId>), SignalFault> {
    let kind = signal.kind.map_err(SignalFault::UnknownKind)?;
    if signal.drive.is_empty() {
        return Ok((kind, None));
    }
    let drive = plan.drive_id(signal.drive).ok_or(SignalFault::NoSuchDrive)?;
    if matches!(kind, SignalKind::Urgent | SignalKind::Calm) && plan.drives[drive].arbiter != Arbiter::Ramp {
        return Err(SignalFault::NoRamp);
    }
    Ok((kind, Some(drive)))
}

fn tick_population(world: &mut WorldState, number: usize, columns: &Columns, scratch: &mut Scratch) -> TickOutcome {
    let Population { seats, slopes, order, batched, answers, moved } = &mut world.populations[number];
    let (arrivals, moved) = (std::mem::take(&mut seats.arrivals), moved.take());
    let (seat_count, shard_seats) = (seats.capacity(), world.directory.shard_seats);
    let (seed, tick, tick_rate, level) = (world.seed, world.tick, world.tick_rate, world.tuning.level);
    let work = Work {
        context: TickContext { plan: &seats.plan.plan, seed, tick, tick_rate, level },
        slopes,
        plan: &seats.plan,
        matching: order.matching(),
        moved: moved.as_ref(),
        arrivals: &arrivals,
        columns,
        seat_count,
        shard_seats,
    };
    let parts = batched.then(|| answers.by_shard(seat_count, shard_seats)).into_iter().flatten();
    let parts = parts.map(Some).chain(std::iter::repeat_with(|| None));
    let jobs = seats.shards.iter_mut().zip(parts).enumerate().map(|(number, ((shard, orders), answers))| Job {
        first_seat: Seat::from(number * shard_seats),
        shard,
        orders,
        answers,
    });
    let outcome = match seats.agents >= world.tuning.parallel_from {
        #[cfg(feature = "parallel")]
        true => work.run_in_parallel(jobs.collect()),
        _ => work.run_here(jobs, scratch),
    };
    if *batched {
        answers.put_in_order(order);
    }
    outcome
}

fn note_problems(problems: &mut Problems, population: &Population, columns: &Columns, mut outcome: TickOutcome) {
    let (plan, order) = (population.plan(), &population.order);
    for (sense, values) in columns.iter().filter(|_| outcome.saw_nan || order.has_repeats()) {
        let Values::Floats(bytes) = values else { continue };
        for (value, (agent, is_there)) in bytes.as_chunks().0.iter().zip(order.mentions()) {
            if f32::from_le_bytes(*value).is_nan() && is_there {
                problems.not_a_number(agent, &plan.senses()[usize::from(*sense)].name);
            }
        }
    }
    outcome.stale.sort_unstable();
    outcome.stale.dedup();
    for stale in &outcome.stale {
        problems.stale_signal(stale, plan);
    }
}
