//! Makes state that has come from another plan fit this one.
//!
//! A drive that keeps running has the same steps, but their keys may differ. An imported agent can be forged. Either
//! way, what is left afterwards is state that a save accepts.

use super::drive_state::DriveStateMut;
use super::ids::BlockId;
use super::mask::AgentMask;
use super::shard::Shard;
use crate::plan::Plan;
use crate::plan::expr::ValueKind;
use crate::plan::ids::{ChoiceId, LayerId};
use crate::plan::model::{Drive, Repeat, Scope, ScopeRegisters, Step, Verb};

pub fn tidy(shard: &mut Shard, block: BlockId, agents: AgentMask) {
    let (plan, status, drives) = (&shard.plan.plan, shard.blocks[block], shard.drives_of(block));
    for ((drive, declared), flags) in plan.drives.iter().zip(&plan.layout.drives).zip(&mut shard.drive_flags[drives]) {
        let state = &mut DriveStateMut { flags, declared, registers: &mut shard.registers, block };
        tidy_drive(drive, state, agents, status.finished);
        // A save does not tell the two apart.
        state.flags.selected &= state.flags.active | !status.paused;
        let mut open = state.flags.armed;
        for depth in 0..declared.levels.len() {
            tidy_level(plan, drive, state, depth, agents, open);
            open = state.read_only().in_scope(depth);
        }
        tidy_instant(plan, drive, state, agents);
    }
    shard.behaviours[block] = shard.work_out_decided(block, LayerId::MAIN);
    shard.note_idle(block, agents & status.paused);
}

fn tidy_drive(drive: &Drive, state: &mut DriveStateMut, agents: AgentMask, finished: AgentMask) {
    let (declared, unarmed) = (state.declared, agents & !state.flags.armed);
    state.flags.steady &= !agents;
    state.flags.begun &= !unarmed;
    state.flags.active &= !(unarmed | finished);
    let (action, has_started) = (state.get(declared.action), state.get(declared.action_started).present());
    let acting = action.matching(has_started & !unarmed, |it| drive.behaviours().contains(&usize::from(it)));
    state.registers.clear(&declared.cleared_by[Verb::EndAction as usize], state.block, agents & !acting);

    let overspent = state.get(declared.stickiness_spent).matching(agents, |spent| spent > drive.ramp.stickiness);
    state.assign(declared.stickiness_spent, overspent, Some(drive.ramp.stickiness));
}

/// The game does not report on an action that is instant in this plan, whatever it was when it started.
fn tidy_instant(plan: &Plan, drive: &Drive, state: &mut DriveStateMut, agents: AgentMask) {
    let action = |behaviour: u16| drive.actions.get(usize::from(behaviour.checked_sub(drive.first_behaviour)?));
    let is_instant = |behaviour| action(behaviour).is_some_and(|action| plan.actions[*action].instant);
    let mut instant = state.get(state.declared.action).matching(agents & state.flags.active, is_instant);
    for scope in &state.declared.scopes {
        let is_wait = |scope: u32| plan.scopes.get(scope as usize).is_some_and(|scope| scope.is_wait);
        instant &= !state.get(scope.open).matching(instant, is_wait);
    }
    state.flags.instant = (state.flags.instant & !agents) | instant;
}

/// `open` are the agents that have this level.
fn tidy_level(plan: &Plan, drive: &Drive, state: &mut DriveStateMut, depth: usize, agents: AgentMask, open: AgentMask) {
    let (level, counters, kept) = (&state.declared.levels[depth], &drive.levels[depth].counters, agents & open);
    state.registers.clear(&level.rewound, state.block, agents & !open);
    let no_place =
        state.get(level.place).matching(kept, |step| !matches!(plan.steps.get(step as usize), Some(Step::Run(_))));
    state.clear(level.place, no_place);
    let uncounted = state.get(level.blame).matching(kept, |step| counters.binary_search(&ChoiceId(step)).is_err());
    state.clear(level.blame, uncounted);

    let mut failing = AgentMask::NONE;
    for counts in &level.failures {
        let counted = state.get(*counts).matching(kept, |count| count > 0);
        state.clear(*counts, agents & !counted);
        failing |= counted;
    }
    if let Some(register) = level.failing {
        state.clear(register, agents);
        state.raise(register, failing);
    } else {
        state.flags.failing = (state.flags.failing & !agents) | failing;
        state.flags.counters_in_use = if state.flags.failing.any() { counters.len() as u16 } else { 0 };
    }

    let Some(declared) = state.declared.scopes.get(depth) else { return };
    let mut in_scope = kept & state.read_only().in_scope(depth);
    state.registers.clear(&declared.closed, state.block, agents & !in_scope);
    while let Some((group, scope)) = state.read_only().take_scope(depth, &mut in_scope) {
        tidy_scope(plan, &plan.scopes[scope], declared, state, group);
    }
}

fn tidy_scope(plan: &Plan, scope: &Scope, declared: &ScopeRegisters, state: &mut DriveStateMut, agents: AgentMask) {
    let entered = agents & *state.get(declared.entered);
    for (flag, raised) in [
        (Some(declared.always_holds), agents & AgentMask::all_if(scope.always_holds)),
        (declared.protects, entered & AgentMask::all_if(scope.uninterruptible)),
    ] {
        if let Some(flag) = flag {
            state.clear(flag, agents);
            state.raise(flag, raised);
        }
    }
    for (register, has_key) in [
        (declared.done_at, scope.lasts.is_some()),
        (declared.fails_at, scope.timeout.is_some()),
        (declared.cooldown, scope.cooldown.is_some()),
    ] {
        if let Some(register) = register.filter(|_| !has_key) {
            state.clear(register, agents);
        }
    }
    if let Some(repeats_done) = declared.repeats_done.filter(|_| !matches!(scope.repeat, Repeat::Times(2..))) {
        state.clear(repeats_done, agents);
    }
    for it in &declared.arguments {
        let is_passed =
            scope.arguments.iter().any(|own| own.name == it.name && (own.kind == ValueKind::Id) == it.is_id);
        let known = state.get(it.word).matching(entered, |word| it.is_id || plan.program.texts.knows(word));
        state.clear(it.word, agents & !(known & AgentMask::all_if(is_passed)));
    }
}
