//! What a plan declares and then does not use. A file that others use may offer more than each of them takes.

use crate::plan::compile::reach;
use crate::plan::diagnostic::Report;
use crate::plan::expr::Term;
use crate::plan::ids::numbered;
use crate::plan::model::Target;
use crate::plan::syntax::draft::Draft;
use crate::plan::syntax::keys;
use crate::plan::{Plan, SenseKind, quoted};

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    senses(draft, plan, report);
    definitions(draft, plan, report);
}

fn senses(draft: &Draft, plan: &Plan, report: &mut Report) {
    let mut is_used = vec![false; draft.senses.len()];
    let read = plan.program.terms().filter_map(|term| if let Term::Sense(sense) = term { Some(sense) } else { None });
    // Memory that is only written may be for the game, or for a test, to look at.
    for sense in read.chain(plan.writes.iter().flatten().map(|(memory, _)| *memory)) {
        is_used[usize::from(sense)] = true;
    }
    for (sense, is_used) in draft.senses.iter().zip(is_used) {
        if is_used || !report.is_own(sense.name.at) {
            continue;
        }
        let (noun, table) = match sense.kind {
            SenseKind::Sense => ("sense", "senses"),
            SenseKind::Event => ("event", "events"),
            SenseKind::Memory => ("memory", "memory"),
        };
        let mut message = format!("the {noun} {} is unused: no condition reads it", quoted(&sense.name.value));
        if keys::PLAN.all.contains(&sense.name.value.as_str()) {
            message += &format!("; if it is the plan's own key, move it above [{table}]");
        }
        report.warning(sense.name.at, message);
    }
}

fn definitions(draft: &Draft, plan: &Plan, report: &mut Report) {
    let reach = reach(plan, plan.drives.iter().map(|drive| drive.target));
    let competences =
        numbered(&draft.competences).map(|(number, it)| ("competence", &it.name, Target::Competence(number)));
    let patterns = numbered(&draft.patterns).map(|(number, it)| ("pattern", &it.name, Target::Pattern(number)));
    for (kind, name, _) in competences.chain(patterns).filter(|(.., target)| !reach.targets.contains(target)) {
        if report.is_own(name.at) {
            report.warning(name.at, format!("the {kind} {} is unused: no drive leads to it", quoted(&name.value)));
        }
    }
}
