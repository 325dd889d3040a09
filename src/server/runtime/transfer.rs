//! Saved worlds, out and in.

use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::v1::{ExportWorldResponse, ImportWorldRequest, WorldInfo};
use tokio_stream::{Stream, StreamExt};

use super::context::Context;
use super::long_work::run_long;
use super::worlds::{call, visit_hosted};
use crate::engine::{LoadError, SavedPlan, VersionedPlan, World, read_saved_world, seal};
use crate::plan::Plan;
use crate::server::allowance::Allowance;
use crate::server::error::{Result, ServerError};
use crate::server::host::{Call, describe, stored_world_info};
use crate::server::share::Share;
use crate::store::{Checkpoint, Origin, StoreError, WorldRecord};

const CHUNK_BYTES: usize = 1 << 20;

/// With a lease other than 0, only under that lease.
pub async fn export(
    context: &Arc<Context>,
    name: &str,
    lease: u64,
) -> Result<impl Iterator<Item = ExportWorldResponse> + use<>> {
    let slot = context.stream_slot()?;
    let (mut saved, next_tick) = visit_hosted(context, name, move |hosted| hosted.export(lease)).await??;
    run_long(|| seal(&mut saved));
    let mut memory = context.hosts.memory.empty_share();
    context.hosts.memory.reserve(&mut memory, saved.len())?;
    let chunk_bytes = CHUNK_BYTES.min(context.settings.max_message_bytes.0 / 2);
    let mut rest = Bytes::from(saved);
    Ok(std::iter::from_fn(move || {
        let _held_until_the_end = (&slot, &memory);
        (!rest.is_empty()).then(|| ExportWorldResponse { chunk: rest.split_to(rest.len().min(chunk_bytes)), next_tick })
    }))
}

pub async fn import(
    context: &Arc<Context>,
    mut parts: impl Stream<Item = Result<ImportWorldRequest>> + Unpin,
    allowance: &Allowance,
    may_add_plans: bool,
) -> Result<WorldInfo> {
    let _slot = context.stream_slot()?;
    let mut memory = context.hosts.memory.empty_share();
    let heading = next_part(context, &mut parts).await?.unwrap_or_default();
    context.check_world_name(&heading.world)?;
    allowance.check_world(&heading.world)?;
    let mut bytes = heading.chunk.to_vec();
    while let Some(part) = next_part(context, &mut parts).await? {
        context.hosts.memory.reserve(&mut memory, bytes.len() + part.chunk.len())?;
        bytes.extend_from_slice(&part.chunk);
    }
    if !heading.replace && context.store.world(&heading.world).await?.is_some() {
        return Err(StoreError::world_exists(&heading.world).into());
    }

    // All of it is checked before any plan is stored, so that a bad file changes nothing.
    let mut world = run_long(|| read(context, &bytes, &mut memory))?;
    let mut stored_plans = Vec::new();
    for plan in world.plans() {
        allowance.check_plan(plan.plan.name())?;
        let stored = context.plans.find_text(plan).await?;
        if stored.is_none() && !may_add_plans {
            return Err(ServerError::SaveBringsPlan(plan.plan.name().to_owned()));
        }
        stored_plans.push(stored);
    }
    let mut versions = Vec::new();
    for (plan, stored) in world.plans().zip(stored_plans) {
        versions.push(match stored {
            Some(stored) => stored.version,
            None => context.plans.put(plan.plan.clone(), Origin::SavedWorld).await?,
        });
    }
    world.renumber_plans(versions);

    let record = describe(&world, WorldRecord { name: heading.world.clone(), ..WorldRecord::default() });
    let checkpoint = Checkpoint { record: record.clone(), bytes: Some(run_long(move || world.save())) };
    call(context, &heading.world, Call::Import { checkpoint, replace: heading.replace }).await?;
    Ok(stored_world_info(record))
}

async fn next_part(
    context: &Context,
    parts: &mut (impl Stream<Item = Result<ImportWorldRequest>> + Unpin),
) -> Result<Option<ImportWorldRequest>> {
    let wait = context.settings.read_timeout.0;
    let part = context.draining.run_until_cancelled(tokio::time::timeout(wait, parts.next())).await;
    part.ok_or(ServerError::ShuttingDown)?.map_err(|_| ServerError::ChunkTimeout(wait))?.transpose()
}

fn read(context: &Context, bytes: &[u8], memory: &mut Share) -> Result<World> {
    let (settings, budget) = (&context.settings, &context.hosts.memory);
    let unusable = |error| match error {
        LoadError::TooLarge => ServerError::OutOfMemory(budget.limit),
        error => ServerError::UnusableSave(error),
    };
    let saved = read_saved_world(bytes).map_err(unusable)?;
    if saved.plans.len() > settings.max_plans.0 {
        return Err(ServerError::SaveHasTooManyPlans(settings.max_plans.0));
    }
    let compile = |plan: &SavedPlan| {
        let compiled = Plan::from_source(&plan.source, &settings.plan_limits())?;
        Ok(VersionedPlan { plan: Arc::new(compiled), version: plan.version })
    };
    let plans = saved.plans.iter().map(compile).collect::<Result<_>>()?;
    let world = World::restore(saved, plans, budget.room()).map_err(unusable)?;
    budget.reserve(memory, bytes.len() + world.most_bytes())?;
    if world.agent_count() > settings.max_agents.0 {
        return Err(ServerError::SaveHasTooManyAgents(settings.max_agents.0));
    }
    Ok(world)
}
