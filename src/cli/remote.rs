//! The flags that say which server a command talks to.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use ergo_client::{Client, ConnectOptions};

use crate::engine::VersionedPlan;
use crate::plan::source::Source;
use crate::plan::{Plan, PlanLimits};
use crate::server::Server;
use crate::server::files::read_pem;

const DEFAULT_SERVER: &str = "127.0.0.1:50051";

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub(super) struct Remote {
    /// The server, as HOST:PORT or https://HOST:PORT [default: 127.0.0.1:50051]
    #[arg(long, global = true, env = "ERGO_SERVER", value_name = "ADDR")]
    server: Option<String>,
    #[command(flatten)]
    credentials: Credentials,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub(super) struct Credentials {
    /// A bearer token; prefer the variable, since other users can see a flag
    #[arg(long, global = true, env = "ERGO_TOKEN", hide_env_values = true)]
    pub token: Option<String>,
    /// Use TLS, and trust this PEM certificate
    #[arg(long, global = true, env = "ERGO_CA", value_name = "FILE")]
    pub ca: Option<PathBuf>,
    /// The PEM certificate for mutual TLS
    #[arg(long, global = true, env = "ERGO_CLIENT_CERT", value_name = "FILE", requires = "client_key")]
    client_cert: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, global = true, env = "ERGO_CLIENT_KEY", value_name = "FILE", requires = "client_cert")]
    client_key: Option<PathBuf>,
}

/// A client of a server in this process, with the best token that there is.
pub(super) fn own_client(server: &Server) -> impl Future<Output = Result<Client, ergo_client::Error>> + use<> {
    let (address, token) = server.own_access();
    let options = token.map_or_else(ConnectOptions::new, |token| ConnectOptions::new().token(&token));
    async move { Client::connect_with(&address.to_string(), options).await }
}

/// Version 0 is the latest.
pub(super) async fn fetch_plan(client: &Client, name: &str, version: u64) -> anyhow::Result<VersionedPlan> {
    let fetched = client.get_plan(name, version).await?;
    let source = Source { file_name: fetched.file_name, text: fetched.source, files: fetched.files };
    let plan = Plan::from_source(&source, &PlanLimits::HIGHEST)
        .context("this `ergo` cannot read the server's plan, and may be older than the server")?;
    Ok(VersionedPlan { plan: Arc::new(plan), version: fetched.plan.unwrap_or_default().version })
}

impl Remote {
    pub async fn connect(&self) -> anyhow::Result<Client> {
        self.credentials.connect(self.server.as_deref().unwrap_or(DEFAULT_SERVER)).await
    }

    pub fn names_a_server(&self) -> bool {
        self.server.is_some()
    }
}

impl Credentials {
    /// Also makes one call, so that what is not an ERGO server is found out here and hangs nothing.
    pub async fn connect(&self, address: &str) -> anyhow::Result<Client> {
        let mut options = ConnectOptions::new();
        if let Some(token) = &self.token {
            options = options.token(token);
        }
        if let Some(ca) = &self.ca {
            options = options.ca_certificate(read_pem(ca)?);
        }
        if let (Some(certificate), Some(key)) = (&self.client_cert, &self.client_key) {
            options = options.identity(read_pem(certificate)?, read_pem(key)?);
        }
        let client = Client::connect_with(address, options).await?;
        let hint = "is that its gRPC port, and do both sides agree about TLS?";
        match tokio::time::timeout(Duration::from_secs(10), client.usage()).await {
            Err(_) => Err(anyhow!("no answer from {address}; {hint}")),
            Ok(Err(ergo_client::Error::Refused { code, message })) if code != tonic::Code::Unauthenticated => {
                Err(anyhow!("cannot talk to {address} ({message}); {hint}"))
            }
            Ok(_) => Ok(client),
        }
    }
}
