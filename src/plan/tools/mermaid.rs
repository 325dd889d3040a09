//! A plan as a Mermaid flowchart.

use super::clauses::{Clause, competence_clauses, drive_clauses, rule_clauses, run_clauses, step_clauses};
use super::written::draft_of;
use crate::plan::Plan;
use crate::plan::ids::numbered;
use crate::plan::model::{Step, Target};

/// Mermaid reads both its own syntax and HTML in a label, so all but plain characters become entities.
fn escape(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || !c.is_ascii() || " _-.,=+/".contains(c) {
                c.to_string()
            } else {
                format!("#{};", u32::from(c))
            }
        })
        .collect()
}

fn label(lines: impl IntoIterator<Item = String>) -> String {
    format!("\"{}\"", lines.into_iter().map(|line| escape(&line)).collect::<Vec<_>>().join("<br>"))
}

/// Drives are rounded, competences are hexagons, patterns have bars, and actions are plain boxes. What takes no time
/// is slanted.
pub(crate) fn to_mermaid(plan: &Plan) -> String {
    let draft = draft_of(plan);
    let mut lines = vec![format!("plan(({}))", label([plan.name.clone()]))];
    for (number, competence) in draft.competences.iter().enumerate() {
        let text = label([competence.name.value.clone()].into_iter().chain(words(competence_clauses(competence))));
        lines.push(format!("c{number}{{{{{text}}}}}"));
    }
    for (number, pattern) in plan.patterns.iter().enumerate() {
        lines.push(format!("p{number}[[{}]]", label([pattern.name.clone()])));
    }
    for (number, action) in plan.actions.iter().enumerate() {
        lines.push(format!("a{number}[{}]", label([action.name.clone()])));
    }

    for (number, rule) in draft.rules.iter().enumerate() {
        let text = label(words(rule_clauses(rule)));
        lines.push(format!("plan -.->|\"rule {}\"| r{number}[/{text}/]", number + 1));
    }
    for (number, (written, drive)) in draft.drives.iter().zip(&plan.drives).enumerate() {
        let text = label([drive.name.clone()].into_iter().chain(words(drive_clauses(written))));
        let rank = label([format!("priority {}, {}", drive.priority, drive.arbiter.name())]);
        lines.push(format!("plan -->|{rank}| d{number}([{text}]) --> {}", node(drive.target)));
    }
    for (id, competence) in numbered(&draft.competences) {
        for (number, (written, (_, run))) in (1..).zip(competence.steps.iter().zip(plan.runs(Target::Competence(id)))) {
            let text = label([format!("choice {number}")].into_iter().chain(words(run_clauses(written))));
            lines.push(format!("{} -->|{text}| {}", node(Target::Competence(id)), node(run.target)));
        }
    }
    for (id, pattern) in numbered(&draft.patterns) {
        let from = node(Target::Pattern(id));
        for (number, (written, step)) in (1..).zip(pattern.steps.iter().zip(plan.pattern_steps(id))) {
            let (heading, clauses) = ([format!("step {number}")], words(step_clauses(written)));
            lines.push(match step {
                Step::Run(run) => {
                    format!("{from} -.->|{}| {}", label(heading.into_iter().chain(clauses)), node(run.target))
                }
                _ => format!("{from} -.->|{}| {from}k{number}[/{}/]", label(heading), label(clauses)),
            });
        }
    }
    lines.iter().fold("flowchart LR\n".to_owned(), |text, line| text + "  " + line + "\n")
}

fn words(clauses: Vec<Clause>) -> impl Iterator<Item = String> {
    clauses.into_iter().map(|clause| clause.to_string())
}

fn node(target: Target) -> String {
    match target {
        Target::Action(id) => format!("a{}", id.0),
        Target::Competence(id) => format!("c{}", id.0),
        Target::Pattern(id) => format!("p{}", id.0),
    }
}
