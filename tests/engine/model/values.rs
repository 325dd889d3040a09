//! Works out expressions, durations and draws.

use super::arguments::Value;
use super::happening::Happening;
use super::tick::Tick;
use super::version::StepId;
use crate::random_plan::{Duration, Expr, Length, Sort, Writes};

/// Where a key stands, which decides its luck.
#[derive(Clone, Copy)]
pub enum Site {
    Plan,
    Rule(usize),
    Drive(usize),
    Definition(usize),
    Step(StepId),
}

/// The working out of one text.
struct Reading<'a> {
    site: Site,
    key: &'a str,
    randoms: u32,
    done: bool,
}

pub fn mix(state: u64) -> u64 {
    let mut z = state.wrapping_add(0x9E3779B97F4A7C15);
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58476D1CE4E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D049BB133111EB);
    z ^ (z >> 31)
}

fn fnv_1a(text: &str) -> u64 {
    text.bytes().fold(0xCBF29CE484222325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100000001B3))
}

fn operate(a: f32, operator: &str, b: f32) -> f32 {
    match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "==" => f32::from(a == b),
        "!=" => f32::from(a != b),
        "<" => f32::from(a < b),
        "<=" => f32::from(a <= b),
        ">" => f32::from(a > b),
        ">=" => f32::from(a >= b),
        "and" | "&&" => f32::from(a != 0.0 && b != 0.0),
        _ => f32::from(a != 0.0 || b != 0.0),
    }
}

fn call(function: &str, arguments: &[f32]) -> f32 {
    match (function, arguments) {
        ("abs", [x]) => x.abs(),
        ("min", [a, b]) if a.is_nan() || b < a => *b,
        ("max", [a, b]) if a.is_nan() || b > a => *b,
        ("min" | "max", [a, _]) => *a,
        ("if", [condition, a, _]) if *condition != 0.0 => *a,
        ("if", [_, _, b]) => *b,
        _ => unreachable!(),
    }
}

impl Tick<'_> {
    pub fn draw(&self, site: Site, key: &str, number: u32) -> u64 {
        let definition = |number: usize| {
            let definition = &self.plan.definitions[number];
            match definition.short_of() {
                Some(drive) => format!("drive.{drive}"),
                None => format!("{}.{}", definition.kind.word(), definition.name),
            }
        };
        let place = match site {
            Site::Plan => "plan".to_owned(),
            Site::Rule(rule) => format!("rule.{rule}"),
            Site::Drive(drive) => format!("drive.{}", self.plan.drives[drive].name),
            Site::Definition(owner) => definition(owner),
            Site::Step((owner, step)) => format!("{}.{step}", definition(owner)),
        };
        mix(self.lot ^ fnv_1a(&format!("{place}.{key}.{number}")))
    }

    fn position(&self, sense: &str, value: &str) -> f32 {
        self.plan.sense(sense).unwrap().values.iter().position(|it| *it == value).unwrap() as f32
    }

    /// Every part is worked out, from left to right, so that each `random` gets its number.
    fn read(&self, expr: &Expr, reading: &mut Reading) -> f32 {
        match expr {
            Expr::Number(number) | Expr::Toml(_, number) => *number,
            Expr::Truth(truth) => f32::from(*truth),
            Expr::Seconds(_, numerator, denominator) => (f64::from(*numerator) / f64::from(*denominator)) as f32,
            Expr::Sense(name) => self.mind.senses[name],
            Expr::Is(sense, value) => f32::from(self.mind.senses[sense] == self.position(sense, value)),
            Expr::Value { of, name, .. } => self.position(of, name),
            Expr::HasId(id) => f32::from(self.read_any(id, reading) != Value::Id(0)),
            Expr::CompareIds(left, operator, right) => {
                f32::from((self.read_any(left, reading) == self.read_any(right, reading)) == (*operator == "=="))
            }
            Expr::Id(_) | Expr::NoId | Expr::Text(_) | Expr::NameOf(_) => unreachable!("{expr:?} is no number"),
            Expr::Define(name) => self.read(self.plan.expression(name), reading),
            Expr::Done => f32::from(reading.done),
            Expr::Random => {
                reading.randoms += 1;
                (self.draw(reading.site, reading.key, reading.randoms - 1) >> 40) as f32 / (1 << 24) as f32
            }
            Expr::Doing(name) => f32::from(self.mind.doing.contains(name)),
            Expr::Not(inner) => f32::from(self.read(inner, reading) == 0.0),
            Expr::Minus(inner) => -self.read(inner, reading),
            Expr::Binary(left, operator, right) => {
                operate(self.read(left, reading), operator, self.read(right, reading))
            }
            Expr::Call(function, arguments) => {
                call(function, &arguments.iter().map(|argument| self.read(argument, reading)).collect::<Vec<_>>())
            }
            Expr::Sample { function, text, .. } => match self.mind.samples.get(text) {
                Some(tick) => ((self.now as f64 - tick) / f64::from(self.version.rate)) as f32,
                None if *function == "since" => f32::INFINITY,
                None => 0.0,
            },
        }
    }

    fn read_any(&self, expr: &Expr, reading: &mut Reading) -> Value {
        match expr {
            _ if self.plan.sort(expr) == Sort::Number => Value::Number(self.read(expr, reading)),
            Expr::Id(name) => Value::Id(self.mind.ids[name]),
            Expr::NoId => Value::Id(0),
            Expr::Text(text) => Value::Text((*text).to_owned()),
            Expr::NameOf(sense) => {
                let number = self.mind.senses[sense];
                let name = self.plan.sense(sense).unwrap().name_of(number);
                name.map_or(Value::Number(number), |name| Value::Text(name.to_owned()))
            }
            Expr::Define(name) => self.read_any(self.plan.expression(name), reading),
            Expr::Call("if", parts) => {
                let holds = self.read(&parts[0], reading) != 0.0;
                let (a, b) = (self.read_any(&parts[1], reading), self.read_any(&parts[2], reading));
                if holds { a } else { b }
            }
            _ => unreachable!(),
        }
    }

    /// For a key that may be an id or text too.
    pub fn any_value(&self, expr: &Expr, site: Site, key: &str) -> Value {
        self.read_any(expr, &mut Reading { site, key, randoms: 0, done: false })
    }

    pub fn value_with(&self, expr: &Expr, site: Site, key: &str, done: bool) -> f32 {
        self.read(expr, &mut Reading { site, key, randoms: 0, done })
    }

    pub fn value(&self, expr: &Expr, site: Site, key: &str) -> f32 {
        self.value_with(expr, site, key, false)
    }

    /// For a condition that defaults to never.
    pub fn holds(&self, condition: &Option<Expr>, site: Site, key: &str) -> bool {
        condition.as_ref().is_some_and(|condition| self.value(condition, site, key) != 0.0)
    }

    /// For a condition that defaults to always.
    pub fn passes(&self, condition: &Option<Expr>, site: Site, key: &str) -> bool {
        condition.is_none() || self.holds(condition, site, key)
    }

    pub fn ticks(&self, duration: &Option<Duration>, site: Site, key: &str) -> Option<u64> {
        duration.as_ref().map(|duration| self.ticks_of(duration, site, key))
    }

    pub fn ticks_of(&self, duration: &Duration, site: Site, key: &str) -> u64 {
        let convert = |length: &Length| match *length {
            Length::Ticks(ticks) => ticks,
            Length::Seconds(numerator, denominator) => (numerator * u64::from(self.version.rate)).div_ceil(denominator),
        };
        match duration {
            Duration::Fixed(_, length) => convert(length),
            Duration::Define(name) => self.ticks_of(self.plan.duration(name), site, key),
            Duration::Range(_, low, high) => {
                let (low, high) = (convert(low), convert(high));
                low + ((u128::from(self.draw(site, key, 0)) * u128::from(high - low + 1)) >> 64) as u64
            }
            // The cast makes 0 of NaN and of less than 0, and `u64::MAX` of `inf`.
            Duration::Seconds(expr) => {
                (f64::from(self.value(expr, site, key)) * f64::from(self.version.rate) + 0.5).floor() as u64
            }
        }
    }

    pub fn write(&mut self, writes: &Writes, site: Site) {
        let values: Vec<Value> =
            writes.iter().map(|(name, expr)| self.any_value(expr, site, &format!("set.{name}"))).collect();
        for ((name, _), value) in writes.iter().zip(values) {
            match value {
                Value::Number(number) if number.is_nan() => self.tally.note(Happening::NanNotWritten),
                Value::Number(number) => _ = self.mind.senses.insert(name, number),
                Value::Id(id) => {
                    self.tally.note(Happening::IdWritten);
                    self.mind.ids.insert(name, id);
                }
                Value::Text(_) => unreachable!(),
            }
        }
    }
}
