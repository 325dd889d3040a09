//! A world between two ticks, as bytes: both a checkpoint and a saved world. See docs/formats.md.

mod block;
mod bytes;
mod last_batch;

use std::sync::Arc;

pub(crate) use bytes::{Reader, Writer};

use super::catalog::VersionedPlan;
use super::forecast::seat_bytes;
use super::index::{Address, Index};
use super::lanes::BLOCK;
use super::population::Population;
use super::problems::Problems;
use super::{Problem, ProblemKind, Tuning, World};
use crate::plan::{Plan, PlanLimits};

const MAGIC: &[u8; 8] = b"ERGOWRLD";
const FORMAT: u32 = 1;

/// Why bytes could not be loaded as a world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// They do not begin as a saved world does.
    #[error("this is not a saved world")]
    NotAWorld,
    /// A later release wrote them, in this format.
    #[error("it was saved in format {0} by a later release; this one reads format {FORMAT}")]
    NewerFormat(u32),
    /// They were cut short or changed.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// The world would take more memory than a server has room for.
    #[error("it is too large")]
    TooLarge,
}

pub(crate) fn damaged(what: &str) -> LoadError {
    LoadError::Damaged(what.to_owned())
}

/// A saved world whose checksum is good and whose heading has been read.
pub(crate) struct SavedWorld<'a> {
    seed: u64,
    tick_rate: u32,
    tick: u64,
    pub plans: Vec<SavedPlan<'a>>,
    rest: Reader<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct SavedPlan<'a> {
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

impl World {
    /// The whole state, with the text of the plans in use. Every later release can load it.
    pub fn save(&self) -> Vec<u8> {
        let mut bytes = self.save_unsealed(Vec::new());
        World::seal(&mut bytes);
        bytes
    }

    /// A world that goes on exactly as the saved one would.
    pub fn load(bytes: &[u8]) -> Result<World, LoadError> {
        let saved = SavedWorld::read(bytes)?;
        let plans = saved.plans.iter().map(SavedPlan::compile).collect::<Result<_, _>>()?;
        saved.restore(plans, usize::MAX)
    }

    /// Adds the checksum, which needs no access to the world and so need not hold up its next tick.
    pub(crate) fn seal(bytes: &mut Vec<u8>) {
        let checksum = crc32fast::hash(bytes);
        bytes.extend(checksum.to_le_bytes());
    }

    pub(crate) fn save_unsealed(&self, mut buffer: Vec<u8>) -> Vec<u8> {
        // Room to spare is never touched, whereas each smaller buffer on the way would stay with the allocator.
        let most = self.bytes();
        buffer.clear();
        buffer.shrink_to(most);
        buffer.reserve(most / 4);
        let mut out = Writer(buffer);
        out.0.extend(MAGIC);
        out.value(FORMAT);
        out.value(self.seed);
        out.value(self.tick_rate);
        out.value(self.tick);
        out.count(self.populations.len());
        self.plans().for_each(|plan| SavedPlan::write(plan, &mut out));
        for population in &self.populations {
            for (shard, _) in &population.shards {
                let shard = shard.lock();
                (0..shard.blocks.len())
                    .filter(|it| shard.blocks[*it].live != 0)
                    .for_each(|it| block::write(&shard, it, &mut out));
            }
            out.value(0u64);
            last_batch::write(population, &mut out);
        }
        out.count(self.batches.len());
        self.batches.iter().for_each(|number| out.count(*number));
        out.values(&self.problems.counts);
        out.count(self.problems.first.len());
        for problem in &self.problems.first {
            out.value(problem.kind as u8);
            out.value(problem.agent);
            out.text(&problem.message);
        }
        out.0
    }
}

impl<'a> SavedWorld<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<SavedWorld<'a>, LoadError> {
        let mut input = Reader(bytes.strip_prefix(MAGIC).ok_or(LoadError::NotAWorld)?);
        match input.value()? {
            FORMAT => {}
            0 => return Err(damaged("it has no format")),
            newer => return Err(LoadError::NewerFormat(newer)),
        }
        let (body, checksum) = input.0.split_last_chunk::<4>().ok_or_else(|| damaged("it ends too soon"))?;
        if crc32fast::hash(&bytes[..bytes.len() - 4]) != u32::from_le_bytes(*checksum) {
            return Err(damaged("its checksum does not match"));
        }
        let mut input = Reader(body);
        let (seed, tick_rate, tick) = (input.value()?, input.value()?, input.value()?);
        // Leaves room to count on, and fits a database's signed integer.
        if tick > 1 << 62 {
            return Err(damaged("its tick is out of range"));
        }
        let plans = (0..input.count()?).map(|_| SavedPlan::read(&mut input)).collect::<Result<_, _>>()?;
        Ok(SavedWorld { seed, tick_rate, tick, plans, rest: input })
    }

    /// `plans` have the texts of `self.plans`, in the same order.
    pub fn restore(self, plans: Vec<VersionedPlan>, mut max_bytes: usize) -> Result<World, LoadError> {
        let mut input = self.rest;
        let mut world = World::with_tuning(self.seed, self.tick_rate, Tuning::default());
        world.tick = self.tick;
        for plan in plans {
            if world.population(plan.plan.name()).is_some() {
                return Err(damaged("it lists a plan twice"));
            }
            world.add_population(plan);
            world.read_agents(&mut input, &mut max_bytes)?;
        }
        for _ in 0..input.count()? {
            world.read_batch_decisions(input.count()?)?;
        }
        world.problems = read_problems(&mut input)?;
        if input.0.is_empty() { Ok(world) } else { Err(damaged("it goes on after its end")) }
    }
}

impl World {
    /// Fills the population added last.
    fn read_agents(&mut self, input: &mut Reader, bytes_left: &mut usize) -> Result<(), LoadError> {
        let Some(population) = self.populations.last_mut() else { return Ok(()) };
        let block_bytes = BLOCK * seat_bytes(&population.plan.plan);
        while let live @ 1.. = input.value()? {
            *bytes_left = bytes_left.checked_sub(block_bytes).ok_or(LoadError::TooLarge)?;
            population.add_block(live, &self.directory, self.tick);
            let shard = &population.shards[population.shards.len() - 1].0;
            block::read(&mut shard.lock(), live, input)?;
        }
        index_agents(population, &mut self.directory.index_mut())?;
        if let Some(ids) = last_batch::read(population, input)? {
            population.name_agents(Some(&ids), &self.directory);
        }
        Ok(())
    }

    fn read_batch_decisions(&mut self, number: usize) -> Result<(), LoadError> {
        let population = self.populations.get_mut(number).filter(|it| !it.batched && it.roster.ids().is_some());
        let population = population.ok_or_else(|| damaged("its last batches are not valid"))?;
        self.batches.push(number);
        population.batched = true;
        population.make_room_for_decisions();
        let blocks = self.directory.shard_seats / BLOCK;
        let outputs = population.seat_behaviours.chunks_mut(blocks).zip(population.seat_started.chunks_mut(blocks));
        for ((shard, _), (behaviours, started)) in population.shards.iter().zip(outputs) {
            shard.lock().read_decisions(behaviours, started);
        }
        population.order_decisions();
        Ok(())
    }
}

fn index_agents(population: &Population, index: &mut Index) -> Result<(), LoadError> {
    index.reserve(population.agents);
    let mut all_new = true;
    population.visit(
        |shard, block| shard.blocks[block].live,
        |shard, block, lane, seat| {
            if lane == 0 {
                index.warm(shard.ids[block]);
            }
            all_new &=
                index.insert(shard.ids[block][lane], || Address { population: population.number, seat: seat as u32 });
        },
    );
    if all_new { Ok(()) } else { Err(damaged("it lists an agent twice")) }
}

fn read_problems(input: &mut Reader) -> Result<Problems, LoadError> {
    let mut problems = Problems::default();
    input.fill(&mut problems.counts)?;
    for _ in 0..input.count()? {
        let kind =
            ProblemKind::ALL.get(usize::from(input.value::<u8>()?)).filter(|_| problems.first.len() < Problems::LISTED);
        let kind = *kind.ok_or_else(|| damaged("its last problems are not valid"))?;
        problems.first.push(Problem { kind, agent: input.value()?, message: input.text()?.to_owned() });
    }
    Ok(problems)
}
