//! Carries a shard's agents over to another version of their plan, a column at a time.

use super::columns::Column;
use super::heritage::{DriveOutline, Heritage};
use super::ids::BlockId;
use super::mask::AgentMask;
use super::registers::{Stored, with_kind};
use super::shard::Shard;
use super::tidy::tidy;
use crate::engine::api::VersionedPlan;
use crate::plan::Plan;
use crate::plan::ids::numbered;
use crate::plan::model::{Flag, Kind, OnNewVersion, Owner, Refers, Stamp};

/// The version that a population runs, and how a shard that has another comes to it.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub plan: &'a VersionedPlan,
    pub keep_running: bool,
}

impl Version<'_> {
    #[inline]
    pub fn apply_to(self, shard: &mut Shard) {
        if !shard.plan.is_same(self.plan) {
            migrate(shard, self);
        }
    }
}

fn migrate(shard: &mut Shard, Version { plan, keep_running }: Version) {
    let mut old = std::mem::replace(shard, Shard::new(plan.clone(), shard.tick));
    let (old_plan, plan) = (old.plan.plan.clone(), &plan.plan);
    let heritage = Heritage::new(DriveOutline::all(&old_plan), plan, keep_running);
    shard.grow(old.blocks.len());
    for (block, status) in numbered(&old.blocks) {
        let (old_flags, drives) = (&old.drive_flags[old.drives_of(block)], shard.drives_of(block));
        for (flags, kinship) in shard.drive_flags[drives].iter_mut().zip(&heritage.drives) {
            *flags = kinship.map(|it| it.flags(old_flags[it.was])).unwrap_or_default();
        }
        if !plan.layout.doing.is_empty() {
            let names = old.doing_names(&old_plan, block);
            status.live.lanes().for_each(|lane| shard.add_doing(block, lane, names(lane)));
        }
    }
    for kind in Kind::ALL {
        with_kind!(kind, T => carry_registers::<T>(&mut old, shard, &heritage));
    }
    (shard.blocks, shard.ids) = (old.blocks, old.ids);

    // A game that hears only of changes must hear of other arguments and other layers.
    let says_more = |plan: &Plan| plan.has_arguments() || plan.layers.len() > 1;
    for block in (0..shard.blocks.len()).map(BlockId::from) {
        let status = &mut shard.blocks[block];
        status.touched |= if says_more(&old_plan) || says_more(plan) { status.live } else { status.paused };
        let live = status.live;
        tidy(shard, block, live);
    }
}

fn carry_registers<T: Stored>(old: &mut Shard, new: &mut Shard, heritage: &Heritage) {
    let (old_plan, new_plan) = (&old.plan.plan, &new.plan.plan);
    let (old_names, new_names) = (old_plan.state_names(), new_plan.state_names());
    let columns = T::columns_mut(&mut new.registers).iter_mut().zip(new_plan.layout.of_kind(T::KIND));
    for ((column, declared), name) in columns.zip(&new_names.registers(T::KIND).names) {
        let (fate, slot) = (heritage.fate(declared), old_names.registers(T::KIND).number(name));
        let Some(slot) = slot.filter(|_| !matches!(fate, OnNewVersion::Restart)) else { continue };
        *column = std::mem::take(&mut T::columns_mut(&mut old.registers)[slot]);
        match fate {
            OnNewVersion::Keep if declared.refers != Refers::Nothing => {
                let (was, is) = (old_names.parts(declared.refers), new_names.parts(declared.refers));
                column.renumber(|number| is.number(was.names.get(number)?));
            }
            OnNewVersion::Keep | OnNewVersion::Restart => {}
            OnNewVersion::KeepWithin { lowest, highest } => column.map_numbers(|value| value.clamp(lowest, highest)),
            OnNewVersion::KeepNamedValue => {
                if let (Owner::Sense(was), Owner::Sense(is)) =
                    (old_plan.layout.of_kind(T::KIND)[slot].owner, declared.owner)
                    && let Some(renumber) =
                        new_plan.senses()[usize::from(is)].renumbering(&old_plan.senses()[usize::from(was)].choices)
                {
                    column.map_numbers(|value| renumber(value as f32).into());
                }
            }
            OnNewVersion::Clear => {
                for block in (0..old.blocks.len()).map(BlockId::from) {
                    column.clear(block, AgentMask::ALL);
                }
            }
        }
    }
}
