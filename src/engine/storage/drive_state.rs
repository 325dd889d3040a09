//! One drive's state in one block, and the verbs of the tick rules that only clear it.

use super::columns::{Cell, Column, Optional};
use super::ids::BlockId;
use super::mask::AgentMask;
use super::registers::{Registers, Stored};
use super::sparse::Sparse;
use crate::plan::model::{DriveRegisters, Register, Verb};

/// Every tick reads all of these, so they are plain fields and not registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct DriveFlags {
    pub armed: AgentMask,
    pub begun: AgentMask,
    pub active: AgentMask,
    /// Selected last tick, even if dropped since.
    pub selected: AgentMask,
    /// Selected last tick with an instant action.
    pub instant: AgentMask,
    pub urgency_flag: AgentMask,
    /// By flag or by condition, as of the last climb.
    pub urgent: AgentMask,
    /// Has any failure count above 0.
    pub failing: AgentMask,
    /// The three bits of each agent's verdict, as of the last selection.
    pub verdict: [AgentMask; 3],
    /// No agent of the block has a count in any later failure counter.
    pub counters_in_use: u16,
}

impl DriveFlags {
    /// The pattern names every field, so that a new one cannot be left behind.
    pub fn masks(&mut self) -> [&mut AgentMask; 11] {
        let DriveFlags {
            armed,
            begun,
            active,
            selected,
            instant,
            urgency_flag,
            urgent,
            failing,
            verdict: [low, middle, high],
            counters_in_use: _,
        } = self;
        [armed, begun, active, selected, instant, urgency_flag, urgent, failing, low, middle, high]
    }

    /// Into a lane that is clear.
    pub fn copy_lane(&mut self, lane: usize, mut source: DriveFlags, source_lane: usize) {
        if source.failing.has(source_lane) {
            self.counters_in_use = self.counters_in_use.max(source.counters_in_use);
        }
        for (mask, source) in self.masks().into_iter().zip(source.masks()) {
            mask.copy_lane(lane, *source, source_lane);
        }
    }
}

/// For reading only, as the search does.
#[derive(Clone, Copy)]
pub struct DriveState<'a> {
    pub flags: &'a DriveFlags,
    pub declared: &'a DriveRegisters,
    pub registers: &'a Registers,
    pub block: BlockId,
}

impl<'a> DriveState<'a> {
    #[inline(always)]
    pub fn get<T: Stored<Column = Optional<C>>, C: Cell>(self, register: Register<T>) -> &'a C {
        self.registers[register].at(self.block)
    }
}

pub struct DriveStateMut<'a> {
    pub flags: &'a mut DriveFlags,
    pub declared: &'a DriveRegisters,
    pub registers: &'a mut Registers,
    pub block: BlockId,
}

impl DriveStateMut<'_> {
    #[inline(always)]
    pub fn read_only(&self) -> DriveState<'_> {
        DriveState { flags: self.flags, declared: self.declared, registers: self.registers, block: self.block }
    }

    #[inline(always)]
    pub fn get<T: Stored<Column = Optional<C>>, C: Cell>(&self, register: Register<T>) -> &C {
        self.read_only().get(register)
    }

    /// This makes room for the register, so call it only with something to keep.
    #[inline(always)]
    pub fn get_mut<T: Stored<Column = Optional<C>>, C: Cell>(&mut self, register: Register<T>) -> &mut C {
        self.registers[register].at_mut(self.block)
    }

    #[inline(always)]
    pub fn clear<T: Stored>(&mut self, register: Register<T>, agents: AgentMask) {
        self.registers[register].clear(self.block, agents);
    }

    /// For a register in which no agent of the block has a value yet.
    pub fn put<T: Stored<Column = Optional<C>>, C: Cell>(&mut self, register: Register<T>, values: C) {
        if values.holders().any() {
            *self.get_mut(register) = values;
        }
    }

    /// Gives these agents a value, or takes theirs away.
    #[inline(always)]
    pub fn assign<T>(&mut self, register: Register<T>, agents: AgentMask, value: Option<T>)
    where
        T: Stored<Column = Optional<Sparse<T>>> + PartialEq,
        Sparse<T>: Cell,
    {
        match value {
            _ if agents.is_empty() => {}
            Some(value) => self.get_mut(register).set(agents, value),
            None => self.clear(register, agents),
        }
    }

    #[inline]
    fn clear_for(&mut self, verb: Verb, agents: AgentMask) {
        self.registers.clear(&self.declared.cleared_by[verb as usize], self.block, agents);
    }

    #[inline]
    pub fn end_action(&mut self, agents: AgentMask) {
        self.clear_for(Verb::EndAction, agents);
    }

    #[inline]
    pub fn rewind(&mut self, agents: AgentMask) {
        if agents.any() {
            self.end_action(agents);
            self.clear_for(Verb::Rewind, agents);
        }
    }

    /// All of the verb *drop* but the activation, which the climb sets back.
    pub fn drop_but_activation(&mut self, agents: AgentMask) {
        self.rewind(agents);
        self.clear_for(Verb::Drop, agents);
        self.clear_failures(agents);
        self.flags.active &= !agents;
    }

    #[inline]
    pub fn disarm(&mut self, agents: AgentMask) {
        // An unarmed drive has nothing left to clear, and on most ticks that is all of them.
        if (agents & self.flags.armed).any() {
            self.drop_but_activation(agents);
            self.clear_for(Verb::Disarm, agents);
            self.flags.armed &= !agents;
            self.flags.begun &= !agents;
        }
    }

    pub fn clear_failures(&mut self, agents: AgentMask) {
        if (self.flags.failing & agents).any() {
            self.flags.failing &= !agents;
            for counts in &self.declared.failures[..usize::from(self.flags.counters_in_use)] {
                self.clear(*counts, agents);
            }
        }
    }

    pub fn count_failure(&mut self, agents: AgentMask, counter: u16) {
        let counts = self.get_mut(self.declared.failures[usize::from(counter)]);
        counts.update(agents, |count| count.unwrap_or(0).saturating_add(1));
        self.flags.counters_in_use = self.flags.counters_in_use.max(counter + 1);
        self.flags.failing |= agents;
    }
}
