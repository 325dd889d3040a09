//! The stream that drives a world: its frames, and the plans that they need.

use std::collections::VecDeque;
use std::time::Duration;

use ergo_proto::v1::{self as proto, run_response::Response};

use super::config::{HostConfig, Uptime};
use super::hosted_world::HostedWorld;
use super::messages::{Effect, Fetch, StreamId};
use super::pending_frame::PendingFrame;
use crate::engine::World;
use crate::protocol::{StreamState, read_frame};
use crate::server::error::Result;

/// Rows and signals of this size take about a millisecond.
const LARGE_REQUEST: usize = 512 << 10;
/// How soon the store is asked again for a newer plan that it did not give.
const FETCH_AGAIN_AFTER: Duration = Duration::from_secs(1);

pub struct OpenStream {
    pub id: StreamId,
    pub phase: Phase,
    pub state: StreamState,
    newer_plans: NewerPlans,
}

pub enum Phase {
    /// It has not been sent its `Opened`.
    Opening,
    Playing,
    /// This frame needs a plan that is not in memory.
    AwaitingPlans(PendingFrame),
    Closing,
}

/// How fresh the stream's list of newer plans is.
#[derive(Clone, Copy, Default)]
struct NewerPlans {
    /// The generation of the plans in memory that it was made from.
    as_of: Option<u64>,
    is_fetching: bool,
    /// The last fetch did not bring them all, and is not repeated before this.
    fetch_again_at: Option<Uptime>,
}

impl OpenStream {
    pub fn new(id: StreamId, open: proto::Open, config: &HostConfig) -> OpenStream {
        let state = StreamState::new(open, config.limits);
        OpenStream { id, phase: Phase::Opening, state, newer_plans: NewerPlans::default() }
    }

    /// Replies to a request, or asks for its plans. An error ends the stream.
    pub fn answer(
        &mut self,
        hosted: &mut HostedWorld,
        mut pending: PendingFrame,
        config: &HostConfig,
        now: Uptime,
        effects: &mut VecDeque<Effect>,
    ) -> Result<()> {
        let request = pending.request.clone();
        // Arrays are not read here, so it takes a far larger request to be slow.
        let is_slow_to_read = request.len() > 4 * LARGE_REQUEST;
        let frame = config.run(is_slow_to_read, || read_frame(&request, config.limits.max_message_entries))?;
        if let Some(mut decisions) = frame.as_ref().ok().and_then(|frame| hosted.kept_answers.find(frame.tick)) {
            decisions.durable_tick = hosted.durable_tick();
            effects.push_back(Effect::Reply(self.id, Response::Decisions(decisions)));
            return Ok(());
        }
        let missing = frame.as_ref().map(|frame| pending.gather(hosted.world.plans_wanted(frame), config));
        if let Some(missing) = missing.ok().filter(|missing| !missing.is_empty()) {
            effects.push_back(Effect::Fetch(self.id, Fetch::ForFrame, missing));
            self.phase = Phase::AwaitingPlans(pending);
            return Ok(());
        }

        let find = |name: &str, version| pending.find(name, version);
        let agents = hosted.world.agent_count() + frame.as_ref().map_or(0, |frame| frame.spawn_count());
        let mut response = config.run(request.len() > LARGE_REQUEST || agents > HostConfig::LARGE_WORLD, || {
            if let Ok(frame) = &frame {
                hosted.kept_answers.prepare_for(frame, &hosted.world, self.state.open.changes_only);
            }
            let reserve = |bytes| config.memory.reserve(&mut hosted.memory, bytes + hosted.kept_answers.bytes());
            self.state.answer(&mut hosted.world, &frame, find, reserve)
        })?;
        if let Response::Decisions(decisions) = &mut response {
            decisions.durable_tick = hosted.durable_tick();
            if !decisions.retry {
                effects.push_back(Effect::Ticked { request: request.clone(), plans: pending.into_plans() });
            }
            if !decisions.plans.is_empty() {
                self.newer_plans.as_of = None;
            }
            effects.extend(self.list_newer_plans(&hosted.world, config, now));
            self.state.add_newer_plans(decisions);
        }
        effects.push_back(Effect::Reply(self.id, response));
        Ok(())
    }

    /// A version that must be described is left out until it is in memory. Returns the fetch that will bring it.
    fn list_newer_plans(&mut self, world: &World, config: &HostConfig, now: Uptime) -> Option<Effect> {
        let (newer, generation) = (&mut self.newer_plans, Some(config.plans.generation()));
        let is_time_to_fetch_again = newer.fetch_again_at.take_if(|at| *at <= now).is_some();
        if std::mem::replace(&mut newer.as_of, generation) == generation && !is_time_to_fetch_again {
            return None;
        }
        self.state.forget_newer_plans();
        let mut missing = Vec::new();
        for used in world.plans() {
            let name = used.plan.name();
            let Some(latest) = config.plans.latest(name).filter(|latest| *latest > used.version) else { continue };
            match config.plans.cached(name, latest) {
                None if self.state.open.describe_newer_plans => missing.push((name.to_owned(), latest)),
                plan => self.state.note_newer_plan(name, latest, plan.as_ref()),
            }
        }
        if missing.is_empty() || newer.is_fetching || newer.fetch_again_at.is_some() {
            return None;
        }
        newer.is_fetching = true;
        Some(Effect::Fetch(self.id, Fetch::ToDescribe, missing))
    }

    /// Whatever that fetch found is in memory now.
    pub fn note_newer_plans_fetched(&mut self, now: Uptime) {
        self.newer_plans =
            NewerPlans { as_of: None, is_fetching: false, fetch_again_at: Some(now + FETCH_AGAIN_AFTER) };
    }
}
