//! Carries a shard's agents over to another version of their plan.

use super::catalog::VersionedPlan;
use super::drive::DriveLanes;
use super::lanes::{Lanes, each};
use super::shard::Shard;
use crate::plan::model::FINISHED;

impl Shard {
    pub fn migrate(&mut self, plan: VersionedPlan) {
        let mut old = std::mem::replace(self, Shard::new(plan.clone(), self.tick));
        self.grow(old.blocks.len());
        let (old_plan, new_plan) = (old.plan.plan.clone(), plan.plan);

        for (column, sense) in self.senses.iter_mut().zip(new_plan.senses()) {
            if let Some(number) = old_plan.sense_number(&sense.name).map(usize::from) {
                *column = std::mem::take(&mut old.senses[number]);
                if let Some(renumber) = old_plan.senses()[number].renumbering(sense) {
                    column.as_flattened_mut().iter_mut().for_each(|value| *value = renumber(*value));
                }
            }
        }

        for (number, drive) in new_plan.drives.iter().enumerate() {
            let Some(old_number) = old_plan.drive_number(&drive.name).map(usize::from) else { continue };
            let same_arbiter = old_plan.drives[old_number].arbiter == drive.arbiter;
            for block in 0..old.blocks.len() {
                let mut state = std::mem::take(&mut old.drives[block * old_plan.drives.len() + old_number]);
                state.start_over(Lanes::MAX);
                state.losing_since.clear(Lanes::MAX);
                if let Some(extras) = &mut state.extras {
                    extras.gave_up_at.clear(Lanes::MAX);
                    extras.failures = Vec::new();
                }
                self.drives[block * new_plan.drives.len() + number] =
                    if same_arbiter { state } else { DriveLanes { selected: state.selected, ..DriveLanes::default() } };
            }
            if same_arbiter {
                self.activations[number] = std::mem::take(&mut old.activations[old_number]);
                for activation in self.activations[number].as_flattened_mut() {
                    *activation = activation.clamp(drive.ramp.base, drive.ramp.ceiling);
                }
            }
        }
        // Other behaviours need no mapping: every drive has rewound, so this tick sets them anew.
        for (block, behaviours) in old.blocks.iter().zip(&mut self.behaviours) {
            each(block.finished).for_each(|index| behaviours[index] = FINISHED);
        }
        (self.blocks, self.ids) = (old.blocks, old.ids);
    }
}
