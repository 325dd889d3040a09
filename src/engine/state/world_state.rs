//! A world's clock, its populations, and what its latest tick had to report.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::pause::Pause;
use super::population::Population;
use crate::engine::api::{Message, Problems, Tuning, VersionedPlan, tick_rate_or_default};
use crate::engine::phases::{Claims, Onlooker};
use crate::engine::storage::{AgentClock, BLOCK, Directory, Shard, ShardSeat};

#[derive(Debug)]
pub struct WorldState {
    pub seed: u64,
    pub tick_rate: u32,
    pub tick: u64,
    pub tuning: Tuning,
    pub directory: Arc<Directory>,
    /// In the order that their plans were first used.
    pub populations: Vec<Population>,
    pub population_numbers: HashMap<String, usize>,
    /// The world senses that the game has set.
    pub senses: BTreeMap<String, f32>,
    pub paused: BTreeMap<u64, Pause>,
    /// The latest tick's, by agent.
    pub emitted: Vec<Message>,
    /// The agents that the latest frame took out.
    pub exported: Vec<Vec<u8>>,
    /// The population of each batch of the latest frame.
    pub batches: Vec<usize>,
    pub problems: Problems,
    /// How many agents took up another drive on the latest tick.
    pub switches: u64,
    /// The seed had a say in the latest tick, by a draw or a tie.
    pub has_drawn: bool,
    /// The latest tick's, by population. Not saved.
    pub claims: Vec<Claims>,
    pub staging: Staging,
    onlooker: Mutex<Option<Arc<dyn Onlooker>>>,
}

/// What lets a scenario play one agent as if the rest of its world were there.
#[derive(Debug, Default)]
pub struct Staging {
    pub imports_keep_tickets: bool,
    /// These give out no tickets.
    pub full_slots: Vec<String>,
}

impl WorldState {
    pub fn new(seed: u64, tick_rate: u32, tuning: Tuning) -> WorldState {
        let tick_rate = tick_rate_or_default(tick_rate);
        WorldState {
            seed,
            tick_rate,
            tick: 0,
            tuning,
            directory: Arc::new(Directory::new(tuning.shard_seats.next_power_of_two().max(BLOCK), seed, tick_rate)),
            populations: Vec::new(),
            population_numbers: HashMap::default(),
            senses: BTreeMap::new(),
            paused: BTreeMap::new(),
            emitted: Vec::new(),
            exported: Vec::new(),
            batches: Vec::new(),
            problems: Problems::default(),
            switches: 0,
            has_drawn: false,
            claims: Vec::new(),
            staging: Staging::default(),
            onlooker: Mutex::default(),
        }
    }

    /// It changes nothing, so one who may only look at the world may set it.
    pub fn onlooker(&self) -> MutexGuard<'_, Option<Arc<dyn Onlooker>>> {
        self.onlooker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn population(&self, plan: &str) -> Option<&Population> {
        self.population_numbers.get(plan).map(|number| &self.populations[*number])
    }

    /// An agent's shard and seat, as `Seats::open` gives them.
    pub fn open(&mut self, agent: u64) -> Option<(MutexGuard<'_, Shard>, ShardSeat)> {
        let at = self.directory.index().get(agent)?;
        Some(self.populations[at.population as usize].seats.open(at.seat, &self.directory))
    }

    pub fn clock_of(&self, agent: u64) -> AgentClock {
        AgentClock { now: self.paused.get(&agent).map_or(self.tick, |pause| pause.since), tick_rate: self.tick_rate }
    }

    pub fn add_population(&mut self, plan: VersionedPlan) {
        let number = self.populations.len();
        self.population_numbers.insert(plan.plan.name().to_owned(), number);
        self.populations.push(Population::new(number as u32, plan, self.tick_rate));
    }

    /// The most memory that its present agents can come to need.
    pub fn most_bytes(&self) -> usize {
        let bytes = |it: &Population| Population::most_bytes(it.plan(), it.seats.capacity(), it.order.len());
        self.populations.iter().map(bytes).sum::<usize>() + self.directory.labels().bytes()
    }
}
