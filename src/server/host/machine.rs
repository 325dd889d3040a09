//! The state machine itself: events in, effects out.

use std::time::Duration;

use ergo_proto::v1 as proto;

use super::config::Uptime;
use super::hosted_world::HostedWorld;
use super::messages::{Effect, Event, StreamId};
use super::open_stream::{Phase, can_move};
use super::pending_frame::PendingFrame;
use super::state::{Errand, Host};
use crate::engine::VersionedPlan;
use crate::protocol::open_mode;
use crate::server::allowance::Allowance;
use crate::server::error::ServerError;
use crate::store;

/// How long a stopping server keeps a game waiting for its last checkpoint, if the game could replay it elsewhere.
const LAST_CHECKPOINT_WAIT: Duration = Duration::from_millis(150);

impl Host {
    /// When `poll` will next have something to do, if no event comes first.
    pub fn deadline(&self) -> Option<Uptime> {
        let for_the_store = self.save_at.or(self.leaving_at()).filter(|_| self.in_store.is_none());
        self.letting_go_at().or(for_the_store)
    }

    /// When a stopping server ends the stream, even if its last checkpoint is not yet durable.
    fn letting_go_at(&self) -> Option<Uptime> {
        let (since, open) = (self.draining?, &self.stream.as_ref()?.state.open);
        // A client that does not say what it keeps may be counting on that checkpoint.
        (open.replay.is_some() && can_move(self.hosted.as_ref()?, open)).then(|| since + LAST_CHECKPOINT_WAIT)
    }

    /// Call `poll` until it has no more, before the next event.
    pub fn handle(&mut self, event: Event, now: Uptime) {
        match event {
            Event::Open(stream, open, allowance) => self.on_open(stream, open, allowance, now),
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
            Event::CutOff => self.hand_over(now),
            Event::StoreRestarted => {
                if let Some(hosted) = &mut self.hosted {
                    hosted.unsaved.doubt(now);
                    hosted.world.plans().for_each(|plan| self.config.plans.vouch_for(plan));
                }
                self.schedule_checkpoint(now);
                self.save_soon(now);
            }
            Event::Drain => _ = self.draining.get_or_insert(now),
        }
    }

    /// The next thing to do. A snapshot is taken only once all that came before it has been handed out.
    pub fn poll(&mut self, now: Uptime) -> Option<Effect> {
        if self.letting_go_at().is_some_and(|at| at <= now) {
            self.end_stream(Err(ServerError::ShuttingDown), now);
        }
        if self.effects.is_empty() && self.draining.is_some() {
            self.drain(now);
        } else if self.effects.is_empty() && self.in_store.is_none() {
            self.use_the_store(now);
        }
        self.effects.pop_front()
    }

    fn on_open(&mut self, stream: StreamId, open: proto::Open, allowance: Allowance, now: Uptime) {
        let is_cut_off = self.config.contact().is_cut_off();
        let needs_no_store =
            self.draining.is_none() && self.hosted.as_ref().is_some_and(|it| is_last_driven(it, &open));
        match open_mode(&open) {
            Err(error) => self.effects.push_back(Effect::End(stream, Err(error.into()))),
            Ok(_) if needs_no_store => {
                self.end_stream(Err(ServerError::Reopened), now);
                self.begin_stream(stream, (open, allowance), now);
            }
            Ok(_) if is_cut_off => self.effects.push_back(Effect::End(stream, Err(ServerError::CutOff))),
            Ok(mode) => {
                let asker = (open, allowance);
                self.errands.push_back(Errand::Open { stream, asker, mode, has_waited_for_a_checkpoint: false });
            }
        }
    }

    /// Sends games to the replicas that can reach the store. One that could not replay its ticks there is better off here.
    fn hand_over(&mut self, now: Uptime) {
        while !self.errands.is_empty() {
            self.refuse_errand(0, ServerError::CutOff);
        }
        if self.hosted.as_ref().zip(self.stream.as_ref()).is_some_and(|(it, stream)| can_move(it, &stream.state.open)) {
            self.end_stream(Err(ServerError::CutOff), now);
        }
    }

    fn answer(&mut self, frame: PendingFrame, now: Uptime) {
        let (Some(stream), Some(hosted)) = (&mut self.stream, &mut self.hosted) else { return };
        if let Err(error) = stream.answer(hosted, (frame, now), &self.config, &mut self.effects) {
            return self.end_stream(Err(error), now);
        }
        self.schedule_checkpoint(now);
        if self.save_at.is_some_and(|at| at <= now + self.config.wait_for_a_frame()) {
            self.save_soon(now);
        }
    }

    fn on_fetched(&mut self, id: StreamId, plans: store::Result<Vec<(u64, VersionedPlan)>>, now: Uptime) {
        let Some(stream) = self.stream.as_mut().filter(|stream| stream.id == id && self.draining.is_none()) else {
            return;
        };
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
}

/// If so, the client can go on with it and needs no store. One that does not say may have been elsewhere since.
fn is_last_driven(hosted: &HostedWorld, open: &proto::Open) -> bool {
    hosted.record.lease == open.lease && open.replay.is_some_and(|replay| replay.epoch == hosted.record.epoch)
}
