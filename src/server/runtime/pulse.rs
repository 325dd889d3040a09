//! How a world has been running lately, for people to see.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ergo_proto::v1 as proto;

const TROUBLES_KEPT: usize = 5;
/// Ticks are averaged over this long.
const WINDOW: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Pulse(Mutex<Recent>);

#[derive(Default)]
struct Recent {
    window_began: Option<Instant>,
    ticks: u32,
    busy: Duration,
    ticks_per_second: f64,
    tick_seconds: f64,
    trouble_count: u64,
    troubles: VecDeque<proto::Trouble>,
}

impl Pulse {
    fn lock(&self) -> MutexGuard<'_, Recent> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_tick(&self, began: Instant, took: Duration, decisions: &proto::Decisions) {
        let mut recent = self.lock();
        let span = began - *recent.window_began.get_or_insert(began);
        if span >= WINDOW {
            recent.ticks_per_second = f64::from(recent.ticks) / span.as_secs_f64();
            recent.tick_seconds = recent.busy.as_secs_f64() / f64::from(recent.ticks);
            (recent.window_began, recent.ticks, recent.busy) = (Some(began), 0, Duration::ZERO);
        }
        (recent.ticks, recent.busy) = (recent.ticks + 1, recent.busy + took);
        if !decisions.retry {
            recent.trouble_count += u64::from(decisions.problem_count);
            decisions
                .problems
                .iter()
                .take(TROUBLES_KEPT)
                .for_each(|problem| recent.add(decisions.tick, &problem.message));
        }
    }

    pub fn note_rejection(&self, rejected: &proto::Rejected) {
        let mut recent = self.lock();
        recent.trouble_count += 1;
        recent.add(rejected.tick + 1, &format!("rejected: {}", rejected.message));
    }

    pub fn report(&self) -> proto::Pulse {
        let recent = self.lock();
        let has_stopped = recent.window_began.is_none_or(|began| began.elapsed() > 3 * WINDOW);
        proto::Pulse {
            ticks_per_second: if has_stopped { 0.0 } else { recent.ticks_per_second },
            tick_seconds: recent.tick_seconds,
            trouble_count: recent.trouble_count,
            troubles: recent.troubles.iter().cloned().collect(),
        }
    }
}

impl Recent {
    /// Newest first, and a mistake that is made on every tick only once.
    fn add(&mut self, tick: u64, message: &str) {
        self.troubles.retain(|trouble| trouble.message != message);
        self.troubles.push_front(proto::Trouble { tick, message: message.to_owned() });
        self.troubles.truncate(TROUBLES_KEPT);
    }
}
