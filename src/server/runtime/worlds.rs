//! The calls that are about one world. Each goes to that world's task, or else reads its checkpoint.

use std::sync::Arc;

use ergo_proto::outbound::Outbound;
use ergo_proto::v1 as proto;
use tokio::sync::oneshot;

use super::context::Context;
use super::long_work::run_long;
use super::registry::Command;
use super::reply_stream::ReplyStream;
use super::run_stream::{Requests, RunStream};
use super::task;
use super::watch::{Sighting, Watcher};
use crate::engine::{self, Camera, World};
use crate::hindsight::Stretch;
use crate::protocol::{inspection, read_open};
use crate::server::allowance::Allowance;
use crate::server::error::{Result, ServerError};
use crate::server::host::{Call, HostConfig, HostedWorld, restore, stored_world_info};
use crate::store::StoreError;

/// Sends under the map's lock, which a task takes to retire, so that no command goes unread.
fn send(context: &Arc<Context>, name: &str, command: Command) {
    let handle = context.worlds.tasks.entry(name.to_owned()).or_insert_with(|| task::spawn(context, name));
    _ = handle.commands.send(command);
}

async fn ask<T>(context: &Arc<Context>, name: &str, question: impl FnOnce(oneshot::Sender<T>) -> Command) -> Result<T> {
    let (caller, answer) = oneshot::channel();
    send(context, name, question(caller));
    answer.await.map_err(|_| ServerError::TaskEnded)
}

pub async fn call(context: &Arc<Context>, name: &str, call: Call) -> Result<()> {
    ask(context, name, |caller| Command::Call(call, caller)).await?
}

/// Looks at a world between two ticks. One that is not in memory is read from its checkpoint.
pub async fn visit<T: Send + 'static>(
    context: &Arc<Context>,
    name: &str,
    look: impl Fn(&World) -> T + Clone + Send + 'static,
) -> Result<T> {
    visit_hosted(context, name, move |hosted| look(&hosted.world)).await
}

/// As `visit`, with the world's record.
pub(super) async fn visit_hosted<T: Send + 'static>(
    context: &Arc<Context>,
    name: &str,
    look: impl Fn(&HostedWorld) -> T + Clone + Send + 'static,
) -> Result<T> {
    let in_memory = look.clone();
    let question =
        |caller: oneshot::Sender<_>| Command::Visit(Box::new(move |world| _ = caller.send(world.map(in_memory))));
    if let Some(seen) = ask(context, name, question).await? {
        return Ok(seen);
    }
    let (record, start) = context.store.peek(name).await?;
    run_long(|| restore(&context.hosts, record, &start).map(|hosted| look(&hosted)))
}

/// Returns at once: a client may wait for the response's headers before it sends its Open.
pub fn run(context: &Arc<Context>, requests: Requests, allowance: Allowance) -> Result<ReplyStream<Outbound>> {
    let (mut stream, replies) = RunStream::new(requests, context.stream_slot()?, context.settings.read_timeout.0);
    let context = context.clone();
    context.clone().tasks.spawn(async move {
        let open = context.draining.run_until_cancelled(await_open(&context, &mut stream, &allowance)).await;
        match open.unwrap_or(Err(ServerError::ShuttingDown)) {
            Ok(Some(open)) => send(&context, &open.world.clone(), Command::Open(open, allowance, Box::new(stream))),
            ending => stream.end(ending.map(drop)),
        }
    });
    Ok(replies)
}

async fn await_open(context: &Context, stream: &mut RunStream, allowance: &Allowance) -> Result<Option<proto::Open>> {
    let wait = context.settings.open_timeout.0;
    let first = tokio::time::timeout(wait, stream.next_request()).await.map_err(|_| ServerError::OpenTimeout(wait))?;
    let Some(request) = first? else { return Ok(None) };
    let mut open = read_open(&request)?;
    context.check_world_name(&open.world)?;
    allowance.check_world(&open.world)?;
    if open.lease == 0 {
        open.lease = fastrand::u64(1..);
    }
    Ok(Some(open))
}

pub async fn explain(context: &Arc<Context>, name: &str, agent: u64) -> Result<proto::ExplainResponse> {
    let explanation = match context.worlds.directory(name).and_then(|directory| engine::explain(&directory, agent)) {
        // The agent may be on its way in with the frame in hand, so only the task can say no.
        None => visit(context, name, move |world| world.explain(agent)).await?,
        found => found,
    };
    let explanation = explanation.ok_or_else(|| ServerError::NoAgent { world: name.to_owned(), agent })?;
    Ok(inspection::explanation(agent, &explanation))
}

/// Locks one shard at a time, so the world ticks on.
pub async fn survey(context: &Arc<Context>, name: &str) -> Result<proto::SurveyResponse> {
    let (world, directory) = match context.worlds.info(name).zip(context.worlds.directory(name)) {
        Some(in_memory) => in_memory,
        None => {
            let record = context.store.world(name).await?.ok_or_else(|| StoreError::no_world(name))?;
            (stored_world_info(record), visit(context, name, World::directory).await?)
        }
    };
    let survey = context.hosts.run(world.agent_count as usize > HostConfig::LARGE_WORLD, || engine::survey(&directory));
    Ok(inspection::survey(world, &survey))
}

/// A world that is not in memory gives one sample, from its checkpoint.
pub async fn watch(
    context: &Arc<Context>,
    name: &str,
    agent: u64,
    wants_close_ups: bool,
) -> Result<ReplyStream<Sighting>> {
    let (sightings, ending, replies) =
        ReplyStream::new(context.stream_slot()?, Watcher::room(wants_close_ups), ServerError::NotRunning);
    let watcher = Watcher::new(agent, wants_close_ups, sightings.clone(), ending);
    if !ask(context, name, |caller| Command::Watch(watcher, caller)).await?? {
        let sighting =
            visit(context, name, move |world| Sighting::of(world, agent, Some(&Camera::too_late(world)))).await?;
        _ = sightings.try_send(sighting.ok_or_else(|| ServerError::NoAgent { world: name.to_owned(), agent })?);
    }
    Ok(replies)
}

pub(super) async fn history(context: &Arc<Context>, name: &str) -> Result<Stretch> {
    if context.settings.history().is_zero() {
        return Err(ServerError::HistoryIsOff);
    }
    ask(context, name, Command::Recall).await?
}

/// For a world that the store gives another owner, or none: a copy here would answer from the past.
pub async fn drop_if_stale(context: &Arc<Context>, name: &str) {
    if context.worlds.tasks.contains_key(name) {
        _ = call(context, name, Call::Verify).await;
    }
}
