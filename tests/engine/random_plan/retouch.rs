//! Draws many of a plan's values and keys anew, and mostly leaves its shape, so that what is running can go on.

use super::author::Author;
use super::tree::{Act, Definition, Kind, Repeat, Role, Step};

/// Takes each of these keys from the new table, or leaves it, by chance.
macro_rules! blend {
    ($author:ident, $old:expr, $new:ident, $($key:ident)*) => {
        $(if $author.chance(35) {
            $old.$key = $new.$key;
        })*
    };
}

impl Author<'_> {
    pub fn retouch(&mut self) -> Option<()> {
        for number in 0..self.plan.drives.len() {
            self.retouch_drive(number);
        }
        for number in 0..self.plan.definitions.len() {
            self.retouch_definition(number);
        }
        for number in 0..self.plan.slots.len() {
            let new = self.slot(self.plan.slots[number].name);
            blend!(self, self.plan.slots[number], new, size per);
        }
        for sense in self.plan.senses.iter_mut().filter(|sense| sense.role == Role::World) {
            sense.start = self.rng.choice([sense.start, 0.0, 1.0])?;
        }
        if self.chance(30) {
            self.plan.instant = self.instant_actions();
        }
        Some(())
    }

    fn retouch_drive(&mut self, number: usize) {
        let old = &self.plan.drives[number];
        let new = self.drive_to(old.target, old.name, old.priority, old.arbiter);
        if self.chance(50) {
            blend!(self, self.plan.drives[number], new, when only_if until urgent hold_if resume);
        }
        blend!(self, self.plan.drives[number], new, cooldown every delay forget_after retry_after on_fail breaks_in ramp);
        if self.plan.drives[number].arbiter == "ramp" && self.chance(40) {
            // More may then have been spent than there is.
            self.plan.drives[number].ramp.stickiness = Some(self.pick(&[1, 6]));
        }
        if self.broad(15) {
            self.plan.drives[number].slot = self.maybe(70, Self::use_of_slot);
        }
    }

    fn retouch_definition(&mut self, number: usize) {
        let mut definition = self.plan.definitions[number].clone();
        if definition.kind == Kind::Competence && definition.stands_alone() {
            self.retouch_choice(&mut definition);
        }
        for at in 0..definition.steps.len() {
            let (old, was_scoped) = (definition.steps[at].clone(), self.plan.is_scoped(&definition, at));
            if definition.short_of().is_none() {
                self.retouch_step(&mut definition.steps[at], definition.kind);
            }
            if definition.steps[at].with.is_some() && self.chance(50) {
                self.retouch_arguments(&mut definition.steps[at]);
            }
            if self.plan.is_scoped(&definition, at) != was_scoped && self.chance(95) {
                definition.steps[at] = old;
            }
        }
        self.plan.definitions[number] = definition;
    }

    fn retouch_choice(&mut self, competence: &mut Definition) {
        if self.chance(15) {
            competence.goal = self.maybe(40, Self::seldom);
        }
        if competence.steps[0].weight.is_some() && self.chance(25) {
            competence.no_repeat = self.maybe(70, |it| it.chance(85));
        }
        if competence.choose.is_some() {
            competence.choose = Some(self.pick(&["always", "once"]));
        }
    }

    fn retouch_step(&mut self, step: &mut Step, kind: Kind) {
        if self.chance(35) {
            match &mut step.act {
                Act::Do(_) => {}
                Act::Wait(length) => *length = self.duration(),
                Act::Check(check) => *check = self.often(),
                Act::Set(writes) => *writes = self.writes(),
                Act::Emit(name) => *name = self.message(),
            }
        }
        if step.target().is_none() {
            // This is the least change of shape, and the drive must start again.
            if self.broad(6) {
                let is_set = self.has_memory() && !matches!(step.act, Act::Set(_));
                *step = Step::new(if is_set { Act::Set(self.writes()) } else { Act::Emit(self.message()) });
            }
            return;
        }
        let mut new = self.with_keys(step.act.clone());
        if step.repeat.is_some() && self.chance(60) {
            step.repeat = Some(self.pick(&[Repeat::Times(3), Repeat::Forever(true)]));
        }
        new.weight = step.weight.as_ref().map(|_| self.amount());
        if kind == Kind::Competence {
            (new.tries, new.when) = (self.maybe(50, |it| it.rng.u32(1..=3)), self.maybe(50, Self::often));
        } else {
            (new.optional, new.when) = (self.maybe_rich(15, |_| true), self.maybe_rich(22, Self::often));
        }
        blend!(self, step, new, when tries until length fail_if timeout repeat optional cooldown interruptible weight);
    }

    fn retouch_arguments(&mut self, step: &mut Step) {
        let mut with = self.arguments();
        for old in step.with.take().into_iter().flatten() {
            if with.iter().all(|new| new.0 != old.0) && self.chance(70) {
                with.push(old);
            }
        }
        step.with = Some(with);
    }
}
