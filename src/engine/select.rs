//! Step 6 of the tick rules: which drive runs, and with which action.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Verdict;
use super::drive::DriveLanes;
use super::kernels;
use super::lanes::{BLOCK, Lanes, each, has, lane};
use super::search::{Blame, Ground, Search, Way};
use super::shard::{Block, Column};
use super::step::Rules;
use super::truths::Truths;
use crate::plan::model::{Arbiter, IDLE, Target};

pub(super) struct Selection<'a> {
    pub rules: Rules<'a>,
    pub truths: &'a Truths,
    pub ids: &'a [u64; BLOCK],
    pub activations: &'a [Column<f64>],
    /// The block's number in its shard.
    pub number: usize,
    pub running: Lanes,
}

/// The drives of one priority.
#[derive(Debug, Default)]
pub(super) struct Contest {
    entrants: Vec<Entrant>,
}

#[derive(Debug)]
struct Entrant {
    drive: usize,
    /// Where it is still in the running.
    ahead: Lanes,
    able: Lanes,
    lacks_only_readiness: Lanes,
    ways: Range<usize>,
}

impl Selection<'_> {
    /// Returns the lanes that finish for want of anything to do, and those that take up another drive.
    pub fn run(
        &self,
        block: &mut Block,
        states: &mut [DriveLanes],
        behaviours: &mut [u16; BLOCK],
        search: &mut Search,
        contest: &mut Contest,
    ) -> (Lanes, Lanes) {
        let plan = self.rules.plan;
        let mut undecided = self.running;
        let mut waiting = 0;
        let mut switched = 0;
        for rank in &plan.ranks {
            search.ways.clear();
            contest.entrants.clear();
            for &drive in rank {
                contest.entrants.push(self.enter(drive, &mut states[drive], undecided, search));
            }
            if rank.len() > 1 && contest.tied() != 0 {
                match plan.drives[rank[0]].arbiter {
                    Arbiter::Ramp => self.settle_ramps(contest, states),
                    _ => settle_others(contest, states),
                }
            }
            let open = undecided;
            for entrant in &contest.entrants {
                let state = &mut states[entrant.drive];
                let won = entrant.ahead & undecided;
                undecided &= !won;
                waiting |= entrant.lacks_only_readiness;
                switched |= won & !state.selected;
                mark(state, won, Verdict::Selected);
                mark(state, entrant.able & !open, Verdict::LowerPriority);
                mark(state, entrant.able & open & !won, Verdict::Suppressed);
                self.lose_control(entrant, state, won);
                block.started |=
                    self.take_control(entrant.drive, state, won, &search.ways[entrant.ways.clone()], behaviours);
            }
        }

        let newly_idle = undecided & !block.idle;
        each(newly_idle).for_each(|index| behaviours[index] = IDLE);
        block.idle = undecided;
        block.changed = block.started | newly_idle;
        (if plan.stop_when_idle { undecided & !waiting } else { 0 }, switched)
    }

    #[inline(always)]
    fn enter(&self, number: usize, state: &mut DriveLanes, undecided: Lanes, search: &mut Search) -> Entrant {
        let drive = &self.rules.plan.drives[number];
        let armed = state.armed & self.running;
        if let Some(ready_at) = state.extras.as_mut().map(|extras| &mut extras.ready_at) {
            ready_at.clear(ready_at.matching(self.running, |ready| ready <= self.rules.tick));
        }
        let ready = !state.extras().ready_at.present() | (state.active & state.action.present());
        let allowed = armed & self.truths[drive.only_if];
        let first_way = search.ways.len();
        let leading = search.run(Ground { plan: self.rules.plan, drive, truths: self.truths }, state, allowed);

        state.verdict = [0; 3];
        mark(state, self.running & !armed, Verdict::NotArmed);
        mark(state, armed & !ready, Verdict::Waiting);
        mark(state, armed & ready & !allowed, Verdict::OnlyIfFalse);
        mark(state, allowed & ready & !leading, Verdict::NoAction);
        Entrant {
            drive: number,
            ahead: leading & ready & undecided,
            able: leading & ready,
            lacks_only_readiness: leading & !ready,
            ways: first_way..search.ways.len(),
        }
    }

    fn settle_ramps(&self, contest: &mut Contest, states: &[DriveLanes]) {
        dispatch!(self.rules.level, simd => {
            let mut best = [0.0; BLOCK];
            for entrant in contest.entrants.iter().filter(|entrant| entrant.ahead != 0) {
                kernels::raise(simd, &mut best, &self.activations[entrant.drive][self.number], entrant.ahead);
            }
            for entrant in contest.entrants.iter_mut().filter(|entrant| entrant.ahead != 0) {
                entrant.ahead &= kernels::equal(simd, &best, &self.activations[entrant.drive][self.number]);
            }
        });
        contest.prefer(|drive| states[drive].urgent);
        contest.prefer(|drive| states[drive].active);
        for index in each(contest.tied()) {
            let lot = mix(mix(self.rules.seed ^ self.ids[index]) ^ self.rules.tick);
            contest.keep_lowest(index, |drive| !mix(lot ^ drive as u64));
        }
    }

    #[inline]
    fn lose_control(&self, entrant: &Entrant, state: &mut DriveLanes, won: Lanes) {
        let drive = &self.rules.plan.drives[entrant.drive];
        if drive.arbiter != Arbiter::None {
            let losing = entrant.able & !won;
            state.losing_since.clear(!losing);
            state.losing_since.set(losing & !state.losing_since.present(), self.rules.tick);
        }
        let lost = state.active & self.running & !won & !entrant.lacks_only_readiness;
        if !drive.resume {
            state.rewind(lost);
        }
        if drive.arbiter == Arbiter::FlexibleLatch {
            state.disarm(lost & !self.truths[drive.hold_if]);
        }
    }

    /// Returns the lanes whose action starts.
    #[inline]
    fn take_control(
        &self,
        drive: usize,
        state: &mut DriveLanes,
        won: Lanes,
        ways: &[Way],
        behaviours: &mut [u16; BLOCK],
    ) -> Lanes {
        let mut started = 0;
        let is_bare_action = matches!(self.rules.plan.drives[drive].target, Target::Action(_));
        state.instant = 0;
        for way in ways.iter().filter(|way| way.lanes & won != 0) {
            let lanes = way.lanes & won;
            let starting = lanes & !state.action.matching(lanes & state.active, |current| current == way.behaviour);
            state.action.set(starting, way.behaviour);
            each(starting).for_each(|index| behaviours[index] = way.behaviour);
            started |= starting;
            if !is_bare_action {
                let extras = state.extras_mut();
                extras.place.assign(lanes, way.trail.place);
                if let Blame::Now(blame) = way.trail.blame {
                    extras.blame.assign(lanes, blame);
                }
            }
            if way.instant {
                state.instant |= lanes;
            }
        }
        let every = self.rules.waits[drive].every;
        state.action_started.set(started, self.rules.tick);
        if every > 1 || state.extras.is_some() {
            state.extras_mut().ready_at.assign(started, (every > 1).then(|| self.rules.tick.saturating_add(every)));
        }
        state.begun |= won;
        (state.active, state.selected) = (won, won);
        started
    }
}

/// What is still tied afterwards goes to the first in the file.
fn settle_others(contest: &mut Contest, states: &[DriveLanes]) {
    contest.prefer(|drive| states[drive].active);
    contest.prefer(|drive| !states[drive].extras().gave_up_at.present());
    let gave_up = contest
        .entrants
        .iter()
        .fold(0, |lanes, it| lanes | (it.ahead & states[it.drive].extras().gave_up_at.present()));
    for index in each(contest.tied() & gave_up) {
        contest.keep_lowest(index, |drive| states[drive].extras().gave_up_at.get(index).unwrap_or(0));
    }
}

impl Contest {
    /// The lanes where more than one drive is ahead.
    fn tied(&self) -> Lanes {
        self.entrants.iter().fold((0, 0), |(once, twice), it| (once | it.ahead, twice | (once & it.ahead))).1
    }

    /// Where any drive that is ahead has the quality, those that lack it fall behind.
    fn prefer(&mut self, quality: impl Fn(usize) -> Lanes) {
        let anyone = self.entrants.iter().fold(0, |lanes, it| lanes | (it.ahead & quality(it.drive)));
        self.entrants.iter_mut().for_each(|it| it.ahead &= quality(it.drive) | !anyone);
    }

    fn keep_lowest(&mut self, index: usize, key: impl Fn(usize) -> u64) {
        let winner =
            self.entrants.iter().filter(|it| has(it.ahead, index)).map(|it| it.drive).min_by_key(|drive| key(*drive));
        self.entrants.iter_mut().filter(|it| Some(it.drive) != winner).for_each(|it| it.ahead &= !lane(index));
    }
}

#[inline(always)]
fn mark(state: &mut DriveLanes, lanes: Lanes, verdict: Verdict) {
    for (bit, plane) in state.verdict.iter_mut().enumerate() {
        if verdict as usize >> bit & 1 == 1 {
            *plane |= lanes;
        }
    }
}

/// SplitMix64's first output for the state `x`.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
