//! A ticket comes a tick late, so the drive below one with a slot runs first. docs/cookbook.md has the recipe.

use crate::plan::diagnostic::Report;
use crate::plan::expr::Condition;
use crate::plan::model::{Drive, Span, Step, Target};
use crate::plan::source::Text;
use crate::plan::syntax::draft::{Draft, StepDraft};
use crate::plan::{Plan, quoted};

/// These bound the work for one drive, so that no plan is slow to check.
const MOST_SLOTTED_DRIVES_COMPARED: usize = 16;
const MOST_STEPS_VISITED: usize = 16;
/// A wait that is one tick long at this rate is one tick long in any game.
const HIGHEST_USUAL_TICK_RATE: u32 = 240;

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    let slotted: Vec<&Drive> =
        plan.drives.iter().filter(|drive| drive.slot.is_some()).take(MOST_SLOTTED_DRIVES_COMPARED).collect();
    for drive in plan.drives.iter().filter(|drive| drive.slot.is_none() && drive.delay.is_none()) {
        if let Some(message) = opening_message(draft, plan, drive.target)
            && let Some(above) = slotted.iter().find(|above| stands_in_for(plan, drive, above))
        {
            let warning = format!(
                "the drive {} sends {} while {} waits a tick for its ticket, even if one is free; begin with \
                 `{{ wait = \"2 ticks\" }}`, or give this step a `when` if that is meant",
                quoted(&drive.name),
                quoted(&message.value),
                quoted(&above.name),
            );
            report.warning(message.at, warning);
        }
    }
}

/// It is next in line, and what arms the one above can arm it on the same tick.
fn stands_in_for(plan: &Plan, drive: &Drive, above: &Drive) -> bool {
    if drive.layer != above.layer || drive.priority >= above.priority {
        return false;
    }
    let (read, read_above) = (plan.program.senses_read(drive.when), plan.program.senses_read(above.when));
    (drive.when == above.when || read.iter().any(|sense| read_above.contains(sense)))
        && !plan.program.is_impossible(&[(drive.when, true), (above.when, true)])
}

/// The message that a routine sends by default before its second tick is decided.
fn opening_message<'d>(draft: &'d Draft, plan: &Plan, mut target: Target) -> Option<&'d Text> {
    for _ in 0..MOST_STEPS_VISITED {
        let Target::Pattern(pattern) = target else {
            target =
                plan.runs(target).take(MOST_STEPS_VISITED).find(|(_, run)| run.when == Condition::ALWAYS)?.1.target;
            continue;
        };
        let mut ticks_taken = 0;
        for (step, written) in plan.pattern_steps(pattern).zip(&draft.patterns[pattern].steps).take(MOST_STEPS_VISITED)
        {
            match (step, written) {
                (_, StepDraft::Effects { when: None, effects }) if effects.emit.is_some() => {
                    return effects.emit.as_ref();
                }
                (Step::Run(_), _) if ticks_taken == 0 && takes_one_tick(plan, step) => ticks_taken += 1,
                (Step::Run(run), _) if ticks_taken == 0 => {
                    target = run.target;
                    break;
                }
                (Step::Run(_), _) => return None,
                _ => {}
            }
        }
    }
    None
}

fn takes_one_tick(plan: &Plan, step: Step) -> bool {
    let Step::Run(run) = step else { return false };
    match run.scope.and_then(|scope| plan.scopes[scope].lasts) {
        Some(Span::Fixed(lasts)) => lasts.ticks(HIGHEST_USUAL_TICK_RATE) <= 1,
        _ => matches!(run.target, Target::Action(action) if plan.actions[action].instant),
    }
}
