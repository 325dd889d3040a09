//! Phases 6.3 to 6.5: writes down what selection decided.

use super::arguments::Passing;
use super::cooldown::{self, Readiness};
use super::scopes;
use super::select::Entrant;
use super::winning_way::{keep_actions, run_way, winning};
use crate::engine::api::Verdict;
use crate::engine::evaluate::Evaluator;
use crate::engine::steps::Ways;
use crate::engine::storage::{AgentMask, BLOCK, BlockFlags, DriveFlags, DriveStateMut, LayerFlags, Registers};
use crate::plan::ids::LayerId;
use crate::plan::model::{Arbiter, Drive, FINISHED, IDLE, Target};

/// One block, as the commit sees it.
pub struct Commit<'a, 'e> {
    pub evaluator: &'a mut Evaluator<'e>,
    pub status: &'a mut BlockFlags,
    pub flags: &'a mut [DriveFlags],
    pub registers: &'a mut Registers,
    pub running: AgentMask,
}

impl Commit<'_, '_> {
    /// All but the steps, for one layer. `idle` are the agents that no drive won. Returns those that took up another drive.
    #[inline]
    pub fn settle(
        self,
        (layer, entrants): (LayerId, &[Entrant]),
        ways: &Ways,
        idle: AgentMask,
        behaviours: &mut [u16; BLOCK],
    ) -> AgentMask {
        let Commit { evaluator, status, flags, registers, running } = self;
        let (plan, tick, block, paused) =
            (evaluator.context.plan, evaluator.context.tick, evaluator.block, status.paused);
        let (mut switched, mut waiting) = (AgentMask::NONE, AgentMask::NONE);
        let mut decided = LayerFlags::read(plan, layer, status, registers, block);
        for entrant in entrants {
            let (drive, declared) = (&plan.drives[entrant.drive], &plan.layout.drives[entrant.drive]);
            let state = &mut DriveStateMut { flags: &mut flags[entrant.drive], declared, registers, block };
            let (won, lacks_only_readiness) =
                (entrant.ahead, entrant.leading & entrant.ticketed & !entrant.readiness.ready);
            waiting |= entrant.leading;
            cooldown::forget_ended(state, entrant.readiness, tick);
            // A steady agent's flags and action are as the last commit left them.
            let mut news =
                (entrant.leading & !state.flags.steady) | (state.flags.selected & !paused & !entrant.leading);
            for (bit, new) in state.flags.verdict.iter_mut().zip(verdicts(entrant, running)) {
                let new = (*bit & paused) | new;
                news.0 |= std::mem::replace(bit, new).0 ^ new.0;
            }
            if news.is_empty() && declared.forgetting.is_none() {
                continue;
            }
            switched |= won & !state.flags.selected;
            if drive.arbiter != Arbiter::None {
                note_losing(state, entrant.leading & entrant.readiness.ready & !won, tick);
            }
            let kept_control = (won & state.flags.active) | !(won | state.flags.active);
            let lost = state.flags.active & running & !won & !lacks_only_readiness;
            lose_control(evaluator, state, drive, lost, entrant.protected);
            scopes::stop_or_start_clocks(state, won, running, tick);

            state.flags.instant &= paused;
            let has_no_way = AgentMask::all_if(matches!(drive.target, Target::Action(_)));
            state.flags.steady = entrant.repeatable & (kept_control | has_no_way);
            let started = keep_actions(plan, state, ways, entrant, behaviours);
            start(evaluator, state, drive, started);
            decided.started |= started;
            if let Some((_, forget_at)) = declared.forgetting {
                state.clear(forget_at, won);
            }
            state.flags.begun |= won;
            state.flags.active = (state.flags.active & paused) | won;
            state.flags.selected = state.flags.active;
        }

        let newly_idle = idle & !decided.idle;
        for lane in newly_idle.lanes() {
            behaviours[lane] = IDLE;
        }
        decided.idle = (decided.idle & paused) | idle;
        decided.changed |= decided.started | newly_idle;
        decided.write(plan, layer, status, registers, block);
        if plan.stop_when_idle && layer == LayerId::MAIN {
            finish(status, behaviours, idle & !waiting);
        }
        switched
    }

    /// The winners' steps run, once every layer has selected, so that no selection sees what they write.
    #[inline]
    pub fn run_steps(self, entrants: &[Entrant], ways: &Ways) {
        let Commit { evaluator, status, flags, registers, .. } = self;
        let (plan, block) = (evaluator.context.plan, evaluator.block);
        if plan.scopes.is_empty() && ways.sets.is_empty() {
            return;
        }
        for entrant in entrants {
            let (drive, declared) = (&plan.drives[entrant.drive], &plan.layout.drives[entrant.drive]);
            let state = &mut DriveStateMut { flags: &mut flags[entrant.drive], declared, registers, block };
            let mut passing = Passing::default();
            for (way, agents) in winning(ways, entrant) {
                run_way(evaluator, (drive, state), ways, (way, agents), &mut passing);
            }
            if (passing.filled | passing.retargeted).any() {
                let mut decided = LayerFlags::read(plan, drive.layer, status, state.registers, block);
                start(evaluator, state, drive, passing.retargeted & !decided.started);
                decided.started |= passing.retargeted;
                decided.changed |= passing.retargeted | passing.filled;
                decided.write(plan, drive.layer, status, registers, block);
            }
        }
    }
}

#[inline(always)]
fn start(evaluator: &mut Evaluator, state: &mut DriveStateMut, drive: &Drive, agents: AgentMask) {
    if agents.any() {
        state.get_mut(state.declared.action_started).set(agents, evaluator.context.tick);
        cooldown::start_every(evaluator, state, agents, drive.every);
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
    let Entrant { barred, armed, allowed, leading, competing, ahead, asks, readiness: Readiness { ready, .. }, .. } =
        *entrant;
    let mut bits = [AgentMask::NONE; 4];
    let mut give = |verdict: Verdict, agents| {
        for (bit, mask) in bits.iter_mut().enumerate() {
            *mask |= agents & AgentMask::all_if(verdict as usize >> bit & 1 == 1);
        }
    };
    give(Verdict::Selected, ahead);
    give(Verdict::NotArmed, running & !armed);
    give(Verdict::Waiting, armed & !ready);
    give(Verdict::OnlyIfFalse, armed & ready & !allowed);
    give(Verdict::NoAction, allowed & ready & !leading);
    give(Verdict::LowerPriority, leading & ready & !competing & !barred);
    give(Verdict::Suppressed, competing & !ahead & !asks);
    give(Verdict::Uninterruptible, leading & ready & barred & !asks);
    give(Verdict::NoTicket, asks & !ahead);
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
