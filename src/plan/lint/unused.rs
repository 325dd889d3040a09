//! What a plan declares and then does not use. A file that others use may offer more than each of them takes.

use foldhash::HashSet;

use crate::plan::compile::reach;
use crate::plan::diagnostic::Report;
use crate::plan::expr::Term;
use crate::plan::ids::{SlotId, numbered};
use crate::plan::model::Target;
use crate::plan::syntax::draft::{Draft, SlotDraft};
use crate::plan::syntax::keys;
use crate::plan::{Plan, SenseKind, quoted};

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    senses(draft, plan, report);
    definitions(draft, plan, report);
    slots(draft, plan, report);
}

fn slots(draft: &Draft, plan: &Plan, report: &mut Report) {
    let used: HashSet<SlotId> = plan.drives.iter().filter_map(|drive| drive.slot).collect();
    for (id, SlotDraft { name, .. }) in numbered::<SlotId, _>(&draft.slots) {
        if !used.contains(&id) && report.is_own(name.at) {
            report
                .warning(name.at, format!("the slot {} is unused: no drive has it as its `slot`", quoted(&name.value)));
        }
    }
}

fn senses(draft: &Draft, plan: &Plan, report: &mut Report) {
    // Memory that is only written may be for the game, or for a test, to look at.
    let written = plan.writes.iter().flat_map(|writes| {
        let numbers = writes.numbers.iter().map(|(memory, _)| Term::Sense(*memory));
        numbers.chain(writes.ids.iter().map(|(memory, _)| Term::Id(*memory)))
    });
    let used: HashSet<Term> = plan.program.terms().chain(written).collect();
    let (senses, ids) =
        ((0..=u16::MAX).map(Term::Sense).zip(&draft.senses), (0..=u16::MAX).map(Term::Id).zip(&draft.ids));
    for (term, sense) in senses.chain(ids) {
        if used.contains(&term) || !report.is_own(sense.name.at) {
            continue;
        }
        let (noun, table) = match sense.kind {
            SenseKind::Sense => ("sense", "senses"),
            SenseKind::World => ("world sense", "world"),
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
