//! What can be proved never to happen: a drive that cannot run or end, or a step that is not reached.

use foldhash::HashSet;

use crate::plan::diagnostic::Report;
use crate::plan::duration::Duration;
use crate::plan::expr::Condition;
use crate::plan::model::{Arbiter, Choice, Choosing, Drive, Repeat, Run, Span, Step, Target};
use crate::plan::syntax::draft::{Draft, DriveDraft, StepDraft};
use crate::plan::{Plan, quoted};

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    finished_at_spawn(draft, plan, report);
    unreachable_choices(draft, plan, report);
    steps_after_an_endless_one(draft, plan, report);
    let always_able = plan.layers.iter().map(|layer| {
        let drives = layer.ranks.iter().flatten().map(|id| &plan.drives[*id]);
        drives.filter(|drive| is_always_able(plan, drive)).max_by_key(|drive| drive.priority)
    });
    let always_able: Vec<Option<&Drive>> = always_able.collect();
    for (drive, written) in plan.drives.iter().zip(&draft.drives) {
        // This is how a variant switches off a drive of a file that it uses.
        if written.only_if.as_ref().is_some_and(|only_if| only_if.value == "false") {
            continue;
        }
        let name = quoted(&drive.name);
        if let Some(why) = why_never_runs(plan, drive, always_able[drive.layer]) {
            report.warning(written.name.at, format!("the drive {name} can never run: {why}"));
        } else if let Some(why) = why_never_ends(plan, drive, written) {
            report
                .warning(written.name.at, format!("the drive {name} can never end unless the game signals it: {why}"));
        }
    }
}

fn finished_at_spawn(draft: &Draft, plan: &Plan, report: &mut Report) {
    if let Some(goal) = &draft.goal
        && plan.program.holds_at_spawn(plan.goal, |sense| plan.senses[usize::from(sense)].start)
    {
        let message = "the plan's `goal` holds on the senses' starting values, so an agent finishes for good unless the \
                       frame that spawns it also sets them";
        report.warning(goal.at, message);
    }
}

fn unreachable_choices(draft: &Draft, plan: &Plan, report: &mut Report) {
    for (competence, written) in plan.competences.iter().zip(&draft.competences) {
        let mut choices = competence.choice_ids().map(|choice| &plan.choices[choice]);
        if !matches!(competence.choosing, Choosing::ByWeight { .. })
            && let Some(last) = choices.position(always_acts)
            && let Some(next) = written.steps.get(last + 1)
        {
            let before = quoted(&written.steps[last].target.value);
            report.warning(
                next.target.at,
                format!("this step is never reached: {before} before it has no `when` or `tries`"),
            );
        }
    }
}

fn steps_after_an_endless_one(draft: &Draft, plan: &Plan, report: &mut Report) {
    for (pattern, written) in plan.patterns.iter().zip(&draft.patterns) {
        for (step, pair) in plan.steps[pattern.first.index()..].iter().zip(written.steps.windows(2)) {
            if let (Step::Run(Run { scope: Some(scope), when: Condition::ALWAYS, .. }), StepDraft::Run(run)) =
                (step, &pair[0])
                && let scope = &plan.scopes[*scope]
                && scope.repeat == Repeat::Always
                && scope.until == Condition::NEVER
                && !(scope.ends_itself || scope.optional)
            {
                let message =
                    "this step repeats with no `until` or `for` to end it, so the steps after it are never reached";
                report.warning(run.target.at, message);
            }
        }
    }
}

fn always_acts(choice: &Choice) -> bool {
    choice.tries.is_none() && is_plain_action(choice.run)
}

fn is_plain_action(run: Run) -> bool {
    matches!(run, Run { when: Condition::ALWAYS, target: Target::Action(_), scope: None })
}

fn never(plan: &Plan, condition: Condition) -> bool {
    plan.program.is_impossible(&[(condition, true)])
}

fn always(plan: &Plan, condition: Condition) -> bool {
    plan.program.is_impossible(&[(condition, false)])
}

pub fn is_always_able(plan: &Plan, drive: &Drive) -> bool {
    let has_action = match drive.target {
        Target::Action(_) => true,
        Target::Pattern(pattern) => {
            matches!(plan.pattern_steps(pattern).next(), Some(Step::Run(run)) if is_plain_action(run))
        }
        Target::Competence(competence) => {
            let competence = &plan.competences[competence];
            let mut choices = competence.choice_ids().map(|choice| &plan.choices[choice]);
            competence.goal == Condition::NEVER && choices.any(always_acts)
        }
    };
    has_action
        && drive.slot.is_none()
        && drive.cooldown.is_zero()
        && drive.retry_after.is_zero()
        && drive.delay.is_none()
        && matches!(drive.every, Span::Fixed(Duration::Ticks(0 | 1)))
        && always(plan, drive.when)
        && always(plan, drive.only_if)
        && never(plan, drive.until)
}

fn why_never_runs(plan: &Plan, drive: &Drive, always_able: Option<&Drive>) -> Option<String> {
    let cannot_arm_by = |condition| plan.program.is_impossible(&[(condition, true), (drive.until, false)]);
    let unless_signalled = if drive.arbiter == Arbiter::Ramp { ", so only an URGENT signal would arm it" } else { "" };
    if let Some(above) = always_able.filter(|above| above.priority > drive.priority) {
        Some(format!("{} has a higher priority and can always run", quoted(&above.name)))
    } else if drive.actions.is_empty() {
        Some("its `do` leads to no action".to_owned())
    } else if never(plan, drive.only_if) {
        Some("its `only_if` never holds".to_owned())
    } else if always(plan, drive.until) {
        Some("its `until` always holds".to_owned())
    } else if drive.arbiter == Arbiter::None
        && !never(plan, drive.when)
        && plan.program.is_impossible(&[(drive.when, true), (drive.only_if, true)])
    {
        Some("its `when` and `only_if` never hold together".to_owned())
    } else if !(cannot_arm_by(drive.when) && cannot_arm_by(drive.urgent)) {
        None
    } else if never(plan, drive.when) {
        Some(format!("its `when` never holds{unless_signalled}"))
    } else {
        Some(format!("its `until` holds whenever its `when` does{unless_signalled}"))
    }
}

fn why_never_ends(plan: &Plan, drive: &Drive, written: &DriveDraft) -> Option<&'static str> {
    if drive.forgets_on_fail || written.until.as_ref().is_some_and(|until| until.value == "false") {
        return None;
    }
    if written.until.is_none() && !written.has_steps {
        let is_latch = matches!(drive.arbiter, Arbiter::StrictLatch | Arbiter::FlexibleLatch);
        return is_latch.then_some("it is a latch with no `until`");
    }
    if !never(plan, drive.until) {
        None
    } else if never(plan, drive.until_done) {
        Some("its `until` never holds")
    } else {
        loops_for_ever(plan, drive.target).then_some("its `until` needs `done`, but its pattern loops")
    }
}

fn loops_for_ever(plan: &Plan, mut target: Target) -> bool {
    let mut seen = HashSet::default();
    while let Target::Pattern(pattern) = target {
        if !seen.insert(pattern) {
            return true;
        }
        let Some((_, last @ Run { when: Condition::ALWAYS, scope: None, .. })) = plan.runs(target).last() else {
            break;
        };
        target = last.target;
    }
    false
}
