//! A world in memory, with what the server keeps beside it.

use std::sync::Arc;

use ergo_client::proto::{self, WorldInfo};
use tonic::Status;

use super::pulse::Pulse;
use super::watch::Watcher;
use crate::engine::{LoadError, SavedWorld, World, little_endian};
use crate::plan::quoted;
use crate::server::metrics::Share;
use crate::server::recording::Recorder;
use crate::server::{Context, wire};
use crate::store::{Checkpoint, Start, WorldRecord};

pub(super) struct Loaded {
    pub world: World,
    /// As the store has it: `tick` is the last one saved.
    pub record: WorldRecord,
    pub recorder: Option<Recorder>,
    pub watchers: Vec<Watcher>,
    pub pulse: Arc<Pulse>,
    pub memory: Share,
    pub agents: Share,
    _counted: Share,
    /// For the next checkpoint, while there is a stream.
    pub spare_buffer: Vec<u8>,
}

impl Loaded {
    pub fn new(context: &Context, record: WorldRecord, start: &Start) -> Result<Loaded, Status> {
        let (world, memory) = restore(context, &record, start)?;
        Ok(Loaded {
            recorder: Recorder::start(context, &record, &world),
            record: WorldRecord { tick_rate: world.tick_rate(), ..record },
            agents: Share::new(&context.metrics.agents, world.agent_count()),
            _counted: Share::new(&context.metrics.worlds, 1),
            spare_buffer: Vec::new(),
            watchers: Vec::new(),
            pulse: Arc::default(),
            world,
            memory,
        })
    }

    pub fn is_saved(&self) -> bool {
        self.record.tick == self.world.latest_tick()
    }

    pub fn durable_tick(&self) -> u64 {
        if self.record.ephemeral { 0 } else { self.record.tick }
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        let bytes = (!self.record.ephemeral).then(|| self.world.save_unsealed(std::mem::take(&mut self.spare_buffer)));
        Checkpoint { record: describe(&self.world, self.record.clone()), bytes }
    }

    pub fn info(&self, connected: bool) -> WorldInfo {
        WorldInfo {
            durable_tick: self.durable_tick(),
            connected,
            ..wire::world_info(describe(&self.world, self.record.clone()))
        }
    }

    pub fn opened(&self, list_agents: bool) -> proto::Opened {
        let populations = list_agents.then(|| self.world.agents_by_plan()).into_iter().flatten();
        let populations = populations.map(|(plan, agents)| proto::Population {
            plan: Some(wire::plan_info(plan)),
            agents: little_endian(&agents).into_owned().into(),
        });
        proto::Opened {
            tick: self.world.latest_tick(),
            durable_tick: self.durable_tick(),
            lease: self.record.lease,
            agent_count: self.world.agent_count() as u64,
            ephemeral: self.record.ephemeral,
            populations: populations.collect(),
        }
    }
}

/// Brings a record up to the world's present.
pub(super) fn describe(world: &World, record: WorldRecord) -> WorldRecord {
    WorldRecord {
        tick: world.latest_tick(),
        tick_rate: world.tick_rate(),
        agents: world.agent_count() as u64,
        plans: world.plans().map(|plan| (plan.plan.name().to_owned(), plan.version)).collect(),
        ..record
    }
}

/// The world that a record and its checkpoint describe, with its share of the memory budget.
pub(super) fn restore(context: &Context, record: &WorldRecord, start: &Start) -> Result<(World, Share), Status> {
    let mut memory = Share::new(&context.metrics.memory_reserved, 0);
    let Start::Checkpoint(bytes) = start else { return Ok((World::new(record.seed, record.tick_rate), memory)) };
    context.reserve(&mut memory, bytes.len())?;
    let world = SavedWorld::read(bytes).and_then(|saved| {
        let plans = saved.plans.iter().map(|plan| {
            let shared =
                context.library.cached(plan.name, plan.version).filter(|cached| cached.plan.source() == plan.source);
            shared.map_or_else(|| plan.compile(), Ok)
        });
        let plans = plans.collect::<Result<_, _>>()?;
        saved.restore(plans, usize::MAX)
    });
    let world = world.map_err(|error| {
        tracing::error!(world = ?record.name, %error, "cannot load a checkpoint");
        let status =
            if matches!(error, LoadError::NewerFormat(_)) { Status::failed_precondition } else { Status::data_loss };
        status(format!(
            "the checkpoint of the world {} cannot be loaded, and is left as it is: {error}",
            quoted(&record.name)
        ))
    })?;
    context.reserve(&mut memory, world.bytes())?;
    Ok((world, memory))
}
