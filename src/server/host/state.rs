//! What a host holds, and the small steps on its stream and its next checkpoint that the rest is made of.

use std::collections::VecDeque;
use std::sync::Arc;

use ergo_proto::v1::{self as proto, run_response::Response};

use super::config::{HostConfig, Uptime};
use super::hosted_world::HostedWorld;
use super::messages::{Call, CallId, Effect, StreamId};
use super::open_stream::{OpenStream, Phase, can_move};
use crate::protocol::OpenMode;
use crate::server::allowance::Allowance;
use crate::server::error::{Result, ServerError};
use crate::store::StoreError;

/// All that one server does about the world of one name, whether or not that is in memory.
pub struct Host {
    pub(super) name: String,
    pub(super) config: Arc<HostConfig>,
    pub(super) hosted: Option<HostedWorld>,
    /// Only while there is a world.
    pub(super) stream: Option<OpenStream>,
    /// These wait for their turn at the store.
    pub(super) errands: VecDeque<Errand>,
    /// What the store call that is out is for.
    pub(super) in_store: Option<InStore>,
    /// When to begin a checkpoint, if there are ticks that are neither saved nor on their way.
    pub(super) save_at: Option<Uptime>,
    /// Checkpoints and errands take turns, so that neither can starve the other.
    pub(super) has_just_saved: bool,
    pub(super) idle_since: Uptime,
    /// Since when the server has been stopping.
    pub(super) draining: Option<Uptime>,
    pub(super) effects: VecDeque<Effect>,
}

/// An `Open`, and what its token allows.
pub(super) type Asker = (proto::Open, Allowance);

pub(super) enum Errand {
    Open { stream: StreamId, asker: Asker, mode: OpenMode, has_waited_for_a_checkpoint: bool },
    Call(CallId, Call),
}

pub(super) enum InStore {
    Checkpoint { tick: u64, is_last: bool },
    Open(StreamId, Asker),
    Call(CallId),
    Expiry,
}

impl Host {
    pub fn new(name: String, config: Arc<HostConfig>) -> Host {
        Host {
            name,
            config,
            hosted: None,
            stream: None,
            errands: VecDeque::new(),
            in_store: None,
            save_at: None,
            has_just_saved: false,
            idle_since: Uptime::ZERO,
            draining: None,
            effects: VecDeque::new(),
        }
    }

    pub fn hosted(&self) -> Option<&HostedWorld> {
        self.hosted.as_ref()
    }

    pub fn open_stream(&self) -> Option<StreamId> {
        self.stream.as_ref().map(|stream| stream.id)
    }

    /// Whether the open stream's next request can be answered now.
    pub fn takes_requests(&self) -> bool {
        self.draining.is_none() && self.stream.as_ref().is_some_and(|stream| matches!(stream.phase, Phase::Playing))
    }

    /// It holds nothing and owes nothing, and can be thrown away.
    pub fn is_finished(&self) -> bool {
        self.hosted.is_none() && self.in_store.is_none() && self.errands.is_empty()
    }

    /// When the world leaves memory, if no stream comes first.
    pub(super) fn leaving_at(&self) -> Option<Uptime> {
        (self.hosted.is_some() && self.stream.is_none()).then(|| self.idle_since + self.config.idle_timeout)
    }

    /// For a world that is in memory, and has no stream.
    pub(super) fn begin_stream(&mut self, id: StreamId, asker: Asker, now: Uptime) {
        let Some(hosted) = &self.hosted else { return };
        let belongs_elsewhere = self.config.contact().is_cut_off() && can_move(hosted, &asker.0);
        match if belongs_elsewhere {
            Err(ServerError::CutOff)
        } else {
            OpenStream::new(id, asker, &hosted.world, &self.config)
        } {
            Ok(stream) => self.stream = Some(stream),
            Err(error) => self.effects.push_back(Effect::End(id, Err(error))),
        }
        self.idle_since = now;
        self.move_stream_on(now);
    }

    /// Opens or closes the stream, if the checkpoint that it waits for is durable.
    pub(super) fn move_stream_on(&mut self, now: Uptime) {
        let (Some(stream), Some(hosted)) = (&mut self.stream, &self.hosted) else { return };
        match stream.phase {
            Phase::Opening if hosted.record.tick < hosted.inherited_tick => self.save_soon(now),
            Phase::Opening => {
                let opened = hosted.opened(&stream.state.open, &self.config);
                tracing::debug!(world = ?self.name, tick = opened.tick, "opened a world");
                stream.phase = Phase::Playing;
                self.effects.push_back(Effect::Reply(stream.id, Response::Opened(opened), Vec::new()));
            }
            Phase::Closing if hosted.is_saved() || hosted.record.ephemeral => self.end_stream(Ok(()), now),
            Phase::Closing | Phase::Playing | Phase::AwaitingPlans(_) => {}
        }
    }

    /// How the open stream ends, now that the world is under this lease or is gone.
    pub(super) fn ending_under(&self, lease: Option<u64>) -> ServerError {
        if self.hosted.as_ref().is_some_and(|hosted| Some(hosted.record.lease) == lease) {
            ServerError::Reopened
        } else {
            StoreError::superseded(&self.name).into()
        }
    }

    pub(super) fn end_stream(&mut self, ending: Result<()>, now: Uptime) {
        if let Some(stream) = self.stream.take() {
            let reason = || ending.as_ref().map_or_else(ToString::to_string, |()| "closed".to_owned());
            tracing::debug!(world = ?self.name, reason = ?reason(), "a stream ended");
            self.idle_since = now;
            if let Some(hosted) = &mut self.hosted {
                hosted.spare_buffer = Vec::new();
            }
            self.effects.push_back(Effect::End(stream.id, ending));
        }
    }

    pub(super) fn unload(&mut self, ending: ServerError, now: Uptime) {
        (self.hosted, self.save_at) = (None, None);
        self.end_stream(Err(ending), now);
    }

    pub(super) fn schedule_checkpoint(&mut self, now: Uptime) {
        let Some(hosted) = &self.hosted else { return };
        let has_more = match self.in_store {
            Some(InStore::Checkpoint { .. }) => hosted.unsaved.has_any_after_the_checkpoint(),
            _ => !hosted.is_saved(),
        };
        if self.save_at.is_none() && has_more {
            self.save_at = Some(self.config.next_checkpoint(now) + self.config.wait_for_a_frame());
        }
    }

    /// Brings the next checkpoint forward, if there is anything for it to save.
    pub(super) fn save_soon(&mut self, now: Uptime) {
        self.save_at = self.save_at.map(|at| at.min(now));
    }
}
