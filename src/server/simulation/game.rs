//! A game on the real client core, and the only reasons for which it may lose its world.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use ergo_client_core::stream::{Effect, Event, Failure, Limits};
use ergo_client_core::{Notice, ResumableStream, WorldState};
use ergo_proto::refusal::Refusal;
use ergo_proto::v1::{Frame, Open, OpenMode, PlanInfo, SignalKind, run_request::Request};

use super::network::Link;
use super::replica::Replica;
use super::stage::{MAIN_PLAN, Stage, at_once, ms};
use super::witness::Witness;
use crate::protocol::reply::plan_info;
use crate::store::SERVER_SILENCE;

/// Ten seconds of frames or more, by the server's reckoning.
const LOG_BYTES: usize = 200_000;

pub struct Game {
    pub open: Open,
    /// As a released client, it does not say what it could replay.
    pub is_old: bool,
    pub playing: Option<(WorldState, Witness)>,
    pub is_closing: bool,
    pub is_over: bool,
    pub resting_until: Duration,
    pub link: Option<u64>,
    pub excuses: Excuses,
    stream: ResumableStream,
    began: Duration,
    max_in_flight: usize,
    in_flight: VecDeque<Arc<Frame>>,
    next_frame_at: Duration,
}

/// What docs/durability.md puts outside the promise.
#[derive(Default)]
pub struct Excuses {
    /// The store has lost the world's commits up to this tick, and no server has put them back yet.
    pub lost_tick: Option<u64>,
    pub has_seen_lost_commits: bool,
    has_overrun_its_log: bool,
    /// For an ephemeral world: the server that has it, and whether that has gone or been taken for gone.
    pub home: Option<String>,
    pub has_lost_its_home: bool,
    versions_named: BTreeSet<(String, u64)>,
}

impl Game {
    pub fn new(world: String, mode: OpenMode, stage: &mut Stage) -> Game {
        let is_alone = !stage.contested.contains(&world);
        let (is_old, ephemeral) = (is_alone && stage.chance.u32(..4) == 0, is_alone && stage.chance.u32(..5) == 0);
        let (lease, seed, max_in_flight) =
            (stage.chance.u64(1..), stage.chance.u64(..), [1, 4, 16][stage.chance.usize(..3)]);
        let open = Open { world, mode: mode.into(), lease, seed, ephemeral, ..Open::default() };
        let open = Open { list_agents: true, describe_newer_plans: true, sparse_decisions: !is_old, ..open };
        let log_bytes = if is_old { 256 << 20 } else { LOG_BYTES };
        let limits =
            Limits { deadline: ms(600_000), patience: ms(stage.chance.u64(1000..8000)), log_bytes, max_in_flight };
        Game {
            stream: ResumableStream::new(open.clone(), limits),
            open,
            is_old,
            playing: None,
            is_closing: false,
            is_over: false,
            resting_until: Duration::ZERO,
            link: None,
            excuses: Excuses::default(),
            began: stage.now,
            max_in_flight,
            in_flight: VecDeque::new(),
            next_frame_at: stage.now,
        }
    }

    pub fn step(&mut self, replicas: &[&Replica], stage: &mut Stage) {
        self.review_home(replicas, stage);
        self.drive(None, replicas, stage);
        while let Some(event) = self.link.and_then(|id| stage.links.get_mut(&id)?.responses.receive(stage.now)) {
            self.drive(Some(event), replicas, stage);
        }
        let is_due = stage.now >= self.next_frame_at.max(self.resting_until) && !self.is_closing && !self.is_over;
        if is_due && self.in_flight.len() < self.max_in_flight && self.play(replicas, stage).is_some() {
            self.next_frame_at = stage.now + ms(50);
            self.drive(self.in_flight.back().cloned().map(Event::Frame), replicas, stage);
        }
    }

    pub fn close(&mut self, stage: &Stage) {
        self.is_closing = true;
        self.stream.handle(Event::Close, stage.now - self.began);
    }

    /// Makes a frame in which every value matters, since senses are sent only as they change.
    fn play(&mut self, replicas: &[&Replica], stage: &mut Stage) -> Option<()> {
        let (world, _) = self.playing.as_mut()?;
        let extra = stage.extra_plan.clone().filter(|_| stage.chance.u32(..20) == 0);
        for name in [MAIN_PLAN].into_iter().chain(extra.as_deref()) {
            if world.plan(name).is_none()
                && let Some(plan) = get_plan(name, replicas, stage)
            {
                world.adopt(plan, false);
                world.spawn(name, &[stage.chance.u64(1..)]).unwrap();
            }
        }
        world.plan(MAIN_PLAN)?;
        let chance = &mut stage.chance;
        if world.agents(MAIN_PLAN).len() < 6 {
            world.spawn(MAIN_PLAN, &[chance.u64(1..)]).unwrap();
        }
        let agent = *chance.choice(world.agents(MAIN_PLAN))?;
        world.set(agent, ["hunger", "fear"][chance.usize(..2)], (chance.f32() * 100.0).into()).unwrap();
        match chance.u32(..10) {
            0 => world.despawn(agent).unwrap(),
            1..5 => _ = world.signal(agent, SignalKind::ActionDone),
            _ => {}
        }
        self.in_flight.push_back(world.take_frame());
        Some(())
    }

    fn drive(&mut self, event: Option<Event>, replicas: &[&Replica], stage: &mut Stage) {
        let now = stage.now - self.began;
        if let Some(event) = event {
            self.stream.handle(event, now);
        }
        while let Some(effect) = self.stream.poll(now).filter(|_| !self.is_over) {
            match effect {
                Effect::Dial => self.dial(replicas, stage),
                Effect::Send(Request::Open(open)) if self.is_old => {
                    self.send(Some(Request::Open(Open { replay: None, ..open })), stage);
                }
                Effect::Send(request) => self.send(Some(request), stage),
                Effect::Finish => self.send(None, stage),
                Effect::HangUp => self.hang_up(stage),
                Effect::Fetch(plan) => unreachable!("the game names its version of {plan}"),
                Effect::Opened(opened) => {
                    let link = &stage.links[&self.link.unwrap()];
                    self.excuses.home = opened.ephemeral.then(|| link.server.clone());
                    self.playing = Some((WorldState::new(opened, 0, Vec::new(), true), Witness::new(&link.found)));
                }
                Effect::Answer(Ok(decisions)) => {
                    let ((world, witness), frame) =
                        (self.playing.as_mut().unwrap(), self.in_flight.pop_front().unwrap());
                    witness.check_answer(&frame, &decisions, stage);
                    self.excuses.versions_named.extend(frame.plans.iter().map(|it| (it.name.clone(), it.version)));
                    assert!(world.take_decisions(decisions));
                    world.take_notices();
                    let stored = stage.database.lock().data.worlds.get(&self.open.world).cloned();
                    let stored = stored.filter(|stored| stored.lease == self.open.lease);
                    self.excuses.lost_tick.take_if(|lost| stored.is_some_and(|stored| stored.tick >= *lost));
                    stage.tally.note("ticks checked", stage.now);
                }
                Effect::Answer(Err(rejected)) => {
                    let is_gone = self.in_flight[0].plans.iter().any(|plan| {
                        stage.deleted_plans.contains(&plan.name)
                            || stage.lost_versions.contains(&(plan.name.clone(), plan.version))
                    });
                    assert!(is_gone, "{}: {rejected:?}", self.open.world);
                    self.end("games that gave up on a new frame, whose plan was deleted or lost", stage);
                }
                Effect::Notice(Notice::LogFull) => self.excuses.has_overrun_its_log = true,
                Effect::Notice(notice) => stage.note("breaks and reconnects", (&self.open.world, notice)),
                Effect::Over(Ok(())) => self.end("games that closed", stage),
                Effect::Over(Err(failure)) => {
                    let excuse = self.excuse(&failure, stage);
                    self.end(
                        excuse.unwrap_or_else(|| panic!("{} lost its world: {failure:?}", self.open.world)),
                        stage,
                    );
                }
            }
        }
    }

    fn review_home(&mut self, replicas: &[&Replica], stage: &Stage) {
        let (database, excuses) = (stage.database.lock(), &mut self.excuses);
        if let Some(home) = &excuses.home {
            let is_running = replicas.iter().any(|replica| replica.name() == home && replica.stopping_since.is_none());
            let is_listed = database.data.servers.get(home).is_some_and(|at| *at + SERVER_SILENCE > stage.now + ms(20));
            excuses.has_lost_its_home |= !(is_running && is_listed);
        }
    }

    fn excuse(&self, failure: &Failure, stage: &Stage) -> Option<&'static str> {
        let Excuses {
            lost_tick, has_seen_lost_commits, has_overrun_its_log, has_lost_its_home, versions_named, ..
        } = &self.excuses;
        let (code, went_back) = match failure {
            Failure::Ended(refusal) | Failure::NotOpened(refusal) => (refusal.code, false),
            other => (0, matches!(other, Failure::WentBack { .. })),
        };
        let is_missing = [Refusal::NOT_FOUND, tonic::Code::DataLoss.into()].contains(&code);
        let is_retired = stage.database.lock().data.retired.contains_key(&(self.open.world.clone(), self.open.lease));
        if code == Refusal::ABORTED {
            let was_replaced = stage.contested.contains(&self.open.world) && (is_retired || *has_seen_lost_commits);
            was_replaced.then_some("games that were taken over or deleted")
        } else if lost_tick.is_some() && (went_back || is_missing) {
            Some("games that left their server before it had put lost commits back")
        } else if code == Refusal::FAILED_PRECONDITION && !versions_named.is_disjoint(&stage.lost_versions) {
            Some("games that had to replay a plan version which was lost")
        } else if went_back && *has_overrun_its_log {
            Some("games that overran their log, and then lost their server")
        } else {
            ((is_missing || went_back) && *has_lost_its_home).then_some("ephemeral worlds that ended with their server")
        }
    }

    /// The balancer's checks are sometimes behind.
    fn dial(&mut self, replicas: &[&Replica], stage: &mut Stage) {
        let is_behind = stage.chance.u32(..5) == 0;
        let offered = Vec::from_iter(replicas.iter().filter(|it| is_behind || it.is_ready(stage.now)));
        let server = stage.chance.choice(offered).map(|replica| replica.name().to_owned());
        let id = stage.chance.u64(..);
        stage.links.insert(id, Link::new(server.unwrap_or_default()));
        self.link = Some(id);
    }

    fn send(&self, request: Option<Request>, stage: &mut Stage) {
        let arrival = stage.arrival();
        stage.links.get_mut(&self.link.unwrap()).unwrap().requests.send(arrival, request);
    }

    fn hang_up(&mut self, stage: &mut Stage) {
        let noticed_at = stage.arrival();
        if let Some(link) = self.link.take().and_then(|id| stage.links.get_mut(&id)) {
            link.abandoned_at.get_or_insert(noticed_at);
        }
    }

    fn end(&mut self, how: &'static str, stage: &mut Stage) {
        stage.note(how, &self.open.world);
        self.is_over = true;
        self.hang_up(stage);
    }
}

fn get_plan(name: &str, replicas: &[&Replica], stage: &mut Stage) -> Option<PlanInfo> {
    let replica = stage.chance.choice(replicas).filter(|replica| replica.answers(stage.now))?;
    replica.reach_database(stage);
    Some(plan_info(&at_once(replica.plans.get(name, 0)).ok()??))
}
