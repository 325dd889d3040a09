//! A stream that sends and receives only what has changed, against a twin world that gets every frame whole.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use ergo::engine::{Catalog, World};
use ergo::plan::Plan;
use ergo::protocol::Session;
use ergo_client::proto::run_request::Request;
use ergo_client::proto::run_response::Response;
use ergo_client::proto::*;
use ergo_client_core::ResumableStream;
use ergo_client_core::stream::{Effect, Event, Limits};
use ergo_proto::refusal::Refusal;
use ergo_proto::revision::newer_part;
use fastrand::Rng;
use prost::Message;

use crate::harness::{ergo, run};
use crate::wire::*;

/// In version 2, `tally` is memory that a rule overwrites, so the game's value counts only if it is sent again.
fn catalog() -> Catalog {
    let drives = "[[drive]]\nname = 'eat'\nwhen = 'hunger > 90 or knock'\nuntil = 'hunger < 90'\npriority = 2\n\
                  [[drive]]\nname = 'hide'\narbiter = 'none'\nwhen = 'afraid and tally > 50'\npriority = 1\n\
                  [[drive]]\nname = 'hum'\nlayer = 'voice'\narbiter = 'none'\nwhen = 'afraid'\n";
    let mut catalog = Catalog::new();
    for tally in ["tally = 0\n", "[memory]\ntally = 0\n[[rule]]\nwhen = 'afraid'\nset = { tally = 'tally + 1' }\n"] {
        let text = format!(
            "name = 'p'\n[events]\nknock = {{}}\n[senses]\nhunger = 0\nafraid = false\nfoe = 'id'\n{tally}{drives}"
        );
        catalog.add(Plan::parse(&text, "p.toml").unwrap());
    }
    catalog
}

#[derive(Clone)]
struct Game {
    rng: Rng,
    /// Each agent's id, and then its hunger, fear, tally, knock and foe.
    agents: Vec<(u64, [f32; 5])>,
    /// It uses nothing that the first release lacks.
    is_simple: bool,
    has_begun: bool,
}

impl Game {
    fn frame(&mut self) -> Frame {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let (rng, agents, mut next) = (&mut self.rng, &mut self.agents, frame());
        let (before, anyone) = (agents.clone(), agents[rng.usize(..agents.len())].0);
        match rng.u32(..24) {
            _ if is_first => next = next.version("p", 1).spawn("p", agents.iter().map(|it| it.0)),
            0 => next = next.version("p", rng.u64(1..=2)),
            1 => next = next.despawn([anyone]).spawn("p", [anyone]),
            2 => next = next.despawn([agents.swap_remove(rng.usize(..agents.len())).0]),
            3 => agents.push((rng.u64(1000..), [95.0, 1.0, 60.0, 0.0, 3.0])),
            4 => agents.swap(1, 100),
            5 => next = next.set(anyone, ["hunger", "afraid", "tally"][rng.usize(..3)], 99.0),
            6 => agents[7].1[0] = if agents[7].1[0].is_nan() { 1.0 } else { f32::NAN },
            7 if !self.is_simple => next.pause.push(anyone),
            8 => next.resume.extend(agents.iter().map(|it| it.0).filter(|_| !self.is_simple)),
            9 => (0..20).for_each(|_| {
                let kind = [SignalKind::Urgent, SignalKind::Calm, SignalKind::ActionDone][rng.usize(..3)];
                next = next.clone().signal(agents[rng.usize(..9)].0, kind, ["", "eat", "nap"][rng.usize(..3)]);
            }),
            _ => {}
        }
        if let Some((newcomer, _)) = agents.get(before.len()) {
            next = next.spawn("p", [*newcomer]);
        }
        for _ in 0..[0, 3, 8, 8, 8, 400][rng.usize(..6)] {
            let (agent, sense) = (rng.usize(8..agents.len()), rng.usize(..5));
            agents[agent].1[sense] = rng.u8(..[100, 2, 100, 2, 5][sense]).into();
        }
        if rng.u32(..4) == 0 {
            agents.iter_mut().skip(12).for_each(|it| it.1[3] = 0.0);
        }
        let each = |sense: usize| agents.iter().map(move |it| it.1[sense]);
        let mut columns = vec![
            floats("hunger", &Vec::from_iter(each(0))),
            bools("afraid", &Vec::from_iter(each(1).map(|it| it as u8))),
            floats("tally", &Vec::from_iter(each(2))),
            bools("knock", &Vec::from_iter(each(3).map(|it| it as u8))),
            Column { sense: "foe".into(), ids: ids(each(4).map(|it| it as u64)), ..Column::default() },
        ];
        if !is_first && rng.u32(..8) == 0 {
            let positions = [9_u32, 30].map(u32::to_le_bytes).concat().into();
            columns[2] = Column { positions, ..floats("tally", &[77.0, 78.0]) };
        }
        columns.retain(|column| rng.u32(..8) != 0 && (column.ids.is_empty() || !self.is_simple));
        if !is_first && before.iter().map(|it| it.0).eq(agents.iter().map(|it| it.0)) {
            next.same("p", &columns)
        } else {
            next.batch("p", agents.iter().map(|it| it.0), &columns)
        }
    }
}

fn answer(session: &mut Session, request: Request, catalog: &Catalog) -> Response {
    let reply = session.answer(&RunRequest { request: Some(request) }.encode_to_vec(), catalog).unwrap();
    RunResponse::decode(&reply[..]).unwrap().response.unwrap()
}

/// A stream, and a server that can crash back to a checkpoint.
struct Link {
    stream: ResumableStream,
    now: Duration,
    server: Session,
    checkpoint: Vec<u8>,
    is_server_old: bool,
    /// What the server has answered, and the stream has not heard yet.
    on_the_way: VecDeque<Response>,
    answers: VecDeque<Result<Decisions, Rejected>>,
    /// The forms that have crossed.
    seen: BTreeSet<&'static str>,
}

impl Link {
    fn tell(&mut self, event: Option<Event>, catalog: &Catalog) {
        event.into_iter().for_each(|event| self.stream.handle(event, self.now));
        while let Some(effect) = self.stream.poll(self.now) {
            match effect {
                Effect::Dial => self.server = Session::resuming(World::load(&self.checkpoint).unwrap()),
                Effect::Send(request) => {
                    let response = self.serve(request, catalog);
                    self.on_the_way.push_back(response);
                }
                Effect::HangUp => self.on_the_way.clear(),
                Effect::Answer(answer) => self.answers.push_back(answer),
                Effect::Over(outcome) => panic!("{outcome:?}"),
                _ => {}
            }
        }
    }

    /// Lets answers through, until no more than `left` are on the way.
    fn hear(&mut self, left: usize, catalog: &Catalog) {
        while self.on_the_way.len() > left {
            let response = self.on_the_way.pop_front().map(Event::Response);
            self.tell(response, catalog);
        }
    }

    fn serve(&mut self, mut request: Request, catalog: &Catalog) -> Response {
        match &mut request {
            Request::Open(open) => open.sparse_decisions &= !self.is_server_old,
            Request::Frame(frame) if self.is_server_old => assert_eq!(newer_part(frame), None),
            Request::Frame(frame) => {
                self.seen.extend((!frame.signal_batches.is_empty()).then_some("packed signals"));
                for it in frame.batches.iter().flat_map(|batch| &batch.columns) {
                    self.seen.extend((it.sense == "knock" && !it.positions.is_empty()).then_some("some events"));
                    let forms = [("some floats", &it.floats), ("some bools", &it.bools), ("some ids", &it.ids)];
                    let forms = forms.into_iter().filter(|_| !it.positions.is_empty()).chain([("bits", &it.bits)]);
                    self.seen.extend(forms.filter(|(_, bytes)| !bytes.is_empty()).map(|(form, _)| form));
                }
            }
        }
        let mut response = answer(&mut self.server, request, catalog);
        match &mut response {
            Response::Opened(opened) => (opened.ephemeral, opened.revision) = (false, (!self.is_server_old).into()),
            Response::Decisions(it) => self.seen.extend(it.batches[0].layers[0].sparse.then_some("sparse decisions")),
            Response::Rejected(_) => {}
        }
        response
    }
}

fn play(seed: u64, catalog: &Catalog) -> BTreeSet<&'static str> {
    let (mut rng, mut twin, hour) = (Rng::with_seed(seed), Session::new(), Duration::from_secs(3600));
    answer(&mut twin, Request::Open(Open::default()), catalog);
    let limits = Limits { deadline: hour, patience: hour, log_bytes: usize::MAX, max_in_flight: 4 };
    let most_waiting = [0, 3][seed as usize / 2 % 2];
    let mut link = Link {
        stream: ResumableStream::new(Open { lease: 1, sparse_decisions: true, ..Open::default() }, limits),
        now: Duration::ZERO,
        server: Session::new(),
        checkpoint: twin.world().unwrap().save(),
        is_server_old: false,
        on_the_way: VecDeque::new(),
        answers: VecDeque::new(),
        seen: BTreeSet::new(),
    };
    link.tell(None, catalog);
    link.hear(0, catalog);
    let agents = Vec::from_iter((0..259).map(|agent| (agent, [0.0; 5])));
    let mut game = Game { rng: rng.fork(), agents, is_simple: seed.is_multiple_of(2), has_begun: false };
    let mut expected = VecDeque::new();
    for tick in 1..=80 {
        match rng.u32(..16) {
            0 => {
                link.hear(0, catalog);
                link.checkpoint = link.server.world().unwrap().save();
            }
            1 => {
                link.is_server_old = game.is_simple && rng.bool();
                link.tell(Some(Event::Ended(Err(Refusal::new(Refusal::UNAVAILABLE, "crash")))), catalog);
                link.now += Duration::from_secs(2);
                link.tell(None, catalog);
                link.hear(0, catalog);
            }
            2 => {
                let mut doomed = Game { rng: rng.fork(), ..game.clone() };
                link.tell(Some(Event::Frame(Arc::new(doomed.frame().version("p", 9).at(tick)))), catalog);
                for behind in 1..=most_waiting.min(1) {
                    link.tell(Some(Event::Frame(Arc::new(doomed.frame().at(tick + behind)))), catalog);
                }
                link.hear(0, catalog);
                link.answers.pop_back().unwrap().unwrap_err();
            }
            _ => {}
        }
        let next = game.frame().at(tick);
        link.tell(Some(Event::Frame(Arc::new(next.clone()))), catalog);
        link.hear(if tick < 80 && !link.is_server_old { rng.u64(..=most_waiting) as usize } else { 0 }, catalog);
        link.seen.extend((link.on_the_way.len() > 1).then_some("several in flight"));
        let Response::Decisions(decisions) = answer(&mut twin, Request::Frame(next), catalog) else { panic!() };
        expected.push_back(essence(decisions));
        for answer in link.answers.drain(..) {
            assert_eq!(Some(essence(answer.unwrap())), expected.pop_front(), "seed {seed}, tick {tick}");
        }
        let senses = |session: &Session| {
            let each = game.agents.iter().map(|(agent, _)| session.world().unwrap().explain(*agent).unwrap());
            Vec::from_iter(each.map(|it| (it.senses, it.ids)))
        };
        assert!(senses(&link.server) == senses(&twin), "seed {seed}, tick {tick}");
    }
    assert!(expected.is_empty(), "seed {seed}");
    link.seen
}

#[test]
fn it_changes_no_sense_and_no_answer_through_churn_reloads_rejections_crashes_and_an_old_server() {
    let catalog = catalog();
    let seen = BTreeSet::from_iter((0..20).flat_map(|seed| play(seed, &catalog)));
    assert_eq!(
        Vec::from_iter(seen),
        [
            "bits",
            "packed signals",
            "several in flight",
            "some bools",
            "some events",
            "some floats",
            "some ids",
            "sparse decisions"
        ]
    );
}

#[test]
fn with_few_changes_a_tenth_of_the_bytes_cross_the_network() {
    let bytes = |more: &[&str]| {
        let flags = ["load", "--agents=5000", "--changing=1%", "--flat-out", "--duration=1s", "--json"];
        let figures: serde_json::Value = serde_json::from_str(&run(ergo().args(flags).args(more)).succeeded()).unwrap();
        figures["frame_bytes"].as_u64().unwrap() + figures["reply_bytes"].as_u64().unwrap()
    };
    let (sparse, dense) = (bytes(&[]), bytes(&["--dense"]));
    assert!(dense > 5000 * 15 && sparse < dense / 10, "{sparse} against {dense}");
}
