//! When the live worlds' next long ticks are expected, so that work on the past can fit between them.
//!
//! A low priority is not enough: a thread that wakes for a tick must often wait out the time slice of the one that has its
//! core.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// On each side of a tick, for its messages and for a game whose timer is not exact.
const MARGIN: Duration = Duration::from_millis(2);
/// The most waiting that a job can save up.
const MOST_PATIENCE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Timetable(Mutex<VecDeque<Range<Instant>>>);

impl Timetable {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Range<Instant>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Expects another like it, one period later.
    pub fn note_tick(&self, began: Instant, length: Duration, period: Duration) {
        let mut ticks = self.lock();
        while ticks.front().is_some_and(|tick| tick.end < began) {
            ticks.pop_front();
        }
        ticks.push_back(began + period.saturating_sub(MARGIN)..began + period + length + MARGIN);
    }

    fn end_of_ticks_within(&self, time: Range<Instant>) -> Option<Instant> {
        self.lock().iter().filter(|tick| tick.start < time.end && tick.end > time.start).map(|tick| tick.end).max()
    }
}

/// One job's way through a timetable. It earns its waits by working, so even on a full machine it works half of the time.
pub struct Pace {
    step_began: Instant,
    patience: Duration,
}

impl Pace {
    pub fn new(now: Instant) -> Pace {
        Pace { step_began: now, patience: MOST_PATIENCE }
    }

    /// How long to wait before the next step, which is taken to be as long as the last.
    pub fn wait_before_step(&mut self, timetable: &Timetable, now: Instant) -> Duration {
        let step = now.saturating_duration_since(self.step_began);
        let patience = (self.patience + step).min(MOST_PATIENCE);
        let wait = timetable.end_of_ticks_within(now..now + step).map_or(Duration::ZERO, |end| patience.min(end - now));
        *self = Pace { step_began: now + wait, patience: patience - wait };
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// When each step of 3 ms begins, in a second beside a world whose ticks take `length` of every 30 ms.
    fn steps_beside(length: u32) -> Vec<u128> {
        let (start, timetable) = (Instant::now(), Timetable::default());
        let (mut pace, mut now, mut ticks, mut steps) = (Pace::new(start), start, 0, Vec::new());
        while now < start + 1000 * MS {
            while start + (30 * ticks + length) * MS <= now {
                timetable.note_tick(start + 30 * ticks * MS, length * MS, 30 * MS);
                ticks += 1;
            }
            now += pace.wait_before_step(&timetable, now);
            steps.push((now - start).as_millis());
            now += 3 * MS;
        }
        assert!(timetable.lock().len() <= 3);
        steps
    }

    #[test]
    fn steps_fill_the_gaps_between_ticks() {
        let steps = steps_beside(5);
        assert!(steps.iter().filter(|began| **began >= 30).all(|began| (5..=27).contains(&(began % 30))), "{steps:?}");
        assert!(steps.len() >= 7 * 33, "{}", steps.len());
    }

    #[test]
    fn with_no_gaps_a_job_works_half_of_the_time() {
        let worked = 3 * steps_beside(29).len();
        assert!((450..550).contains(&worked), "{worked}");
    }
}
