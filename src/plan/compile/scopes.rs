//! What depends on how definitions lead to one another: the depth of scopes, goals, and a scoped step's defaults.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::plan::diagnostic::Report;
use crate::plan::expr::{Condition, Program, Test};
use crate::plan::limits::DEEPEST_SCOPE;
use crate::plan::model::{Plan, Repeat, Run, Target};
use crate::plan::quoted;
use crate::plan::syntax::draft::{Draft, RunDraft};

/// By definition: its steps that run something, compiled and as written.
type Steps<'d> = Vec<Vec<(Run, &'d RunDraft)>>;

/// Fills in the defaults, and returns each definition's goal. `None` if the scopes cannot be run.
pub(super) fn finish(
    draft: &Draft,
    plan: &mut Plan,
    program: &mut Program,
    report: &mut Report,
) -> Option<Vec<Option<Condition>>> {
    let mut written = draft.runs();
    let steps: Steps =
        plan.definitions().map(|it| plan.runs(it).map(|(_, run)| run).zip(&mut written).collect()).collect();
    let groups = circles(plan, &steps);
    let is_in_circle = check_depths(plan, &steps, &groups, report)?;

    let competences = plan.competences.iter().zip(&draft.competences);
    let mut goals: Vec<_> = competences.map(|(it, written)| written.goal.as_ref().map(|_| it.goal)).collect();
    goals.resize(steps.len(), None);
    let goal_of = |goals: &[Option<Condition>], plan: &Plan, target| goals[plan.definition_number(target)?];
    for pattern in groups.concat().into_iter().filter(|it| *it >= plan.competences.len() && !is_in_circle[*it]) {
        goals[pattern] = steps[pattern].iter().try_fold(Condition::ALWAYS, |all, (run, written)| {
            let own = run.scope.filter(|_| written.until.is_some()).map(|scope| plan.scopes[scope].until);
            let ends = [own, goal_of(&goals, plan, run.target)].into_iter().flatten();
            let ended = ends.reduce(|own, goal| program.add(Test::Or(own, goal)))?;
            Some(program.add(Test::And(all, ended)))
        });
    }

    for (run, written) in steps.iter().flatten() {
        let (Some(scope), goal) = (run.scope, goal_of(&goals, plan, run.target)) else { continue };
        let scope = &mut plan.scopes[scope];
        scope.until = program.add(Test::Or(scope.until, goal.unwrap_or(Condition::NEVER)));
        let repeats = match run.target {
            Target::Action(_) => false,
            Target::Competence(_) => scope.ends_itself || goal.is_some(),
            Target::Pattern(_) => scope.ends_itself,
        };
        if repeats && written.repeat.is_none() {
            scope.repeat = Repeat::Always;
        }
    }
    Some(goals)
}

/// The definitions, in groups that can all reach one another. A group leads only to earlier ones.
fn circles(plan: &Plan, steps: &Steps) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = steps.iter().map(|_| graph.add_node(())).collect();
    for (from, steps) in nodes.iter().zip(steps) {
        for to in steps.iter().filter_map(|(run, _)| plan.definition_number(run.target)) {
            graph.add_edge(*from, nodes[to], ());
        }
    }
    kosaraju_scc(&graph).into_iter().map(|group| group.into_iter().map(NodeIndex::index).collect()).collect()
}

/// Returns whether each definition can reach itself.
fn check_depths(plan: &Plan, steps: &Steps, groups: &[Vec<usize>], report: &mut Report) -> Option<Vec<bool>> {
    // A definition that has no depth yet is in the group at hand.
    let (mut depths, mut is_in_circle) = (vec![None; steps.len()], vec![false; steps.len()]);
    for group in groups {
        let (mut deepest, mut is_circle) = (0, false);
        for (run, written) in group.iter().flat_map(|definition| &steps[*definition]) {
            let inner = plan.definition_number(run.target).map_or(Some(0), |next| depths[next]);
            is_circle |= inner.is_none();
            deepest = deepest.max(inner.unwrap_or(0) + usize::from(run.scope.is_some()));
            let name = quoted(&written.target.value);
            let fault = if inner.is_none() && run.scope.is_some() {
                format!(
                    "{name} leads back to this step, which opens a scope; only a pattern's last step or a competence's \
                     step, with no key but `when` or `tries`, may go round in a circle, so use `repeat`"
                )
            } else if deepest > DEEPEST_SCOPE {
                format!("from this step on, scopes are nested deeper than the limit of {DEEPEST_SCOPE}")
            } else {
                continue;
            };
            report.error(written.target.at, fault);
            return None;
        }
        for definition in group {
            (depths[*definition], is_in_circle[*definition]) = (Some(deepest), is_circle);
        }
    }
    Some(is_in_circle)
}
