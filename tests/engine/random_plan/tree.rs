//! A plan as it is written. A key that is left out is `None`, and its default is the model's business.

use super::expr::{Duration, Expr};

/// The values of a `set` or a `with`, by name.
pub type Writes = Vec<(&'static str, Expr)>;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub name: String,
    /// Each file's path and text. The last is the plan's own, and uses the others.
    pub files: Vec<(&'static str, String)>,
    /// The patterns and competences that stand in a used file.
    pub shared: Vec<&'static str>,
    /// How much it uses time, memory, chance and nesting, from 0 to 100.
    pub richness: u32,
    /// How much it uses ids, arguments, messages, layers, world senses and slots, from 0 to 100.
    pub breadth: u32,
    pub senses: Vec<Sense>,
    pub ids: Vec<Sense>,
    pub slots: Vec<Slot>,
    pub expressions: Vec<(&'static str, Expr)>,
    pub durations: Vec<(&'static str, Duration)>,
    pub goal: Option<Expr>,
    pub stop_when_idle: bool,
    pub instant: Vec<&'static str>,
    pub ramp: Ramp,
    pub rules: Vec<Rule>,
    pub drives: Vec<Drive>,
    pub definitions: Vec<Definition>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Sense,
    Memory,
    Event,
    Field,
    World,
}

#[derive(Clone, Debug)]
pub struct Sense {
    pub name: &'static str,
    pub role: Role,
    pub start: f32,
    pub values: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub name: &'static str,
    pub size: usize,
    pub per: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub when: Expr,
    pub set: Writes,
    pub emit: Option<&'static str>,
    pub with: Option<Writes>,
    pub cooldown: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub enum Increment {
    PerTick(f64),
    PerSecond(f64),
}

#[derive(Clone, Debug, Default)]
pub struct Ramp {
    pub base: Option<f64>,
    pub increment: Option<Increment>,
    pub multiplier: Option<f64>,
    pub stickiness: Option<u16>,
    pub ceiling: Option<f64>,
    /// The text, and its seconds.
    pub doubling: Option<(&'static str, f64)>,
    pub gain: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Drive {
    pub name: &'static str,
    pub priority: i32,
    pub arbiter: &'static str,
    pub when: Option<Expr>,
    pub only_if: Option<Expr>,
    pub until: Option<Expr>,
    pub urgent: Option<Expr>,
    pub hold_if: Option<Expr>,
    /// Its own name if it has `steps`, which are then the definition of that name. If it has `with`, this names the
    /// competence which that is short for.
    pub target: &'static str,
    pub layer: Option<&'static str>,
    pub slot: Option<&'static str>,
    pub cooldown: Option<Duration>,
    pub every: Option<Duration>,
    pub delay: Option<Duration>,
    pub forget_after: Option<Duration>,
    pub retry_after: Option<Duration>,
    pub on_fail: Option<&'static str>,
    pub breaks_in: Option<bool>,
    pub resume: bool,
    pub ramp: Ramp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Competence,
    Pattern,
    /// A drive's own `steps`.
    Drive,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: Kind,
    pub name: &'static str,
    pub goal: Option<Expr>,
    pub choose: Option<&'static str>,
    pub no_repeat: Option<bool>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Act {
    Do(&'static str),
    Wait(Duration),
    Check(Expr),
    Set(Writes),
    Emit(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Repeat {
    Times(u32),
    Forever(bool),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub act: Act,
    pub when: Option<Expr>,
    pub tries: Option<u32>,
    pub until: Option<Expr>,
    /// The key `for`.
    pub length: Option<Duration>,
    pub fail_if: Option<Expr>,
    pub timeout: Option<Duration>,
    pub repeat: Option<Repeat>,
    pub optional: Option<bool>,
    pub cooldown: Option<Duration>,
    pub interruptible: Option<bool>,
    pub weight: Option<Expr>,
    pub with: Option<Writes>,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Kind::Competence => "competence",
            Kind::Pattern => "pattern",
            Kind::Drive => "drive",
        }
    }
}

impl Sense {
    pub fn name_of(&self, number: f32) -> Option<&'static str> {
        self.values.iter().enumerate().find(|(position, _)| *position as f32 == number).map(|(_, name)| *name)
    }
}

impl Drive {
    pub fn layer(&self) -> &'static str {
        self.layer.unwrap_or("")
    }
}

impl Definition {
    /// The drive whose `with` is short for this competence.
    pub fn short_of(&self) -> Option<&'static str> {
        self.name.strip_suffix(" with")
    }

    /// Whether it has a table of its own, so that anything can name it.
    pub fn stands_alone(&self) -> bool {
        self.kind != Kind::Drive && self.short_of().is_none()
    }
}

impl Ramp {
    pub fn over(&self, plan: &Ramp) -> Ramp {
        Ramp {
            base: self.base.or(plan.base),
            increment: self.increment.or(plan.increment),
            multiplier: self.multiplier.or(plan.multiplier),
            stickiness: self.stickiness.or(plan.stickiness),
            ceiling: self.ceiling.or(plan.ceiling),
            doubling: self.doubling.or(plan.doubling),
            gain: self.gain.clone().or(plan.gain.clone()),
        }
    }
}

impl Step {
    pub fn new(act: Act) -> Step {
        Step {
            act,
            when: None,
            tries: None,
            until: None,
            length: None,
            fail_if: None,
            timeout: None,
            repeat: None,
            optional: None,
            cooldown: None,
            interruptible: None,
            weight: None,
            with: None,
        }
    }

    /// Whether it has its own `until` or `for`.
    pub fn ends_by_itself(&self) -> bool {
        self.until.is_some() || self.length().is_some()
    }

    /// Its `for`, which a `wait` is short for.
    pub fn length(&self) -> Option<&Duration> {
        if let Act::Wait(length) = &self.act { Some(length) } else { self.length.as_ref() }
    }

    /// The name that it runs. A check, a set and an emit run none.
    pub fn target(&self) -> Option<&'static str> {
        match self.act {
            Act::Do(name) => Some(name),
            Act::Wait(_) => Some("wait"),
            Act::Check(_) | Act::Set(_) | Act::Emit(_) => None,
        }
    }
}

impl Plan {
    pub fn definition(&self, name: &str) -> Option<usize> {
        self.definitions.iter().position(|definition| definition.name == name)
    }

    pub fn sense(&self, name: &str) -> Option<&Sense> {
        self.senses.iter().find(|sense| sense.name == name)
    }

    pub fn slot(&self, name: &str) -> &Slot {
        self.slots.iter().find(|slot| slot.name == name).unwrap()
    }

    pub fn expression(&self, name: &str) -> &Expr {
        &self.expressions.iter().find(|define| define.0 == name).unwrap().1
    }

    pub fn duration(&self, name: &str) -> &Duration {
        &self.durations.iter().find(|define| define.0 == name).unwrap().1
    }

    /// All of its files, for a failure's message.
    pub fn text(&self) -> String {
        self.files.iter().map(|(path, text)| format!("# ---- {path}\n{text}")).collect()
    }
}
