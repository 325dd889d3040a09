//! A stream and a toy server, with a link between them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ergo_client_core::stream::{Effect, Event, Failure, Limits};
use ergo_client_core::{Notice, ResumableStream};
use ergo_proto::refusal::Refusal;
use ergo_proto::v1::run_request::Request;
use ergo_proto::v1::run_response::Response;
use ergo_proto::v1::*;

use crate::toy_server::ToyWorld;

pub const SECOND: Duration = Duration::from_secs(1);
pub const LIMITS: Limits = Limits {
    deadline: Duration::from_secs(30),
    patience: Duration::from_secs(10),
    log_bytes: 1 << 20,
    max_in_flight: 16,
};

pub struct Pair {
    stream: ResumableStream,
    pub now: Duration,
    pub round_trip: Duration,
    pub world: ToyWorld,
    pub checkpoint: ToyWorld,
    /// What the server says of itself.
    pub max_in_flight: u32,
    /// Every call ends with this code.
    pub refusing: Option<i32>,
    pub is_silent: bool,
    on_their_way: VecDeque<(Duration, Event)>,
    pub dials: Vec<Duration>,
    pub frames: Vec<Frame>,
    pub answers: VecDeque<Result<Decisions, Rejected>>,
    pub notices: Vec<Notice>,
    pub outcome: Option<Result<(), Failure>>,
}

impl Pair {
    pub fn new(limits: Limits) -> Pair {
        Pair {
            stream: ResumableStream::new(Open { lease: 1, ..Open::default() }, limits),
            now: Duration::ZERO,
            round_trip: Duration::ZERO,
            world: ToyWorld::default(),
            checkpoint: ToyWorld::default(),
            max_in_flight: 64,
            refusing: None,
            is_silent: false,
            on_their_way: VecDeque::new(),
            dials: Vec::new(),
            frames: Vec::new(),
            answers: VecDeque::new(),
            notices: Vec::new(),
            outcome: None,
        }
    }

    pub fn opened(limits: Limits) -> Pair {
        let mut pair = Pair::new(limits);
        pair.pass(Duration::ZERO);
        pair
    }

    pub fn tell(&mut self, event: Event) {
        self.stream.handle(event, self.now);
        self.pass(Duration::ZERO);
    }

    pub fn send_empty(&mut self, ticks: impl IntoIterator<Item = u64>) {
        for tick in ticks {
            self.tell(Event::Frame(Arc::new(Frame { tick, ..Frame::default() })));
        }
    }

    /// All that is on its way is lost.
    pub fn cut(&mut self) {
        self.on_their_way.clear();
        self.tell(Event::Ended(Err(Refusal::new(Refusal::UNAVAILABLE, "cut"))));
    }

    pub fn crash(&mut self) {
        self.world = self.checkpoint.clone();
        self.cut();
    }

    /// The tick of each answer since the last call.
    pub fn answered(&mut self) -> Vec<Result<u64, u64>> {
        self.answers.drain(..).map(|answer| answer.map(|it| it.tick).map_err(|it| it.tick)).collect()
    }

    pub fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        loop {
            while let Some(effect) = self.stream.poll(self.now) {
                self.carry_out(effect);
            }
            let arrival = self.on_their_way.front().map(|(at, _)| *at);
            let Some(next) = arrival.into_iter().chain(self.stream.deadline()).min().filter(|next| *next <= end) else {
                return self.now = end;
            };
            self.now = self.now.max(next);
            if arrival == Some(next) {
                self.stream.handle(self.on_their_way.pop_front().unwrap().1, self.now);
            }
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        let event = match effect {
            Effect::Dial => return self.dials.push(self.now),
            Effect::HangUp => return self.on_their_way.clear(),
            Effect::Opened(_) => return,
            Effect::Answer(answer) => return self.answers.push_back(answer),
            Effect::Notice(notice) => return self.notices.push(notice),
            Effect::Over(outcome) => return self.outcome = Some(outcome),
            _ if self.is_silent => return,
            _ if self.refusing.is_some() => Event::Ended(Err(Refusal::new(self.refusing.unwrap(), "refused"))),
            Effect::Finish => Event::Ended(Ok(())),
            Effect::Fetch(plan) if plan == "p" => Event::Fetched(Ok(PlanInfo { version: 7, ..PlanInfo::default() })),
            Effect::Fetch(_) => Event::Fetched(Err(Refusal::new(Refusal::NOT_FOUND, "no such plan"))),
            Effect::Send(Request::Open(_)) => Event::Response(Response::Opened(Opened {
                tick: self.world.tick,
                max_in_flight: self.max_in_flight,
                ..Opened::default()
            })),
            Effect::Send(Request::Frame(frame)) => {
                let mut response = self.world.answer(&frame);
                if let Response::Decisions(decisions) = &mut response {
                    decisions.durable_tick = self.checkpoint.tick;
                }
                self.frames.push(frame);
                Event::Response(response)
            }
        };
        self.on_their_way.push_back((self.now + self.round_trip, event));
    }
}
