//! The close of phase 3: scopes end by `until`, `for`, `timeout` or `fail_if`, or because they lead nowhere.

use super::results::{step_done, step_failed};
use super::turn::DriveTurn;
use crate::engine::evaluate::{Fate, Part};
use crate::engine::steps::Search;
use crate::engine::storage::AgentMask;
use crate::plan::ids::ScopeId;
use crate::plan::model::{Register, Target};

/// Deals with one ended scope for each of `agents` that has any, and returns those. That closes a scope and can open only
/// a later step's, so the caller's rounds come to an end.
#[inline]
pub fn apply(turn: &mut DriveTurn, search: &mut Search, agents: AgentMask) -> AgentMask {
    let agents = agents & turn.state.flags.selected & turn.state.read_only().in_scope(0);
    if agents.is_empty() {
        return agents;
    }
    let by_key = end_by_keys(turn, agents);
    by_key | end_dead_ends(turn, search, agents & !by_key & !turn.state.flags.steady)
}

/// Those of `agents` whose scope in this level is open, and is not around one that protects them.
fn exposed(turn: &DriveTurn, depth: usize, agents: AgentMask) -> AgentMask {
    let state = turn.state.read_only();
    agents & state.in_scope(depth) & !state.protected_from(depth + 1)
}

/// Deals with each agent's outermost scope that a key ends. Returns the agents that had one.
fn end_by_keys(turn: &mut DriveTurn, agents: AgentMask) -> AgentMask {
    let (plan, tick, mut ended) = (turn.plan, turn.tick, AgentMask::NONE);
    for (depth, registers) in turn.state.declared.scopes.iter().enumerate() {
        let mut left = exposed(turn, depth, agents & !ended);
        let mut due = |deadline: Option<Register<u64>>| {
            deadline.map_or(AgentMask::NONE, |deadline| turn.state.take_due(deadline, left, tick))
        };
        let (lasted, timed_out) = (due(registers.done_at), due(registers.fails_at));
        // A steady agent's scope came through the last tick with the same conditions.
        left &= lasted | timed_out | !turn.state.flags.steady;
        while let Some((group, scope)) = turn.state.read_only().take_scope(depth, &mut left) {
            let done = (group & lasted) | turn.holds(plan.scopes[scope].until, group);
            let failed = group & timed_out & !done;
            let stopped = turn.holds(plan.scopes[scope].fail_if, group & !done & !failed);
            if (done | failed | stopped).any() {
                let fates = [
                    (Fate::Lasted, done & lasted),
                    (Fate::EndedByUntil, done & !lasted),
                    (Fate::TimedOut, failed),
                    (Fate::EndedByFailIf, stopped),
                ];
                turn.evaluator.note(Some(turn.drive), Part::Step(plan.scopes[scope].step), fates);
                step_done(turn, depth, done);
                fail_or_stop(turn, depth, scope, failed, stopped);
                ended |= done | failed | stopped;
            }
        }
    }
    ended
}

/// Deals with each agent's innermost scope whose level leads nowhere. Returns the agents that had one.
fn end_dead_ends(turn: &mut DriveTurn, search: &mut Search, agents: AgentMask) -> AgentMask {
    let mut ended = AgentMask::NONE;
    let levels = &turn.drive.levels;
    for depth in (0..levels.len() - 1).rev().filter(|depth| levels[depth + 1].has_definitions) {
        let mut left = exposed(turn, depth, agents & !ended);
        while let Some((group, scope)) = turn.state.read_only().take_scope(depth, &mut left) {
            let target = turn.plan.scopes[scope].target;
            if !matches!(target, Target::Action(_)) {
                search.ways.clear();
                let stuck = group & !search.run_level(&mut turn.search_context(), depth + 1, target, group);
                let failed = stuck & turn.state.read_only().failing(depth + 1);
                let step = Part::Step(turn.plan.scopes[scope].step);
                turn.evaluator.note(Some(turn.drive), step, [(Fate::Stuck, stuck)]);
                fail_or_stop(turn, depth, scope, failed, stuck & !failed);
                ended |= stuck;
            }
        }
    }
    ended
}

/// A pattern's step that is stopped has failed. A competence's leaves it to choose again.
fn fail_or_stop(turn: &mut DriveTurn, depth: usize, scope: ScopeId, mut failed: AgentMask, stopped: AgentMask) {
    if turn.plan.scopes[scope].competence.is_some() {
        turn.state.close_scopes(depth, stopped);
        turn.state.end_action(stopped);
    } else {
        failed |= stopped;
    }
    step_failed(turn, depth, scope, failed);
}
