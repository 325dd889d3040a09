//! Works out a block's conditions and formulas when they are wanted.

use fearless_simd::dispatch;

use super::context::TickContext;
use super::kernel::{Inputs, Machine};
use super::witness::{Fate, Note, Part, Witness};
use crate::engine::api::Message;
use crate::engine::storage::{AgentMask, BLOCK, BlockId, Registers};
use crate::plan::expr::{Condition, Formula, Term, ValueKind, number_word};
use crate::plan::model::{Drive, Register};

/// Working memory, which one thread reuses from block to block.
#[derive(Debug, Default)]
pub struct Workings {
    machine: Machine,
    /// Rises with each block, and each write that changes something.
    pub(super) version: u64,
    /// By lazy condition: the version for which its mask is right.
    versions: Vec<u64>,
    /// A condition can be thousands of tests deep, so those that wait for their parts stack up on the heap.
    pending: Vec<Condition>,
    /// What a `set` is about to write.
    pub(super) new_values: Vec<[f32; BLOCK]>,
    /// In the order of their sending.
    pub emitted: Vec<Message>,
    /// By rule, `set` step or `emit` step: it has run at some time. Lent by the population that is ticking.
    pub has_written: Vec<bool>,
    pub witness: Option<Box<Witness>>,
}

impl Workings {
    /// For a question: the agents that are doing each name that it asks about.
    #[cfg(feature = "server")]
    pub fn give_doing(&mut self, agents: impl IntoIterator<Item = AgentMask>) {
        self.machine.doing = agents.into_iter().collect();
    }

    /// Whether anything has depended on the seed since this was last asked.
    pub fn take_has_drawn(&mut self) -> bool {
        std::mem::take(&mut self.machine.has_drawn)
    }
}

/// One block's expressions, on one tick.
pub struct Evaluator<'a> {
    pub context: &'a TickContext<'a>,
    pub block: BlockId,
    pub ids: &'a [u64; BLOCK],
    pub(super) workings: &'a mut Workings,
}

impl<'a> Evaluator<'a> {
    /// Works out the conditions that are not lazy.
    #[inline]
    pub fn new(
        context: &'a TickContext<'a>,
        block: BlockId,
        ids: &'a [u64; BLOCK],
        registers: &Registers,
        workings: &'a mut Workings,
    ) -> Evaluator<'a> {
        let (program, machine) = (&context.plan.program, &mut workings.machine);
        workings.version += 1;
        if machine.masks.len() < program.tests().len() {
            workings.versions.resize(program.tests().len(), 0);
            machine.masks.resize(program.tests().len(), AgentMask::NONE);
            machine.masks[Condition::ALWAYS.index()] = AgentMask::ALL;
        }
        let inputs = Inputs { context, ids, registers, block };
        dispatch!(context.level, simd => {
            for &(condition, (sense, comparison, number)) in program.thresholds() {
                let column = &registers[Register::of_sense(sense)];
                machine.masks[condition.index()] = column.compare(simd, block, comparison, number);
            }
            for condition in program.eager() {
                machine.masks[condition.index()] = machine.test(simd, &program.tests()[condition.index()], inputs);
            }
        });
        Evaluator { context, block, ids, workings }
    }

    /// It rises with each write that changes memory.
    #[inline(always)]
    pub fn version(&self) -> u64 {
        self.workings.version
    }

    /// Those of `agents` for which a condition holds.
    #[inline(always)]
    pub fn holds(&mut self, condition: Condition, agents: AgentMask, registers: &Registers) -> AgentMask {
        if self.is_stale(condition) && agents.any() {
            self.work_out(condition, registers);
        }
        agents & self.workings.machine.masks[condition.index()]
    }

    #[inline(always)]
    fn is_stale(&self, condition: Condition) -> bool {
        condition.is_lazy() && self.workings.versions[condition.index()] != self.workings.version
    }

    #[inline(never)]
    fn work_out(&mut self, condition: Condition, registers: &Registers) {
        let inputs = Inputs { context: self.context, ids: self.ids, registers, block: self.block };
        let (program, Workings { machine, version, versions, pending, .. }) =
            (&self.context.plan.program, &mut *self.workings);
        pending.push(condition);
        while let Some(&next) = pending.last() {
            let (test, waiting) = (&program.tests()[next.index()], pending.len());
            if versions[next.index()] != *version {
                for part in program.lazy_parts(next).iter().filter(|part| versions[part.index()] != *version) {
                    pending.push(*part);
                }
                if pending.len() > waiting {
                    continue;
                }
                machine.masks[next.index()] = dispatch!(self.context.level, simd => machine.test(simd, test, inputs));
                versions[next.index()] = *version;
            }
            pending.pop();
        }
    }

    /// A formula's value in each lane.
    pub fn values(&mut self, formula: Formula, registers: &Registers) -> [f32; BLOCK] {
        let terms = self.context.plan.program.formula(formula);
        if let [Term::Number(bits)] = terms {
            return [f32::from_bits(*bits); BLOCK];
        }
        let inputs = self.inputs_for(terms, registers);
        let machine = &mut self.workings.machine;
        machine.stack.clear();
        dispatch!(self.context.level, simd => machine.push_all(simd, terms, inputs));
        machine.stack[0]
    }

    /// A formula's word in each lane.
    pub fn words(&mut self, formula: Formula, kind: ValueKind, registers: &Registers) -> [u64; BLOCK] {
        if kind == ValueKind::Number {
            return self.values(formula, registers).map(number_word);
        }
        let terms = self.context.plan.program.formula(formula);
        let inputs = self.inputs_for(terms, registers);
        self.workings.machine.words(terms, inputs)
    }

    /// Works out the conditions that a formula refers to.
    fn inputs_for<'r>(&mut self, terms: &[Term], registers: &'r Registers) -> Inputs<'r>
    where
        'a: 'r,
    {
        for condition in terms.iter().filter_map(|term| term.condition()) {
            self.holds(condition, AgentMask::ALL, registers);
        }
        Inputs { context: self.context, ids: self.ids, registers, block: self.block }
    }

    /// One agent's draw at a site, or for a tie at a drive's position.
    #[inline]
    pub fn draw(&mut self, lane: usize, site: u64) -> u64 {
        self.workings.machine.has_drawn = true;
        self.context.draw(self.ids[lane], site)
    }

    /// Each fate is that of the agents beside it.
    #[inline(always)]
    pub fn note<const N: usize>(&mut self, drive: Option<&Drive>, part: Part, fates: [(Fate, AgentMask); N]) {
        if self.workings.witness.is_some() {
            self.note_now(drive, part, &{ fates });
        }
    }

    /// Later notes are of phase 6.
    #[inline(always)]
    pub fn note_selection(&mut self) {
        if let Some(witness) = &mut self.workings.witness {
            witness.begin_selection();
        }
    }

    #[cold]
    #[inline(never)]
    fn note_now(&mut self, drive: Option<&Drive>, part: Part, fates: &[(Fate, AgentMask)]) {
        let Some(witness) = &mut self.workings.witness else { return };
        let drive = drive.and_then(|drive| self.context.plan.drive_id(&drive.name));
        let (state, is_of_selection) = (witness.state(), witness.selection.is_some());
        for &(fate, agents) in fates.iter().filter(|(_, agents)| agents.any()) {
            witness.notes.push(Note { drive, part, fate, agents, state, is_of_selection });
        }
    }
}
