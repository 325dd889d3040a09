//! Conditions: their grammar, and the one program that all of a plan's conditions compile into.
//!
//! Invariants:
//! - A test refers only to tests before it, so one pass works them all out.
//! - Equal tests stand once, however many conditions share them.

mod lexer;
mod parser;
mod program;
mod satisfy;

pub(super) use lexer::Fault;
pub(super) use parser::{Done, RESERVED, Scope, parse};
pub(crate) use program::{Comparison, Condition, Program, Term, Test};
