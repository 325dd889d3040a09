//! A plan's parts in the designer's own words, for diagrams and the inspector.

use std::fmt::{self, Display};

use crate::plan::model::{Choosing, Repeat};
use crate::plan::source::Text;
use crate::plan::syntax::draft::{
    Assignments, CompetenceDraft, DriveDraft, Effects, RuleDraft, RunDraft, StepDraft, Time,
};

/// A key and its value as people read them, such as `for 2s..4s`.
pub(crate) struct Clause<'d> {
    pub key: &'static str,
    pub value: String,
    /// The part of it that may be an expression.
    pub expression: Option<&'d Text>,
}

impl Display for Clause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.value.is_empty() { f.write_str(self.key) } else { write!(f, "{} {}", self.key, self.value) }
    }
}

fn plain<'d>(key: &'static str, value: Option<impl Display>) -> Option<Clause<'d>> {
    value.map(|value| Clause { key, value: value.to_string(), expression: None })
}

fn flag<'d>(key: &'static str, is_set: bool) -> Option<Clause<'d>> {
    plain(key, is_set.then_some(""))
}

pub(crate) fn expression<'d>(key: &'static str, text: impl Into<Option<&'d Text>>) -> Option<Clause<'d>> {
    text.into().map(|text| Clause { key, value: text.value.clone(), expression: Some(text) })
}

fn time<'d>(key: &'static str, time: &'d Option<Time>) -> Option<Clause<'d>> {
    match time {
        Some(Time::Written(text)) => expression(key, text),
        fixed => plain(key, fixed.as_ref()),
    }
}

fn assignments<'d>(key: &'static str, all: &'d Assignments) -> impl Iterator<Item = Clause<'d>> {
    all.iter().map(move |(name, it)| Clause {
        key,
        value: format!("{} = {}", name.value, it.value),
        expression: Some(it),
    })
}

/// All that a drive says of when it runs.
pub(crate) fn drive_clauses(drive: &DriveDraft) -> Vec<Clause<'_>> {
    let clauses = [
        expression("layer", &drive.layer),
        expression("slot", &drive.slot),
        expression("when", &drive.when),
        expression("only if", &drive.only_if),
        expression("until", &drive.until),
        expression("urgent", &drive.urgent),
        expression("hold if", &drive.hold_if),
        drive.ramp.as_ref().and_then(|ramp| expression("gain", &ramp.value.gain)),
        time("cooldown", &drive.cooldown),
        time("every", &drive.every),
        time("delay", &drive.delay),
        time("forget after", &drive.forget_after),
        time("retry after", &drive.retry_after),
        flag("forgotten if it fails", drive.forgets_on_fail),
        flag("breaks in", drive.breaks_in),
    ];
    clauses.into_iter().flatten().collect()
}

pub(crate) fn competence_clauses(competence: &CompetenceDraft) -> Vec<Clause<'_>> {
    let choose = competence.choose.as_ref().map(|it| if it.value == Choosing::Once { "once" } else { "always" });
    let clauses = [
        expression("goal", &competence.goal),
        plain("choose", choose),
        flag("no repeat", competence.no_repeat.is_some()),
    ];
    clauses.into_iter().flatten().collect()
}

/// All that a step says besides what it runs.
pub(crate) fn run_clauses(run: &RunDraft) -> Vec<Clause<'_>> {
    let repeat = run.repeat.map(|repeat| match repeat {
        Repeat::Times(times) => times.to_string(),
        Repeat::Always => String::new(),
    });
    let clauses = [
        expression("when", &run.when),
        plain("tries", run.tries),
        expression("weight", &run.weight),
        expression("until", &run.until),
        time("for", &run.lasts),
        expression("fail if", &run.fail_if),
        time("timeout", &run.timeout),
        time("cooldown", &run.cooldown),
        plain("repeat", repeat),
        flag("optional", run.optional),
        flag("uninterruptible", run.uninterruptible),
    ];
    clauses.into_iter().flatten().chain(assignments("with", &run.with)).collect()
}

/// All of a `set` and an `emit`, with their condition.
fn effect_clauses<'d>(when: &'d Option<Text>, Effects { set, emit, with }: &'d Effects) -> Vec<Clause<'d>> {
    let writes = expression("when", when).into_iter().chain(assignments("set", set));
    writes.chain(expression("emit", emit)).chain(assignments("with", with)).collect()
}

pub(crate) fn rule_clauses(rule: &RuleDraft) -> Vec<Clause<'_>> {
    effect_clauses(&rule.when, &rule.effects).into_iter().chain(time("cooldown", &rule.cooldown)).collect()
}

/// All of a step that takes no time, or the clauses of one that does.
pub(crate) fn step_clauses(step: &StepDraft) -> Vec<Clause<'_>> {
    match step {
        StepDraft::Check { when, check } => {
            [expression("when", when), expression("check", check)].into_iter().flatten().collect()
        }
        StepDraft::Effects { when, effects } => effect_clauses(when, effects),
        StepDraft::Run(run) => run_clauses(run),
    }
}

/// What a step runs, or else its kind.
pub(crate) fn step_title(step: &StepDraft) -> &str {
    match step {
        StepDraft::Check { .. } => "check",
        StepDraft::Effects { effects, .. } if effects.set.is_empty() => "emit",
        StepDraft::Effects { .. } => "set",
        StepDraft::Run(run) => &run.target.value,
    }
}
