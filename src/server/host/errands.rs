//! What a host asks of the store, one call at a time, and what the answers mean.

use ergo_proto::v1 as proto;

use super::config::Uptime;
use super::hosted_world::HostedWorld;
use super::messages::{Call, Effect, StoreAnswer, StoreCall};
use super::open_stream::Phase;
use super::state::{Errand, Host, InStore};
use crate::engine::tick_rate_or_default;
use crate::protocol::OpenMode;
use crate::server::error::{Result, ServerError};
use crate::store::{self, OpenRequest, Saved, Start, WorldRecord};

impl Host {
    pub(super) fn use_the_store(&mut self, now: Uptime) {
        let is_errands_turn = self.has_just_saved && !self.errands.is_empty();
        if self.save_at.is_some_and(|at| at <= now) && !is_errands_turn {
            self.begin_checkpoint();
        } else if let Some(errand) = self.errands.pop_front() {
            self.begin_errand(errand);
        } else if self.save_at.is_none() && self.leaving_at().is_some_and(|leaving| leaving <= now) {
            tracing::debug!(world = ?self.name, "an idle world is leaving memory");
            self.leave_memory(now);
        }
    }

    pub(super) fn drain(&mut self, now: Uptime) {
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
            let purpose = InStore::Checkpoint { tick: checkpoint.record.tick, is_last: self.draining.is_some() };
            self.ask_store(purpose, StoreCall::Save(checkpoint));
        }
    }

    fn begin_errand(&mut self, errand: Errand) {
        match errand {
            Errand::Call(id, call) => {
                let call = match call {
                    Call::Delete { lease } => StoreCall::Delete { lease },
                    Call::Import { checkpoint, replace } => StoreCall::Import { checkpoint, replace },
                    Call::Verify => match &self.hosted {
                        Some(hosted) => StoreCall::Verify(hosted.record.clone()),
                        None => return self.effects.push_back(Effect::Answer(id, Ok(()))),
                    },
                };
                self.ask_store(InStore::Call(id), call);
            }
            // A takeover checkpoints first. If that fails, the present client keeps its world.
            Errand::Open { stream, asker, mode, has_waited_for_a_checkpoint: false }
                if mode != OpenMode::Fresh
                    && self.hosted.as_ref().is_some_and(|it| it.record.lease != asker.0.lease && !it.is_saved()) =>
            {
                self.errands.push_front(Errand::Open { stream, asker, mode, has_waited_for_a_checkpoint: true });
                self.begin_checkpoint();
            }
            Errand::Open { stream, asker, mode, .. } => {
                let request = self.open_request(&asker.0, mode);
                self.ask_store(InStore::Open(stream, asker), StoreCall::Open(request));
            }
        }
    }

    fn open_request(&self, open: &proto::Open, mode: OpenMode) -> OpenRequest {
        OpenRequest {
            wanted: WorldRecord {
                name: self.name.clone(),
                lease: open.lease,
                owner: self.config.own_name.clone(),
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
            last_epoch: open.replay.map_or(0, |replay| replay.epoch),
            held_epoch: self.hosted.as_ref().map(|hosted| hosted.record.epoch),
            hands_over: self.stream.is_some() || self.hosted.as_ref().is_some_and(|hosted| !hosted.is_saved()),
            max_worlds: self.config.max_worlds,
        }
    }

    pub(super) fn refuse_errand(&mut self, place: usize, error: ServerError) {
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

    pub(super) fn on_stored(&mut self, answer: StoreAnswer, now: Uptime) {
        match (self.in_store.take(), answer) {
            (Some(InStore::Checkpoint { tick, is_last }), StoreAnswer::Saved(outcome, buffer)) => {
                if let (Some(hosted), Some(_)) = (&mut self.hosted, &self.stream) {
                    hosted.spare_buffer = buffer;
                }
                self.on_checkpoint(outcome, tick, is_last, now);
            }
            (Some(InStore::Open(stream, asker)), StoreAnswer::Opened(outcome)) => {
                match outcome.map_err(ServerError::from).and_then(|(record, start)| self.take_up(record, &start, now)) {
                    Ok(()) => self.begin_stream(stream, asker, now),
                    Err(error) => self.effects.push_back(Effect::End(stream, Err(error))),
                }
            }
            (Some(InStore::Call(id)), StoreAnswer::Replaced(outcome)) => {
                if outcome.is_ok() {
                    self.unload(self.ending_under(None), now);
                }
                self.effects.push_back(Effect::Answer(id, outcome.map_err(ServerError::from)));
            }
            (Some(InStore::Call(id)), StoreAnswer::Verified(outcome)) => {
                if let Ok(Saved::Fenced { lease }) = outcome {
                    self.unload(self.ending_under(lease), now);
                }
                self.effects.push_back(Effect::Answer(id, outcome.map(drop).map_err(ServerError::from)));
            }
            (Some(InStore::Expiry), StoreAnswer::Replaced(Err(_))) if self.draining.is_none() => {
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
                    hosted.unsaved.note_durable();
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
}
