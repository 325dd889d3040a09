//! What an agent takes along into a new version of its plan.

use std::collections::BTreeMap;

use super::agent::Agent;
use super::happening::{Happening, Tally};
use super::state::DriveState;
use super::version::{StepId, Version};
use crate::random_plan::{Expr, Rule};

/// The rules with a cooldown, by `when` and by rank among all with that `when`.
fn cooling_rules(version: &Version) -> BTreeMap<(String, usize), usize> {
    let (rules, text) = (&version.plan.rules, |rule: &Rule| rule.when.text(0));
    let cooling = rules.iter().enumerate().filter(|(_, rule)| rule.cooldown.is_some());
    cooling.map(|(n, rule)| ((text(rule), rules[..n].iter().filter(|it| text(it) == text(rule)).count()), n)).collect()
}

/// The steps with a cooldown, by definition, by what they run, and by rank among all there that run it.
fn cooling_steps(version: &Version) -> BTreeMap<(&str, &str, Option<&str>, usize), StepId> {
    let mut steps = BTreeMap::new();
    for (owner, it) in version.plan.definitions.iter().enumerate().filter(|(owner, _)| version.is_included[*owner]) {
        for (n, step) in it.steps.iter().enumerate().filter(|(_, step)| step.cooldown.is_some()) {
            let rank = it.steps[..n].iter().filter(|earlier| earlier.target() == step.target()).count();
            steps.insert((it.kind.word(), it.name, step.target(), rank), (owner, n));
        }
    }
    steps
}

fn carry<Key: Ord, Id: Ord>(
    ready: &BTreeMap<Id, u64>,
    old: BTreeMap<Key, Id>,
    new: BTreeMap<Key, Id>,
) -> BTreeMap<Id, u64> {
    new.into_iter().filter_map(|(key, id)| Some((id, *ready.get(old.get(&key)?)?))).collect()
}

impl Agent {
    /// `now` is the first tick of the new version.
    pub fn migrate(&mut self, old: &Version, new: &Version, now: u64, tally: &mut Tally) {
        let before = std::mem::replace(self, Agent { decision: self.decision.clone(), ..Agent::new(self.id, new) });
        let mind = &mut self.mind;
        for (sense, was) in new.plan.senses.iter().filter_map(|it| Some((it, old.plan.sense(it.name)?))) {
            let value = before.mind.senses[sense.name];
            let renamed = was.values.get(value as usize).map(|name| sense.values.iter().position(|it| it == name));
            mind.senses.insert(sense.name, renamed.map_or(value, |position| position.unwrap_or(0) as f32));
        }

        mind.samples = before.mind.samples;
        mind.samples
            .retain(|old, _| new.samples.iter().any(|it| matches!(it, Expr::Sample { text, .. } if text == old)));
        mind.rules_ready = carry(&before.mind.rules_ready, cooling_rules(old), cooling_rules(new));
        mind.steps_ready = carry(&before.mind.steps_ready, cooling_steps(old), cooling_steps(new));
        tally.note_if(!mind.samples.is_empty(), Happening::SampleKept);
        tally.note_if(mind.rules_ready.values().any(|ready| now < *ready), Happening::RuleCooldownKept);
        tally.note_if(mind.steps_ready.values().any(|ready| now < *ready), Happening::StepCooldownKept);

        for ((drive, climb), state) in new.plan.drives.iter().zip(&new.climbs).zip(&mut self.drives) {
            if let Some(n) = old.plan.drives.iter().position(|it| it.name == drive.name && it.arbiter == drive.arbiter)
            {
                let DriveState { armed, begun, active, ready, flag, urgent, activation, .. } = before.drives[n];
                let activation = activation.clamp(climb.base, climb.ceiling);
                *state = DriveState { armed, begun, active, ready, flag, urgent, activation, ..state.clone() };
            }
        }
    }
}
