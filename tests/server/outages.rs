//! Games on replicas that lose their database, or whose database loses commits.

use ergo_client::OpenOptions;
use ergo_client::proto::run_request::Request;
use ergo_client::proto::*;
use tonic::Code;

use crate::harness::{Server, eventually};
use crate::postgres::{Schema, variable};
use crate::proxy::Proxy;
use crate::script::{frames, guard_version};
use crate::wire::*;

/// So that a tick which waited for the store would fail the test, and not only be slow.
const NEVER_GIVES_UP: &str = "database_timeout=1h";

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_replica_that_is_cut_off_hands_its_games_over() {
    let (schema, line) = (Schema::new().await, Proxy::bytes(&Schema::address()).await);
    let healthy = schema.replica(&[]);
    let cut_off = schema.replica_behind(&line, &["database_timeout=2s"]);
    let balancer = std::sync::Arc::new(Proxy::start(&cut_off.address).await);
    let (moving, to) = (balancer.clone(), healthy.address.clone());
    let options = OpenOptions::new().on_notice(move |_| moving.point_at(&to));
    let mut session = balancer.client().await.session("w", options).await.unwrap();
    let mut twin = Run::open(&healthy, open("twin")).await;
    let mut passing = Run::open(&cut_off, Open { ephemeral: true, ..open("passing") }).await;
    let mut replaced = Run::open(&cut_off, open("replaced")).await;
    cut_off.metric_becomes("ergo_replicas", 2.0).await;

    line.be_silent(true);
    let _successor = Run::open(&healthy, open("replaced")).await;
    for (tick, frame) in frames(1, 60).into_iter().enumerate() {
        if tick == 30 {
            cut_off.metric_becomes("ergo_cut_off", 1.0).await;
        }
        assert_eq!(essence(session.tick(frame.clone()).await.unwrap()), essence(twin.tick(frame).await));
    }
    session.close().await.unwrap();
    assert_eq!(replaced.ending().await.code(), Code::Unavailable);
    assert_eq!(passing.tick(frame()).await.tick, 1, "it exists nowhere else");
    assert_eq!(
        ["/readyz", "/readyz?unready=404", "/healthz"].map(|it| cut_off.http(&format!("GET {it}"), "").0),
        [503, 404, 200]
    );
    cut_off.cli(&["health"]).failed_with("not ready");
    assert!(Run::refused(&cut_off, open("new")).await.message().contains("cannot reach the store"));

    line.be_silent(false);
    cut_off.metric_becomes("ergo_cut_off", 0.0).await;
    assert_eq!(cut_off.client().await.explain("w", 1).await.unwrap().tick, 60);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_replica_that_is_stopped_with_no_database_lets_its_games_go() {
    let (schema, line) = (Schema::new().await, Proxy::bytes(&Schema::address()).await);
    let stopped = schema.replica_behind(&line, &[NEVER_GIVES_UP, "shutdown_timeout=1h"]);
    let replay = Some(Replay { log_bytes: 1 << 20, ..Replay::default() });
    let mut run = Run::open(&stopped, Open { replay, ..open("w") }).await;
    line.be_silent(true);
    run.tick(frame()).await;
    stopped.signal("TERM");
    assert_eq!(run.ending().await.code(), Code::Unavailable);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_games_tick_and_reconnect_through_an_outage_for_everyone() {
    let (schema, line) = (Schema::new().await, Proxy::bytes(&Schema::address()).await);
    let [server, idle] = [0; 2].map(|_| schema.replica_behind(&line, &[NEVER_GIVES_UP, "checkpoint_interval=50ms"]));
    let balancer = Proxy::start(&server.address).await;
    let mut session = balancer.client().await.session("w", OpenOptions::new().on_notice(|_| {})).await.unwrap();
    session.tick(frame().spawn("guard", [1])).await.unwrap();
    let mut unpinned = Run::open(&server, open("unpinned")).await;
    server.metric_becomes("ergo_replicas", 2.0).await;

    line.be_silent(true);
    let rival = Run::call(stub(&server).await).await.unwrap();
    rival.send(Request::Open(leased("w", 2, OpenMode::Fresh)));
    let client = server.client().await;
    let deleting = tokio::spawn(async move { client.delete_world("w").await });
    idle.metric_becomes("ergo_store_up", 0.0).await;
    server.metric_becomes("ergo_store_up", 0.0).await;
    assert_eq!(session.tick(frame()).await.unwrap().tick, 2);
    balancer.cut();
    assert_eq!(rows(&session.tick(frame().spawn("survival", [2])).await.unwrap()), "1:patrol 2:explore*");
    assert_eq!(rows(&unpinned.tick(frame().spawn("guard", [1])).await), "1:patrol*");

    eventually(async || (server.metric("ergo_oldest_unsaved_tick_seconds") > 1.0).then_some(())).await;
    assert_eq!((server.metric("ergo_cut_off"), server.http("GET /readyz", "").0), (0.0, 200));
    assert_eq!(server.client().await.explain("w", 1).await.unwrap().tick, 3);
    assert!(!deleting.is_finished());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_version_that_is_put_during_a_blip_is_not_missed() {
    let (schema, line) = (Schema::new().await, Proxy::bytes(&Schema::address()).await);
    let (blinded, other) =
        (schema.replica_behind(&line, &["database_timeout=1s"]), schema.replica(&["advertise=127.0.0.1:0"]));
    let mut run = Run::open(&blinded, open("w")).await;
    run.tick(frame().spawn("guard", [1])).await;
    line.be_silent(true);
    other.client().await.put_plan(&guard_version(2), "").await.unwrap();
    run.tick(frame()).await;
    blinded.metric_becomes("ergo_store_up", 0.0).await;
    line.be_silent(false);
    assert_eq!(eventually(async || run.tick(frame()).await.newer_plans.pop()).await.version, 2);
    blinded.metric_becomes("ergo_store_up", 1.0).await;
    blinded.metric_becomes("ergo_oldest_unsaved_tick_seconds", 0.0).await;
}

/// The database is a real standby, which is promoted after it has stopped following.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_failover_that_loses_commits_ends_no_game() {
    let (schema, line) = (Schema::new().await, Proxy::bytes(&Schema::address()).await);
    let server = schema.replica_behind(&line, &["checkpoint_interval=20ms"]);
    let standby = variable("STANDBY");
    let url = format!("postgres://ergo@{standby}/postgres");
    let (promoter, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let copied = format!("SELECT 1 FROM {}.ergo_plan_heads WHERE name = 'guard'", schema.name);
    eventually(async || promoter.query_one(&copied, &[]).await.ok()).await;
    promoter.batch_execute("SELECT pg_promote()").await.unwrap();

    let client = server.client().await;
    client.put_plan(&guard_version(2), "").await.unwrap();
    let mut run = Run::open(&server, open("w")).await;
    let lost = run.tick(frame().spawn("guard", [1])).await.plans.remove(0);
    eventually(async || (run.tick(frame().at(1)).await.durable_tick == 1).then_some(())).await;

    // A new replica gives the number out again, before the old one has found the new database.
    let newcomer = Server::start(&[&schema.setting_at(&standby)]);
    newcomer.client().await.put_plan(&guard_version(3), "").await.unwrap();
    let named = frame().with(|it| {
        it.plans.push(PlanVersion { name: lost.name, version: 2, digest: lost.digest, keep_running: false })
    });
    assert!(Run::open(&newcomer, open("v")).await.rejected(named).await.message.contains("another text"));

    line.point_at(&standby);
    line.cut();
    let resting = newcomer.client().await;
    assert_eq!(
        eventually(async || resting.explain("w", 1).await.ok()).await.tick,
        1,
        "it is put back without a new tick"
    );
    assert_eq!(eventually(async || run.tick(frame()).await.newer_plans.pop()).await.version, 3);
    assert_eq!(client.get_plan("guard", 3).await.unwrap().source, guard_version(3));
    run.close().await;
}
