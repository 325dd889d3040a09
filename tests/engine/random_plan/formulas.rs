//! Draws expressions, durations, defines and the values of a `set`.

use super::author::Author;
use super::expr::Length::{self, Seconds, Ticks};
use super::expr::{Duration, Expr, Sort};
use super::tree::{Role, Writes};

/// The only define of an expression that may have `random` in it.
const LUCK: &str = "luck";
const PLAIN_DURATIONS: [(&str, Length); 6] = [
    ("0", Ticks(0)),
    ("1", Ticks(1)),
    ("2", Ticks(2)),
    ("5", Ticks(5)),
    ("\"0.1s\"", Seconds(1, 10)),
    ("\"50ms\"", Seconds(50, 1_000)),
];
/// At 50 ticks a second, 25 ms is two ticks as a duration, and would be one as an expression.
const TIMES: [(&str, Length); 4] = [
    ("\"25ms\"", Seconds(25, 1_000)),
    ("\"3 ticks\"", Ticks(3)),
    ("\"1/12s\"", Seconds(1, 12)),
    ("\"0.16s\"", Seconds(16, 100)),
];
const RANGES: [(&str, Length, Length); 4] = [
    ("0s..0.1s", Seconds(0, 1), Seconds(1, 10)),
    ("25ms..70ms", Seconds(25, 1_000), Seconds(70, 1_000)),
    ("60ms..60ms", Seconds(60, 1_000), Seconds(60, 1_000)),
    ("1 ticks..10 ticks", Ticks(1), Ticks(10)),
];
const LITERALS: [(&str, u32, u32); 7] = [
    ("20ms", 20, 1_000),
    ("30ms", 30, 1_000),
    ("60ms", 60, 1_000),
    ("0.1s", 1, 10),
    ("0.05s", 5, 100),
    ("0.002min", 120, 1_000),
    ("0.00005h", 18_000, 100_000),
];

/// The words that may stand here.
#[derive(Clone, Copy)]
pub(super) struct Allow {
    done: bool,
    random: bool,
}

impl Allow {
    pub const NEITHER: Allow = Allow { done: false, random: false };
    pub const CHANCE: Allow = Allow { done: false, random: true };
    pub const BOTH: Allow = Allow { done: true, random: true };
}

impl Author<'_> {
    fn literal(&mut self) -> Expr {
        let (text, numerator, denominator) = self.pick(&LITERALS);
        Expr::Seconds(text, numerator, denominator)
    }

    fn sense(&mut self) -> Expr {
        let senses = self.plan.senses.iter().filter(|sense| sense.values.is_empty());
        Expr::Sense(self.pick(&senses.map(|sense| sense.name).collect::<Vec<_>>()))
    }

    fn sample(&mut self, depth: u32) -> Expr {
        Expr::sample(self.pick(&["since", "held"]), self.truth(depth, Allow::NEITHER), self.chance(30))
    }

    pub fn use_of_define(&mut self, sort: Sort, allow: Allow) -> Option<Expr> {
        let defines = self.plan.expressions.iter().filter(|define| self.plan.sort(&define.1) == sort);
        let names = defines.map(|define| define.0).filter(|name| allow.random || *name != LUCK);
        self.rng.choice(names.collect::<Vec<_>>()).map(Expr::Define)
    }

    pub fn number(&mut self, depth: u32, allow: Allow) -> Expr {
        let (allow, inner) = (Allow { done: false, ..allow }, depth.saturating_sub(1));
        if self.rich(22) {
            match self.rng.u32(..if depth == 0 { 4 } else { 9 }) {
                0 => return self.literal(),
                1 if allow.random => return Expr::Random,
                1..=3 => return self.use_of_define(Sort::Number, allow).unwrap_or_else(|| self.sense()),
                4 => return self.sample(inner),
                5 => return Expr::Call("abs", vec![self.number(inner, allow)]),
                6 => {
                    let arguments = [self.truth(inner, allow), self.number(inner, allow), self.number(inner, allow)];
                    return Expr::Call("if", arguments.into());
                }
                _ => {
                    let function = self.pick(&["min", "max"]);
                    return Expr::Call(function, vec![self.number(depth, allow), self.number(inner, allow)]);
                }
            }
        }
        match self.rng.u32(..if depth == 0 { 3 } else { 6 }) {
            0 => Expr::Number(self.pick(&[0.0, 0.1, 1.0, 2.0, 2.5])),
            1 | 2 => self.sense(),
            3 => Expr::Minus(self.number(inner, allow).into()),
            4 => self.truth(inner, allow).countable(),
            _ => Expr::binary(self.number(inner, allow), self.pick(&["+", "-", "*", "/"]), self.number(inner, allow)),
        }
    }

    pub fn truth(&mut self, depth: u32, allow: Allow) -> Expr {
        let comparison = self.pick(&["==", "!=", "<", "<=", ">", ">="]);
        if !self.plan.ids.is_empty() && self.broad(15) {
            return self.test_of_ids(depth, Allow { done: false, ..allow });
        }
        if self.rich(25) {
            return match self.rng.u32(..5) {
                0 | 1 if allow.random => Expr::binary(Expr::Random, "<", Expr::Number(self.pick(&[0.2, 0.5, 0.8]))),
                2 if self.chance(60) => Expr::Doing(self.pick(&self.drives.clone())),
                2 => Expr::Doing(self.pick(&["a0", "a1", "wait"])),
                _ => Expr::binary(self.sample(depth.saturating_sub(1)), comparison, self.literal()),
            };
        }
        match self.rng.u32(..if depth == 0 { 7 } else { 11 }) {
            0..=2 if allow.done => Expr::Done,
            0 if self.chance(15) => Expr::Truth(self.rng.bool()),
            0 | 1 => self.number(depth, allow),
            2 => self.has_value(),
            3..=6 => Expr::binary(self.number(depth, allow), comparison, self.number(0, allow)),
            7 => Expr::Not(self.truth(depth - 1, allow).into()),
            _ => Expr::binary(
                self.truth(depth - 1, allow),
                self.pick(&["and", "or", "&&", "||"]),
                self.truth(depth - 1, allow),
            ),
        }
    }

    fn has_value(&mut self) -> Expr {
        let senses: Vec<_> = self.plan.senses.iter().filter(|sense| !sense.values.is_empty()).cloned().collect();
        let sense = self.pick(&senses);
        Expr::Is(sense.name, self.pick(&sense.values))
    }

    pub fn constant(&mut self) -> Expr {
        let (text, value) = self.pick(&[("true", 1.0), ("false", 0.0), ("0", 0.0), ("2", 2.0), ("0.1", 0.1)]);
        Expr::Toml(text, value)
    }

    pub fn condition(&mut self) -> Expr {
        if self.rich(5) { self.constant() } else { self.truth(2, Allow::CHANCE) }
    }

    /// Mostly false, but not for long, so that what it ends gets to run first.
    pub fn seldom(&mut self) -> Expr {
        let rare = match self.rng.u32(..8) {
            0 => return self.condition(),
            1 | 2 if self.rich(100) => Expr::binary(Expr::Random, "<", Expr::Number(0.15)),
            3 => self.has_value(),
            _ => Expr::binary(self.sense(), "==", Expr::Number(self.pick(&[0.1, 1.0, 2.5]))),
        };
        if self.chance(30) { Expr::binary(rare, "and", self.truth(1, Allow::CHANCE)) } else { rare }
    }

    pub fn often(&mut self) -> Expr {
        match self.seldom() {
            constant @ Expr::Toml(..) => constant,
            seldom => Expr::Not(seldom.into()),
        }
    }

    /// A weight or a gain. Some are 0, below 0, infinite or NaN.
    pub fn amount(&mut self) -> Expr {
        match self.rng.u32(..10) {
            0 => self.constant(),
            1 | 2 => Expr::Toml("1", 1.0),
            3 => Expr::Toml("3.5", 3.5),
            4 | 5 => self.sense(),
            6 => Expr::binary(Expr::Random, "+", Expr::Random),
            _ => self.number(2, Allow::CHANCE),
        }
    }

    pub fn duration(&mut self) -> Duration {
        if !self.rich(70) {
            let (text, length) = self.pick(&PLAIN_DURATIONS);
            return Duration::Fixed(text, length);
        }
        let names: Vec<_> = self.plan.durations.iter().map(|define| define.0).collect();
        self.rng.choice(names).filter(|_| self.chance(25)).map_or_else(|| self.time(), Duration::Define)
    }

    /// Any duration but a bare number of ticks, which a define cannot be.
    fn time(&mut self) -> Duration {
        Duration::Seconds(match self.rng.u32(..16) {
            0..=3 => {
                let (text, length) = self.pick(&TIMES);
                return Duration::Fixed(text, length);
            }
            4..=8 => {
                let (text, low, high) = self.pick(&RANGES);
                return Duration::Range(text, low, high);
            }
            9 => self.sense(),
            10 => Expr::binary(self.sense(), "/", Expr::Number(20.0)),
            11 => Expr::binary(self.literal(), "+", Expr::binary(Expr::Random, "*", self.literal())),
            12 => Expr::Call("if", vec![self.truth(1, Allow::CHANCE), self.literal(), self.literal()]),
            _ => Expr::binary(self.number(1, Allow::CHANCE), "*", self.literal()),
        })
    }

    pub fn defines(&mut self) {
        for name in ["limit", "near", "far", LUCK] {
            if self.rich(50) {
                let expr = self.body_of_define(name);
                self.plan.expressions.push((name, expr));
            }
        }
        for name in ["mark", "cry"] {
            if !self.plan.ids.is_empty() && self.broad(30) {
                let expr = self.body_of_define(name);
                self.plan.expressions.push((name, expr));
            }
        }
        for name in ["pause", "spell"] {
            if self.rich(50) {
                let duration = self.time();
                self.plan.durations.push((name, duration));
            }
        }
    }

    /// It may use every define that the plan has so far.
    pub fn body_of_define(&mut self, name: &str) -> Expr {
        match name {
            "limit" if self.chance(50) => self.constant(),
            "limit" => self.literal(),
            LUCK => Expr::binary(Expr::Random, self.pick(&["<", "+", "*"]), self.number(1, Allow::CHANCE)),
            "mark" => self.id(1, Allow::NEITHER),
            "cry" => self.text(1, Allow::NEITHER),
            _ if self.chance(50) => self.truth(2, Allow::NEITHER).countable(),
            _ => self.number(2, Allow::NEITHER),
        }
    }

    pub fn writes(&mut self) -> Writes {
        let mut memory: Vec<_> = self.plan.senses.iter().filter(|sense| sense.role == Role::Memory).cloned().collect();
        self.rng.shuffle(&mut memory);
        memory.truncate(self.rng.usize(1..=2));
        let mut writes = Writes::new();
        for target in memory {
            let value = match self.rng.u32(..6) {
                0 | 1 if !target.values.is_empty() => {
                    Expr::Value { of: target.name, name: self.pick(&target.values), is_quoted: false }
                }
                _ if !target.values.is_empty() => self.quoted_value(target.name, &target.values),
                0 => self.constant(),
                1 | 2 => {
                    let more = Expr::binary(Expr::Sense(target.name), "+", Expr::Number(1.0));
                    let is_low = Expr::binary(Expr::Sense(target.name), "<", Expr::Number(3.0));
                    Expr::Call("if", vec![is_low, more, Expr::Number(0.0)])
                }
                _ => self.number(2, Allow::CHANCE),
            };
            writes.push((target.name, value));
        }
        self.add_writes_of_ids(&mut writes);
        writes
    }

    fn quoted_value(&mut self, of: &'static str, values: &[&'static str]) -> Expr {
        if self.chance(65) {
            return Expr::Value { of, name: self.pick(values), is_quoted: true };
        }
        let condition = self.truth(1, Allow::CHANCE);
        Expr::Call("if", vec![condition, self.quoted_value(of, values), self.quoted_value(of, values)])
    }
}
