//! Whether a drive passes on the id that armed it, and whether anything tests that id on the way.

use crate::plan::Plan;
use crate::plan::expr::{Condition, Term, ValueKind};
use crate::plan::model::{Drive, Run, Step, Target};

/// This bounds the work for one drive, so that no plan is slow to check.
const MOST_STEPS_VISITED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    NotPassedOn,
    /// Each step that passes it has a condition on it, or lies behind one.
    Tested,
    /// Its position in [`Plan::ids`].
    Untested(u16),
}

pub fn reads(plan: &Plan, condition: Condition, id: u16) -> bool {
    plan.program.senses_read(condition).contains(&Term::Id(id))
}

pub fn trigger(plan: &Plan, drive: &Drive) -> Trigger {
    let read = plan.program.senses_read(drive.when).into_iter();
    let mut ids = read.filter_map(|term| if let Term::Id(id) = term { Some(id) } else { None });
    ids.find_map(|id| follow(plan, drive.target, id)).unwrap_or(Trigger::NotPassedOn)
}

/// `None` if no step passes the id.
fn follow(plan: &Plan, start: Target, id: u16) -> Option<Trigger> {
    let (mut pending, mut found, mut visits) = (vec![(start, false)], None, 0..MOST_STEPS_VISITED);
    while let Some((target, is_behind_a_test)) = pending.pop() {
        let is_checked = is_behind_a_test || has_check(plan, target, id);
        for ((_, run), _) in plan.runs(target).zip(&mut visits) {
            let is_tested = is_checked || conditions(plan, run).any(|condition| reads(plan, condition, id));
            if !passes(plan, run, id) {
                pending.push((run.target, is_tested));
            } else if is_tested {
                found = Some(Trigger::Tested);
            } else {
                return Some(Trigger::Untested(id));
            }
        }
    }
    found
}

fn has_check(plan: &Plan, target: Target, id: u16) -> bool {
    let Target::Pattern(pattern) = target else { return false };
    let mut steps = plan.pattern_steps(pattern).take(MOST_STEPS_VISITED);
    steps.any(|step| matches!(step, Step::Check { check, .. } if reads(plan, check, id)))
}

fn conditions(plan: &Plan, run: Run) -> impl Iterator<Item = Condition> {
    let scope = run.scope.map(|scope| &plan.scopes[scope]);
    scope.into_iter().flat_map(|scope| [scope.until, scope.fail_if]).chain([run.when])
}

fn passes(plan: &Plan, run: Run, id: u16) -> bool {
    let mut arguments = run.scope.into_iter().flat_map(|scope| &plan.scopes[scope].arguments);
    arguments.any(|it| it.kind == ValueKind::Id && plan.program.formula(it.formula).contains(&Term::Id(id)))
}
