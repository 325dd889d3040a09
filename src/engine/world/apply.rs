//! Takes a checked frame's parts in their order, and has the shards carry them out.

use foldhash::HashMap;

use super::senses::{self, Columns};
use super::signals::order_signals;
use super::work::{Job, Work};
use super::{moves, pausing, slots};
use crate::engine::api::{Frame, Problems, Signal, Values, VersionedPlan};
use crate::engine::evaluate::TickContext;
use crate::engine::phases::{Onlooker, Scratch, ShardTick, TickOutcome};
use crate::engine::state::{Population, WorldState};
use crate::engine::storage::{Seat, Version};

/// Runs one tick. The frame has been checked, and `adopt` is what was looked up for it.
pub fn apply(world: &mut WorldState, frame: &Frame, adopt: Vec<VersionedPlan>, scratch: &mut Scratch) {
    (world.problems, world.emitted, world.exported) = Default::default();
    (world.switches, world.has_drawn) = (0, false);
    take_up_plans(world, frame, adopt);
    moves::export(world, frame);
    moves::despawn(world, frame);
    moves::spawn(world, frame);
    moves::import(world, frame);
    moves::replan(world, frame);
    pausing::pause(world, frame);
    let resumed = pausing::resume(world, frame);
    moves::label(world, frame);

    senses::set_world_senses(world, frame);
    world.batches.clear();
    for population in &mut world.populations {
        population.batched = false;
    }
    let mut columns = vec![Vec::new(); world.populations.len()];
    for batch in &frame.batches {
        let number = world.population_numbers[batch.plan];
        columns[number] = senses::match_batch(world, number, batch);
    }
    senses::order_rows(world, frame);
    let waited: Vec<Signal> = resumed.iter().flat_map(|(agent, pause)| pause.signals(*agent)).collect();
    order_signals(world, &waited);
    order_signals(world, &frame.signals);

    world.tick += 1;
    world.claims.clear();
    let onlooker = world.onlooker().clone();
    for (number, columns) in columns.iter().enumerate() {
        scratch.workings.has_written = std::mem::take(&mut world.populations[number].has_written);
        let mut outcome = tick_population(world, number, columns, onlooker.as_deref(), scratch);
        world.populations[number].has_written = std::mem::take(&mut scratch.workings.has_written);
        world.switches += outcome.switches;
        world.has_drawn |= outcome.has_drawn;
        world.emitted.append(&mut outcome.emitted);
        note_problems(&mut world.problems, &world.populations[number], columns, &mut outcome);
        world.claims.push(outcome.claims);
    }
    world.emitted.sort_by_key(|message| message.agent);
    slots::give_out(world);
}

fn take_up_plans(world: &mut WorldState, frame: &Frame, adopt: Vec<VersionedPlan>) {
    let choices = frame.plans.iter().take_while(|_| !adopt.is_empty());
    let keep_running: HashMap<&str, bool> = choices.map(|choice| (choice.name, choice.keep_running)).collect();
    for plan in adopt {
        let keep_running = keep_running.get(plan.plan.name()) == Some(&true);
        match world.population_numbers.get(plan.plan.name()) {
            Some(number) => world.populations[*number].change_plan(plan, keep_running, world.tick_rate),
            None => world.add_population(plan),
        }
    }
}

fn tick_population(
    world: &mut WorldState,
    number: usize,
    columns: &Columns,
    onlooker: Option<&dyn Onlooker>,
    scratch: &mut Scratch,
) -> TickOutcome {
    let Population { seats, slopes, order, batched, answers, moved, .. } = &mut world.populations[number];
    let (arrivals, moved) = (std::mem::take(&mut seats.arrivals), moved.take());
    let (seat_count, shard_seats) = (seats.capacity(), world.directory.shard_seats);
    let (seed, tick, tick_rate, level) = (world.seed, world.tick, world.tick_rate, world.tuning.level);
    let is_much_work = seats.agents * seats.plan.plan.drives.len().max(4) / 4 >= world.tuning.parallel_from;
    let work = Work {
        tick: ShardTick {
            context: TickContext { plan: &seats.plan.plan, seed, tick, tick_rate, level },
            slopes,
            has_written_senses: 2 * columns.len() > seats.plan.plan.events.end.into(),
            onlooker,
        },
        version: Version { plan: &seats.plan, keep_running: seats.keep_running },
        world_senses: &world.senses,
        matching: order.matching(),
        moved: moved.as_ref(),
        arrivals: &arrivals,
        columns,
        batch_length: order.len(),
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
    let outcome = match is_much_work {
        #[cfg(feature = "parallel")]
        true => work.run_in_parallel(jobs, scratch),
        _ => work.run_here(jobs, scratch),
    };
    if *batched {
        answers.put_in_order(order, moved.as_ref());
    }
    outcome
}

fn note_problems(problems: &mut Problems, population: &Population, columns: &Columns, outcome: &mut TickOutcome) {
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
