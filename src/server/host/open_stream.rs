//! The stream that drives a world: its frames, and the plans that they need.

use std::collections::VecDeque;

use ergo_proto::v1::{self as proto, run_response::Response};

use super::config::HostConfig;
use super::hosted_world::HostedWorld;
use super::messages::{Effect, StreamId};
use super::pending_frame::PendingFrame;
use crate::engine::World;
use crate::protocol::{StreamState, read_frame};
use crate::server::error::Result;

/// Rows and signals of this size take about a millisecond.
const LARGE_REQUEST: usize = 512 << 10;

pub struct OpenStream {
    pub id: StreamId,
    pub phase: Phase,
    pub state: StreamState,
    /// The generation of the plans in memory that its list of newer plans was made from.
    newer_plans_as_of: Option<u64>,
}

pub enum Phase {
    /// It has not been sent its `Opened`.
    Opening,
    Playing,
    /// This frame needs a plan that is not in memory.
    AwaitingPlans(PendingFrame),
    Closing,
}

impl OpenStream {
    pub fn new(id: StreamId, open: proto::Open, config: &HostConfig) -> OpenStream {
        let state = StreamState::new(open, config.limits);
        OpenStream { id, phase: Phase::Opening, state, newer_plans_as_of: None }
    }

    /// Replies to a request, or asks for its plans. An error ends the stream.
    pub fn answer(
        &mut self,
        hosted: &mut HostedWorld,
        mut pending: PendingFrame,
        config: &HostConfig,
        effects: &mut VecDeque<Effect>,
    ) -> Result<()> {
        let request = pending.request.clone();
        // Arrays are not read here, so it takes a far larger request to be slow.
        let is_slow_to_read = request.len() > 4 * LARGE_REQUEST;
        let frame = config.run(is_slow_to_read, || read_frame(&request, &[], config.limits.max_message_entries))?;
        if let Some(mut decisions) = frame.as_ref().ok().and_then(|frame| hosted.kept_answers.find(frame.tick)) {
            decisions.durable_tick = hosted.durable_tick();
            effects.push_back(Effect::Reply(self.id, Response::Decisions(decisions)));
            return Ok(());
        }
        let missing = frame.as_ref().map(|frame| pending.gather(hosted.world.plans_wanted(frame), config));
        if let Some(missing) = missing.ok().filter(|missing| !missing.is_empty()) {
            effects.push_back(Effect::Fetch(self.id, missing));
            self.phase = Phase::AwaitingPlans(pending);
            return Ok(());
        }

        let find = |name: &str, version| pending.find(name, version);
        let agents = hosted.world.agent_count() + frame.as_ref().map_or(0, |frame| frame.spawn_count());
        let mut response = config.run(request.len() > LARGE_REQUEST || agents > HostConfig::LARGE_WORLD, || {
            if let Ok(frame) = &frame {
                hosted.kept_answers.prepare_for(frame, &hosted.world, self.state.form);
            }
            let reserve = |bytes| config.memory.reserve(&mut hosted.memory, bytes + hosted.kept_answers.bytes());
            self.state.answer(&mut hosted.world, &frame, find, reserve)
        })?;
        if let Response::Decisions(decisions) = &mut response {
            decisions.durable_tick = hosted.durable_tick();
            if !decisions.retry {
                let has_newer_fields = frame.is_ok_and(|frame| frame.has_newer_fields);
                effects.push_back(Effect::Ticked {
                    request: request.clone(),
                    has_newer_fields,
                    plans: pending.into_plans(),
                });
            }
            if !decisions.plans.is_empty() {
                self.newer_plans_as_of = None;
            }
            self.list_newer_plans(&hosted.world, config);
            self.state.add_newer_plans(decisions);
        }
        effects.push_back(Effect::Reply(self.id, response));
        Ok(())
    }

    fn list_newer_plans(&mut self, world: &World, config: &HostConfig) {
        let generation = config.plans.generation();
        if self.newer_plans_as_of.replace(generation) == Some(generation) {
            return;
        }
        self.state.forget_newer_plans();
        for used in world.plans() {
            let name = used.plan.name();
            if let Some(latest) = config.plans.latest(name).filter(|latest| *latest > used.version) {
                self.state.note_newer_plan(name, latest, config.plans.cached(name, latest).as_ref());
            }
        }
    }
}
