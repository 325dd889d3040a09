//! The way to an action. Searching changes no state.

use std::collections::BTreeSet;

use super::happening::Happening;
use super::state::{DriveState, Level, Scope};
use super::tick::Tick;
use super::values::Site;
use super::version::StepId;
use crate::random_plan::{Act, Kind};

#[derive(Clone)]
pub struct Way {
    pub action: &'static str,
    /// One for each level, from the outside in.
    pub legs: Vec<Leg>,
    pub notes: Vec<Happening>,
}

/// The part of a way that lies in one level.
#[derive(Clone, Default)]
pub struct Leg {
    pub place: Option<StepId>,
    pub blame: Option<StepId>,
    /// The `set` and `emit` steps.
    pub effects: Vec<StepId>,
    /// The scoped step that it ends in, unless it ends in the action.
    pub into: Option<StepId>,
}

/// One level's search.
struct Search<'a> {
    tick: &'a Tick<'a>,
    level: &'a Level,
    /// The level's open scope, and those within that.
    scopes: &'a [Scope],
    visited: BTreeSet<usize>,
}

impl Way {
    fn noting(mut self, is_so: bool, happening: Happening) -> Way {
        self.notes.extend(is_so.then_some(happening));
        self
    }
}

impl Level {
    fn leg(&self) -> Leg {
        Leg { place: self.place, blame: self.blame, ..Leg::default() }
    }
}

impl Tick<'_> {
    pub fn way(&self, drive: usize, state: &DriveState) -> Option<Way> {
        let Some(protector) = self.version.protector(state) else {
            return self.search(self.plan.drives[drive].target, &state.root, &state.scopes);
        };
        let mut way = self.way_within(&state.scopes[protector..])?;
        let levels = [&state.root].into_iter().chain(state.scopes.iter().map(|scope| &scope.level));
        let straight =
            levels.zip(&state.scopes[..=protector]).map(|(level, it)| Leg { into: Some(it.step), ..level.leg() });
        way.legs.splice(..0, straight);
        Some(way)
    }

    /// Searches the level that the first of these scopes opened.
    pub fn way_within(&self, scopes: &[Scope]) -> Option<Way> {
        self.search(self.version.step(scopes[0].step).target().unwrap(), &scopes[0].level, &scopes[1..])
    }

    fn search(&self, target: &'static str, level: &Level, scopes: &[Scope]) -> Option<Way> {
        let mut search = Search { tick: self, level, scopes, visited: BTreeSet::new() };
        search.by_held_scope().or_else(|| search.by_place()).or_else(|| search.follow(target, Leg::default()))
    }
}

impl Search<'_> {
    fn is_open(&self, id: StepId) -> bool {
        self.scopes.first().is_some_and(|scope| scope.step == id)
    }

    fn by_held_scope(&mut self) -> Option<Way> {
        let id = self.scopes.first()?.step;
        let owner = self.tick.version.owner(id);
        if owner.kind != Kind::Competence || !self.tick.scope_holds(self.scopes) {
            return None;
        }
        if owner.choose == Some("always") {
            let way = self.follow(owner.name, self.level.leg())?;
            let is_another = way.legs[0].into != Some(id);
            return Some(way.noting(is_another, Happening::ChoseAgainAlways));
        }
        Some(self.take(id, self.level.leg())?.noting(!self.tick.when_passes(id), Happening::KeptToChoice))
    }

    fn by_place(&mut self) -> Option<Way> {
        let (id, leg) = (self.level.place?, self.level.leg());
        let next = (id.0, id.1 + 1);
        if self.tick.until_holds(id)
            && let Some(way) = self.pattern(next, leg.clone())
        {
            return Some(way.noting(true, Happening::WentOnPastUntil));
        }
        let is_optional = self.tick.version.step(id).optional == Some(true);
        self.take(id, leg.clone()).or_else(|| is_optional.then(|| self.pattern(next, leg))?)
    }

    fn follow(&mut self, target: &'static str, leg: Leg) -> Option<Way> {
        let Some(number) = self.tick.plan.definition(target) else {
            return Some(Way { action: target, legs: vec![leg], notes: vec![] });
        };
        let definition = &self.tick.plan.definitions[number];
        match definition.kind {
            _ if !self.visited.insert(number) => None,
            Kind::Pattern | Kind::Drive => self.pattern((number, 0), leg),
            Kind::Competence if self.tick.goal_holds(number) => None,
            Kind::Competence if definition.steps[0].weight.is_some() => self.draw(number, leg),
            Kind::Competence => (0..definition.steps.len()).find_map(|step| self.choose((number, step), leg.clone())),
        }
    }

    /// Goes through a step that has passed its tests.
    fn take(&mut self, id: StepId, leg: Leg) -> Option<Way> {
        let target = self.tick.version.step(id).target().unwrap();
        if !self.tick.is_scoped(id) {
            return self.follow(target, Leg { blame: self.tick.version.tries(id).map(|_| id).or(leg.blame), ..leg });
        }
        if self.tick.fail_if_holds(id) {
            return None;
        }
        let new = [Scope::new(id)];
        let mut way = self.tick.way_within(if self.is_open(id) { self.scopes } else { &new })?;
        way.legs.insert(0, Leg { into: Some(id), ..leg });
        Some(way)
    }

    fn pattern(&mut self, (pattern, first): StepId, mut leg: Leg) -> Option<Way> {
        let (mut was_cooling, mut was_optional) = (false, false);
        for (number, step) in self.tick.plan.definitions[pattern].steps.iter().enumerate().skip(first) {
            let id = (pattern, number);
            match step.act {
                Act::Check(_) if self.tick.check_fails(id) => return None,
                Act::Check(_) => {}
                Act::Set(_) | Act::Emit(_) => leg.effects.push(id),
                _ if !self.tick.is_available(id, self.is_open(id)) => was_cooling |= self.tick.is_cooling(id),
                _ => match self.take(id, Leg { place: Some(id), ..leg.clone() }) {
                    None if step.optional == Some(true) => was_optional = true,
                    way => {
                        let way = way?.noting(was_cooling, Happening::PassedOverCooling);
                        return Some(way.noting(was_optional, Happening::PassedOverOptional));
                    }
                },
            }
        }
        None
    }

    /// Tries one step of a competence.
    fn choose(&mut self, id: StepId, leg: Leg) -> Option<Way> {
        let count = self.level.counts.get(&id).copied().unwrap_or(0);
        let has_tries = self.tick.version.tries(id).is_none_or(|tries| count < tries);
        (has_tries && self.tick.is_available(id, self.is_open(id))).then(|| self.take(id, leg))?
    }

    fn draw(&mut self, competence: usize, leg: Leg) -> Option<Way> {
        let definition = &self.tick.plan.definitions[competence];
        let mut candidates = Vec::new();
        for (number, step) in definition.steps.iter().enumerate() {
            let id = (competence, number);
            let weight = f64::from(self.tick.value(step.weight.as_ref().unwrap(), Site::Step(id), "weight"));
            if weight > 0.0 {
                candidates.extend(self.choose(id, leg.clone()).map(|way| (number, weight.min(2f64.powi(128)), way)));
            }
        }
        let last = self.tick.mind.last_entered.get(&competence).filter(|_| definition.no_repeat == Some(true));
        let mut note = Happening::Drew;
        match candidates.iter().position(|candidate| Some(&candidate.0) == last) {
            Some(_) if candidates.len() == 1 => note = Happening::RepeatedTheOnlyStep,
            Some(index) => (_, note) = (candidates.remove(index), Happening::NoRepeat),
            None => {}
        }
        let fraction = (self.tick.draw(Site::Definition(competence), "weight", 0) >> 11) as f64 / 2f64.powi(53);
        let (mark, mut sum) = (fraction * candidates.iter().map(|candidate| candidate.1).sum::<f64>(), 0.0);
        let drawn = candidates.iter().find(|candidate| {
            sum += candidate.1;
            sum > mark
        });
        Some(drawn.or(candidates.last())?.2.clone().noting(true, note))
    }
}
