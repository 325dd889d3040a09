//! The state machine itself.

use std::collections::VecDeque;
use std::sync::Arc;

use ergo_proto::v1::{self as proto, run_response::Response};

use super::config::{HostConfig, Uptime};
use super::hosted_world::HostedWorld;
use super::messages::{Call, CallId, Effect, Event, StoreAnswer, StoreCall, StreamId};
use super::open_stream::{OpenStream, Phase};
use super::pending_frame::PendingFrame;
use crate::engine::{VersionedPlan, tick_rate_or_default};
use crate::protocol::{OpenMode, open_mode};
use crate::server::error::{Result, ServerError};
use crate::store::{self, OpenRequest, Saved, Start, StoreError, WorldRecord};

/// All that one server does about the world of one name, whether or not that is in memory.
pub struct Host {
    name: String,
    config: Arc<HostConfig>,
    hosted: Option<HostedWorld>,
    /// Only while there is a world.
    stream: Option<OpenStream>,
    /// These wait for their turn at the store.
    errands: VecDeque<Errand>,
    /// What the store call that is out is for.
    in_store: Option<InStore>,
    /// When to begin a checkpoint, if there are ticks that are neither saved nor on their way.
    save_at: Option<Uptime>,
    /// Checkpoints and errands take turns, so that neither can starve the other.
    has_just_saved: bool,
    idle_since: Uptime,
    is_draining: bool,
    effects: VecDeque<Effect>,
}

enum Errand {
    Open { stream: StreamId, open: proto::Open, mode: OpenMode, has_waited_for_a_checkpoint: bool },
    Call(CallId, Call),
}

enum InStore {
    Checkpoint { tick: u64, is_last: bool },
    Open(StreamId, proto::Open),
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
            is_draining: false,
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
        !self.is_draining && self.stream.as_ref().is_some_and(|stream| matches!(stream.phase, Phase::Playing))
    }

    /// It holds nothing and owes nothing, and can be thrown away.
    pub fn is_finished(&self) -> bool {
        self.hosted.is_none() && self.in_store.is_none() && self.errands.is_empty()
    }

    /// When `poll` will next have something to do, if no event comes first.
    pub fn deadline(&self) -> Option<Uptime> {
        let is_idle = self.hosted.is_some() && self.stream.is_none();
        let leaving = is_idle.then(|| self.idle_since + self.config.idle_timeout);
        self.save_at.or(leaving).filter(|_| self.in_store.is_none())
    }

    /// Call `poll` until it has no more, before the next event.
    pub fn handle(&mut self, event: Event, now: Uptime) {
        match event {
            Event::Open(stream, open) => match open_mode(&open) {
                Ok(mode) => {
                    self.errands.push_back(Errand::Open { stream, open, mode, has_waited_for_a_checkpoint: false })
                }
                Err(error) => self.effects.push_back(Effect::End(stream, Err(error.into()))),
            },
            Event::Request(request) => self.answer(PendingFrame::new(request), now),
            Event::Closing => {
                if let Some(stream) = &mut self.stream {
                    stream.phase = Phase::Closing;
                }
                self.save_soon(now);
                self.move_stream_on(now);
            }
            Event::Broken(stream, error) => self.on_broken(stream, error, now),
            Event::Call(id, call) => self.errands.push_back(Errand::Call(id, call)),
            Event::Stored(answer) => self.on_stored(answer, now),
            Event::Fetched(stream, plans) => self.on_fetched(stream, plans, now),
            Event::Drain => self.is_draining = true,
        }
    }

    /// The next thing to do. A snapshot is taken only once all that came before it has been handed out.
    pub fn poll(&mut self, now: Uptime) -> Option<Effect> {
        if self.effects.is_empty() && self.is_draining {
            self.drain(now);
        } else if self.effects.is_empty() && self.in_store.is_none() {
            self.use_the_store(now);
        }
        self.effects.pop_front()
    }

    fn answer(&mut self, frame: PendingFrame, now: Uptime) {
        let (Some(stream), Some(hosted)) = (&mut self.stream, &mut self.hosted) else { return };
        if let Err(error) = stream.answer(hosted, frame, &self.config, &mut self.effects) {
            return self.end_stream(Err(error), now);
        }
        self.schedule_checkpoint(now);
        if self.save_at.is_some_and(|at| at <= now + self.config.wait_for_a_frame()) {
            self.save_soon(now);
        }
    }

    fn on_fetched(&mut self, id: StreamId, plans: store::Result<Vec<(u64, VersionedPlan)>>, now: Uptime) {
        let Some(stream) = self.stream.as_mut().filter(|stream| stream.id == id && !self.is_draining) else { return };
        match plans {
            Err(error) => self.end_stream(Err(error.into()), now),
            Ok(plans) => {
                if let Phase::AwaitingPlans(frame) = std::mem::replace(&mut stream.phase, Phase::Playing) {
                    self.answer(frame.with_fetched(plans), now);
                }
            }
        }
    }

    fn on_broken(&mut self, id: StreamId, error: ServerError, now: Uptime) {
        if self.open_stream() == Some(id) {
            self.end_stream(Err(error), now);
            return self.save_soon(now);
        }
        // An Open that its client has given up on must not end the stream that it opened next.
        if let Some(place) =
            self.errands.iter().position(|it| matches!(it, Errand::Open { stream, .. } if *stream == id))
        {
            self.refuse_errand(place, error);
        }
    }

    // What to ask of the store next.

    fn use_the_store(&mut self, now: Uptime) {
        let is_errands_turn = self.has_just_saved && !self.errands.is_empty();
        if self.save_at.is_some_and(|at| at <= now) && !is_errands_turn {
            self.begin_checkpoint();
        } else if let Some(errand) = self.errands.pop_front() {
            self.begin_errand(errand);
        } else if self.save_at.is_none() && self.deadline().is_some_and(|leaving| leaving <= now) {
            tracing::debug!(world = ?self.name, "an idle world is leaving memory");
            self.leave_memory(now);
        }
    }

    fn drain(&mut self, now: Uptime) {
        while !self.errands.is_empty() {
            self.refuse_errand(0, ServerError::ShuttingDown);
        }
        match &self.hosted {
            _ if self.in_store.is_some() => {}
            Some(hosted) if !hosted.record.ephemeral && !hosted.is_saved() => self.begin_checkpoint(),
            _ => self.leave_memory(now),
        }
    }

    fn ask_store(&mut self, purpose: InStore, call: StoreCall) {
        self.has_just_saved = matches!(purpose, InStore::Checkpoint { .. });
        self.in_store = Some(purpose);
        self.effects.push_back(Effect::Store(call));
    }

    fn begin_checkpoint(&mut self) {
        self.save_at = None;
        if let Some(checkpoint) = self.hosted.as_mut().map(|hosted| hosted.checkpoint(&self.config)) {
            let purpose = InStore::Checkpoint { tick: checkpoint.record.tick, is_last: self.is_draining };
            self.ask_store(purpose, StoreCall::Save(checkpoint));
        }
    }

    fn begin_errand(&mut self, errand: Errand) {
        match errand {
            Errand::Call(id, call) => {
                let call = match call {
                    Call::Delete { lease } => StoreCall::Delete { lease },
                    Call::Import { checkpoint, replace } => StoreCall::Import { checkpoint, replace },
                    Call::Verify => StoreCall::ReadRecord,
                };
                self.ask_store(InStore::Call(id), call);
            }
            // A takeover checkpoints first. If that fails, the present client keeps its world.
            Errand::Open { stream, open, mode, has_waited_for_a_checkpoint: false }
                if mode != OpenMode::Fresh
                    && self.hosted.as_ref().is_some_and(|it| it.record.lease != open.lease && !it.is_saved()) =>
            {
                self.errands.push_front(Errand::Open { stream, open, mode, has_waited_for_a_checkpoint: true });
                self.begin_checkpoint();
            }
            Errand::Open { stream, open, mode, .. } => {
                let request = self.open_request(&open, mode);
                self.ask_store(InStore::Open(stream, open), StoreCall::Open(request));
            }
        }
    }

    fn open_request(&self, open: &proto::Open, mode: OpenMode) -> OpenRequest {
        OpenRequest {
            wanted: WorldRecord {
                name: self.name.clone(),
                lease: open.lease,
                owner: self.config.own_address.clone(),
                seed: open.seed,
                tick_rate: tick_rate_or_default(open.tick_rate),
                ephemeral: open.ephemeral,
                ..WorldRecord::default()
            },
            mode: match mode {
                OpenMode::ResumeOrCreate => store::OpenMode::ResumeOrCreate,
                OpenMode::Resume => store::OpenMode::Resume,
                OpenMode::Fresh => store::OpenMode::Fresh,
            },
            held_epoch: self.hosted.as_ref().map(|hosted| hosted.record.epoch),
            hands_over: self.stream.is_some() || self.hosted.as_ref().is_some_and(|hosted| !hosted.is_saved()),
            max_worlds: self.config.max_worlds,
        }
    }

    fn refuse_errand(&mut self, place: usize, error: ServerError) {
        self.effects.extend(self.errands.remove(place).map(|errand| match errand {
            Errand::Open { stream, .. } => Effect::End(stream, Err(error)),
            Errand::Call(id, _) => Effect::Answer(id, Err(error)),
        }));
    }

    /// An ephemeral world's record goes first.
    fn leave_memory(&mut self, now: Uptime) {
        match self.hosted.as_ref().filter(|hosted| hosted.record.ephemeral) {
            Some(hosted) => self.ask_store(InStore::Expiry, StoreCall::Expire { epoch: hosted.record.epoch }),
            None => self.unload(ServerError::ShuttingDown, now),
        }
    }

    // What the store's answers mean.

    fn on_stored(&mut self, answer: StoreAnswer, now: Uptime) {
        match (self.in_store.take(), answer) {
            (Some(InStore::Checkpoint { tick, is_last }), StoreAnswer::Saved(outcome, buffer)) => {
                if let (Some(hosted), Some(_)) = (&mut self.hosted, &self.stream) {
                    hosted.spare_buffer = buffer;
                }
                self.on_checkpoint(outcome, tick, is_last, now);
            }
            (Some(InStore::Open(stream, open)), StoreAnswer::Opened(outcome)) => {
                match outcome.map_err(ServerError::from).and_then(|(record, start)| self.take_up(record, &start, now)) {
                    Ok(()) => self.stream = Some(OpenStream::new(stream, open, &self.config)),
                    Err(error) => self.effects.push_back(Effect::End(stream, Err(error))),
                }
                self.move_stream_on(now);
            }
            (Some(InStore::Call(id)), StoreAnswer::Replaced(outcome)) => {
                if outcome.is_ok() {
                    self.unload(self.ending_under(None), now);
                }
                self.effects.push_back(Effect::Answer(id, outcome.map_err(ServerError::from)));
            }
            (Some(InStore::Call(id)), StoreAnswer::Record(outcome)) => {
                if let (Ok(stored), Some(hosted)) = (&outcome, &self.hosted)
                    && stored.as_ref().is_none_or(|stored| stored.epoch != hosted.record.epoch)
                {
                    self.unload(self.ending_under(stored.as_ref().map(|stored| stored.lease)), now);
                }
                self.effects.push_back(Effect::Answer(id, outcome.map(drop).map_err(ServerError::from)));
            }
            (Some(InStore::Expiry), StoreAnswer::Replaced(Err(_))) if !self.is_draining => {
                self.idle_since = self.config.next_checkpoint(now);
            }
            (Some(InStore::Expiry), StoreAnswer::Replaced(_)) => self.unload(ServerError::ShuttingDown, now),
            (_, answer) => unreachable!("{answer:?} answers no store call that is out"),
        }
    }

    fn on_checkpoint(&mut self, outcome: store::Result<Saved>, tick: u64, is_last: bool, now: Uptime) {
        match outcome {
            Ok(Saved::Durable) => {
                if let Some(hosted) = &mut self.hosted {
                    hosted.record.tick = tick;
                }
                self.move_stream_on(now);
            }
            Ok(Saved::Fenced { lease }) => {
                tracing::info!(world = ?self.name, "a checkpoint was refused: the world has been opened elsewhere, or deleted");
                self.unload(self.ending_under(lease), now);
            }
            Err(error) if is_last => {
                self.effects.push_back(Effect::LeftUnsaved(error));
                self.unload(ServerError::ShuttingDown, now);
            }
            Err(error) => {
                if let Some(Errand::Open { has_waited_for_a_checkpoint: true, .. }) = self.errands.front() {
                    self.refuse_errand(0, error.clone().into());
                }
                if self.stream.as_ref().is_some_and(|stream| matches!(stream.phase, Phase::Opening)) {
                    self.end_stream(Err(error.into()), now);
                }
                self.save_at = None;
                self.schedule_checkpoint(now);
            }
        }
    }

    /// The store has opened the world. Ends the previous stream, and goes on from memory or from the store.
    fn take_up(&mut self, record: WorldRecord, start: &Start, now: Uptime) -> Result<()> {
        let ending = self.ending_under(Some(record.lease));
        self.end_stream(Err(ending), now);
        match self.hosted.as_mut().filter(|_| *start == Start::Memory) {
            Some(hosted) => {
                if hosted.record.lease != record.lease && !record.ephemeral {
                    hosted.inherited_tick = hosted.world.latest_tick();
                    self.effects.push_back(Effect::Loaded);
                }
                hosted.record = record;
                // The store may have kept a checkpoint that seemed to fail, or lost one that did not.
                self.save_at = self.save_at.filter(|_| !hosted.is_saved());
                self.schedule_checkpoint(now);
            }
            None => {
                // The old copy goes first, so that its memory can be used for the new.
                (self.hosted, self.save_at) = (None, None);
                self.hosted = Some(HostedWorld::load(&self.config, record, start)?);
                self.effects.push_back(Effect::Loaded);
            }
        }
        Ok(())
    }

    // The stream, and the time of the next checkpoint.

    /// Opens or closes the stream, if the checkpoint that it waits for is durable.
    fn move_stream_on(&mut self, now: Uptime) {
        let (Some(stream), Some(hosted)) = (&mut self.stream, &self.hosted) else { return };
        match stream.phase {
            Phase::Opening if hosted.record.tick < hosted.inherited_tick => self.save_soon(now),
            Phase::Opening => {
                let opened = hosted.opened(&stream.state.open, &self.config);
                tracing::debug!(world = ?self.name, tick = opened.tick, "opened a world");
                stream.phase = Phase::Playing;
                self.effects.push_back(Effect::Reply(stream.id, Response::Opened(opened)));
            }
            Phase::Closing if hosted.is_saved() || hosted.record.ephemeral => self.end_stream(Ok(()), now),
            Phase::Closing | Phase::Playing | Phase::AwaitingPlans(_) => {}
        }
    }

    /// How the open stream ends, now that the world is under this lease or is gone.
    fn ending_under(&self, lease: Option<u64>) -> ServerError {
        if self.hosted.as_ref().is_some_and(|hosted| Some(hosted.record.lease) == lease) {
            ServerError::Reopened
        } else {
            StoreError::superseded(&self.name).into()
        }
    }

    fn end_stream(&mut self, ending: Result<()>, now: Uptime) {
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

    fn unload(&mut self, ending: ServerError, now: Uptime) {
        (self.hosted, self.save_at) = (None, None);
        self.end_stream(Err(ending), now);
    }

    fn schedule_checkpoint(&mut self, now: Uptime) {
        let Some(hosted) = &self.hosted else { return };
        let saved_or_on_its_way = match self.in_store {
            Some(InStore::Checkpoint { tick, .. }) => tick,
            _ => hosted.record.tick,
        };
        if self.save_at.is_none() && hosted.world.latest_tick() != saved_or_on_its_way {
            self.save_at = Some(self.config.next_checkpoint(now) + self.config.wait_for_a_frame());
        }
    }

    /// Brings the next checkpoint forward, if there is anything for it to save.
    fn save_soon(&mut self, now: Uptime) {
        self.save_at = self.save_at.map(|at| at.min(now));
    }
}
