//! A host driven by hand: the test is its clients, its store and its clock.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ergo_proto::v1::{self as proto, run_request::Request, run_response::Response};
use prost::Message;

use super::config::{HostConfig, PlansInMemory, Uptime};
use super::contact::Contact;
use super::messages::{Effect, Event, StoreAnswer, StoreCall, StreamId};
use super::state::Host;
use crate::engine::{VersionedPlan, seal};
use crate::plan::Plan;
use crate::server::error::ServerError;
use crate::server::share::MemoryBudget;
use crate::store::{Saved, Start, StoreError, WorldRecord};

pub const SECOND: Duration = Duration::from_secs(1);

pub fn down<T>() -> Result<T, StoreError> {
    Err(StoreError::Down("down".to_owned()))
}

pub fn plan(version: u64) -> VersionedPlan {
    let text = format!("name = 'p'\ndrive = [{{ name = 'v{version}' }}]");
    VersionedPlan { plan: Arc::new(Plan::parse(&text, "").unwrap()), version }
}

/// The highest version of the one plan that is in memory.
pub struct Plans(pub Mutex<u64>);

impl PlansInMemory for Plans {
    fn cached(&self, _: &str, version: u64) -> Option<VersionedPlan> {
        (version <= self.generation()).then(|| plan(version))
    }

    fn latest(&self, _: &str) -> Option<u64> {
        Some(self.generation())
    }

    fn vouch_for(&self, _: &VersionedPlan) {}

    fn generation(&self) -> u64 {
        *self.0.lock().unwrap()
    }
}

/// Each method returns the effects in words.
pub struct Bench {
    pub host: Host,
    pub config: Arc<HostConfig>,
    pub plans: Arc<Plans>,
    now: Uptime,
    /// The store call that is out.
    call: Option<StoreCall>,
    /// As the store has them.
    pub record: WorldRecord,
    pub checkpoint: Vec<u8>,
}

impl Bench {
    pub fn new() -> Bench {
        let plans = Arc::new(Plans(Mutex::new(1)));
        let config = Arc::new(HostConfig {
            limits: Default::default(),
            checkpoint_interval: SECOND,
            idle_timeout: 60 * SECOND,
            max_worlds: 1,
            own_name: String::new(),
            contact: Mutex::new(Contact::new(5 * SECOND)),
            memory: MemoryBudget { reserved: Default::default(), limit: 1 << 20 },
            plans: plans.clone(),
            run_long: |work| work(),
        });
        let host = Host::new("w".to_owned(), config.clone());
        Bench {
            host,
            config,
            plans,
            now: Uptime::ZERO,
            call: None,
            record: WorldRecord::default(),
            checkpoint: Vec::new(),
        }
    }

    /// Stream 1 has the world under lease 1, with one tick that is not saved.
    pub fn playing(ephemeral: bool) -> Bench {
        let mut bench = Bench::new();
        let open = proto::Open { lease: 1, ephemeral, describe_newer_plans: true, ..proto::Open::default() };
        assert_eq!(bench.send(Event::Open(StreamId(1), open, Default::default())), "store: open");
        assert_eq!(bench.store_opens(Start::Empty), "loaded; 1: opened at 0 (0 durable)");
        assert_eq!(bench.spawn(1, 1), "1: tick 1 (0 durable)");
        bench
    }

    pub fn send(&mut self, event: Event) -> String {
        self.host.handle(event, self.now);
        self.wait(Duration::ZERO)
    }

    pub fn wait(&mut self, time: Duration) -> String {
        self.now += time;
        let mut words = Vec::new();
        while let Some(effect) = self.host.poll(self.now) {
            words.extend(self.describe(effect));
        }
        assert!(self.host.deadline().is_none_or(|deadline| deadline > self.now), "its driver would spin");
        words.join("; ")
    }

    fn describe(&mut self, effect: Effect) -> Option<String> {
        let outcome = |it: Result<(), ServerError>| it.map_or_else(|error| error.to_string(), |()| "ok".to_owned());
        Some(match effect {
            Effect::Loaded => "loaded".to_owned(),
            Effect::Ticked { .. } => return None,
            Effect::Reply(StreamId(id), Response::Opened(it), _) => {
                format!("{id}: opened at {} ({} durable)", it.tick, it.durable_tick)
            }
            Effect::Reply(StreamId(id), Response::Rejected(it), _) => format!("{id}: {}", it.message),
            Effect::Reply(StreamId(id), Response::Decisions(it), _) => {
                assert_eq!(it.newer_plans.len(), it.newer_plan_details.len());
                let newer: String = it.newer_plans.iter().map(|plan| format!(", newer {}", plan.version)).collect();
                format!("{id}: tick {} ({} durable){newer}", it.tick, it.durable_tick)
            }
            Effect::End(StreamId(id), ending) => format!("{id} ends: {}", outcome(ending)),
            Effect::Answer(_, answer) => format!("answer: {}", outcome(answer)),
            Effect::Fetch(_, plans, _) => format!("fetch {}", plans[plans.len() - 1].1),
            Effect::LeftUnsaved(_) => "left unsaved".to_owned(),
            Effect::Store(call) => {
                let words = match &call {
                    StoreCall::Open(_) => "open".to_owned(),
                    StoreCall::Save(checkpoint) => format!("save {}", checkpoint.record.tick),
                    StoreCall::Delete { .. } => "delete".to_owned(),
                    StoreCall::Import { .. } => "import".to_owned(),
                    StoreCall::Expire { .. } => "expire".to_owned(),
                    StoreCall::Verify(_) => "read".to_owned(),
                };
                assert!(self.call.replace(call).is_none(), "two store calls are out");
                format!("store: {words}")
            }
        })
    }

    pub fn open(&mut self, stream: u64, lease: u64) -> String {
        self.send(Event::Open(StreamId(stream), proto::Open { lease, ..proto::Open::default() }, Default::default()))
    }

    pub fn reconnect(&mut self, stream: u64, epoch: u64, log_bytes: u64) -> String {
        let replay = Some(proto::Replay { epoch, answered_tick: 1, log_bytes });
        self.send(Event::Open(
            StreamId(stream),
            proto::Open { lease: 1, replay, ..Default::default() },
            Default::default(),
        ))
    }

    pub fn cut_off(&mut self) {
        let mut contact = self.config.contact();
        (0..20).for_each(|_| contact.note_round(0));
        contact.note_others(true);
    }

    pub fn frame(&mut self, frame: proto::Frame) -> String {
        assert!(self.host.takes_requests());
        self.send(Event::Request(proto::RunRequest { request: Some(Request::Frame(frame)) }.encode_to_vec().into()))
    }

    pub fn tick(&mut self) -> String {
        self.frame(proto::Frame::default())
    }

    pub fn spawn(&mut self, version: u64, agents: u64) -> String {
        let plans = vec![proto::PlanVersion { name: "p".to_owned(), version, ..Default::default() }];
        let spawn = vec![proto::Spawn { plan: "p".to_owned(), agents: (0..agents).collect() }];
        self.frame(proto::Frame { plans, spawn, ..proto::Frame::default() })
    }

    pub fn store_answers(&mut self, answer: StoreAnswer) -> String {
        self.call = None;
        self.send(Event::Stored(answer))
    }

    pub fn store_opens(&mut self, start: Start) -> String {
        let Some(StoreCall::Open(request)) = self.call.take() else { panic!("no Open is out") };
        assert!(start != Start::Memory || request.wanted.lease == self.record.lease || request.hands_over);
        let (epoch, lease) = (self.record.epoch + 1, request.wanted.lease);
        self.record =
            WorldRecord { epoch, lease, ..if start == Start::Empty { request.wanted } else { self.record.clone() } };
        self.store_answers(StoreAnswer::Opened(Ok((self.record.clone(), start))))
    }

    pub fn store_saves(&mut self) -> String {
        let Some(StoreCall::Save(checkpoint)) = self.call.take() else { panic!("no checkpoint is out") };
        assert_eq!(checkpoint.record.epoch, self.record.epoch, "the store would refuse it");
        (self.record, self.checkpoint) = (checkpoint.record, checkpoint.bytes.unwrap_or_default());
        seal(&mut self.checkpoint);
        self.store_answers(StoreAnswer::Saved(Ok(Saved::Durable), Vec::new()))
    }

    pub fn store_fails_to_save(&mut self) -> String {
        self.store_answers(StoreAnswer::Saved(down(), Vec::new()))
    }
}
