//! Drives many worlds at once, and measures what a game would feel.
//!
//! Invariants:
//! - Latency counts from when a tick was due, and not from when it was sent.
//! - A run ends by itself.

mod baseline;
mod game;
mod job;
mod senses;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
pub(crate) use baseline::serve_baseline;
use ergo_client::{Client, Error, Notice, OpenOptions, Session};
use hdrhistogram::Histogram;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use game::Game;
pub(crate) use job::{Job, Shape};

const WARM_UP: Duration = Duration::from_secs(1);

#[derive(serde::Serialize)]
pub(crate) struct Figures {
    pub plan: String,
    pub worlds: usize,
    pub agents_per_world: usize,
    pub tick_rate: u32,
    pub seconds: f64,
    pub ticks: u64,
    /// Answered after the next tick was due, or never sent.
    pub missed_ticks: u64,
    pub missed_share: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    pub ticks_per_second: f64,
    pub agent_ticks_per_second: f64,
    pub starts_per_second: f64,
    pub server_cores: Option<f64>,
    /// Once a second.
    pub server_resident_bytes: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Schedule {
    /// Warming up ends, and measuring begins.
    start: Instant,
    end: Instant,
    period: Option<Duration>,
}

struct Counts {
    microseconds: Histogram<u64>,
    answered: u64,
    missed: u64,
    starts: u64,
}

impl Counts {
    fn new() -> anyhow::Result<Counts> {
        Ok(Counts { microseconds: Histogram::new(3)?, answered: 0, missed: 0, starts: 0 })
    }

    fn record(&mut self, latency: Duration, schedule: Schedule) -> anyhow::Result<()> {
        self.missed += u64::from(schedule.period.is_some_and(|period| latency > period));
        Ok(self.microseconds.record(latency.as_micros() as u64)?)
    }
}

pub(crate) fn is_past_a_limit(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Rejected { .. })) || error.to_string().contains("(max_")
}

/// `show` is given the time and the ticks so far, once a second.
pub(crate) async fn run(client: &Client, job: &Job, show: impl Fn(Duration, u64)) -> anyhow::Result<Figures> {
    let prefix = format!("load-{:08x}", fastrand::u32(..));
    let names: Vec<String> = (0..job.worlds).map(|number| format!("{prefix}-{number}")).collect();
    let (refusals, mut refused) = mpsc::unbounded_channel();
    let figures = tokio::select! {
        figures = open_and_measure(client, job, &names, refusals, show) => figures,
        Some(cause) = refused.recv() => Err(anyhow::anyhow!("{cause}")),
        () = job.stop.cancelled() => Err(anyhow::anyhow!("interrupted")),
    };
    for name in &names {
        match tokio::time::timeout(Duration::from_secs(10), client.delete_world(name)).await {
            Ok(Ok(()) | Err(Error::Refused { code: tonic::Code::NotFound, .. })) => {}
            Ok(Err(Error::Refused { code: tonic::Code::Unimplemented, .. })) => break,
            // A token that may not use these names has made none.
            Ok(Err(Error::Refused { message, .. })) if message.contains("may not use") => break,
            _ => {
                eprintln!("the worlds {prefix}-* could not be deleted, which takes a manage token");
                break;
            }
        }
    }
    figures
}

async fn open_and_measure(
    client: &Client,
    job: &Job,
    names: &[String],
    refusals: mpsc::UnboundedSender<String>,
    show: impl Fn(Duration, u64),
) -> anyhow::Result<Figures> {
    let options = OpenOptions::new().fresh().tick_rate(job.tick_rate).on_notice(move |notice| match notice {
        // A game would wait for room; a test should say that there is none.
        Notice::Disconnected(cause) if cause.contains("(max_") => _ = refusals.send(cause.clone()),
        Notice::LogFull => {}
        notice => eprintln!("{notice}"),
    });
    let options = if job.ephemeral { options.ephemeral() } else { options };
    let models: Arc<[_]> = senses::models(&job.plan).into();
    let mut opening = JoinSet::new();
    for (seed, name) in (0..).zip(names) {
        let (client, name, options, mut game) =
            (client.clone(), name.clone(), options.clone().seed(seed), Game::new(job, models.clone(), seed));
        opening.spawn(async move {
            let mut session = client.session(&name, options).await?;
            let decisions = session.tick(game.frame()).await?;
            game.take(&decisions);
            anyhow::Ok((session, game))
        });
    }
    let players = opening.join_all().await.into_iter().collect::<anyhow::Result<Vec<_>>>()?;

    let start = Instant::now() + WARM_UP.min(job.duration);
    let schedule =
        Schedule { start, end: start + job.duration, period: Duration::from_secs(1).checked_div(job.tick_rate) };
    let (alarms, dues): (Vec<_>, Vec<_>) = players.iter().map(|_| mpsc::unbounded_channel()).unzip();
    schedule.period.map(|period| std::thread::spawn(move || pace(&alarms, period, schedule.end)));
    let ticks = Arc::new(AtomicU64::new(0));
    let playing: JoinSet<_> = players
        .into_iter()
        .zip(dues)
        .map(|((session, game), dues)| play(session, game, schedule, dues, ticks.clone()))
        .collect();
    let (all, usage) = tokio::try_join!(
        sum(playing),
        watch(client, schedule, |elapsed| show(elapsed, ticks.load(Ordering::Relaxed)))
    )?;
    if all.answered == 0 && all.missed == 0 {
        bail!("no tick fell within the time measured; give a longer --duration");
    }

    let seconds = job.duration.as_secs_f64();
    let millis = |quantile| all.microseconds.value_at_quantile(quantile) as f64 / 1e3;
    Ok(Figures {
        plan: job.plan.name().to_owned(),
        worlds: job.worlds,
        agents_per_world: job.shape.agents,
        tick_rate: job.tick_rate,
        seconds,
        ticks: all.answered,
        missed_ticks: all.missed,
        missed_share: all.missed as f64 / all.microseconds.len() as f64,
        p50_ms: millis(0.5),
        p99_ms: millis(0.99),
        max_ms: millis(1.0),
        ticks_per_second: all.answered as f64 / seconds,
        agent_ticks_per_second: all.answered as f64 * job.shape.agents as f64 / seconds,
        starts_per_second: all.starts as f64 / seconds,
        server_cores: usage.first().zip(usage.last()).map(|((first, _), (last, _))| (last - first) / seconds),
        server_resident_bytes: usage.iter().map(|(_, bytes)| *bytes).collect(),
    })
}

/// Tells each world when a tick is due, spread evenly over the period. It has a thread of its own
/// because tokio's timers round up to a millisecond, which is more than a small tick takes.
fn pace(alarms: &[mpsc::UnboundedSender<Instant>], period: Duration, end: Instant) {
    let rounds = std::iter::successors(Some(Instant::now()), |round| Some(*round + period));
    let dues = rounds.flat_map(|round| {
        (0..).zip(alarms).map(move |(number, alarm)| (round + period * number / alarms.len() as u32, alarm))
    });
    for (due, alarm) in dues.take_while(|(due, _)| *due < end) {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        if alarm.send(due).is_err() {
            return;
        }
    }
}

/// Latency counts from when a tick was due, so a stall shows in every tick that it holds up.
async fn play(
    mut session: Session,
    mut game: Game,
    schedule: Schedule,
    mut dues: mpsc::UnboundedReceiver<Instant>,
    ticks: Arc<AtomicU64>,
) -> anyhow::Result<Counts> {
    let mut counts = Counts::new()?;
    while Instant::now() < schedule.end {
        let frame = game.frame();
        let Some(due) = (if schedule.period.is_some() { dues.recv().await } else { Some(Instant::now()) }) else {
            break;
        };
        let decisions = session.tick(frame).await?;
        let (latency, starts) = (due.elapsed(), game.take(&decisions));
        if due >= schedule.start {
            counts.record(latency, schedule)?;
            (counts.answered, counts.starts) = (counts.answered + 1, counts.starts + starts as u64);
            ticks.fetch_add(1, Ordering::Relaxed);
        }
    }
    // Ticks that were never sent have waited at least this long. Those not yet late are left out.
    while let Some(due) = dues.recv().await {
        if due >= schedule.start && schedule.period.is_some_and(|period| due.elapsed() > period) {
            counts.record(due.elapsed(), schedule)?;
        }
    }
    Ok(counts)
}

async fn sum(mut playing: JoinSet<anyhow::Result<Counts>>) -> anyhow::Result<Counts> {
    let mut all = Counts::new()?;
    while let Some(counts) = playing.join_next().await {
        let counts = counts.context("a world's task failed")??;
        all.microseconds.add(counts.microseconds)?;
        (all.answered, all.missed, all.starts) =
            (all.answered + counts.answered, all.missed + counts.missed, all.starts + counts.starts);
    }
    Ok(all)
}

/// The server's processor seconds and resident bytes, once a second. Empty if it does not say.
async fn watch(client: &Client, schedule: Schedule, show: impl Fn(Duration)) -> anyhow::Result<Vec<(f64, u64)>> {
    let seconds = std::iter::successors(Some(schedule.start), |at| Some(*at + Duration::from_secs(1)));
    let mut samples = Vec::new();
    for at in seconds.take_while(|at| *at < schedule.end).chain([schedule.end]) {
        tokio::time::sleep_until(at.into()).await;
        show(at - schedule.start);
        let usage = tokio::time::timeout(Duration::from_secs(5), client.usage()).await.ok().and_then(Result::ok);
        samples.extend(
            usage.filter(|usage| usage.resident_bytes > 0).map(|usage| (usage.cpu_seconds, usage.resident_bytes)),
        );
    }
    Ok(samples)
}
