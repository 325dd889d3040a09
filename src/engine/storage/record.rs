//! One agent's state by name, apart from any compiled plan or clock. It is how an agent changes plan or world.

use std::borrow::Cow;
use std::slice;

use super::columns::Column;
use super::drive_state::DriveFlags;
use super::heritage::{DriveOutline, Heritage};
use super::ids::ShardSeat;
use super::mask::AgentMask;
use super::registers::{Stored, with_kind};
use super::shard::Shard;
use super::tidy::tidy;
use crate::plan::Plan;
use crate::plan::model::{Declaration, Flag, Kind, OnNewVersion, Owner, Refers, STOPPED, Stamp, Timing};

#[derive(Debug)]
pub struct AgentRecord<'a> {
    pub agent: u64,
    pub plan: &'a str,
    /// Its times are in ticks of this rate, and its deadlines count from the last tick that it took part in.
    pub tick_rate: u32,
    pub is_finished: bool,
    pub is_idle: bool,
    /// The names in its last decisions.
    pub doing: Vec<&'a str>,
    /// Each with a bit for each of its flags.
    pub drives: Vec<(DriveOutline<'a>, u16)>,
    /// Of the registers in which it has a value.
    pub values: Vec<Held<'a>>,
}

#[derive(Debug)]
pub struct Held<'a> {
    pub kind: Kind,
    pub register: &'a str,
    pub bits: u64,
    /// What the value is the number of; or for a sense, the names of all its values.
    pub names: Cow<'a, [String]>,
}

/// An agent's own time.
#[derive(Clone, Copy, Debug)]
pub struct AgentClock {
    /// The world's latest tick, or for a paused agent the one after which it was paused.
    pub now: u64,
    pub tick_rate: u32,
}

impl<'a> AgentRecord<'a> {
    /// `plan` is the shard's.
    pub fn of(shard: &Shard, plan: &'a Plan, seat: ShardSeat, clock: AgentClock) -> AgentRecord<'a> {
        let (status, lane) = (shard.blocks[seat.block()], seat.lane());
        let flags = shard.drive_flags[shard.drives_of(seat.block())]
            .iter()
            .copied()
            .map(|mut flags| AgentMask::from_answers(flags.masks().into_iter().map(|mask| mask.has(lane))).0 as u16);
        let (mut values, mut ordered) = (Vec::new(), Vec::new());
        for kind in Kind::ALL {
            let registers = plan.layout.of_kind(kind).iter().zip(&plan.state_names().registers(kind).names);
            for (slot, (declared, register)) in registers.enumerate() {
                let bits = with_kind!(kind, T => T::columns(&shard.registers)[slot].bits(seat, shard.tick));
                let Some(mut bits) = bits else { continue };
                match declared.timing {
                    Timing::Deadline if bits < STOPPED => bits = bits.saturating_sub(clock.now),
                    Timing::Order => ordered.push((bits, values.len())),
                    _ => {}
                }
                values.push(Held { kind, register, bits, names: names_of(plan, declared, bits).into() });
            }
        }
        ordered.sort_unstable();
        for (rank, equals) in (1..).zip(ordered.chunk_by(|one, next| one.0 == next.0)) {
            equals.iter().for_each(|(_, position)| values[*position].bits = rank);
        }
        AgentRecord {
            agent: shard.ids.as_flattened()[seat],
            plan: plan.name(),
            tick_rate: clock.tick_rate,
            is_finished: status.finished.has(lane),
            is_idle: status.idle.has(lane),
            doing: shard.doing_names(plan, seat.block())(lane),
            drives: DriveOutline::all(plan).zip(flags).collect(),
            values,
        }
    }

    /// Into the seat of an agent that has just been spawned, by the rules for a new version that keeps running.
    pub fn restore(&self, shard: &mut Shard, seat: ShardSeat, clock: AgentClock, is_paused: bool) {
        let (plan, block, drives) = (shard.plan.plan.clone(), seat.block(), shard.drives_of(seat.block()));
        let heritage = Heritage::new(self.drives.iter().map(|(outline, _)| *outline), &plan, true);
        for (flags, kinship) in shard.drive_flags[drives].iter_mut().zip(&heritage.drives) {
            let Some(kinship) = kinship else { continue };
            let (mut old, bits) = (DriveFlags::default(), self.drives[kinship.was].1);
            old.masks().into_iter().enumerate().for_each(|(bit, mask)| mask.0 = (bits >> bit & 1).into());
            let new = kinship.flags(old);
            flags.copy_lane(seat.lane(), DriveFlags { selected: new.active, ..new }, 0);
        }
        for held in &self.values {
            let Some(slot) = plan.state_names().registers(held.kind).number(held.register) else { continue };
            let declared = &plan.layout.of_kind(held.kind)[slot];
            if let Some(bits) = held.converted(&plan, declared, heritage.fate(declared), self.tick_rate, clock) {
                with_kind!(held.kind, T => T::columns_mut(&mut shard.registers)[slot].set_bits(seat, bits, shard.tick));
            }
        }
        shard.add_doing(block, seat.lane(), self.doing.iter().copied());
        let status = &mut shard.blocks[block];
        for (mask, is_set) in [
            (&mut status.finished, self.is_finished),
            (&mut status.idle, self.is_idle),
            (&mut status.paused, is_paused),
            (&mut status.touched, true),
        ] {
            mask.copy_lane(seat.lane(), AgentMask(is_set.into()), 0);
        }
        tidy(shard, block, seat.mask());
    }
}

fn names_of<'p>(plan: &'p Plan, declared: &Declaration, bits: u64) -> &'p [String] {
    match declared.owner {
        Owner::Sense(sense) => &plan.senses()[usize::from(sense)].choices,
        _ => plan.state_names().parts(declared.refers).names.get(bits as usize).map_or(&[], slice::from_ref),
    }
}

impl Held<'_> {
    /// In the terms of another plan and clock.
    fn converted(
        &self,
        plan: &Plan,
        declared: &Declaration,
        fate: OnNewVersion,
        old_rate: u32,
        clock: AgentClock,
    ) -> Option<u64> {
        let (bits, number) = (self.bits, f64::from_bits(self.bits));
        let scaled = |ticks: u64| {
            let (new, old) = (u128::from(clock.tick_rate), u128::from(old_rate.max(1)));
            let rounded = (2 * u128::from(ticks) * new + old) / (2 * old);
            u64::try_from(rounded).unwrap_or(u64::MAX).max(ticks.min(1))
        };
        Some(match (fate, declared.owner, declared.timing) {
            (OnNewVersion::Clear | OnNewVersion::Restart, ..) => return None,
            (_, Owner::Id(_), _) if bits == 0 => return None,
            (OnNewVersion::KeepWithin { lowest, highest }, ..) => number.clamp(lowest, highest).to_bits(),
            (_, Owner::Sense(sense), _) => match plan.senses()[usize::from(sense)].renumbering(&self.names) {
                Some(renumber) => f64::from(renumber(number as f32)).to_bits(),
                None => bits,
            },
            _ if declared.refers != Refers::Nothing => {
                plan.state_names().parts(declared.refers).number(self.names.first()?)? as u64
            }
            (_, Owner::Sample(_), _) if number > 0.0 && old_rate != clock.tick_rate => {
                (number * f64::from(clock.tick_rate) / f64::from(old_rate)).to_bits()
            }
            (_, Owner::Sample(_), _) | (.., Timing::Timeless | Timing::Order) => bits,
            (.., Timing::Length) => scaled(bits),
            (.., Timing::Deadline) if bits < STOPPED => clock.now.saturating_add(scaled(bits)),
            (.., Timing::Deadline) => STOPPED.saturating_add(scaled(bits - STOPPED)),
        })
    }
}
