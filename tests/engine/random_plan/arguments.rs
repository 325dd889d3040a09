//! Draws the values of a `with`, and the names of messages.

use super::author::Author;
use super::expr::{Expr, Sort};
use super::formulas::Allow;
use super::tree::Writes;

impl Author<'_> {
    pub fn message(&mut self) -> &'static str {
        self.pick(&["say", "call_help", "a0"])
    }

    /// There are few names, so that inner scopes often hide those of outer ones.
    pub fn arguments(&mut self) -> Writes {
        let mut names = [("to", Sort::Id), ("speed", Sort::Number), ("line", Sort::Text), ("at", Sort::Id)];
        self.rng.shuffle(&mut names);
        let count = self.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 3, 4]);
        names[..count].iter().map(|(name, usual)| (*name, self.argument(*usual))).collect()
    }

    pub fn argument(&mut self, usual: Sort) -> Expr {
        match if self.chance(80) { usual } else { self.pick(&[Sort::Number, Sort::Id, Sort::Text]) } {
            Sort::Id if !self.plan.ids.is_empty() => self.id(1, Allow::CHANCE),
            Sort::Text => self.text(2, Allow::CHANCE),
            _ if self.chance(20) => self.constant(),
            _ if self.chance(15) => Expr::Random,
            _ => self.number(1, Allow::CHANCE),
        }
    }

    pub fn text(&mut self, depth: u32, allow: Allow) -> Expr {
        match self.rng.u32(..if depth == 0 { 5 } else { 7 }) {
            0 => self.use_of_define(Sort::Text, allow).unwrap_or(Expr::Text("halt")),
            // `red` is also a value of `colour`.
            1 | 2 => Expr::Text(self.pick(&["halt", "fire", "who goes there", "red"])),
            3 | 4 => {
                let named: Vec<_> = self.plan.senses.iter().filter(|sense| !sense.values.is_empty()).collect();
                Expr::NameOf(self.rng.choice(named).unwrap().name)
            }
            _ => {
                let condition = self.truth(1, allow);
                Expr::Call("if", vec![condition, self.text(depth - 1, allow), self.text(depth - 1, allow)])
            }
        }
    }
}
