//! Small changes to a plan, after which most of an agent's state should still be there.

use fastrand::Rng;

use super::author::Author;
use super::tree::{Kind, Plan};

pub fn edited(plan: &Plan, rng: &mut Rng) -> Plan {
    let mut plan = if rng.u32(..4) == 0 { plan.clone() } else { changed(plan, rng) };
    // A change may come out as it was, and only other text makes a new version.
    let file = rng.usize(..plan.files.len());
    plan.files[file].1 += &format!("# Edit {}\n", rng.u64(..));
    plan
}

fn changed(plan: &Plan, rng: &mut Rng) -> Plan {
    let mut definitions: Vec<_> =
        plan.definitions.iter().filter(|it| it.kind != Kind::Drive).map(|it| it.name).collect();
    loop {
        rng.shuffle(&mut definitions);
        let drives = plan.drives.iter().map(|drive| drive.name).collect();
        let mut author = Author { rng, plan: plan.clone(), drives, definitions: definitions.clone(), is_tower: false };
        if let Some(plan) = author.change().and_then(|()| author.finish()) {
            return plan;
        }
    }
}

impl Author<'_> {
    /// `None` if the plan has nothing of the kind that was drawn.
    fn change(&mut self) -> Option<()> {
        match self.rng.u32(..10) {
            0 | 1 => {
                let number = self.rng.usize(..self.plan.drives.len());
                let old = &self.plan.drives[number];
                self.plan.drives[number] = self.drive(old.name, old.priority, old.arbiter);
            }
            2 => self.rng.shuffle(&mut self.plan.drives),
            3 => self.define(self.definitions.first()?),
            4 => {
                let definition = self.rng.choice(&mut self.plan.definitions)?;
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
            _ => self.plan.ramp = self.ramp(),
        }
        Some(())
    }
}
