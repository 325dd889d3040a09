//! A block's part in slots: giving tickets up, asking, and handing on. `world/slots.rs` gives the free ones out.

use super::select::Entrant;
use crate::engine::evaluate::Evaluator;
use crate::engine::storage::{AgentMask, BLOCK, BlockId, DriveFlags, DriveStateMut, Registers, Shard};
use crate::plan::Plan;
use crate::plan::expr::ValueKind;
use crate::plan::ids::{DriveId, SlotId, numbered};
use crate::plan::model::TicketRegisters;

/// What a population's drives want of its slots, and have, as a tick ends.
#[derive(Debug, Default)]
pub struct Claims {
    /// The slot and the value of `per`, for each ticket that is held.
    pub held: Vec<(SlotId, u64)>,
    pub asks: Vec<Ask>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ask {
    pub agent: u64,
    pub drive: DriveId,
    pub slot: SlotId,
    pub per: u64,
    /// For how many ticks in a row.
    pub ticks: u64,
}

/// One drive that has a slot, in one block, during phase 6.
#[derive(Debug)]
pub struct Claimant {
    drive: DriveId,
    slot: SlotId,
    registers: TicketRegisters,
    /// Each lane's value as the phase began.
    per: [u64; BLOCK],
    won: AgentMask,
    asks: AgentMask,
}

/// One block's drives that have a slot.
pub struct Tickets<'a> {
    pub plan: &'a Plan,
    pub flags: &'a mut [DriveFlags],
    pub registers: &'a mut Registers,
    pub block: BlockId,
}

impl Tickets<'_> {
    fn state(&mut self, drive: DriveId) -> DriveStateMut<'_> {
        let (flags, declared) = (&mut self.flags[drive], &self.plan.layout.drives[drive]);
        DriveStateMut { flags, declared, registers: self.registers, block: self.block }
    }

    /// As phase 6 begins, a drive whose `per` has changed starts again.
    pub fn begin(&mut self, evaluator: &mut Evaluator, running: AgentMask, claimants: &mut Vec<Claimant>) {
        claimants.clear();
        for (id, (drive, declared)) in numbered(self.plan.drives.iter().zip(&self.plan.layout.drives)) {
            let Some((slot, registers)) = drive.slot.zip(declared.tickets) else { continue };
            let (formula, mut state) = (self.plan.slots[slot].per, self.state(id));
            let has_had_one = state.get(registers.last).present() & running & !state.read_only().protected_from(0);
            let formula = formula.filter(|_| (has_had_one | state.flags.armed).any());
            let per = formula.map_or([0; BLOCK], |per| evaluator.words(per, ValueKind::Id, state.registers));
            let moved = has_had_one.lanes().filter(|lane| state.get(registers.last).get(*lane) != Some(per[*lane]));
            let moved = moved.fold(AgentMask::NONE, |all, lane| all | AgentMask::only(lane));
            state.rewind(moved);
            state.clear(registers.last, moved);
            state.clear(registers.held, moved);
            claimants.push(Claimant { drive: id, slot, registers, per, won: AgentMask::NONE, asks: AgentMask::NONE });
        }
    }

    /// As the tick ends. Nothing changes here for the `paused`.
    pub fn end(
        &mut self,
        claimants: &mut [Claimant],
        entrants: &[Entrant],
        (ids, paused): (&[u64; BLOCK], AgentMask),
        asks: &mut Vec<Ask>,
    ) {
        for entrant in entrants {
            let Ok(position) = claimants.binary_search_by_key(&entrant.drive, |it| it.drive) else { continue };
            let (claimant, mut state) = (&mut claimants[position], self.state(entrant.drive));
            (claimant.won, claimant.asks) = (entrant.ahead, entrant.asks);
            state.clear(claimant.registers.held, !entrant.eager & !paused);
            state.clear(claimant.registers.asking, !entrant.asks & !paused);
            if entrant.asks.any() {
                state
                    .get_mut(claimant.registers.asking)
                    .update(entrant.asks, |ticks| ticks.unwrap_or(0).saturating_add(1));
            }
        }
        for giver in 0..claimants.len() {
            self.hand_on(claimants, giver);
        }
        for Claimant { drive, slot, registers, per, asks: asking, .. } in claimants {
            let ticks = self.registers[registers.asking].at(self.block);
            asks.extend(asking.lanes().map(|lane| Ask {
                agent: ids[lane],
                drive: *drive,
                slot: *slot,
                per: per[lane],
                ticks: ticks.get(lane).unwrap_or(0),
            }));
        }
    }

    /// A winner's ticket goes to the first drive of its layer that asks for the same one.
    fn hand_on(&mut self, claimants: &mut [Claimant], giver: usize) {
        let Claimant { drive, slot, registers: TicketRegisters { held, .. }, won, .. } = claimants[giver];
        let (plan, block) = (self.plan, self.block);
        let giving = won & !self.state(drive).read_only().protected_from(0);
        let is_rival = |it: &&mut Claimant| it.slot == slot && plan.drives[it.drive].layer == plan.drives[drive].layer;
        for taker in claimants.iter_mut().filter(is_rival) {
            for lane in (giving & taker.asks).lanes() {
                if self.registers[held].at(block).get(lane) == Some(taker.per[lane]) {
                    self.registers[held].assign(block, AgentMask::only(lane), None);
                    grant(self.registers, taker.registers, block, lane, taker.per[lane]);
                    taker.asks &= !AgentMask::only(lane);
                }
            }
        }
    }
}

pub fn grant(registers: &mut Registers, declared: TicketRegisters, block: BlockId, lane: usize, per: u64) {
    for (register, value) in [(declared.held, per), (declared.last, per), (declared.asking, 0)] {
        registers[register].assign(block, AgentMask::only(lane), Some(value));
    }
}

/// Lists the tickets that a block holds, once its paused agents have given up those that do not protect them.
pub fn count(shard: &mut Shard, plan: &Plan, block: BlockId, held: &mut Vec<(SlotId, u64)>) {
    let (paused, drives) = (shard.blocks[block].paused, shard.drives_of(block));
    for ((drive, declared), flags) in plan.drives.iter().zip(&plan.layout.drives).zip(&mut shard.drive_flags[drives]) {
        let Some((slot, tickets)) = drive.slot.zip(declared.tickets) else { continue };
        let mut state = DriveStateMut { flags, declared, registers: &mut shard.registers, block };
        state.clear(tickets.held, paused & !state.read_only().protected_from(0));
        let tickets = state.get(tickets.held);
        held.extend(tickets.present().lanes().filter_map(|lane| Some((slot, tickets.get(lane)?))));
    }
}
