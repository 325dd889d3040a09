//! Carries a shard's agents over to another version of their plan: "A new version" in docs/tick-rules.md.

use foldhash::HashMap;

use super::columns::Column;
use super::drive_state::DriveFlags;
use super::ids::BlockId;
use super::mask::AgentMask;
use super::registers::{Stored, with_kind};
use super::shard::Shard;
use crate::engine::api::VersionedPlan;
use crate::plan::ids::{DriveId, numbered};
use crate::plan::model::{Declaration, FINISHED, Flag, Kind, OnNewVersion, Owner, Stamp};

pub fn migrate(shard: &mut Shard, plan: VersionedPlan) {
    let mut old = std::mem::replace(shard, Shard::new(plan, shard.tick));
    shard.grow(old.blocks.len());
    for kind in Kind::ALL {
        with_kind!(kind, T => carry_registers::<T>(&mut old, shard));
    }
    carry_drive_flags(&old, shard);
    for (block, status) in numbered(&old.blocks) {
        shard.note_doing(block, status.live, old.plan.plan.behaviours(), old.behaviours[block]);
    }
    // Other behaviours need no mapping: every drive has rewound, so this tick sets them anew.
    for (block, behaviours) in old.blocks.iter().zip(&mut shard.behaviours) {
        for lane in block.finished.lanes() {
            behaviours[lane] = FINISHED;
        }
    }
    (shard.blocks, shard.ids) = (old.blocks, old.ids);
}

fn carry_registers<T: Stored>(old: &mut Shard, new: &mut Shard) {
    let (old_plan, new_plan) = (&old.plan.plan, &new.plan.plan);
    let is_carried = |declared: &Declaration| !matches!(declared.on_new_version, OnNewVersion::Restart);
    let carried = old_plan.layout.of_kind(T::KIND).iter().enumerate().filter(|(_, declared)| is_carried(declared));
    let by_name: HashMap<String, (usize, Owner)> =
        carried.map(|(slot, it)| (old_plan.register_name(it.owner, it.field), (slot, it.owner))).collect();
    let columns = T::columns_mut(&mut new.registers).iter_mut().zip(new_plan.layout.of_kind(T::KIND));
    for (column, declared) in columns.filter(|(_, declared)| is_carried(declared)) {
        let Some(&(slot, owner)) = by_name.get(&new_plan.register_name(declared.owner, declared.field)) else {
            continue;
        };
        *column = std::mem::take(&mut T::columns_mut(&mut old.registers)[slot]);
        match declared.on_new_version {
            OnNewVersion::Keep | OnNewVersion::Restart => {}
            OnNewVersion::KeepWithin { lowest, highest } => column.map_numbers(|value| value.clamp(lowest, highest)),
            OnNewVersion::KeepNamedValue => {
                if let (Owner::Sense(was), Owner::Sense(is)) = (owner, declared.owner)
                    && let Some(renumber) =
                        old_plan.senses()[usize::from(was)].renumbering(&new_plan.senses()[usize::from(is)])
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

fn carry_drive_flags(old: &Shard, new: &mut Shard) {
    let (old_plan, new_plan) = (&old.plan.plan, &new.plan.plan);
    for (id, drive) in numbered::<DriveId, _>(&new_plan.drives) {
        let Some(old_id) = old_plan.drive_id(&drive.name) else { continue };
        let keeps_state = old_plan.drives[old_id].arbiter == drive.arbiter;
        for block in (0..old.blocks.len()).map(BlockId::from) {
            let (flags, drives) = (old.drive_flags[old.drives_of(block)][old_id], new.drives_of(block));
            new.drive_flags[drives][id] = if keeps_state {
                DriveFlags { failing: AgentMask::NONE, counters_in_use: 0, ..flags }
            } else {
                // A signal that names no drive is still for this one.
                DriveFlags { selected: flags.selected, ..DriveFlags::default() }
            };
        }
    }
}
