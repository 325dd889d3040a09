//! Stretches of history that someone is looking into, kept after their worlds have moved on. And recordings, whose past is
//! in a file.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::hindsight::Stretch;
use crate::server::error::{Result, ServerError};

const MOST_HELD: usize = 32;
const KEPT_UNUSED: Duration = Duration::from_secs(60 * 60);

#[derive(Default)]
pub struct Holds {
    /// The one that was used last is first.
    held: Mutex<VecDeque<Hold>>,
    pub recording: OnceLock<Recorded>,
}

struct Hold {
    number: u32,
    world: String,
    stretch: Stretch,
    used: Instant,
}

/// A file that is being played as this world.
pub struct Recorded {
    pub world: String,
    pub path: PathBuf,
    pub ticks: RangeInclusive<u64>,
    pub tick_rate: u32,
}

impl Holds {
    fn held(&self) -> MutexGuard<'_, VecDeque<Hold>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns its number. Those unused for longest make room for it.
    pub fn add(&self, world: &str, stretch: Stretch, max_bytes: usize) -> u32 {
        let (mut held, number) = (self.held(), fastrand::u32(..));
        held.push_front(Hold { number, world: world.to_owned(), stretch, used: Instant::now() });
        while held.len() > MOST_HELD
            || (held.len() > 1 && Stretch::bytes_of(held.iter().map(|it| &it.stretch)) > max_bytes)
        {
            held.pop_back();
        }
        number
    }

    pub fn get(&self, world: &str, number: u32) -> Result<Stretch> {
        let mut held = self.held();
        let position = held.iter().position(|hold| hold.number == number && hold.world == world);
        let hold = position.and_then(|position| held.remove(position)).ok_or(ServerError::NoLongerHeld)?;
        let stretch = hold.stretch.clone();
        held.push_front(Hold { used: Instant::now(), ..hold });
        Ok(stretch)
    }

    pub fn drop_unused(&self) {
        self.held().retain(|hold| hold.used.elapsed() < KEPT_UNUSED);
    }

    pub fn recording_of(&self, world: &str) -> Option<&Recorded> {
        self.recording.get().filter(|recorded| recorded.world == world)
    }
}
