//! The demo's zone, played against the real binary through reloads and kills.

#[path = "../../src/lab/zone/mod.rs"]
#[expect(dead_code, reason = "only the demo draws a map")]
mod demo_zone;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use demo_zone::{PLANS, Zone, plan_file, used_files};
use ergo_client::{Arguments, Client, OpenOptions, World};
use fastrand::Rng;

use crate::harness::Server;
use crate::hindsight::exported_test;
use crate::proxy::{DECISIONS, Proxy};

const VILLAGES: usize = 2;
const SECOND: u64 = Zone::TICK_RATE as u64;
/// Past the end of the first cutscene, and until some of the dead have come back.
const TICKS: u64 = 48 * SECOND;

/// All that one tick told the game, with a line for each decision and message.
#[derive(Debug, Default, PartialEq)]
struct Told {
    started: BTreeSet<String>,
    going_on: BTreeSet<String>,
    messages: Vec<String>,
}

struct Match {
    zone: Zone,
    world: World,
}

fn line(words: String, arguments: Arguments) -> String {
    arguments.iter().fold(words, |mut line, (name, value)| {
        write!(line, " {name}={value:?}").unwrap();
        line
    })
}

/// The comment ends each plan's own file, and each that it uses.
async fn put_plans(client: &Client, comment: &str) {
    for (name, text) in (0..PLANS.len()).map(plan_file) {
        let files: BTreeMap<_, _> = used_files().into_iter().map(|(path, text)| (path, text + comment)).collect();
        client.put_plan_with(&format!("{text}{comment}"), name, files).await.unwrap();
    }
}

impl Match {
    async fn begin(client: &Client, options: OpenOptions) -> Match {
        put_plans(client, "").await;
        let (zone, mut world) = (Zone::new(3, VILLAGES), client.open("zone", options.seed(5)).await.unwrap());
        zone.populate(&mut world).unwrap();
        Match { zone, world }
    }

    fn send(&mut self) {
        self.zone.sense(&mut self.world).unwrap();
        assert!(self.world.send().unwrap());
    }

    async fn receive(&mut self) -> Told {
        self.world.tick().await.unwrap();
        let mut told = Told::default();
        for it in self.world.decisions().chain(self.world.decisions_in("voice")) {
            let words = format!("{} {:?} {}/{}", it.agent, it.status, it.drive, it.action);
            if it.started { &mut told.started } else { &mut told.going_on }.insert(line(words, it.arguments));
        }
        told.messages =
            self.world.emitted().map(|it| line(format!("{} {}", it.agent, it.name), it.arguments)).collect();
        self.zone.act(&mut self.world).unwrap();
        told
    }

    async fn play(&mut self, ticks: u64) -> Vec<Told> {
        let mut story = Vec::new();
        for _ in 0..ticks {
            self.send();
            story.push(self.receive().await);
        }
        story
    }
}

/// The zone's plans and its game agree, so neither the server nor the client has anything to point out.
async fn undisturbed() -> Vec<Told> {
    let server = Server::start(&[]);
    let options = Zone::options().on_notice(|notice| panic!("{notice}"));
    Match::begin(&server.client().await, options).await.play(TICKS).await
}

impl Told {
    fn running(&self, drive_or_action: &str) -> impl Iterator<Item = &String> {
        self.started.iter().chain(&self.going_on).filter(move |line| line.contains(drive_or_action))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_character_plays_its_part_and_the_slots_hold() {
    let story = undisturbed().await;
    for part in ["/work", "/queue", "/draw_water", "/eat", "/hide", "/strike", "/chase", "/bite", "/circle", "/taunt"] {
        assert!(story.iter().any(|told| told.running(part).next().is_some()), "no one does {part}");
    }
    for message in ["scream", "call_help", "growl", "next_waypoint", "respawn"] {
        assert!(story.iter().flat_map(|told| &told.messages).any(|it| it.contains(message)), "no one sends {message}");
    }
    // A paused agent keeps its decision but not its ticket, and no one else is in its village to take that.
    assert!(story.iter().all(|told| told.running("/draw_water").count() <= VILLAGES));
    let most_on_one_prey = story.iter().filter_map(|told| {
        let mut attackers = BTreeMap::new();
        for line in told.running(" attack/") {
            *attackers.entry(line.rsplit("Id(").next().unwrap()).or_insert(0) += 1;
        }
        attackers.into_values().max()
    });
    assert_eq!(most_on_one_prey.max(), Some(3));

    let first_village = |told: &Told| -> Vec<String> {
        let is_local = |line: &&String| line.split(' ').next().unwrap().parse::<u64>().unwrap() <= 120;
        told.going_on.iter().filter(is_local).cloned().collect()
    };
    let [begins, ends] = [10, 30].map(|second| (second * SECOND) as usize);
    assert_eq!(first_village(&story[begins]), first_village(&story[ends - 1]));
    assert_ne!(first_village(&story[ends - 1]), first_village(story.last().unwrap()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reload_of_comments_in_the_middle_of_fights_starts_no_action() {
    let expected = undisturbed().await;
    // The tick of the cutscene with the most going on in fights, so that paused agents are reloaded too.
    let fighters = |tick: &usize| ["fight/", "attack/", "circle/"].map(|it| expected[*tick].running(it).count());
    let cutscene = (11 * SECOND) as usize..(29 * SECOND) as usize;
    let moment = cutscene.max_by_key(|tick| fighters(tick).into_iter().product::<usize>()).unwrap();
    assert!(fighters(&moment).into_iter().all(|count| count > 0));

    let reloaded = async |options: OpenOptions, ticks_after: u64| {
        let server = Server::start(&[]);
        let client = server.client().await;
        let mut game = Match::begin(&client, options.on_notice(|_| {})).await;
        game.play(moment as u64).await;
        put_plans(&client, "\n# Only a comment.\n").await;
        for plan in PLANS {
            game.world.use_plan(plan, 0).await.unwrap();
        }
        let story = game.play(ticks_after).await;
        assert!(PLANS.iter().all(|plan| game.world.plan(plan).unwrap().version == 2));
        story
    };
    let kept = reloaded(Zone::options(), TICKS - moment as u64).await;
    for (tick, (told, expected)) in (moment + 1..).zip(kept.iter().zip(&expected[moment..])) {
        assert_eq!(Vec::from_iter(told.started.difference(&expected.started)), [""; 0], "tick {tick}");
        assert!(told == expected, "tick {tick}");
    }
    let restarted = reloaded(Zone::options().keep_running(false), 1).await;
    assert!(restarted[0].started.difference(&expected[moment].started).count() > 50);
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_change_no_decision_argument_or_message() {
    let expected = undisturbed().await;
    let mut server = Server::start(&["checkpoint_interval=40ms"]);
    let proxy = Proxy::start(&server.address).await;
    let mut game = Match::begin(&proxy.client().await, Zone::options().on_notice(|_| {})).await;
    let (mut rng, mut kills) = (Rng::with_seed(4), 0);
    for (tick, expected) in (1..).zip(&expected) {
        let trouble = rng.u32(..120);
        let mut kill = || {
            proxy.point_at("");
            server.restart();
            proxy.point_at(&server.address);
            kills += 1;
        };
        match trouble {
            0 => kill(),
            1 => proxy.lose_next(DECISIONS),
            _ => {}
        }
        game.send();
        if matches!(trouble, 1 | 2) {
            kill();
        }
        assert!(game.receive().await == *expected, "tick {tick}");
    }
    assert!(kills >= 12, "{kills} kills");
}

/// They have slots, layers, ids, chance and a cutscene's pause, and each stretch begins in the middle of something.
#[tokio::test(flavor = "multi_thread")]
async fn a_test_made_of_any_characters_past_passes() {
    let server = Server::start(&["history=1min"]);
    let client = server.client().await;
    let mut game = Match::begin(&client, Zone::options()).await;
    game.play(TICKS).await;
    for (path, text) in
        used_files().into_iter().chain((0..PLANS.len()).map(plan_file).map(|it| (it.0.into(), it.1.into())))
    {
        std::fs::write(server.path(&path), text).unwrap();
    }
    let mut by_behaviour = BTreeMap::new();
    for agent in game.world.decisions().map(|it| it.agent).collect::<BTreeSet<_>>() {
        let now = client.explain("zone", agent).await.unwrap();
        by_behaviour.insert((now.plan, now.decision.unwrap().drive), agent);
    }
    assert!(by_behaviour.len() >= 6, "{by_behaviour:?}");
    for ((plan, _), agent) in by_behaviour {
        let test = exported_test(&server, "zone", &plan, &agent.to_string(), [TICKS / 3, TICKS]);
        std::fs::write(server.path("made.test.toml"), test).unwrap();
        server.cli(&["test", "made.test.toml"]).succeeded();
    }
}
