//! Saved worlds and recordings.

use ergo_client::proto::{Open, PlanVersion};
use tonic::Code;

use crate::harness::{Server, refusal};
use crate::script::{frames, guard_version};
use crate::wire::*;

#[tokio::test]
async fn an_imported_world_goes_on_as_the_original_does_on_a_server_with_other_versions() {
    let (here, there) = (Server::start(&[]), Server::start(&[]));
    here.client().await.put_plan(&guard_version(7), "").await.unwrap();
    for version in [2, 3] {
        there.client().await.put_plan(&guard_version(version), "").await.unwrap();
    }
    let mut script = frames(5, 80);
    let mut original = Run::open(&here, Open { seed: 11, tick_rate: 20, ..open("w") }).await;
    for frame in script.drain(..40) {
        original.tick(frame).await;
    }
    here.cli(&["worlds", "save", "w", "w.ergo"]).succeeded();
    let file = here.path("w.ergo");
    assert_eq!(
        there.cli(&["worlds", "load", "copy", file.to_str().unwrap()]).succeeded(),
        "loaded copy at tick 40, with 83 agents\n"
    );

    let client = there.client().await;
    assert_eq!(
        client.worlds().await.unwrap()[0].plans[0],
        PlanVersion { name: "guard".into(), version: 4, ..Default::default() }
    );
    assert_eq!(client.get_plan("guard", 0).await.unwrap().source, guard_version(3), "a save rolls no other world back");
    let mut copy = Run::open(&there, open("copy")).await;
    for frame in [frame().at(40)].into_iter().chain(script) {
        assert_eq!(essence(copy.tick(frame.clone()).await), essence(original.tick(frame).await));
    }
}

#[tokio::test]
async fn a_large_world_rolls_back_in_chunks() {
    let server = Server::start(&[]);
    let client = server.client().await;
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("guard", 0..200_000).batch("guard", 0..200_000, &[])).await;
    let saved = client.save("w").await.unwrap();
    assert!(saved.len() > 4 << 20);
    run.tick(frame().despawn(0..10).same("guard", &[])).await;

    assert_eq!(refusal(client.load("w", saved.clone(), false).await).0, Code::AlreadyExists);
    let (code, message) = refusal(client.load("w", saved[..saved.len() - 1].to_vec(), true).await);
    assert!(code == Code::InvalidArgument && message.contains("damaged"), "{message}");
    assert_eq!(run.tick(frame().same("guard", &[])).await.tick, 3);

    assert_eq!(client.load("w", saved.clone(), true).await.unwrap().agent_count, 200_000);
    assert_eq!(run.ending().await.code(), Code::Aborted);
    assert!(client.save("w").await.unwrap() == saved);
}

/// Sixty ticks with a reload, a retry and a rejection among them.
pub async fn record(server: &mut Server) -> Vec<u8> {
    let mut run = Run::open(server, Open { changes_only: true, ..open("match/1") }).await;
    Run::open(server, open("other")).await.tick(frame()).await;
    for (tick, frame) in (1..).zip(frames(6, 60)) {
        if tick == 30 {
            server.client().await.put_plan(&guard_version(2), "").await.unwrap();
            run.tick(frame.clone().at(29)).await;
            run.rejected(frame.clone().at(7)).await;
        }
        run.tick(if tick == 30 { frame.version("guard", 0) } else { frame }).await;
    }
    server.stop().await;
    let files: Vec<_> =
        std::fs::read_dir(server.path("recordings")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files, [server.path("recordings/match_1-1.ergorec")]);
    std::fs::read(&files[0]).unwrap()
}

pub const RECORDING: [&str; 2] = ["record_dir=recordings", "record_worlds=match*"];

#[tokio::test]
async fn a_recording_replays_with_no_server() {
    let mut server = Server::start(&RECORDING);
    let recording = record(&mut server).await;
    let replay = |bytes: &[u8]| {
        std::fs::write(server.path("r"), bytes).unwrap();
        server.cli(&["replay", "r"])
    };
    assert_eq!(replay(&recording).succeeded(), "60 ticks replayed: every decision is as recorded\n");
    assert!(replay(&recording[..recording.len() - 9]).succeeded().contains("59 ticks replayed"));
    replay(&[&recording[..8], &[3, 0, 0, 0]].concat()).failed_with("format 3");
    replay(b"name = 'guard'").failed_with("not a recording");

    // Tick 10's record, with the first agent's behaviour changed to idle.
    let length = |at: usize| u64::from_le_bytes(recording[at..at + 8].try_into().unwrap()) as usize;
    let start = (0..10).fold(12, |at, _| at + 8 + length(at) + 4) + 8;
    let (mut forged, end) = (recording.clone(), start + length(start - 8));
    forged[start + 16 + 8] = 0;
    replay(&forged).failed_with("after 9 ticks, it is damaged");
    let checksum = crc32fast::hash(&forged[start..end]).to_le_bytes();
    forged[end..end + 4].copy_from_slice(&checksum);
    replay(&forged).failed_with("tick 10 is the first that differs").failed_with("(idle)");
}

#[tokio::test]
async fn a_replay_shows_what_another_plan_would_have_changed() {
    let mut server = Server::start(&RECORDING);
    record(&mut server).await;
    let with = |plan: &str| {
        std::fs::write(server.path("p.toml"), plan).unwrap();
        server.cli(&["replay", "recordings/match_1-1.ergorec", "--plan=p.toml", "--json"])
    };
    let report = |plan: &str| serde_json::from_str::<serde_json::Value>(&with(plan).succeeded()).unwrap();
    let survival = include_str!("../../plans/survival.toml");
    assert_eq!(report(survival)["decisions_changed"], 0);
    let changed = report(&survival.replace("water < ", "water < -"));
    assert!(
        changed["behaviours"]["drink"][0].as_u64() > Some(0) && changed["behaviours"]["drink"][1] == 0,
        "{changed}"
    );
    assert_eq!(
        (&changed["examples"][0]["recorded"], &changed["examples"][0]["replayed"]),
        (&"drink".into(), &"explore".into())
    );
    with(include_str!("../../plans/curious.toml")).failed_with("uses no plan named \"curious\"");
}

#[tokio::test]
async fn in_a_replay_named_values_keep_their_names() {
    let plan = |name: &str, jobs: &str| {
        format!(
            "name = '{name}'\nsenses.job = {jobs}\ndrive = [{{ name = 'forge', arbiter = 'none', when = \"job == 'smith'\" }}]"
        )
    };
    let mut server = Server::start(&RECORDING);
    for name in ["villager", "visitor"] {
        server.client().await.put_plan(&plan(name, "['farmer', 'smith']"), "").await.unwrap();
    }
    let mut run = Run::open(&server, open("match")).await;
    let first = frame().spawn("villager", 1..4).spawn("visitor", [4]).set(3, "job", 1.0).set(4, "job", 1.0);
    run.tick(first.batch("villager", 1..3, &[floats("job", &[0.0, 1.0])])).await;
    run.tick(frame().same("villager", &[bools("job", &[1, 0])])).await;
    server.stop().await;

    std::fs::write(server.path("p.toml"), plan("villager", "['baker', 'farmer', 'smith']")).unwrap();
    let report = server.cli(&["replay", "recordings/match-1.ergorec", "--plan=p.toml", "--json"]).succeeded();
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!((&report["decisions_changed"], &report["behaviours"]["forge"][1]), (&0.into(), &6.into()));
}

#[tokio::test]
async fn a_recording_stops_at_its_limit_and_the_world_goes_on() {
    let mut server = Server::start(&[RECORDING[0], RECORDING[1], "max_recording_bytes=9000"]);
    assert!(record(&mut server).await.len() <= 9012);
    assert!(server.log().contains("max_recording_bytes"));
    assert!(server.cli(&["replay", "recordings/match_1-1.ergorec"]).succeeded().contains("as recorded"));
}
