//! One match, zone or simulation.

use std::sync::Arc;

use fearless_simd::Level;
use foldhash::{HashMap, HashSet};

use super::catalog::VersionedPlan;
use super::directory::Directory;
use super::lanes::BLOCK;
use super::population::Population;
use super::problems::Problems;
use super::step::Scratch;
use super::{Catalog, Decisions, Explanation, Frame, Rejected};

pub(crate) fn tick_rate_or_default(tick_rate: u32) -> u32 {
    if tick_rate == 0 { 30 } else { tick_rate }
}

/// Agents with a clock in common. Its decisions depend on its plans, seed, tick rate and frames alone.
#[derive(Debug)]
pub struct World {
    pub(super) seed: u64,
    pub(super) tick_rate: u32,
    pub(super) tick: u64,
    pub(super) tuning: Tuning,
    pub(super) directory: Arc<Directory>,
    /// In the order that their plans were first used.
    pub(super) populations: Vec<Population>,
    pub(super) population_numbers: HashMap<String, usize>,
    /// The population of each batch of the latest frame.
    pub(super) batches: Vec<usize>,
    pub(super) problems: Problems,
    pub(super) switches: u64,
    pub(super) scratch: Scratch,
}

/// How the work is cut up, which never changes a decision. For tests and benchmarks: not a stable interface.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Rounded up to a power of two.
    pub shard_seats: usize,
    /// A population this large is stepped on several threads.
    pub parallel_from: usize,
    pub level: Level,
}

impl Default for Tuning {
    fn default() -> Self {
        // A shard takes some 50 µs: short for a reader to wait, with arrays long enough for memory to stream.
        // Waking a second thread costs about as much as stepping 16,000 agents.
        Tuning { shard_seats: 4096, parallel_from: 32_768, level: Level::new() }
    }
}

impl World {
    /// An empty world. The seed settles ties. The tick rate, where 0 means 30, turns durations into ticks.
    pub fn new(seed: u64, tick_rate: u32) -> World {
        World::with_tuning(seed, tick_rate, Tuning::default())
    }

    #[doc(hidden)]
    pub fn with_tuning(seed: u64, tick_rate: u32, tuning: Tuning) -> World {
        World {
            seed,
            tick_rate: tick_rate_or_default(tick_rate),
            tick: 0,
            tuning,
            directory: Arc::new(Directory::new(tuning.shard_seats.next_power_of_two().max(BLOCK))),
            populations: Vec::new(),
            population_numbers: HashMap::default(),
            batches: Vec::new(),
            problems: Problems::default(),
            switches: 0,
            scratch: Scratch::default(),
        }
    }

    /// Applies a frame and steps every agent. A rejected frame changes nothing.
    pub fn tick(&mut self, frame: &Frame, catalog: &Catalog) -> Result<Decisions<'_>, Rejected> {
        let checked = self.check(frame, |name, version| catalog.find(name, version))?;
        Ok(self.apply(frame, checked))
    }

    /// The latest tick applied; 0 in a new world.
    pub fn latest_tick(&self) -> u64 {
        self.tick
    }

    /// How many agents there are.
    pub fn agent_count(&self) -> usize {
        self.populations.iter().map(|population| population.agents).sum()
    }

    /// Why an agent chose as it did on the latest tick.
    pub fn explain(&self, agent: u64) -> Option<Explanation> {
        self.directory.explain(agent)
    }

    pub(crate) fn tick_rate(&self) -> u32 {
        self.tick_rate
    }

    pub(crate) fn directory(&self) -> Arc<Directory> {
        self.directory.clone()
    }

    /// The versions in use.
    pub(crate) fn plans(&self) -> impl Iterator<Item = &VersionedPlan> {
        self.populations.iter().map(|population| &population.plan)
    }

    /// Gives the plans in use, in order, the numbers that another store has for the same texts.
    pub(crate) fn renumber_plans(&mut self, versions: impl IntoIterator<Item = u64>) {
        for (population, version) in self.populations.iter_mut().zip(versions) {
            population.plan.version = version;
            population.shards.iter().for_each(|(shard, _)| shard.lock().plan.version = version);
        }
    }

    /// Each plan's agents: those that its last batch named, in that order, then the others in rising order.
    pub(crate) fn agents_by_plan(&self) -> impl Iterator<Item = (&VersionedPlan, Vec<u64>)> {
        self.populations.iter().map(|population| {
            let mut others = HashSet::default();
            population.visit(
                |shard, block| shard.blocks[block].live,
                |shard, block, index, _| _ = others.insert(shard.ids[block][index]),
            );
            let named = population.roster.ids().unwrap_or_default().iter().map(|id| u64::from_le_bytes(*id));
            let mut agents: Vec<u64> = named.filter(|agent| others.remove(agent)).collect();
            let first_other = agents.len();
            agents.extend(others);
            agents[first_other..].sort_unstable();
            (&population.plan, agents)
        })
    }

    pub(super) fn population(&self, plan: &str) -> Option<&Population> {
        self.population_numbers.get(plan).map(|number| &self.populations[*number])
    }

    pub(super) fn add_population(&mut self, plan: VersionedPlan) {
        let number = self.populations.len();
        self.population_numbers.insert(plan.plan.name().to_owned(), number);
        self.populations.push(Population::new(number as u32, plan, self.tick_rate));
    }
}
