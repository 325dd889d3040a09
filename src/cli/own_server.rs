//! The throw-away servers that `ergo load` starts, each as a process of its own.

use std::process::Stdio;

use anyhow::Context;
use ergo_client::Client;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::output::Passed;
use super::remote::Credentials;
use super::serve;
use crate::lab::load::serve_baseline;

pub(super) struct OwnServer {
    pub client: Client,
    process: Child,
    _data: Option<TempDir>,
}

impl OwnServer {
    /// Of two settings with one key, the later holds.
    pub async fn ergo(
        credentials: &Credentials,
        settings: impl IntoIterator<Item = &(String, String)>,
    ) -> anyhow::Result<OwnServer> {
        let data = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut command = own_command("serve")?;
        command
            .args(["--until-stdin-ends", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--set=log=warn", "--data-dir"])
            .arg(data.path());
        command.args(settings.into_iter().map(|(key, value)| format!("--set={key}={value}")));
        command.envs(credentials.token.iter().map(|token| ("ERGO_MANAGE_TOKEN", token)));
        let (process, address) = start(&mut command).await?;
        let address = if credentials.ca.is_some() { address.replace("127.0.0.1", "localhost") } else { address };
        Ok(OwnServer { client: credentials.connect(&address).await?, process, _data: Some(data) })
    }

    pub async fn bare() -> anyhow::Result<OwnServer> {
        let (process, address) = start(&mut own_command("load-baseline")?).await?;
        Ok(OwnServer { client: Client::connect(&address).await?, process, _data: None })
    }

    pub async fn stop(mut self) -> std::io::Result<()> {
        self.process.kill().await
    }
}

fn own_command(subcommand: &str) -> anyhow::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(subcommand).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    // Ctrl-C must not stop it before the worlds are deleted. It ends with its input in any case.
    #[cfg(unix)]
    command.process_group(0);
    // The variables of a real deployment must not point a throw-away server at its data.
    std::env::vars_os()
        .filter(|(name, _)| name.to_string_lossy().starts_with("ERGO_"))
        .for_each(|(name, _)| _ = command.env_remove(name));
    Ok(command)
}

async fn start(command: &mut Command) -> anyhow::Result<(Child, String)> {
    let mut child = command.spawn().context("cannot start a server")?;
    let first_line =
        BufReader::new(child.stdout.as_mut().context("the server has no output")?).lines().next_line().await?;
    let address =
        first_line.as_deref().and_then(|line| line.strip_prefix("gRPC: ")).context("the server did not start")?;
    Ok((child, address.to_owned()))
}

/// The process at the other end of [`OwnServer::bare`].
pub(super) async fn run_bare() -> anyhow::Result<Passed> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    say!("gRPC: {}", listener.local_addr()?);
    tokio::select! {
        served = serve_baseline(listener) => served?,
        () = serve::stdin_ends() => {}
    }
    Ok(true)
}
