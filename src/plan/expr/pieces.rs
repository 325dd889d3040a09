//! The parts of each expression as they are written, for showing their values. Only tools have them recorded.

use std::ops::Range;

use foldhash::HashMap;

use super::program::{Condition, Formula};

#[derive(Debug)]
#[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only tools read these"))]
pub(crate) struct Piece {
    pub text: String,
    /// 0 for a whole expression. A piece's own parts follow it, one deeper.
    pub depth: usize,
    /// It is an `and` or an `or`.
    pub is_logic: bool,
    pub value: Readable,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only tools read these"))]
pub(crate) enum Readable {
    Truth(Condition),
    Number(Formula),
    Id(Formula),
}

#[derive(Debug, Default)]
pub(crate) struct Pieces {
    pub all: Vec<Piece>,
    /// By the offset and the text of an expression, and whether `done` holds in it.
    pub expressions: HashMap<(usize, String, bool), Range<usize>>,
}

impl Pieces {
    /// Those from `first_part` on are its parts.
    pub(super) fn add(&mut self, piece: Piece, first_part: usize) {
        for part in &mut self.all[first_part..] {
            part.depth += 1;
        }
        self.all.insert(first_part, piece);
    }
}
