//! The parts of a plan that a test can reach, each with its place in the text.

use super::written::read_again;
use crate::plan::ids::{WritesId, numbered};
use crate::plan::model::Step;
use crate::plan::syntax::draft::{Effects, RunDraft, StepDraft};
use crate::plan::{Plan, quoted};

/// As the engine tells of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Drive(String),
    /// A competence or a pattern, and a position in it.
    Step(String, u32),
    /// A rule, or a `set` or an `emit` step.
    Writes(WritesId),
}

pub(crate) struct WrittenPart {
    pub part: Part,
    pub file_name: String,
    pub line_and_column: (usize, usize),
    /// Such as "the drive `flee`".
    pub words: String,
}

/// Every drive and rule, and every step but the checks, which do nothing.
pub(crate) fn parts(plan: &Plan) -> Vec<WrittenPart> {
    let Ok((draft, report)) = read_again(&plan.source, false) else { return Vec::new() };
    let run = |owner: &str, position, run: &RunDraft| {
        let words = format!("the step {} of {}", quoted(&run.target.value), quoted(owner));
        (Part::Step(owner.to_owned(), position), run.target.at, words)
    };
    let set = |writes, kind, effects: &Effects| {
        let set = effects.set.first().map(|(name, _)| ("sets", name));
        let (verb, name) = set.or(effects.emit.as_ref().map(|name| ("emits", name)))?;
        Some((Part::Writes(writes), name.at, format!("the {kind} that {verb} {}", quoted(&name.value))))
    };
    let drives = draft.drives.iter().map(|drive| &drive.name);
    let mut parts: Vec<_> = drives
        .map(|name| (Part::Drive(name.value.clone()), name.at, format!("the drive {}", quoted(&name.value))))
        .collect();
    parts.extend(
        plan.rules.iter().zip(&draft.rules).filter_map(|(rule, written)| set(rule.writes, "rule", &written.effects)),
    );
    for competence in &draft.competences {
        parts.extend((0..).zip(&competence.steps).map(|(position, step)| run(&competence.name.value, position, step)));
    }
    for (id, pattern) in numbered(&draft.patterns) {
        parts.extend((0..).zip(pattern.steps.iter().zip(plan.pattern_steps(id))).filter_map(|(position, step)| {
            match step {
                (StepDraft::Run(written), _) => Some(run(&pattern.name.value, position, written)),
                (StepDraft::Effects { effects: written, .. }, Step::Set { writes, .. }) => set(writes, "step", written),
                _ => None,
            }
        }));
    }
    let placed = parts.into_iter().map(|(part, at, words)| {
        let (file_name, line, column) = report.place(at);
        WrittenPart { part, file_name: file_name.to_owned(), line_and_column: (line, column), words }
    });
    placed.collect()
}
