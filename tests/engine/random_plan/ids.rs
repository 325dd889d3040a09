//! Draws a plan's ids, and the expressions that choose, test and set them.

use super::author::Author;
use super::expr::{Expr, Sort};
use super::formulas::Allow;
use super::tree::{Role, Sense, Writes};

impl Expr {
    /// The same truth, written so that it may stand for a number, which an id may not.
    pub(super) fn countable(self) -> Expr {
        if let Expr::HasId(id) = self { Expr::CompareIds(id, "!=", Expr::NoId.into()) } else { self }
    }
}

impl Author<'_> {
    pub fn ids(&mut self) {
        // Other plans have `y` and `max` as numbers.
        let ids = [
            ("friend", Role::Memory, 60),
            ("foe", Role::Sense, 90),
            ("y", Role::Sense, 50),
            ("max", Role::Memory, 30),
            ("hit.by", Role::Field, if self.declares("hit") { 70 } else { 0 }),
        ];
        for (name, role, percent) in ids {
            if !self.declares(name) && self.broad(percent) {
                self.plan.ids.push(Sense { name, role, start: 0.0, values: vec![] });
            }
        }
    }

    /// The plan must have an id.
    pub fn id(&mut self, depth: u32, allow: Allow) -> Expr {
        if depth > 0 && self.chance(25) {
            let mut choices = [self.id(depth - 1, allow), self.id_or_none(depth - 1, allow)];
            self.rng.shuffle(&mut choices);
            return Expr::Call("if", [self.truth(depth - 1, allow)].into_iter().chain(choices).collect());
        }
        let define = self.use_of_define(Sort::Id, allow).filter(|_| self.chance(25));
        define.unwrap_or_else(|| Expr::Id(self.rng.choice(&self.plan.ids).unwrap().name))
    }

    fn id_or_none(&mut self, depth: u32, allow: Allow) -> Expr {
        if self.chance(25) { Expr::NoId } else { self.id(depth, allow) }
    }

    pub fn test_of_ids(&mut self, depth: u32, allow: Allow) -> Expr {
        if self.chance(45) {
            return Expr::HasId(self.id(depth, allow).into());
        }
        let mut sides = [self.id(depth, allow), self.id_or_none(depth, allow)];
        self.rng.shuffle(&mut sides);
        let [left, right] = sides;
        Expr::CompareIds(left.into(), self.pick(&["==", "!="]), right.into())
    }

    pub fn add_writes_of_ids(&mut self, writes: &mut Writes) {
        for target in self.plan.ids.clone() {
            if target.role == Role::Memory && self.chance(50) {
                writes.insert(self.rng.usize(..=writes.len()), (target.name, self.id_or_none(2, Allow::CHANCE)));
            }
        }
    }
}
