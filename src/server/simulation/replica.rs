//! One run of a server: real hosts, with this file in place of their tasks and of the server's chores.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ergo_client_core::stream::Event as Heard;
use ergo_proto::refusal::Refusal;
use ergo_proto::v1::{RunRequest, run_request::Request, run_response::Response};
use prost::Message;

use super::stage::{Stage, at_once, ms};
use crate::engine::seal;
use crate::server::error::ServerError;
use crate::server::host::{Contact, Effect, Event, Host, HostConfig, StoreAnswer, StreamId};
use crate::server::runtime::{PlanCache, call_store};
use crate::server::share::MemoryBudget;
use crate::store::{Checkpoint, Store, StoreError, server_name};

pub const DATABASE_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Replica {
    pub config: Arc<HostConfig>,
    pub store: Store,
    pub plans: Arc<PlanCache>,
    pub hosts: BTreeMap<String, Host>,
    /// The others, as the store last listed them.
    pub known: Vec<String>,
    pub frozen_until: Duration,
    /// From the database alone, and from everything.
    pub no_database_until: Duration,
    pub no_network_until: Duration,
    /// Since when it has been unable to reach the store that another, which it could ask, has had steadily.
    pub alone_since: Option<Duration>,
    pub stopping_since: Option<Duration>,
    /// Each with when it is due, and its world.
    errands: Vec<(Duration, String, Errand)>,
    rounds: u64,
    /// From the store, as of the last round.
    answers: u64,
}

#[expect(clippy::large_enum_variant, reason = "there are few")]
enum Errand {
    Asked { effect: Effect, gives_up_at: Duration },
    Answered(Event),
}

impl Replica {
    /// It fails if the database cannot be reached.
    pub fn start(address: &str, stage: &mut Stage) -> Option<Replica> {
        let store = stage.database.store();
        let plans = Arc::new(PlanCache::new(store.clone(), usize::MAX));
        let config = Arc::new(HostConfig {
            limits: Default::default(),
            checkpoint_interval: ms(stage.chance.u64(200..1500)),
            idle_timeout: ms(120_000),
            max_worlds: usize::MAX,
            own_name: server_name(address, stage.chance.u64(..)),
            contact: Mutex::new(Contact::new(DATABASE_TIMEOUT)),
            memory: MemoryBudget { reserved: Default::default(), limit: 1 << 30 },
            plans: plans.clone(),
            run_long: |work| work(),
        });
        stage.database.lock().is_unreachable = stage.now < stage.database_down_until;
        config.contact().note_incarnation(at_once(store.join(&config.own_name)).ok()?);
        at_once(plans.refresh()).ok()?;
        Some(Replica {
            config,
            store,
            plans,
            hosts: BTreeMap::new(),
            known: Vec::new(),
            frozen_until: Duration::ZERO,
            no_database_until: Duration::ZERO,
            no_network_until: Duration::ZERO,
            alone_since: None,
            stopping_since: None,
            errands: Vec::new(),
            rounds: 0,
            answers: 0,
        })
    }

    pub fn name(&self) -> &str {
        &self.config.own_name
    }

    /// Whether games and other replicas get an answer from it.
    pub fn answers(&self, now: Duration) -> bool {
        now >= self.frozen_until.max(self.no_network_until)
    }

    pub fn is_ready(&self, now: Duration) -> bool {
        self.answers(now) && self.stopping_since.is_none() && !self.config.contact().is_cut_off()
    }

    /// Also has the database answer the next calls, or not.
    pub fn reach_database(&self, stage: &Stage) -> bool {
        let reaches = stage.now >= stage.database_down_until.max(self.no_database_until).max(self.no_network_until);
        stage.database.lock().is_unreachable = !reaches;
        reaches
    }

    /// `steady` are the replicas that would say so if asked.
    pub fn run_round(&mut self, steady: &[String], stage: &mut Stage) {
        self.rounds += 1;
        self.reach_database(stage);
        if self.rounds.is_multiple_of(2)
            && let Ok((incarnation, servers)) = at_once(self.store.probe())
        {
            self.known = servers;
            if self.config.contact().note_incarnation(incarnation) {
                self.tell_all(|| Event::StoreRestarted, stage);
                self.plans.doubt(None);
                _ = at_once(self.plans.refresh());
            }
        }
        if self.rounds.is_multiple_of(5) {
            _ = at_once(self.plans.refresh()).and_then(|_| at_once(self.store.note_server(self.name(), true)));
        }
        let is_any_steady =
            self.answers(stage.now) && steady.iter().any(|it| it != self.name() && self.known.contains(it));
        let is_alone = is_any_steady && std::mem::replace(&mut self.answers, self.store.answers()) == self.answers;
        self.alone_since = is_alone.then(|| self.alone_since.unwrap_or(stage.now));
        self.config.contact().note_round(self.store.answers());
        if self.config.contact().note_others(is_any_steady) {
            stage.note("hand-overs", self.name());
            self.tell_all(|| Event::CutOff, stage);
        }
    }

    pub fn step(&mut self, stage: &mut Stage) {
        let now = stage.now;
        for (_, world, errand) in Vec::from_iter(self.errands.extract_if(.., |(due, ..)| *due <= now)) {
            match errand {
                Errand::Answered(event) => self.tell(&world, Some(event), stage),
                Errand::Asked { gives_up_at, .. }
                    if now < gives_up_at && !self.reach_database(stage) && !stage.database_refuses =>
                {
                    self.errands.push((now, world, errand));
                }
                Errand::Asked { effect, .. } => {
                    let answer = Errand::Answered(self.ask_store(&world, effect, stage));
                    self.errands.push((stage.arrival(), world, answer));
                }
            }
        }
        let links = stage.links.iter().filter(|(_, link)| link.server == self.name() && !link.is_ended);
        for id in Vec::from_iter(links.map(|(id, _)| *id).filter(|_| self.answers(now))) {
            while let Some((world, event)) = self.read(id, stage) {
                self.tell(&world, Some(event), stage);
            }
        }
        let due = self.hosts.iter().filter(|(_, host)| host.deadline().is_some_and(|deadline| deadline <= now));
        for world in Vec::from_iter(due.map(|(world, _)| world.clone())) {
            self.tell(&world, None, stage);
        }
    }

    fn read(&self, id: u64, stage: &mut Stage) -> Option<(String, Event)> {
        let link = stage.links.get_mut(&id).filter(|link| !link.is_ended)?;
        if link.abandoned_at.is_some_and(|at| at <= stage.now) {
            link.is_ended = true;
            return Some((link.world.clone()?, Event::Broken(StreamId(id), ServerError::ClientGone)));
        }
        if let Some(world) = &link.world {
            self.hosts.get(world).filter(|host| host.open_stream() == Some(StreamId(id)) && host.takes_requests())?;
        }
        let event = match link.requests.receive(stage.now)? {
            Some(Request::Open(open)) => {
                link.world = Some(open.world.clone());
                Event::Open(StreamId(id), open, Default::default())
            }
            None => Event::Closing,
            request => Event::Request(RunRequest { request }.encode_to_vec().into()),
        };
        Some((link.world.clone()?, event))
    }

    pub fn tell_all(&mut self, event: fn() -> Event, stage: &mut Stage) {
        for world in Vec::from_iter(self.hosts.keys().cloned()) {
            self.tell(&world, Some(event()), stage);
        }
    }

    pub fn tell(&mut self, world: &str, event: Option<Event>, stage: &mut Stage) {
        let host =
            self.hosts.entry(world.to_owned()).or_insert_with(|| Host::new(world.to_owned(), self.config.clone()));
        let owed = match (&event, host.hosted()) {
            (Some(Event::Open(id, open, _)), Some(hosted)) if self.stopping_since.is_none() => {
                let is_its_copy = open.replay.is_some_and(|replay| replay.epoch == hosted.record.epoch);
                (is_its_copy && !self.config.contact().is_cut_off()).then_some(*id)
            }
            _ => None,
        };
        for event in self.stopping_since.map(|_| Event::Drain).into_iter().chain(event) {
            host.handle(event, stage.now);
        }
        assert!(
            owed.is_none() || host.open_stream() == owed,
            "a game waits for the store, though {world} is in memory"
        );
        while let Some(effect) = host.poll(stage.now) {
            let arrival = stage.arrival().max(self.no_network_until);
            let (id, heard) = match effect {
                Effect::Reply(StreamId(id), response, rows) => {
                    let whole = ergo_proto::outbound::Outbound::new(response, rows).into_message().unwrap();
                    (id, Heard::Response(whole.response.unwrap()))
                }
                Effect::End(StreamId(id), ending) => (id, Heard::Ended(ending.map_err(refusal))),
                Effect::Store(_) | Effect::Fetch(..) => {
                    let errand = Errand::Asked { effect, gives_up_at: stage.now + DATABASE_TIMEOUT };
                    self.errands.push((stage.arrival(), world.to_owned(), errand));
                    continue;
                }
                Effect::Loaded | Effect::Ticked { .. } | Effect::Answer(..) | Effect::LeftUnsaved(_) => continue,
            };
            let Some(link) = stage.links.get_mut(&id) else { continue };
            match (&heard, host.hosted()) {
                (Heard::Response(Response::Opened(_)), Some(hosted)) => link.found = hosted.world.save(),
                (Heard::Response(Response::Decisions(decisions)), Some(hosted)) => {
                    let has_little_to_replay =
                        !hosted.record.ephemeral && decisions.tick < decisions.durable_tick + 150;
                    let is_overdue = self.alone_since.is_some_and(|since| stage.now > since + ms(2000));
                    assert!(!(is_overdue && has_little_to_replay), "a replica that is cut off has kept {world}");
                }
                _ => link.is_ended |= matches!(heard, Heard::Ended(_)),
            }
            link.responses.send(arrival, heard);
        }
        assert!(host.deadline().is_none_or(|deadline| deadline > stage.now), "its task would spin");
        if host.is_finished() {
            self.hosts.remove(world);
        }
    }

    fn ask_store(&self, world: &str, effect: Effect, stage: &mut Stage) -> Event {
        self.reach_database(stage);
        let call = match effect {
            Effect::Fetch(id, wanted, versions) => {
                return Event::Fetched(id, at_once(self.plans.get_each(wanted, versions)));
            }
            Effect::Store(call) => call,
            other => unreachable!("{other:?} is not for the store"),
        };
        let save = async |mut checkpoint: Checkpoint| {
            checkpoint.bytes.iter_mut().for_each(seal);
            (self.store.save(vec![checkpoint]).await.map(|outcomes| outcomes[0]), Vec::new())
        };
        let answer = at_once(call_store(&self.store, &self.config, world, call, save));
        let stored = stage.database.lock().data.worlds.get(world).map(|it| (it.epoch, it.tick));
        stage.trace("a store call leaves the epoch and tick at", (self.name(), world, stored));
        if stage.now >= stage.slow_until || stage.chance.u32(..4) > 0 {
            return Event::Stored(answer);
        }
        stage.note("commits whose answer was lost", world);
        let lost = StoreError::Down("the answer was lost".to_owned());
        Event::Stored(match answer {
            StoreAnswer::Opened(_) => StoreAnswer::Opened(Err(lost)),
            StoreAnswer::Saved(_, buffer) => StoreAnswer::Saved(Err(lost), buffer),
            StoreAnswer::Replaced(_) => StoreAnswer::Replaced(Err(lost)),
            StoreAnswer::Verified(_) => StoreAnswer::Verified(Err(lost)),
        })
    }
}

fn refusal(error: ServerError) -> Refusal {
    let status = tonic::Status::from(error);
    Refusal::new(status.code().into(), status.message())
}
