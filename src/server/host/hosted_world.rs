//! A world in memory, and its way to and from a checkpoint.

use ergo_proto::v1::{self as proto, WorldInfo};

use super::config::{HostConfig, Uptime};
use super::kept_answers::KeptAnswers;
use super::unsaved::Unsaved;
use crate::engine::{World, read_saved_world};
use crate::protocol::reply;
use crate::server::error::{Result, ServerError};
use crate::server::share::Share;
use crate::store::{Checkpoint, Start, StoreError, WorldRecord};

pub struct HostedWorld {
    pub world: World,
    /// As the store has it: `tick` is the last one saved.
    pub record: WorldRecord,
    pub(super) kept_answers: KeptAnswers,
    pub(super) unsaved: Unsaved,
    /// Its part of the memory budget.
    pub(super) memory: Share,
    /// The world's tick when its lease last changed. No stream opens until that is durable.
    pub(super) inherited_tick: u64,
    /// For the next checkpoint, while there is a stream.
    pub(super) spare_buffer: Vec<u8>,
}

impl HostedWorld {
    pub(super) fn load(config: &HostConfig, record: WorldRecord, start: &Start) -> Result<HostedWorld> {
        config.run(*start != Start::Empty, || restore(config, record, start))
    }

    pub fn is_large(&self) -> bool {
        self.world.agent_count() > HostConfig::LARGE_WORLD
    }

    pub(super) fn is_saved(&self) -> bool {
        self.record.tick == self.world.latest_tick() && self.unsaved.since().is_none()
    }

    /// When the oldest tick that a crash would lose was applied.
    pub fn unsaved_since(&self) -> Option<Uptime> {
        self.unsaved.since().filter(|_| !self.record.ephemeral)
    }

    pub fn durable_tick(&self) -> u64 {
        if self.record.ephemeral { 0 } else { self.record.tick }
    }

    /// Of an ephemeral world, only the record is kept.
    pub(super) fn checkpoint(&mut self, config: &HostConfig) -> Checkpoint {
        self.unsaved.begin_checkpoint();
        let buffer = std::mem::take(&mut self.spare_buffer);
        let save = || self.world.checkpoint_unsealed(&self.kept_answers.0, buffer);
        let bytes = (!self.record.ephemeral).then(|| config.run(self.is_large(), save));
        Checkpoint { record: describe(&self.world, self.record.clone()), bytes }
    }

    /// A save that is not yet sealed, and the tick after its last. With a lease other than 0, only under that lease.
    pub fn export(&self, lease: u64) -> Result<(Vec<u8>, u64)> {
        if ![0, self.record.lease].contains(&lease) {
            return Err(StoreError::superseded(&self.record.name).into());
        }
        Ok((self.world.save_unsealed(Vec::new()), self.world.latest_tick() + 1))
    }

    pub fn info(&self, connected: bool) -> WorldInfo {
        let present = stored_world_info(describe(&self.world, self.record.clone()));
        WorldInfo { durable_tick: self.durable_tick(), connected, ..present }
    }

    pub(super) fn opened(&self, open: &proto::Open, config: &HostConfig) -> proto::Opened {
        let opened = config.run(open.list_agents && self.is_large(), || reply::opened(&self.world, open));
        let WorldRecord { ephemeral, epoch, .. } = self.record;
        proto::Opened { durable_tick: self.durable_tick(), ephemeral, epoch, ..opened }
    }
}

/// Brings a record up to the world's present.
pub fn describe(world: &World, record: WorldRecord) -> WorldRecord {
    WorldRecord {
        tick: world.latest_tick(),
        tick_rate: world.tick_rate(),
        agents: world.agent_count() as u64,
        plans: world.plans().map(|plan| (plan.plan.name().to_owned(), plan.version)).collect(),
        ..record
    }
}

/// A world as the store has it.
pub fn stored_world_info(record: WorldRecord) -> WorldInfo {
    WorldInfo {
        name: record.name,
        tick: record.tick,
        durable_tick: if record.ephemeral { 0 } else { record.tick },
        agent_count: record.agents,
        tick_rate: record.tick_rate,
        ephemeral: record.ephemeral,
        connected: false,
        pulse: None,
        plans: reply::versions(record.plans),
    }
}

/// The world that a record and its checkpoint describe, with its share of the memory budget.
///
/// A checkpoint that is damaged or from a later release is refused here; `engine/snapshot/envelope.rs` tells which.
pub fn restore(config: &HostConfig, record: WorldRecord, start: &Start) -> Result<HostedWorld> {
    let (mut memory, mut kept_answers) = (config.memory.empty_share(), KeptAnswers::default());
    let world = match start {
        Start::Checkpoint(bytes) => {
            config.memory.reserve(&mut memory, bytes.len())?;
            let world = read_checkpoint(config, &record, bytes, &mut kept_answers)?;
            config.memory.reserve(&mut memory, world.most_bytes() + kept_answers.bytes())?;
            world
        }
        _ => World::new(record.seed, record.tick_rate),
    };
    let record = WorldRecord { tick_rate: world.tick_rate(), ..record };
    let unsaved = Unsaved::default();
    Ok(HostedWorld { world, record, kept_answers, unsaved, memory, inherited_tick: 0, spare_buffer: Vec::new() })
}

fn read_checkpoint(config: &HostConfig, record: &WorldRecord, bytes: &[u8], kept: &mut KeptAnswers) -> Result<World> {
    let world = read_saved_world(bytes).and_then(|saved| {
        kept.0 = saved.answers.iter().map(|(tick, reply)| (*tick, reply.to_vec())).collect();
        let plans = saved.plans.iter().map(|plan| {
            let shared =
                config.plans.cached(&plan.name, plan.version).filter(|it| it.plan.source.has_texts_of(&plan.source));
            shared.map_or_else(|| plan.compile().inspect(|own| config.plans.vouch_for(own)), Ok)
        });
        let plans = plans.collect::<std::result::Result<_, _>>()?;
        World::restore(saved, plans, usize::MAX)
    });
    world.map_err(|error| {
        tracing::error!(world = ?record.name, %error, "cannot load a checkpoint");
        ServerError::UnusableCheckpoint { world: record.name.clone(), error }
    })
}
