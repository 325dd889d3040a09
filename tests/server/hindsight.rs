//! Labels, a world's past, and the questions that the inspector asks of it.

use ergo_client::proto::*;
use serde_json::{Value, json};

use crate::harness::Server;
use crate::wire::*;

const PLAN: &str = r#"
name = "p"
senses = { hp = 100, near = false }
drive = [{ name = "fight", arbiter = "none" }, { name = "flee", priority = 1, arbiter = "none", when = "hp < 20" }]
competence.fight.steps = [{ when = "near and hp > 50", do = "strike" }, { do = "chase" }]
"#;

fn labelled(frame: Frame, labels: &[(u64, &str)]) -> Frame {
    frame.with(|it| it.labels.extend(labels.iter().map(|&(agent, text)| Label { agent, text: text.to_owned() })))
}

/// 400 ticks. Ann is near from 100, hurt from 200 and flees from 300. Bob leaves on 350.
async fn skirmish(settings: &[&str]) -> (Server, Run) {
    let server = Server::start(settings);
    server.client().await.put_plan(PLAN, "p.toml").await.unwrap();
    let mut run = Run::open(&server, open("w")).await;
    run.tick(labelled(frame().spawn("p", 1..=3), &[(1, "Ann of the gate"), (2, "Bob of the gate")])).await;
    for tick in 2..=400 {
        run.tick(match tick {
            100 => frame().set(1, "near", 1.0),
            200 => frame().set(1, "hp", 40.0),
            300 => frame().set(1, "hp", 10.0),
            350 => frame().despawn([2]),
            _ => frame(),
        })
        .await;
    }
    (server, run)
}

/// The answer's last line.
fn ask(server: &Server, world: &str, question: Value) -> Value {
    let (status, lines) = server.http(&format!("POST /api/ask?name={world}"), &question.to_string());
    assert_eq!(status, 200, "{lines}");
    serde_json::from_str(lines.lines().last().unwrap()).unwrap()
}

fn explain(server: &Server, agent: &str, tick: u64) -> String {
    server.cli(&["explain", "w", agent, &format!("--tick={tick}")]).succeeded()
}

#[tokio::test]
async fn any_agent_is_explained_on_any_tick_that_is_kept() {
    let (server, run) = skirmish(&["history=1min", "record_dir=tapes"]).await;
    assert!(explain(&server, "Ann of the gate", 100).contains("begins to strike"));
    let hurt = explain(&server, "1", 200);
    assert!(hurt.contains("begins to chase") && hurt.contains("fight 1: strike") && hurt.contains("40"), "{hurt}");
    assert!(hurt.lines().any(|line| line.split_whitespace().eq(["near", "true"])), "{hurt}");
    assert!(hurt.find("\nflee ").unwrap() < hurt.find("\nfight ").unwrap(), "{hurt}");
    assert!(explain(&server, "Bob of the gate", 349).contains("agent 2"));
    server.cli(&["explain", "w", "2", "--tick=350"]).failed_with("350");
    server.cli(&["explain", "w", "1", "--tick=401"]).failed_with("400");

    run.close().await;
    let tape = std::fs::read_dir(server.path("tapes")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(server.cli(&["explain", "--recording", tape.to_str().unwrap(), "1", "--tick=200"]).succeeded(), hurt);
}

#[tokio::test]
async fn the_past_is_kept_only_as_the_settings_allow() {
    let (server, _run) = skirmish(&[]).await;
    server.cli(&["explain", "w", "1", "--tick=399"]).failed_with("history");
    assert_eq!(server.metric("ergo_history_bytes"), 0.0);

    let (server, _run) = skirmish(&["history=2s"]).await;
    explain(&server, "1", 340);
    server.cli(&["explain", "w", "1", "--tick=100"]).failed_with("100");

    let (server, _run) = skirmish(&["history=1min", "max_history_bytes=16KiB"]).await;
    explain(&server, "1", 399);
    server.cli(&["explain", "w", "1", "--tick=2"]).failed_with("400");
    assert!((1.0..=16384.0).contains(&server.metric("ergo_history_bytes")));
    assert_eq!(server.log().matches("max_history_bytes cuts this world's past short").count(), 1);
}

/// Its frames fill several blocks of memory, and the oldest blocks are used again.
#[tokio::test]
async fn a_large_worlds_past_is_right_after_its_memory_has_been_reused() {
    const AGENTS: u64 = 25_000;
    let server = Server::start(&["history=1min", "max_history_bytes=24MiB"]);
    let client = server.client().await;
    client.put_plan(PLAN, "p.toml").await.unwrap();
    let (mut run, hp) = (Run::open(&server, open("w")).await, |agent: u64, tick: u64| (agent * 200 + tick) as f32);
    run.tick(frame().spawn("p", 1..=AGENTS)).await;
    for tick in 2..=110 {
        let column = floats("hp", &Vec::from_iter((1..=AGENTS).map(|agent| hp(agent, tick))));
        run.tick(frame().batch("p", 1..=AGENTS, &[column])).await;
    }
    server.cli(&["explain", "w", "1", "--tick=2"]).failed_with("110");
    for (agent, tick) in [(1, 75), (AGENTS, 90), (AGENTS / 2, 109)] {
        let request = ExplainRequest { world: "w".into(), agent, tick, ..Default::default() };
        assert_eq!(client.explain_with(request).await.unwrap().senses["hp"], hp(agent, tick));
    }
    assert!((12e6..=f64::from(24 << 20)).contains(&server.metric("ergo_history_bytes")));
}

#[tokio::test]
async fn agents_are_found_by_label_behaviour_or_condition() {
    let (server, mut run) = skirmish(&["history=1min"]).await;
    for (question, expected) in [
        (json!({ "find": {} }), "1 3"),
        (json!({ "find": { "label": "GATE ann" } }), "1"),
        (json!({ "find": { "plan": "p", "drive": "fight", "action": "chase" } }), "3"),
        (json!({ "find": { "condition": "hp < 20 and doing('flee')" } }), "1"),
        (json!({ "find": { "plan": "guard" } }), ""),
        (json!({ "gone": { "label": "gate" } }), "2"),
    ] {
        let found = ask(&server, "w", question.clone());
        let ids = Vec::from_iter(found["agents"].as_array().unwrap().iter().map(|it| it["agent"].as_str().unwrap()));
        assert_eq!(ids.join(" "), expected, "{question}");
    }

    // The plans before and after `p` know none of these words.
    run.tick(frame().spawn("guard", [4]).spawn("survival", [5])).await;
    for (condition, meant) in [("hpp < 1", "hp"), ("hp < 1 and nearr", "near"), ("near and doing('fle')", "flee")] {
        let question = json!({ "find": { "condition": condition } }).to_string();
        let (_, complaint) = server.http("POST /api/ask?name=w", &question);
        assert!(complaint.contains(&format!("did you mean `{meant}`")), "{complaint}");
    }
}

#[tokio::test]
async fn a_label_is_saved_with_its_world_and_dies_with_its_agent() {
    let (server, mut run) = skirmish(&[]).await;
    run.tick(labelled(frame().spawn("p", [2]), &[(3, &"é".repeat(100))])).await;
    let client = server.client().await;
    client.load("copy", client.save("w").await.unwrap(), false).await.unwrap();
    for (agent, label) in [(1, "Ann of the gate"), (2, ""), (3, &"é".repeat(64))] {
        assert_eq!(client.explain("copy", agent).await.unwrap().label, label);
    }
}

#[tokio::test]
async fn a_breakpoint_finds_the_tick_on_which_it_first_holds() {
    let (server, _run) = skirmish(&["history=1min"]).await;
    let hold = &ask(&server, "w", json!({ "hold": {} }))["hold"];
    for (on, agent, after, tick) in [
        (json!({ "taken": ["fight", 0] }), None, 1, 100),
        (json!({ "passed_over": ["fight", 0] }), Some("1"), 150, 200),
        (json!({ "condition": "hp < 50" }), None, 1, 200),
        (json!({ "drive": "flee" }), Some("1"), 1, 300),
    ] {
        let breakpoints = json!([[{ "plan": "p", "on": on }, agent]]);
        let hit = ask(&server, "w", json!({ "break": { "breakpoints": breakpoints, "hold": hold, "after": after } }));
        assert_eq!((&hit["agent"], &hit["tick"]), (&json!("1"), &json!(tick)), "{on}: {hit}");
    }
    let breakpoints = json!([[{ "plan": "p", "on": { "drive": "flee" } }, "3"]]);
    let ended = ask(&server, "w", json!({ "break": { "breakpoints": breakpoints, "hold": hold, "after": 1 } }));
    assert_eq!(ended, json!({ "no_hit": true }));
}

#[tokio::test]
async fn an_edit_is_tried_on_the_past_and_changes_no_world() {
    let (server, mut run) = skirmish(&["history=1min"]).await;
    let changed = |source: &str, sense: Value| {
        let edit = json!({ "file_name": "p.toml", "source": source, "files": {}, "sense": sense, "agent": "3" });
        let answer = ask(&server, "w", json!({ "what_if": { "edit": edit } }));
        json!([answer["agents_changed"], answer["decisions_changed"], answer["examples"][0]["tick"]])
    };
    assert_eq!(changed(PLAN, Value::Null), json!([0, 0, null]));
    assert_eq!(changed(&PLAN.replace("> 50", "> 30"), Value::Null), json!([1, 100, 200]));
    assert_eq!(changed(PLAN, json!(["near", "true"])), json!([1, 400, 1]));
    run.tick(frame()).await;
    assert!(explain(&server, "3", 401).contains("goes on with chase"));
}

pub fn exported_test(server: &Server, world: &str, plan: &str, agent: &str, ticks: [u64; 2]) -> String {
    let test = ask(server, world, json!({ "test": { "agent": agent, "plan": plan, "ticks": ticks } }));
    assert!(test["departs_on"].is_null(), "{test}");
    test["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn an_exported_test_passes_until_the_plan_changes() {
    let (server, _run) = skirmish(&["history=1min"]).await;
    std::fs::write(server.path("ann.test.toml"), exported_test(&server, "w", "p", "1", [150, 320])).unwrap();
    for (plan, code) in [(PLAN, 0), (&PLAN.replace("> 50", "> 30"), 1)] {
        std::fs::write(server.path("p.toml"), plan).unwrap();
        assert_eq!(server.cli(&["test", "ann.test.toml"]).code, code);
    }
}
