//! A plan as its files state it: names not yet resolved, each part with its place in the text.

use std::fmt;

use crate::plan::SenseKind;
use crate::plan::duration::Duration;
use crate::plan::model::{Arbiter, Choosing, Repeat};
use crate::plan::source::{At, Text};

/// The action that a `wait` step runs.
pub(crate) const WAIT: &str = "wait";

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub name: Option<Text>,
    /// In the order of [`SenseKind`].
    pub senses: Vec<SenseDraft>,
    /// Likewise.
    pub ids: Vec<SenseDraft>,
    /// Each name, and what it stands for.
    pub defines: Vec<(Text, Text)>,
    pub goal: Option<Text>,
    pub stop_when_idle: bool,
    pub instant: Vec<Text>,
    pub ramp: RampDraft,
    pub rules: Vec<RuleDraft>,
    pub slots: Vec<SlotDraft>,
    pub drives: Vec<DriveDraft>,
    /// In both of these, the drives' own come last.
    pub competences: Vec<CompetenceDraft>,
    pub patterns: Vec<PatternDraft>,
}

#[derive(Debug)]
pub(crate) struct SenseDraft {
    pub name: Text,
    pub start: f32,
    pub choices: Vec<Text>,
    pub is_boolean: bool,
    pub kind: SenseKind,
}

/// A length of time.
#[derive(Debug)]
pub(crate) enum Time {
    Fixed(At<Duration>),
    /// A duration, a range, a define's name or an expression.
    Written(Text),
}

#[derive(Debug)]
pub(crate) enum Increment {
    PerTick(f64),
    /// A rate for each second, or a define's name.
    Written(Text),
}

#[derive(Debug, Default)]
pub(crate) struct RampDraft {
    pub base: Option<At<f64>>,
    pub increment: Option<Increment>,
    pub multiplier: Option<At<f64>>,
    pub stickiness: Option<u16>,
    pub ceiling: Option<At<f64>>,
    pub doubling: Option<Time>,
    pub gain: Option<Text>,
}

/// A `set` or a `with` table: each name, and its value.
pub(crate) type Assignments = Vec<(Text, Text)>;

/// What a rule does, or a step that takes no time.
#[derive(Debug, Default)]
pub(crate) struct Effects {
    pub set: Assignments,
    pub emit: Option<Text>,
    /// The message's own arguments.
    pub with: Assignments,
}

#[derive(Debug)]
pub(crate) struct RuleDraft {
    pub when: Option<Text>,
    pub effects: Effects,
    pub cooldown: Option<Time>,
}

#[derive(Debug)]
pub(crate) struct SlotDraft {
    pub name: Text,
    pub size: u16,
    pub per: Option<Text>,
}

#[derive(Debug, Default)]
pub(crate) struct DriveDraft {
    pub name: Text,
    pub priority: i64,
    /// `None` if the file's value was refused, so that no further error is blamed on a guess.
    pub arbiter: Option<Arbiter>,
    pub when: Option<Text>,
    pub only_if: Option<Text>,
    pub until: Option<Text>,
    pub urgent: Option<Text>,
    pub hold_if: Option<Text>,
    pub target: Option<Text>,
    /// Its target is a pattern that was made of its `steps`.
    pub has_steps: bool,
    pub cooldown: Option<Time>,
    pub every: Option<Time>,
    pub delay: Option<Time>,
    pub forget_after: Option<Time>,
    pub retry_after: Option<Time>,
    pub forgets_on_fail: bool,
    pub breaks_in: bool,
    pub resume: Option<bool>,
    pub ramp: Option<At<RampDraft>>,
    pub layer: Option<Text>,
    pub slot: Option<Text>,
}

#[derive(Debug, Default)]
pub(crate) struct CompetenceDraft {
    pub name: Text,
    /// The drive whose `do` and `with` are its one step.
    pub of_drive: Option<String>,
    pub goal: Option<Text>,
    pub choose: Option<At<Choosing>>,
    /// Where it is given, if it is true.
    pub no_repeat: Option<usize>,
    pub steps: Vec<RunDraft>,
}

#[derive(Debug)]
pub(crate) struct PatternDraft {
    pub name: Text,
    /// The drive whose `steps` it is.
    pub of_drive: Option<String>,
    pub steps: Vec<StepDraft>,
}

/// A pattern's step.
#[derive(Debug)]
pub(crate) enum StepDraft {
    Check { when: Option<Text>, check: Text },
    Effects { when: Option<Text>, effects: Effects },
    Run(Box<RunDraft>),
}

/// A `do` or a `wait` step.
#[derive(Debug, Default)]
pub(crate) struct RunDraft {
    pub target: Text,
    pub is_wait: bool,
    pub when: Option<Text>,
    pub tries: Option<u16>,
    /// It has a key that makes it scoped, whatever that key's value.
    pub has_scoping_key: bool,
    pub until: Option<Text>,
    pub fail_if: Option<Text>,
    /// Its `for`, or its `wait`.
    pub lasts: Option<Time>,
    pub timeout: Option<Time>,
    pub cooldown: Option<Time>,
    pub repeat: Option<Repeat>,
    pub optional: bool,
    pub uninterruptible: bool,
    pub weight: Option<Text>,
    pub with: Assignments,
}

impl Time {
    pub fn at(&self) -> usize {
        match self {
            Time::Fixed(At { at, .. }) | Time::Written(At { at, .. }) => *at,
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Time::Written(text) => f.write_str(&text.value),
            Time::Fixed(At { value: Duration::Ticks(ticks), .. }) => write!(f, "{ticks} ticks"),
            Time::Fixed(At { value, .. }) => write!(f, "{}s", value.seconds().unwrap_or_default()),
        }
    }
}

impl DriveDraft {
    pub fn target(&self) -> &Text {
        self.target.as_ref().unwrap_or(&self.name)
    }
}

impl RunDraft {
    /// A step that is only a name.
    pub fn named(target: Text) -> RunDraft {
        RunDraft { target, ..RunDraft::default() }
    }
}

impl StepDraft {
    pub fn as_run(&self) -> Option<&RunDraft> {
        if let StepDraft::Run(run) = self { Some(run) } else { None }
    }
}

impl Draft {
    /// Every `do` and `wait` step: the competences', and then the patterns'.
    pub fn runs(&self) -> impl Iterator<Item = &RunDraft> {
        let in_patterns = self.patterns.iter().flat_map(|pattern| &pattern.steps).filter_map(StepDraft::as_run);
        self.competences.iter().flat_map(|competence| &competence.steps).chain(in_patterns)
    }

    /// Every place that names an action, competence or pattern to run.
    pub fn targets(&self) -> impl Iterator<Item = &Text> {
        self.drives.iter().map(DriveDraft::target).chain(self.runs().filter(|run| !run.is_wait).map(|run| &run.target))
    }
}
