//! Steps that do as the tick rules say, and so surprise their authors. docs/cookbook.md has a recipe for each.

use std::cmp::Ordering;

use super::never::is_always_able;
use crate::plan::compile::reach;
use crate::plan::diagnostic::Report;
use crate::plan::expr::{Condition, Term};
use crate::plan::ids::{LayerId, numbered};
use crate::plan::model::{Choice, Choosing, Repeat, Run, Span, Step, Target};
use crate::plan::syntax::draft::{Draft, RunDraft, StepDraft};
use crate::plan::{Plan, quoted};

/// How many steps ahead a warning looks, which keeps a long pattern quick to check.
const MOST_STEPS_COMPARED: usize = 16;

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    let has_random = plan.program.tests_with(|term| matches!(term, Term::Random(_)));
    for (competence, written) in plan.competences.iter().zip(&draft.competences) {
        let choices = &plan.choices[competence.choices.start as usize..competence.choices.end as usize];
        if competence.choosing == Choosing::First {
            pattern_outlasts_higher_steps(plan, choices, &written.steps, report);
            tries_never_run_out(choices, &written.steps, report);
        }
        for (choice, written) in choices.iter().zip(&written.steps) {
            if let Some(when) = &written.when
                && has_random[choice.run.when.index()]
                && is_chosen_anew_each_tick(plan, competence.choosing, choice.run)
            {
                let message = "`random` is new on each tick, so this step would start and stop at random; give the steps \
                               a `weight` each, or the competence `choose = \"once\"`";
                report.warning(when.at, message);
            }
        }
    }
    checks_that_resuming_skips(draft, plan, report);
    sets_that_the_search_misses(draft, plan, report);
    timeouts_before_the_end(draft, plan, report);
    cooldowns_that_leave_nothing(draft, plan, report);
}

fn is_chosen_anew_each_tick(plan: &Plan, choosing: Choosing, run: Run) -> bool {
    let is_kept = run.scope.is_some_and(|id| plan.scopes[id].ends_itself || plan.scopes[id].always_holds);
    match run.target {
        _ if is_kept => false,
        Target::Action(action) => !plan.actions[action].instant,
        Target::Pattern(_) => choosing == Choosing::Always,
        Target::Competence(_) => true,
    }
}

fn pattern_outlasts_higher_steps(plan: &Plan, choices: &[Choice], written: &[RunDraft], report: &mut Report) {
    let Some(higher) = choices.iter().position(|choice| choice.run.when != Condition::ALWAYS) else { return };
    let is_long = |run: Run| matches!(run.target, Target::Pattern(_)) && plan.runs(run.target).nth(1).is_some();
    let mut lower = choices.iter().zip(written).skip(higher + 1);
    if let Some((_, step)) = lower.find(|(choice, _)| is_long(choice.run) && choice.run.scope.is_none()) {
        let (pattern, higher) = (quoted(&step.target.value), quoted(&written[higher].target.value));
        let message = format!(
            "once the pattern {pattern} has begun, {higher} above it cannot take over; give the competence \
             `choose = \"always\"`, or `choose = \"once\"` if that is meant"
        );
        report.warning(step.target.at, message);
    }
}

fn tries_never_run_out(choices: &[Choice], written: &[RunDraft], report: &mut Report) {
    let is_action = |choice: &Choice| matches!(choice.run.target, Target::Action(_));
    let is_counted = |it: &Choice| it.tries > Some(1) && it.run.when != Condition::ALWAYS && is_action(it);
    let Some(counted) = choices.iter().position(is_counted) else { return };
    // A step that is next in line once the tries are spent is the way out, and not a step between two of them.
    let has_way_out = choices.get(counted + 1).is_some_and(|next| next.run.when == choices[counted].run.when);
    let is_between = |it: &Choice| it.run.when == Condition::ALWAYS && it.run.scope.is_none() && is_action(it);
    if let Some((_, step)) = choices.iter().zip(written).skip(counted + 1).find(|(it, _)| is_between(it) && has_way_out)
    {
        let (name, counted) = (quoted(&step.target.value), quoted(&written[counted].target.value));
        let message = format!(
            "when {name} is done, {counted} gets all its `tries` back; add `repeat = true` here to keep the count"
        );
        report.warning(step.target.at, message);
    }
}

fn checks_that_resuming_skips(draft: &Draft, plan: &Plan, report: &mut Report) {
    let outranked =
        plan.layers.iter().flat_map(|layer| layer.ranks.iter().skip(1)).flatten().map(|id| &plan.drives[*id]);
    let resuming = outranked.filter(|drive| drive.resume && drive.only_if == Condition::ALWAYS);
    let reached = reach(plan, resuming.map(|drive| drive.target)).targets;
    for (_, pattern) in numbered(&draft.patterns).filter(|(id, _)| reached.contains(&Target::Pattern(*id))) {
        for pair in pattern.steps.windows(2) {
            if let [StepDraft::Check { check, .. }, StepDraft::Run(run)] = pair
                && run.fail_if.is_none()
                && !run.uninterruptible
            {
                let message = format!(
                    "after a higher drive has run, {} goes on without this check; put the opposite in that step's \
                     `fail_if`, or give the drive `resume = false`",
                    quoted(&run.target.value)
                );
                report.warning(check.at, message);
            }
        }
    }
}

fn sets_that_the_search_misses(draft: &Draft, plan: &Plan, report: &mut Report) {
    for (id, pattern) in numbered(&draft.patterns) {
        let is_last_of_the_search = |step: &Step| matches!(step, Step::Run(run) if run.when == Condition::ALWAYS);
        let mut steps: Vec<Step> = plan.pattern_steps(id).take(MOST_STEPS_COMPARED).collect();
        steps.truncate(steps.iter().position(is_last_of_the_search).map_or(steps.len(), |last| last + 1));
        for (position, written) in pattern.steps.iter().enumerate().take(steps.len()) {
            let StepDraft::Effects { effects, .. } = written else { continue };
            let tested = steps[position..].iter().flat_map(|step| tested_on_the_way(plan, *step));
            let read: Vec<Term> = tested.flat_map(|condition| plan.program.senses_read(condition)).collect();
            let is_read = |name: &str| {
                let term = plan.sense_number(name).map(Term::Sense).or(plan.id_number(name).map(Term::Id));
                term.is_some_and(|term| read.contains(&term))
            };
            if let Some((name, _)) = effects.set.iter().find(|(name, _)| is_read(&name.value)) {
                let message = format!(
                    "the next step's conditions still see the old {}, since a pattern's first `set` runs only once its \
                     action is chosen; put `{{ wait = \"0s\" }}` after it, or set it in a [[rule]]",
                    quoted(&name.value)
                );
                report.warning(name.at, message);
            }
        }
    }
}

/// The conditions that a search tests at a step, and just inside it.
fn tested_on_the_way(plan: &Plan, step: Step) -> Vec<Condition> {
    let of_run = |run: Run| {
        let scope = run.scope.map(|id| &plan.scopes[id]);
        scope.into_iter().flat_map(|scope| [scope.until, scope.fail_if]).chain([run.when])
    };
    match step {
        Step::Check { when, check } => vec![when, check],
        Step::Run(run) => {
            let inside = if matches!(run.target, Target::Pattern(_)) { 1 } else { MOST_STEPS_COMPARED };
            of_run(run).chain(plan.runs(run.target).take(inside).flat_map(|(_, inner)| of_run(inner))).collect()
        }
        Step::Set { .. } | Step::End => Vec::new(),
    }
}

pub fn runs<'a>(draft: &'a Draft, plan: &'a Plan) -> impl Iterator<Item = (Run, &'a RunDraft)> {
    plan.definitions().flat_map(|definition| plan.runs(definition)).map(|(_, run)| run).zip(draft.runs())
}

fn timeouts_before_the_end(draft: &Draft, plan: &Plan, report: &mut Report) {
    for (run, written) in runs(draft, plan) {
        if let (Some(scope), Some(written)) = (run.scope.map(|id| &plan.scopes[id]), &written.timeout)
            && let Some((Span::Fixed(lasts) | Span::Between(lasts, ..), Span::Fixed(timeout))) =
                scope.lasts.zip(scope.timeout)
            && timeout.compare(lasts) == Some(Ordering::Less)
        {
            report.warning(written.at(), "this `timeout` fails the step before its own length is over");
        }
    }
}

fn cooldowns_that_leave_nothing(draft: &Draft, plan: &Plan, report: &mut Report) {
    let cools =
        |run: Run| run.scope.and_then(|id| plan.scopes[id].cooldown.as_ref()).is_some_and(|it| !it.span.is_zero());
    let leaves_nothing = |definition| {
        let can_stand_in = |run: Run| !cools(run) && run.when == Condition::ALWAYS;
        plan.runs(definition).any(|(_, run)| cools(run)) && !plan.runs(definition).any(|(_, run)| can_stand_in(run))
    };
    let by_definition: Vec<bool> = plan.definitions().map(leaves_nothing).collect();
    let leaves_nothing = |target| plan.definition_number(target).is_some_and(|number| by_definition[number]);
    let advice = "add a step with no `cooldown` or `when`, such as { wait = \"0.5s\" }";
    for (run, written) in runs(draft, plan) {
        if run.scope.is_some_and(|id| plan.scopes[id].repeat != Repeat::Times(1)) && leaves_nothing(run.target) {
            let name = quoted(&written.target.value);
            report.warning(
                written.target.at,
                format!("this repeat ends early if all the steps of {name} are cooling down; {advice}"),
            );
        }
    }
    let main = plan.drives.iter().zip(&draft.drives).filter(|(drive, _)| drive.layer == LayerId::MAIN);
    if plan.stop_when_idle && !main.clone().any(|(drive, _)| is_always_able(plan, drive)) {
        for (drive, written) in main.filter(|(drive, _)| leaves_nothing(drive.target)) {
            let name = quoted(&drive.name);
            let message = format!(
                "with when_idle = \"stop\", an agent can finish for good while the steps of {name} cool down; {advice}"
            );
            report.warning(written.target().at, message);
        }
    }
}
