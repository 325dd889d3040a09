//! What `keep_running` adds to a new version, for a drive whose steps are as they were.

use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};

use super::arguments::Value;
use super::happening::{Happening, Tally};
use super::state::{DriveState, Level, Limits, Mind, Scope};
use super::version::{StepId, Version};
use crate::random_plan::{Act, Plan, Sort};

/// One drive in two versions.
pub struct Kept<'a> {
    pub old: &'a Version,
    pub new: &'a Version,
    /// Its position in the old one, and in the new one.
    pub at: usize,
    pub number: usize,
}

/// A step's kind, what it names, and whether it is scoped.
type StepShape = (Discriminant<Act>, Option<&'static str>, bool);

/// The steps of each pattern and competence that a drive can reach.
fn shapes(plan: &Plan, drive: usize) -> BTreeMap<&'static str, Vec<StepShape>> {
    let reached = plan.reach([plan.drives[drive].target]);
    let shapes = plan.definitions.iter().filter(|it| reached.contains(it.name)).map(|it| {
        let steps = it.steps.iter().enumerate();
        (it.name, steps.map(|(n, step)| (discriminant(&step.act), step.target(), plan.is_scoped(it, n))).collect())
    });
    shapes.collect()
}

impl Kept<'_> {
    pub fn has_same_steps(&self) -> bool {
        let (old, new) = (&self.old.plan, &self.new.plan);
        old.drives[self.at].target == new.drives[self.number].target && shapes(old, self.at) == shapes(new, self.number)
    }

    pub fn carry_drive(&self, before: &DriveState, state: &mut DriveState, tally: &mut Tally) {
        let (was, drive) = (&self.old.plan.drives[self.at], &self.new.plan.drives[self.number]);
        let (old_climb, climb) = (&self.old.climbs[self.at], &self.new.climbs[self.number]);
        let spent = old_climb.stickiness - before.stickiness;
        state.stickiness = climb.stickiness.saturating_sub(spent);
        (state.action, state.gave_up) = (before.action, before.gave_up);
        state.root = self.level(&before.root, tally);
        state.scopes = before.scopes.iter().map(|scope| self.scope(scope, tally)).collect();
        if old_climb.gain.is_some() && climb.gain.is_some() {
            state.gain = before.gain;
        }
        if drive.forget_after.is_some() {
            (state.patience, state.forgets) = (before.patience, before.forgets);
        }
        if was.slot == drive.slot {
            state.claim = before.claim;
        }
        tally.note_if(state.active && state.action.is_some(), Happening::ActionKept);
        tally.note_if(spent > 0 && climb.stickiness > 0, Happening::SpentStickinessKept);
        tally.note_if(state.claim.has_ticket, Happening::TicketKept);
    }

    /// What `no_repeat` remembers, for the competences that the drive can reach.
    pub fn carry_draws(&self, before: &Mind, mind: &mut Mind, tally: &mut Tally) {
        let reached = self.old.plan.reach([self.old.plan.drives[self.at].target]);
        for (competence, step) in &before.last_entered {
            let definition = &self.old.plan.definitions[*competence];
            if definition.no_repeat == Some(true) && reached.contains(definition.name) {
                let id = self.step((*competence, *step));
                if self.new.owner(id).no_repeat == Some(true) {
                    tally.note(Happening::NoRepeatKept);
                    mind.last_entered.insert(id.0, id.1);
                }
            }
        }
    }

    fn step(&self, id: StepId) -> StepId {
        (self.new.plan.definition(self.old.owner(id).name).unwrap(), id.1)
    }

    fn level(&self, before: &Level, tally: &mut Tally) -> Level {
        let with_tries = |id: StepId| Some(self.step(id)).filter(|id| self.new.tries(*id).is_some());
        let counts: BTreeMap<_, _> = before.counts.iter().filter_map(|(id, n)| Some((with_tries(*id)?, *n))).collect();
        tally.note_if(!counts.is_empty(), Happening::CountKept);
        tally.note_if(counts.len() < before.counts.len(), Happening::CountDropped);
        Level { place: before.place.map(|id| self.step(id)), blame: before.blame.and_then(with_tries), counts }
    }

    fn scope(&self, before: &Scope, tally: &mut Tally) -> Scope {
        let id = self.step(before.step);
        let step = self.new.step(id);
        tally.note(Happening::ScopeKept);
        let mut limit = |ticks: Option<u64>, has_key: bool| {
            tally.note_if(ticks.is_some() && !has_key, Happening::LimitDropped);
            ticks.filter(|_| has_key)
        };
        let entered = before.entered.map(|limits| Limits {
            length: limit(limits.length, step.length().is_some()),
            timeout: limit(limits.timeout, step.timeout.is_some()),
            cooldown: limit(limits.cooldown, step.cooldown.is_some()),
        });
        let mut arguments = before.arguments.clone();
        arguments.retain(|name, value| {
            let sort = step.with.iter().flatten().find(|it| it.0 == name).map(|it| self.new.plan.sort(&it.1));
            let has_place = sort.is_some_and(|sort| (sort == Sort::Id) == matches!(value, Value::Id(_)));
            let is_unknown = matches!(value, Value::Text(text) if !self.new.texts.contains(text.as_str()));
            tally.note_if(!has_place, Happening::ArgumentDropped);
            tally.note_if(has_place && is_unknown, Happening::TextDropped);
            has_place && !is_unknown
        });
        Scope {
            level: self.level(&before.level, tally),
            clock: before.clock,
            rounds_done: if self.new.rounds(id) > Some(1) { before.rounds_done } else { 0 },
            entered,
            arguments,
            ..Scope::new(id)
        }
    }
}
