//! Carries a shard's agents over to another version of their plan: "A new version" in docs/tick-rules.md.

use super::columns::Column;
use super::drive_state::DriveFlags;
use super::ids::BlockId;
use super::mask::AgentMask;
use super::registers::{Stored, with_kind};
use super::shard::Shard;
use crate::engine::api::VersionedPlan;
use crate::plan::Plan;
use crate::plan::ids::{DriveId, numbered};
use crate::plan::model::{FINISHED, Kind, OnNewVersion, Owner, Stamp};

pub fn migrate(shard: &mut Shard, plan: VersionedPlan) {
    let mut old = std::mem::replace(shard, Shard::new(plan, shard.tick));
    shard.grow(old.blocks.len());
    for kind in Kind::ALL {
        with_kind!(kind, T => carry_registers::<T>(&mut old, shard));
    }
    carry_drive_flags(&old, shard);
    // Other behaviours need no mapping: every drive has rewound, so this tick sets them anew.
    for (block, behaviours) in old.blocks.iter().zip(&mut shard.behaviours) {
        for lane in block.finished.lanes() {
            behaviours[lane] = FINISHED;
        }
    }
    (shard.blocks, shard.ids) = (old.blocks, old.ids);
}

/// The part of the old version whose state this part of the new one takes over.
fn old_owner(owner: Owner, old: &Plan, new: &Plan) -> Option<Owner> {
    match owner {
        Owner::Sense(sense) => old.sense_number(&new.senses()[usize::from(sense)].name).map(Owner::Sense),
        Owner::Drive(id) => {
            let drive = &new.drives[id];
            old.drive_id(&drive.name).filter(|old_id| old.drives[*old_id].arbiter == drive.arbiter).map(Owner::Drive)
        }
        Owner::Choice(..) => None,
    }
}

fn carry_registers<T: Stored>(old: &mut Shard, new: &mut Shard) {
    let (old_plan, new_plan) = (&old.plan.plan, &new.plan.plan);
    for (column, declared) in T::columns_mut(&mut new.registers).iter_mut().zip(new_plan.layout.of_kind(T::KIND)) {
        let Some(owner) = old_owner(declared.owner, old_plan, new_plan) else { continue };
        let Some(slot) = old_plan.layout.slot_of(owner, declared.field) else { continue };
        *column = std::mem::take(&mut T::columns_mut(&mut old.registers)[slot]);
        match declared.on_new_version {
            OnNewVersion::Keep => {}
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
        let keeps_state = old_owner(Owner::Drive(id), old_plan, new_plan).is_some();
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
