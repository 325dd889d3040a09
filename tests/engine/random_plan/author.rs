//! Draws a whole plan.

use fastrand::Rng;

use super::document::Document;
use super::expr::Expr;
use super::formulas::Allow;
use super::split::split;
use super::tree::{Plan, Role, Rule, Sense};

pub(super) const ACTIONS: [&str; 4] = ["a0", "a1", "a2", "a3"];
pub(super) const DRIVES: [&str; 6] = ["d0", "d1", "d2", "d3", "d4", "d5"];
const COMPETENCES: [&str; 5] = ["c0", "c1", "c2", "c3", "c4"];
const PATTERNS: [&str; 5] = ["p0", "p1", "p2", "p3", "p4"];
/// A competence's or pattern's kind goes by its first letter.
pub(super) fn is_competence(name: &str) -> bool {
    name.starts_with('c')
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    /// Only what a save of format 1 can hold.
    Plain,
    /// With time, memory, chance, nesting and reuse.
    Solo,
    /// Also with ids, arguments, messages, layers, world senses and slots.
    Full,
}

pub(super) struct Author<'a> {
    pub rng: &'a mut Rng,
    pub plan: Plan,
    /// These are settled first, so that anything can name them.
    pub drives: Vec<&'static str>,
    pub definitions: Vec<&'static str>,
    /// Each definition then leads to the next, with little in the way, so that the deepest scopes get to run.
    pub is_tower: bool,
}

pub fn random_plan(name: &str, language: Language, rng: &mut Rng) -> Plan {
    // Few plans use everything, since an engine may take a shorter way for what a plan leaves out.
    let richness = if language == Language::Plain { 0 } else { rng.choice([10, 40, 70, 100, 100, 100]).unwrap() };
    let breadth = if language == Language::Full { rng.choice([25, 60, 100, 100]).unwrap() } else { 0 };
    loop {
        let plan = Plan { name: name.to_owned(), richness, breadth, ..Plan::default() };
        let mut author = Author { rng, plan, drives: vec![], definitions: vec![], is_tower: false };
        author.draw();
        if let Some(plan) = author.finish() {
            return plan;
        }
    }
}

impl Author<'_> {
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// The chance of something that a plain plan cannot have.
    pub fn rich(&mut self, percent: u32) -> bool {
        self.rng.u32(..10_000) < percent * self.plan.richness
    }

    /// The chance of something that only a full plan can have.
    pub fn broad(&mut self, percent: u32) -> bool {
        self.plan.breadth > 0 && self.rng.u32(..10_000) < percent * self.plan.breadth
    }

    pub fn maybe_broad<T>(&mut self, percent: u32, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.broad(percent).then(|| draw(self))
    }

    pub fn maybe<T>(&mut self, percent: u32, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.chance(percent).then(|| draw(self))
    }

    pub fn maybe_rich<T>(&mut self, percent: u32, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.rich(percent).then(|| draw(self))
    }

    pub fn three_of(&mut self, mut values: [&'static str; 4]) -> Vec<&'static str> {
        self.rng.shuffle(&mut values);
        values[..3].to_vec()
    }

    fn draw(&mut self) {
        self.names();
        self.senses();
        self.ids();
        self.world_senses();
        self.defines();
        self.plan.goal = self.maybe(20, |it| {
            let seldom = Expr::binary(Expr::Sense("x"), "==", Expr::Number(7.0));
            Expr::binary(seldom, "and", it.truth(1, Allow::CHANCE))
        });
        self.plan.stop_when_idle = self.chance(if self.plan.richness == 0 { 15 } else { 8 });
        self.plan.ramp = self.ramp();
        for _ in 0..4 {
            if (self.has_memory() && self.rich(45)) || self.broad(10) {
                let rule = self.rule();
                self.plan.rules.push(rule);
            }
        }
        for name in self.definitions.clone().into_iter().rev() {
            self.define(name);
        }
        self.all_drives();
        self.plan.instant = self.instant_actions();
    }

    pub fn instant_actions(&mut self) -> Vec<&'static str> {
        ACTIONS.into_iter().chain(["wait"]).filter(|_| self.chance(35)).collect()
    }

    fn names(&mut self) {
        self.is_tower = self.rich(20);
        self.drives = DRIVES.to_vec();
        self.rng.shuffle(&mut self.drives);
        self.drives.truncate(self.rng.usize(1..=if self.is_tower { 3 } else { 6 }));
        let counts = if self.is_tower { 3..6 } else { usize::from(self.rich(100))..4 };
        self.definitions =
            [&COMPETENCES[..self.rng.usize(counts.clone())], &PATTERNS[..self.rng.usize(counts)]].concat();
        self.rng.shuffle(&mut self.definitions);
    }

    fn senses(&mut self) {
        // `held` and `max` are also functions.
        let numbers = [
            ("x", Role::Sense, true),
            ("y", Role::Sense, self.chance(80)),
            ("is-z", Role::Sense, self.chance(80)),
            ("held", Role::Sense, self.rich(15)),
            ("count", Role::Memory, self.rich(90)),
            ("max", Role::Memory, self.rich(50)),
        ];
        for (name, role, _) in numbers.into_iter().filter(|it| it.2) {
            let start = self.pick(&[0.0, 1.0, 2.0, f32::INFINITY][..if role == Role::Sense { 4 } else { 3 }]);
            self.plan.senses.push(Sense { name, role, start, values: vec![] });
        }
        let values = self.three_of(["red", "green", "blue", "grey"]);
        self.plan.senses.push(Sense { name: "colour", role: Role::Sense, start: 0.0, values });
        if self.rich(60) {
            let values = self.three_of(["calm", "wary", "angry", "tired"]);
            self.plan.senses.push(Sense { name: "mood", role: Role::Memory, start: 0.0, values });
        }
        if self.rich(50) {
            self.plan.senses.push(Sense { name: "hit", role: Role::Event, start: 0.0, values: vec![] });
            let start = self.pick(&[0.0, 2.0]);
            self.plan.senses.push(Sense { name: "hit.damage", role: Role::Field, start, values: vec![] });
        }
        if self.rich(25) {
            self.plan.senses.push(Sense { name: "noise", role: Role::Event, start: 0.0, values: vec![] });
        }
    }

    fn world_senses(&mut self) {
        // Other plans have `y` as an agent's own.
        for name in ["hour", "alarm", "y"] {
            if !self.declares(name) && self.broad(40) {
                let start = self.pick(&[0.0, 1.0, 2.5]);
                self.plan.senses.push(Sense { name, role: Role::World, start, values: vec![] });
            }
        }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.plan.senses.iter().chain(&self.plan.ids).any(|sense| sense.name == name)
    }

    pub fn has_memory(&self) -> bool {
        self.plan.senses.iter().any(|sense| sense.role == Role::Memory)
    }

    pub fn rule(&mut self) -> Rule {
        // Rules with one text are told apart by their rank.
        let twin = self.plan.rules.last().map(|rule| rule.when.clone()).filter(|_| self.chance(25));
        let emit = (!self.has_memory() || self.broad(45)).then(|| self.message());
        Rule {
            when: twin.unwrap_or_else(|| self.condition()),
            set: if emit.is_none() || (self.has_memory() && self.chance(65)) { self.writes() } else { vec![] },
            emit,
            with: emit.and_then(|_| self.maybe(70, Self::arguments)),
            cooldown: self.maybe(55, Self::duration),
        }
    }

    /// Writes the plan's files, if it is valid.
    pub fn finish(mut self) -> Option<Plan> {
        self.plan.slots.retain(|slot| self.plan.drives.iter().any(|drive| drive.slot == Some(slot.name)));
        if !self.plan.is_valid() {
            return None;
        }
        let reached = self.plan.reached_by_drives();
        self.plan.instant.retain(|action| reached.contains(action));
        let document = Document::of(&self.plan);
        (self.plan.files, self.plan.shared) =
            if self.rich(35) { split(document, self.rng) } else { (vec![("random.toml", document.text())], vec![]) };
        Some(self.plan)
    }
}
