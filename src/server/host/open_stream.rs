//! The stream that drives a world: its frames, and the plans that they need.

use std::collections::VecDeque;

use ergo_proto::v1::{self as proto, run_response::Response};

use super::config::{HostConfig, Uptime};
use super::hosted_world::HostedWorld;
use super::messages::{Effect, StreamId};
use super::pending_frame::PendingFrame;
use crate::engine::{Frame, RejectReason, Rejected, World};
use crate::protocol::{Refusal, StreamState, read_frame};
use crate::server::allowance::Allowance;
use crate::server::error::{Result, ServerError};
use crate::server::share::Share;
use crate::store::Versions;

/// Rows and signals of this size take about a millisecond.
const LARGE_REQUEST: usize = 512 << 10;
/// What a client that does not say is taken to keep: the default of every released one.
const USUAL_LOG_BYTES: u64 = 256 << 20;

pub struct OpenStream {
    pub id: StreamId,
    pub phase: Phase,
    pub state: StreamState,
    allowance: Allowance,
    /// Its part of the token's quota.
    agents: Share,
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
    pub fn new(
        id: StreamId,
        (open, allowance): (proto::Open, Allowance),
        world: &World,
        config: &HostConfig,
    ) -> Result<OpenStream> {
        let (mut state, mut agents) = (StreamState::new(open, config.limits), allowance.no_agents());
        state.rows = Some(Vec::new());
        allowance.count_agents(&mut agents, world.agent_count())?;
        Ok(OpenStream { id, phase: Phase::Opening, state, allowance, agents, newer_plans_as_of: None })
    }

    /// Whether the game may have had this frame's answer already, so that rejecting it would end its world.
    fn may_be_replay(&self, frame: &Frame) -> bool {
        let open = &self.state.open;
        match open.replay {
            Some(replay) => (1..=replay.answered_tick).contains(&frame.tick),
            None => open.mode() == proto::OpenMode::Resume,
        }
    }

    /// Replies to a request, or asks for its plans. An error ends the stream.
    pub fn answer(
        &mut self,
        hosted: &mut HostedWorld,
        (mut pending, now): (PendingFrame, Uptime),
        config: &HostConfig,
        effects: &mut VecDeque<Effect>,
    ) -> Result<()> {
        let request = pending.request.clone();
        // Arrays are not read here, so it takes a far larger request to be slow.
        let is_slow_to_read = request.len() > 4 * LARGE_REQUEST;
        let frame = config.run(is_slow_to_read, || read_frame(&request, &[], config.limits.max_message_entries))?;
        if let Some(mut decisions) = frame.as_ref().ok().and_then(|frame| hosted.kept_answers.find(frame.tick)) {
            decisions.durable_tick = hosted.durable_tick();
            effects.push_back(Effect::Reply(self.id, Response::Decisions(decisions), Vec::new()));
            return Ok(());
        }
        let frame = frame.and_then(|frame| self.check_plans(&hosted.world, &frame).map(|()| frame));
        let may_be_replay = frame.as_ref().is_ok_and(|frame| self.may_be_replay(frame));
        let missing = frame.as_ref().map(|frame| pending.gather(hosted.world.plans_wanted(frame), config));
        if let Some(missing) = missing.ok().filter(|missing| !missing.is_empty()) {
            let versions = if may_be_replay { Versions::RetiredToo } else { Versions::Present };
            effects.push_back(Effect::Fetch(self.id, missing, versions));
            self.phase = Phase::AwaitingPlans(pending);
            return Ok(());
        }

        let find = |name: &str, version| pending.find(name, version);
        let agents = hosted.world.agent_count() + frame.as_ref().map_or(0, |frame| frame.spawn_count());
        let mut response = config.run(request.len() > LARGE_REQUEST || agents > HostConfig::LARGE_WORLD, || {
            if let Ok(frame) = &frame {
                hosted.kept_answers.prepare_for(frame, &hosted.world, self.state.form);
            }
            let reserve = |agents, bytes: usize| {
                let counted = self.allowance.count_agents(&mut self.agents, agents);
                counted.map_err(|error| if may_be_replay { Refusal::NoRoom(error) } else { over_limit(error.to_string()) })?;
                let budget = config.memory.limit;
                if bytes > budget {
                    return Err(over_limit(format!(
                        "the world would need {bytes} bytes, more than the server's whole budget of {budget} (max_memory_bytes)"
                    )));
                }
                config.memory.reserve(&mut hosted.memory, bytes + hosted.kept_answers.bytes()).map_err(Refusal::NoRoom)
            };
            self.state.answer(&mut hosted.world, &frame, find, reserve)
        })?;
        self.allowance.count_agents(&mut self.agents, hosted.world.agent_count())?;
        if let Response::Decisions(decisions) = &mut response {
            decisions.durable_tick = hosted.durable_tick();
            if !decisions.retry {
                hosted.unsaved.note_tick(request.len(), now);
                effects.push_back(Effect::Ticked { request: request.clone(), plans: pending.into_plans() });
            }
            if !decisions.plans.is_empty() {
                self.newer_plans_as_of = None;
            }
            self.list_newer_plans(&hosted.world, config);
            self.state.add_newer_plans(decisions);
        }
        effects.push_back(Effect::Reply(self.id, response, self.state.rows.replace(Vec::new()).unwrap_or_default()));
        Ok(())
    }

    fn check_plans(&self, world: &World, frame: &Frame) -> std::result::Result<(), Rejected> {
        if self.allowance.plans.0.is_none() {
            return Ok(());
        }
        let checked = world.plans_wanted(frame).try_for_each(|(name, _)| self.allowance.check_plan(name));
        checked.map_err(|error| Rejected::new(RejectReason::NoSuchPlan, error.to_string()))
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

/// Whether another replica could go on from the world's checkpoint, with the frames that this client has kept.
pub fn can_move(hosted: &HostedWorld, open: &proto::Open) -> bool {
    let log_bytes = open.replay.map_or(USUAL_LOG_BYTES, |replay| replay.log_bytes);
    !hosted.record.ephemeral && hosted.unsaved.bytes() as u64 <= log_bytes
}

fn over_limit(message: String) -> Refusal<ServerError> {
    Refusal::Frame(Rejected::new(RejectReason::OverLimit, message))
}
