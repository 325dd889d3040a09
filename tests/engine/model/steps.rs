//! What is true of a step or a scope: its goal, its being available, and its holding.

use super::happening::Happening;
use super::state::Scope;
use super::tick::Tick;
use super::values::Site;
use super::version::StepId;
use crate::random_plan::{Act, Kind};

impl Tick<'_> {
    pub fn is_scoped(&self, id: StepId) -> bool {
        self.plan.is_scoped(self.version.owner(id), id.1)
    }

    /// The pattern or competence that the step names.
    pub fn named(&self, id: StepId) -> Option<usize> {
        self.plan.definition(self.version.step(id).target()?)
    }

    pub fn goal_holds(&self, number: usize) -> bool {
        let definition = &self.plan.definitions[number];
        if definition.kind == Kind::Competence {
            return self.holds(&definition.goal, Site::Definition(number), "goal");
        }
        let mut running = (0..definition.steps.len()).filter(|step| definition.steps[*step].target().is_some());
        self.version.has_goal[number] && running.all(|step| self.is_ended((number, step)))
    }

    pub fn own_until_holds(&self, id: StepId) -> bool {
        self.holds(&self.version.step(id).until, Site::Step(id), "until")
    }

    fn is_ended(&self, id: StepId) -> bool {
        self.own_until_holds(id) || self.named(id).is_some_and(|definition| self.goal_holds(definition))
    }

    /// Only a scoped step takes the goal of what it names as an `until`.
    pub fn until_holds(&self, id: StepId) -> bool {
        self.is_scoped(id) && self.is_ended(id)
    }

    pub fn when_passes(&self, id: StepId) -> bool {
        self.passes(&self.version.step(id).when, Site::Step(id), "when")
    }

    pub fn fail_if_holds(&self, id: StepId) -> bool {
        self.holds(&self.version.step(id).fail_if, Site::Step(id), "fail_if")
    }

    pub fn is_cooling(&self, id: StepId) -> bool {
        self.mind.steps_ready.get(&id).is_some_and(|ready| self.now < *ready)
    }

    pub fn is_available(&self, id: StepId, is_open: bool) -> bool {
        (self.when_passes(id) || (is_open && self.version.step(id).ends_by_itself()))
            && !self.until_holds(id)
            && (is_open || !self.is_cooling(id))
    }

    /// Whether the first of these scopes holds. The others are those within it.
    pub fn scope_holds(&self, scopes: &[Scope]) -> bool {
        scopes.iter().any(|scope| {
            let step = self.version.step(scope.step);
            step.weight.is_some()
                || step.interruptible == Some(false)
                || self.version.owner(scope.step).choose == Some("once")
                || scope.level.place.is_some()
        })
    }

    /// Runs a `set` or an `emit` step within these scopes, if its `when` holds.
    pub fn run_effect(&mut self, id: StepId, around: &[Scope], [set, emitted]: [Happening; 2]) {
        let step = self.version.step(id);
        match &step.act {
            _ if !self.when_passes(id) => {}
            Act::Set(writes) => {
                self.tally.note(set);
                self.write(writes, Site::Step(id));
            }
            Act::Emit(name) => {
                self.tally.note(emitted);
                self.emit(name, &step.with, Site::Step(id), around);
            }
            _ => unreachable!(),
        }
    }

    pub fn check_fails(&self, id: StepId) -> bool {
        let Act::Check(check) = &self.version.step(id).act else { unreachable!() };
        self.when_passes(id) && self.value(check, Site::Step(id), "check") == 0.0
    }
}
