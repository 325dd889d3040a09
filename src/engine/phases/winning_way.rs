//! Rule 6.4: what a winner keeps of the way that was found, and the steps that run on it.

use super::arguments::{self, Passing};
use super::scopes;
use super::select::Entrant;
use crate::engine::evaluate::Evaluator;
use crate::engine::steps::{Change, ResumePoint, Way, Ways};
use crate::engine::storage::{AgentMask, BLOCK, DriveStateMut};
use crate::plan::Plan;
use crate::plan::model::{Drive, Register, Target};

/// A drive's ways, each with those of its agents for which the drive has won.
#[inline(always)]
pub fn winning<'w>(ways: &'w Ways, entrant: &Entrant) -> impl Iterator<Item = (&'w Way, AgentMask)> + use<'w> {
    let won = entrant.ahead;
    ways.found[entrant.found.clone()].iter().map(move |way| (way, way.agents & won)).filter(|(_, agents)| agents.any())
}

/// The winners keep the action and the way that were found. Returns those whose action starts.
#[inline(always)]
pub fn keep_actions(
    plan: &Plan,
    state: &mut DriveStateMut,
    ways: &Ways,
    entrant: &Entrant,
    behaviours: &mut [u16; BLOCK],
) -> AgentMask {
    let (drive, action) = (&plan.drives[entrant.drive], state.declared.action);
    let mut start = |state: &mut DriveStateMut, agents: AgentMask, behaviour| {
        state.assign(action, agents, Some(behaviour));
        for lane in agents.lanes() {
            behaviours[lane] = behaviour;
        }
        agents
    };
    if let Target::Action(only) = drive.target {
        state.flags.instant |= entrant.ahead & AgentMask::all_if(plan.actions[only].instant);
        let going_on = state.flags.active & state.get(action).present();
        return start(state, entrant.ahead & !going_on, drive.first_behaviour);
    }
    let (mut started, mut instant) = (AgentMask::NONE, AgentMask::NONE);
    for (way, agents) in winning(ways, entrant) {
        let going_on = agents & state.flags.active & !keep_levels(plan, state, ways, way, agents);
        started |=
            start(state, agents & !state.get(action).matching(going_on, |it| it == way.behaviour), way.behaviour);
        if way.instant {
            instant |= agents;
        }
    }
    state.flags.instant |= instant;
    state.flags.steady &= !started;
    started
}

/// Keeps each level's place, blame and scope. Returns those of `agents` for which that opened or closed a scope.
#[inline]
fn keep_levels(plan: &Plan, state: &mut DriveStateMut, ways: &Ways, way: &Way, agents: AgentMask) -> AgentMask {
    let mut changed = AgentMask::NONE;
    for (depth, (way, level)) in ways.levels(way).zip(&state.declared.levels).enumerate() {
        let ResumePoint { place, entered_by, blame } = way.resume;
        keep(state, level.place, agents, place, |step| step.0);
        keep(state, level.entered_by, agents, entered_by, |choice| choice.0);
        keep(state, level.blame, agents, blame, |choice| choice.0);
        if way.scope.is_none_or(|entry| !entry.is_open) {
            let closing = agents & state.read_only().in_scope(depth);
            if closing.any() {
                state.close_scopes(depth, closing);
                changed |= closing;
            }
            if let Some(entry) = way.scope {
                scopes::open(plan, state, depth, entry.scope, agents);
                changed = agents;
            }
        }
    }
    changed
}

#[inline(always)]
fn keep<T>(
    state: &mut DriveStateMut,
    register: Register<u32>,
    agents: AgentMask,
    change: Change<T>,
    number: fn(T) -> u32,
) {
    if let Change::To(value) = change {
        state.flags.steady &= !state.registers[register].replace(state.block, agents, value.map(number));
    }
}

/// In the order of the way, its `set` and `emit` steps run, and its scopes are entered.
#[inline]
pub fn run_way(
    evaluator: &mut Evaluator,
    (drive, state): (&Drive, &mut DriveStateMut),
    ways: &Ways,
    (way, agents): (&Way, AgentMask),
    passing: &mut Passing,
) {
    for (depth, way) in ways.levels(way).enumerate() {
        if way.last_set.is_some() {
            state.flags.steady &= !agents;
            let around = &state.declared.scopes[..depth.min(state.declared.scopes.len())];
            for set in ways.sets_on(way) {
                evaluator.run_step((drive, set.when, set.writes), agents, around, state.registers);
            }
        }
        if let Some(entry) = way.scope {
            scopes::run(evaluator, state, depth, entry.scope, agents);
            let scope = &evaluator.context.plan.scopes[entry.scope];
            if !scope.arguments.is_empty() {
                arguments::pass(evaluator, state, (depth, scope), agents, passing);
            }
        }
    }
}
