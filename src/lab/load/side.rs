//! One server's part in a load test: its games, played for a while at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use ergo_client::proto::{Decisions, Frame};
use ergo_client::{Client, OpenOptions, Session};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::baseline;
use super::figures::{Counts, Figures, Turn, Usage};
use super::game::Game;
use super::job::Job;

pub(super) struct Player {
    pub session: Session,
    pub game: Game,
    /// Made ahead of its time. It waits if the turn ends first.
    upcoming: Option<Frame>,
    /// The latest.
    pub reply: Decisions,
    /// Bytes sent and received since the tick before.
    traffic: Arc<[AtomicUsize; 2]>,
}

pub(super) struct Side<'a> {
    client: &'a Client,
    job: &'a Job,
    pub players: Vec<Player>,
    counts: Counts,
    measured: Duration,
    usage: Usage,
}

#[derive(Clone, Copy)]
struct Schedule {
    /// Warming up ends, and measuring begins.
    start: Instant,
    end: Instant,
    period: Option<Duration>,
}

impl<'a> Side<'a> {
    pub fn new(client: &'a Client, job: &'a Job, players: Vec<Player>) -> anyhow::Result<Side<'a>> {
        Ok(Side { client, job, players, counts: Counts::new()?, measured: Duration::ZERO, usage: Usage::default() })
    }

    pub fn figures(&self) -> anyhow::Result<Figures> {
        Figures::new(self.job, self.measured, &self.counts, &self.usage)
    }

    /// Returns `None` if no tick fell within `length`.
    pub async fn play(
        &mut self,
        warm_up: Duration,
        length: Duration,
        show: impl Fn(Duration, u64),
    ) -> anyhow::Result<Option<Turn>> {
        let start = Instant::now() + warm_up;
        let schedule = Schedule { start, end: start + length, period: self.job.period() };
        let (alarms, dues): (Vec<_>, Vec<_>) = self.players.iter().map(|_| mpsc::unbounded_channel()).unzip();
        schedule.period.map(|period| std::thread::spawn(move || pace(&alarms, period, schedule.end)));
        let ticks = Arc::new(AtomicU64::new(self.counts.answered));
        let mut playing: JoinSet<_> =
            self.players.drain(..).zip(dues).map(|(player, dues)| player.play(schedule, dues, ticks.clone())).collect();
        let gather = async {
            let mut all = Counts::new()?;
            while let Some(played) = playing.join_next().await {
                let (player, counts) = played.context("a world's task failed")??;
                self.players.push(player);
                all.add(&counts)?;
            }
            // Flat out, the last ticks run past the end.
            anyhow::Ok((all, if schedule.period.is_some() { length } else { start.elapsed() }))
        };
        let show = |elapsed| show(self.measured + elapsed, ticks.load(Ordering::Relaxed));
        let ((counts, took), samples) = tokio::try_join!(gather, watch(self.client, schedule, show))?;
        self.usage.add(self.measured, &samples);
        self.measured += took;
        self.counts.add(&counts)?;
        Ok(counts.turn(took))
    }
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

impl Player {
    /// `begin` is given the options to open the world with.
    pub async fn open<F>(options: OpenOptions, begin: impl FnOnce(OpenOptions) -> F) -> anyhow::Result<Player>
    where
        F: Future<Output = anyhow::Result<(Session, Game)>>,
    {
        let traffic = Arc::<[AtomicUsize; 2]>::default();
        let (session, game) = begin(options.count_bytes(traffic.clone())).await?;
        Ok(Player { session, game, upcoming: None, reply: Decisions::default(), traffic })
    }

    fn next_frame(&mut self) -> anyhow::Result<Frame> {
        self.upcoming.take().map_or_else(|| self.game.frame(), Ok)
    }

    pub async fn tick_unmeasured(&mut self) -> anyhow::Result<()> {
        let frame = self.next_frame()?;
        self.reply = self.session.tick(frame).await?;
        self.take_traffic();
        self.game.take(&self.reply).map(drop)
    }

    /// For the baseline: goes on from where a real game is, and is given its last reply again and again.
    pub async fn follow(&mut self, real: &Player, job: &Job) -> anyhow::Result<()> {
        let batches;
        ((self.game, batches), self.upcoming) = (real.game.for_the_baseline(), None);
        self.session.tick(baseline::lesson(job, batches, &real.reply)).await?;
        self.tick_unmeasured().await
    }

    fn take_traffic(&self) -> [usize; 2] {
        self.traffic.each_ref().map(|bytes| bytes.swap(0, Ordering::Relaxed))
    }

    /// Latency counts from when a tick was due, so a stall shows in every tick that it holds up.
    async fn play(
        mut self,
        schedule: Schedule,
        mut dues: mpsc::UnboundedReceiver<Instant>,
        ticks: Arc<AtomicU64>,
    ) -> anyhow::Result<(Player, Counts)> {
        let mut counts = Counts::new()?;
        while Instant::now() < schedule.end {
            let frame = self.next_frame()?;
            let Some(due) = (if schedule.period.is_some() { dues.recv().await } else { Some(Instant::now()) }) else {
                self.upcoming = Some(frame);
                break;
            };
            let reply = self.session.tick(frame).await?;
            let (latency, starts, traffic) = (due.elapsed(), self.game.take(&reply)?, self.take_traffic());
            if due >= schedule.start {
                counts.record(latency, schedule.period)?;
                counts.note_answer(starts, traffic);
                ticks.fetch_add(1, Ordering::Relaxed);
            }
            self.reply = reply;
        }
        // Ticks that were never sent have waited at least this long. Those not yet late are left out.
        while let Some(due) = dues.recv().await {
            if due >= schedule.start && schedule.period.is_some_and(|period| due.elapsed() > period) {
                counts.record(due.elapsed(), schedule.period)?;
            }
        }
        Ok((self, counts))
    }
}

/// The time, and the server's processor seconds and resident bytes, once a second. Empty if it does not say.
async fn watch(
    client: &Client,
    schedule: Schedule,
    show: impl Fn(Duration),
) -> anyhow::Result<Vec<(Duration, f64, u64)>> {
    let seconds = std::iter::successors(Some(schedule.start), |at| Some(*at + Duration::from_secs(1)));
    let mut samples = Vec::new();
    for at in seconds.take_while(|at| *at < schedule.end).chain([schedule.end]) {
        tokio::time::sleep_until(at.into()).await;
        show(at - schedule.start);
        let usage = tokio::time::timeout(Duration::from_secs(5), client.usage()).await.ok().and_then(Result::ok);
        let usage = usage.filter(|usage| usage.resident_bytes > 0);
        samples.extend(usage.map(|usage| (at - schedule.start, usage.cpu_seconds, usage.resident_bytes)));
    }
    Ok(samples)
}
