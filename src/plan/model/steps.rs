//! What a drive can lead to: actions, and the competences and patterns on the way to them.

use std::ops::Range;

use crate::plan::expr::Condition;
use crate::plan::ids::{ActionId, ChoiceId, CompetenceId, PatternId, StepId};

/// What a `do` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Action(ActionId),
    Competence(CompetenceId),
    Pattern(PatternId),
}

#[derive(Debug)]
pub(crate) struct Action {
    pub name: String,
    pub instant: bool,
}

#[derive(Debug)]
pub(crate) struct Competence {
    #[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only Watch shows it"))]
    pub name: String,
    pub goal: Condition,
    /// Its part of the plan's `choices`.
    pub choices: Range<u32>,
}

impl Competence {
    pub fn choice_ids(&self) -> impl DoubleEndedIterator<Item = ChoiceId> + use<> {
        self.choices.clone().map(ChoiceId)
    }
}

/// A competence's step.
#[derive(Debug)]
pub(crate) struct Choice {
    pub when: Condition,
    pub target: Target,
    pub tries: Option<u16>,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    #[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only Watch shows it"))]
    pub name: String,
    pub first: StepId,
}

/// A pattern's step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Check(Condition),
    Do(Target),
    End,
}
