//! Phases 6.1 and 6.2: which drive wins, and with which action. It changes no agent's state.

use std::ops::Range;

use fearless_simd::dispatch;

use super::context::TickContext;
use super::cooldown::{self, Readiness};
use crate::engine::steps::{ConditionMasks, Search, SearchContext};
use crate::engine::storage::{AgentMask, BLOCK, BlockId, DriveFlags, DriveState, Registers, kernels};
use crate::plan::ids::DriveId;
use crate::plan::model::Arbiter;

/// How one drive fared. From `armed` on, each mask narrows the one before it.
#[derive(Debug)]
pub struct Entrant {
    pub drive: DriveId,
    pub readiness: Readiness,
    pub armed: AgentMask,
    /// It passes `only_if` too.
    pub allowed: AgentMask,
    /// It leads to an action too.
    pub leading: AgentMask,
    /// It is ready too, and no drive of a higher priority has won.
    pub competing: AgentMask,
    /// It has not been beaten. Once its priority is settled, it has won.
    pub ahead: AgentMask,
    /// Its part of the search's `found`.
    pub found: Range<usize>,
}

/// One block, as selection sees it.
pub struct Selection<'a> {
    pub context: &'a TickContext<'a>,
    pub conditions: &'a ConditionMasks,
    pub ids: &'a [u64; BLOCK],
    pub flags: &'a [DriveFlags],
    pub registers: &'a Registers,
    pub block: BlockId,
    pub running: AgentMask,
}

impl Selection<'_> {
    /// Fills `entrants` with every drive, highest priority first. Returns the agents that no drive won.
    #[inline]
    pub fn run(&self, search: &mut Search, entrants: &mut Vec<Entrant>) -> AgentMask {
        let plan = self.context.plan;
        let mut undecided = self.running;
        search.found.clear();
        entrants.clear();
        for rank in &plan.ranks {
            let first = entrants.len();
            for &drive in rank {
                entrants.push(self.assess(drive, undecided, search));
            }
            let rivals = &mut entrants[first..];
            if rivals.len() > 1 && tied(rivals).any() {
                match plan.drives[rank[0]].arbiter {
                    Arbiter::Ramp => self.settle_ramps(rivals),
                    _ => self.settle_others(rivals),
                }
            }
            // What is still tied goes to the first in the file.
            for entrant in rivals {
                entrant.ahead &= undecided;
                undecided &= !entrant.ahead;
            }
        }
        undecided
    }

    #[inline(always)]
    fn state(&self, drive: DriveId) -> DriveState<'_> {
        let declared = &self.context.plan.layout.drives[drive];
        DriveState { flags: &self.flags[drive], declared, registers: self.registers, block: self.block }
    }

    /// Finds the agents for which a drive is able to run, and their actions.
    #[inline(always)]
    fn assess(&self, id: DriveId, undecided: AgentMask, search: &mut Search) -> Entrant {
        let (plan, state) = (self.context.plan, self.state(id));
        let drive = &plan.drives[id];
        let readiness = cooldown::readiness(state, self.running, self.context.tick);
        let armed = state.flags.armed & self.running;
        let allowed = armed & self.conditions[drive.only_if];
        let first = search.found.len();
        let leading = search.run(&SearchContext { plan, drive, conditions: self.conditions, state }, allowed);
        let (competing, found) = (leading & readiness.ready & undecided, first..search.found.len());
        Entrant { drive: id, armed, allowed, leading, competing, ahead: competing, readiness, found }
    }

    /// Rule 6.1.
    fn settle_ramps(&self, rivals: &mut [Entrant]) {
        let activations = |entrant: &Entrant| {
            let register = self.context.plan.layout.drives[entrant.drive].activation.filter(|_| entrant.ahead.any())?;
            Some(&self.registers[register].0[self.block])
        };
        dispatch!(self.context.level, simd => {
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
        prefer(rivals, |drive| self.flags[drive].urgent);
        prefer(rivals, |drive| self.flags[drive].active);
        for lane in tied(rivals).lanes() {
            let lot = mix(mix(self.context.seed ^ self.ids[lane]) ^ self.context.tick);
            keep_lowest(rivals, lane, |drive| !mix(lot ^ u64::from(drive.0)));
        }
    }

    /// Rule 6.2.
    fn settle_others(&self, rivals: &mut [Entrant]) {
        let gave_up_at = |drive| self.state(drive).get(self.state(drive).declared.gave_up_at);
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

fn keep_lowest(rivals: &mut [Entrant], lane: usize, key: impl Fn(DriveId) -> u64) {
    let winner = rivals.iter().filter(|it| it.ahead.has(lane)).map(|it| it.drive).min_by_key(|drive| key(*drive));
    for entrant in rivals.iter_mut().filter(|it| Some(it.drive) != winner) {
        entrant.ahead &= !AgentMask::only(lane);
    }
}

/// SplitMix64's first output for the state `x`.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
