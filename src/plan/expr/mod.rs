//! Expressions: their grammar, and the one program that all of a plan's expressions compile into.
//!
//! Invariants:
//! - A test refers only to tests and samples before it, so one pass works them all out.
//! - Equal tests stand once, however many conditions share them.

mod functions;
mod grammar;
mod lexer;
mod names;
mod parser;
mod pieces;
mod program;
mod satisfy;
mod typed;
mod vocabulary;
mod words;

pub(super) use grammar::{argument, condition, formula, id};
pub(crate) use pieces::Pieces;
#[cfg(feature = "server")]
pub(crate) use pieces::{Piece, Readable};
pub(crate) use program::{Comparison, Condition, Formula, Operator, Program, SampleKind, Site, Term, Test};
pub(super) use vocabulary::{Done, Fault, Notes, RESERVED, Usage, Vocabulary};
pub(crate) use words::{ValueKind, hash, number_word};
