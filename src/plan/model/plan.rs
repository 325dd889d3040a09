//! A whole plan, and the answers that it can give.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::drive::{Drive, Layer, Slot};
use super::layout::Layout;
#[cfg(feature = "protocol")]
use super::reply_room::ReplyRoom;
use super::state_names::StateNames;
use super::steps::{Action, AnyStep, Choice, Competence, Pattern, Rule, Run, Scope, Step, Target, Writes};
use crate::plan::diagnostic::Diagnostic;
use crate::plan::expr::{Condition, Program};
use crate::plan::ids::{ChoiceId, DriveId, LayerId, PatternId, StepId};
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
    pub(in crate::plan) ids: Vec<Sense>,
    pub(in crate::plan) id_numbers: HashMap<String, u16>,
    pub(in crate::plan) drive_ids: HashMap<String, DriveId>,
    pub(in crate::plan) behaviours: Vec<Behaviour>,
    pub(crate) program: Program,
    pub(crate) goal: Condition,
    pub(crate) stop_when_idle: bool,
    pub(crate) drives: Vec<Drive>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) actions: Vec<Action>,
    pub(crate) competences: Vec<Competence>,
    /// The steps of all competences.
    pub(crate) choices: Vec<Choice>,
    /// The steps of all patterns, each pattern closed by [`Step::End`].
    pub(crate) steps: Vec<Step>,
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) writes: Vec<Writes>,
    pub(crate) rules: Vec<Rule>,
    /// The senses that the world gives, and those that go back to false.
    pub(crate) world_senses: Range<u16>,
    pub(crate) events: Range<u16>,
    pub(crate) layout: Layout,
    /// It says something that a release which reads only format 1 would refuse.
    pub(crate) needs_format_2: bool,
    /// Only a plan that is saved, replaced or has agents moved needs these.
    pub(in crate::plan) state_names: OnceLock<StateNames>,
    #[cfg(feature = "protocol")]
    pub(crate) reply_room: ReplyRoom,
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
    /// The drive's layer. Empty for the main one, and unless the status is [`Status::Running`].
    pub layer: String,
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

    /// The path from its folder, and the text, of each file that it uses.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.source.files.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// Likely mistakes that do not stop it from running.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// All that hold numbers: its senses, world senses, events and then memory, each in the order of the file.
    pub fn senses(&self) -> &[Sense] {
        &self.senses
    }

    /// Its senses, and then its memory, that hold ids.
    pub fn ids(&self) -> &[Sense] {
        &self.ids
    }

    /// The names of its layers. The main one is first, and is `""`.
    pub fn layers(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().map(|layer| layer.name.as_str())
    }

    /// The names of the messages that it can send, sorted.
    pub fn messages(&self) -> Vec<&str> {
        let of_steps = self.drives.iter().flat_map(|drive| &drive.levels).flat_map(|level| &level.emits);
        let all = of_steps.chain(self.rules.iter().map(|rule| &rule.writes));
        let names = all.filter_map(|writes| Some(&*self.writes[*writes].emit.as_ref()?.name));
        BTreeSet::from_iter(names).into_iter().collect()
    }

    #[inline(always)]
    pub(crate) fn layer_ids(&self) -> impl Iterator<Item = LayerId> + use<> {
        (0..self.layers.len()).map(LayerId::from)
    }

    pub(crate) fn has_arguments(&self) -> bool {
        self.layout.has_arguments
    }

    pub(crate) fn id_number(&self, name: &str) -> Option<u16> {
        self.id_numbers.get(name).copied()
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

    /// The `do` and `wait` steps of a competence or a pattern.
    pub(crate) fn runs(&self, target: Target) -> impl Iterator<Item = (AnyStep, Run)> {
        let (choices, pattern) = match target {
            Target::Action(_) => (0..0, None),
            Target::Competence(id) => (self.competences[id].choices.clone(), None),
            Target::Pattern(id) => (0..0, Some(id)),
        };
        let steps = pattern.into_iter().flat_map(|id| (self.patterns[id].first.0..).zip(self.pattern_steps(id)));
        let steps = steps.filter_map(|(number, step)| match step {
            Step::Run(run) => Some((AnyStep::PatternStep(StepId(number)), run)),
            _ => None,
        });
        choices.map(ChoiceId).map(|id| (AnyStep::Choice(id), self.choices[id].run)).chain(steps)
    }

    /// All the steps of a competence or a pattern.
    #[cfg(feature = "server")]
    pub(crate) fn steps_of(&self, target: Target) -> impl Iterator<Item = AnyStep> + use<> {
        let (choices, steps) = match target {
            Target::Action(_) => (0..0, 0..0),
            Target::Competence(id) => (self.competences[id].choices.clone(), 0..0),
            Target::Pattern(id) => {
                let first = self.patterns[id].first.0;
                (0..0, first..first + self.pattern_steps(id).count() as u32)
            }
        };
        choices.map(|it| AnyStep::Choice(ChoiceId(it))).chain(steps.map(|it| AnyStep::PatternStep(StepId(it))))
    }

    /// Counts through the competences, and then the patterns.
    #[inline]
    pub(crate) fn definition_number(&self, target: Target) -> Option<usize> {
        match target {
            Target::Action(_) => None,
            Target::Competence(id) => Some(id.index()),
            Target::Pattern(id) => Some(self.competences.len() + id.index()),
        }
    }

    /// In the order of their numbers.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = Target> + use<> {
        let competences = (0..self.competences.len()).map(|number| Target::Competence(number.into()));
        competences.chain((0..self.patterns.len()).map(|number| Target::Pattern(number.into())))
    }

    pub(crate) fn target_name(&self, target: Target) -> &str {
        match target {
            Target::Action(id) => &self.actions[id].name,
            Target::Competence(id) => &self.competences[id].name,
            Target::Pattern(id) => &self.patterns[id].name,
        }
    }

    /// The competence or pattern that a step belongs to, and its position in that.
    pub(crate) fn position_of(&self, step: AnyStep) -> (Target, u32) {
        match step {
            AnyStep::Choice(id) => {
                let number = self.competences.partition_point(|it| it.choices.end <= id.0);
                (Target::Competence(number.into()), id.0 - self.competences[number].choices.start)
            }
            AnyStep::PatternStep(id) => {
                let number = self.patterns.partition_point(|it| it.first <= id) - 1;
                (Target::Pattern(number.into()), id.0 - self.patterns[number].first.0)
            }
        }
    }
}
