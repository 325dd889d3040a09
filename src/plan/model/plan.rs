//! A whole plan, and the answers that it can give.

use foldhash::HashMap;

use super::drive::Drive;
use super::layout::Layout;
use super::steps::{Action, Choice, Competence, Pattern, Step, Target};
use crate::plan::diagnostic::Diagnostic;
use crate::plan::expr::{Condition, Program};
use crate::plan::ids::{DriveId, PatternId};
use crate::plan::sense::Sense;
use crate::plan::source::Source;

/// A checked plan, shared by every agent that runs it.
#[derive(Debug, Default)]
pub struct Plan {
    pub(in crate::plan) name: String,
    pub(crate) source: Source,
    pub(in crate::plan) warnings: Vec<Diagnostic>,
    pub(in crate::plan) senses: Vec<Sense>,
    pub(in crate::plan) sense_numbers: HashMap<String, u16>,
    pub(in crate::plan) drive_ids: HashMap<String, DriveId>,
    pub(in crate::plan) behaviours: Vec<Behaviour>,
    pub(crate) program: Program,
    pub(crate) goal: Condition,
    pub(crate) stop_when_idle: bool,
    pub(crate) drives: Vec<Drive>,
    /// The drives of each priority, highest first.
    pub(crate) ranks: Vec<Vec<DriveId>>,
    pub(crate) actions: Vec<Action>,
    pub(crate) competences: Vec<Competence>,
    /// The steps of all competences.
    pub(crate) choices: Vec<Choice>,
    /// The steps of all patterns, each pattern closed by [`Step::End`].
    pub(crate) steps: Vec<Step>,
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) layout: Layout,
    #[cfg(feature = "protocol")]
    pub(crate) name_bytes: NameBytes,
}

/// How much room a plan's names can take in a reply.
#[cfg(feature = "protocol")]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NameBytes {
    /// The longest drive and action names of any one behaviour.
    pub longest_behaviour: usize,
    /// At least what its name and its tables of senses and behaviours take.
    pub tables: usize,
}

#[cfg(feature = "protocol")]
impl NameBytes {
    pub fn of(plan: &Plan) -> NameBytes {
        const PER_ENTRY: usize = 16;
        let behaviours = plan.behaviours.iter().map(|behaviour| behaviour.drive.len() + behaviour.action.len());
        let senses = plan.senses.iter().flat_map(|sense| sense.choices.iter().chain([&sense.name])).map(String::len);
        NameBytes {
            longest_behaviour: behaviours.clone().max().unwrap_or(0),
            tables: behaviours.chain(senses).chain([plan.name.len(); 2]).map(|bytes| bytes + PER_ENTRY).sum(),
        }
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

impl Plan {
    /// The name that frames know it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that it was read from.
    pub fn source(&self) -> &str {
        &self.source.text
    }

    pub(crate) fn file_name(&self) -> &str {
        &self.source.file_name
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

    pub(crate) fn drive_id(&self, name: &str) -> Option<DriveId> {
        self.drive_ids.get(name).copied()
    }

    pub(crate) fn pattern_steps(&self, pattern: PatternId) -> impl Iterator<Item = Step> {
        let first = self.patterns[pattern].first.index();
        self.steps[first..].iter().copied().take_while(|step| !matches!(step, Step::End))
    }

    /// What each of a pattern's steps does, less its checks.
    pub(crate) fn pattern_targets(&self, pattern: PatternId) -> impl Iterator<Item = Target> {
        self.pattern_steps(pattern).filter_map(|step| if let Step::Do(target) = step { Some(target) } else { None })
    }
}
