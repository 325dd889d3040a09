//! What a drive can lead to: actions, and the competences and patterns on the way to them.

use std::ops::Range;
use std::sync::Arc;

use super::span::Span;
use crate::plan::expr::{Condition, Formula, Site, ValueKind};
use crate::plan::ids::{ActionId, ChoiceId, CompetenceId, PatternId, ScopeId, StepId, WritesId};

/// What a `do` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Action(ActionId),
    Competence(CompetenceId),
    Pattern(PatternId),
}

/// A step of either kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AnyStep {
    Choice(ChoiceId),
    PatternStep(StepId),
}

#[derive(Debug)]
pub(crate) struct Action {
    pub name: String,
    pub instant: bool,
}

/// How a competence picks its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choosing {
    /// The first that it can take, but for going on with a pattern that has begun.
    First,
    /// The first that it can take, even from within a pattern.
    Always,
    /// The first that it can take, and then it keeps to that.
    Once,
    ByWeight {
        site: Site,
        no_repeat: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Competence {
    pub name: String,
    pub goal: Condition,
    pub choosing: Choosing,
    /// Its part of the plan's `choices`.
    pub choices: Range<u32>,
}

impl Competence {
    pub fn choice_ids(&self) -> impl DoubleEndedIterator<Item = ChoiceId> + use<> {
        self.choices.clone().map(ChoiceId)
    }
}

/// A `do` or a `wait` step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub when: Condition,
    pub target: Target,
    pub scope: Option<ScopeId>,
}

/// A competence's step.
#[derive(Debug)]
pub(crate) struct Choice {
    pub run: Run,
    pub tries: Option<u16>,
    pub weight: Option<Formula>,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub name: String,
    pub first: StepId,
}

/// A pattern's step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Check {
        when: Condition,
        check: Condition,
    },
    /// A `set` or an `emit`.
    Set {
        when: Condition,
        writes: WritesId,
    },
    Run(Run),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeat {
    Times(u32),
    Always,
}

/// What a scoped step has besides its [`Run`], with the defaults filled in.
#[derive(Debug)]
pub(crate) struct Scope {
    pub step: AnyStep,
    /// The competence whose step it is.
    pub competence: Option<CompetenceId>,
    pub target: Target,
    /// Its own, or the goal of what it names.
    pub until: Condition,
    /// It has its own `until` or `for`, so once it has begun, its `when` no longer matters.
    pub ends_itself: bool,
    pub fail_if: Condition,
    /// Its `for`.
    pub lasts: Option<Span>,
    pub timeout: Option<Span>,
    pub cooldown: Option<Cooldown>,
    pub repeat: Repeat,
    pub optional: bool,
    pub uninterruptible: bool,
    /// It holds whatever its level has: it has a weight, is uninterruptible, or is of a competence that chooses once.
    pub always_holds: bool,
    pub is_wait: bool,
    pub arguments: Vec<Passed>,
}

/// Of a step or a rule.
#[derive(Debug)]
pub(crate) struct Cooldown {
    pub span: Span,
    /// What a new version knows it by.
    pub name: String,
}

/// One entry of a `with`.
#[derive(Debug)]
pub(crate) struct Passed {
    pub name: Arc<str>,
    pub kind: ValueKind,
    pub formula: Formula,
}

/// What a rule or a step does in no time: it sets memory, and then sends a message.
#[derive(Debug, Default)]
pub(crate) struct Writes {
    /// Each memory's number among the senses, or among the ids, and its new value.
    pub numbers: Vec<(u16, Formula)>,
    pub ids: Vec<(u16, Formula)>,
    pub emit: Option<Emit>,
}

#[derive(Debug)]
pub(crate) struct Emit {
    pub name: Arc<str>,
    pub arguments: Vec<Passed>,
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub when: Condition,
    pub writes: WritesId,
    pub cooldown: Option<Cooldown>,
}
