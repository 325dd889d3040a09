//! Phases 6.3 to 6.5: writes down what selection decided.

use super::context::TickContext;
use super::cooldown::{self, Readiness};
use super::select::Entrant;
use crate::engine::api::Verdict;
use crate::engine::steps::{Change, ConditionMasks, FoundAction};
use crate::engine::storage::{AgentMask, BLOCK, BlockFlags, BlockId, DriveFlags, DriveStateMut, Registers};
use crate::plan::model::{Arbiter, Drive, FINISHED, IDLE, Target};

/// One block, as the commit sees it.
pub struct Commit<'a> {
    pub context: &'a TickContext<'a>,
    pub conditions: &'a ConditionMasks,
    pub status: &'a mut BlockFlags,
    pub behaviours: &'a mut [u16; BLOCK],
    pub flags: &'a mut [DriveFlags],
    pub registers: &'a mut Registers,
    pub block: BlockId,
    pub running: AgentMask,
}

impl Commit<'_> {
    /// `idle` are the agents that no drive won. Returns those that took up another drive.
    #[inline]
    pub fn run(self, entrants: &[Entrant], found: &[FoundAction], idle: AgentMask) -> AgentMask {
        let Commit { context, conditions, status, behaviours, flags, registers, block, running } = self;
        let (mut switched, mut waiting) = (AgentMask::NONE, AgentMask::NONE);
        for entrant in entrants {
            let (drive, declared) = (&context.plan.drives[entrant.drive], &context.plan.layout.drives[entrant.drive]);
            let state = &mut DriveStateMut { flags: &mut flags[entrant.drive], declared, registers, block };
            let (won, lacks_only_readiness) = (entrant.ahead, entrant.leading & !entrant.readiness.ready);
            waiting |= lacks_only_readiness;
            switched |= won & !state.flags.selected;
            cooldown::forget_ended(state, entrant.readiness);
            state.flags.verdict = verdicts(entrant, running);
            if drive.arbiter != Arbiter::None {
                note_losing(state, entrant.leading & entrant.readiness.ready & !won, context.tick);
            }
            lose_control(state, drive, conditions, state.flags.active & running & !won & !lacks_only_readiness);

            let started = keep_actions(state, drive, won, &found[entrant.found.clone()], behaviours);
            if started.any() {
                state.get_mut(declared.action_started).set(started, context.tick);
                cooldown::start_every(state, started, context.tick, context.durations[entrant.drive].every);
                status.started |= started;
            }
            state.flags.begun |= won;
            (state.flags.active, state.flags.selected) = (won, won);
        }

        let newly_idle = idle & !status.idle;
        for lane in newly_idle.lanes() {
            behaviours[lane] = IDLE;
        }
        status.idle = idle;
        status.changed |= status.started | newly_idle;
        if context.plan.stop_when_idle {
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

/// The three bits of each agent's [`Verdict`].
#[inline(always)]
fn verdicts(entrant: &Entrant, running: AgentMask) -> [AgentMask; 3] {
    let Entrant { armed, allowed, leading, competing, ahead, readiness: Readiness { ready, .. }, .. } = *entrant;
    let mut bits = [AgentMask::NONE; 3];
    for (verdict, agents) in [
        (Verdict::Selected, ahead),
        (Verdict::NotArmed, running & !armed),
        (Verdict::Waiting, armed & !ready),
        (Verdict::OnlyIfFalse, armed & ready & !allowed),
        (Verdict::NoAction, allowed & ready & !leading),
        (Verdict::LowerPriority, leading & ready & !competing),
        (Verdict::Suppressed, competing & !ahead),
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
fn lose_control(state: &mut DriveStateMut, drive: &Drive, conditions: &ConditionMasks, lost: AgentMask) {
    if !drive.resume {
        state.rewind(lost);
    }
    if drive.arbiter == Arbiter::FlexibleLatch {
        state.disarm(lost & !conditions[drive.hold_if]);
    }
}

/// Rule 6.4: the winners keep the action, place and blame that were found. Returns those whose action starts.
#[inline]
fn keep_actions(
    state: &mut DriveStateMut,
    drive: &Drive,
    won: AgentMask,
    found: &[FoundAction],
    behaviours: &mut [u16; BLOCK],
) -> AgentMask {
    let (declared, mut started) = (state.declared, AgentMask::NONE);
    state.flags.instant = AgentMask::NONE;
    for found in found.iter().filter(|found| (found.agents & won).any()) {
        let agents = found.agents & won;
        let current = state.get(declared.action);
        let starting = agents & !current.matching(agents & state.flags.active, |it| it == found.behaviour);
        state.assign(declared.action, starting, Some(found.behaviour));
        for lane in starting.lanes() {
            behaviours[lane] = found.behaviour;
        }
        started |= starting;
        if found.instant {
            state.flags.instant |= agents;
        }
        if matches!(drive.target, Target::Action(_)) {
            continue;
        }
        state.assign(declared.place, agents, found.resume.place.map(|place| place.0));
        if let Change::To(choice) = found.resume.entered_by {
            state.assign(declared.entered_by, agents, choice.map(|choice| choice.0));
        }
        if let Change::To(counter) = found.resume.blame {
            state.assign(declared.blame, agents, counter);
        }
    }
    started
}
