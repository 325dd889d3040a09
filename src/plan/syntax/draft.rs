//! A plan as its file states it: names not yet resolved, each part with its place in the text.

use crate::plan::duration::Duration;
use crate::plan::model::Arbiter;

/// A value, and the byte offset at which the file gives it.
#[derive(Clone, Debug, Default)]
pub(crate) struct At<T> {
    pub value: T,
    pub at: usize,
}

pub(crate) type Text = At<String>;

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub name: Option<Text>,
    pub senses: Vec<SenseDraft>,
    pub goal: Option<Text>,
    pub stop_when_idle: bool,
    pub instant: Vec<Text>,
    pub ramp: RampDraft,
    pub drives: Vec<DriveDraft>,
    pub competences: Vec<CompetenceDraft>,
    pub patterns: Vec<PatternDraft>,
}

#[derive(Debug)]
pub(crate) struct SenseDraft {
    pub name: Text,
    pub start: f32,
    pub choices: Vec<Text>,
}

#[derive(Debug, Default)]
pub(crate) struct RampDraft {
    pub base: Option<At<f64>>,
    pub increment: Option<f64>,
    pub multiplier: Option<f64>,
    pub stickiness: Option<u16>,
    pub ceiling: Option<At<f64>>,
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
    pub cooldown: Option<Duration>,
    pub every: Option<Duration>,
    pub resume: Option<bool>,
    pub ramp: Option<At<RampDraft>>,
}

#[derive(Debug)]
pub(crate) struct CompetenceDraft {
    pub name: Text,
    pub goal: Option<Text>,
    pub steps: Vec<ChoiceDraft>,
}

#[derive(Debug)]
pub(crate) struct ChoiceDraft {
    pub when: Option<Text>,
    pub target: Text,
    pub tries: Option<u16>,
}

#[derive(Debug)]
pub(crate) struct PatternDraft {
    pub name: Text,
    pub steps: Vec<StepDraft>,
}

#[derive(Debug)]
pub(crate) enum StepDraft {
    Check(Text),
    Do(Text),
}

impl DriveDraft {
    pub fn target(&self) -> &Text {
        self.target.as_ref().unwrap_or(&self.name)
    }
}

impl Draft {
    /// Every place that names an action, competence or pattern to run.
    pub fn targets(&self) -> impl Iterator<Item = &Text> {
        let choices = self.competences.iter().flat_map(|competence| &competence.steps);
        let steps = self.patterns.iter().flat_map(|pattern| &pattern.steps);
        (self.drives.iter().map(DriveDraft::target)).chain(choices.map(|choice| &choice.target)).chain(
            steps.filter_map(|step| match step {
                StepDraft::Do(target) => Some(target),
                StepDraft::Check(_) => None,
            }),
        )
    }
}
