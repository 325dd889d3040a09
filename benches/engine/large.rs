//! The large plan's job: a game for it, and the same character for bonsai-bt.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::games::{Game, Input, News};
use crate::large_plan::{BOOLEANS, DRIVES, NUMBERS, boolean, number, wanted_below};
use crate::trees::Blackboard;

/// Each sense jumps to a new value once in this many ticks, on average.
const TICKS_BETWEEN_JUMPS: usize = 300;

/// Senses jump and results come at random, which scatters the agents over the drives and their steps.
pub struct Crowd(Input, Rng);

fn draw(sense: usize, rng: &mut Rng) -> f32 {
    if sense < NUMBERS { 100.0 * rng.f32() } else { rng.bool().into() }
}

impl Game for Crowd {
    fn new(agents: usize) -> Crowd {
        let mut rng = Rng::with_seed(1);
        let senses = (0..NUMBERS + BOOLEANS).map(|sense| (0..agents).map(|_| draw(sense, &mut rng)).collect());
        Crowd(Input { senses: senses.collect(), signals: Vec::new() }, rng)
    }

    fn step(&mut self, decisions: &[u16], actions: &[&str]) {
        let Crowd(Input { senses, signals }, rng) = self;
        for (sense, values) in senses.iter_mut().enumerate() {
            for _ in 0..decisions.len() / TICKS_BETWEEN_JUMPS {
                values[rng.usize(..decisions.len())] = draw(sense, rng);
            }
        }
        let is_in_a_combo = |action: &&str| STEPS[..3].iter().any(|step| action.starts_with(step));
        let has_a_result: Vec<bool> = actions.iter().map(is_in_a_combo).collect();
        signals.clear();
        for (agent, _) in decisions.iter().enumerate().filter(|(_, it)| has_a_result[usize::from(**it)]) {
            match rng.u32(..150) {
                0 => signals.push((agent, News::ActionFailed)),
                1..5 => signals.push((agent, News::ActionDone)),
                _ => {}
            }
        }
    }

    fn input(&self) -> &Input {
        &self.0
    }
}

const STEPS: [&str; 6] = ["open", "follow", "finish", "dodge", "press", "wait"];
const COOLDOWN_TICKS: u32 = 60;

static ACTIONS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let of_drive = |drive| STEPS.map(|step| format!("{step}{drive}"));
    (0..DRIVES).flat_map(of_drive).chain(["idle".to_owned()]).collect()
});

/// A leaf for each drive, and plain code for the rest. Within a priority the first that is wanted wins, with no ramps.
#[derive(Clone, Default)]
pub struct Urges {
    tick: u32,
    numbers: [f32; NUMBERS],
    /// These three have a bit for each boolean, or drive.
    booleans: u32,
    wanted: u32,
    begun: u32,
    ready_at: [u32; DRIVES],
    /// Within the drive's pattern, counting from 1.
    places: [u8; DRIVES],
    failures: [u8; DRIVES],
}

impl Urges {
    fn number(&self, drive: usize, offset: usize) -> f32 {
        self.numbers[number(drive, offset)]
    }

    fn holds(&self, drive: usize, offset: usize) -> bool {
        self.booleans >> boolean(drive, offset) & 1 == 1
    }
}

/// The highest priority has the first leaf, and idling has the last.
fn drive_of(leaf: u16) -> Option<usize> {
    (DRIVES - 1).checked_sub(leaf.into())
}

impl Blackboard for Urges {
    const LEAVES: u16 = DRIVES as u16 + 1;

    fn actions() -> Vec<&'static str> {
        ACTIONS.iter().map(String::as_str).collect()
    }

    fn sense(&mut self, senses: &[Vec<f32>], agent: usize) {
        self.tick += 1;
        self.numbers = std::array::from_fn(|sense| senses[sense][agent]);
        self.booleans = senses[NUMBERS..].iter().rfold(0, |bits, values| bits << 1 | u32::from(values[agent] != 0.0));
        let mut met = 0;
        for drive in 0..DRIVES {
            let own = self.number(drive, 0);
            self.wanted |= u32::from(((own < wanted_below(drive)) & self.holds(drive, 0)) | (own < 10.0)) << drive;
            met |= u32::from(own > 60.0) << drive;
        }
        for drive in (0..DRIVES).filter(|drive| (met & self.begun) >> drive & 1 == 1) {
            (self.ready_at[drive], self.places[drive], self.failures[drive]) = (self.tick + COOLDOWN_TICKS, 0, 0);
        }
        (self.wanted, self.begun) = (self.wanted & !met, self.begun & !met);
    }

    fn signal(&mut self, kind: News, action: u16) {
        let (drive, step) = (usize::from(action) / STEPS.len(), usize::from(action) % STEPS.len());
        (self.places[drive], self.failures[drive]) = match (kind, step) {
            (News::ActionDone, 0) if self.number(drive, 1) > 25.0 => (2, self.failures[drive]),
            (News::ActionDone, 1) => (3, self.failures[drive]),
            (News::ActionDone, 2) => (0, 0),
            _ => (0, self.failures[drive] + 1),
        };
    }

    fn wants(&self, leaf: u16) -> bool {
        drive_of(leaf).is_none_or(|drive| self.wanted >> drive & 1 == 1 && self.ready_at[drive] <= self.tick)
    }

    fn run(&mut self, leaf: u16) -> u16 {
        let Some(drive) = drive_of(leaf) else { return (DRIVES * STEPS.len()) as u16 };
        self.begun |= 1 << drive;
        if self.places[drive] == 0 && self.failures[drive] < 3 && self.number(drive, 3) > 55.0 && !self.holds(drive, 7)
        {
            self.places[drive] = 1;
        }
        let step = match self.places[drive] {
            0 if self.number(drive, 5) < 35.0 && self.holds(drive, 11) => 3,
            0 if self.number(drive, 8) > 50.0 => 4,
            0 => 5,
            place => usize::from(place) - 1,
        };
        (drive * STEPS.len() + step) as u16
    }
}
