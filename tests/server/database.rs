//! PostgreSQL as operators set it up.

use ergo_client::OpenOptions;

use crate::access::issue;
use crate::harness::{Server, ergo, eventually, run};
use crate::postgres::{Schema, variable};
use crate::proxy::Proxy;
use crate::wire::*;

/// The role `needs_tls` is refused without it, and `refuses_tls` with it, so a server that starts shows which it used.
#[test]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
fn postgres_each_sslmode_checks_what_it_should() {
    let mut server = Server::prepare(&[]);
    issue(&server, "stranger");
    let place = |address: String, host: &str| format!("host={host} port={}", address.rsplit(':').next().unwrap());
    let [named, misnamed] = ["127.0.0.1", "localhost hostaddr=127.0.0.1"].map(|host| place(Schema::address(), host));
    let [own_name, not_own_name] =
        ["localhost hostaddr=127.0.0.1", "127.0.0.1"].map(|host| place(variable("SELF_SIGNED"), host));
    let (no_tls, ca) = (place(variable("POOLER"), "127.0.0.1"), variable("DATABASE_CA"));
    let (trusted, stranger) = (format!("sslrootcert={ca}"), "sslrootcert=stranger-ca.pem");
    let itself = format!("sslrootcert={}", ca.replace("ca.pem", "self.pem"));
    let identity =
        format!("sslcert={} sslkey={}", ca.replace("ca.pem", "client.pem"), ca.replace("ca.pem", "client.key"));
    for (place, user, parameters, refusal) in [
        (&named, "needs_tls", String::new(), ""),
        (&named, "refuses_tls", String::new(), ""),
        (&named, "needs_tls", "sslmode=allow".to_owned(), ""),
        (&named, "needs_tls", "sslmode=disable".to_owned(), "rejects connection"),
        (&no_tls, "ergo", "sslmode='require'".to_owned(), "does not support TLS"),
        (&no_tls, "ergo", "sslmode = require".to_owned(), "does not support TLS"),
        (&named, "ergo", "sslmode=require".to_owned(), "name its file with sslrootcert"),
        (&named, "ergo", "sslrootcert=system".to_owned(), "UnknownIssuer"),
        (&misnamed, "needs_tls", format!("sslmode=require {trusted}"), ""),
        (&misnamed, "needs_tls", format!("sslmode=verify-ca {trusted}"), ""),
        (&named, "ergo", format!("sslmode=verify-ca {stranger}"), "UnknownIssuer"),
        (&named, "needs_tls", format!("sslmode=verify-full {trusted}"), ""),
        (&misnamed, "ergo", format!("sslmode=verify-full {trusted}"), "not valid for name"),
        (&own_name, "ergo", format!("sslmode=verify-full {itself}"), ""),
        (&not_own_name, "ergo", format!("sslmode=verify-ca {itself}"), ""),
        (&not_own_name, "ergo", format!("sslmode=verify-full {itself}"), "not valid for name"),
        (&own_name, "ergo", format!("sslmode=verify-ca {trusted}"), "invalid peer certificate"),
        (&named, "needs_certificate", format!("sslmode=verify-full {trusted} {identity}"), ""),
        (&named, "needs_certificate", format!("sslmode=verify-full {trusted}"), "client certificate"),
        (&named, "ergo", "gssencmode=require".to_owned(), "`gssencmode` is not supported"),
    ] {
        server.settings = vec![format!("--set=database_url={place} user={user} dbname=postgres {parameters}")];
        println!("{:?}", server.settings);
        match refusal {
            "" => server.restart(),
            words => _ = run(&mut server.serve(ergo())).failed_with(words),
        }
    }
    server.settings = vec![format!("--set=database_url={named} user=ergo dbname=postgres {stranger}")];
    server.restart();
    assert!(server.log().contains("TLS to the database failed, so there is none"));
    server.settings =
        vec![format!("--set=database_url={misnamed} sslmode=verify-ca"), format!("--set=database_ca={ca}")];
    run(&mut server.serve(ergo())).failed_with("not valid for name");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_a_host_that_is_silent_or_takes_no_writes_is_passed_over() {
    let (schema, silent) = (Schema::new().await, Proxy::bytes("").await);
    silent.be_silent(true);
    let hosts = [silent.address.clone(), variable("READ_ONLY"), Schema::address()].join(",");
    let server = Server::start(&[
        &format!("{}&target_session_attrs=read-write", schema.setting_at(&hosts)),
        "database_timeout=9s",
    ]);
    Run::open(&server, open("w")).await.close().await;
    assert_eq!(schema.number("SELECT count(*) FROM ergo_worlds").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_once_the_tables_exist_it_needs_only_their_rows() {
    let schema = Schema::new().await;
    let (name, mut owner) = (&schema.name, schema.replica(&[]));
    owner.stop().await;
    let rights = format!(
        "CREATE ROLE {name} LOGIN; GRANT USAGE ON SCHEMA {name} TO {name};
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {name} TO {name}"
    );
    schema.client.batch_execute(&rights).await.unwrap();
    let server = Server::start(&[&schema.setting().replace("ergo@", &format!("{name}@"))]);
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("guard", [1])).await;
    run.close().await;
}

/// The pooler has two connections for all of its clients, and hands them round between transactions.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_through_pgbouncer_in_transaction_mode() {
    let url = format!("database_url=postgres://ergo@{}/postgres", variable("POOLER"));
    let servers = [0; 2].map(|_| Server::start(&[&url, "checkpoint_interval=10ms"]));
    let mut games = tokio::task::JoinSet::new();
    for number in 0..8 {
        let (client, name) = (servers[number % 2].client().await, format!("pooled-{number}"));
        games.spawn(async move {
            for round in 1..=5 {
                let options = OpenOptions::new().on_notice(|notice| panic!("{notice}"));
                let mut session = client.session(&name, options).await.unwrap();
                assert_eq!(session.tick(frame().spawn("guard", [round])).await.unwrap().tick, round);
                session.close().await.unwrap();
            }
        });
    }
    games.join_all().await;
    assert_eq!(servers.each_ref().map(|server| server.metric("ergo_checkpoint_failures_total")), [0.0; 2]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a PostgreSQL server: see .ci/postgres.sh"]
async fn postgres_the_table_of_worlds_is_vacuumed_as_it_is_written() {
    let schema = Schema::new().await;
    let server = schema.replica(&["checkpoint_interval=20ms"]);
    let mut run = Run::open(&server, open("w")).await;
    eventually(async || {
        run.tick(frame()).await;
        (schema.number("SELECT pg_stat_get_vacuum_count('ergo_worlds'::regclass)").await >= 3).then_some(())
    })
    .await;
}
