//! Finds a world's past, and the memory to work it out in.

use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;

use ergo_proto::v1::{ExplainRequest, ExplainResponse};

use super::context::Context;
use super::long_work::run_long;
use super::settings::Settings;
use super::worlds;
use crate::engine::{Camera, World, trace};
use crate::hindsight::{self, Stretch};
use crate::plan::Plan;
use crate::server::error::{Result, ServerError};
use crate::server::share::Share;

/// What is kept now. Of a recording, that is a minute which has this tick, or else the one that is being played.
pub async fn stretch(context: &Arc<Context>, world: &str, around: Option<u64>) -> Result<Stretch> {
    let Some(recorded) = context.holds.recording_of(world) else { return worlds::history(context, world).await };
    let (length, (start, end)) =
        (Settings::USUAL_HISTORY.as_secs() * u64::from(recorded.tick_rate), recorded.ticks.clone().into_inner());
    let around = around.or(context.worlds.info(world).map(|info| info.tick)).unwrap_or(start);
    let last = around.saturating_add(length / 2).max(start + length).min(end);
    let (ticks, max_bytes) = (last.saturating_sub(length).max(start)..=last, context.settings.max_history_bytes.0);
    let file = File::open(&recorded.path).map_err(ServerError::RecordingGone)?;
    context.back_room.run(move |_| Ok(Stretch::from_recording(BufReader::new(file), ticks, max_bytes)?)).await
}

/// Room in `max_memory_bytes` for a copy of the stretch's world, and with a substitute for a second.
pub fn reserve(context: &Context, stretch: &Stretch, substitute: Option<&Plan>) -> Result<Share> {
    let ((bytes, agents), mut share) = (stretch.world_size(), context.hosts.memory.empty_share());
    let second = substitute.map_or(0, |plan| bytes + World::most_bytes_for(plan, agents));
    context.hosts.memory.reserve(&mut share, bytes + second).map(|()| share)
}

/// For a request that wants more than the latest state of an agent that it has the id of.
pub async fn explain(context: &Arc<Context>, request: ExplainRequest) -> Result<ExplainResponse> {
    let ExplainRequest { world, agent, tick, label, with_steps } = request;
    let (kept, is_recording) =
        (stretch(context, &world, Some(tick).filter(|it| *it > 0)).await, context.holds.recording_of(&world).is_some());
    let reserved = kept.and_then(|stretch| Ok((reserve(context, &stretch, None)?, stretch)));
    let mut explanation = match reserved {
        Ok((room, stretch)) if tick > 0 || (with_steps && !is_recording) => {
            let tick = if tick == 0 { stretch.last() } else { tick };
            let explain = move |is_wanted: hindsight::IsWanted| {
                let _room = room;
                Ok(hindsight::explain_at(&stretch, tick, (agent, &label), is_wanted)?.0)
            };
            context.back_room.run(explain).await?
        }
        kept => {
            let now = explain_now(context, &world, agent, label).await;
            match kept {
                Err(why_not) if tick > 0 && !now.as_ref().is_ok_and(|now| now.tick == tick) => return Err(why_not),
                _ => now?,
            }
        }
    };
    explanation.steps.retain(|_| with_steps);
    Ok(explanation)
}

async fn explain_now(context: &Arc<Context>, name: &str, mut agent: u64, label: String) -> Result<ExplainResponse> {
    if !label.is_empty() {
        let (directory, tick) = worlds::visit(context, name, |world| (world.directory(), world.latest_tick())).await?;
        agent = run_long(|| hindsight::agent_labelled(&directory, &label, tick))?;
    }
    let look =
        move |world: &World| trace(&world.directory(), agent).zip(Camera::too_late(world).close_up(world, agent));
    let seen = worlds::visit(context, name, look).await?;
    let (trace, close_up) = seen.ok_or_else(|| ServerError::NoAgent { world: name.to_owned(), agent })?;
    Ok(run_long(|| hindsight::explain_now(agent, &trace, &close_up))?)
}
