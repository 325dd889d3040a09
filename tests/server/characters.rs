//! Plans with memory, chance and used files, in each place that a plan goes.

use std::collections::BTreeSet;

use ergo_client::proto::{Frame, SignalKind, Verdict};
use ergo_client::{Client, OpenOptions};
use serde_json::Value;

use crate::designers::{json, with_files};
use crate::harness::{Server, eventually, refusal, repository};
use crate::proxy::Proxy;
use crate::saves::RECORDING;
use crate::wire::*;

const TOWN_GUARD: &str = include_str!("../../plans/characters/town_guard.toml");
const ELITE_GUARD: &str = include_str!("../../plans/characters/elite_guard.toml");
const COIN: &str = "name = 'coin'\ndrive = [{ name = 'toss' }]
    competence.toss.steps = [{ do = 'heads', weight = 9 }, { do = 'tails', weight = 1 }]";

fn character(name: &str) -> String {
    repository("plans/characters").join(name).with_extension("toml").to_str().unwrap().to_owned()
}

#[test]
fn the_bundled_plans_are_clean_and_pass_their_tests_which_reach_all_of_each_character() {
    let place = Server::prepare(&[]);
    place.cli(&["check", "--strict", repository("plans").to_str().unwrap()]).succeeded();
    let report =
        place.cli(&["test", "--coverage", "--seeds=5", repository("plans/tests").to_str().unwrap()]).succeeded();
    assert!(report.contains("ok    boss") && !report.contains("../characters/"), "{report}");
}

#[test]
fn a_test_that_luck_decides_runs_on_many_seeds_and_names_the_one_that_fails() {
    let test = |plan: &str, keys: &str, flags: &[&str]| {
        let scenario =
            format!("plan = 'p.toml'\n[[test]]\nname = 't'\n{keys}\nsteps = [{{ tick = 1, expect = 'heads' }}]");
        with_files(&[("p.toml", plan), ("t.toml", &scenario)], &[&["test", "t.toml"], flags].concat()).0
    };
    let failed = test(COIN, "", &[]).failed_with("of 50 seeds)");
    let seed = failed.out.split("on seed ").nth(1).unwrap().split(',').next().unwrap();
    test(COIN, &format!("seed = {seed}"), &[]).failed_with("expected `heads`");
    test(COIN, &format!("seeds = {seed}"), &[]).succeeded();
    test(COIN, "seed = 0", &["--seeds=99"]).succeeded();

    // The first release passed this on seed 0, so it still passes.
    let tie = ["heads' }, { name = 'tails", "tails' }, { name = 'heads"]
        .map(|it| format!("name = 'p'\ndrive = [{{ name = '{it}' }}]"));
    let lucky = tie.iter().find(|plan| test(plan, "seed = 0", &[]).code == 0).unwrap();
    let passed = test(lucky, "", &[]);
    assert!(passed.code == 0 && passed.err.contains("passes by luck, and on seed "), "{}", passed.err);
    test(lucky, "", &["--seeds=50"]).failed_with("on seed ");
    test(lucky, "seeds = 50", &[]).failed_with("on seed ");
}

#[test]
fn a_scenario_has_events_memory_and_coverage() {
    let plan = "name = 'p'\nevents.hit = { damage = 0 }\nmemory.hurt = 0
        rule = [{ when = 'hit', set.hurt = 'hurt + hit.damage' },\n{ when = 'hurt > 99', set.hurt = 0 }]
        drive = [{ name = 'stand' },\n{ name = 'fall', priority = 1, when = 'hurt > 9', steps = ['drop'] }]";
    let test = |steps: &str| {
        let scenario = format!("plan = 'p.toml'\n[[test]]\nname = 't'\nsteps = [{steps}]");
        with_files(&[("p.toml", plan), ("t.toml", &scenario)], &["test", "--coverage", "t.toml"]).0
    };
    let twice = "{ tick = 1, events.hit.damage = 4 }, { after = 3, events = 'hit', for = 9, expect_memory.hurt =";
    assert_eq!(
        test(&format!("{twice} 8 }}")).succeeded(),
        "ok    p: t\n\np.toml:5: no test reaches the rule that sets `hurt`\np.toml:7: no test reaches the drive `fall`\n\
         p.toml:7: no test reaches the step `drop` of `fall (steps)`\nthe tests reach 2 of 5 drives, steps and rules\n\
         1 passed, 0 failed\n"
    );
    for (steps, words) in [
        (&format!("{twice} 4 }}")[..], "expected `hurt` to be 4 for 9 ticks\non tick 4"),
        ("{ tick = 1, events = ['hti'], expect = 'stand' }", "no event `hti`; did you mean `hit`?"),
        ("{ tick = 1, events.hit.damag = 1, expect = 'stand' }", "did you mean `hit.damage`?"),
        ("{ tick = 1, expect_memory.hit = 1 }", "no memory `hit`"),
        ("{ after = 1, expect = 'stand' }", "none to come `after`"),
    ] {
        test(steps).failed_with(words);
    }
}

#[test]
fn check_tells_a_file_that_is_only_for_use_from_a_plan_that_lacks_its_name() {
    let (part, user) = ("drive = [{ name = 'd', when = 'hp' }]", "use = ['part.toml']\nname = 'p'");
    with_files(&[("part.toml", part)], &["check", "part.toml"]).0.failed_with("a plan needs `name`");
    let (ran, place) = with_files(&[("part.toml", part), ("p.toml", user)], &["check", "part.toml"]);
    assert!(ran.succeeded().contains("only for plans to `use`"));
    let mistakes: Value = serde_json::from_str(&place.cli(&["check", "--json", "."]).out).unwrap();
    assert_eq!(
        (&mistakes[0]["file"], &mistakes[0]["line"], &mistakes[1]),
        (&"./part.toml".into(), &1.into(), &Value::Null)
    );
}

#[test]
fn a_graph_has_rules_and_the_keys_of_steps() {
    let graph = Server::prepare(&[]).cli(&["check", "--graph", &character("elite_guard")]).succeeded();
    for words in
        ["r0[/\"when lost<br>set called = false\"/]", "forgotten if it fails", "step 2<br>for 2s..4s<br>fail if noise"]
    {
        assert!(graph.contains(words), "{words} is not in {graph}");
    }
}

#[test]
fn a_define_of_a_used_file_can_be_tuned() {
    let score = "awk -F'\"' '/^search_time/ { t = $2 + 0 } END { print (t - 12) ^ 2 }'";
    let files = [("town_guard.toml", TOWN_GUARD), ("p.toml", "use = ['town_guard.toml']\nname = 'p'\n")];
    let (ran, place) = with_files(
        &files,
        &["tune", "p.toml", "--define=search_time=2s..1min", "--score", score, "--minimize", "--budget=100", "--json"],
    );
    assert!(json(ran)["tuned"]["score"].as_f64().unwrap() < 1.0);
    place.cli(&["check", "--strict", "p.tuned.toml"]).succeeded();
    place.cli(&["tune", "p.toml", "--define=serch_time=1..2"]).failed_with("did you mean `search_time`?");
}

#[test]
fn tuning_can_keep_the_ramps_and_prints_what_it_changed() {
    let plan = "name = 'p'\ndefine.patience = 0\nsenses.a = 0\ndrive = [{ name = 'x', until = 'a > patience' }]\n";
    let score = "awk '/^define/ { print $3 }'";
    let (ran, place) = with_files(
        &[("p.toml", plan)],
        &["tune", "p.toml", "--define=patience=1..2", "--keep-ramps", "--score", score, "--budget=200"],
    );
    assert!(ran.succeeded().starts_with("wrote p.tuned.toml\n  define.patience = 2.0\n\nOn"));
    assert_eq!(std::fs::read_to_string(place.path("p.tuned.toml")).unwrap(), plan.replace("ce = 0", "ce = 2.0"));
    place.cli(&["tune", "p.toml"]).failed_with("without --score");
}

#[tokio::test]
async fn a_plan_is_put_with_the_files_that_it_uses_and_the_server_opens_none() {
    let mut server = Server::start(&[]);
    std::fs::write(server.path("town_guard.toml"), TOWN_GUARD).unwrap();
    std::fs::write(server.path("elite_guard.toml"), ELITE_GUARD).unwrap();
    let (_, message) = refusal(server.client().await.put_plan(ELITE_GUARD, "elite_guard.toml").await);
    assert!(message.contains("cannot read `town_guard.toml`: it is not among the files given"), "{message}");

    let put = |server: &Server| server.cli(&["plans", "put", "elite_guard.toml"]).succeeded();
    assert_eq!([put(&server), put(&server)], ["elite_guard is at version 1\n"; 2]);
    std::fs::write(server.path("town_guard.toml"), TOWN_GUARD.replace("4s", "7s")).unwrap();
    assert_eq!(put(&server), "elite_guard is at version 2\n");

    server.restart();
    let first = server.cli(&["plans", "show", "elite_guard", "--version=1", "--file=town_guard.toml"]).succeeded();
    assert_eq!(first, TOWN_GUARD);
    let load = [
        "load",
        "--server",
        &server.address,
        "--plan=elite_guard",
        "--agents=200",
        "--duration=50ms",
        "--flat-out",
        "--json",
    ];
    assert!(json(server.cli(&load))["starts_per_second"].as_f64().unwrap() > 0.0);
    assert!(!server.log().contains("WARN"), "{}", server.log());
}

#[tokio::test]
async fn a_change_to_a_shared_file_makes_a_new_version_of_each_plan_that_uses_it() {
    let mut server = Server::prepare(&["plans=plans", "plans_poll=10ms", "builtin_plans=false"]);
    std::fs::create_dir_all(server.path("plans/shared")).unwrap();
    let folder = server.path("plans");
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("shared/times.toml", "define.nap = '1s'");
    write("idle.toml", "use = ['shared/times.toml']\ndrive = [{ name = 'd', steps = [{ wait = 'nap' }] }]");
    write("cat.toml", "use = ['idle.toml']\nname = 'cat'");
    write("dog.toml", "use = ['idle.toml']\nname = 'dog'");
    write("rat.toml", "name = 'rat'\ndrive = [{ name = 'd' }]");
    server.restart();
    let client = server.client().await;
    let versions = async || client.plans().await.unwrap().iter().map(|plan| plan.version).collect::<Vec<_>>();
    assert_eq!((versions().await, server.metric("ergo_faulty_plan_files")), (vec![1, 1, 1], 0.0));

    write("shared/times.toml", "define.nap = 'long'");
    server.metric_becomes("ergo_faulty_plan_files", 2.0).await;
    assert!(server.log().contains("shared/times.toml:1:15: error: unknown sense `long`"), "{}", server.log());
    write("shared/times.toml", "define.nap = '2s'");
    eventually(async || (versions().await == [2, 2, 1]).then_some(())).await;
    server.metric_becomes("ergo_faulty_plan_files", 0.0).await;
}

#[tokio::test]
async fn explain_lists_memory_and_says_when_a_step_cannot_be_interrupted() {
    let server = Server::start(&[]);
    server.client().await.put_plan_file(character("boss")).await.unwrap();
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("boss", [1]).set(1, "health", 50.0).set(1, "roars", 2.0).set(1, "foe_distance", 1.0)).await;
    run.tick(frame().set(1, "staggered", 1.0)).await;
    let agent = server.client().await.explain("w", 1).await.unwrap();
    assert_eq!(
        (agent.senses["phase"], agent.drives[2].verdict(), agent.drives[2].behind_uninterruptible),
        (2.0, Verdict::Waiting, true)
    );
    assert!(server.cli(&["explain", "w", "1"]).succeeded().contains("uninterruptible step"));
}

/// Guards of the first release, whom elite guards and bosses join on tick 20.
fn skirmish() -> Vec<Frame> {
    let mut rng = fastrand::Rng::with_seed(2);
    let next = |tick| match tick {
        1 => frame().spawn("guard", 200..205),
        2..20 => frame(),
        20 => frame().spawn("elite_guard", 0..70).spawn("boss", 100..170),
        _ => (0..4).fold(frame(), |next, _| {
            let (guard, boss) = (rng.u64(..70), rng.u64(100..170));
            let next = next.set(guard, ["sees_foe", "noise", "noise"][rng.usize(..3)], rng.bool().into());
            let next = next.set(boss, "foe_distance", rng.f32() * 7.0).set(boss, "health", 100.0 - tick as f32 / 4.0);
            next.set(rng.u64(100..170), "staggered", 1.0).signal(rng.u64(..70), SignalKind::ActionDone, "")
        }),
    };
    (1..=300).map(next).collect()
}

async fn put_characters(client: &Client) {
    for name in ["elite_guard", "boss"] {
        client.put_plan_file(character(name)).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_and_a_replay_change_none_of_their_decisions() {
    let mut calm = Server::start(&RECORDING);
    let mut rough = Server::start(&["checkpoint_interval=10ms"]);
    let proxy = Proxy::start(&rough.address).await;
    let mut sessions = Vec::new();
    for client in [calm.client().await, proxy.client().await] {
        put_characters(&client).await;
        sessions
            .push(client.session("match", OpenOptions::new().seed(5).tick_rate(10).on_notice(|_| {})).await.unwrap());
    }
    let (mut actions, format) = (BTreeSet::new(), |bytes: &[u8]| bytes[8]);
    for (tick, frame) in (1..).zip(skirmish()) {
        if tick % 29 == 0 {
            proxy.point_at("");
            rough.restart();
            proxy.point_at(&rough.address);
        }
        let expected = essence(sessions[0].tick(frame.clone()).await.unwrap());
        assert_eq!(essence(sessions[1].tick(frame).await.unwrap()), expected, "tick {tick}");
        actions.extend(expected.agents.into_iter().map(|decision| decision.action));
        if matches!(tick, 19 | 20) {
            assert_eq!(format(&calm.client().await.save("match").await.unwrap()), tick as u8 - 18);
        }
    }
    assert!(actions.len() >= 18, "{actions:?}");
    sessions.swap_remove(0).close().await.unwrap();
    calm.stop().await;
    assert_eq!(format(&std::fs::read(calm.path("recordings/match-1.ergorec")).unwrap()), 3);
    let replayed = calm.cli(&["replay", "recordings/match-1.ergorec"]).succeeded();
    assert_eq!(replayed, "300 ticks replayed: every decision is as recorded\n");
}

#[tokio::test]
async fn a_range_in_delay_takes_a_crowd_out_of_step() {
    let server = Server::start(&[]);
    let plan = "name = 'wolf'\ninstant = ['howl']\ndrive = [{ name = 'howl', until = 'done', cooldown = '5s', delay = '0s..5s' }]";
    server.client().await.put_plan(plan, "").await.unwrap();
    let (mut run, mut howls) = (Run::open(&server, open("w")).await, Vec::new());
    for tick in 0..160 {
        let decisions = run.tick(frame().spawn("wolf", 0..if tick == 0 { 500 } else { 0 })).await;
        howls.push(decisions.agents.iter().filter(|wolf| wolf.started).count());
    }
    assert!(howls.iter().sum::<usize>() >= 500 && howls.iter().max() < Some(&15), "{howls:?}");
}
