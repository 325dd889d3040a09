//! The compiled form of a plan.
//!
//! Saved worlds refer to behaviours, steps and failure counters by the numbers given here, all of
//! which follow the order of the file. Changing that numbering changes the saved format.

use std::ops::Range;

use foldhash::HashMap;

use super::Diagnostic;
use super::condition::{Condition, Program};
use super::duration::Duration;

/// A checked plan, shared by every agent that runs it.
#[derive(Debug, Default)]
pub struct Plan {
    pub(super) name: String,
    pub(super) source: String,
    pub(super) file_name: String,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) senses: Vec<Sense>,
    pub(super) sense_numbers: HashMap<String, u16>,
    pub(super) drive_numbers: HashMap<String, u16>,
    pub(super) behaviours: Vec<Behaviour>,
    /// The bytes in the longest drive and action names of any one behaviour.
    pub(crate) longest_behaviour: usize,
    /// At least the bytes that its name and its tables of senses and behaviours take in a message.
    pub(crate) table_bytes: usize,
    pub(crate) program: Program,
    pub(crate) goal: Condition,
    pub(crate) stop_when_idle: bool,
    pub(crate) drives: Vec<Drive>,
    /// The drives of each priority, highest first.
    pub(crate) ranks: Vec<Vec<usize>>,
    pub(crate) actions: Vec<Action>,
    pub(crate) competences: Vec<Competence>,
    /// The steps of all competences.
    pub(crate) choices: Vec<Choice>,
    /// The steps of all patterns, each pattern closed by [`Step::End`].
    pub(crate) steps: Vec<Step>,
    /// Where each pattern starts in `steps`.
    pub(crate) patterns: Vec<u32>,
    pub(crate) pattern_names: Vec<String>,
}

/// Something that the game tells an agent about its world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sense {
    /// Its name in the plan.
    pub name: String,
    /// Its value until the game sets one.
    pub start: f32,
    /// The names of its values, if it has named values. A value is its index here.
    pub choices: Vec<String>,
}

impl Sense {
    /// From this version's values to another's, if they differ. A named value keeps its name, and one whose name
    /// is gone becomes the starting value.
    pub(crate) fn renumbering(&self, new: &Sense) -> Option<impl Fn(f32) -> f32 + use<>> {
        if self.choices.is_empty() || new.choices.is_empty() || self.choices == new.choices {
            return None;
        }
        let (numbers, start): (foldhash::HashMap<&String, usize>, _) =
            (new.choices.iter().zip(0..).collect(), new.start);
        let renumbered: Vec<f32> =
            self.choices.iter().map(|name| numbers.get(name).map_or(start, |it| *it as f32)).collect();
        Some(move |value: f32| match renumbered.get(value as usize) {
            _ if value.is_nan() => value,
            Some(renumbered) if value >= 0.0 && value.fract() == 0.0 => *renumbered,
            _ => start,
        })
    }
}

/// One answer that a plan can give.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Behaviour {
    /// Whether the agent has something to do.
    pub status: Status,
    /// Empty unless the status is [`Status::Running`].
    pub drive: String,
    /// Empty unless the status is [`Status::Running`].
    pub action: String,
}

/// Whether an agent has something to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// A drive was selected.
    Running,
    /// No drive could run on this tick.
    Idle,
    /// The plan has ended for this agent.
    Finished,
    /// A batch named an agent that does not exist, or runs another plan.
    NoSuchAgent,
}

/// Every plan's table of behaviours starts with these three.
pub(crate) const IDLE: u16 = 0;
pub(crate) const FINISHED: u16 = 1;
pub(crate) const NO_SUCH_AGENT: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arbiter {
    Ramp,
    StrictLatch,
    FlexibleLatch,
    None,
}

impl Arbiter {
    pub const ALL: [Arbiter; 4] = [Arbiter::Ramp, Arbiter::StrictLatch, Arbiter::FlexibleLatch, Arbiter::None];

    /// As a plan writes it.
    pub fn name(self) -> &'static str {
        ["ramp", "strict-latch", "flexible-latch", "none"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ramp {
    pub base: f64,
    pub increment: f64,
    pub multiplier: f64,
    pub stickiness: u16,
    pub ceiling: f64,
}

impl Default for Ramp {
    fn default() -> Self {
        Ramp { base: 1.0, increment: 0.1, multiplier: 1.1, stickiness: 0, ceiling: 1e9 }
    }
}

#[derive(Debug)]
pub(crate) struct Drive {
    pub name: String,
    pub priority: i64,
    pub arbiter: Arbiter,
    pub when: Condition,
    pub only_if: Condition,
    /// `until` with `done` false, and with `done` true.
    pub until: Condition,
    pub until_done: Condition,
    pub urgent: Condition,
    pub hold_if: Condition,
    pub target: Target,
    pub cooldown: Duration,
    pub every: Duration,
    pub resume: bool,
    pub ramp: Ramp,
    /// The actions that it can reach, sorted. Their behaviours are numbered from `first_behaviour`.
    pub actions: Vec<u32>,
    pub first_behaviour: u16,
    /// The competence steps with `tries` that it can reach, sorted. Each has a failure counter.
    pub counters: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Action(u32),
    Competence(u32),
    Pattern(u32),
}

#[derive(Debug)]
pub(crate) struct Action {
    pub name: String,
    pub instant: bool,
}

#[derive(Debug)]
pub(crate) struct Competence {
    pub name: String,
    pub goal: Condition,
    pub choices: Range<u32>,
}

#[derive(Debug)]
pub(crate) struct Choice {
    pub when: Condition,
    pub target: Target,
    pub tries: Option<u16>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Check(Condition),
    Do(Target),
    End,
}

impl Drive {
    pub fn behaviours(&self) -> Range<usize> {
        usize::from(self.first_behaviour)..usize::from(self.first_behaviour) + self.actions.len()
    }
}

impl Plan {
    /// The name that frames know it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that it was read from.
    pub fn source(&self) -> &str {
        &self.source
    }

    pub(crate) fn file_name(&self) -> &str {
        &self.file_name
    }

    /// Likely mistakes that do not stop it from running.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Its senses, in the order of the file.
    pub fn senses(&self) -> &[Sense] {
        &self.senses
    }

    /// Every answer that it can give. Batch decisions index this table.
    pub fn behaviours(&self) -> &[Behaviour] {
        &self.behaviours
    }

    pub(crate) fn sense_number(&self, name: &str) -> Option<u16> {
        self.sense_numbers.get(name).copied()
    }

    pub(crate) fn drive_number(&self, name: &str) -> Option<u16> {
        self.drive_numbers.get(name).copied()
    }
}
