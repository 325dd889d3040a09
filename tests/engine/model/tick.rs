//! One agent's view of the tick in progress, and phase 1.

use super::arguments::Message;
use super::happening::{Happening, Tally};
use super::state::Mind;
use super::values::Site;
use super::version::Version;
use crate::random_plan::{Expr, Plan};

pub struct Tick<'a> {
    pub version: &'a Version,
    pub plan: &'a Plan,
    pub mind: &'a mut Mind,
    pub tally: &'a mut Tally,
    pub messages: &'a mut Vec<Message>,
    /// How many ticks the agent has taken part in, with this one.
    pub now: u64,
    pub world_tick: u64,
    /// The hash of the seed, the agent and the world's tick.
    pub lot: u64,
}

impl Tick<'_> {
    pub fn take_samples(&mut self) {
        for sample in &self.version.samples {
            let Expr::Sample { function, argument, text, .. } = sample else { unreachable!() };
            match (*function, self.value(argument, Site::Plan, "") != 0.0) {
                ("since", true) => _ = self.mind.samples.insert(text.clone(), self.now as f64),
                ("since", false) => {}
                (_, true) => _ = self.mind.samples.entry(text.clone()).or_insert(self.now as f64),
                (_, false) => _ = self.mind.samples.remove(text),
            }
        }
    }

    pub fn run_rules(&mut self) {
        for (number, rule) in self.plan.rules.iter().enumerate() {
            let site = Site::Rule(number);
            if self.value(&rule.when, site, "when") == 0.0 {
                continue;
            }
            if self.mind.rules_ready.get(&number).is_some_and(|ready| self.now < *ready) {
                self.tally.note(Happening::RuleCooling);
                continue;
            }
            self.tally.note(Happening::RuleFired);
            self.write(&rule.set, site);
            if let Some(name) = rule.emit {
                self.tally.note(Happening::RuleEmitted);
                self.emit(name, &rule.with, site, &[]);
            }
            if let Some(cooldown) = self.ticks(&rule.cooldown, site, "cooldown") {
                self.mind.rules_ready.insert(number, self.after(cooldown));
            }
        }
    }

    /// A duration that never ends is `u64::MAX`.
    pub fn after(&self, ticks: u64) -> u64 {
        self.now.saturating_add(ticks)
    }
}
