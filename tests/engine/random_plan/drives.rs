//! Draws drives and ramps.

use super::author::{ACTIONS, Author, is_competence};
use super::formulas::Allow;
use super::tree::{Drive, Increment, Kind, Ramp};

const FAMILIES: [&[&str]; 4] = [&["ramp"], &["ramp"], &["strict-latch", "flexible-latch"], &["none"]];

impl Author<'_> {
    pub fn all_drives(&mut self) {
        let by_priority = [0; 3].map(|_| self.pick(&FAMILIES));
        for name in self.drives.clone() {
            let priority = self.pick(&[-1, 0, 0, 0, 1, 1][..if self.plan.richness == 0 { 5 } else { 6 }]);
            let arbiter = self.pick(by_priority[(priority + 1) as usize]);
            let drive = self.drive(name, priority, arbiter);
            self.plan.drives.push(drive);
        }
        if self.rich(35) {
            self.make_first_drive_last_long();
        }
    }

    /// It then always wants to run and loses control only briefly, so that its steps get far and are resumed.
    fn make_first_drive_last_long(&mut self) {
        let first = &mut self.plan.drives[0];
        (first.when, first.until, first.only_if, first.every, first.resume) = (None, None, None, None, true);
        (first.priority, first.cooldown, first.retry_after) = (-2, None, None);
        if self.plan.definition(self.drives[0]).is_none() {
            self.plan.drives[0].target = self.definitions.first().copied().unwrap_or(ACTIONS[0]);
        }
        for number in 1..self.plan.drives.len() {
            self.plan.drives[number].when = Some(self.seldom());
            self.plan.drives[number].until = Some(self.often());
        }
    }

    pub fn drive(&mut self, name: &'static str, priority: i32, arbiter: &'static str) -> Drive {
        let (target, is_ramp) = (self.target_of_drive(name), arbiter == "ramp");
        // A high drive that always wants to run would keep the others from showing what they do.
        let is_rare = priority > 0 && self.rich(70);
        let allow = if !is_competence(target) || self.rich(100) { Allow::BOTH } else { Allow::CHANCE };
        Drive {
            name,
            priority,
            arbiter,
            when: if is_rare { Some(self.seldom()) } else { self.maybe(65, Self::condition) },
            only_if: self.maybe(25, |it| if it.rich(70) { it.often() } else { it.condition() }),
            until: self.maybe(55, |it| if it.rich(50) { it.seldom() } else { it.truth(2, allow) }),
            urgent: self.maybe(if is_ramp { 40 } else { 0 }, Self::condition),
            hold_if: self.maybe(if arbiter == "flexible-latch" { 70 } else { 0 }, Self::condition),
            target,
            cooldown: self.maybe(35, Self::duration),
            every: self.maybe(if self.plan.richness == 0 { 35 } else { 20 }, Self::duration),
            delay: self.maybe_rich(20, Self::duration),
            forget_after: self.maybe_rich(30, Self::duration),
            retry_after: self.maybe_rich(25, Self::duration),
            on_fail: self.maybe_rich(35, |it| it.pick(&["forget", "forget", "retry"])),
            breaks_in: self.maybe_rich(45, |it| it.chance(85)),
            resume: self.chance(60),
            ramp: self.maybe(if is_ramp { 40 } else { 0 }, Self::ramp).unwrap_or_default(),
        }
    }

    fn target_of_drive(&mut self, name: &'static str) -> &'static str {
        self.plan.definitions.retain(|definition| definition.name != name);
        if self.is_tower && self.chance(70) {
            return self.definitions[0];
        }
        if self.rich(25) {
            let steps = self.definition(Kind::Drive, name);
            self.plan.definitions.push(steps);
            return name;
        }
        if !self.definitions.is_empty() && self.rich(50) {
            return self.pick(&self.definitions.clone());
        }
        let targets = [&ACTIONS[..], &self.definitions, &self.definitions].concat();
        if self.chance(85) { self.pick(&targets) } else { name }
    }

    pub fn ramp(&mut self) -> Ramp {
        let per_second = self.maybe_rich(25, |it| Increment::PerSecond(it.pick(&[3.0, 7.0, 12.5])));
        let doubling = self.maybe_rich(25, |it| it.pick(&[("0.25s", 0.25), ("70ms", 0.07), ("20ms", 0.02)]));
        let may_dampen = doubling.or(self.plan.ramp.doubling).is_none();
        Ramp {
            base: self.maybe(35, |it| it.pick(&[0.25, 1.0, 2.0])),
            increment: per_second.or(self.maybe(35, |it| Increment::PerTick(it.pick(&[0.1, 0.3, 1.0])))),
            multiplier: self.maybe(35, |it| it.pick(&[1.0, 1.9, 0.7][..2 + usize::from(may_dampen)])),
            stickiness: self.maybe(35, |it| it.rng.u16(..3)),
            ceiling: self.maybe(35, |it| it.pick(&[2.5, 4.0, 1e9])),
            doubling,
            gain: self.maybe_rich(35, Self::amount),
        }
    }
}
