//! Small changes to a plan, after which most of an agent's state should still be there.

use fastrand::Rng;

use super::author::Author;
use super::drives::LAYERS;
use super::tree::{Drive, Plan};

pub fn edited(plan: &Plan, name: &str, rng: &mut Rng) -> Plan {
    let plan = Plan { name: name.to_owned(), ..plan.clone() };
    let mut plan = match rng.u32(..10) {
        0 => changed(&plan, rng, |_| Some(())),
        1..=5 => changed(&plan, rng, |author| author.retouch()),
        _ => changed(&plan, rng, |author| author.change()),
    };
    // A change may come out as it was, and only other text makes a new version.
    let file = rng.usize(..plan.files.len());
    plan.files[file].1 += &format!("# Edit {}\n", rng.u64(..));
    plan
}

fn changed(plan: &Plan, rng: &mut Rng, change: fn(&mut Author) -> Option<()>) -> Plan {
    let mut definitions: Vec<_> = plan.definitions.iter().filter(|it| it.stands_alone()).map(|it| it.name).collect();
    loop {
        rng.shuffle(&mut definitions);
        let drives = plan.drives.iter().map(|drive| drive.name).collect();
        let mut author = Author { rng, plan: plan.clone(), drives, definitions: definitions.clone(), is_tower: false };
        if let Some(plan) = change(&mut author).and_then(|()| author.finish()) {
            return plan;
        }
    }
}

impl Author<'_> {
    /// `None` if the plan has nothing of the kind that was drawn.
    fn change(&mut self) -> Option<()> {
        match self.rng.u32(..if self.plan.breadth == 0 { 10 } else { 13 }) {
            0 | 1 => {
                let number = self.rng.usize(..self.plan.drives.len());
                let Drive { name, priority, arbiter, layer, slot, .. } = self.plan.drives[number];
                self.plan.drives[number] = Drive { layer, slot, ..self.drive(name, priority, arbiter) };
            }
            2 => self.rng.shuffle(&mut self.plan.drives),
            3 => self.define(self.definitions.first()?),
            4 => {
                let definition = self.rng.choice(&mut self.plan.definitions).filter(|it| it.short_of().is_none())?;
                let twin = self.rng.choice(&definition.steps)?.clone();
                let is_nested = twin.target().is_some_and(|name| self.definitions.contains(&name));
                // In a plain pattern, only the last step may name another definition.
                (!is_nested || self.plan.richness > 0).then(|| definition.steps.insert(0, twin))?;
            }
            5 => {
                let rule = self.has_memory().then(|| self.rule())?;
                self.plan.rules.insert(self.rng.usize(..=self.plan.rules.len()), rule);
            }
            6 => _ = self.plan.rules.remove(self.rng.choice(0..self.plan.rules.len())?),
            7 => {
                // It may use only the defines before it, so that none comes to use itself.
                let number = self.rng.choice(0..self.plan.expressions.len())?;
                let mut later = self.plan.expressions.split_off(number);
                later[0].1 = self.body_of_define(later[0].0);
                self.plan.expressions.extend(later);
            }
            8 => self.plan.senses.iter_mut().for_each(|sense| self.rng.shuffle(&mut sense.values)),
            9 => self.plan.ramp = self.ramp(),
            10 => {
                let arbiter = self.pick(&["ramp", "strict-latch", "flexible-latch", "none"]);
                let drive = self.rng.choice(&mut self.plan.drives)?;
                (drive.arbiter, drive.urgent, drive.hold_if, drive.ramp) = (arbiter, None, None, Default::default());
            }
            _ => self.rng.choice(&mut self.plan.drives)?.layer = self.pick(&LAYERS),
        }
        Some(())
    }
}
