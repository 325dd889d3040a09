//! How competences and patterns lead to one another, and to actions.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::shapes::Shapes;
use crate::plan::diagnostic::Report;
use crate::plan::expr::{Condition, ValueKind};
use crate::plan::ids::{ActionId, CompetenceId, PatternId, numbered};
use crate::plan::limits::PlanLimits;
use crate::plan::model::{AnyStep, Behaviour, Choosing, LevelReach, Plan, Repeat, Status, Step, Target};
use crate::plan::quoted;
use crate::plan::syntax::draft::Draft;

/// All that can be reached from some starting points, whatever the conditions say.
#[derive(Default)]
pub(in crate::plan) struct Reach {
    pub targets: HashSet<Target>,
    levels: Vec<LevelReach>,
    /// The most competences and patterns on the shortest way to any target, within one level.
    depth: usize,
}

/// The plan's scopes must be in no circle.
pub(in crate::plan) fn reach(plan: &Plan, starts: impl IntoIterator<Item = Target>) -> Reach {
    let (mut reach, mut starts) = (Reach::default(), Vec::from_iter(starts));
    while !starts.is_empty() {
        let mut pending: VecDeque<(Target, usize)> = starts.drain(..).map(|start| (start, 0)).collect();
        let (mut level, mut seen) = (LevelReach::default(), HashSet::default());
        while let Some((target, depth)) = pending.pop_front() {
            if !seen.insert(target) {
                continue;
            }
            reach.depth = reach.depth.max(depth);
            level.has_definitions |= !matches!(target, Target::Action(_));
            if let Target::Pattern(pattern) = target {
                level.has_patterns = true;
                level.emits.extend(plan.pattern_steps(pattern).filter_map(|step| match step {
                    Step::Set { writes, .. } => plan.writes[writes].emit.as_ref().map(|_| writes),
                    _ => None,
                }));
            }
            for (step, run) in plan.runs(target) {
                if let AnyStep::Choice(choice) = step {
                    level.counters.extend(plan.choices[choice].tries.map(|_| choice));
                }
                let Some(scope) = run.scope.map(|scope| &plan.scopes[scope]) else {
                    pending.push_back((run.target, depth + 1));
                    continue;
                };
                starts.push(run.target);
                level.has_for |= scope.lasts.is_some();
                level.has_timeout |= scope.timeout.is_some();
                level.has_cooldown |= scope.cooldown.is_some();
                level.has_repeats |= matches!(scope.repeat, Repeat::Times(2..));
                level.has_uninterruptible |= scope.uninterruptible;
                level.arguments.extend(scope.arguments.iter().map(|it| (it.name.clone(), it.kind == ValueKind::Id)));
            }
        }
        level.counters.sort_unstable();
        level.arguments.sort_unstable();
        level.arguments.dedup();
        reach.levels.push(level);
        reach.targets.extend(seen);
    }
    reach
}

pub(super) fn check_patterns(draft: &Draft, plan: &Plan, report: &mut Report) {
    for (number, pattern) in numbered(&draft.patterns) {
        if !pattern.steps.is_empty() && plan.runs(Target::Pattern(number)).next().is_none() {
            let name = quoted(&pattern.name.value);
            report.error(pattern.name.at, format!("the pattern {name} has only checks and sets; it needs an action"));
        }
    }

    // Each pattern hands over to at most one other before it acts, so the loops are simple chains.
    let mut walked_from: Vec<Option<PatternId>> = vec![None; plan.patterns.len()];
    for start in (0..plan.patterns.len()).map(PatternId::from) {
        let mut pattern = start;
        while walked_from[pattern].is_none() {
            walked_from[pattern] = Some(start);
            let first = plan.runs(Target::Pattern(pattern)).next().filter(|(_, run)| run.scope.is_none());
            let Some(Target::Pattern(next)) = first.map(|(_, run)| run.target) else { break };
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

/// Fills the table of behaviours, and tells each drive which actions and levels are its own.
pub(super) fn number_behaviours(draft: &Draft, plan: &mut Plan, limits: &PlanLimits, report: &mut Report) {
    let without_drive =
        |status| Behaviour { status, drive: String::new(), action: String::new(), layer: String::new() };
    plan.behaviours = [Status::Idle, Status::Finished, Status::NoSuchAgent].map(without_drive).into();
    let (shapes, mut counters) = (Shapes::new(plan), 0);
    for (number, written) in draft.drives.iter().enumerate() {
        let reach = reach(plan, [plan.drives[number].target]);
        let as_action = |target: &Target| if let Target::Action(action) = target { Some(*action) } else { None };
        let mut actions: Vec<ActionId> = reach.targets.iter().filter_map(as_action).collect();
        actions.sort_unstable();
        counters += reach.levels.iter().map(|level| level.counters.len()).sum::<usize>();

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

        let has_no_repeat =
            |id: &CompetenceId| matches!(plan.competences[*id].choosing, Choosing::ByWeight { no_repeat: true, .. });
        let competences =
            reach.targets.iter().filter_map(|it| if let Target::Competence(id) = it { Some(*id) } else { None });
        let no_repeats = competences.filter(has_no_repeat).collect();
        let shape = shapes.of(plan, &plan.drives[number], &reach.targets);
        plan.drives[number].watched = watched(plan, &reach.targets);

        let drive = &mut plan.drives[number];
        (drive.shape, drive.no_repeats, drive.first_behaviour) = (shape, no_repeats, plan.behaviours.len() as u16);
        plan.behaviours.extend(actions.iter().map(|action| Behaviour {
            status: Status::Running,
            drive: drive.name.clone(),
            action: plan.actions[*action].name.clone(),
            layer: plan.layers[drive.layer].name.clone(),
        }));
        drive.actions = actions;
        drive.levels = reach.levels;
    }
}

/// For a drive that reaches these targets.
fn watched(plan: &Plan, targets: &HashSet<Target>) -> Option<Vec<Condition>> {
    // A search looks at only some of many, and each that is watched takes a bit for each agent.
    const MOST: usize = 32;
    let mut conditions = Vec::new();
    for &target in targets {
        match target {
            Target::Action(_) => {}
            Target::Competence(id) => conditions.push(plan.competences[id].goal),
            Target::Pattern(id) => {
                for step in plan.pattern_steps(id) {
                    if let Step::Check { when, check } = step {
                        conditions.extend([when, check]);
                    }
                }
            }
        }
        for (_, run) in plan.runs(target) {
            conditions.push(run.when);
            conditions.extend(run.scope.iter().flat_map(|id| [plan.scopes[*id].until, plan.scopes[*id].fail_if]));
        }
    }
    conditions.retain(|it| ![Condition::NEVER, Condition::ALWAYS].contains(it));
    conditions.sort_unstable();
    conditions.dedup();
    (conditions.len() <= MOST && !conditions.iter().any(|it| plan.program.draws(*it))).then_some(conditions)
}
