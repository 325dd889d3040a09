//! One world's stream, mended whenever it breaks: a state machine that takes events and the time, and gives effects.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ergo_proto::refusal::Refusal;
use ergo_proto::revision::{agent_heading, newer_part};
use ergo_proto::sparse::LastReply;
use ergo_proto::v1::run_request::Request;
use ergo_proto::v1::run_response::Response;
use ergo_proto::v1::{Decisions, Frame, Open, OpenMode, Opened, PlanInfo, PlanVersion, RejectReason, Rejected, Replay};
use foldhash::HashSet;

use crate::log::Log;
use crate::mistake::too_old;
use crate::notice::Notice;
use crate::outgoing::Outgoing;
use crate::thinning::Thinner;
use crate::trouble::Trouble;

/// As `ergo_client::OpenOptions` has them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is documented there")]
pub struct Limits {
    pub deadline: Duration,
    pub patience: Duration,
    pub log_bytes: usize,
    pub max_in_flight: usize,
}

/// What happens to a stream.
#[derive(Debug)]
pub enum Event {
    /// From the game, with its tick. One that was sent before the game heard of a rejection is dropped.
    Frame(Arc<Frame>),
    /// From the game: end the stream once every frame is answered and durable.
    Close,
    /// From the present call.
    Response(Response),
    /// The present call is over.
    Ended(Result<(), Refusal>),
    /// The answer to [`Effect::Fetch`].
    Fetched(Result<PlanInfo, Refusal>),
}

/// What a stream wants done.
#[derive(Debug)]
pub enum Effect {
    /// Begin a call of Run.
    Dial,
    /// Send this on the present call.
    Send(Request),
    /// Close the present call's sending side.
    Finish,
    /// Drop the present call, and tell no more of it. Its connection may be the trouble.
    HangUp,
    /// Find this plan's latest version.
    Fetch(String),
    /// For the game, once.
    Opened(Opened),
    /// For the game: the answer to its oldest frame. After a rejection, those behind it get none.
    Answer(Result<Decisions, Rejected>),
    /// For the game.
    Notice(Notice),
    /// For the game, and the last effect.
    Over(Result<(), Failure>),
}

/// Why a stream is over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The world did not open by the deadline, for this reason.
    Unreachable(String),
    /// The server would not open the world.
    NotOpened(Refusal),
    /// The server ended the stream, and reconnecting cannot mend that.
    Ended(Refusal),
    /// The server lost the ticks after `tick`, up to `answered`, and the log no longer holds them.
    #[allow(missing_docs, reason = "as above")]
    WentBack { tick: u64, answered: u64 },
}

enum Phase {
    Pausing { until: Duration },
    Opening,
    Playing,
    Fetching,
    Finishing,
    Over,
}

/// A frame that the present call has sent.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    /// The game has had its answer.
    Replayed,
    Wanted,
    /// It is behind a rejected one.
    Void,
}

/// The network's half of a client. Times count from its creation.
pub struct ResumableStream {
    open: Open,
    limits: Limits,
    phase: Phase,
    has_opened: bool,
    /// That of the latest `Opened`.
    epoch: u64,
    is_closing: bool,
    answered: u64,
    /// The world cannot be past this tick.
    furthest_sent: u64,
    /// For the ticks after `answered`. The present call has sent the first `sent` of them, and may send `window`.
    unanswered: VecDeque<Outgoing>,
    sent: usize,
    window: usize,
    /// The present call's server would ignore some parts of a frame.
    is_server_old: bool,
    awaited: VecDeque<Awaited>,
    /// When the server last spoke, or was asked something while it owed nothing.
    silent_since: Duration,
    /// `None` for an ephemeral world, which a crash ends anyway.
    log: Option<Log>,
    plans_in_use: HashSet<String>,
    /// `None` if frames go as they are.
    thinner: Option<Thinner>,
    last_reply: LastReply,
    trouble: Trouble,
    chance: fastrand::Rng,
    effects: VecDeque<Effect>,
}

impl ResumableStream {
    /// `open` has a random lease. If it asks for sparse decisions, the game gets them whole, and its frames are thinned.
    pub fn new(open: Open, limits: Limits) -> ResumableStream {
        ResumableStream {
            chance: fastrand::Rng::with_seed(open.lease),
            thinner: open.sparse_decisions.then(Thinner::default),
            last_reply: LastReply::default(),
            open,
            limits,
            phase: Phase::Pausing { until: Duration::ZERO },
            has_opened: false,
            epoch: 0,
            is_closing: false,
            answered: 0,
            furthest_sent: 0,
            unanswered: VecDeque::new(),
            sent: 0,
            window: limits.max_in_flight,
            is_server_old: false,
            awaited: VecDeque::new(),
            silent_since: Duration::ZERO,
            log: Some(Log::new(limits.log_bytes)),
            plans_in_use: HashSet::default(),
            trouble: Trouble::default(),
            effects: VecDeque::new(),
        }
    }

    /// Call `poll` until it has no more, before the next event.
    pub fn handle(&mut self, event: Event, now: Duration) {
        match (event, &self.phase) {
            (_, Phase::Over) => {}
            (Event::Frame(frame), _) => {
                if frame.tick == self.answered + self.unanswered.len() as u64 + 1 {
                    self.unanswered.push_back(match &mut self.thinner {
                        Some(thinner) => thinner.thin(frame, self.answered, self.is_server_old),
                        None => Outgoing { frame, orders: Vec::new() },
                    });
                }
            }
            (Event::Close, _) => self.is_closing = true,
            (Event::Response(response), _) => {
                self.silent_since = now;
                if let Err(failure) = self.on_response(response) {
                    self.end(Err(failure));
                }
            }
            (Event::Ended(Ok(())), Phase::Finishing) => self.end(Ok(())),
            (Event::Ended(Ok(())), _) => self.on_break(unavailable("the server ended the stream"), now),
            (Event::Ended(Err(refusal)), _) => self.on_break(refusal, now),
            (Event::Fetched(plan), Phase::Fetching) => self.on_fetched(plan, now),
            (Event::Fetched(_), _) => {}
        }
    }

    /// When `poll` will next have something to do, if no event comes first.
    pub fn deadline(&self) -> Option<Duration> {
        let next = match self.phase {
            Phase::Over => return None,
            Phase::Playing if self.awaited.is_empty() => return None,
            Phase::Pausing { until } => until,
            _ => self.silent_since.saturating_add(self.limits.patience),
        };
        Some(if self.has_opened { next } else { next.min(self.limits.deadline) })
    }

    /// The next thing to do.
    pub fn poll(&mut self, now: Duration) -> Option<Effect> {
        if self.effects.is_empty() && self.deadline().is_some_and(|deadline| deadline <= now) {
            self.on_deadline(now);
        }
        if self.effects.is_empty() && matches!(self.phase, Phase::Playing) {
            if self.awaited.is_empty() {
                self.silent_since = now;
            }
            self.send_next();
        }
        self.effects.pop_front()
    }

    fn on_deadline(&mut self, now: Duration) {
        if !self.has_opened && now >= self.limits.deadline {
            let cause = self.trouble.cause.take().unwrap_or_else(|| "no answer".to_owned());
            self.end(Err(Failure::Unreachable(cause)));
        } else if let Phase::Pausing { .. } = self.phase {
            (self.phase, self.silent_since) = (Phase::Opening, now);
            let (epoch, answered_tick, log_bytes) = (self.epoch, self.answered, self.limits.log_bytes as u64);
            let open = Open { replay: Some(Replay { epoch, answered_tick, log_bytes }), ..self.open.clone() };
            self.effects.extend([Effect::Dial, Effect::Send(Request::Open(open))]);
        } else {
            self.on_break(unavailable(format!("the server has not answered for {:?}", self.limits.patience)), now);
        }
    }

    fn send_next(&mut self) {
        let Some(frame) = self.unanswered.get(self.sent).filter(|_| self.sent < self.window) else {
            if self.is_closing && self.awaited.is_empty() {
                self.phase = Phase::Finishing;
                self.effects.push_back(Effect::Finish);
            }
            return;
        };
        match self.unpinned_plan(self.sent).map(str::to_owned) {
            None => {
                let frame = match self.for_this_server(frame) {
                    Ok(frame) => Frame { unanswered: self.sent as u32, ..frame },
                    Err(failure) => return self.end(Err(failure)),
                };
                self.furthest_sent = self.furthest_sent.max(frame.tick);
                self.sent += 1;
                self.awaited.push_back(Awaited::Wanted);
                self.effects.push_back(Effect::Send(Request::Frame(frame)));
            }
            // A missing plan rejects the frame, and that answer must come after the others.
            Some(plan) if self.awaited.is_empty() => {
                self.phase = Phase::Fetching;
                self.effects.push_back(Effect::Fetch(plan));
            }
            Some(_) => {}
        }
    }

    fn for_this_server(&self, outgoing: &Outgoing) -> Result<Frame, Failure> {
        if !self.is_server_old {
            return Ok(Frame::clone(&outgoing.frame));
        }
        let frame = outgoing.simple();
        newer_part(&frame).map_or(Ok(frame), |part| Err(ended(too_old(part))))
    }

    /// A plan whose version an unanswered frame leaves to the server, which could pick another when it is sent again.
    fn unpinned_plan(&self, place: usize) -> Option<&str> {
        let frame = &self.unanswered.get(place)?.frame;
        let named_so_far = || self.unanswered.range(..=place).flat_map(|it| &it.frame.plans);
        let given = frame.spawn.iter().chain(&frame.replan).map(|part| part.plan.as_str());
        let imported = frame.import_agents.iter().filter_map(|bytes| Some(agent_heading(bytes)?.1));
        let run = given.chain(imported).chain(frame.batches.iter().map(|batch| batch.plan.as_str()));
        let unnamed =
            run.filter(|name| !self.plans_in_use.contains(*name) && named_so_far().all(|plan| plan.name != *name));
        frame.plans.iter().filter(|plan| plan.version == 0).map(|plan| plan.name.as_str()).chain(unnamed).next()
    }

    fn on_fetched(&mut self, plan: Result<PlanInfo, Refusal>, now: Duration) {
        self.phase = Phase::Playing;
        match plan {
            Ok(PlanInfo { version: version @ 1.., digest, .. }) => {
                let Some(name) = self.unpinned_plan(0).map(str::to_owned) else { return };
                let plans = &mut Arc::make_mut(&mut self.unanswered[0].frame).plans;
                match plans.iter_mut().find(|plan| plan.name == name && plan.version == 0) {
                    Some(plan) => (plan.version, plan.digest) = (version, digest),
                    None => plans.push(PlanVersion { name, version, keep_running: false, digest }),
                }
            }
            Ok(_) => self.end(Err(out_of_turn())),
            Err(Refusal { code: Refusal::NOT_FOUND, message }) => {
                self.reject(Rejected { reason: RejectReason::NoSuchPlan.into(), message, tick: self.answered });
            }
            Err(refusal) => self.on_break(refusal, now),
        }
    }

    fn on_response(&mut self, response: Response) -> Result<(), Failure> {
        let awaited = self.awaited.pop_front();
        if let (Some(thinner), Response::Decisions(decisions)) = (&mut self.thinner, &response) {
            thinner.note_told(&decisions.plans);
        }
        match (response, awaited) {
            (Response::Opened(opened), None) if matches!(self.phase, Phase::Opening) => self.on_opened(opened)?,
            (Response::Decisions(_), Some(Awaited::Replayed)) | (Response::Rejected(_), Some(Awaited::Void)) => {}
            (Response::Decisions(decisions), Some(Awaited::Wanted)) if decisions.tick == self.answered + 1 => {
                self.on_decisions(decisions)?;
            }
            (Response::Rejected(rejected), Some(Awaited::Wanted)) if rejected.tick == self.answered => {
                self.note_progress();
                self.reject(rejected);
            }
            (Response::Rejected(rejected), Some(_)) => {
                return Err(ended(format!("a replayed frame was rejected: {}", rejected.message)));
            }
            _ => return Err(out_of_turn()),
        }
        if self.awaited.is_empty() && self.unanswered.is_empty() && !self.is_closing {
            self.note_progress();
        }
        Ok(())
    }

    fn on_opened(&mut self, opened: Opened) -> Result<(), Failure> {
        (self.phase, self.is_server_old, self.epoch) = (Phase::Playing, opened.revision == 0, opened.epoch);
        let window = self.limits.max_in_flight.min(opened.max_in_flight.max(1) as usize);
        if std::mem::replace(&mut self.window, window) > 1 && window == 1 {
            self.effects.push_back(Effect::Notice(Notice::OneFrameAtATime));
        }
        if std::mem::replace(&mut self.has_opened, true) {
            return self.replay_after(opened.tick);
        }
        self.trouble = Trouble::default();
        (self.answered, self.furthest_sent) = (opened.tick, opened.tick);
        self.log.take_if(|_| opened.ephemeral);
        self.plans_in_use = opened.populations.iter().filter_map(|it| Some(it.plan.as_ref()?.name.clone())).collect();
        self.open.set_mode(OpenMode::Resume);
        self.open.list_agents = false;
        self.effects.push_back(Effect::Opened(opened));
        Ok(())
    }

    /// Brings a world that was found at this tick up to the last one answered.
    fn replay_after(&mut self, tick: u64) -> Result<(), Failure> {
        if tick > self.furthest_sent {
            let message = format!("the world is at tick {tick}, which this client never sent");
            return Err(Failure::Ended(Refusal::new(Refusal::ABORTED, message)));
        }
        if tick < self.answered {
            let frames = self.log.as_ref().and_then(|log| log.after(tick));
            for frame in frames.ok_or(Failure::WentBack { tick, answered: self.answered })? {
                let frame = self.for_this_server(frame)?;
                self.awaited.push_back(Awaited::Replayed);
                self.effects.push_back(Effect::Send(Request::Frame(frame)));
            }
        }
        Ok(())
    }

    fn on_decisions(&mut self, mut decisions: Decisions) -> Result<(), Failure> {
        let outgoing = self.unanswered.pop_front().ok_or_else(out_of_turn)?;
        if let Some(thinner) = &mut self.thinner {
            thinner.note_answered(&outgoing);
        }
        if self.open.sparse_decisions {
            self.last_reply.widen(&mut decisions).ok_or_else(out_of_turn)?;
        }
        self.sent -= 1;
        self.answered = outgoing.frame.tick;
        self.plans_in_use.extend(outgoing.frame.plans.iter().map(|plan| plan.name.clone()));
        self.note_progress();
        if self.log.as_mut().is_some_and(|log| log.keep(outgoing, decisions.durable_tick)) {
            self.effects.push_back(Effect::Notice(Notice::LogFull));
        }
        self.effects.push_back(Effect::Answer(Ok(decisions)));
        Ok(())
    }

    /// The server will reject those behind it too, since they are for the wrong ticks.
    fn reject(&mut self, rejected: Rejected) {
        self.unanswered.clear();
        self.thinner.iter_mut().for_each(Thinner::note_rejection);
        (self.sent, self.furthest_sent) = (0, self.answered);
        self.awaited.make_contiguous().fill(Awaited::Void);
        self.effects.push_back(Effect::Answer(Err(rejected)));
    }

    fn note_progress(&mut self) {
        if std::mem::take(&mut self.trouble).cause.is_some() {
            self.effects.push_back(Effect::Notice(Notice::Reconnected));
        }
    }

    fn on_break(&mut self, refusal: Refusal, now: Duration) {
        if !self.trouble.could_pass(&refusal, self.has_opened) {
            return self.end(Err(if self.has_opened { Failure::Ended(refusal) } else { Failure::NotOpened(refusal) }));
        }
        self.sent = 0;
        self.awaited.clear();
        self.effects.push_back(Effect::HangUp);
        if self.has_opened && self.trouble.cause.is_none() {
            self.effects.push_back(Effect::Notice(Notice::Disconnected(refusal.message.clone())));
        }
        self.phase = Phase::Pausing { until: now + self.trouble.note(refusal, &mut self.chance) };
    }

    fn end(&mut self, outcome: Result<(), Failure>) {
        self.phase = Phase::Over;
        self.effects.push_back(Effect::Over(outcome));
    }
}

fn unavailable(message: impl ToString) -> Refusal {
    Refusal::new(Refusal::UNAVAILABLE, message)
}

fn ended(message: impl ToString) -> Failure {
    Failure::Ended(Refusal::new(Refusal::FAILED_PRECONDITION, message))
}

/// For a response that no request can have had.
pub fn out_of_turn() -> Failure {
    ended("the server answered out of turn")
}
