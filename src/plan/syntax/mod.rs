//! Reads either file format, TOML or `.lap`, to one tree: the [`draft::Draft`].
//!
//! Invariants:
//! - Every name and condition keeps its offset in the text.
//! - No name is resolved here.

pub(crate) mod draft;
mod key_hints;
mod lap;
pub(super) mod toml_fields;
mod toml_plan;
mod toml_slips;

pub(super) use toml_plan::PLAN_KEYS;

use super::diagnostic::Report;
use super::source::{Source, is_lap};

pub(super) fn read(source: &Source, report: &mut Report) -> Option<draft::Draft> {
    let text = source.body();
    if is_lap(&source.file_name) { lap::read(text, &source.file_name, report) } else { toml_plan::read(text, report) }
}
