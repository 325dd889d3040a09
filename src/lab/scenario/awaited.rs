//! An expectation whose step has come, judged tick by tick.

use crate::engine::{Argument, Explanation, Message, Value};
use crate::plan::Behaviour;
use crate::plan::ids::LayerId;
use crate::plan::tools::scenario::{Allowed, Expectation, Setting, Wanted, WantedArgument};

pub struct Awaited<'a> {
    pub step: usize,
    /// A position among the test's agents.
    pub agent: usize,
    expectation: &'a Expectation,
    /// The last tick on which it may begin to hold.
    deadline: u64,
    held_for: u64,
    /// How many of its message have been sent.
    sent: usize,
}

impl<'a> Awaited<'a> {
    pub fn new(step: usize, agent: usize, expectation: &'a Expectation, tick: u64) -> Awaited<'a> {
        Awaited { step, agent, expectation, deadline: tick + expectation.within, held_for: 0, sent: 0 }
    }

    /// Takes in the agent's state and messages after a tick. Returns what is wrong, if it has now failed.
    pub fn observe(&mut self, tick: u64, agent: &Explanation, sent: &[Message]) -> Option<String> {
        let Expectation { words, wanted, lasting, .. } = self.expectation;
        if let Wanted::Message(name, arguments, _) | Wanted::NoMessage(name, arguments) = wanted {
            self.sent += sent.iter().filter(|it| &*it.name == name && has_all(&it.arguments, arguments)).count();
        }
        let holds = match wanted {
            Wanted::Behaviour(layer, any_of, arguments) => {
                let (behaviour, passed) = decision(agent, *layer);
                any_of.contains(behaviour) && has_all(passed, arguments)
            }
            Wanted::NoneOf(layer, behaviours) => !behaviours.contains(decision(agent, *layer).0),
            Wanted::Memory(Setting::Number(number, value)) => agent.senses[*number] == *value,
            Wanted::Memory(Setting::Id(number, id)) => agent.ids[*number] == *id,
            Wanted::Message(..) => self.sent > 0,
            Wanted::NoMessage(..) => self.sent == 0,
        };
        self.held_for = if holds { self.held_for + 1 } else { 0 };
        if let Wanted::Message(_, _, Some(count)) = wanted
            && (self.sent > usize::from(*count) || (self.held_for == *lasting && self.sent < usize::from(*count)))
        {
            return Some(format!("expected {words}, and counted {}", self.sent));
        }
        (!holds && tick >= self.deadline).then(|| format!("expected {words}"))
    }

    pub fn is_met(&self) -> bool {
        self.held_for >= self.expectation.lasting
    }

    /// Even once it is met, it is judged for as long as anything else of its step is awaited.
    pub fn lasts_with_its_step(&self) -> bool {
        matches!(self.expectation.wanted, Wanted::NoMessage(..))
    }
}

fn decision(agent: &Explanation, layer: LayerId) -> (&Behaviour, &[Argument]) {
    match layer.index().checked_sub(1) {
        None => (&agent.behaviour, &agent.arguments),
        Some(other) => (&agent.layers[other].behaviour, &agent.layers[other].arguments),
    }
}

fn has_all(passed: &[Argument], wanted: &[WantedArgument]) -> bool {
    wanted.iter().all(|WantedArgument { name, allowed }| {
        passed.iter().any(|it| &*it.name == name && allowed.iter().any(|allowed| is_allowed(&it.value, allowed)))
    })
}

fn is_allowed(value: &Value, allowed: &Allowed) -> bool {
    match (value, allowed) {
        (Value::Number(number), Allowed::Numbers(range)) => range.contains(number),
        (Value::Id(id), Allowed::Id(wanted)) => id == wanted,
        (Value::Text(text), Allowed::Text(wanted)) => **text == **wanted,
        _ => false,
    }
}
