//! Draws drives and ramps.

use super::author::{ACTIONS, Author, DRIVES, is_competence};
use super::formulas::Allow;
use super::tree::{Act, Definition, Drive, Increment, Kind, Ramp, Slot, Step};

const FAMILIES: [&[&str]; 4] = [&["ramp"], &["ramp"], &["strict-latch", "flexible-latch"], &["none"]];
/// The competences that drives' `with` are short for. No plan could name them so.
const SHORTS: [&str; 6] = ["d0 with", "d1 with", "d2 with", "d3 with", "d4 with", "d5 with"];
pub(super) const LAYERS: [Option<&str>; 6] = [None, None, Some(""), Some("voice"), Some("voice"), Some("arms")];

impl Author<'_> {
    pub fn all_drives(&mut self) {
        let in_main_layer = [0; 3].map(|_| self.pick(&FAMILIES));
        let in_others = self.maybe_broad(55, |it| [0; 3].map(|_| it.pick(&FAMILIES)));
        let has_slots = self.broad(65);
        for name in self.drives.clone() {
            let layer = in_others.and_then(|_| self.pick(&LAYERS));
            let by_priority = in_others.filter(|_| layer.is_some_and(|it| !it.is_empty())).unwrap_or(in_main_layer);
            let priority = self.pick(&[-1, 0, 0, 0, 1, 1][..if self.plan.richness == 0 { 5 } else { 6 }]);
            let arbiter = self.pick(by_priority[(priority + 1) as usize]);
            let slot = (has_slots && self.chance(65)).then(|| self.use_of_slot());
            let drive = Drive { layer, slot, ..self.drive(name, priority, arbiter) };
            self.plan.drives.push(drive);
        }
        if self.rich(35) {
            self.make_first_drive_last_long();
        } else if self.broad(20) {
            self.make_drives_take_turns();
        }
        if self.declares("count") && self.broad(12) {
            self.make_duet();
        }
    }

    /// They then all want to run, so that the order in which they gave up decides.
    fn make_drives_take_turns(&mut self) {
        for drive in &mut self.plan.drives {
            (drive.priority, drive.arbiter, drive.ramp) = (0, "strict-latch", Ramp::default());
            (drive.when, drive.until, drive.urgent, drive.hold_if, drive.on_fail) = (None, None, None, None, None);
            (drive.layer, drive.only_if) = (None, None);
        }
    }

    /// It then always wants to run and loses control only briefly, so that its steps get far and are resumed.
    fn make_first_drive_last_long(&mut self) {
        let first = &mut self.plan.drives[0];
        (first.when, first.until, first.only_if, first.every, first.resume) = (None, None, None, None, true);
        (first.priority, first.cooldown, first.retry_after) = (-2, None, None);
        if !self.plan.definitions.iter().any(|it| it.name == self.drives[0] || it.short_of() == Some(self.drives[0])) {
            self.plan.drives[0].target = self.definitions.first().copied().unwrap_or(ACTIONS[0]);
        }
        for number in 1..self.plan.drives.len() {
            self.plan.drives[number].when = Some(self.seldom());
            self.plan.drives[number].until = Some(self.often());
        }
    }

    pub fn drive(&mut self, name: &'static str, priority: i32, arbiter: &'static str) -> Drive {
        let mut target = self.target_of_drive(name);
        if self.plan.definition(name).is_none() && self.broad(25) {
            target = self.short_competence(name, target);
        }
        self.drive_to(target, name, priority, arbiter)
    }

    /// It has neither a layer nor a slot.
    pub fn drive_to(
        &mut self,
        target: &'static str,
        name: &'static str,
        priority: i32,
        arbiter: &'static str,
    ) -> Drive {
        let is_ramp = arbiter == "ramp";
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
            layer: None,
            slot: None,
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
        self.plan.definitions.retain(|definition| definition.name != name && definition.short_of() != Some(name));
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

    fn short_competence(&mut self, drive: &str, target: &'static str) -> &'static str {
        let name = SHORTS[DRIVES.iter().position(|it| *it == drive).unwrap()];
        let steps = vec![Step { with: Some(self.arguments()), ..Step::new(Act::Do(target)) }];
        let kind = Kind::Competence;
        self.plan.definitions.push(Definition { kind, name, goal: None, choose: None, no_repeat: None, steps });
        name
    }

    /// Drives mostly share one, so that they hand tickets to each other.
    pub fn use_of_slot(&mut self) -> &'static str {
        let name = self.pick(&["attack", "attack", "attack", "door"]);
        if self.plan.slots.iter().all(|slot| slot.name != name) {
            let slot = self.slot(name);
            self.plan.slots.push(slot);
        }
        name
    }

    pub fn slot(&mut self, name: &'static str) -> Slot {
        let per = self.maybe(if self.plan.ids.is_empty() { 0 } else { 60 }, |it| it.id(1, Allow::NEITHER));
        Slot { name, size: self.pick(if per.is_some() { &[1, 1, 2, 3, 8] } else { &[1, 3, 6, 12, 100] }), per }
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
