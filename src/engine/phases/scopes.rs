//! Opening and entering a scope, and its clocks.
//!
//! A clock is kept as the tick on which it runs out. While its drive has lost control it is kept as the time that is
//! left, beyond any tick that could come. So no clock needs looking at on the ticks in between.

use super::cooldown;
use crate::engine::evaluate::Evaluator;
use crate::engine::storage::{AgentMask, DriveStateMut};
use crate::plan::Plan;
use crate::plan::ids::ScopeId;
use crate::plan::model::{AnyStep, STOPPED};

/// In a level that has none open. Only a forged saved world can lead to a level that has no room for one.
pub fn open(plan: &Plan, state: &mut DriveStateMut, depth: usize, scope: ScopeId, agents: AgentMask) {
    let Some(registers) = state.declared.scopes.get(depth) else { return };
    state.assign(registers.open, agents, Some(scope.0));
    if plan.scopes[scope].always_holds {
        state.raise(registers.always_holds, agents);
    }
}

/// If its step is uninterruptible, the open scope protects these agents from now on.
pub fn protect(plan: &Plan, state: &mut DriveStateMut, depth: usize, scope: ScopeId, agents: AgentMask) {
    let protects = state.declared.scopes.get(depth).and_then(|registers| registers.protects);
    if let Some(protects) = protects.filter(|_| plan.scopes[scope].uninterruptible) {
        state.raise(protects, agents);
    }
}

/// For agents whose drive is selected on this tick with this scope open.
#[inline]
pub fn run(evaluator: &mut Evaluator, state: &mut DriveStateMut, depth: usize, scope: ScopeId, agents: AgentMask) {
    let Some(registers) = state.declared.scopes.get(depth) else { return };
    let entering = agents & !*state.get(registers.entered);
    if entering.any() {
        enter(evaluator, state, depth, scope, entering);
    }
    if let Some((length, ready_at)) = registers.cooldown.zip(evaluator.context.plan.layout.steps_ready_at[scope]) {
        state.flags.steady &= !agents;
        cooldown::cool_step(state, agents, evaluator.context.tick, length, ready_at);
    }
}

fn enter(evaluator: &mut Evaluator, state: &mut DriveStateMut, depth: usize, id: ScopeId, agents: AgentMask) {
    let (plan, tick, block) = (evaluator.context.plan, evaluator.context.tick, state.block);
    let (scope, declared) = (&plan.scopes[id], &state.declared.scopes[depth]);
    state.flags.steady &= !agents;
    state.raise(declared.entered, agents);
    protect(plan, state, depth, id, agents);
    for (span, deadline) in
        [scope.lasts.zip(declared.done_at), scope.timeout.zip(declared.fails_at)].into_iter().flatten()
    {
        evaluator.ticks(span, agents, state.registers, |registers, agents, ticks| {
            registers[deadline].assign(block, agents, Some(tick.saturating_add(ticks.max(1))));
        });
    }
    if let Some((cooldown, length)) = scope.cooldown.as_ref().zip(declared.cooldown) {
        evaluator.ticks(cooldown.span, agents, state.registers, |registers, agents, ticks| {
            registers[length].assign(block, agents, Some(ticks));
        });
    }
    if let (Some(competence), AnyStep::Choice(choice)) = (scope.competence, scope.step)
        && let Some(last_entered) = plan.layout.last_entered[competence]
    {
        state.assign(last_entered, agents, Some(choice.0));
    }
}

/// Stops the clocks of the agents that were selected on the last tick and have not `won`, and starts the others' again.
#[inline]
pub fn stop_or_start_clocks(state: &mut DriveStateMut, won: AgentMask, running: AgentMask, tick: u64) {
    let (pausing, resuming) = (state.flags.selected & running & !won, won & !state.flags.selected);
    if state.declared.scopes.is_empty() || (pausing | resuming).is_empty() {
        return;
    }
    for clock in state.declared.scopes.iter().flat_map(|scope| [scope.done_at, scope.fails_at]).flatten() {
        let timed = state.get(clock).present();
        if (timed & (pausing | resuming)).any() {
            let clocks = state.get_mut(clock);
            clocks.update(timed & pausing, |ends| STOPPED.saturating_add(ends.unwrap_or(0).saturating_sub(tick)));
            clocks.update(timed & resuming, |left| tick + left.unwrap_or(0).saturating_sub(STOPPED));
        }
    }
}
