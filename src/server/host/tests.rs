//! A host driven by hand: the test is its clients, its store and its clock.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ergo_proto::v1::{self as proto, run_request::Request, run_response::Response};
use prost::Message;

use super::config::{HostConfig, PlansInMemory, Uptime};
use super::machine::Host;
use super::messages::{Call, CallId, Effect, Event, StoreAnswer, StoreCall, StreamId};
use crate::engine::{VersionedPlan, seal};
use crate::plan::Plan;
use crate::server::error::ServerError;
use crate::server::share::MemoryBudget;
use crate::store::{Saved, Start, StoreError, WorldRecord};

const SECOND: Duration = Duration::from_secs(1);
const NOTHING: &str = "";
const TAKEN_OVER: &str = "the world `w` was taken over by another client, or deleted or replaced";
const DOWN: &str = "the store is not working: down";

fn down<T>() -> Result<T, StoreError> {
    Err(StoreError::Down("down".to_owned()))
}

fn plan(version: u64) -> VersionedPlan {
    let text = format!("name = 'p'\ndrive = [{{ name = 'v{version}' }}]");
    VersionedPlan { plan: Arc::new(Plan::parse(&text, "").unwrap()), version }
}

/// The highest version of the one plan that is in memory.
struct Plans(Mutex<u64>);

impl PlansInMemory for Plans {
    fn cached(&self, _: &str, version: u64) -> Option<VersionedPlan> {
        (version <= self.generation()).then(|| plan(version))
    }

    fn latest(&self, _: &str) -> Option<u64> {
        Some(self.generation())
    }

    fn generation(&self) -> u64 {
        *self.0.lock().unwrap()
    }
}

/// Each method returns the effects in words.
struct Bench {
    host: Host,
    config: Arc<HostConfig>,
    plans: Arc<Plans>,
    now: Uptime,
    /// The store call that is out.
    call: Option<StoreCall>,
    /// As the store has them.
    record: WorldRecord,
    checkpoint: Vec<u8>,
}

impl Bench {
    fn new() -> Bench {
        let plans = Arc::new(Plans(Mutex::new(1)));
        let config = Arc::new(HostConfig {
            limits: Default::default(),
            checkpoint_interval: SECOND,
            idle_timeout: 60 * SECOND,
            max_worlds: 1,
            own_address: String::new(),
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
    fn playing(ephemeral: bool) -> Bench {
        let mut bench = Bench::new();
        let open = proto::Open { lease: 1, ephemeral, describe_newer_plans: true, ..proto::Open::default() };
        assert_eq!(bench.send(Event::Open(StreamId(1), open)), "store: open");
        assert_eq!(bench.store_opens(Start::Empty), "loaded; 1: opened at 0 (0 durable)");
        assert_eq!(bench.spawn(1, 1), "1: tick 1 (0 durable)");
        bench
    }

    fn send(&mut self, event: Event) -> String {
        self.host.handle(event, self.now);
        self.wait(Duration::ZERO)
    }

    fn wait(&mut self, time: Duration) -> String {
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
            Effect::Reply(StreamId(id), Response::Opened(it)) => {
                format!("{id}: opened at {} ({} durable)", it.tick, it.durable_tick)
            }
            Effect::Reply(StreamId(id), Response::Rejected(it)) => format!("{id}: {}", it.message),
            Effect::Reply(StreamId(id), Response::Decisions(it)) => {
                assert_eq!(it.newer_plans.len(), it.newer_plan_details.len());
                let newer: String = it.newer_plans.iter().map(|plan| format!(", newer {}", plan.version)).collect();
                format!("{id}: tick {} ({} durable){newer}", it.tick, it.durable_tick)
            }
            Effect::End(StreamId(id), ending) => format!("{id} ends: {}", outcome(ending)),
            Effect::Answer(_, answer) => format!("answer: {}", outcome(answer)),
            Effect::Fetch(_, plans) => format!("fetch {}", plans[plans.len() - 1].1),
            Effect::LeftUnsaved(_) => "left unsaved".to_owned(),
            Effect::Store(call) => {
                let words = match &call {
                    StoreCall::Open(_) => "open".to_owned(),
                    StoreCall::Save(checkpoint) => format!("save {}", checkpoint.record.tick),
                    StoreCall::Delete { .. } => "delete".to_owned(),
                    StoreCall::Import { .. } => "import".to_owned(),
                    StoreCall::Expire { .. } => "expire".to_owned(),
                    StoreCall::ReadRecord => "read".to_owned(),
                };
                assert!(self.call.replace(call).is_none(), "two store calls are out");
                format!("store: {words}")
            }
        })
    }

    fn open(&mut self, stream: u64, lease: u64) -> String {
        self.send(Event::Open(StreamId(stream), proto::Open { lease, ..proto::Open::default() }))
    }

    fn frame(&mut self, frame: proto::Frame) -> String {
        assert!(self.host.takes_requests());
        self.send(Event::Request(proto::RunRequest { request: Some(Request::Frame(frame)) }.encode_to_vec().into()))
    }

    fn tick(&mut self) -> String {
        self.frame(proto::Frame::default())
    }

    fn spawn(&mut self, version: u64, agents: u64) -> String {
        let plans = vec![proto::PlanVersion { name: "p".to_owned(), version, ..Default::default() }];
        let spawn = vec![proto::Spawn { plan: "p".to_owned(), agents: (0..agents).collect() }];
        self.frame(proto::Frame { plans, spawn, ..proto::Frame::default() })
    }

    fn store_answers(&mut self, answer: StoreAnswer) -> String {
        self.call = None;
        self.send(Event::Stored(answer))
    }

    fn store_opens(&mut self, start: Start) -> String {
        let Some(StoreCall::Open(request)) = self.call.take() else { panic!("no Open is out") };
        assert!(start != Start::Memory || request.wanted.lease == self.record.lease || request.hands_over);
        let (epoch, lease) = (self.record.epoch + 1, request.wanted.lease);
        self.record =
            WorldRecord { epoch, lease, ..if start == Start::Empty { request.wanted } else { self.record.clone() } };
        self.store_answers(StoreAnswer::Opened(Ok((self.record.clone(), start))))
    }

    fn store_saves(&mut self) -> String {
        let Some(StoreCall::Save(checkpoint)) = self.call.take() else { panic!("no checkpoint is out") };
        assert_eq!(checkpoint.record.epoch, self.record.epoch, "the store would refuse it");
        (self.record, self.checkpoint) = (checkpoint.record, checkpoint.bytes.unwrap_or_default());
        seal(&mut self.checkpoint);
        self.store_answers(StoreAnswer::Saved(Ok(Saved::Durable), Vec::new()))
    }

    fn store_fails_to_save(&mut self) -> String {
        self.store_answers(StoreAnswer::Saved(down(), Vec::new()))
    }
}

#[test]
fn a_checkpoint_follows_a_reply_if_one_comes_in_time_and_is_tried_again_if_it_fails() {
    let mut bench = Bench::playing(false);
    assert_eq!(bench.wait(SECOND), NOTHING);
    assert_eq!(bench.tick(), "1: tick 2 (0 durable); store: save 2");
    assert_eq!(bench.tick(), "1: tick 3 (0 durable)");
    assert_eq!(bench.store_saves(), NOTHING);
    assert_eq!(bench.tick(), "1: tick 4 (2 durable)");

    assert_eq!(bench.host.deadline(), Some(Duration::from_millis(2100)));
    assert_eq!(bench.wait(Duration::from_millis(1100)), "store: save 4");
    assert_eq!(bench.store_fails_to_save(), NOTHING);
    assert_eq!(bench.wait(SECOND), "store: save 4");
    assert_eq!(bench.store_saves(), NOTHING);
    assert_eq!(bench.host.deadline(), None);
}

#[test]
fn frames_are_answered_while_anyone_elses_store_call_hangs_and_after_it_fails() {
    let checkpoint = crate::store::Checkpoint { record: WorldRecord::default(), bytes: None };
    let open = |lease, mode: proto::OpenMode| {
        Event::Open(StreamId(2), proto::Open { lease, mode: mode.into(), ..Default::default() })
    };
    for (event, call, failure, ending) in [
        (open(1, proto::OpenMode::Resume), "open", StoreAnswer::Opened(down()), "2 ends"),
        (open(2, proto::OpenMode::Fresh), "open", StoreAnswer::Opened(down()), "2 ends"),
        (open(2, proto::OpenMode::Resume), "save 1", StoreAnswer::Saved(down(), Vec::new()), "2 ends"),
        (Event::Call(CallId(1), Call::Delete { lease: 0 }), "delete", StoreAnswer::Replaced(down()), "answer"),
        (
            Event::Call(CallId(1), Call::Import { checkpoint, replace: true }),
            "import",
            StoreAnswer::Replaced(down()),
            "answer",
        ),
        (Event::Call(CallId(1), Call::Verify), "read", StoreAnswer::Record(down()), "answer"),
    ] {
        let mut bench = Bench::playing(false);
        assert_eq!(bench.send(event), format!("store: {call}"));
        assert_eq!(bench.tick(), "1: tick 2 (0 durable)");
        assert_eq!(bench.store_answers(failure), format!("{ending}: {DOWN}"));
        assert_eq!(bench.tick(), "1: tick 3 (0 durable)");
    }
}

#[test]
fn checkpoints_and_other_calls_take_turns() {
    let mut bench = Bench::playing(false);
    let delete = || Event::Call(CallId(1), Call::Delete { lease: 9 });
    assert_eq!(
        [bench.send(delete()), bench.send(delete()), bench.wait(2 * SECOND)],
        ["store: delete", NOTHING, NOTHING]
    );
    assert_eq!(bench.store_answers(StoreAnswer::Replaced(down())), format!("answer: {DOWN}; store: save 1"));
    bench.tick();
    bench.wait(2 * SECOND);
    assert_eq!(bench.store_saves(), "store: delete");
    assert_eq!(bench.store_answers(StoreAnswer::Replaced(Ok(()))), format!("1 ends: {TAKEN_OVER}; answer: ok"));
    assert!(bench.host.is_finished() && bench.config.memory.reserved.get() == 0);
}

#[test]
fn the_same_lease_goes_on_from_memory() {
    let mut bench = Bench::playing(false);
    assert_eq!(bench.open(2, 1), "store: open");
    bench.tick();
    assert_eq!(
        bench.store_opens(Start::Memory),
        "1 ends: the world was opened again under the same lease; 2: opened at 2 (0 durable)"
    );
    assert_eq!(bench.wait(2 * SECOND), "store: save 2");
    bench.store_saves();
}

#[test]
fn a_reopened_world_is_saved_again_if_the_store_has_lost_its_checkpoint() {
    let mut bench = Bench::playing(false);
    assert_eq!([bench.wait(2 * SECOND), bench.store_saves()], ["store: save 1", NOTHING]);
    bench.record.tick = 0;
    bench.open(2, 1);
    assert!(bench.store_opens(Start::Memory).ends_with("2: opened at 1 (0 durable)"));
    assert_eq!([bench.send(Event::Closing), bench.store_saves()], ["store: save 1", "2 ends: ok"]);
}

#[test]
fn a_takeover_gets_every_tick_that_was_answered_and_none_before_it_is_durable() {
    let mut bench = Bench::playing(false);
    assert_eq!(bench.open(2, 2), "store: save 1");
    bench.tick();
    assert_eq!(bench.store_saves(), "store: open");
    assert_eq!(bench.tick(), "1: tick 3 (1 durable)");
    assert_eq!(bench.store_opens(Start::Memory), format!("1 ends: {TAKEN_OVER}; loaded; store: save 3"));
    assert!(!bench.host.takes_requests());

    // Its retry has the world's own lease by now, and still must wait.
    assert_eq!(bench.store_fails_to_save(), format!("2 ends: {DOWN}"));
    assert_eq!(bench.open(3, 2), "store: open");
    assert_eq!(bench.store_opens(Start::Memory), "store: save 3");
    assert_eq!(bench.store_saves(), "3: opened at 3 (3 durable)");
}

#[test]
fn an_open_whose_client_has_gone_is_never_made() {
    let mut bench = Bench::playing(false);
    assert_eq!([bench.wait(2 * SECOND), bench.open(2, 1)], ["store: save 1", NOTHING]);
    assert_eq!(bench.send(Event::Broken(StreamId(2), ServerError::ClientGone)), "2 ends: the client has gone");
    assert_eq!([bench.store_saves(), bench.tick()], [NOTHING, "1: tick 2 (1 durable)"]);
}

#[test]
fn a_refused_checkpoint_or_another_epoch_in_the_store_ends_the_world_in_memory() {
    for (lease, ending) in
        [(Some(1), "the world was opened again under the same lease"), (Some(2), TAKEN_OVER), (None, TAKEN_OVER)]
    {
        let mut bench = Bench::playing(false);
        bench.wait(2 * SECOND);
        assert_eq!(
            bench.store_answers(StoreAnswer::Saved(Ok(Saved::Fenced { lease }), Vec::new())),
            format!("1 ends: {ending}")
        );
        assert!(bench.host.is_finished());
    }
    let mut bench = Bench::playing(false);
    for (epoch, expected) in [(1, "answer: ok".to_owned()), (2, format!("1 ends: {TAKEN_OVER}; answer: ok"))] {
        bench.send(Event::Call(CallId(1), Call::Verify));
        let stored = WorldRecord { epoch, lease: epoch, ..bench.record.clone() };
        assert_eq!(bench.store_answers(StoreAnswer::Record(Ok(Some(stored)))), expected);
    }
}

#[test]
fn closing_waits_for_the_last_tick_and_an_idle_world_comes_back_from_its_checkpoint() {
    let mut bench = Bench::playing(false);
    bench.wait(2 * SECOND);
    bench.tick();
    assert_eq!(
        [bench.send(Event::Closing), bench.store_saves(), bench.store_saves()],
        [NOTHING, "store: save 2", "1 ends: ok"]
    );
    bench.wait(59 * SECOND);
    assert!(!bench.host.is_finished());
    bench.wait(SECOND);
    assert!(bench.host.is_finished());

    bench.open(2, 1);
    let damaged = bench.store_opens(Start::Checkpoint(bench.checkpoint[..40].to_vec()));
    assert!(
        damaged.starts_with("2 ends: the checkpoint of the world `w` cannot be loaded") && bench.host.is_finished()
    );
    bench.open(3, 1);
    assert_eq!(bench.store_opens(Start::Checkpoint(bench.checkpoint.clone())), "loaded; 3: opened at 2 (2 durable)");
}

#[test]
fn an_ephemeral_world_stays_until_its_record_is_gone() {
    let mut bench = Bench::playing(true);
    assert_eq!([bench.send(Event::Closing), bench.store_saves()], ["1 ends: ok; store: save 1", NOTHING]);
    assert_eq!(bench.wait(60 * SECOND), "store: expire");
    assert_eq!(
        [bench.store_answers(StoreAnswer::Replaced(down())), bench.wait(61 * SECOND)],
        [NOTHING, "store: expire"]
    );
    bench.store_answers(StoreAnswer::Replaced(Ok(())));
    assert!(bench.host.is_finished());
}

#[test]
fn draining_refuses_what_waits_and_saves_once_more() {
    let stopping = "ends: the server is shutting down";
    for is_saved in [true, false] {
        let mut bench = Bench::playing(false);
        assert_eq!([bench.wait(2 * SECOND), bench.open(2, 2)], ["store: save 1", NOTHING]);
        assert_eq!(bench.send(Event::Drain), format!("2 {stopping}"));
        assert!(!bench.host.takes_requests());
        assert_eq!(bench.store_fails_to_save(), "store: save 1");
        match is_saved {
            true => assert_eq!(bench.store_saves(), format!("1 {stopping}")),
            false => assert_eq!(bench.store_fails_to_save(), format!("left unsaved; 1 {stopping}")),
        }
        assert!(bench.host.is_finished());
    }
}

#[test]
fn only_a_frame_whose_plan_is_not_in_memory_waits() {
    let mut bench = Bench::playing(false);
    let fetched = |plans| Event::Fetched(StreamId(1), plans);
    assert_eq!(bench.spawn(2, 0), "fetch 2");
    assert!(!bench.host.takes_requests());
    assert_eq!(bench.send(fetched(Ok(Vec::new()))), "1: there is no version 2 of the plan `p`");
    assert_eq!(bench.spawn(0, 0), "fetch 0");
    assert_eq!(bench.send(fetched(Ok(vec![(0, plan(2))]))), "1: tick 2 (0 durable)");
    assert_eq!(bench.spawn(2, 0), "1: tick 3 (0 durable)");
    assert_eq!([bench.spawn(3, 0), bench.send(fetched(down()))], ["fetch 3", &format!("1 ends: {DOWN}")]);
}

#[test]
fn a_frames_plans_are_fetched_a_few_at_a_time_as_far_as_the_first_that_is_missing() {
    let mut bench = Bench::playing(false);
    let fetched = |versions: std::ops::Range<u64>| {
        Event::Fetched(StreamId(1), Ok(versions.map(|version| (version, plan(version))).collect()))
    };
    let plans =
        (1..10_000).map(|version| proto::PlanVersion { name: "p".to_owned(), version, ..Default::default() }).collect();
    assert_eq!(bench.frame(proto::Frame { plans, ..proto::Frame::default() }), "fetch 65");
    assert_eq!(bench.send(fetched(2..66)), "fetch 129");
    assert_eq!(bench.send(fetched(66..70)), "1: there is no version 70 of the plan `p`");
}

#[test]
fn a_newer_plan_is_offered_from_the_next_tick_until_it_is_taken_up() {
    let mut bench = Bench::playing(true);
    *bench.plans.0.lock().unwrap() = 2;
    assert_eq!([bench.tick(), bench.tick()], ["1: tick 2 (0 durable), newer 2", "1: tick 3 (0 durable), newer 2"]);
    assert_eq!(bench.spawn(2, 0), "1: tick 4 (0 durable)");
}

#[test]
fn a_frame_that_the_budget_has_no_room_for_ends_the_stream_and_is_not_applied() {
    let mut bench = Bench::playing(false);
    assert!(bench.spawn(1, 100_000).starts_with("1 ends: the server's memory budget"));
    assert_eq!(bench.host.hosted().unwrap().world.latest_tick(), 1);
}
