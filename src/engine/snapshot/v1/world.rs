//! A whole world: its heading, its plans, each plan's agents, and its latest tick.

use std::sync::Arc;

use super::{block, last_batch, problems};
use crate::engine::api::{LoadError, Tuning, VersionedPlan};
use crate::engine::snapshot::bytes::{Reader, Writer, damaged};
use crate::engine::state::{Population, WorldState};
use crate::engine::storage::{Address, AgentMask, Directory, IdIndex, Seat, Seats};
use crate::plan::{Plan, PlanLimits};

pub const FORMAT: u32 = 1;
/// In place of a block's mask of agents, after a plan's last block.
const NO_MORE_BLOCKS: u64 = 0;

/// A saved world whose checksum is good and whose heading has been read.
pub struct SavedWorld<'a> {
    seed: u64,
    tick_rate: u32,
    tick: u64,
    pub plans: Vec<SavedPlan<'a>>,
    rest: Reader<'a>,
}

#[derive(Clone, Copy)]
pub struct SavedPlan<'a> {
    pub name: &'a str,
    pub version: u64,
    pub file_name: &'a str,
    pub source: &'a str,
}

impl<'a> SavedPlan<'a> {
    pub fn write(plan: &VersionedPlan, out: &mut Writer) {
        out.text(plan.plan.name());
        out.value(plan.version);
        out.text(plan.plan.file_name());
        out.text(plan.plan.source());
    }

    pub fn read(input: &mut Reader<'a>) -> Result<SavedPlan<'a>, LoadError> {
        Ok(SavedPlan { name: input.text()?, version: input.value()?, file_name: input.text()?, source: input.text()? })
    }

    pub fn compile(&self) -> Result<VersionedPlan, LoadError> {
        match Plan::parse_within(self.source, self.file_name, &PlanLimits::HIGHEST) {
            Ok(plan) if plan.name() == self.name && self.version != 0 => {
                Ok(VersionedPlan { plan: Arc::new(plan), version: self.version })
            }
            _ => Err(damaged("a plan in it does not compile")),
        }
    }
}

pub fn write(world: &WorldState, out: &mut Writer) {
    out.value(world.seed);
    out.value(world.tick_rate);
    out.value(world.tick);
    out.count(world.populations.len());
    for population in &world.populations {
        SavedPlan::write(&population.seats.plan, out);
    }
    for population in &world.populations {
        population.seats.each_block(|shard, block, _| {
            if shard.blocks[block].live.any() {
                block::write(shard, block, out);
            }
        });
        out.value(NO_MORE_BLOCKS);
        last_batch::write(population, out);
    }
    out.count(world.batches.len());
    for number in &world.batches {
        out.count(*number);
    }
    problems::write(&world.problems, out);
}

impl<'a> SavedWorld<'a> {
    pub(in crate::engine::snapshot) fn read(mut input: Reader<'a>) -> Result<SavedWorld<'a>, LoadError> {
        let (seed, tick_rate, tick) = (input.value()?, input.value()?, input.value()?);
        // Leaves room to count on, and fits a database's signed integer.
        if tick > 1 << 62 {
            return Err(damaged("its tick is out of range"));
        }
        let plans = (0..input.count()?).map(|_| SavedPlan::read(&mut input)).collect::<Result<_, _>>()?;
        Ok(SavedWorld { seed, tick_rate, tick, plans, rest: input })
    }

    /// `plans` have the texts of `self.plans`, in the same order.
    pub(in crate::engine) fn restore(
        self,
        plans: Vec<VersionedPlan>,
        mut max_bytes: usize,
    ) -> Result<WorldState, LoadError> {
        let mut input = self.rest;
        let mut world = WorldState::new(self.seed, self.tick_rate, Tuning::default());
        world.tick = self.tick;
        for (number, plan) in plans.into_iter().enumerate() {
            if world.population(plan.plan.name()).is_some() {
                return Err(damaged("it lists a plan twice"));
            }
            world.add_population(plan);
            read_agents(&mut world.populations[number], &world.directory, world.tick, &mut input, &mut max_bytes)?;
        }
        for _ in 0..input.count()? {
            restore_answers(&mut world, input.count()?)?;
        }
        world.problems = problems::read(&mut input)?;
        if input.0.is_empty() { Ok(world) } else { Err(damaged("it goes on after its end")) }
    }
}

fn read_agents(
    population: &mut Population,
    directory: &Directory,
    tick: u64,
    input: &mut Reader,
    bytes_left: &mut usize,
) -> Result<(), LoadError> {
    let (block_bytes, seats) = (Population::block_bytes(population.plan()), &mut population.seats);
    loop {
        let live = match input.value()? {
            NO_MORE_BLOCKS => break,
            live => AgentMask(live),
        };
        *bytes_left = bytes_left.checked_sub(block_bytes).ok_or(LoadError::TooLarge)?;
        seats.add_block(live, directory, tick);
        block::read(&mut seats.shards[seats.shards.len() - 1].0.lock(), live, input)?;
    }
    index_agents(seats, &mut directory.index_mut())?;
    if let Some(ids) = last_batch::read(seats, input)? {
        population.name_agents(Some(&ids), directory);
    }
    Ok(())
}

fn index_agents(seats: &Seats, index: &mut IdIndex) -> Result<(), LoadError> {
    index.reserve(seats.agents);
    let mut all_new = true;
    seats.each_block(|shard, block, first_seat| {
        index.warm(shard.ids[block]);
        for lane in shard.blocks[block].live.lanes() {
            let address = Address { population: seats.population, seat: Seat::from(first_seat.index() + lane) };
            all_new &= index.insert(shard.ids[block][lane], || address);
        }
    });
    if all_new { Ok(()) } else { Err(damaged("it lists an agent twice")) }
}

/// For a population that the latest frame had a batch for, so that a retry can be answered.
fn restore_answers(world: &mut WorldState, number: usize) -> Result<(), LoadError> {
    let population = world.populations.get_mut(number).filter(|it| !it.batched && it.order.ids().is_some());
    let Population { seats, order, batched, answers, .. } =
        population.ok_or_else(|| damaged("its last batches are not valid"))?;
    world.batches.push(number);
    *batched = true;
    for ((shard, _), part) in seats.shards.iter().zip(answers.by_shard(seats.capacity(), world.directory.shard_seats)) {
        part.copy_from(&shard.lock());
    }
    answers.put_in_order(order);
    Ok(())
}
