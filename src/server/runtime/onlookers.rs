//! All that follows a world in memory without affecting it: metrics, its pulse, its recording, its history and its
//! watchers.

use std::sync::Arc;
use std::time::Instant;

use ergo_proto::v1::{RejectReason, run_response::Response};

use super::context::Context;
use super::history::History;
use super::pulse::Pulse;
use super::recorder::Recorder;
use super::watch::Watcher;
use crate::engine::Camera;
use crate::protocol::recording::PastTick;
use crate::protocol::reply;
use crate::server::error::{Result, ServerError};
use crate::server::host::HostedWorld;
use crate::server::share::Share;

pub struct Onlookers {
    pub pulse: Arc<Pulse>,
    recorder: Option<Recorder>,
    pub history: Option<History>,
    watchers: Vec<Watcher>,
    camera: Arc<Camera>,
    has_met_a_limit: bool,
    agents: Share,
    _world: Share,
}

impl Onlookers {
    pub fn new(context: &Context, hosted: &HostedWorld) -> Onlookers {
        Onlookers {
            pulse: Arc::default(),
            recorder: Recorder::start(context, hosted),
            history: History::start(context, hosted),
            watchers: Vec::new(),
            camera: Camera::follow(&hosted.world, Vec::new()),
            has_met_a_limit: false,
            agents: Share::new(&context.metrics.agents, hosted.world.agent_count()),
            _world: Share::new(&context.metrics.worlds, 1),
        }
    }

    /// Before the tick's reply goes out.
    pub fn note_tick(&mut self, context: &Context, hosted: &HostedWorld, tick: PastTick) {
        let (decisions, agents) = (hosted.world.latest_decisions(), hosted.world.agent_count());
        tracing::trace!(world = ?hosted.record.name, tick = decisions.tick(), "ticked");
        self.agents.set(agents);
        context.metrics.agent_ticks.inc_by(agents as u64);
        context.metrics.switches.inc_by(decisions.switches());
        for (kind, count) in decisions.problem_counts().filter(|(_, count)| *count > 0) {
            context.metrics.count_problems(reply::problem_kind(kind), count.into());
        }
        if let Some(recorder) = &self.recorder
            && !context.hosts.run(hosted.is_large(), || recorder.note_tick(&hosted.world, &tick))
        {
            self.recorder = None;
        }
        if let Some(history) = &mut self.history {
            history.note_tick(tick);
        }
    }

    pub fn note_reply(&mut self, context: &Context, hosted: &HostedWorld, response: &Response, request_came: Instant) {
        match response {
            Response::Opened(_) => {}
            Response::Decisions(decisions) => {
                let took = request_came.elapsed();
                context.metrics.tick_seconds.observe(took.as_secs_f64());
                self.pulse.note_tick(request_came, took, decisions);
            }
            Response::Rejected(rejected) => {
                let (world, reason) = (&hosted.record.name, &rejected.message);
                // A limit is the operator's to raise, and the rest is the game's to mend. A game may repeat it on every tick.
                if rejected.reason() == RejectReason::OverLimit && !std::mem::replace(&mut self.has_met_a_limit, true) {
                    tracing::warn!(?world, ?reason, "rejected a frame");
                } else {
                    tracing::debug!(?world, ?reason, "rejected a frame");
                }
                context.metrics.count_rejections(rejected.reason(), 1);
                self.pulse.note_rejection(rejected);
            }
        }
    }

    pub fn add_watcher(&mut self, hosted: &HostedWorld, mut watcher: Watcher, limit: usize) -> Result<()> {
        self.watchers.retain(|watcher| !watcher.has_ended());
        if self.watchers.len() >= limit {
            return Err(ServerError::TooManyWatchers(limit));
        }
        if hosted.world.explain(watcher.agent).is_none() {
            return Err(ServerError::NoAgent { world: hosted.record.name.clone(), agent: watcher.agent });
        }
        watcher.send_sighting(hosted, &self.camera);
        self.watchers.push(watcher);
        self.aim_camera(hosted);
        Ok(())
    }

    /// After the tick's reply has gone out.
    pub fn follow_up(&mut self, context: &Context, hosted: &HostedWorld) {
        for watcher in &mut self.watchers {
            watcher.send_sighting(hosted, &self.camera);
        }
        self.watchers.retain(|watcher| !watcher.has_ended());
        self.aim_camera(hosted);
        if let Some(history) = &mut self.history {
            history.tidy(context, hosted);
        }
    }

    fn aim_camera(&mut self, hosted: &HostedWorld) {
        let agents = self.watchers.iter().filter(|watcher| watcher.wants_close_ups).map(|watcher| watcher.agent);
        if !agents.clone().eq(self.camera.agents().iter().copied()) {
            self.camera = Camera::follow(&hosted.world, agents.collect());
        }
    }
}
