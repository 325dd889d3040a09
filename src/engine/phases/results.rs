//! Phase 3: the current action is done, or has failed. The result goes to the innermost level, and then outwards.

use super::scopes;
use super::turn::DriveTurn;
use crate::engine::evaluate::{Fate, Part};
use crate::engine::storage::AgentMask;
use crate::plan::ids::{ChoiceId, ScopeId, StepId};
use crate::plan::model::{AnyStep, Repeat, Step};

pub fn apply(turn: &mut DriveTurn, done: AgentMask, mut failed: AgentMask) {
    let mut done = done & turn.state.get(turn.state.declared.action).present();
    for depth in 0..turn.state.declared.levels.len() {
        let deeper = turn.state.read_only().in_scope(depth);
        level_done(turn, depth, done & !deeper, AgentMask::NONE);
        level_failed(turn, depth, failed & !deeper);
        (done, failed) = (done & deeper, failed & deeper);
    }
}

/// The step of the scope that is open in this level is done.
pub fn step_done(turn: &mut DriveTurn, depth: usize, agents: AgentMask) {
    if agents.any() {
        let protects = turn.state.declared.scopes[depth].protects;
        let protected = protects.map_or(AgentMask::NONE, |protects| *turn.state.get(protects));
        turn.state.close_scopes(depth, agents);
        level_done(turn, depth, agents, protected);
    }
}

/// The step of `scope`, which is open in this level, has failed.
pub fn step_failed(turn: &mut DriveTurn, depth: usize, scope: ScopeId, agents: AgentMask) {
    let scope = &turn.plan.scopes[scope];
    match scope.step {
        _ if scope.optional => step_done(turn, depth, agents),
        AnyStep::Choice(choice) if turn.plan.choices[choice].tries.is_some() => blame(turn, depth, choice, agents),
        _ => level_failed(turn, depth, agents),
    }
}

/// DONE, for a level that has no scope open. The `protected` have just left an uninterruptible step of it.
fn level_done(turn: &mut DriveTurn, depth: usize, agents: AgentMask, protected: AgentMask) {
    if agents.is_empty() {
        return;
    }
    let (moved_on, failed_a_check) = move_on(turn, depth, agents, protected);
    level_failed(turn, depth, failed_a_check);
    let mut done = agents & !moved_on & !failed_a_check;
    turn.state.rewind_level(depth, done);
    turn.state.clear_failures(depth, done);
    let Some(outer) = depth.checked_sub(1) else {
        turn.happened.done |= done;
        turn.evaluator.note(Some(turn.drive), Part::Drive, [(Fate::Done, done)]);
        return;
    };
    while let Some((group, scope)) = turn.state.read_only().take_scope(outer, &mut done) {
        let repeating = repeat(turn, outer, scope, group);
        step_done(turn, outer, group & !repeating);
    }
}

/// Returns those of `agents` that have repeats left.
fn repeat(turn: &mut DriveTurn, depth: usize, scope: ScopeId, agents: AgentMask) -> AgentMask {
    match (turn.plan.scopes[scope].repeat, turn.state.declared.scopes[depth].repeats_done) {
        (Repeat::Always, _) => agents,
        (Repeat::Times(times @ 2..), Some(repeats_done)) => {
            let repeats_done = turn.state.get_mut(repeats_done);
            repeats_done.update(agents, |done| done.unwrap_or(0).saturating_add(1));
            repeats_done.matching(agents, |done| done < times)
        }
        (Repeat::Times(_), _) => AgentMask::NONE,
    }
}

/// Takes a pattern's later steps in order. Returns the agents that have a next step, and those that a check stopped.
fn move_on(turn: &mut DriveTurn, depth: usize, mut agents: AgentMask, protected: AgentMask) -> (AgentMask, AgentMask) {
    let (mut moved_on, mut stopped) = (AgentMask::NONE, AgentMask::NONE);
    let (plan, place) = (turn.plan, turn.state.declared.levels[depth].place);
    while let Some((mut group, mut step)) = turn.state.get(place).take_group(&mut agents) {
        while group.any() {
            step += 1;
            match plan.steps[StepId(step)] {
                Step::End => break,
                Step::Check { when, check } => {
                    let passing = turn.search_context().check(AnyStep::PatternStep(StepId(step)), (when, check), group);
                    (stopped, group) = (stopped | (group & !passing), passing);
                }
                Step::Set { when, writes } => {
                    let around = &turn.state.declared.scopes[..depth];
                    turn.evaluator.run_step((turn.drive, when, writes), group, around, turn.state.registers);
                }
                Step::Run(run) => {
                    let here = turn.search_context().available(None, AnyStep::PatternStep(StepId(step)), run, group);
                    turn.state.end_action(here);
                    turn.state.assign(place, here, Some(step));
                    if let Some(scope) = run.scope {
                        scopes::open(plan, &mut turn.state, depth, scope, here);
                        scopes::protect(plan, &mut turn.state, depth, scope, here & protected);
                    }
                    (moved_on, group) = (moved_on | here, group & !here);
                }
            }
        }
    }
    (moved_on, stopped)
}

/// FAILED, for a level.
fn level_failed(turn: &mut DriveTurn, depth: usize, mut agents: AgentMask) {
    while let Some((group, choice)) = turn.state.get(turn.state.declared.levels[depth].blame).take_group(&mut agents) {
        blame(turn, depth, ChoiceId(choice), group);
    }
    match depth.checked_sub(1) {
        _ if agents.is_empty() => {}
        None => turn.give_up(agents),
        Some(outer) => {
            while let Some((group, scope)) = turn.state.read_only().take_scope(outer, &mut agents) {
                step_failed(turn, outer, scope, group);
            }
        }
    }
}

fn blame(turn: &mut DriveTurn, depth: usize, choice: ChoiceId, agents: AgentMask) {
    if let (Ok(counter), true) = (turn.drive.levels[depth].counters.binary_search(&choice), agents.any()) {
        turn.state.count_failure(depth, agents, counter);
    }
    turn.state.rewind_level(depth, agents);
}
