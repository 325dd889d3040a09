//! Reads a `.lap` file, or a TOML file and those that it uses, to one tree: the [`draft::Draft`].
//!
//! Invariants:
//! - Every name and condition keeps its offset in the text.
//! - No name is resolved here.

pub(super) mod bundle;
pub(crate) mod draft;
mod key_hints;
pub(super) mod keys;
mod lap;
mod merge;
pub(super) mod toml_fields;
mod toml_plan;
mod toml_senses;
mod toml_slips;
mod toml_steps;

use super::diagnostic::Report;
use super::source::{body, is_lap};

/// `bundle` has the files that `text` uses. A *fragment* is only for other files to use, and so needs no name or drive.
pub(super) fn read(
    text: &str,
    file_name: &str,
    bundle: &bundle::Bundle,
    is_fragment: bool,
    report: &mut Report,
) -> Option<draft::Draft> {
    if is_lap(file_name) {
        return lap::read(body(text), file_name, report);
    }
    let used = bundle.order.iter().map(|(path, at)| (body(&bundle.files[path]), *at));
    toml_plan::read(&used.chain([(body(text), 0)]).collect::<Vec<_>>(), is_fragment, report)
}
