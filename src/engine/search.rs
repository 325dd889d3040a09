//! The way from a drive, through competences and patterns, to an action.
//!
//! Lanes that take the same way take it together, so a block costs one walk, not 64.

use std::ops::Range;

use super::drive::DriveLanes;
use super::lanes::Lanes;
use super::truths::Truths;
use crate::plan::Plan;
use crate::plan::model::{Drive, Step, Target};

/// Where some lanes ended up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Way {
    pub lanes: Lanes,
    pub behaviour: u16,
    pub instant: bool,
    pub trail: Trail,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Trail {
    pub place: Option<u32>,
    pub blame: Blame,
}

const FRESH: Trail = Trail { place: None, blame: Blame::Now(None) };

#[derive(Clone, Copy, Debug)]
pub(super) enum Blame {
    Unchanged,
    Now(Option<u16>),
}

/// A competence being tried. Competences can chain thousands deep, so these stack up on the heap.
#[derive(Debug)]
struct Fork {
    lanes: Lanes,
    choices: Range<u32>,
    trail: Trail,
}

#[derive(Debug, Default)]
pub(super) struct Search {
    /// What has been found since the caller last cleared it.
    pub ways: Vec<Way>,
    forks: Vec<Fork>,
    /// By competence: the lanes that this search has taken into it.
    entered: Vec<Lanes>,
    to_reset: Vec<u32>,
    found: Lanes,
}

#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub plan: &'a Plan,
    pub drive: &'a Drive,
    pub truths: &'a Truths,
}

impl Search {
    /// Returns those of `lanes` that lead to an action, and adds their ways.
    #[inline(always)]
    pub fn run(&mut self, ground: Ground, state: &DriveLanes, lanes: Lanes) -> Lanes {
        match ground.drive.target {
            _ if lanes == 0 => 0,
            Target::Action(action) => {
                let instant = ground.plan.actions[action as usize].instant;
                self.ways.push(Way { lanes, behaviour: ground.drive.first_behaviour, instant, trail: FRESH });
                lanes
            }
            _ => self.walk(ground, state, lanes),
        }
    }

    fn walk(&mut self, ground: Ground, state: &DriveLanes, lanes: Lanes) -> Lanes {
        self.found = 0;
        self.entered.resize(ground.plan.competences.len(), 0);
        let mut placed = lanes;
        while let Some((group, place)) = state.extras().place.take_group(&mut placed) {
            if let Step::Do(target) = ground.plan.steps[place as usize] {
                self.explore(ground, state, target, group, Trail { place: Some(place), blame: Blame::Unchanged });
            }
        }
        self.explore(ground, state, ground.drive.target, lanes & !self.found, FRESH);
        for competence in self.to_reset.drain(..) {
            self.entered[competence as usize] = 0;
        }
        self.found
    }

    fn explore(&mut self, ground: Ground, state: &DriveLanes, target: Target, lanes: Lanes, trail: Trail) {
        self.descend(ground, target, lanes, trail);
        while let Some(fork) = self.forks.last_mut() {
            let seeking = fork.lanes & !self.found;
            let Some(number) = fork.choices.next().filter(|_| seeking != 0) else {
                self.forks.pop();
                continue;
            };
            let choice = &ground.plan.choices[number as usize];
            let mut lanes = seeking & ground.truths[choice.when];
            let mut trail = fork.trail;
            if let Some(tries) = choice.tries.filter(|_| lanes != 0)
                && let Ok(counter) = ground.drive.counters.binary_search(&number)
            {
                lanes &= !state
                    .extras()
                    .failures
                    .get(counter)
                    .map_or(0, |counts| counts.matching(lanes, |count| count >= tries));
                trail.blame = Blame::Now(Some(counter as u16));
            }
            self.descend(ground, choice.target, lanes, trail);
        }
    }

    /// Goes as far as an action or a competence.
    fn descend(&mut self, ground: Ground, mut target: Target, mut lanes: Lanes, mut trail: Trail) {
        while lanes != 0 {
            match target {
                Target::Action(action) => return self.arrive(ground, action, lanes, trail),
                Target::Competence(number) => {
                    let competence = &ground.plan.competences[number as usize];
                    lanes &= !ground.truths[competence.goal] & !self.entered[number as usize];
                    self.entered[number as usize] |= lanes;
                    self.to_reset.push(number);
                    return self.forks.push(Fork { lanes, choices: competence.choices.clone(), trail });
                }
                Target::Pattern(number) => {
                    let (place, passed) = pass_checks(ground, ground.plan.patterns[number as usize], lanes);
                    let Step::Do(next) = ground.plan.steps[place as usize] else { return };
                    (target, lanes, trail.place) = (next, passed, Some(place));
                }
            }
        }
    }

    #[inline]
    fn arrive(&mut self, ground: Ground, action: u32, lanes: Lanes, trail: Trail) {
        // Only a forged saved world can hold a place that leads outside its drive.
        if let Ok(offset) = ground.drive.actions.binary_search(&action) {
            let behaviour = ground.drive.first_behaviour + offset as u16;
            self.ways.push(Way { lanes, behaviour, instant: ground.plan.actions[action as usize].instant, trail });
            self.found |= lanes;
        }
    }
}

/// The first step from `place` on that is not a check, and the lanes that get there.
pub(super) fn pass_checks(ground: Ground, mut place: u32, mut lanes: Lanes) -> (u32, Lanes) {
    while let Step::Check(condition) = ground.plan.steps[place as usize] {
        lanes &= ground.truths[condition];
        place += 1;
    }
    (place, lanes)
}
