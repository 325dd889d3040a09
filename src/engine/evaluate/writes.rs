//! Carries out a `set` and an `emit`.

use fearless_simd::dispatch;

use super::evaluator::Evaluator;
use super::witness::{Fate, Part};
use crate::engine::api::Message;
use crate::engine::storage::{AgentMask, Registers, add_argument, kept_arguments};
use crate::plan::expr::{Condition, ValueKind};
use crate::plan::ids::WritesId;
use crate::plan::model::{Drive, Emit, Register, ScopeRegisters, Writes};

impl Evaluator<'_> {
    /// A `set` or an `emit` step, for those of `agents` for which its `when` holds.
    #[inline(always)]
    pub fn run_step(
        &mut self,
        (drive, when, writes): (&Drive, Condition, WritesId),
        agents: AgentMask,
        around: &[ScopeRegisters],
        registers: &mut Registers,
    ) {
        let writing = self.holds(when, agents, registers);
        self.note(Some(drive), Part::Writes(writes), [(Fate::Ran, writing), (Fate::WhenFails, agents & !writing)]);
        self.write(writes, writing, around, registers);
    }

    /// A message also gets the arguments of the scopes `around` it.
    #[inline(always)]
    pub fn write(&mut self, writes: WritesId, agents: AgentMask, around: &[ScopeRegisters], registers: &mut Registers) {
        if agents.any() {
            self.write_now(writes, agents, around, registers);
        }
    }

    fn write_now(&mut self, id: WritesId, agents: AgentMask, around: &[ScopeRegisters], registers: &mut Registers) {
        let (writes, has_written) = (&self.context.plan.writes, &mut self.workings.has_written);
        has_written.resize(has_written.len().max(writes.len()), false);
        has_written[id] = true;
        if let Some(witness) = &mut self.workings.witness {
            witness.keep_state(&self.context.plan.layout, registers, self.block);
        }
        self.set(&writes[id], agents, registers);
        if let Some(emit) = &writes[id].emit {
            self.emit(emit, agents, around, registers);
        }
    }

    fn set(&mut self, writes: &Writes, agents: AgentMask, registers: &mut Registers) {
        let mut new_values = std::mem::take(&mut self.workings.new_values);
        new_values.extend(writes.numbers.iter().map(|(_, formula)| self.values(*formula, registers)));
        let new_ids =
            Vec::from_iter(writes.ids.iter().map(|(_, formula)| self.words(*formula, ValueKind::Id, registers)));

        // Many a rule writes the same on every tick, which leaves every condition as it was.
        let mut has_changed = false;
        for ((memory, _), values) in writes.numbers.iter().zip(&new_values) {
            let column = &mut registers[Register::of_sense(*memory)];
            has_changed |= dispatch!(self.context.level, simd => column.overwrite(simd, self.block, agents, values));
        }
        for ((memory, _), ids) in writes.ids.iter().zip(&new_ids) {
            let column = &mut registers[self.context.plan.layout.ids[usize::from(*memory)]];
            for lane in agents.lanes() {
                has_changed |= column.set_id(self.block, lane, ids[lane]);
            }
        }
        self.workings.version += u64::from(has_changed);
        new_values.clear();
        self.workings.new_values = new_values;
    }

    fn emit(&mut self, emit: &Emit, agents: AgentMask, around: &[ScopeRegisters], registers: &Registers) {
        let (plan, first) = (self.context.plan, self.workings.emitted.len());
        self.workings.emitted.extend(agents.lanes().map(|lane| Message {
            agent: self.ids[lane],
            name: emit.name.clone(),
            arguments: kept_arguments(plan, around, registers, self.block, lane),
        }));
        for passed in &emit.arguments {
            let words = self.words(passed.formula, passed.kind, registers);
            for (message, lane) in self.workings.emitted[first..].iter_mut().zip(agents.lanes()) {
                add_argument(plan, &mut message.arguments, &passed.name, passed.kind == ValueKind::Id, words[lane]);
            }
        }
    }
}
