//! What a load test counts, and the figures that it reports.

use std::time::Duration;

use anyhow::ensure;
use hdrhistogram::Histogram;
use serde::Serialize;

use super::job::Job;

pub(super) const NO_TICKS: &str = "no tick fell within the time measured; give a longer --duration";

#[derive(Serialize)]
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
    /// The mean of one world's.
    pub frame_bytes: u64,
    pub reply_bytes: u64,
    pub server_cores: Option<f64>,
    /// Processor time, on all of its threads.
    pub server_ms_per_tick: Option<f64>,
    /// Once a second.
    pub server_resident_bytes: Vec<u64>,
}

impl Figures {
    pub(super) fn new(job: &Job, measured: Duration, counts: &Counts, usage: &Usage) -> anyhow::Result<Figures> {
        ensure!(!counts.microseconds.is_empty(), NO_TICKS);
        let seconds = measured.as_secs_f64();
        let cpu_seconds = (!usage.resident_bytes.is_empty()).then_some(usage.cpu_seconds);
        Ok(Figures {
            plan: job.name().to_owned(),
            worlds: job.worlds,
            agents_per_world: job.agents(),
            tick_rate: job.tick_rate,
            seconds,
            ticks: counts.answered,
            missed_ticks: counts.missed,
            missed_share: counts.missed as f64 / counts.microseconds.len() as f64,
            p50_ms: counts.millis(0.5),
            p99_ms: counts.millis(0.99),
            max_ms: counts.millis(1.0),
            ticks_per_second: counts.answered as f64 / seconds,
            agent_ticks_per_second: counts.answered as f64 * job.agents() as f64 / seconds,
            starts_per_second: counts.starts as f64 / seconds,
            frame_bytes: counts.frame_bytes / counts.answered.max(1),
            reply_bytes: counts.reply_bytes / counts.answered.max(1),
            server_cores: cpu_seconds.map(|cpu| cpu / seconds),
            server_ms_per_tick: cpu_seconds.map(|cpu| 1e3 * cpu / counts.answered.max(1) as f64),
            server_resident_bytes: usage.resident_bytes.clone(),
        })
    }
}

pub(super) struct Counts {
    microseconds: Histogram<u64>,
    pub answered: u64,
    missed: u64,
    starts: u64,
    frame_bytes: u64,
    reply_bytes: u64,
}

impl Counts {
    pub fn new() -> anyhow::Result<Counts> {
        Ok(Counts {
            microseconds: Histogram::new(3)?,
            answered: 0,
            missed: 0,
            starts: 0,
            frame_bytes: 0,
            reply_bytes: 0,
        })
    }

    pub fn record(&mut self, latency: Duration, period: Option<Duration>) -> anyhow::Result<()> {
        self.missed += u64::from(period.is_some_and(|period| latency > period));
        Ok(self.microseconds.record(latency.as_micros() as u64)?)
    }

    pub fn note_answer(&mut self, starts: usize, [frame_bytes, reply_bytes]: [usize; 2]) {
        self.answered += 1;
        self.starts += starts as u64;
        self.frame_bytes += frame_bytes as u64;
        self.reply_bytes += reply_bytes as u64;
    }

    pub fn add(&mut self, other: &Counts) -> anyhow::Result<()> {
        self.answered += other.answered;
        self.missed += other.missed;
        self.starts += other.starts;
        self.frame_bytes += other.frame_bytes;
        self.reply_bytes += other.reply_bytes;
        Ok(self.microseconds.add(&other.microseconds)?)
    }

    pub fn turn(&self, took: Duration) -> Option<Turn> {
        let ticks_per_second = self.answered as f64 / took.as_secs_f64();
        (self.answered > 0).then(|| Turn { p50_ms: self.millis(0.5), ticks_per_second })
    }

    fn millis(&self, quantile: f64) -> f64 {
        self.microseconds.value_at_quantile(quantile) as f64 / 1e3
    }
}

/// What the server has said of itself while it was measured.
#[derive(Default)]
pub(super) struct Usage {
    cpu_seconds: f64,
    resident_bytes: Vec<u64>,
}

impl Usage {
    /// `samples` are of one turn, before which this much had been `measured`.
    pub fn add(&mut self, measured: Duration, samples: &[(Duration, f64, u64)]) {
        self.cpu_seconds += samples.first().zip(samples.last()).map_or(0.0, |(first, last)| last.1 - first.1);
        for (elapsed, _, bytes) in samples {
            if (measured + *elapsed).as_secs() >= self.resident_bytes.len() as u64 {
                self.resident_bytes.push(*bytes);
            }
        }
    }
}

pub(super) struct Turn {
    p50_ms: f64,
    ticks_per_second: f64,
}

/// The ratios are the medians of those of the turns. A spread holds the middle half of them.
#[derive(Serialize)]
pub(crate) struct Comparison {
    pub baseline: Figures,
    pub turns: usize,
    pub p50_ratio: f64,
    pub p50_ratio_spread: [f64; 2],
    pub ticks_per_second_ratio: f64,
    pub ticks_per_second_ratio_spread: [f64; 2],
}

impl Comparison {
    /// Each of the real server's `turns` comes with the baseline's that followed it. There is at least one.
    pub(super) fn new(baseline: Figures, turns: &[(Turn, Turn)]) -> Comparison {
        let ratio = |of: fn(&Turn) -> f64| middle(turns.iter().map(|(own, bare)| of(own) / of(bare)).collect());
        let (p50_ratio, p50_ratio_spread) = ratio(|turn| turn.p50_ms);
        let (ticks_per_second_ratio, ticks_per_second_ratio_spread) = ratio(|turn| turn.ticks_per_second);
        let turns = turns.len();
        Comparison {
            baseline,
            turns,
            p50_ratio,
            p50_ratio_spread,
            ticks_per_second_ratio,
            ticks_per_second_ratio_spread,
        }
    }
}

/// The median, and the quartiles on either side of it.
fn middle(mut values: Vec<f64>) -> (f64, [f64; 2]) {
    values.sort_by(f64::total_cmp);
    let (last, quarter) = (values.len() - 1, values.len() / 4);
    (values[last / 2].midpoint(values[values.len() / 2]), [values[quarter], values[last - quarter]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_disturbed_turns_move_neither_the_ratio_nor_its_spread() {
        assert_eq!(middle(vec![2.0, 90.0, 1.0, 1.5, 0.01, 2.5, 0.02, 70.0]), (1.75, [1.0, 2.5]));
        assert_eq!(middle(vec![3.0]), (3.0, [3.0, 3.0]));
    }

    #[test]
    fn short_turns_give_one_sample_of_memory_a_second_and_only_their_own_processor_time() {
        let (mut usage, turn) = (Usage::default(), Duration::from_millis(250));
        for number in 0..8 {
            let (seconds, bytes) = (f64::from(number), u64::from(number));
            usage.add(turn * number, &[(Duration::ZERO, seconds, bytes), (turn, seconds + 0.125, bytes)]);
        }
        assert_eq!((usage.cpu_seconds, usage.resident_bytes), (1.0, vec![0, 3, 7]));
    }
}
