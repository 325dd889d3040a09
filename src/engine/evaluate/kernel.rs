//! One test or one formula, for all of a block's lanes. The conditions that it refers to have been worked out.

use fearless_simd::Simd;

use super::context::TickContext;
use crate::engine::storage::kernels::{self, Operand};
use crate::engine::storage::{AgentMask, BLOCK, BlockId, Registers, Sparse};
use crate::plan::expr::{Operator, Term, Test};
use crate::plan::ids::SampleId;
use crate::plan::model::Register;

/// All that an expression may read.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub context: &'a TickContext<'a>,
    pub ids: &'a [u64; BLOCK],
    pub registers: &'a Registers,
    pub block: BlockId,
}

impl Inputs<'_> {
    #[inline]
    fn ids_in(&self, id: u16) -> &Sparse<u64> {
        self.registers[self.context.plan.layout.ids[usize::from(id)]].at(self.block)
    }
}

#[derive(Debug, Default)]
pub struct Machine {
    /// By condition: the agents for which it holds.
    pub masks: Vec<AgentMask>,
    pub stack: Vec<[f32; BLOCK]>,
    /// For formulas that give ids and texts.
    pub words: Vec<[u64; BLOCK]>,
    /// For the names that `doing` is asked about by a question, after those of the plan.
    pub doing: Vec<AgentMask>,
    /// Something has depended on the seed.
    pub has_drawn: bool,
}

impl Machine {
    #[inline(always)]
    pub fn test<S: Simd>(&mut self, simd: S, test: &Test, inputs: Inputs) -> AgentMask {
        let Inputs { context, registers, block, .. } = inputs;
        match test {
            Test::Constant(true) => AgentMask::ALL,
            Test::Constant(false) => AgentMask::NONE,
            Test::Not(inner) => !self.masks[inner.index()],
            Test::And(left, right) => self.masks[left.index()] & self.masks[right.index()],
            Test::Or(left, right) => self.masks[left.index()] | self.masks[right.index()],
            Test::Doing(id) => match context.plan.layout.doing.get(id.index()) {
                Some(register) => *registers[*register].at(block),
                None => self.doing[id.index() - context.plan.layout.doing.len()],
            },
            Test::SameId(left, right) => self.same_ids(left, right, inputs),
            Test::Compare(left, comparison, right) => {
                match (&left[..], &right[..]) {
                    ([Term::Sense(sense)], [Term::Number(bits)]) => {
                        let column = &registers[Register::of_sense(*sense)];
                        return column.compare(simd, block, *comparison, f32::from_bits(*bits));
                    }
                    ([Term::Sample(id)], [Term::Number(bits)]) => {
                        let column = &seconds(*id, inputs);
                        return kernels::compare(simd, column, *comparison, Operand::Number(f32::from_bits(*bits)));
                    }
                    _ => {}
                }
                self.stack.clear();
                for terms in [left, right] {
                    self.push_all(simd, terms, inputs);
                }
                kernels::compare(simd, &self.stack[0], *comparison, Operand::Column(&self.stack[1]))
            }
        }
    }

    /// Leaves a formula's values on top of the stack.
    #[inline(always)]
    pub fn push_all<S: Simd>(&mut self, simd: S, terms: &[Term], inputs: Inputs) {
        for term in terms {
            match (*term, &mut self.stack[..]) {
                (Term::Negate, [.., values]) => combine(values, &[0.0; BLOCK], |value, _| -value),
                (Term::Abs, [.., values]) => combine(values, &[0.0; BLOCK], |value, _| value.abs()),
                (Term::Apply(operator), [.., left, right]) => {
                    apply(operator, left, right);
                    self.stack.pop();
                }
                (Term::If(condition), [.., first, second]) => {
                    kernels::blend(simd, first, second, !self.masks[condition.index()]);
                    self.stack.pop();
                }
                (operand, _) => {
                    self.stack.push([0.0; BLOCK]);
                    self.fill(simd, operand, inputs);
                }
            }
        }
    }

    fn same_ids(&mut self, left: &[Term], right: &[Term], inputs: Inputs) -> AgentMask {
        if let ([Term::Id(id)], [Term::Number(_)]) = (left, right) {
            return !inputs.ids_in(*id).present();
        }
        let (left, right) = (self.words(left, inputs), self.words(right, inputs));
        AgentMask::from_bytes(std::array::from_fn(|lane| (left[lane] == right[lane]).into()))
    }

    /// The values of a formula that gives an id or a text.
    pub fn words(&mut self, terms: &[Term], inputs: Inputs) -> [u64; BLOCK] {
        for term in terms {
            let words = match *term {
                Term::Id(id) => {
                    let (ids, mut words) = (inputs.ids_in(id), [0; BLOCK]);
                    ids.present().lanes().for_each(|lane| words[lane] = ids.get(lane).unwrap_or(0));
                    words
                }
                Term::Text(word) => [word; BLOCK],
                Term::Sense(sense) => inputs.registers[Register::of_sense(sense)]
                    .block(inputs.block)
                    .map(inputs.context.plan.program.texts.naming(sense)),
                Term::If(condition) => {
                    let [second, first] = [self.words.pop(), self.words.pop()].map(|it| it.unwrap_or([0; BLOCK]));
                    let holds = self.masks[condition.index()];
                    std::array::from_fn(|lane| if holds.has(lane) { first[lane] } else { second[lane] })
                }
                _ => [0; BLOCK],
            };
            self.words.push(words);
        }
        self.words.pop().unwrap_or([0; BLOCK])
    }

    /// Puts an operand's values in place of the zeros on top of the stack.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, operand: Term, inputs: Inputs) {
        let Inputs { context, ids, registers, block } = inputs;
        let Some(values) = self.stack.last_mut() else { return };
        match operand {
            Term::Number(bits) => values.fill(f32::from_bits(bits)),
            Term::Sense(sense) => *values = registers[Register::of_sense(sense)].block(block),
            Term::Truth(condition) => kernels::blend(simd, values, &[1.0; BLOCK], self.masks[condition.index()]),
            Term::Sample(id) => *values = seconds(id, inputs),
            Term::Random(site) => {
                self.has_drawn = true;
                for (value, agent) in values.iter_mut().zip(ids) {
                    *value = (context.draw(*agent, site.0) >> 40) as i32 as f32 / (1 << 24) as f32;
                }
            }
            Term::Negate | Term::Abs | Term::Apply(_) | Term::If(_) | Term::Id(_) | Term::Text(_) => {}
        }
    }
}

#[inline(always)]
fn seconds(sample: SampleId, Inputs { context, registers, block, .. }: Inputs) -> [f32; BLOCK] {
    let (rate, mut seconds) = (f64::from(context.tick_rate), [0.0; BLOCK]);
    for (seconds, ticks) in seconds.iter_mut().zip(&registers[context.plan.layout.samples[sample]].0[block]) {
        *seconds = (if *ticks > 0.0 { *ticks } else { 0.0 } / rate) as f32;
    }
    seconds
}

/// Each operator has a loop of its own, so that the compiler can vectorise it.
#[inline(always)]
fn apply(operator: Operator, left: &mut [f32; BLOCK], right: &[f32; BLOCK]) {
    macro_rules! by_operator {
        ($($name:ident),*) => {
            match operator {
                $(Operator::$name => combine(left, right, |a, b| Operator::$name.apply(a, b)),)*
            }
        };
    }
    by_operator!(Add, Subtract, Multiply, Divide, Min, Max)
}

#[inline(always)]
fn combine(left: &mut [f32; BLOCK], right: &[f32; BLOCK], operation: impl Fn(f32, f32) -> f32) {
    for (left, right) in left.iter_mut().zip(right) {
        *left = operation(*left, *right);
    }
}
