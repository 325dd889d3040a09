//! What the parser is told about an expression's surroundings, and what it has to say afterwards.

use foldhash::{HashMap, HashSet};

use super::pieces::Pieces;
use crate::plan::Sense;
use crate::plan::limits::PlanLimits;
use crate::plan::source::Text;

pub(in crate::plan) const RESERVED: &[&str] = &["tick", "time", "elapsed", "random"];

/// The names that all of a plan's expressions may use.
pub(in crate::plan) struct Vocabulary<'a> {
    pub senses: &'a [Sense],
    pub sense_numbers: &'a HashMap<String, u16>,
    pub ids: &'a [Sense],
    pub id_numbers: &'a HashMap<String, u16>,
    pub defines: HashMap<&'a str, &'a Text>,
    pub limits: &'a PlanLimits,
}

impl Vocabulary<'_> {
    /// Of numbers or of ids.
    pub fn has_sense(&self, name: &str) -> bool {
        self.sense_numbers.contains_key(name) || self.id_numbers.contains_key(name)
    }
}

/// What the word `done` means in an expression.
#[derive(Clone, Copy)]
pub(in crate::plan) enum Done {
    Is(bool),
    Forbidden,
}

/// Where one expression stands.
#[derive(Clone, Copy)]
pub(in crate::plan) struct Usage<'a> {
    /// Its place and key, such as `pattern.patrol.2.for`, from which its draws are hashed.
    pub site: &'a str,
    pub done: Done,
    /// The memory that it is written to, whose value names it may use.
    pub target: Option<&'a Sense>,
    /// It may give a text.
    pub is_argument: bool,
}

/// A mistake, at a byte offset into an expression or into a define that it uses.
pub(in crate::plan) struct Fault<'a> {
    pub within: &'a Text,
    pub at: usize,
    pub message: String,
}

/// Gathered over all of a plan's expressions. The caller takes the errors and warnings after each.
#[derive(Default)]
pub(in crate::plan) struct Notes<'a> {
    pub errors: Vec<Fault<'a>>,
    /// What is allowed, but is unlikely to be meant.
    pub warnings: Vec<Fault<'a>>,
    pub used_defines: HashSet<&'a str>,
    /// How much text the defines have stood for so far.
    pub expanded_bytes: usize,
    /// By name in `doing`: where it is first asked about.
    pub doing: Vec<(&'a Text, usize)>,
    pub has_read_done: bool,
    pub needs_format_2: bool,
    /// They are recorded only if this is `Some`.
    pub pieces: Option<Pieces>,
}
