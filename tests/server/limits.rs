//! Each limit is named when it is met, and another world keeps ticking meanwhile.

use ergo_client::proto::run_request::Request;
use ergo_client::proto::*;
use tonic::Code;

use crate::harness::{Server, eventually, refusal};
use crate::wire::*;

/// A server with a bystander's world in it.
struct Stage {
    server: Server,
    bystander: Run,
}

impl Stage {
    async fn with(settings: &[&str]) -> Stage {
        let server = Server::start(settings);
        let mut bystander = Run::open(&server, open("bystander")).await;
        bystander.tick(frame().spawn("guard", [1])).await;
        Stage { server, bystander }
    }

    async fn names(&mut self, message: &str, words: &str) {
        assert!(message.contains(words), "{message:?} lacks {words:?}");
        assert_eq!(rows(&self.bystander.tick(frame()).await), "1:patrol");
    }

    async fn ends(&mut self, status: tonic::Status, code: Code, words: &str) {
        assert_eq!(status.code(), code, "{status:?}");
        self.names(status.message(), words).await;
    }
}

#[tokio::test]
async fn a_request_or_a_reply_that_is_too_large() {
    let mut stage = Stage::with(&["max_message_bytes=200000"]).await;
    let mut run = Run::open(&stage.server, open("w")).await;
    let as_rows = run.rejected(frame().spawn("guard", 0..10_000)).await;
    assert_eq!(as_rows.reason(), RejectReason::OverLimit);
    stage.names(&as_rows.message, "limit of 200000 (max_message_bytes)").await;
    assert_eq!(
        run.tick(frame().spawn("guard", 0..10_000).batch("guard", 0..10_000, &[])).await.batches[0].started.len(),
        10_000
    );
    assert_eq!(run.rejected(frame().batch("guard", [0; 10_000], &[])).await.reason(), RejectReason::OverLimit);

    run.send(Request::Frame(frame().batch("guard", 0..30_000, &[])));
    stage.ends(run.ending().await, Code::OutOfRange, "limit of 200000 bytes (max_message_bytes)").await;
}

#[tokio::test]
async fn the_default_limits_on_entries_and_agents() {
    let mut stage = Stage::with(&[]).await;
    let mut run = Run::open(&stage.server, open("w")).await;
    stage
        .names(
            &run.rejected(frame().despawn(vec![1; 4_000_001])).await.message,
            "limit of 4000000 (max_message_entries)",
        )
        .await;
    stage
        .names(&run.rejected(frame().spawn("guard", 0..2_000_001)).await.message, "limit of 2000000 (max_agents)")
        .await;
}

#[tokio::test]
async fn a_full_server_ends_the_stream_and_rejects_only_a_frame_that_could_never_fit() {
    let mut stage = Stage::with(&["max_memory_bytes=1MiB"]).await;
    let mut run = Run::open(&stage.server, leased("w", 1, OpenMode::Fresh)).await;
    let never = run.rejected(frame().spawn("guard", 0..50_000)).await;
    stage.names(&never.message, "whole budget of 1048576 (max_memory_bytes)").await;
    let mut neighbour = Run::open(&stage.server, open("neighbour")).await;
    neighbour.tick(frame().spawn("guard", 0..3000)).await;
    run.send(Request::Frame(frame().spawn("guard", 0..3000)));
    stage
        .ends(run.ending().await, Code::ResourceExhausted, "1048576 bytes has no room for this (max_memory_bytes)")
        .await;
    let counts = ["ergo_waits_for_room_total", "ergo_rejections_total{reason=\"over_limit\"}"];
    assert_eq!(counts.map(|name| stage.server.metric(name)), [1.0; 2]);
    assert_eq!(stage.server.log().matches("max_memory_bytes").count(), 2);
    let mut run = Run::open(&stage.server, leased("w", 1, OpenMode::Resume)).await;
    assert_eq!(run.tick(frame().spawn("guard", 0..1000)).await.tick, 1);
    let (code, message) = refusal(stage.server.client().await.load("big", vec![0; 3 << 20], false).await);
    stage.ends(tonic::Status::new(code, message), Code::ResourceExhausted, "max_memory_bytes").await;
}

#[tokio::test]
async fn plans_that_are_too_large_or_too_many() {
    let limits = [
        "max_plan_bytes=3000",
        "max_plan_senses=4",
        "max_plan_drives=4",
        "max_plan_behaviours=9",
        "max_plan_nesting=3",
        "max_name_bytes=20",
        "max_plans=5",
    ];
    let mut stage = Stage::with(&limits).await;
    let client = stage.server.client().await;
    client.put_plan("name = 'fifth'\ndrive = [{ name = 'd' }]", "").await.unwrap();
    for (text, words) in [
        (format!("drive = [{{ name = 'd' }}] {}", "#".repeat(3000)), "3000 bytes (max_plan_bytes)"),
        ("senses = { a = 0, b = 0, c = 0, d = 0, e = 0 }\ndrive = [{ name = 'd' }]".to_owned(), "4 (max_plan_senses)"),
        ((0..5).map(|n| format!("[[drive]]\nname = 'd{n}'\n")).collect(), "4 (max_plan_drives)"),
        (
            "drive = [{ name = 'd' }]\npattern.d.steps = ['1', '2', '3', '4', '5', '6', '7']".to_owned(),
            "9 (max_plan_behaviours)",
        ),
        ("drive = [{ name = 'd', when = '((((1))))' }]".to_owned(), "3 (max_plan_nesting)"),
        (format!("drive = [{{ name = '{}' }}]", "d".repeat(21)), "20 bytes (max_name_bytes)"),
        ("drive = [{ name = 'd' }]".to_owned(), "5 plans (max_plans)"),
    ] {
        stage.names(&refusal(client.put_plan(&format!("name = 'sixth'\n{text}"), "").await).1, words).await;
    }
    client.put_plan("name = 'fifth'\ndrive = [{ name = 'e' }]", "").await.unwrap();
    stage
        .ends(
            Run::refused(&stage.server, open(&"w".repeat(21))).await,
            Code::InvalidArgument,
            "20 bytes (max_name_bytes)",
        )
        .await;
}

#[tokio::test]
async fn too_many_worlds_or_streams() {
    let mut stage = Stage::with(&["max_worlds=2", "max_streams=3"]).await;
    let second = Run::open(&stage.server, open("second")).await;
    stage
        .ends(Run::refused(&stage.server, open("third")).await, Code::ResourceExhausted, "2 stored worlds (max_worlds)")
        .await;
    stage.server.metric_becomes("ergo_streams", 2.0).await;
    let _unopened = Run::call(stub(&stage.server).await).await.unwrap();
    stage
        .ends(
            Run::refused(&stage.server, open("second")).await,
            Code::ResourceExhausted,
            "3 open streams (max_streams)",
        )
        .await;
    second.close().await;
    eventually(async || Run::try_open(&stage.server, leased("second", 0, OpenMode::Fresh)).await.ok()).await;
}

#[tokio::test]
async fn a_stream_that_never_opens() {
    let server = Server::start(&["open_timeout=50ms"]);
    let ending = Run::call(stub(&server).await).await.unwrap().ending().await;
    assert!(ending.code() == Code::DeadlineExceeded && ending.message().contains("50ms (open_timeout)"), "{ending:?}");
}

#[tokio::test]
async fn a_client_that_never_reads_is_read_no_further_and_then_let_go() {
    let server = Server::start(&["read_timeout=2s"]);
    let shared = stub(&server).await;
    let (mut deaf, mut bystander) = (Run::call(shared.clone()).await.unwrap(), Run::call(shared).await.unwrap());
    bystander.send(Request::Open(open("bystander")));
    bystander.next().await.unwrap();
    deaf.send(Request::Open(open("deaf")));
    deaf.send(Request::Frame(frame().spawn("guard", 0..20_000)));
    (0..1000).for_each(|_| deaf.send(Request::Frame(frame())));

    let client = server.client().await;
    let stalled = eventually(async || {
        bystander.tick(frame()).await;
        client
            .worlds()
            .await
            .unwrap()
            .into_iter()
            .find(|world| world.name == "deaf" && world.tick > 0 && !world.connected)
    });
    assert!(stalled.await.tick < 100, "replies must not pile up without bound");
    let ending = deaf.ending().await;
    assert!(ending.code() == Code::DeadlineExceeded && ending.message().contains("2s (read_timeout)"), "{ending:?}");
}
