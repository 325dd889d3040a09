//! Saved worlds and recordings.

use ergo_client::proto::{Open, PlanVersion};
use tonic::Code;

use crate::harness::{Server, refusal, repository};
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
    replay(&[&recording[..8], &[4, 0, 0, 0]].concat()).failed_with("format 4");
    replay(b"name = 'guard'").failed_with("not a recording");
    let mut damaged = recording.clone();
    damaged[payloads(&recording)[10].end - 1] ^= 1;
    replay(&damaged).failed_with("after 9 ticks, it is damaged");

    // Format 1 compresses nothing, so the first agent's behaviour on tick 10 can be changed to idle.
    let mut forged = std::fs::read(repository("tests/fixtures/format-1/match.ergorec")).unwrap();
    let payload = payloads(&forged).swap_remove(10);
    forged[payload.start + 16 + 8] = 0;
    let checksum = crc32fast::hash(&forged[payload.clone()]).to_le_bytes();
    forged[payload.end..][..4].copy_from_slice(&checksum);
    replay(&forged).failed_with("tick 10 is the first that differs").failed_with("(idle)");
}

/// Where each record's payload is.
fn payloads(recording: &[u8]) -> Vec<std::ops::Range<usize>> {
    let payload = |at: usize| Some(at + 8..at + 8 + u64::from_le_bytes(*recording[at..].first_chunk()?) as usize);
    std::iter::successors(payload(12), |last| payload(last.end + 4)).collect()
}

/// Sixty ticks at two a second, so that there is a key frame after every twenty.
pub async fn record_with_key_frames(server: &mut Server) -> Vec<u8> {
    let mut run = Run::open(server, Open { tick_rate: 2, ..open("match") }).await;
    let mut water: Vec<f32> = (0..1000).map(|agent| 90.0 + agent as f32 * 0.21).collect();
    let mut next = frame().spawn("survival", 0..1000).batch("survival", 0..1000, &[]);
    for _ in 0..60 {
        run.tick(next).await;
        water.iter_mut().zip([0.7, -0.3].repeat(500)).for_each(|(water, step)| *water += step);
        next = frame().same("survival", &[floats("water", &water)]);
    }
    server.stop().await;
    std::fs::read(server.path("recordings/match-1.ergorec")).unwrap()
}

#[tokio::test]
async fn a_recording_is_far_smaller_than_its_frames_and_is_entered_by_its_key_frames() {
    let mut server = Server::start(&RECORDING);
    let mut recording = record_with_key_frames(&mut server).await;
    let records = payloads(&recording);
    assert!(records.len() == 60 + 4 && records[30].len() < 4000 / 10, "{records:?}");
    let replay = |bytes: &[u8], from: &str| {
        std::fs::write(server.path("r"), bytes).unwrap();
        server.cli(&["replay", "r", "--from", from])
    };
    for (from, ticks) in [("1", 60), ("20", 41), ("21", 40), ("59", 2)] {
        assert_eq!(
            replay(&recording, from).succeeded(),
            format!("{ticks} ticks replayed: every decision is as recorded\n")
        );
    }
    replay(&recording, "99").failed_with("it ends at tick 60");
    replay(&recording[..recording.len() - 9], "99").failed_with("it ends at tick 60");
    // What comes before the key frame is not read.
    recording[records[20].end - 1] ^= 1;
    replay(&recording, "20").failed_with("damaged");
    assert!(replay(&recording, "21").succeeded().starts_with("40 ticks replayed"));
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
    let mut server = Server::start(&[RECORDING[0], RECORDING[1], "max_recording_bytes=5000"]);
    assert!(record(&mut server).await.len() <= 5012);
    assert!(server.log().contains("max_recording_bytes"));
    assert!(server.cli(&["replay", "recordings/match_1-1.ergorec"]).succeeded().contains("as recorded"));
}
