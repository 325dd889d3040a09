//! Sorts a frame's senses: those of the world, a batch's columns, and single agents' rows.

use crate::engine::api::{Batch, Column, Frame, ProblemKind, Problems, Values};
use crate::engine::state::{Population, WorldState};
use crate::engine::storage::{Directory, Seat};
use crate::plan::{did_you_mean, quoted};

/// A batch's whole columns, each with the number of its sense or its id.
pub type Columns<'a> = Vec<(u16, &'a Values<'a>)>;

/// A name that no plan has is kept too, for a plan that comes later.
pub fn set_world_senses(world: &mut WorldState, frame: &Frame) {
    for &(name, value) in &frame.world {
        if value.is_nan() {
            let message = || format!("the world sense {} is NaN, and keeps its previous value", quoted(name));
            world.problems.add(ProblemKind::NotANumber, 0, message);
        } else if let Some(known) = world.senses.get_mut(name) {
            *known = value;
        } else {
            note_likely_slip(world, name);
            world.senses.insert(name.to_owned(), value);
        }
    }
}

fn note_likely_slip(world: &mut WorldState, name: &str) {
    let plans = world.populations.iter().map(Population::plan);
    let declared =
        plans.flat_map(|plan| plan.world_senses.clone().map(|sense| plan.senses()[usize::from(sense)].name.as_str()));
    if declared.clone().all(|known| known != name) {
        let hint = did_you_mean(name, declared);
        if !hint.is_empty() {
            let message = || format!("no plan in use has the world sense {}{hint}", quoted(name));
            world.problems.add(ProblemKind::NoSuchSense, 0, message);
        }
    }
}

/// Returns the whole columns whose senses the plan has.
pub fn match_batch<'a>(world: &mut WorldState, number: usize, batch: &'a Batch) -> Columns<'a> {
    let population = &mut world.populations[number];
    population.name_agents(
        batch.agents.as_ref().map(|bytes| bytes.as_chunks().0),
        world.paused.len(),
        &world.directory,
    );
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
    for column in &batch.columns {
        let sense = match &column.values {
            // On the wire, an empty array has no kind.
            Values::Floats(bytes) if bytes.is_empty() && population.plan().id_number(column.sense).is_some() => None,
            Values::Ids(_) => world.problems.find_id(population.plan(), column.sense, 0),
            _ => world.problems.find_sense(population.plan(), column.sense, 0),
        };
        match (sense, column.positions) {
            (None, _) => {}
            (Some(sense), None) => columns.push((sense, &column.values)),
            (Some(sense), Some(_)) => order_some(population, &world.directory, (sense, column), &mut world.problems),
        }
    }
    columns
}

/// For a column that has values only for some positions.
fn order_some(
    population: &mut Population,
    directory: &Directory,
    (sense, column): (u16, &Column),
    problems: &mut Problems,
) {
    let Population { order, seats, .. } = population;
    let positions =
        column.positions.unwrap_or_default().as_chunks().0.iter().map(|it| u32::from_le_bytes(*it) as usize);
    let named = positions.enumerate().map(|(number, position)| (number, position, order.seat(position)));
    let named = named.filter(|(.., seat)| *seat != Seat::NOWHERE);
    let mut set = |seat, value| {
        let (orders, seat) = seats.orders(seat, directory);
        orders.senses.push((seat, sense, value));
    };
    match &column.values {
        Values::Bools(bytes) => named.for_each(|(number, _, seat)| set(seat, f32::from(bytes[number] != 0))),
        Values::Bits(bytes) => {
            named.for_each(|(number, _, seat)| set(seat, f32::from(bytes[number / 8] >> (number % 8) & 1)))
        }
        Values::Floats(bytes) => {
            let values = bytes.as_chunks().0;
            named.for_each(|(number, position, seat)| match f32::from_le_bytes(values[number]) {
                value if value.is_nan() => {
                    problems.not_a_number(u64::from_le_bytes(order.ids().unwrap_or_default()[position]), column.sense);
                }
                value => set(seat, value),
            });
        }
        Values::Ids(bytes) => named.for_each(|(number, _, seat)| {
            let (orders, seat) = seats.orders(seat, directory);
            orders.ids.push((seat, sense, u64::from_le_bytes(bytes.as_chunks().0[number])));
        }),
    }
}

pub fn order_rows(world: &mut WorldState, frame: &Frame) {
    let index = world.directory.index();
    // Most rows name the same senses as the one before, so each place in a row remembers its last.
    let mut known: Vec<Option<(u32, &str, u16)>> = Vec::new();
    for row in index.warming(&frame.rows, |row| row.agent) {
        let Some(at) = index.get(row.agent) else {
            world.problems.no_such_agent(row.agent, "a row of senses");
            continue;
        };
        let population = &mut world.populations[at.population as usize];
        known.resize(known.len().max(row.values.len()), None);
        for (&(name, value), known) in frame.values[row.values.clone()].iter().zip(&mut known) {
            if known.is_none_or(|(of, last, _)| of != at.population || !std::ptr::eq(last, name)) {
                let sense = world.problems.find_sense(population.plan(), name, row.agent);
                *known = sense.map(|sense| (at.population, name, sense));
            }
            let Some((.., sense)) = *known else { continue };
            if value.is_nan() {
                world.problems.not_a_number(row.agent, name);
            } else {
                let (orders, seat) = population.seats.orders(at.seat, &world.directory);
                orders.senses.push((seat, sense, value));
            }
        }
        for &(name, value) in &frame.id_values[row.ids.clone()] {
            let Some(id) = world.problems.find_id(population.plan(), name, row.agent) else { continue };
            let (orders, seat) = population.seats.orders(at.seat, &world.directory);
            orders.ids.push((seat, id, value));
        }
    }
}
