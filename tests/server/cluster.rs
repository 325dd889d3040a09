//! Replicas on one PostgreSQL. `.ci/postgres.sh` runs these; docker/test.sh adds a balancer and real failures.

use ergo_client::OpenOptions;
use ergo_client::proto::{Open, OpenMode, RejectReason, SurveyRequest, WatchRequest};
use tonic::Code;

use crate::access::issue;
use crate::harness::{Server, ergo, eventually, refusal, run};
use crate::postgres::Schema;
use crate::proxy::Proxy;
use crate::script::{frames, guard_version};
use crate::wire::*;

async fn replicas(settings: &[&str]) -> [Server; 2] {
    let schema = Schema::new().await;
    [0; 2].map(|_| schema.replica(settings))
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_any_replica_answers_for_a_world() {
    let [owner, other] = replicas(&["checkpoint_interval=1h", "history=1min"]).await;
    let mut run = Run::open(&owner, open("w")).await;
    run.tick(frame().spawn("guard", [1, 2])).await;
    let client = other.client().await;
    assert_eq!(client.explain("w", 1).await.unwrap().tick, 1, "no checkpoint has this tick");
    assert!(client.save("w").await.unwrap() == owner.client().await.save("w").await.unwrap());
    assert!(matches!(&client.worlds().await.unwrap()[..], [world] if world.connected && world.agent_count == 2));
    assert_eq!(
        stub(&other).await.survey(SurveyRequest { world: "w".into() }).await.unwrap().get_ref().headcounts[0].agents,
        2
    );
    assert!(other.http("GET /api/survey?name=w", "").1.contains("patrol"));
    let mut samples =
        stub(&other).await.watch(WatchRequest { world: "w".into(), agent: 1 }).await.unwrap().into_inner();
    run.tick(frame()).await;
    for tick in [1, 2] {
        assert_eq!(samples.message().await.unwrap().unwrap().state.unwrap().tick, tick);
    }
    assert!(other.cli(&["explain", "w", "1", "--tick=1"]).succeeded().contains("on tick 1"));
    let (status, past) = other.http("POST /api/ask?name=w", r#"{ "track": { "agent": "1" } }"#);
    assert_eq!((status, past.lines().count()), (200, 3), "the ticks that are kept, and a sample for each: {past}");
    client.delete_world("w").await.unwrap();
    assert_eq!(run.ending().await.code(), Code::Aborted);
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_new_version_reaches_every_replica() {
    let [one, other] = replicas(&["plans_poll=20ms"]).await;
    let mut run = Run::open(&one, open("w")).await;
    run.tick(frame().spawn("guard", [1])).await;
    let client = other.client().await;
    client.put_plan(&guard_version(2), "").await.unwrap();
    assert_eq!(eventually(async || run.tick(frame()).await.newer_plans.pop()).await.version, 2);

    let slow = Server::start(&[one.settings[0].strip_prefix("--set=").unwrap(), "plans_poll=1h"]);
    client.put_plan("name = 'new'\ndrive = [{ name = 'd' }]", "").await.unwrap();
    assert_eq!(
        rows(&Run::open(&slow, open("v")).await.tick(frame().spawn("new", [1])).await),
        "1:d*",
        "the store is read before NO_SUCH_PLAN"
    );
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_after_a_takeover_the_old_replica_makes_nothing_durable() {
    let [old, new] = replicas(&["checkpoint_interval=20ms"]).await;
    let mut first = Run::open(&old, leased("w", 1, OpenMode::Fresh)).await;
    first.tick(frame().spawn("guard", [1])).await;
    eventually(async || (first.tick(frame().at(1)).await.durable_tick == 1).then_some(())).await;
    let second = Run::open(&new, leased("w", 2, OpenMode::Resume)).await;
    assert_eq!(first.tick(frame().spawn("guard", [2])).await.durable_tick, 1);
    assert_eq!((first.ending().await.code(), old.metric("ergo_checkpoints_refused_total")), (Code::Aborted, 1.0));
    second.close().await;
    assert_eq!(refusal(old.client().await.explain("w", 2).await).0, Code::NotFound);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_client_that_wanders_between_replicas_never_meets_a_stale_copy() {
    let mut servers = replicas(&["checkpoint_interval=20ms"]).await;
    let proxy = Proxy::start(&servers[0].address).await;
    let mut session = proxy.client().await.session("w", OpenOptions::new().on_notice(|_| {})).await.unwrap();
    let calm = Server::start(&[]);
    let mut twin = Run::open(&calm, open("w")).await;
    for (tick, frame) in frames(1, 200).into_iter().enumerate() {
        if tick % 10 == 0 {
            proxy.point_at(&servers[tick / 10 % 2].address);
            proxy.cut();
        }
        assert_eq!(essence(session.tick(frame.clone()).await.unwrap()), essence(twin.tick(frame).await));
    }
    session.close().await.unwrap();
    servers[1].kill();
    assert_eq!(
        servers[0].client().await.explain("w", 1).await.unwrap().tick,
        200,
        "with its owner gone, the checkpoint answers"
    );
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_and_replicas_speak_tls() {
    let certificates = Server::prepare(&[]);
    issue(&certificates, "ergo");
    let [ca, certificate, key] =
        ["ergo-ca.pem", "ergo.pem", "ergo.key"].map(|name| certificates.path(name).display().to_string());
    let files = [
        ("tls_cert", &certificate),
        ("tls_key", &key),
        ("tls_client_ca", &ca),
        ("peer_ca", &ca),
        ("database_ca", &std::env::var("TEST_DATABASE_CA").unwrap()),
    ];
    let settings = files.map(|(name, path)| format!("{name}={path}"));
    let [owner, other] = replicas(
        &[
            &settings.each_ref().map(String::as_str)[..],
            &["peer_name=localhost", "manage_token=a-token", "checkpoint_interval=1h"],
        ]
        .concat(),
    )
    .await;

    let read = |path| std::fs::read(path).unwrap();
    let options = ergo_client::ConnectOptions::new()
        .token("a-token")
        .ca_certificate(read(&ca))
        .identity(read(&certificate), read(&key));
    let connect =
        async |server: &Server| ergo_client::Client::connect_with(&server.address, options.clone()).await.unwrap();
    let mut session = connect(&owner).await.session("w", OpenOptions::new()).await.unwrap();
    session.tick(frame().spawn("guard", [1])).await.unwrap();
    assert_eq!(connect(&other).await.explain("w", 1).await.unwrap().tick, 1);
    run(owner.serve(ergo()).arg(format!("--set=database_ca={ca}"))).failed_with("UnknownIssuer");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_plan_that_is_deleted_elsewhere_can_still_be_replayed() {
    let [mut first, second] = replicas(&["checkpoint_interval=1h"]).await;
    let proxy = Proxy::start(&first.address).await;
    let mut session = proxy.client().await.session("w", OpenOptions::new().on_notice(|_| {})).await.unwrap();
    session.tick(frame().spawn("guard", [1])).await.unwrap();
    second.client().await.delete_plan("guard").await.unwrap();
    proxy.point_at(&second.address);
    first.kill();
    assert_eq!(rows(&session.tick(frame().set(1, "sees_fire", 1.0)).await.unwrap()), "1:extinguish*");
    let late = Run::open(&second, open("v")).await.rejected(frame().version("guard", 1)).await;
    assert_eq!(late.reason(), RejectReason::NoSuchPlan, "only a replay finds it");
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_replicas_with_one_address_are_still_two() {
    let (schema, shared) = (Schema::new().await, Proxy::bytes("").await);
    let start = || schema.replica(&[&format!("advertise={}", shared.address), "checkpoint_interval=1h"]);
    let owner = start();
    let mut run = Run::open(&owner, Open { ephemeral: true, ..leased("passing", 1, OpenMode::Fresh) }).await;
    let mut kept = Run::open(&owner, open("kept")).await;
    kept.tick(frame().spawn("guard", [1])).await;
    let other = start();
    shared.point_at(&other.address);
    assert_eq!(Run::refused(&other, leased("passing", 1, OpenMode::Resume)).await.code(), Code::Unavailable);
    assert_eq!(run.tick(frame()).await.tick, 1);
    assert_eq!(Run::open(&owner, leased("passing", 1, OpenMode::Resume)).await.opened.tick, 1);

    let client = other.client().await;
    let message = eventually(async || {
        let (code, message) = refusal(client.explain("kept", 1).await);
        (code == Code::FailedPrecondition).then_some(message)
    });
    assert!(message.await.contains("`advertise`"));
    client.delete_world("kept").await.unwrap();
}

#[tokio::test]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_pods_ipv6_address_needs_no_brackets() {
    let schema = Schema::new().await;
    let _server = schema.replica(&["advertise=fd00::1:50051"]);
    assert_eq!(schema.number("SELECT count(*) FROM ergo_servers WHERE address LIKE '[fd00::1]:50051#%'").await, 1);
}

#[test]
fn a_faulty_database_url_is_not_quoted() {
    for (url, words) in [
        ("mysql://ergo:hunter2@db/ergo", "database_url: expected postgres://"),
        ("postgres://ergo:hunter2@127.0.0.1:0/ergo", "cannot use the database"),
    ] {
        assert!(
            !run(Server::prepare(&[]).serve(ergo()).env("ERGO_DATABASE_URL", url))
                .failed_with(words)
                .err
                .contains("hunter2")
        );
    }
}
