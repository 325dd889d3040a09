//! One seed's run: a minute of faults, and then a calm in which every game must go on.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use ergo_proto::v1::OpenMode;

use super::faults::{FAULTS, Fault};
use super::game::Game;
use super::replica::Replica;
use super::stage::{MAIN_PLAN, Stage, at_once, ms};
use crate::server::host::{Contact, PlansInMemory};
use crate::server::runtime::PlanCache;
use crate::store::Origin;

const STEP: Duration = Duration::from_millis(10);
const STORM: Duration = Duration::from_secs(60);
/// From the end of the last fault. A game may first wait out its patience, and then for a server to be taken for gone.
const RECOVERY: Duration = Duration::from_secs(20);
const LONGEST_FAULT: Duration = Duration::from_secs(12);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(8);
const GAMES: usize = 4;

/// How often each thing happened, and a sum of the times, which two runs of a seed must share.
#[derive(Debug, Default, PartialEq)]
pub struct Tally(BTreeMap<&'static str, (u64, Duration)>);

impl Tally {
    pub fn note(&mut self, what: &'static str, now: Duration) {
        let (count, times) = self.0.entry(what).or_default();
        (*count, *times) = (*count + 1, *times + now);
    }

    pub fn add(mut self, other: Tally) -> Tally {
        other.0.into_iter().for_each(|(what, (count, _))| self.0.entry(what).or_default().0 += count);
        self
    }

    pub fn count(&self, beginning: &str) -> u64 {
        self.0.iter().filter(|(what, _)| what.starts_with(beginning)).map(|(_, (count, _))| count).sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|(what, (count, _))| writeln!(out, "{count:>10} {what}"))?;
        write!(out, "{:>10} faults in all", self.count("fault:"))
    }
}

pub struct Storm {
    pub stage: Stage,
    /// `None` while it is down.
    pub replicas: Vec<Option<Replica>>,
    pub games: Vec<Game>,
    /// Each storm has its own choice of faults and its own pace, since a few kinds alone reach states that all together hide.
    faults: Vec<Fault>,
    steps_between_faults: u32,
    has_one_address: bool,
    /// Whether the balancer closes the connections of a replica that has gone silent.
    balancer_notices: bool,
    worlds: u64,
}

impl Storm {
    pub const START: Duration = Duration::from_secs(10);

    pub fn new(seed: u64) -> Storm {
        let mut stage = Stage { chance: fastrand::Rng::with_seed(seed), ..Stage::default() };
        let plans = PlanCache::new(stage.database.store(), usize::MAX);
        at_once(plans.put(stage.new_text(MAIN_PLAN), Origin::Call)).unwrap();
        (stage.now, stage.is_traced) = (Storm::START, std::env::var("ERGO_STORM").is_ok());
        let chance = &mut stage.chance;
        let kinds = chance.usize(2..=FAULTS.len());
        Storm {
            replicas: Vec::from_iter((0..chance.u32(2..=3)).map(|_| None)),
            games: Vec::new(),
            faults: chance.choose_multiple(FAULTS, kinds),
            steps_between_faults: [8, 20, 60, 200][chance.usize(..4)],
            has_one_address: chance.u32(..4) == 0,
            balancer_notices: chance.bool(),
            worlds: 0,
            stage,
        }
    }

    pub fn run(mut self) -> Tally {
        while self.stage.now < Storm::START + STORM {
            while self.games.len() < GAMES {
                self.worlds += 1;
                self.games.push(Game::new(format!("world-{}", self.worlds), OpenMode::Unspecified, &mut self.stage));
            }
            if self.stage.chance.u32(..self.steps_between_faults) == 0 {
                let (name, fault) = self.faults[self.stage.chance.usize(..self.faults.len())];
                if fault(&mut self).is_some() {
                    self.stage.note(name, ());
                }
            }
            self.step();
        }
        self.calm_down();
        self.stage.tally
    }

    fn calm_down(&mut self) {
        let Stage { now, slow_until, database_down_until, .. } = &mut self.stage;
        (*slow_until, *database_down_until) = (*now, *now);
        self.games.iter_mut().for_each(|game| game.resting_until = *now);
        for replica in self.replicas.iter_mut().flatten() {
            (replica.frozen_until, replica.no_database_until, replica.no_network_until) = (*now, *now, *now);
        }
        let tick_of = |game: &Game| game.playing.as_ref().map_or(0, |(world, _)| world.latest_tick());
        let before: BTreeMap<u64, u64> = self.games.iter().map(|game| (game.open.lease, tick_of(game))).collect();
        let deadline = self.stage.now + RECOVERY;
        self.run_until(deadline, "every game goes on", |storm| {
            storm.games.iter().all(|game| {
                let durable = game.playing.as_ref().map_or(0, |(world, _)| world.durable_tick());
                (if game.open.ephemeral { tick_of(game) } else { durable }) > before[&game.open.lease] + 40
            })
        });
        self.run_until(
            deadline,
            "every replica and game has the store's latest text, or a later one",
            Storm::agrees_on_plans,
        );
        self.games.iter_mut().for_each(|game| game.close(&self.stage));
        self.run_until(self.stage.now + RECOVERY, "every game closes", |storm| storm.games.is_empty());
    }

    fn agrees_on_plans(&self) -> bool {
        let store = self.stage.database.store();
        let latest = at_once(store.latest_version(MAIN_PLAN)).unwrap().unwrap();
        let is_stored = |version, digest| {
            let stored = at_once(store.plan(MAIN_PLAN, version)).unwrap();
            version >= latest && stored.is_some_and(|stored| stored.source == self.stage.texts[&digest].source())
        };
        let mut offered = self.replicas.iter().map(|replica| {
            let plans = &replica.as_ref()?.plans;
            plans.cached(MAIN_PLAN, plans.latest(MAIN_PLAN)?)
        });
        let mut played = self.games.iter().map(|game| game.playing.as_ref()?.0.plan(MAIN_PLAN));
        offered.all(|it| it.is_some_and(|it| is_stored(it.version, it.plan.source.digest())))
            && played.all(|it| it.is_some_and(|it| is_stored(it.version, it.digest)))
    }

    fn run_until(&mut self, deadline: Duration, what: &str, is_done: impl Fn(&Storm) -> bool) {
        while !is_done(self) {
            assert!(self.stage.now < deadline, "not in time: {what}");
            (0..10).for_each(|_| self.step());
        }
    }

    fn step(&mut self) {
        self.stage.now += STEP;
        let now = self.stage.now;
        self.stage.database.lock().now = now;
        if now.as_millis().is_multiple_of(Contact::ROUND.as_millis()) {
            self.run_round();
        }
        for replica in self.replicas.iter_mut().flatten().filter(|replica| replica.frozen_until <= now) {
            replica.step(&mut self.stage);
        }
        let running = Vec::from_iter(self.replicas.iter().flatten());
        for link in self.stage.links.values_mut().filter(|link| !link.is_ended) {
            match running.iter().find(|replica| replica.name() == link.server) {
                None => (_, link.is_ended) = (link.reset(now, now), true),
                Some(replica)
                    if self.balancer_notices && !replica.answers(now) && self.stage.chance.u32(..100) == 0 =>
                {
                    link.reset(now, now + ms(self.stage.chance.u64(..3000)));
                }
                Some(_) => {}
            }
        }
        self.games.iter_mut().for_each(|game| game.step(&running, &mut self.stage));
        self.games.retain(|game| !game.is_over);
        self.stage.links.retain(|id, link| !link.is_ended || self.games.iter().any(|game| game.link == Some(*id)));
    }

    fn run_round(&mut self) {
        let now = self.stage.now;
        let is_steady = |it: &&Replica| it.is_ready(now) && it.config.contact().is_steady() && !self.has_one_address;
        let steady = Vec::from_iter(self.replicas.iter().flatten().filter(is_steady).map(|it| it.name().to_owned()));
        for place in 0..self.replicas.len() {
            match &mut self.replicas[place] {
                None if self.stage.chance.u32(..5) == 0 => {
                    let address = format!("replica-{}", if self.has_one_address { 0 } else { place });
                    self.replicas[place] = Replica::start(&address, &mut self.stage);
                }
                Some(it)
                    if it.stopping_since.is_some_and(|since| it.hosts.is_empty() || now > since + SHUTDOWN_TIMEOUT) =>
                {
                    it.reach_database(&self.stage);
                    _ = at_once(it.store.note_server(it.name(), false));
                    self.end_replica(place);
                }
                Some(replica) if replica.frozen_until <= now => replica.run_round(&steady, &mut self.stage),
                Some(replica) => replica.alone_since = None,
                None => {}
            }
        }
    }

    pub fn end_replica(&mut self, place: usize) {
        let Some(replica) = self.replicas[place].take() else { return };
        for link in self.stage.links.values_mut().filter(|link| link.server == replica.name() && !link.is_ended) {
            link.reset(self.stage.now, self.stage.now);
            link.is_ended = true;
        }
    }

    pub fn any_replica(&mut self) -> Option<usize> {
        Some(self.stage.chance.usize(..self.replicas.len())).filter(|place| self.replicas[*place].is_some())
    }

    /// One to make a call to. The database is set to answer that replica, or not.
    pub fn answering_replica(&mut self) -> Option<usize> {
        let place = self.any_replica()?;
        let replica = self.replicas[place].as_ref().filter(|replica| replica.answers(self.stage.now))?;
        replica.reach_database(&self.stage);
        Some(place)
    }

    pub fn any_game(&mut self) -> Option<usize> {
        self.stage.chance.choice(0..self.games.len())
    }

    /// Mostly soon.
    pub fn a_while_from_now(&mut self) -> Duration {
        self.stage.now + LONGEST_FAULT.mul_f32(self.stage.chance.f32().powi(5))
    }
}
