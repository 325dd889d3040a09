//! What earlier builds wrote, which every later release must open. Never change these files: add new ones.

use ergo_client::proto::{Decisions, Frame, Open, OpenMode};
use prost::Message;

use crate::harness::{Server, ergo, repository, run};
use crate::saves::{RECORDING, record_with_key_frames};
use crate::script::{frames, guard_version};
use crate::wire::*;

fn fixture(name: &str) -> std::path::PathBuf {
    repository("tests/fixtures/format-1").join(name)
}

/// `next-ticks.bin` holds each frame that followed, and the decisions that it got.
async fn goes_on_as_it_did(run: &mut Run) {
    let bytes = std::fs::read(fixture("next-ticks.bin")).unwrap();
    let (mut rest, mut ticks) = (&bytes[..], 0);
    while !rest.is_empty() {
        let decisions = run.tick(Frame::decode_length_delimited(&mut rest).unwrap()).await;
        let expected = Decisions::decode_length_delimited(&mut rest).unwrap();
        assert_eq!(
            (decisions.batches, decisions.agents, decisions.problem_count),
            (expected.batches, expected.agents, expected.problem_count)
        );
        ticks += 1;
    }
    assert_eq!(ticks, 21);
}

#[tokio::test]
async fn a_data_folder() {
    let mut server = Server::prepare(&[]);
    std::fs::create_dir(server.path("ergo-data")).unwrap();
    std::fs::copy(fixture("data/ergo.redb"), server.path("ergo-data/ergo.redb")).unwrap();
    server.restart();
    assert_eq!(server.client().await.get_plan("guard", 0).await.unwrap().source, guard_version(3));
    assert_eq!(Run::refused(&server, leased("w", 1, OpenMode::Resume)).await.code(), tonic::Code::Aborted);
    goes_on_as_it_did(&mut Run::open(&server, leased("w", 2, OpenMode::Fresh)).await).await;
}

#[tokio::test]
async fn a_saved_world() {
    let server = Server::start(&[]);
    server.client().await.load("copy", std::fs::read(fixture("world.ergo")).unwrap(), false).await.unwrap();
    goes_on_as_it_did(&mut Run::open(&server, open("copy")).await).await;
}

#[test]
fn a_recording_of_each_format() {
    for format in [1, 3] {
        for (from, ticks) in [("0", 60), ("31", 30)] {
            let path = repository(&format!("tests/fixtures/format-{format}/match.ergorec"));
            let replayed = run(ergo().args(["replay", "--from", from]).arg(path)).succeeded();
            assert_eq!(replayed, format!("{ticks} ticks replayed: every decision is as recorded\n"));
        }
    }
}

#[tokio::test]
#[ignore = "writes a new format's fixtures to target/tmp/fixtures"]
async fn write_fixtures() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixtures");
    std::fs::create_dir_all(folder.join("data")).unwrap();
    std::fs::write(folder.join("match.ergorec"), record_with_key_frames(&mut Server::start(&RECORDING)).await).unwrap();

    let mut server = Server::start(&[]);
    let client = server.client().await;
    // With these, every kind of a drive's state is in use.
    let busy = guard_version(2)
        .replace("resume = false", "cooldown = 3\nevery = 2")
        .replace("ceiling = 10", "stickiness = 2\nceiling = 10");
    client.put_plan(&format!("instant = ['feint']\n{busy}"), "guard.toml").await.unwrap();
    Run::open(&server, Open { seed: 5, tick_rate: 20, ..leased("w", 1, OpenMode::Fresh) }).await;
    let mut run = Run::open(&server, leased("w", 2, OpenMode::Resume)).await;
    let mut script = frames(8, 60);
    for frame in script.drain(..40) {
        run.tick(frame).await;
    }
    client.put_plan(&guard_version(3), "guard.toml").await.unwrap();
    std::fs::write(folder.join("world.ergo"), client.save("w").await.unwrap()).unwrap();
    server.stop().await;
    std::fs::copy(server.path("ergo-data/ergo.redb"), folder.join("data/ergo.redb")).unwrap();

    server.restart();
    let (mut run, mut next) = (Run::open(&server, open("w")).await, Vec::new());
    for frame in [frame().at(40)].into_iter().chain(script) {
        next.extend(frame.encode_length_delimited_to_vec());
        next.extend(essence(run.tick(frame).await).encode_length_delimited_to_vec());
    }
    std::fs::write(folder.join("next-ticks.bin"), next).unwrap();
}
