//! `ergo load`

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{bail, ensure};
use ergo_client::Client;

use super::output::{self, Passed};
use super::own_server::OwnServer;
use super::remote::{Credentials, fetch_plan};
use super::{check, serve};
use crate::engine::VersionedPlan;
use crate::lab::demo::Demo;
use crate::lab::load::{self, Baseline, Comparison, Figures, Job, Outcome, Shape, Try};
use crate::lab::put_source;
use crate::plan::{Plan, PlanLimits};
use crate::server::settings::{parse_fine_time, parse_time};

/// How many times as long as its other tries a search confirms its answer for.
const CONFIRMING: u32 = 10;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Test this server; without it, one is started as a separate process
    #[arg(long, value_name = "ADDR")]
    server: Option<String>,
    /// Worlds, each on a stream of its own
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    worlds: u32,
    /// Agents in each world
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=50_000_000))]
    agents: u32,
    /// Ticks a second; 0 is flat out
    #[arg(long, default_value_t = 30, value_name = "HZ", value_parser = clap::value_parser!(u32).range(..=100_000))]
    tick_rate: u32,
    /// The same as --tick-rate 0
    #[arg(long, conflicts_with_all = ["tick_rate", "find_capacity"])]
    flat_out: bool,
    /// How long to measure, after a second of warming up [default: 10s, or 3s for each try of --find-capacity]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    duration: Option<Duration>,
    /// The name of a plan that the server has, or a plan file, which becomes that plan's latest version
    #[arg(long, default_value = "survival")]
    plan: String,
    /// Play the demo's zone, in whole villages of 120; its five plans become their latest versions
    #[arg(long, conflicts_with_all = ["plan", "rows", "churn", "signal_rate", "shuffle", "paused", "changing", "dense"])]
    zone: bool,
    /// Send senses by name, a row for each agent, in place of batches
    #[arg(long)]
    rows: bool,
    /// The share of agents replaced on every tick, such as 0.01
    #[arg(long, default_value_t = 0.0, value_name = "SHARE", value_parser = share)]
    churn: f64,
    /// The share of agents that get a signal on every tick
    #[arg(long, default_value_t = 0.0, value_name = "SHARE", value_parser = share)]
    signal_rate: f64,
    /// Send the agents in another order on every tick
    #[arg(long)]
    shuffle: bool,
    /// The share of agents that are paused, chosen at random; their senses stand still
    #[arg(long, default_value_t = 0.0, value_name = "SHARE", value_parser = share)]
    paused: f64,
    /// The share of senses' values that change on every tick, at random; without it, they answer the decisions
    #[arg(long, value_name = "SHARE", value_parser = share)]
    changing: Option<f64>,
    /// Send and receive every value on every tick, in place of what has changed
    #[arg(long)]
    dense: bool,
    /// Use worlds that are never checkpointed
    #[arg(long)]
    ephemeral: bool,
    /// Exit with 1 if the 99th percentile is above this, such as 10ms
    #[arg(long, value_name = "TIME", value_parser = parse_fine_time)]
    max_p99: Option<Duration>,
    /// Exit with 1 if more than this share of ticks is missed
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_missed: Option<f64>,
    /// Search for the most agents a world can have and still pass, and confirm it for ten times --duration;
    /// by default 99% of ticks must be on time
    #[arg(long, conflicts_with = "baseline")]
    find_capacity: bool,
    /// Take short turns with a bare tonic server, which only reads the frames and repeats the real replies
    #[arg(long)]
    baseline: bool,
    /// A setting for the server that is started, such as --set checkpoint_interval=5s
    #[arg(long, value_name = "KEY=VALUE", value_parser = serve::key_and_value, conflicts_with = "server")]
    set: Vec<(String, String)>,
    /// Take short turns with a second server that differs by this setting, such as --against history=0s
    #[arg(long, value_name = "KEY=VALUE", value_parser = serve::key_and_value)]
    #[arg(conflicts_with_all = ["server", "baseline", "find_capacity"])]
    against: Vec<(String, String)>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    credentials: Credentials,
}

fn duration(text: &str) -> anyhow::Result<Duration> {
    let time = parse_time(text).or_else(|fault| parse_time(&format!("{text}s")).map_err(|_| fault))?;
    anyhow::ensure!(!time.is_zero(), "it must be more than 0");
    Ok(time)
}

fn share(text: &str) -> Result<f64, &'static str> {
    let number = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| percent.parse().map(|percent: f64| percent / 100.0));
    number.ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a share from 0 to 1, such as 0.01 or 1%")
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let (stop, signalled) = (tokio_util::sync::CancellationToken::new(), serve::signal()?);
    let interrupt = stop.clone();
    tokio::spawn(async move {
        signalled.await;
        interrupt.cancel();
    });
    let (client, own_server) = match &arguments.server {
        Some(address) => (arguments.credentials.connect(address).await?, None),
        None => {
            OwnServer::ergo(&arguments.credentials, &arguments.set).await.map(|it| (it.client.clone(), Some(it)))?
        }
    };
    let plans = prepare_plans(&arguments, &client).await?;
    if own_server.is_none() && (arguments.zone || is_a_file(&arguments.plan)) {
        for VersionedPlan { plan, version } in &plans {
            output::complain(format_args!(
                "the server keeps {} as version {version} of {}",
                plan.source.file_name,
                plan.name()
            ));
        }
    }
    let job = Job {
        plans,
        is_zone: arguments.zone,
        worlds: arguments.worlds as usize,
        tick_rate: if arguments.flat_out { 0 } else { arguments.tick_rate },
        duration: arguments.duration.unwrap_or(Duration::from_secs(if arguments.find_capacity { 3 } else { 10 })),
        ephemeral: arguments.ephemeral,
        dense: arguments.dense,
        shape: Shape {
            agents: arguments.agents as usize,
            rows: arguments.rows,
            churn: arguments.churn,
            signal_rate: arguments.signal_rate,
            shuffle: arguments.shuffle,
            paused: arguments.paused,
            changing: arguments.changing,
        },
        stop,
    };
    let passed = if arguments.find_capacity {
        find_capacity(&arguments, &client, job).await
    } else {
        measure_once(&arguments, &client, &job).await
    };
    if let Some(server) = own_server {
        server.stop().await?;
    }
    passed
}

async fn measure(
    label: &str,
    clients: (&Client, Option<Baseline<'_>>),
    job: &Job,
) -> anyhow::Result<(Figures, Option<Comparison>)> {
    let shown = Cell::new(None);
    let show = |elapsed: Duration, ticks| {
        let (seconds, all) = (elapsed.as_secs(), job.duration.as_secs_f64());
        if shown.replace(Some(seconds)) != Some(seconds) {
            output::progress(format_args!("{label}: {seconds} of {all} s, {ticks} ticks"));
        }
    };
    let figures = load::run(clients, job, show).await;
    output::end_progress();
    figures
}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    figures: Figures,
    passed: bool,
    #[serde(flatten)]
    comparison: Option<Comparison>,
}

/// The one to take turns with, if the flags ask for one.
async fn second_server(arguments: &Arguments) -> anyhow::Result<Option<OwnServer>> {
    if arguments.baseline {
        return OwnServer::bare().await.map(Some);
    }
    if arguments.against.is_empty() {
        return Ok(None);
    }
    let server = OwnServer::ergo(&arguments.credentials, arguments.set.iter().chain(&arguments.against)).await?;
    prepare_plans(arguments, &server.client).await?;
    Ok(Some(server))
}

async fn measure_once(arguments: &Arguments, client: &Client, job: &Job) -> anyhow::Result<Passed> {
    let other = second_server(arguments).await?;
    let kind = if arguments.baseline { Baseline::Bare } else { Baseline::Ergo };
    let measured = measure("ergo", (client, other.as_ref().map(|it| kind(&it.client))), job).await;
    if let Some(other) = other {
        other.stop().await?;
    }
    let (figures, comparison) = measured?;
    let failure = failure(arguments, &figures);
    if arguments.json {
        output::json(&Report { figures, passed: failure.is_none(), comparison })?;
    } else {
        print(&figures, comparison.as_ref());
        if !arguments.against.is_empty() {
            let settings = Vec::from_iter(arguments.against.iter().map(|(key, value)| format!("{key}={value}")));
            say!("\nthe baseline is the server with {}", settings.join(" and "));
        }
        if job.is_zone && arguments.baseline {
            say!(
                "\nthe zone's own game runs between ERGO's ticks, and not the baseline's, which lowers its ticks a second"
            );
        }
    }
    Ok(failure.inspect(|failure| output::complain(format_args!("failed: {failure}"))).is_none())
}

fn failure(arguments: &Arguments, figures: &Figures) -> Option<String> {
    let max_missed = arguments.max_missed.or((arguments.find_capacity && arguments.max_p99.is_none()).then_some(0.01));
    let slow = arguments.max_p99.filter(|limit| figures.p99_ms > limit.as_secs_f64() * 1e3);
    let late = max_missed.filter(|limit| figures.missed_share > *limit);
    let slow = slow.map(|limit| format!("p99 is {:.2} ms, above {limit:?}", figures.p99_ms));
    slow.or(late
        .map(|limit| format!("{:.1}% of ticks were missed, above {}%", figures.missed_share * 100.0, limit * 100.0)))
}

async fn find_capacity(arguments: &Arguments, client: &Client, mut job: Job) -> anyhow::Result<Passed> {
    ensure!(job.tick_rate > 0, "--find-capacity needs a tick rate to hold");
    let (unit, short) = (job.unit(), job.duration);
    let first = job.agents() / unit;
    let attempt = async |units, kind| {
        let agents = units * unit;
        job.shape.agents = agents;
        job.duration = if kind == Try::Short { short } else { short * CONFIRMING };
        let label = format!("{agents} agents for {:?}", job.duration);
        let outcome = match measure(&label, (client, None), &job).await {
            Ok((figures, _)) => failure(arguments, &figures).map_or(Outcome::Held(figures), Outcome::Missed),
            Err(error) if load::is_past_a_limit(&error) => Outcome::Missed(format!("{error:#}")),
            Err(error) => return Err(error),
        };
        output::complain(format_args!("{label}: {}", if let Outcome::Missed(why) = &outcome { why } else { "held" }));
        Ok(outcome)
    };
    let (best, limit) = load::find_capacity(first, attempt).await?;
    let Some(best) = best else {
        bail!("not even a world of {} holds {} Hz: {limit}", output::counted(unit, "agent"), job.tick_rate)
    };
    if arguments.json {
        output::json(&serde_json::json!({ "capacity": best.agents_per_world, "limit": limit, "figures": best }))?;
    } else {
        print(&best, None);
        say!("\ncapacity: {} agents a world at {} Hz; beyond that, {limit}", best.agents_per_world, job.tick_rate);
    }
    Ok(true)
}

fn print(figures: &Figures, comparison: Option<&Comparison>) {
    let pace = if figures.tick_rate == 0 { "flat out".to_owned() } else { format!("at {} Hz", figures.tick_rate) };
    let worlds = output::counted(figures.worlds, "world");
    say!(
        "{worlds} of {} agents, plan {}, {pace}, for {:.1} s\n",
        figures.agents_per_world,
        figures.plan,
        figures.seconds
    );
    type Line = (&'static str, fn(&Figures) -> String);
    let lines: [Line; 12] = [
        ("p50", |it| format!("{:.3} ms", it.p50_ms)),
        ("p99", |it| format!("{:.3} ms", it.p99_ms)),
        ("max", |it| format!("{:.3} ms", it.max_ms)),
        ("missed ticks", |it| {
            if it.tick_rate == 0 {
                "-".to_owned()
            } else {
                format!("{} ({:.2}%)", it.missed_ticks, it.missed_share * 100.0)
            }
        }),
        ("ticks a second", |it| format!("{:.0}", it.ticks_per_second)),
        ("agent-ticks a second", |it| format!("{:.0}", it.agent_ticks_per_second)),
        ("actions begun a second", |it| format!("{:.0}", it.starts_per_second)),
        ("bytes in a frame", |it| it.frame_bytes.to_string()),
        ("bytes in a reply", |it| it.reply_bytes.to_string()),
        ("server CPU", |it| it.server_cores.map_or("unknown".to_owned(), |cores| format!("{cores:.2} cores"))),
        ("server's time for a tick", |it| {
            it.server_ms_per_tick.map_or("unknown".to_owned(), |ms| format!("{ms:.3} ms"))
        }),
        ("server memory, peak", |it| {
            it.server_resident_bytes.iter().max().map_or("unknown".to_owned(), |bytes| format!("{} MiB", bytes >> 20))
        }),
    ];
    let columns: Vec<&Figures> = [figures].into_iter().chain(comparison.map(|it| &it.baseline)).collect();
    let rows = lines
        .map(|(name, text)| [name.to_owned()].into_iter().chain(columns.iter().map(|figures| text(figures))).collect());
    output::table(&["", "ERGO", "BASELINE"][..=columns.len()], rows);
    if let Some(it) = comparison {
        say!("\nagainst the baseline, as the median of {} (and their middle half):", output::counted(it.turns, "turn"));
        for (ratio, [low, high], what) in [
            (it.p50_ratio, it.p50_ratio_spread, "p50"),
            (it.ticks_per_second_ratio, it.ticks_per_second_ratio_spread, "ticks a second"),
        ] {
            say!("{ratio:.2} times the {what} ({low:.2} to {high:.2})");
        }
    }
}

fn is_a_file(plan: &str) -> bool {
    let path = Path::new(plan);
    path.extension().is_some_and(|extension| extension == "toml" || extension == "lap") || path.is_file()
}

async fn put_plan(client: &Client, plan: Plan) -> anyhow::Result<VersionedPlan> {
    let version = put_source(client, &plan.source).await?.plan.unwrap_or_default().version;
    Ok(VersionedPlan { plan: Arc::new(plan), version })
}

async fn prepare_plans(arguments: &Arguments, client: &Client) -> anyhow::Result<Vec<VersionedPlan>> {
    let mut plans = Vec::new();
    if arguments.zone {
        for source in Demo::Zone.plans() {
            plans.push(put_plan(client, Plan::from_source(&source, &PlanLimits::HIGHEST)?).await?);
        }
    } else if is_a_file(&arguments.plan) {
        plans.push(put_plan(client, check::read_plan(Path::new(&arguments.plan))?).await?);
    } else {
        plans.push(fetch_plan(client, &arguments.plan, 0).await?);
    }
    Ok(plans)
}
