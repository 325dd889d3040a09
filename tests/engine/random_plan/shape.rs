//! What leads to what in a plan, and whether the plan is allowed.

use std::collections::BTreeSet;

use super::expr::{Duration, Expr, Sort};
use super::tree::{Act, Definition, Drive, Kind, Plan, Ramp};

const DEEPEST: usize = 8;

impl Plan {
    pub fn is_scoped(&self, definition: &Definition, number: usize) -> bool {
        let step = &definition.steps[number];
        let is_inner = definition.kind != Kind::Competence && number + 1 < definition.steps.len();
        if step.target().is_none() {
            return false;
        }
        matches!(step.act, Act::Wait(_))
            || step.with.is_some()
            || step.until.is_some()
            || step.length.is_some()
            || step.fail_if.is_some()
            || step.timeout.is_some()
            || step.repeat.is_some()
            || step.optional.is_some()
            || step.cooldown.is_some()
            || step.interruptible.is_some()
            || step.weight.is_some()
            || definition.choose.is_some()
            || (is_inner && step.target().is_some_and(|name| self.definition(name).is_some()))
    }

    pub fn sort(&self, expr: &Expr) -> Sort {
        match expr {
            Expr::Id(_) | Expr::NoId => Sort::Id,
            Expr::Text(_) | Expr::NameOf(_) => Sort::Text,
            Expr::Define(name) => self.sort(self.expression(name)),
            Expr::Call("if", arguments) => self.sort(&arguments[1]),
            _ => Sort::Number,
        }
    }

    /// These names, and every action and definition that they lead to.
    pub fn reach(&self, names: impl IntoIterator<Item = &'static str>) -> BTreeSet<&'static str> {
        let (mut pending, mut reached) = (Vec::from_iter(names), BTreeSet::new());
        while let Some(name) = pending.pop() {
            if let (true, Some(number)) = (reached.insert(name), self.definition(name)) {
                pending.extend(self.definitions[number].steps.iter().filter_map(|step| step.target()));
            }
        }
        reached
    }

    pub fn reached_by_drives(&self) -> BTreeSet<&'static str> {
        self.reach(self.drives.iter().map(|drive| drive.target))
    }

    /// The expressions of the goal, the rules, the slots, the drives and some definitions, with those of the defines that they
    /// use. Each comes after its parts.
    pub fn expressions_in<'a>(&'a self, definitions: impl Iterator<Item = &'a Definition>) -> Vec<&'a Expr> {
        let mut wholes: Vec<&Expr> = self.goal.iter().collect();
        let mut durations: Vec<&Duration> = Vec::new();
        wholes.extend(self.slots.iter().flat_map(|slot| &slot.per));
        for rule in &self.rules {
            wholes.extend(rule.set.iter().chain(rule.with.iter().flatten()).map(|write| &write.1).chain([&rule.when]));
            durations.extend(&rule.cooldown);
        }
        for it in &self.drives {
            wholes.extend([&it.when, &it.only_if, &it.until, &it.urgent, &it.hold_if].into_iter().flatten());
            wholes.extend(it.ramp.gain.as_ref().or(self.ramp.gain.as_ref()).filter(|_| it.arbiter == "ramp"));
            durations
                .extend([&it.cooldown, &it.every, &it.delay, &it.forget_after, &it.retry_after].into_iter().flatten());
        }
        for definition in definitions {
            wholes.extend(&definition.goal);
            for step in &definition.steps {
                wholes.extend([&step.when, &step.until, &step.fail_if, &step.weight].into_iter().flatten());
                durations.extend([&step.length, &step.timeout, &step.cooldown].into_iter().flatten());
                wholes.extend(step.with.iter().flatten().map(|argument| &argument.1));
                match &step.act {
                    Act::Do(_) | Act::Emit(_) => {}
                    Act::Wait(length) => durations.push(length),
                    Act::Check(check) => wholes.push(check),
                    Act::Set(writes) => wholes.extend(writes.iter().map(|write| &write.1)),
                }
            }
        }
        wholes.extend(durations.into_iter().filter_map(|duration| match duration {
            Duration::Define(name) => self.duration(name).expr(),
            _ => duration.expr(),
        }));
        self.with_parts(wholes)
    }

    fn with_parts<'a>(&'a self, wholes: Vec<&'a Expr>) -> Vec<&'a Expr> {
        let mut all = Vec::new();
        for expr in wholes {
            let parts = if let Expr::Define(name) = expr { vec![self.expression(name)] } else { expr.parts() };
            all.extend(self.with_parts(parts));
            all.push(expr);
        }
        all
    }

    pub(super) fn is_valid(&self) -> bool {
        let can_double = |ramp: Ramp| ramp.doubling.is_none() || ramp.multiplier.is_none_or(|it| it >= 1.0);
        let rank = |it: &Drive| (it.layer(), it.priority);
        let family = |it: &Drive| it.arbiter.rsplit('-').next();
        self.nests_well()
            && self.drives.iter().all(|a| self.drives.iter().all(|b| rank(a) != rank(b) || family(a) == family(b)))
            && self.names_only_what_it_does()
            && self.drives.iter().map(|drive| drive.ramp.over(&self.ramp)).chain([self.ramp.clone()]).all(can_double)
    }

    pub(super) fn nests_well(&self) -> bool {
        !self.is_too_deep() && !self.definitions.iter().any(|definition| self.loops_without_acting(definition))
    }

    /// A loop through a scoped step grows deeper on every pass, so this finds those too.
    fn is_too_deep(&self) -> bool {
        let mut depths = vec![0; self.definitions.len()];
        loop {
            let depth = |definition: &Definition| {
                let steps = definition.steps.iter().enumerate().map(|(number, step)| {
                    let inner = step.target().and_then(|name| self.definition(name)).map_or(0, |it| depths[it]);
                    inner + usize::from(self.is_scoped(definition, number))
                });
                steps.max().unwrap_or(0)
            };
            let deeper: Vec<usize> = self.definitions.iter().map(depth).collect();
            if deeper == depths || deeper.iter().any(|depth| *depth > DEEPEST) {
                return deeper != depths;
            }
            depths = deeper;
        }
    }

    fn loops_without_acting(&self, start: &Definition) -> bool {
        let chain = std::iter::successors(Some(start), |definition| {
            let first = definition.steps.iter().find_map(|step| step.target())?;
            self.definition(first).filter(|_| definition.kind != Kind::Competence).map(|it| &self.definitions[it])
        });
        chain.take(self.definitions.len() + 1).count() > self.definitions.len()
    }

    fn names_only_what_it_does(&self) -> bool {
        let mut names = self.reached_by_drives();
        names.extend(self.drives.iter().map(|drive| drive.name));
        let defines = self.expressions.iter().map(|it| &it.1).chain(self.durations.iter().filter_map(|it| it.1.expr()));
        let mut all = self.with_parts(defines.chain(&self.ramp.gain).collect());
        all.extend(self.expressions_in(self.definitions.iter()));
        all.iter().all(|expr| !matches!(expr, Expr::Doing(name) if !names.contains(name)))
    }
}
