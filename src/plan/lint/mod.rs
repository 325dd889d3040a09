//! Warnings: what a plan may say, but its designer is unlikely to mean.
//!
//! Invariants:
//! - Nothing here changes what a plan decides, or refuses one.
//! - A warning about a design says which line to write instead, and is silent once the designer has chosen.

mod drives;
mod expressions;
mod names;
mod never;
mod slots;
mod steps;
mod targets;
mod unused;

use super::diagnostic::Report;
use super::model::Plan;
use super::source::is_lap;
use super::syntax::draft::Draft;

pub(super) fn lint(draft: &Draft, plan: &Plan, file_name: &str, report: &mut Report) {
    // A refused key or condition leaves holes that the other warnings would mistake for design.
    let is_whole = !report.has_errors();
    names::lint(draft, plan, report);
    if !is_whole {
        return;
    }
    unused::lint(draft, plan, report);
    expressions::lint(draft, plan, report);
    never::lint(draft, plan, report);
    // Their advice is to write keys that POSH does not have.
    if !is_lap(file_name) {
        drives::lint(draft, plan, report);
        steps::lint(draft, plan, report);
        slots::lint(draft, plan, report);
    }
}
