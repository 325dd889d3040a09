//! The command line.

use serde_json::Value;

use crate::harness::{Server, ergo, repository, run};
use crate::wire::*;

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[tokio::test]
async fn each_demo_drives_its_agents_through_the_port() {
    for (flag, agents) in [("--demo", 3000), ("--demo=survival", 2000)] {
        let mut server = Server::prepare(&["play_token=a-token-for-the-demo"]);
        server.settings.push(flag.to_owned());
        server.restart();
        assert!(server.next_line().starts_with(&format!("demo: tick 1, {agents} agents")));
        let worlds = json(&server.cli(&["worlds", "--json", "--token=a-token-for-the-demo"]).succeeded());
        assert_eq!(
            (&worlds[0]["name"], &worlds[0]["agents"], &worlds[0]["connected"]),
            (&"demo".into(), &agents.into(), &true.into())
        );
        server.stop().await;
    }
}

#[tokio::test]
async fn plans_worlds_and_explain() {
    let server = Server::start(&[]);
    std::fs::write(server.path("bad.toml"), "name = 'bad'\n[[drive]]\nnmae = 'd'\n").unwrap();
    std::fs::write(server.path("good.toml"), "name = 'good'\n[[drive]]\nname = 'd'\n").unwrap();
    let put = server.cli(&["plans", "put", "bad.toml", "good.toml"]).failed_with("bad.toml:3:1: error");
    assert_eq!(put.out, "good is at version 1\n");
    assert!(server.cli(&["check", "bad.toml", "good.toml"]).failed_with("good.toml: ok").out.starts_with(&put.err));
    assert!(server.cli(&["plans"]).succeeded().contains("good      1\n"));
    assert_eq!(server.cli(&["plans", "show", "good"]).succeeded(), "name = 'good'\n[[drive]]\nname = 'd'\n");
    server.cli(&["plans", "delete", "good"]).succeeded();

    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("guard", [u64::MAX]).set(u64::MAX, "sees_fire", 1.0)).await;
    let agent = u64::MAX.to_string();
    let said = server.cli(&["explain", "w", &agent]).succeeded();
    assert!(
        ["begins to extinguish", "not armed", "a higher priority runs", "fists"]
            .iter()
            .all(|words| said.contains(words)),
        "{said}"
    );
    let said = json(&server.cli(&["explain", "w", &agent, "--json"]).succeeded());
    assert_eq!((&said["agent"], &said["senses"]["thief_distance"]), (&agent.into(), &"inf".into()));
    assert!(server.cli(&["worlds"]).succeeded().contains("guard v1"));
    server.cli(&["worlds", "save", "w", "good.toml"]).failed_with("not overwritten");
    assert!(std::fs::read_to_string(server.path("good.toml")).unwrap().starts_with("name"));
    for _ in 0..2 {
        server.cli(&["worlds", "save", "w", "w.ergo"]).succeeded();
    }
    server.cli(&["worlds", "load", "w", "w.ergo"]).failed_with("add --replace");
    assert!(server.cli(&["plans", "delete", "curious"]).succeeded().contains("builtin_plans"));
    server.cli(&["worlds", "delete", "w"]).succeeded();
    server.cli(&["explain", "w", "1"]).failed_with("there is no world `w`");
}

#[test]
fn mistakes_in_a_command_get_plain_words_and_the_right_exit_code() {
    let server = Server::start(&[]);
    assert_eq!([server.cli(&["explain", "w"]).code, server.cli(&["load", "--churn=2"]).code], [2, 2]);
    server.cli(&["check", "missing.toml"]).failed_with("cannot read missing.toml");
    server.cli(&["plans", "--server", &server.http]).failed_with("is that its gRPC port");
    server.cli(&["plans", "--server=127.0.0.1:0"]).failed_with("cannot reach the server at 127.0.0.1:0");
    let taken = run(server.serve(ergo()).args(["--in-memory", "--listen", &server.address]));
    assert_eq!(
        taken.err,
        format!("ergo: {} is in use; stop what is using it, or choose another address with --listen\n", server.address)
    );
}

#[test]
fn every_faulty_setting_is_reported_before_a_port_is_bound() {
    let server = Server::start(&[]);
    std::fs::write(server.path("ergo.toml"), "max_agnets = 5\nidle_timeout = 60\nin_memory = 'perhaps'\n").unwrap();
    let mut command = server.serve(ergo());
    command.args([
        "--config=ergo.toml",
        "--listen",
        &server.address,
        "--plans=nowhere",
        "--log-format=xml",
        "--set=max_streams=0",
        "--set=tls_cert=c.pem",
    ]);
    let refused = run(command.env("ERGO_MAX_MEMORY_BYTES", "lots").env("ERGO_LOG", "loud"))
        .failed_with("did you mean `max_agents`?");
    for words in [
        "idle_timeout: `60` is not a time",
        "in_memory: ",
        "plans: nowhere",
        "log_format: ",
        "max_streams: 0",
        "tls_key",
        "max_memory_bytes: `lots`",
        "log: ",
    ] {
        assert!(refused.err.contains(words), "{words}: {}", refused.err);
    }
    assert!(!refused.err.contains("in use"));
}

#[tokio::test]
async fn flags_beat_variables_which_beat_the_file_and_logs_can_be_json() {
    let mut server = Server::prepare(&["max_name_bytes=30", "log=debug"]);
    std::fs::write(
        server.path("ergo.toml"),
        "\u{feff}max_name_bytes = 50\r\nmax_agents = 1\r\nmax_memory_bytes = '1MiB'\r\nlog_format = 'json'\r\n",
    )
    .unwrap();
    let mut command = ergo();
    command.envs([
        ("ERGO_CONFIG", "ergo.toml"),
        ("ERGO_MAX_NAME_BYTES", "40"),
        ("ERGO_MAX_AGENTS", "2"),
        ("ERGO_PORT", "tcp://service:1"),
    ]);
    server.restart_as(command);
    assert!(Run::refused(&server, open(&"w".repeat(99))).await.message().contains("30 bytes"));
    assert!(
        Run::open(&server, open("\"quoted\""))
            .await
            .rejected(frame().spawn("guard", 0..3))
            .await
            .message
            .contains("limit of 2")
    );
    assert_eq!(server.metric("ergo_memory_budget_bytes"), 1_048_576.0);
    let messages: Vec<Value> = server.log().lines().map(|line| json(line)["message"].clone()).collect();
    assert!(
        messages.contains(&"opened a world".into())
            && messages[0].as_str().unwrap().starts_with("ERGO_PORT is ignored"),
        "{messages:?}"
    );
}

#[test]
fn load_starts_a_server_and_a_baseline_and_reports_both() {
    let figures = json(
        &run(ergo().args([
            "load",
            "--worlds=3",
            "--agents=200",
            "--flat-out",
            "--duration=1s",
            "--baseline",
            "--json",
        ]))
        .succeeded(),
    );
    let number = |value: &Value| value.as_f64().unwrap();
    assert!(number(&figures["starts_per_second"]) > 0.0 && number(&figures["baseline"]["ticks"]) > 0.0, "{figures}");
    assert!(
        number(&figures["p50_ms"]) <= number(&figures["p99_ms"])
            && number(&figures["p99_ms"]) <= number(&figures["max_ms"])
    );
    let agent_ticks = number(&figures["agent_ticks_per_second"]) * number(&figures["seconds"]);
    assert!((agent_ticks / number(&figures["ticks"]) - 200.0).abs() < 1e-6);
    let (ratio, spread) = (number(&figures["p50_ratio"]), &figures["p50_ratio_spread"]);
    assert!(number(&spread[0]) <= ratio && ratio <= number(&spread[1]), "{figures}");
}

#[test]
fn load_takes_turns_with_a_server_that_differs_by_a_setting() {
    let flags = ["load", "--agents=200", "--flat-out", "--duration=500ms", "--json", "--set=max_agents=200"];
    let plan = repository("plans/characters/boss.toml");
    let figures = json(&run(ergo().args(flags).arg("--against=history=1s").arg("--plan").arg(plan)).succeeded());
    assert!(figures["turns"] == 2 && figures["baseline"]["starts_per_second"].as_f64() > Some(0.0), "{figures}");
    let table = run(ergo().args(&flags[..4]).arg("--against=history=1s")).succeeded();
    assert!(table.contains("the baseline is the server with history=1s"), "{table}");
    run(ergo().args(flags).arg("--against=max_agents=100")).failed_with("max_agents");
}

#[test]
fn the_baseline_carries_as_many_bytes_as_the_server_also_with_layers() {
    let plan = repository("plans/characters/boss.toml");
    let flags = ["load", "--agents=2000", "--churn=1%", "--dense", "--duration=2s", "--baseline", "--json", "--plan"];
    let figures = json(&run(ergo().args(flags).arg(plan)).succeeded());
    assert!(figures["reply_bytes"].as_u64().unwrap() > 2000 * 6, "{figures}");
    for bytes in ["frame_bytes", "reply_bytes"] {
        let ratio = figures[bytes].as_f64().unwrap() / figures["baseline"][bytes].as_f64().unwrap();
        assert!((0.8..1.25).contains(&ratio), "{figures}");
    }
}

#[test]
fn the_zone_is_played_in_whole_villages_against_a_baseline_with_as_many_bytes() {
    let flags = ["load", "--zone", "--agents=500", "--flat-out", "--duration=1s", "--baseline", "--json"];
    let figures = json(&run(ergo().args(flags)).succeeded());
    assert_eq!((figures["plan"].as_str(), figures["agents_per_world"].as_u64()), (Some("zone"), Some(600)));
    assert!(figures["starts_per_second"].as_f64().unwrap() > 0.0, "{figures}");
    let ratio = figures["frame_bytes"].as_f64().unwrap() / figures["baseline"]["frame_bytes"].as_f64().unwrap();
    assert!((0.5..2.0).contains(&ratio), "{figures}");

    let flags = ["load", "--zone", "--agents=1", "--find-capacity", "--set=max_agents=100"];
    run(ergo().args(flags)).failed_with("not even a world of 120 agents");
}

#[tokio::test]
async fn load_drives_any_plan_in_any_shape_and_leaves_no_world() {
    let server = Server::start(&["max_agents=100"]);
    let load = |more: &[&str]| server.cli(&[&["load", "--server", &server.address, "--duration=300ms"], more].concat());
    let antelope = repository("plans/antelope.toml");
    for shape in [
        &["--plan=guard", "--rows", "--signal-rate=0.1"][..],
        &["--plan", antelope.to_str().unwrap(), "--churn=5%", "--shuffle", "--paused=50%"],
    ] {
        assert!(load(&[&["--agents=100", "--flat-out"], shape].concat()).succeeded().contains("agent-ticks a second"));
    }
    assert_eq!(server.metric("ergo_problems_total{kind=\"no_such_agent\"}"), 0.0);
    load(&["--agents=10", "--max-p99=0ms"]).failed_with("failed: p99 is");
    load(&["--agents=10", "--max-p99=0.001ms"]).failed_with("above 1µs");
    load(&["--agents=101"]).failed_with("max_agents");
    let found = json(&load(&["--agents=50", "--find-capacity", "--max-p99=1h", "--json"]).succeeded());
    assert!(found["capacity"] == 100 && found["limit"].as_str().unwrap().contains("max_agents"), "{found}");
    assert_eq!(server.client().await.worlds().await.unwrap(), []);
}
