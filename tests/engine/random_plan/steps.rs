//! Draws patterns, competences and their steps.

use super::author::{ACTIONS, Author, is_competence};
use super::formulas::Allow;
use super::tree::{Act, Definition, Kind, Repeat, Step};

impl Author<'_> {
    /// Adds the pattern or competence of this name, in place of any that the plan had.
    pub fn define(&mut self, name: &'static str) {
        loop {
            self.plan.definitions.retain(|definition| definition.name != name);
            let definition = self.definition(if is_competence(name) { Kind::Competence } else { Kind::Pattern }, name);
            self.plan.definitions.insert(0, definition);
            if self.plan.nests_well() {
                return;
            }
        }
    }

    pub fn definition(&mut self, kind: Kind, name: &'static str) -> Definition {
        let mut definition = Definition { kind, name, goal: None, choose: None, no_repeat: None, steps: vec![] };
        if kind == Kind::Competence {
            self.competence(&mut definition);
        } else {
            self.pattern(&mut definition);
        }
        let next = self.later_than(name).first().copied().filter(|_| self.is_tower && self.chance(90));
        if let Some((next, step)) = next.zip(definition.steps.iter_mut().find(|step| step.target().is_some())) {
            step.act = Act::Do(next);
            step.repeat = step.repeat.or(self.maybe(70, Self::repeat));
        }
        definition
    }

    fn competence(&mut self, competence: &mut Definition) {
        competence.goal = self.maybe(25, |it| if it.rich(90) { it.seldom() } else { it.condition() });
        let has_weights = self.rich(35);
        if has_weights {
            competence.no_repeat = self.maybe(60, |it| it.chance(85));
        } else {
            competence.choose = self.maybe_rich(40, |it| it.pick(&["always", "once"]));
        }
        for _ in 0..self.rng.u32(1..=4).max(2 * u32::from(has_weights)) {
            let mut step = self.running_step(competence.name, true);
            step.tries = self.maybe(if self.plan.richness == 0 { 50 } else { 35 }, |it| it.rng.u32(1..=2));
            step.when = self.maybe(55, |it| if it.rich(50) { it.often() } else { it.condition() });
            // `choose` makes a difference only while a pattern is in progress.
            let patterns = self.later_than(competence.name).into_iter().filter(|name| !is_competence(name));
            let pattern = self.rng.choice(patterns.collect::<Vec<_>>());
            if let Some(pattern) = pattern.filter(|_| competence.choose.is_some() && self.chance(50)) {
                step.act = Act::Do(pattern);
            }
            step.weight = has_weights.then(|| self.amount());
            competence.steps.push(step);
        }
    }

    fn pattern(&mut self, pattern: &mut Definition) {
        // These two need all of a pattern's steps to agree, which chance alone would seldom bring about.
        let (has_goal, is_unbroken) = (self.rich(15), self.rich(12));
        let count = self.rng.usize(1..=4) + usize::from(self.rich(40));
        for number in 1..=count {
            let is_last = number == count;
            let must_run = is_last && pattern.steps.iter().all(|step| step.target().is_none());
            let mut step = if !must_run && self.has_memory() && self.rich(22) {
                Step::new(Act::Set(self.writes()))
            } else if !must_run && self.broad(22) {
                Step { with: self.maybe(60, Self::arguments), ..Step::new(Act::Emit(self.message())) }
            } else if !must_run && self.chance(if is_last || self.plan.richness > 0 { 15 } else { 35 }) {
                Step::new(Act::Check(if self.rich(80) { self.often() } else { self.truth(1, Allow::CHANCE) }))
            } else {
                let may_nest = is_last || self.rich(100);
                let mut step = self.running_step(pattern.name, may_nest);
                step.optional = self.maybe_rich(15, |it| it.chance(85));
                step.until = step.until.or(has_goal.then(|| self.condition()));
                step.interruptible = step.interruptible.or(is_unbroken.then_some(false));
                step
            };
            step.when = self.maybe_rich(22, |it| if it.chance(50) { it.often() } else { it.condition() });
            pattern.steps.push(step);
        }
    }

    /// A loop through a scoped step is an error, so steps mostly name what comes later in the list.
    fn later_than(&self, name: &str) -> Vec<&'static str> {
        self.definitions[self.definitions.iter().position(|it| *it == name).map_or(0, |at| at + 1)..].to_vec()
    }

    fn running_step(&mut self, owner: &str, may_nest: bool) -> Step {
        let may_loop = !self.rich(85);
        let inner = if may_loop { self.definitions.clone() } else { self.later_than(owner) };
        let act = match self.rng.choice(inner).filter(|_| may_nest && self.chance(if self.is_tower { 15 } else { 50 }))
        {
            Some(name) if may_loop => return Step::new(Act::Do(name)),
            Some(name) => Act::Do(name),
            None if self.rich(15) => Act::Wait(self.duration()),
            None if self.rich(5) => Act::Do("wait"),
            None => Act::Do(self.pick(&ACTIONS)),
        };
        let with = self.maybe_broad(if matches!(act, Act::Wait(_)) { 0 } else { 45 }, Self::arguments);
        Step { with, ..if self.chance(30) { Step::new(act) } else { self.with_keys(act) } }
    }

    pub fn with_keys(&mut self, act: Act) -> Step {
        Step {
            until: self.maybe_rich(22, Self::seldom),
            length: self.maybe_rich(22, Self::duration).filter(|_| !matches!(act, Act::Wait(_))),
            fail_if: self.maybe_rich(18, Self::seldom),
            timeout: self.maybe_rich(15, Self::duration),
            repeat: self.maybe_rich(25, Self::repeat),
            cooldown: self.maybe_rich(22, Self::duration),
            interruptible: self.maybe_rich(20, |it| it.chance(15)),
            ..Step::new(act)
        }
    }

    fn repeat(&mut self) -> Repeat {
        if self.chance(65) { Repeat::Times(self.rng.u32(1..=3)) } else { Repeat::Forever(self.chance(65)) }
    }
}
