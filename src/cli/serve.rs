//! `ergo serve`

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, bail};
use tracing_subscriber::EnvFilter;

use super::output::Passed;
use crate::lab::demo::{self, Demo};
use crate::server::settings::{LogFormat, Time};
use crate::server::{Findings, Prepared, Server, Settings};

#[derive(clap::Args)]
#[command(
    after_help = "Every setting can also be given in the --config file, or as a variable such as ERGO_MAX_AGENTS."
)]
pub(super) struct Arguments {
    /// Also play a game through the gRPC port: by default, the zone
    #[arg(long, value_name = "GAME", num_args = 0..=1, default_missing_value = "zone")]
    demo: Option<Demo>,
    /// The gRPC address [default: 127.0.0.1:50051]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The address of the inspector, health probes and metrics [default: 127.0.0.1:50052]
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// Where plans and worlds are kept [default: ergo-data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<String>,
    /// Keep nothing on disk
    #[arg(long, conflicts_with = "data_dir")]
    in_memory: bool,
    /// Load the plans in this folder, and again whenever they change
    #[arg(long, value_name = "DIR")]
    plans: Option<String>,
    /// Record worlds to this folder, for `ergo replay`
    #[arg(long, value_name = "DIR")]
    record_dir: Option<String>,
    /// text or json [default: text]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<String>,
    /// Listen beyond this machine even though there are no tokens
    #[arg(long)]
    insecure: bool,
    /// A TOML file of settings
    #[arg(long, env = "ERGO_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Any setting, such as --set max_agents=5000
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    /// Shut down when standard input ends, so that a server never outlives the test that started it
    #[arg(long)]
    until_stdin_ends: bool,
}

#[derive(Debug, thiserror::Error)]
enum ServeFault {
    #[error("--demo cannot be used with TLS: its game has no certificate to trust")]
    DemoWithTls,
    #[error("log: {0:?} is not one of off, error, warn, info, debug and trace")]
    LogLevel(String),
    #[error("log: {0}")]
    LogFilter(tracing_subscriber::filter::ParseError),
}

pub(super) fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}

impl Arguments {
    fn flags(&self) -> Vec<(String, String)> {
        let switch = |is_on: bool| is_on.then(|| "true".to_owned());
        let named = [
            ("listen", self.listen.clone()),
            ("http", self.http.clone()),
            ("data_dir", self.data_dir.clone()),
            ("in_memory", switch(self.in_memory)),
            ("plans", self.plans.clone()),
            ("record_dir", self.record_dir.clone()),
            ("log_format", self.log_format.clone()),
            ("insecure", switch(self.insecure)),
        ];
        self.set
            .iter()
            .cloned()
            .chain(named.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))))
            .collect()
    }
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let prepared = prepare(&arguments)?;
    // Listening for signals begins here, so that one sent during start-up is not fatal.
    let signalled = signal()?;
    let server = Server::start(prepared).await?;
    if let Some(demo) = arguments.demo {
        server.offer_plans(&demo.plans()).await.context("cannot store the demo's plans")?;
    }
    say!("gRPC: {}", server.grpc_address);
    say!("Inspector: {}", server.http_url());
    tracing::info!(grpc = %server.grpc_address, http = %server.http_address, version = env!("CARGO_PKG_VERSION"), "serving");

    let demo = arguments.demo.map(|demo| {
        tokio::spawn(demo::play(demo, super::remote::own_client(&server), server.demo_map.clone(), |news| {
            say!("{news}")
        }))
    });
    let shutdown = async {
        tokio::select! {
            () = signalled => {}
            () = stdin_ends(), if arguments.until_stdin_ends => {}
        }
        if let Some(demo) = demo {
            demo.abort();
            _ = demo.await;
        }
    };
    server.run(shutdown).await.map(|()| true)
}

fn prepare(arguments: &Arguments) -> anyhow::Result<Prepared> {
    let mut findings = Findings::default();
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().into_owned())));
    let mut settings = Settings::load(arguments.config.as_deref(), variables, &arguments.flags(), &mut findings);
    if let Some(settings) = settings.as_mut().filter(|_| arguments.demo.is_some()) {
        settings.history.get_or_insert(Time(Settings::USUAL_HISTORY));
    }
    let filter = settings.as_ref().and_then(|settings| findings.passed(log_filter(&settings.log)));
    let prepared = settings.map(|settings| Prepared::new(settings, &mut findings));
    if arguments.demo.is_some() && prepared.as_ref().is_some_and(|prepared| prepared.settings.tls_cert.is_some()) {
        findings.fault(ServeFault::DemoWithTls);
    }
    let (Some(prepared), Some(filter), []) = (prepared, filter, &findings.faults[..]) else {
        bail!("the server cannot start with these settings:\n  {}", findings.list_faults("\n  "));
    };

    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    match prepared.settings.log_format {
        LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
    findings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(prepared)
}

/// A bare level is for this program alone: the libraries under it are too talkative below `warn`.
fn log_filter(setting: &str) -> Result<EnvFilter, ServeFault> {
    let directives = match setting.to_ascii_lowercase().as_str() {
        "off" | "error" | "warn" => setting.to_owned(),
        "warning" => "warn".to_owned(),
        "info" | "debug" | "trace" => format!("warn,ergo={setting}"),
        _ if setting.contains('=') => setting.to_owned(),
        _ => return Err(ServeFault::LogLevel(setting.to_owned())),
    };
    EnvFilter::try_new(directives).map_err(ServeFault::LogFilter)
}

#[cfg(unix)]
pub(super) fn signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Windows ends the process five seconds after its console is closed, and as soon as the handler returns. tokio's does not.
#[cfg(windows)]
pub(super) fn signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    let (mut interrupt, mut broken, mut close, mut shutdown) =
        (ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = broken.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}

pub(super) async fn stdin_ends() {
    let (ended, end) = tokio::sync::oneshot::channel::<()>();
    // tokio's own reader of standard input cannot be cancelled, and would hold up the exit.
    std::thread::spawn(move || {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        drop(ended);
    });
    _ = end.await;
}
