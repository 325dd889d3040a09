//! What an agent takes along into a new version of its plan, or into another plan.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::agent::Agent;
use super::happening::{Happening, Tally};
use super::keep::Kept;
use super::state::{DriveState, Mind};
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
    pub(super) fn migrate(&mut self, new: &Rc<Version>, keeps_running: bool, tally: &mut Tally) {
        self.forget_unasked_doing();
        let old = std::mem::replace(&mut self.version, new.clone());
        let fresh = Agent::new(self.id, new);
        let before = std::mem::replace(&mut self.mind, fresh.mind);
        let states = std::mem::replace(&mut self.drives, fresh.drives);
        self.has_moved = true;
        self.carry_mind(&before, &old, tally);

        for (number, drive) in new.plan.drives.iter().enumerate() {
            let Some(at) = old.plan.drives.iter().position(|it| it.name == drive.name) else { continue };
            let (was, state, climb) = (&old.plan.drives[at], &mut self.drives[number], &new.climbs[number]);
            let is_in_place = was.layer() == drive.layer();
            let DriveState { armed, begun, active, selected, ready, flag, urgent, activation, .. } = states[at];
            tally.note_if(active && !is_in_place, Happening::LayerChanged);
            state.selected = selected && is_in_place && (!self.is_paused || was.arbiter == drive.arbiter);
            if was.arbiter != drive.arbiter {
                continue;
            }
            let (active, activation) = (active && is_in_place, activation.clamp(climb.base, climb.ceiling));
            *state = DriveState { armed, begun, active, ready, flag, urgent, activation, ..state.clone() };
            let kept = Kept { old: &old, new, at, number };
            if keeps_running && is_in_place && kept.has_same_steps() {
                kept.carry_drive(&states[at], state, tally);
                kept.carry_draws(&before, &mut self.mind, tally);
            }
        }
    }

    /// A version that an agent only passes through, within a frame, hands on what it asks about or keeps running.
    pub(super) fn forget_unasked_doing(&mut self) {
        let drives = self.version.plan.drives.iter().zip(&self.drives).filter(|(_, state)| state.active);
        let running: Vec<_> =
            drives.filter_map(|(drive, state)| Some([drive.name, state.action?.0])).flatten().collect();
        self.mind.doing.retain(|name| running.contains(name) || self.version.asked_doing.contains(name));
    }

    fn carry_mind(&mut self, before: &Mind, old: &Version, tally: &mut Tally) {
        let (mind, new, next) = (&mut self.mind, &self.version, self.clock + 1);
        for (sense, was) in new.plan.senses.iter().filter_map(|it| Some((it, old.plan.sense(it.name)?))) {
            let value = before.senses[sense.name];
            let renamed = sense.values.iter().position(|it| Some(*it) == was.name_of(value)).unwrap_or(0);
            mind.senses.insert(sense.name, if was.values == sense.values { value } else { renamed as f32 });
        }
        mind.ids.iter_mut().for_each(|(name, id)| *id = before.ids.get(name).copied().unwrap_or(0));
        mind.doing = before.doing.clone();

        mind.samples = before.samples.clone();
        mind.samples
            .retain(|old, _| new.samples.iter().any(|it| matches!(it, Expr::Sample { text, .. } if text == old)));
        mind.rules_ready = carry(&before.rules_ready, cooling_rules(old), cooling_rules(new));
        mind.steps_ready = carry(&before.steps_ready, cooling_steps(old), cooling_steps(new));
        tally.note_if(!mind.samples.is_empty(), Happening::SampleKept);
        tally.note_if(mind.rules_ready.values().any(|ready| next < *ready), Happening::RuleCooldownKept);
        tally.note_if(mind.steps_ready.values().any(|ready| next < *ready), Happening::StepCooldownKept);
    }
}
