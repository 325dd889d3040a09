//! The rules of docs/durability.md that can be seen from outside. The store's own suite has the rest.

use std::process::Command;
use std::sync::{Arc, Mutex};

use ergo_client::proto::*;
use ergo_client::{Error, Notice, OpenOptions};
use redb::{ReadableTable, TableDefinition};
use tonic::Code;
use tonic_health::pb::health_client::HealthClient;

use crate::harness::{Server, clean, ergo, eventually, refusal, run};
use crate::proxy::Proxy;
use crate::script::{frames, guard_version};
use crate::wire::*;

const NEVER: &str = "checkpoint_interval=1h";

#[tokio::test]
async fn a_checkpoint_holds_the_last_decisions_the_versions_and_the_batch() {
    let mut server = Server::start(&["checkpoint_interval=20ms"]);
    let client = server.client().await;
    let mut script = frames(1, 30);
    let mut run = Run::open(&server, leased("w", 5, OpenMode::Fresh)).await;
    let mut twin = Run::open(&server, open("twin")).await;
    let mut last = Decisions::default();
    for frame in script.drain(..) {
        twin.tick(frame.clone()).await;
        last = run.tick(frame).await;
    }
    let next = frame().same("guard", &[bools("sees_thief", &[1; 80])]);
    let expected = twin.tick(next.clone()).await;
    eventually(async || (run.tick(frame().at(30)).await.durable_tick == 30).then_some(())).await;
    client.put_plan(&guard_version(2), "").await.unwrap();

    server.restart();
    let mut run = Run::open(&server, leased("w", 5, OpenMode::Fresh)).await;
    assert_eq!((run.opened.tick, run.opened.durable_tick), (30, 30), "the current lease resumes, whatever the mode");
    let retry = run.tick(frame().at(30)).await;
    assert_eq!(
        (retry.plans[0].version, retry.newer_plans[0].version),
        (1, 2),
        "a plan is stored before PutPlan answers"
    );
    assert_eq!(essence(retry), essence(last));
    assert_eq!(essence(run.tick(next).await), essence(expected));
}

#[tokio::test]
async fn closing_waits_until_the_last_tick_is_durable() {
    let mut server = Server::start(&[NEVER]);
    let mut run = Run::open(&server, open("w")).await;
    assert_eq!(run.tick(frame().spawn("guard", [1])).await.durable_tick, 0);
    run.close().await;
    server.restart();
    assert_eq!(server.client().await.explain("w", 1).await.unwrap().tick, 1);
}

#[tokio::test]
async fn leases_decide_who_goes_on() {
    let mut server = Server::start(&[NEVER]);
    let mut first = Run::open(&server, leased("w", 1, OpenMode::Unspecified)).await;
    first.tick(frame().spawn("guard", [1])).await;
    let mut again = Run::open(&server, leased("w", 1, OpenMode::Resume)).await;
    assert_eq!(first.ending().await.code(), Code::Unavailable);
    assert_eq!((again.opened.tick, again.opened.durable_tick), (1, 0), "the same lease goes on from memory");

    let mut rival = Run::open(&server, leased("w", 2, OpenMode::Resume)).await;
    assert_eq!(again.ending().await.code(), Code::Aborted);
    assert_eq!((rival.opened.tick, rival.opened.durable_tick), (1, 1), "a takeover checkpoints first");
    assert_eq!(Run::refused(&server, leased("w", 1, OpenMode::Fresh)).await.code(), Code::Aborted);
    let delete = async |lease| {
        stub(&server)
            .await
            .delete_world(DeleteWorldRequest { world: "w".into(), lease })
            .await
            .map_or_else(|it| it.code(), |_| Code::Ok)
    };
    assert_eq!(delete(1).await, Code::Aborted);
    assert_eq!(rival.tick(frame()).await.tick, 2);

    assert_eq!(
        [delete(2).await, rival.ending().await.code(), delete(2).await],
        [Code::Ok, Code::Aborted, Code::NotFound]
    );
    server.restart();
    for lease in [1, 2] {
        assert_eq!(Run::refused(&server, leased("w", lease, OpenMode::Unspecified)).await.code(), Code::Aborted);
    }
}

#[tokio::test]
async fn a_client_that_is_taken_over_gets_a_final_error() {
    let server = Server::start(&[]);
    let client = server.client().await;
    let mut first = client.open("w", OpenOptions::new()).await.unwrap();
    let mut second = client.open("w", OpenOptions::new()).await.unwrap();
    for _ in 0..2 {
        assert!(matches!(first.tick().await, Err(Error::TakenOver(message)) if message.contains("taken over")));
        second.tick().await.unwrap();
    }
}

#[tokio::test]
async fn a_signal_ends_streams_saves_worlds_and_exits_with_0() {
    for signal in ["TERM", "INT"] {
        let mut server = Server::start(&[NEVER]);
        let mut run = Run::open(&server, open("w")).await;
        run.tick(frame().spawn("guard", [1])).await;
        let mut unopened = Run::call(stub(&server).await).await.unwrap();
        let mut health = HealthClient::new(server.client().await.channel())
            .watch(tonic_health::pb::HealthCheckRequest::default())
            .await
            .unwrap()
            .into_inner();
        assert_eq!(health.message().await.unwrap().unwrap().status, 1);
        server.signal(signal);
        assert_eq!([run.ending().await.code(), unopened.ending().await.code()], [Code::Unavailable; 2]);
        assert_eq!(health.message().await.unwrap().unwrap().status, 2);
        assert_eq!(server.exit_code().await, 0);
        server.restart();
        assert_eq!(Run::open(&server, open("w")).await.opened.tick, 1);
    }
}

#[tokio::test]
async fn it_turns_unready_before_it_stops_serving() {
    let server = Server::start(&["shutdown_delay=1h"]);
    let mut run = Run::open(&server, open("w")).await;
    server.signal("TERM");
    eventually(async || (server.http("GET /readyz", "").0 == 503).then_some(())).await;
    assert_eq!((server.http("GET /healthz", "").0, run.tick(frame()).await.tick), (200, 1));
    server.cli(&["health"]).failed_with("not ready");
}

#[tokio::test]
async fn an_idle_world_leaves_memory_and_an_ephemeral_one_is_removed() {
    let mut server = Server::start(&["idle_timeout=10ms"]);
    let client = server.client().await;
    for (name, ephemeral) in [("kept", false), ("passing", true)] {
        let mut run = Run::open(&server, Open { ephemeral, ..open(name) }).await;
        run.tick(frame().spawn("guard", [1])).await;
    }
    server.metric_becomes("ergo_worlds", 0.0).await;
    assert_eq!((server.metric("ergo_agents"), server.metric("ergo_memory_reserved_bytes")), (0.0, 0.0));
    assert_eq!(client.explain("kept", 1).await.unwrap().tick, 1);
    assert_eq!(Run::refused(&server, leased("passing", 0, OpenMode::Resume)).await.code(), Code::NotFound);

    let _held = Run::open(&server, Open { ephemeral: true, ..open("passing") }).await;
    server.restart();
    assert_eq!(
        server.client().await.worlds().await.unwrap().into_iter().map(|world| world.name).collect::<Vec<_>>(),
        ["kept"]
    );
}

#[test]
fn a_second_server_on_the_same_folder_is_refused() {
    let server = Server::start(&[]);
    run(&mut server.serve(ergo())).failed_with("another server is using it");
    server.cli(&["health"]).succeeded();
}

fn edit_checkpoint(server: &Server, world: &str, edit: impl FnOnce(&mut Vec<u8>)) {
    let database = redb::Database::open(server.path("ergo-data/ergo.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    let mut table = transaction.open_table(TableDefinition::<(&str, u32), &[u8]>::new("checkpoints")).unwrap();
    let mut after = table.get((world, 0)).unwrap().unwrap().value().to_vec();

    edit(&mut after);
    table.insert((world, 0), &after[..]).unwrap();
    drop(table);
    transaction.commit().unwrap();
}

#[tokio::test]
async fn a_damaged_or_newer_checkpoint_stops_its_own_world_and_is_left_alone() {
    let mut server = Server::start(&["checkpoint_interval=10ms"]);
    for name in ["damaged", "newer", "good"] {
        Run::open(&server, open(name)).await.tick(frame().spawn("guard", [1])).await;
    }
    server.stop().await;
    let damage = |bytes: &mut Vec<u8>| bytes[200] ^= 1;
    edit_checkpoint(&server, "damaged", damage);
    edit_checkpoint(&server, "newer", |bytes| bytes[8] = 3);

    server.restart();
    let (damaged, newer) = (Run::refused(&server, open("damaged")).await, Run::refused(&server, open("newer")).await);
    assert!(damaged.code() == Code::DataLoss && damaged.message().contains("checksum"), "{damaged:?}");
    assert!(newer.code() == Code::FailedPrecondition && newer.message().contains("format 3"), "{newer:?}");
    assert_eq!(refusal(server.client().await.explain("damaged", 1).await).0, Code::DataLoss);
    assert_eq!(Run::open(&server, open("good")).await.tick(frame()).await.tick, 2);

    server.stop().await;
    edit_checkpoint(&server, "damaged", damage);
    server.restart();
    assert_eq!(Run::open(&server, open("damaged")).await.opened.agent_count, 1);
}

#[tokio::test]
async fn a_full_disk_stops_no_world_and_shows() {
    let mut server = Server::prepare(&["checkpoint_interval=20ms"]);
    // No file may pass 4 MiB, or 8 in a shell whose blocks are of 1 KiB.
    let mut limited = clean(Command::new("sh"));
    limited.args(["-c", "trap '' XFSZ; ulimit -f 8192; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_ergo")]);
    server.restart_as(limited);
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("guard", [0])).await;
    eventually(async || (run.tick(frame().at(1)).await.durable_tick == 1).then_some(())).await;

    let crowd = 1..200_000;
    run.tick(frame().spawn("guard", crowd.clone()).batch("guard", crowd.clone(), &[])).await;
    let stuck = eventually(async || {
        let decisions = run.tick(frame().same("guard", &[])).await;
        (server.metric("ergo_checkpoint_failures_total") >= 2.0).then_some(decisions)
    });
    assert_eq!(stuck.await.durable_tick, 1);
    assert_eq!(server.metric("ergo_store_up"), 0.0);
    assert_eq!(server.log().matches("cannot write checkpoints").count(), 1);

    let tick = run.tick(frame().despawn(crowd).batch("guard", [], &[])).await.tick;
    run.close().await;
    server.metric_becomes("ergo_store_up", 1.0).await;
    server.restart();
    assert_eq!(Run::open(&server, open("w")).await.opened.tick, tick);
}

#[tokio::test]
async fn past_its_log_a_client_warns_and_a_crash_names_the_tick() {
    let mut server = Server::start(&[NEVER]);
    let proxy = Proxy::start(&server.address).await;
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame()).await;
    run.close().await;

    let warnings = Arc::new(Mutex::new(0));
    let count = warnings.clone();
    let options = OpenOptions::new()
        .log_bytes(2000)
        .on_notice(move |notice| *count.lock().unwrap() += i32::from(matches!(notice, Notice::LogFull)));
    let mut session = proxy.client().await.session("w", options).await.unwrap();
    for frame in frames(2, 20) {
        session.tick(frame).await.unwrap();
    }
    assert_eq!(*warnings.lock().unwrap(), 1);
    server.restart();
    proxy.point_at(&server.address);
    let error = session.tick(frame()).await.unwrap_err();
    assert!(
        matches!(error, Error::WentBack { tick: 1, answered: 21 }) && error.to_string().contains("went back to tick 1"),
        "{error}"
    );
}

#[tokio::test]
async fn a_game_that_dies_alone_leaves_its_last_tick_and_with_its_server_the_last_durable_one() {
    let mut server = Server::start(&[NEVER]);
    let proxy = Proxy::start(&server.address).await;
    let mut dying = proxy.client().await.session("w", OpenOptions::new().on_notice(|_| {})).await.unwrap();
    dying.tick(frame()).await.unwrap();
    proxy.point_at("");
    proxy.cut();
    drop(dying);
    let client = server.client().await;
    eventually(async || (client.worlds().await.unwrap()[0].durable_tick == 1).then_some(())).await;

    let mut run = Run::open(&server, open("w")).await;
    assert_eq!(run.tick(frame()).await.tick, 2);
    server.restart();
    assert_eq!(Run::open(&server, open("w")).await.opened.tick, 1);
}

#[tokio::test]
async fn a_game_that_is_ahead_of_a_restored_back_up_is_told_the_tick() {
    let mut server = Server::start(&["checkpoint_interval=10ms"]);
    let proxy = Proxy::start(&server.address).await;
    let mut session = proxy.client().await.session("w", OpenOptions::new().on_notice(|_| {})).await.unwrap();
    session.tick(frame()).await.unwrap();
    let (file, back_up) = (server.path("ergo-data/ergo.redb"), server.path("back-up"));
    for (from, to) in [(&file, &back_up), (&back_up, &file)] {
        proxy.point_at("");
        server.stop().await;
        std::fs::copy(from, to).unwrap();
        server.restart();
        proxy.point_at(&server.address);
        if to == &back_up {
            eventually(async || (session.tick(frame()).await.unwrap().durable_tick > 2).then_some(())).await;
        }
    }
    assert!(matches!(session.tick(frame()).await, Err(Error::WentBack { tick: 1, .. })));
}

#[tokio::test]
async fn a_game_that_has_been_replaced_cannot_save_its_successors_world() {
    let server = Server::start(&[]);
    let _successor = Run::open(&server, leased("w", 2, OpenMode::Fresh)).await;
    for (lease, code) in [(0, Code::Ok), (1, Code::Aborted), (2, Code::Ok)] {
        let saved = stub(&server).await.export_world(ExportWorldRequest { world: "w".into(), lease }).await;
        assert_eq!(saved.map_or_else(|status| status.code(), |_| Code::Ok), code);
    }
}
