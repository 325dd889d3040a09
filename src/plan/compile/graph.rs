//! How competences and patterns lead to one another, and to actions.

use std::collections::VecDeque;

use foldhash::HashSet;

use crate::plan::diagnostic::Report;
use crate::plan::ids::{ActionId, ChoiceId, PatternId, numbered};
use crate::plan::limits::PlanLimits;
use crate::plan::model::{Behaviour, Plan, Status, Step, Target};
use crate::plan::quoted;
use crate::plan::syntax::draft::{Draft, StepDraft};

/// All that can be reached from some starting points, whatever the conditions say.
#[derive(Default)]
pub(in crate::plan) struct Reach {
    pub targets: HashSet<Target>,
    /// The competence steps with `tries`.
    counters: Vec<ChoiceId>,
    /// The most competences and patterns on the shortest way to any target.
    depth: usize,
}

pub(in crate::plan) fn reach(plan: &Plan, starts: impl IntoIterator<Item = Target>) -> Reach {
    let mut reach = Reach::default();
    let mut pending: VecDeque<(Target, usize)> = starts.into_iter().map(|start| (start, 0)).collect();
    while let Some((target, depth)) = pending.pop_front() {
        if !reach.targets.insert(target) {
            continue;
        }
        reach.depth = depth;
        match target {
            Target::Action(_) => {}
            Target::Competence(competence) => {
                for number in plan.competences[competence].choice_ids() {
                    let choice = &plan.choices[number];
                    pending.push_back((choice.target, depth + 1));
                    reach.counters.extend(choice.tries.map(|_| number));
                }
            }
            Target::Pattern(pattern) => pending.extend(plan.pattern_targets(pattern).map(|next| (next, depth + 1))),
        }
    }
    reach
}

pub(super) fn check_patterns(draft: &Draft, plan: &Plan, report: &mut Report) {
    for (number, pattern) in numbered(&draft.patterns) {
        if !pattern.steps.is_empty() && plan.pattern_targets(number).next().is_none() {
            report.error(
                pattern.name.at,
                format!("the pattern {} has only checks; it needs an action", quoted(&pattern.name.value)),
            );
        }
        let before_last = pattern.steps.len().saturating_sub(1);
        for (written, step) in pattern.steps.iter().zip(plan.pattern_steps(number)).take(before_last) {
            if let (StepDraft::Do(name), Step::Do(Target::Competence(_) | Target::Pattern(_))) = (written, step) {
                report.error(
                    name.at,
                    format!(
                        "{} is a competence or pattern, which only a pattern's last step may be",
                        quoted(&name.value)
                    ),
                );
            }
        }
    }

    // Each pattern hands over to at most one other before it acts, so the loops are simple chains.
    let mut walked_from: Vec<Option<PatternId>> = vec![None; plan.patterns.len()];
    for start in (0..plan.patterns.len()).map(PatternId::from) {
        let mut pattern = start;
        while walked_from[pattern].is_none() {
            walked_from[pattern] = Some(start);
            let Some(Target::Pattern(next)) = plan.pattern_targets(pattern).next() else { break };
            if walked_from[next] == Some(start) {
                let name = &draft.patterns[next].name;
                report.error(
                    name.at,
                    format!("the pattern {} leads back to itself with no action on the way", quoted(&name.value)),
                );
            }
            pattern = next;
        }
    }
}

/// Fills the table of behaviours, and tells each drive which actions and counters are its own.
pub(super) fn number_behaviours(draft: &Draft, plan: &mut Plan, limits: &PlanLimits, report: &mut Report) {
    let behaviour =
        |status, drive: &str, action: &str| Behaviour { status, drive: drive.to_owned(), action: action.to_owned() };
    plan.behaviours =
        [Status::Idle, Status::Finished, Status::NoSuchAgent].map(|status| behaviour(status, "", "")).into();
    let mut counters = 0;
    for (number, written) in draft.drives.iter().enumerate() {
        let mut reach = reach(plan, [plan.drives[number].target]);
        let as_action = |target: &Target| if let Target::Action(action) = target { Some(*action) } else { None };
        let mut actions: Vec<ActionId> = reach.targets.iter().filter_map(as_action).collect();
        actions.sort_unstable();
        reach.counters.sort_unstable();
        counters += reach.counters.len();

        let fault = if reach.depth > limits.nesting {
            Some(format!(
                "competences and patterns are nested deeper than the limit of {} (max_plan_nesting)",
                limits.nesting
            ))
        } else if (plan.behaviours.len() + actions.len()).max(counters) > limits.behaviours {
            Some(format!(
                "the drives reach more actions, or steps with `tries`, than the limit of {} (max_plan_behaviours)",
                limits.behaviours
            ))
        } else {
            None
        };
        if let Some(fault) = fault {
            return report.error(written.target().at, fault);
        }

        let drive = &mut plan.drives[number];
        drive.first_behaviour = plan.behaviours.len() as u16;
        let running = |action: &ActionId| behaviour(Status::Running, &drive.name, &plan.actions[*action].name);
        plan.behaviours.extend(actions.iter().map(running));
        drive.actions = actions;
        drive.counters = reach.counters;
    }
}
