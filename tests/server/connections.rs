//! Connections that are too many, or say nothing; and a reverse proxy in front.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use ergo_client::{Client, OpenOptions};

use crate::harness::{PATIENCE, Server, clean, eventually, repository};
use crate::postgres::variable;
use crate::wire::*;

fn with_open_files(limit: &str, settings: &[&str]) -> Server {
    let (mut server, mut limited) = (Server::prepare(settings), clean(Command::new("sh")));
    limited.args(["-c", &format!("ulimit {limit}; exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_ergo")]);
    server.restart_as(limited);
    server
}

fn crowd(server: &Server, count: usize) -> Vec<TcpStream> {
    Vec::from_iter((0..count).map(|_| TcpStream::connect(&server.address).unwrap()))
}

#[tokio::test]
async fn the_soft_limit_on_open_files_is_raised() {
    let server = with_open_files("-Sn 64", &["open_timeout=1h"]);
    let _crowd = crowd(&server, 100);
    server.metric_becomes("ergo_connections", 100.0).await;
}

#[tokio::test]
async fn past_a_limit_connections_are_closed_and_probes_and_games_go_on() {
    for (server, limit) in [
        (with_open_files("-n 128", &["open_timeout=1h"]), 96.0),
        (Server::start(&["open_timeout=1h", "max_connections=10"]), 10.0),
    ] {
        let mut run = Run::open(&server, open("w")).await;
        let crowd = crowd(&server, 120);
        server.metric_becomes("ergo_connections_refused_total", 121.0 - limit).await;
        assert_eq!((server.http("GET /healthz", "").0, server.metric("ergo_connections")), (200, limit));
        assert_eq!(run.tick(frame()).await.tick, 1);
        drop(crowd);
        server.metric_becomes("ergo_connections", 1.0).await;
        assert_eq!(server.log().matches("closing new connections").count(), 1);
    }
}

#[test]
fn a_socket_that_says_nothing_or_stops_short_is_closed() {
    let server = Server::start(&["open_timeout=50ms", "keepalive=50ms"]);
    let preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
    let (grpc, http) = (["", "PRI", preface], ["", "GET /he", "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"]);
    for (address, said) in grpc.map(|it| (&server.address, it)).into_iter().chain(http.map(|it| (&server.http, it))) {
        let mut socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        _ = socket.write_all(said.as_bytes());
        let ending = socket.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(ending, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{said:?}: {ending:?}");
    }
}

struct Nginx(std::process::Child);

impl Drop for Nginx {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Returns how often the stream broke.
async fn play_through_nginx(edit: fn(String) -> String) -> usize {
    let server = Server::start(&[]);
    // nginx cannot say which port it was given, so the script picks one.
    let address = variable("NGINX");
    let site = std::fs::read_to_string(repository("docker/nginx.conf")).unwrap();
    let site = edit(site).replace("listen 50051", &format!("listen {address}")).replace("ergo:50051", &server.address);
    let folders =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};")).concat();
    let whole =
        format!("daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {site} }}");
    std::fs::write(server.path("nginx.conf"), whole).unwrap();
    let mut nginx = Command::new("/usr/sbin/nginx");
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(server.folder.path());
    let _nginx = Nginx(nginx.spawn().unwrap());

    let client = eventually(async || Client::connect(&address).await.ok()).await;
    let (tell, breaks) = std::sync::mpsc::channel();
    let mut session = client.session("w", OpenOptions::new().on_notice(move |_| _ = tell.send(()))).await.unwrap();
    session.tick(frame().spawn("guard", 0..20_000).batch("guard", 0..20_000, &[])).await.unwrap();
    for _ in 0..40 {
        session.tick(frame().same("guard", &[floats("thief_distance", &[1.0; 20_000])])).await.unwrap();
        if breaks.try_recv().is_ok() {
            return 1;
        }
    }
    client.load("copy", client.save("w").await.unwrap(), false).await.unwrap();
    session.close().await.unwrap();
    breaks.try_iter().count()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nginx: see .ci/postgres.sh"]
async fn nginx_carries_a_stream_as_the_example_sets_it_up_and_not_by_default() {
    assert_eq!(play_through_nginx(|site| site).await, 0);
    assert_eq!(play_through_nginx(|site| site.replace("client_max_body_size 0;", "")).await, 1);
}
