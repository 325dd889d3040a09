//! One drive's state in one block, and the verbs of the tick rules that only clear it.

use super::cells::Cell;
use super::columns::{Column, Optional};
use super::ids::BlockId;
use super::mask::AgentMask;
use super::registers::{Registers, Stored};
use super::sparse::Sparse;
use crate::plan::ids::ScopeId;
use crate::plan::model::{DriveRegisters, Flag, Register, Verb};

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
    /// Has any failure count above 0 in its own level.
    pub failing: AgentMask,
    /// The four bits of each agent's verdict, as of the last selection.
    pub verdict: [AgentMask; 4],
    /// A search would find what the last one did. It only saves work, so it is neither saved nor moved with an agent.
    pub steady: AgentMask,
    /// No agent of the block has a count in any later failure counter of its own level.
    pub counters_in_use: u16,
}

impl DriveFlags {
    /// The pattern names every field, so that a new one cannot be left behind.
    pub fn masks(&mut self) -> [&mut AgentMask; 12] {
        let DriveFlags {
            armed,
            begun,
            active,
            selected,
            instant,
            urgency_flag,
            urgent,
            failing,
            verdict: [first, second, third, fourth],
            steady: _,
            counters_in_use: _,
        } = self;
        [armed, begun, active, selected, instant, urgency_flag, urgent, failing, first, second, third, fourth]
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

    /// The agents that have a scope open in this level.
    #[inline(always)]
    pub fn in_scope(self, depth: usize) -> AgentMask {
        self.declared.scopes.get(depth).map_or(AgentMask::NONE, |scope| self.get(scope.open).present())
    }

    /// Takes from `agents` a group that has the same scope open in this level. Those with none are left.
    #[inline(always)]
    pub fn take_scope(self, depth: usize, agents: &mut AgentMask) -> Option<(AgentMask, ScopeId)> {
        let (group, scope) = self.get(self.declared.scopes.get(depth)?.open).take_group(agents)?;
        Some((group, ScopeId(scope)))
    }

    /// The agents that are protected by a scope of this level, or of one within it.
    #[inline(always)]
    pub fn protected_from(self, depth: usize) -> AgentMask {
        if !self.declared.can_protect {
            return AgentMask::NONE;
        }
        let registers = self.declared.scopes.iter().skip(depth).filter_map(|scope| scope.protects);
        registers.fold(AgentMask::NONE, |all, protects| all | *self.get(protects)) & self.flags.active
    }

    /// The agents that hold a ticket of its slot.
    #[inline(always)]
    pub fn ticket_holders(self) -> AgentMask {
        self.declared.tickets.map_or(AgentMask::NONE, |tickets| self.get(tickets.held).present())
    }

    /// The agents that have a count above 0 in this level.
    #[inline(always)]
    pub fn failing(self, depth: usize) -> AgentMask {
        self.declared.levels[depth].failing.map_or(self.flags.failing, |failing| *self.get(failing))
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
        self.registers[register].put(self.block, values);
    }

    /// Gives these agents a value, or takes theirs away.
    #[inline(always)]
    pub fn assign<T>(&mut self, register: Register<T>, agents: AgentMask, value: Option<T>)
    where
        T: Stored<Column = Optional<Sparse<T>>> + Ord,
        Sparse<T>: Cell,
    {
        self.registers[register].assign(self.block, agents, value);
    }

    /// Clears the deadline of those of `agents` for which it has come, and returns them.
    #[inline(always)]
    pub fn take_due(&mut self, deadline: Register<u64>, agents: AgentMask, tick: u64) -> AgentMask {
        let cell = self.registers[deadline].cells_mut().get_mut(self.block.index());
        cell.map_or(AgentMask::NONE, |deadlines| deadlines.take_due(agents, tick))
    }

    #[inline(always)]
    pub fn raise(&mut self, register: Register<Flag>, agents: AgentMask) {
        self.registers[register].raise(self.block, agents);
    }

    #[inline]
    fn clear_for(&mut self, verb: Verb, agents: AgentMask) {
        self.registers.clear(&self.declared.cleared_by[verb as usize], self.block, agents);
    }

    /// Whatever changes a drive's levels, outside the commit, comes through here.
    #[inline]
    pub fn end_action(&mut self, agents: AgentMask) {
        self.flags.steady &= !agents;
        self.clear_for(Verb::EndAction, agents);
    }

    #[inline]
    pub fn rewind(&mut self, agents: AgentMask) {
        self.rewind_level(0, agents);
    }

    #[inline]
    pub fn rewind_level(&mut self, depth: usize, agents: AgentMask) {
        if agents.any() {
            self.end_action(agents);
            self.registers.clear(&self.declared.levels[depth].rewound, self.block, agents);
            self.close_scopes(depth, agents);
        }
    }

    /// Closes the scope that is open in this level, and with it every level within.
    #[inline]
    pub fn close_scopes(&mut self, depth: usize, mut agents: AgentMask) {
        for (depth, scope) in self.declared.scopes.iter().enumerate().skip(depth) {
            agents &= self.get(scope.open).present();
            if agents.is_empty() {
                return;
            }
            self.registers.clear(&scope.closed, self.block, agents);
            self.registers.clear(&self.declared.levels[depth + 1].rewound, self.block, agents);
            self.clear_failures(depth + 1, agents);
        }
    }

    /// All of the verb *drop* but the activation, which the climb sets back.
    pub fn drop_but_activation(&mut self, agents: AgentMask) {
        self.rewind(agents);
        self.clear_for(Verb::Drop, agents);
        self.clear_failures(0, agents);
        self.flags.active &= !agents;
    }

    #[inline]
    pub fn disarm(&mut self, agents: AgentMask) {
        if let Some(tickets) = self.declared.tickets {
            self.clear(tickets.held, agents);
        }
        // An unarmed drive has nothing else to clear, and on most ticks that is all of them.
        if (agents & self.flags.armed).any() {
            self.drop_but_activation(agents);
            self.clear_for(Verb::Disarm, agents);
            self.flags.armed &= !agents;
            self.flags.begun &= !agents;
        }
    }

    pub fn clear_failures(&mut self, depth: usize, agents: AgentMask) {
        if (self.read_only().failing(depth) & agents).is_empty() {
            return;
        }
        let level = &self.declared.levels[depth];
        let in_use = match level.failing {
            Some(failing) => {
                self.clear(failing, agents);
                level.failures.len()
            }
            None => {
                self.flags.failing &= !agents;
                usize::from(self.flags.counters_in_use)
            }
        };
        for counts in &level.failures[..in_use] {
            self.clear(*counts, agents);
        }
    }

    /// `counter` is an index into the level's.
    pub fn count_failure(&mut self, depth: usize, agents: AgentMask, counter: usize) {
        let level = &self.declared.levels[depth];
        self.get_mut(level.failures[counter]).update(agents, |count| count.unwrap_or(0).saturating_add(1));
        match level.failing {
            Some(failing) => self.raise(failing, agents),
            None => {
                self.flags.counters_in_use = self.flags.counters_in_use.max(counter as u16 + 1);
                self.flags.failing |= agents;
            }
        }
    }
}
