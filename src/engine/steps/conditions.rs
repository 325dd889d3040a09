//! Every condition of a plan, worked out once for a block.

use std::ops::Index;

use fearless_simd::{Level, Simd, dispatch};

use crate::engine::storage::kernels::{self, Operand};
use crate::engine::storage::{AgentMask, BLOCK, BlockId, Registers};
use crate::plan::expr::{Condition, Program, Term, Test};
use crate::plan::model::Register;

#[derive(Debug, Default)]
pub struct ConditionMasks {
    /// By condition: the agents for which it holds.
    masks: Vec<AgentMask>,
    stack: Vec<[f32; BLOCK]>,
}

impl Index<Condition> for ConditionMasks {
    type Output = AgentMask;

    #[inline(always)]
    fn index(&self, condition: Condition) -> &AgentMask {
        &self.masks[condition.index()]
    }
}

impl ConditionMasks {
    pub fn evaluate(&mut self, level: Level, program: &Program, registers: &Registers, block: BlockId) {
        self.masks.resize(program.tests().len(), AgentMask::NONE);
        dispatch!(level, simd => self.evaluate_with(simd, program, registers, block));
    }

    #[inline(always)]
    fn evaluate_with<S: Simd>(&mut self, simd: S, program: &Program, registers: &Registers, block: BlockId) {
        for (number, test) in program.tests().iter().enumerate() {
            self.masks[number] = match test {
                Test::Constant(holds) => {
                    if *holds {
                        AgentMask::ALL
                    } else {
                        AgentMask::NONE
                    }
                }
                Test::Not(inner) => !self[*inner],
                Test::And(left, right) => self[*left] & self[*right],
                Test::Or(left, right) => self[*left] | self[*right],
                Test::Compare(left, comparison, right) => {
                    if let ([Term::Sense(sense)], [Term::Number(bits)]) = (&left[..], &right[..]) {
                        let column = &registers[Register::of_sense(*sense)].0[block];
                        kernels::compare(simd, column, *comparison, Operand::Number(f32::from_bits(*bits)))
                    } else {
                        self.stack.clear();
                        for term in left.iter().chain(right) {
                            self.push(*term, registers, block);
                        }
                        kernels::compare(simd, &self.stack[0], *comparison, Operand::Column(&self.stack[1]))
                    }
                }
            };
        }
    }

    #[inline(always)]
    fn push(&mut self, term: Term, registers: &Registers, block: BlockId) {
        match term {
            Term::Number(bits) => self.stack.push([f32::from_bits(bits); BLOCK]),
            Term::Sense(sense) => self.stack.push(registers[Register::of_sense(sense)].0[block]),
            Term::Truth(condition) => {
                let holds = self[condition];
                self.stack.push(std::array::from_fn(|lane| f32::from(holds.has(lane))));
            }
            Term::Negate => {
                for value in self.stack.last_mut().into_iter().flatten() {
                    *value = -*value;
                }
            }
            Term::Apply(operator) => {
                if let [.., left, right] = &mut self.stack[..] {
                    for (left, right) in left.iter_mut().zip(&*right) {
                        *left = operator.apply(*left, *right);
                    }
                }
                self.stack.pop();
            }
        }
    }
}
