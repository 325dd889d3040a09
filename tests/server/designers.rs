//! The commands that designers use: test, convert, experiment and tune.

use serde_json::Value;

use crate::harness::{Ran, Server, repository};
use crate::wire::*;

/// Runs a command in a folder that has these files.
pub fn with_files(files: &[(&str, &str)], arguments: &[&str]) -> (Ran, Server) {
    let place = Server::prepare(&[]);
    files.iter().for_each(|(name, text)| std::fs::write(place.path(name), text).unwrap());
    (place.cli(arguments), place)
}

pub fn json(ran: Ran) -> Value {
    serde_json::from_str(&ran.succeeded()).unwrap()
}

#[test]
fn a_scenario_that_fails_or_is_faulty_says_where_and_why() {
    let test = |steps: &str| {
        let scenario = format!(
            "plan = 'guard.toml'\n[[test]]\nname = 't'\nsteps = [\n{{ tick = 1, senses = {{ sees_fire = true }} }},\n{steps}\n]"
        );
        with_files(
            &[("guard.toml", include_str!("../fixtures/guard.toml")), ("t.toml", &scenario)],
            &["test", "t.toml"],
        )
        .0
    };
    let thief = "tick = 200, senses = { sees_thief = true }, expect = 'attack'";
    test(&format!("{{ {thief}, within = 3, for = 9 }}")).succeeded();
    let late = test(&format!("{{ {thief}, within = 2 }}"))
        .failed_with("t.toml:6: expected `attack` within 2 ticks\non tick 202");
    late.failed_with("attack      a drive of its own priority won  8.000");
    for (steps, words) in [
        (
            "{ tick = 2, expect_not = 'attack', for = 9 }, { tick = 10, senses = { sees_thief = 1, sees_fire = 0 }, signal = 'goal_reached' }",
            "on tick 10",
        ),
        ("{ tick = 2, signal = 'action_done', to = 'attack', expect = 'extinguish' }", "stale"),
        (
            "{ tick = 2, expect = 'atack' }",
            "t.toml:6:22: error: the plan has no drive or action `atack`; did you mean `attack`?",
        ),
        ("{ tick = 2, senses = { weapon = 'clib' }, expect = 'idle' }", "did you mean `club`?"),
        ("{ tick = 2, within = 3 }", "`within` needs `expect`"),
        ("{ tick = 2 }", "expects nothing"),
    ] {
        test(steps).failed_with(words);
    }
}

#[tokio::test]
async fn a_lap_plan_and_its_conversion_decide_alike_on_a_server() {
    let server = Server::start(&[]);
    std::fs::copy(repository("fuzz/seeds/lap/every-form.lap"), server.path("bot.lap")).unwrap();
    std::fs::write(server.path("bot.toml"), server.cli(&["convert", "bot.lap"]).succeeded()).unwrap();
    let mut stories = Vec::new();
    for (version, file) in [(1, "bot.lap"), (2, "bot.toml")] {
        assert_eq!(server.cli(&["plans", "put", file]).succeeded(), format!("bot is at version {version}\n"));
        let (mut run, mut rng) = (Run::open(&server, open(file)).await, fastrand::Rng::with_seed(1));
        let mut story = vec![rows(&run.tick(frame().spawn("bot", 0..20)).await)];
        for _ in 0..60 {
            let change = |frame: ergo_client::proto::Frame, agent| {
                frame.set(agent, ["near", "ready", "found", "colour", "time"][rng.usize(..5)], rng.u8(..3).into())
            };
            story.push(rows(&run.tick((0..20).fold(frame(), change)).await));
        }
        stories.push(story);
    }
    assert!(
        stories[0] == stories[1] && ["step", "look", "rest"].iter().all(|action| stories[0].concat().contains(action))
    );
}

#[test]
fn a_graph_keeps_names_as_text() {
    let plan = "name = 'p'\ndrive = [{ name = '\"]) --> <b>', do = 'x' }]";
    let graph = with_files(&[("p.toml", plan)], &["check", "--graph", "p.toml"]).0.succeeded();
    assert!(
        graph.ends_with("plan -->|\"priority 0, ramp\"| d0([\"#34;#93;#41; --#62; #60;b#62;\"]) --> a0\n"),
        "{graph}"
    );
}

#[test]
fn the_latches_travel_within_a_quarter_of_what_the_original_code_does() {
    let arguments = [
        "experiment",
        "--preset=latching-2010",
        "--arbiter=strict-latch,flexible-latch",
        "--interrupts=0,1,3",
        "--trials=10",
        "--json",
    ];
    let (ran, place) = with_files(&[], &arguments);
    let rows = json(ran);
    for (number, original) in [806.0, 1934.0, 3202.0, 806.0, 1217.0, 1503.0].into_iter().enumerate() {
        assert!(
            (rows[number]["travel"].as_f64().unwrap() / original - 1.0).abs() < 0.25
                && rows[number]["death_rate"] == 0.0,
            "{}",
            rows[number]
        );
    }
    assert_eq!(std::fs::read_to_string(place.path("ergo-experiment/results.csv")).unwrap().lines().count(), 7);
    assert_eq!(std::fs::read_dir(place.path("ergo-experiment")).unwrap().count(), 5);
}

#[test]
fn the_experiment_gives_the_same_over_grpc() {
    let server = Server::start(&[]);
    std::fs::copy(repository("plans/survival.toml"), server.path("=<own>.toml")).unwrap();
    let run = |more: &[&str]| {
        let arguments = [
            "experiment",
            "--preset=ergo-2014",
            "--arbiter=flexible-latch,ergo-level",
            "--plan==<own>.toml",
            "--interrupts=0,2",
            "--trials=2",
            "--ticks=900",
            "--json",
        ];
        json(server.cli(&[&arguments, more].concat()))
    };
    let local = run(&[]);
    assert_eq!(local, run(&["--server", &server.address]));
    assert!(
        server.metric("ergo_agent_ticks_total") > 0.0
            && local != run(&["--seed=1"])
            && local != run(&["--patch-size=20"])
    );
    let written = |name: &str| std::fs::read_to_string(server.path("ergo-experiment").join(name)).unwrap();
    assert!(
        written("results.csv").contains("\"'=<own>\"") && written("figure-8-ergo-2014.svg").contains("=&lt;own&gt;")
    );
}

#[test]
fn tuning_keeps_the_layout_and_reports_on_unseen_seeds() {
    let plan = "# Above.\r\nname = 'p'\r\nsenses = { x = 1 }\r\n\r\n[[drive]]\r\nname = 'a'   # Beside.\r\n[drive.ramp]\r\nstickiness = 900  # Kept.\r\n\r\n# Between.\r\n[[drive]]\r\nname = 'b'\r\nramp = { base = 2 }\r\n";
    let score = "echo $ERGO_SEED >> seeds; echo a line of chatter; awk '/^stickiness/ { print ($3 - 30) ^ 2 }'";
    let (ran, place) = with_files(
        &[("p.toml", plan)],
        &["tune", "p.toml", "--score", score, "--minimize", "--budget=100", "--sense=x=5..6", "--json"],
    );
    let report = json(ran);
    assert!(
        report["before"]["score"] == 870.0 * 870.0 && report["tuned"]["score"].as_f64().unwrap() < 25.0,
        "{report}"
    );
    let seeds = std::fs::read_to_string(place.path("seeds")).unwrap().replace('\n', "");
    assert_eq!(seeds, "0".repeat(101) + "1234512345");

    let tuned = std::fs::read_to_string(place.path("p.tuned.toml")).unwrap();
    let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == '.', "");
    let added = plan
        .replace("Kept.\r\n", "Kept.\r\nincrement = \r\nmultiplier = \r\n")
        .replace("2 }", ", increment = , multiplier = , stickiness =  }");
    assert_eq!(shape(&tuned), shape(&added));
    place.cli(&["tune", "p.toml", "--score=echo no"]).failed_with("is not a number");
}

#[test]
fn tuning_spends_its_whole_budget_and_warns_of_a_worse_plan() {
    // A changed plan wins on the seed of the search, and loses on every other.
    let score = "echo >> tries; awk -v seed=$ERGO_SEED '/increment/ { n++ } END { print (seed == 0 ? n : -n) + 0 }'";
    let plan = [("p.toml", "name = 'p'\n[[drive]]\nname = 'a'\n")];
    let (ran, place) = with_files(&plan, &["tune", "p.toml", "--score", score, "--budget=30", "--test-trials=1"]);
    assert_eq!(std::fs::read_to_string(place.path("tries")).unwrap().len(), 1 + 30 + 2);
    assert!(ran.err.contains("every candidate is called `p`") && ran.err.contains("scores worse"), "{}", ran.err);
}

#[test]
fn the_example_scorer_tunes_in_process() {
    let scorer = std::path::Path::new(env!("CARGO_BIN_EXE_ergo")).with_file_name("examples").join("score");
    let plan = std::fs::read_to_string(repository("plans/survival.toml")).unwrap();
    let arguments = ["tune", "p.toml", "--score", scorer.to_str().unwrap(), "--budget=20", "--test-trials=1", "--json"];
    let report = json(with_files(&[("p.toml", &plan)], &arguments).0);
    assert!(report["tuned"]["score"].as_f64() > report["before"]["score"].as_f64(), "{report}");
    let guard = std::fs::read_to_string(repository("plans/guard.toml")).unwrap();
    with_files(&[("p.toml", &guard)], &arguments).0.failed_with("has no sense `water`");
}

#[test]
fn tuning_in_the_survival_world_saves_lives() {
    let plan = repository("plans/experiment/ergo-ranked.toml");
    let arguments = [
        "tune",
        plan.to_str().unwrap(),
        "--out=t.toml",
        "--budget=20",
        "--trials=1",
        "--test-trials=4",
        "--ticks=2000",
        "--interrupts=2",
        "--json",
    ];
    let report = json(with_files(&[], &arguments).0);
    let deaths = |plan: &str| report[plan]["rows"][0]["death_rate"].as_f64().unwrap();
    assert!(deaths("tuned") < deaths("before"), "{report}");
}

#[test]
fn generate_writes_a_folder_s_plans_and_refuses_names_that_it_would_spell_alike() {
    let plan = "name = 'dog'\nuse = ['part.toml']\nsenses.is_fed = false\ndrive = [{ name = 'beg', when = 'is_fed' }]";
    let generate = |part: &str| {
        with_files(&[("dog.toml", plan), ("part.toml", part)], &["generate", "C#", "dog.toml", "part.toml"]).0
    };
    let source = generate("senses.prey = 'id'").succeeded();
    assert!(source.contains("class DogPlan") && source.contains("public const string Prey = \"prey\";"), "{source}");
    generate("senses.isFed = 0")
        .failed_with("`isFed` and `is_fed` would both be called `IsFed` among the senses of `dog`");
    with_files(&[("dog.toml", "name = 1")], &["generate", "rust", "dog.toml"]).0.failed_with("has mistakes");
}
