//! `ergo health`

use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::output::Passed;
use super::remote::Remote;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Ask /readyz at this address instead, which needs no certificate
    #[arg(long, env = "ERGO_HTTP", value_name = "ADDR")]
    http: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let is_ready = async {
        match arguments.http.as_ref().filter(|_| !arguments.remote.names_a_server()) {
            Some(address) => ask_http(address).await.with_context(|| format!("cannot reach the server at {address}")),
            None => ask_grpc(&arguments.remote).await,
        }
    };
    ensure!(
        tokio::time::timeout(Duration::from_secs(5), is_ready).await.context("the server did not answer")??,
        "the server is not ready"
    );
    say!("ready");
    Ok(true)
}

async fn ask_grpc(remote: &Remote) -> anyhow::Result<bool> {
    let answer = HealthClient::new(remote.connect().await?.channel()).check(HealthCheckRequest::default()).await;
    Ok(answer.map_err(ergo_client::Error::from)?.get_ref().status() == ServingStatus::Serving)
}

async fn ask_http(address: &str) -> anyhow::Result<bool> {
    // A server that listens on [::] takes IPv4 too, and may be on a machine with no IPv6.
    let mut socket = TcpStream::connect(address.replace("0.0.0.0:", "127.0.0.1:").replace("[::]", "127.0.0.1")).await?;
    socket.write_all(b"GET /readyz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").await?;
    let mut status_line = [0; 12];
    socket.read_exact(&mut status_line).await?;
    Ok(status_line.ends_with(b" 200"))
}
