//! Phases 6.1 and 6.2: which drive wins, and with which action. It changes no agent's state.

use std::ops::Range;

use fearless_simd::dispatch;

use super::cooldown::{self, Readiness};
use crate::engine::evaluate::Evaluator;
use crate::engine::steps::{Search, SearchContext};
use crate::engine::storage::{AgentMask, BLOCK, DriveFlags, DriveState, Registers, kernels};
use crate::plan::ids::DriveId;
use crate::plan::model::{Arbiter, Layer};

/// How one drive fared. From `armed` on, each mask narrows the one before it.
#[derive(Clone, Debug)]
pub struct Entrant {
    pub drive: DriveId,
    pub readiness: Readiness,
    /// It is in an uninterruptible step.
    pub protected: AgentMask,
    /// A drive of lower priority is, and this one does not break in.
    pub barred: AgentMask,
    pub armed: AgentMask,
    /// It passes `only_if` too.
    pub allowed: AgentMask,
    /// It leads to an action too.
    pub leading: AgentMask,
    /// It is ready too, is not barred, and no drive of a higher priority has won.
    pub competing: AgentMask,
    /// It has a ticket if it needs one, and has not been beaten. Once its priority is settled, it has won.
    pub ahead: AgentMask,
    /// It has a ticket, or needs none.
    pub ticketed: AgentMask,
    /// Only with a slot: it would win but for a ticket or another's protection; and it has no ticket too.
    pub eager: AgentMask,
    pub asks: AgentMask,
    /// Its search looked at neither time nor luck, if it needed one.
    pub repeatable: AgentMask,
    /// Its part of the search's `found`. Agents that are active and steady have no way there.
    pub found: Range<usize>,
}

/// One block, as selection sees it.
pub struct Selection<'a, 'e> {
    pub evaluator: &'a mut Evaluator<'e>,
    pub flags: &'a [DriveFlags],
    pub registers: &'a Registers,
    pub running: AgentMask,
}

impl<'a> Selection<'a, '_> {
    /// Adds every drive of a layer to `entrants`, highest priority first. Returns the agents that no drive won.
    #[inline]
    pub fn run(&mut self, layer: &Layer, search: &mut Search, entrants: &mut Vec<Entrant>) -> AgentMask {
        let mut undecided = self.running;
        let mut protected_below = self.protected(layer.ranks.iter().flatten());
        for rank in &layer.ranks {
            let unbeaten = undecided;
            let (first, protected_here) = (entrants.len(), self.protected(rank));
            protected_below &= !protected_here;
            for &drive in rank {
                entrants.push(self.assess(drive, undecided, protected_below, search));
            }
            let rivals = &mut entrants[first..];
            if protected_here.any() {
                rivals.iter_mut().for_each(|entrant| entrant.ahead &= entrant.protected | !protected_here);
            }
            self.settle(rivals, &mut undecided);
            for entrant in &mut *rivals {
                self.find_winning_ways(entrant, search);
            }
            if !self.evaluator.context.plan.slots.is_empty() {
                self.judge_eagerness(rivals, unbeaten);
            }
        }
        undecided
    }

    /// A steady agent was not searched for, but needs its way if the drive has just taken control.
    #[inline(always)]
    fn find_winning_ways(&mut self, entrant: &mut Entrant, search: &mut Search) {
        let DriveFlags { steady, active, .. } = self.flags[entrant.drive];
        if (entrant.ahead & steady & !active).any() {
            let (drive, first) = (&self.evaluator.context.plan.drives[entrant.drive], search.ways.found.len());
            let state = self.state(entrant.drive);
            search.run(&mut SearchContext::new(drive, self.evaluator, state), entrant.ahead & !(steady & active));
            entrant.found = first..search.ways.found.len();
        }
    }

    /// Leaves at most one of them ahead for each agent, which is then no longer `undecided`.
    #[inline]
    fn settle(&mut self, rivals: &mut [Entrant], undecided: &mut AgentMask) {
        if rivals.len() > 1 && tied(rivals).any() {
            match self.evaluator.context.plan.drives[rivals[0].drive].arbiter {
                Arbiter::Ramp => self.settle_ramps(rivals),
                _ => self.settle_others(rivals),
            }
        }
        // What is still tied goes to the first in the file.
        for entrant in rivals {
            entrant.ahead &= *undecided;
            *undecided &= !entrant.ahead;
        }
    }

    /// For drives of one priority that has been settled. No higher one has won for the `unbeaten`.
    fn judge_eagerness(&mut self, rivals: &mut [Entrant], unbeaten: AgentMask) {
        for own in 0..rivals.len() {
            let state = self.state(rivals[own].drive);
            if state.declared.tickets.is_none() {
                continue;
            }
            let mut eager = rivals[own].leading & rivals[own].readiness.ready & unbeaten;
            for other in (0..rivals.len()).filter(|other| *other != own) {
                let contested = eager & rivals[other].ahead;
                if contested.any() {
                    let mut pair =
                        [own.min(other), own.max(other)].map(|it| Entrant { ahead: contested, ..rivals[it].clone() });
                    self.settle(&mut pair, &mut { contested });
                    eager &= !pair[usize::from(other > own)].ahead;
                }
            }
            (rivals[own].eager, rivals[own].asks) = (eager, eager & !state.ticket_holders());
        }
    }

    #[inline(always)]
    fn state(&self, drive: DriveId) -> DriveState<'a> {
        let declared = &self.evaluator.context.plan.layout.drives[drive];
        DriveState { flags: &self.flags[drive], declared, registers: self.registers, block: self.evaluator.block }
    }

    /// The agents for which one of these drives is in an uninterruptible step.
    #[inline(always)]
    fn protected<'d>(&self, drives: impl IntoIterator<Item = &'d DriveId>) -> AgentMask {
        if !self.evaluator.context.plan.layout.can_protect {
            return AgentMask::NONE;
        }
        drives.into_iter().fold(AgentMask::NONE, |all, drive| all | self.state(*drive).protected_from(0))
    }

    /// Finds the agents for which a drive is able to run, and their actions.
    #[inline(always)]
    fn assess(
        &mut self,
        id: DriveId,
        undecided: AgentMask,
        protected_below: AgentMask,
        search: &mut Search,
    ) -> Entrant {
        let (plan, state) = (self.evaluator.context.plan, self.state(id));
        let drive = &plan.drives[id];
        let readiness = cooldown::readiness(state, self.running, self.evaluator.context.tick);
        let (armed, protected) = (state.flags.armed & self.running, state.protected_from(0) & self.running);
        let allowed = self.evaluator.holds(drive.only_if, armed, self.registers) | (armed & protected);
        let first = search.ways.found.len();
        let (context, steady) = (&mut SearchContext::new(drive, self.evaluator, state), state.flags.steady);
        let leading = search.run(context, allowed & !steady) | (allowed & steady);
        let repeatable = if drive.watched.is_some() { leading & !context.fickle } else { AgentMask::NONE };
        let barred = if drive.breaks_in { AgentMask::NONE } else { protected_below };
        let (competing, found) = (leading & readiness.ready & undecided & !barred, first..search.ways.found.len());
        let ticketed = if drive.slot.is_some() { state.ticket_holders() | protected } else { AgentMask::ALL };
        let (ahead, eager, asks) = (competing & ticketed, AgentMask::NONE, AgentMask::NONE);
        Entrant {
            drive: id,
            protected,
            barred,
            armed,
            allowed,
            leading,
            competing,
            ahead,
            ticketed,
            eager,
            asks,
            readiness,
            repeatable,
            found,
        }
    }

    /// Rule 6.1.
    fn settle_ramps(&mut self, rivals: &mut [Entrant]) {
        let (context, block) = (self.evaluator.context, self.evaluator.block);
        let activations = |entrant: &Entrant| {
            let register = context.plan.layout.drives[entrant.drive].activation.filter(|_| entrant.ahead.any())?;
            Some(&self.registers[register].0[block])
        };
        dispatch!(context.level, simd => {
            // The usual case needs only one pass.
            if let [one, other] = rivals
                && let Some((ones, others)) = activations(one).zip(activations(other))
            {
                let (both, (lower, higher)) = (one.ahead & other.ahead, kernels::order(simd, ones, others));
                one.ahead &= !(both & lower);
                other.ahead &= !(both & higher);
                return;
            }
            let mut best = [0.0; BLOCK];
            for entrant in &*rivals {
                if let Some(activations) = activations(entrant) {
                    kernels::raise(simd, &mut best, activations, entrant.ahead);
                }
            }
            for entrant in &mut *rivals {
                if let Some(activations) = activations(entrant) {
                    entrant.ahead &= kernels::equal(simd, &best, activations);
                }
            }
        });
        if tied(rivals).is_empty() {
            return;
        }
        prefer(rivals, |drive| self.flags[drive].urgent);
        prefer(rivals, |drive| self.flags[drive].active);
        for lane in tied(rivals).lanes() {
            keep_lowest(rivals, lane, |drive| !self.evaluator.draw(lane, drive.0.into()));
        }
    }

    /// Rule 6.2.
    fn settle_others(&self, rivals: &mut [Entrant]) {
        let gave_up_at = |drive| self.state(drive).get(self.state(drive).declared.gave_up_at);
        if !self.evaluator.context.plan.slots.is_empty() {
            prefer(rivals, |drive| {
                let state = self.state(drive);
                let asked = state.declared.tickets.map_or(AgentMask::NONE, |it| state.get(it.asking).present());
                (state.ticket_holders() | asked) & !state.flags.active
            });
        }
        prefer(rivals, |drive| self.flags[drive].active);
        prefer(rivals, |drive| !gave_up_at(drive).present());
        let gave_up = rivals.iter().fold(AgentMask::NONE, |all, it| all | (it.ahead & gave_up_at(it.drive).present()));
        for lane in (tied(rivals) & gave_up).lanes() {
            keep_lowest(rivals, lane, |drive| gave_up_at(drive).get(lane).unwrap_or(0));
        }
    }
}

/// The agents for which more than one drive is ahead.
#[inline]
fn tied(rivals: &[Entrant]) -> AgentMask {
    let (mut once, mut twice) = (AgentMask::NONE, AgentMask::NONE);
    for entrant in rivals {
        twice |= once & entrant.ahead;
        once |= entrant.ahead;
    }
    twice
}

/// Where any drive that is ahead has the quality, those that lack it fall behind.
#[inline]
fn prefer(rivals: &mut [Entrant], quality: impl Fn(DriveId) -> AgentMask) {
    let anyone = rivals.iter().fold(AgentMask::NONE, |all, it| all | (it.ahead & quality(it.drive)));
    for entrant in rivals {
        entrant.ahead &= quality(entrant.drive) | !anyone;
    }
}

fn keep_lowest(rivals: &mut [Entrant], lane: usize, mut key: impl FnMut(DriveId) -> u64) {
    let winner = rivals.iter().filter(|it| it.ahead.has(lane)).map(|it| it.drive).min_by_key(|drive| key(*drive));
    for entrant in rivals.iter_mut().filter(|it| Some(it.drive) != winner) {
        entrant.ahead &= !AgentMask::only(lane);
    }
}
