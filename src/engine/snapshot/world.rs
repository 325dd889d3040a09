//! A whole world: its heading, its plans, each plan's agents, and its latest tick.

use super::answers::{self, KeptAnswer};
use super::bytes::{Reader, Writer, damaged};
use super::format::Format;
use super::plans::SavedPlan;
use super::{block, extras, last_batch, problems, v1, v2};
use crate::engine::api::{LoadError, Tuning, VersionedPlan};
use crate::engine::state::{Population, WorldState};
use crate::engine::storage::{Address, AgentMask, Directory, IdIndex, Seat, Seats};

/// In place of a block's mask of agents, after a plan's last block.
const NO_MORE_BLOCKS: u64 = 0;

/// A saved world whose checksum is good and whose heading has been read.
pub struct SavedWorld<'a> {
    format: Format,
    seed: u64,
    tick_rate: u32,
    tick: u64,
    #[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only a server gives them again"))]
    pub answers: Vec<(u64, &'a [u8])>,
    pub plans: Vec<SavedPlan>,
    rest: Reader<'a>,
}

pub fn write(world: &WorldState, kept: &[KeptAnswer], format: Format, out: &mut Writer) {
    out.value(world.seed);
    out.value(world.tick_rate);
    out.value(world.tick);
    answers::write(kept, out);
    format.write_section("plans", out, |out| {
        out.count(world.populations.len());
        for population in &world.populations {
            SavedPlan::write(&population.seats.plan, format, out);
        }
    });
    for population in &world.populations {
        format.write_section("agents", out, |out| write_agents(population, format, out));
    }
    format.write_section("last tick", out, |out| {
        out.count(world.batches.len());
        for number in &world.batches {
            out.count(*number);
        }
        problems::write(&world.problems, out);
    });
    extras::write(world, out);
}

fn write_agents(population: &Population, format: Format, out: &mut Writer) {
    if format == Format::Two {
        v2::write_names(population.plan(), out);
    }
    population.seats.each_block(|shard, block, _| {
        if shard.blocks[block].live.any() {
            block::write_heading(shard, block, out);
            match format {
                Format::One => v1::write_block(shard, block, out),
                Format::Two => v2::write_block(shard, block, out),
            }
        }
    });
    out.value(NO_MORE_BLOCKS);
    last_batch::write(population, out);
}

impl<'a> SavedWorld<'a> {
    pub(super) fn read(format: Format, mut input: Reader<'a>) -> Result<SavedWorld<'a>, LoadError> {
        let (seed, tick_rate, tick) = (input.value()?, input.value()?, input.value()?);
        // Leaves room to count on, and fits a database's signed integer.
        if tick > 1 << 62 {
            return Err(damaged("its tick is out of range"));
        }
        let answers = answers::read(format, &mut input)?;
        let plans = format.read_section("plans", &mut input, |input| {
            (0..input.count()?).map(|_| SavedPlan::read(format, input)).collect()
        })?;
        Ok(SavedWorld { format, seed, tick_rate, tick, answers, plans, rest: input })
    }

    /// `plans` have the texts of `self.plans`, in the same order.
    pub(in crate::engine) fn restore(
        self,
        plans: Vec<VersionedPlan>,
        mut max_bytes: usize,
    ) -> Result<WorldState, LoadError> {
        let SavedWorld { format, tick, rest: mut input, .. } = self;
        if Format::fitting(plans.iter().map(|it| &*it.plan)) > format {
            return Err(damaged("a plan in it needs a later format"));
        }
        let mut world = WorldState::new(self.seed, self.tick_rate, Tuning::default());
        world.tick = tick;
        for (number, plan) in plans.into_iter().enumerate() {
            if world.population(plan.plan.name()).is_some() {
                return Err(damaged("it lists a plan twice"));
            }
            world.add_population(plan);
            format.read_section("agents", &mut input, |input| {
                read_agents(&mut world.populations[number], &world.directory, (format, tick), input, &mut max_bytes)
            })?;
        }
        world.problems = format.read_section("last tick", &mut input, |input| {
            for _ in 0..input.count()? {
                restore_answers(&mut world, input.count()?)?;
            }
            problems::read(input)
        })?;
        extras::read(&mut world, format, &mut input)?;
        input.expect_end().map(|()| world)
    }
}

fn read_agents(
    population: &mut Population,
    directory: &Directory,
    (format, tick): (Format, u64),
    input: &mut Reader,
    bytes_left: &mut usize,
) -> Result<(), LoadError> {
    let names = (format == Format::Two).then(|| v2::read_names(population.plan(), input)).transpose()?;
    let (block_bytes, seats) = (Population::block_bytes(population.plan()), &mut population.seats);
    loop {
        let live = match input.value()? {
            NO_MORE_BLOCKS => break,
            live => AgentMask(live),
        };
        *bytes_left = bytes_left.checked_sub(block_bytes).ok_or(LoadError::TooLarge)?;
        seats.add_block(live, directory, tick);
        let shard = &mut seats.shards[seats.shards.len() - 1].0.lock();
        let block = block::read_heading(shard, live, input)?;
        match &names {
            None => v1::read_block(shard, block, input)?,
            Some(names) => v2::read_block(shard, block, names, input)?,
        }
        block::restore_behaviours(shard, block, format)?;
    }
    index_agents(seats, &mut directory.index_mut())?;
    if let Some(ids) = last_batch::read(seats, input)? {
        population.name_agents(Some(&ids), 0, directory);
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
    answers.put_in_order(order, None);
    Ok(())
}
