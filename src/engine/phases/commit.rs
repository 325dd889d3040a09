//! Phases 6.3 to 6.5: writes down what selection decided.

use super::cooldown::{self, Readiness};
use super::scopes;
use super::select::Entrant;
use crate::engine::api::Verdict;
use crate::engine::evaluate::Evaluator;
use crate::engine::steps::{Change, Way, Ways};
use crate::engine::storage::{AgentMask, BLOCK, BlockFlags, DriveFlags, DriveStateMut, Registers};
use crate::plan::Plan;
use crate::plan::model::{Arbiter, Drive, FINISHED, IDLE, Target};

/// One block, as the commit sees it.
pub struct Commit<'a, 'e> {
    pub evaluator: &'a mut Evaluator<'e>,
    pub status: &'a mut BlockFlags,
    pub behaviours: &'a mut [u16; BLOCK],
    pub flags: &'a mut [DriveFlags],
    pub registers: &'a mut Registers,
    pub running: AgentMask,
}

impl Commit<'_, '_> {
    /// `idle` are the agents that no drive won. Returns those that took up another drive.
    #[inline]
    pub fn run(self, entrants: &[Entrant], ways: &Ways, idle: AgentMask) -> AgentMask {
        let Commit { evaluator, status, behaviours, flags, registers, running } = self;
        let (plan, tick, block) = (evaluator.context.plan, evaluator.context.tick, evaluator.block);
        let (mut switched, mut waiting) = (AgentMask::NONE, AgentMask::NONE);
        for entrant in entrants {
            let (drive, declared) = (&plan.drives[entrant.drive], &plan.layout.drives[entrant.drive]);
            let state = &mut DriveStateMut { flags: &mut flags[entrant.drive], declared, registers, block };
            let (won, lacks_only_readiness) = (entrant.ahead, entrant.leading & !entrant.readiness.ready);
            waiting |= lacks_only_readiness;
            switched |= won & !state.flags.selected;
            cooldown::forget_ended(state, entrant.readiness);
            state.flags.verdict = verdicts(entrant, running);
            if drive.arbiter != Arbiter::None {
                note_losing(state, entrant.leading & entrant.readiness.ready & !won, tick);
            }
            let lost = state.flags.active & running & !won & !lacks_only_readiness;
            lose_control(evaluator, state, drive, lost, entrant.protected);
            scopes::pause_or_resume(state, won, running, tick);

            let started = keep_actions(plan, state, ways, entrant, behaviours);
            if started.any() {
                state.get_mut(declared.action_started).set(started, tick);
                cooldown::start_every(evaluator, state, started, drive.every);
                status.started |= started;
            }
            if let Some((_, forget_at)) = declared.forgetting {
                state.clear(forget_at, won);
            }
            state.flags.begun |= won;
            (state.flags.active, state.flags.selected) = (won, won);
        }
        // Only now, so that nothing above sees what they write.
        for entrant in entrants.iter().filter(|_| !(plan.scopes.is_empty() && ways.sets.is_empty())) {
            let declared = &plan.layout.drives[entrant.drive];
            let state = &mut DriveStateMut { flags: &mut flags[entrant.drive], declared, registers, block };
            for (way, agents) in winning(ways, entrant) {
                run_way(evaluator, state, ways, way, agents);
            }
        }

        let newly_idle = idle & !status.idle;
        for lane in newly_idle.lanes() {
            behaviours[lane] = IDLE;
        }
        status.idle = idle;
        status.changed |= status.started | newly_idle;
        if plan.stop_when_idle {
            finish(status, behaviours, idle & !waiting);
        }
        switched
    }
}

/// The plan has ended for these agents.
#[inline]
pub fn finish(status: &mut BlockFlags, behaviours: &mut [u16; BLOCK], agents: AgentMask) {
    for lane in agents.lanes() {
        behaviours[lane] = FINISHED;
    }
    status.finished |= agents;
    status.changed |= agents;
}

/// The four bits of each agent's [`Verdict`].
#[inline(always)]
fn verdicts(entrant: &Entrant, running: AgentMask) -> [AgentMask; 4] {
    let Entrant { barred, armed, allowed, leading, competing, ahead, readiness: Readiness { ready, .. }, .. } =
        *entrant;
    let mut bits = [AgentMask::NONE; 4];
    for (verdict, agents) in [
        (Verdict::Selected, ahead),
        (Verdict::NotArmed, running & !armed),
        (Verdict::Waiting, armed & !ready),
        (Verdict::OnlyIfFalse, armed & ready & !allowed),
        (Verdict::NoAction, allowed & ready & !leading),
        (Verdict::LowerPriority, leading & ready & !competing & !barred),
        (Verdict::Suppressed, competing & !ahead),
        (Verdict::Uninterruptible, leading & ready & barred),
    ] {
        for (bit, mask) in bits.iter_mut().enumerate() {
            if verdict as usize >> bit & 1 == 1 {
                *mask |= agents;
            }
        }
    }
    bits
}

#[inline]
fn note_losing(state: &mut DriveStateMut, losing: AgentMask, tick: u64) {
    let register = state.declared.losing_since;
    if state.get(register).present() != losing {
        let since = state.get_mut(register);
        since.clear(!losing);
        since.set(losing & !since.present(), tick);
    }
}

/// Rule 6.3.
#[inline]
fn lose_control(
    evaluator: &mut Evaluator,
    state: &mut DriveStateMut,
    drive: &Drive,
    lost: AgentMask,
    protected: AgentMask,
) {
    if lost.is_empty() {
        return;
    }
    state.rewind(if drive.resume { lost & protected } else { lost });
    if drive.arbiter == Arbiter::FlexibleLatch {
        let holding = evaluator.holds(drive.hold_if, lost, state.registers);
        state.disarm(lost & !holding);
    }
}

/// A drive's ways, each with those of its agents for which the drive has won.
#[inline(always)]
fn winning<'w>(ways: &'w Ways, entrant: &Entrant) -> impl Iterator<Item = (&'w Way, AgentMask)> + use<'w> {
    let won = entrant.ahead;
    ways.found[entrant.found.clone()].iter().map(move |way| (way, way.agents & won)).filter(|(_, agents)| agents.any())
}

/// Rule 6.4: the winners keep the action and the way that were found. Returns those whose action starts.
#[inline(always)]
fn keep_actions(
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
        state.flags.instant = if plan.actions[only].instant { entrant.ahead } else { AgentMask::NONE };
        return start(
            state,
            entrant.ahead & !(state.flags.active & state.get(action).present()),
            drive.first_behaviour,
        );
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
    state.flags.instant = instant;
    started
}

/// Keeps each level's place, blame and scope. Returns those of `agents` for which that opened or closed a scope.
#[inline]
fn keep_levels(plan: &Plan, state: &mut DriveStateMut, ways: &Ways, way: &Way, agents: AgentMask) -> AgentMask {
    let mut changed = AgentMask::NONE;
    for (depth, (way, level)) in ways.levels(way).zip(&state.declared.levels).enumerate() {
        if let Change::To(place) = way.resume.place {
            state.assign(level.place, agents, place.map(|place| place.0));
        }
        if let Change::To(choice) = way.resume.entered_by {
            state.assign(level.entered_by, agents, choice.map(|choice| choice.0));
        }
        if let Change::To(choice) = way.resume.blame {
            state.assign(level.blame, agents, choice.map(|choice| choice.0));
        }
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

/// In the order of the way, its `set` steps run and its scopes are entered.
#[inline]
fn run_way(evaluator: &mut Evaluator, state: &mut DriveStateMut, ways: &Ways, way: &Way, agents: AgentMask) {
    for (depth, way) in ways.levels(way).enumerate() {
        if way.last_set.is_some() {
            for set in ways.sets_on(way) {
                let writing = evaluator.holds(set.when, agents, state.registers);
                evaluator.write(set.writes, writing, state.registers);
            }
        }
        if let Some(entry) = way.scope {
            scopes::run(evaluator, state, depth, entry.scope, agents);
        }
    }
}
