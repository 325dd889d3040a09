//! A plan's parts in the designer's own words, for diagrams and the inspector.

use crate::plan::model::Repeat;
use crate::plan::source::Text;
use crate::plan::syntax::draft::{Assignments, DriveDraft, Effects, RunDraft, StepDraft, Time};

/// A key and its value as people read them, such as `for 2s..4s`.
fn clause(key: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|value| format!("{key} {value}"))
}

fn expression(key: &str, text: &Option<Text>) -> Option<String> {
    clause(key, text.as_ref().map(|text| &text.value))
}

fn time(key: &str, time: &Option<Time>) -> Option<String> {
    clause(key, time.as_ref())
}

fn arguments(with: &Assignments) -> impl Iterator<Item = String> {
    with.iter().map(|(name, value)| format!("with {} = {}", name.value, value.value))
}

/// All that a drive says of when it runs.
pub(crate) fn drive_clauses(drive: &DriveDraft) -> Vec<String> {
    let clauses = [
        expression("layer", &drive.layer),
        expression("slot", &drive.slot),
        expression("when", &drive.when),
        expression("only if", &drive.only_if),
        expression("until", &drive.until),
        expression("urgent", &drive.urgent),
        time("delay", &drive.delay),
        time("forget after", &drive.forget_after),
        time("retry after", &drive.retry_after),
        drive.forgets_on_fail.then(|| "forgotten if it fails".to_owned()),
        drive.breaks_in.then(|| "breaks in".to_owned()),
    ];
    clauses.into_iter().flatten().collect()
}

/// All that a step says besides what it runs.
pub(crate) fn run_clauses(run: &RunDraft) -> Vec<String> {
    let repeat = run.repeat.map(|repeat| match repeat {
        Repeat::Times(times) => format!("repeat {times}"),
        Repeat::Always => "repeat".to_owned(),
    });
    let clauses = [
        expression("when", &run.when),
        clause("tries", run.tries),
        expression("weight", &run.weight),
        expression("until", &run.until),
        time("for", &run.lasts),
        expression("fail if", &run.fail_if),
        time("timeout", &run.timeout),
        time("cooldown", &run.cooldown),
        repeat,
        run.optional.then(|| "optional".to_owned()),
        run.uninterruptible.then(|| "uninterruptible".to_owned()),
    ];
    clauses.into_iter().flatten().chain(arguments(&run.with)).collect()
}

/// All of a `set` and an `emit`, with their condition.
pub(crate) fn effect_clauses(when: &Option<Text>, Effects { set, emit, with }: &Effects) -> Vec<String> {
    let writes = set.iter().map(|(name, value)| format!("set {} = {}", name.value, value.value));
    expression("when", when).into_iter().chain(writes).chain(expression("emit", emit)).chain(arguments(with)).collect()
}

/// All of a step that takes no time, or the clauses of one that does.
pub(crate) fn step_clauses(step: &StepDraft) -> Vec<String> {
    match step {
        StepDraft::Check { when, check } => {
            expression("when", when).into_iter().chain([format!("check {}", check.value)]).collect()
        }
        StepDraft::Effects { when, effects } => effect_clauses(when, effects),
        StepDraft::Run(run) => run_clauses(run),
    }
}
