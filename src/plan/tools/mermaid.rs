//! A plan as a Mermaid flowchart.

use foldhash::HashMap;

use super::written::draft_of;
use crate::plan::Plan;
use crate::plan::syntax::draft::{StepDraft, Text};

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

fn clause(key: &str, condition: &Option<Text>) -> Option<String> {
    condition.as_ref().map(|condition| format!("{key} {}", condition.value))
}

/// Drives are rounded, competences are hexagons, patterns have bars, and actions are plain boxes.
pub(crate) fn to_mermaid(plan: &Plan) -> String {
    let draft = draft_of(plan);
    let mut ids: HashMap<&str, String> = HashMap::default();
    let mut lines = vec![format!("plan(({}))", label([plan.name.clone()]))];
    for (number, competence) in draft.competences.iter().enumerate() {
        ids.insert(&competence.name.value, format!("c{number}"));
        lines.push(format!(
            "c{number}{{{{{}}}}}",
            label([competence.name.value.clone()].into_iter().chain(clause("goal", &competence.goal)))
        ));
    }
    for (number, pattern) in draft.patterns.iter().enumerate() {
        ids.insert(&pattern.name.value, format!("p{number}"));
        lines.push(format!("p{number}[[{}]]", label([pattern.name.value.clone()])));
    }
    for (number, action) in plan.actions.iter().enumerate() {
        ids.insert(&action.name, format!("a{number}"));
        lines.push(format!("a{number}[{}]", label([action.name.clone()])));
    }
    let id = |target: &Text| &ids[target.value.as_str()];

    for (number, (written, drive)) in draft.drives.iter().zip(&plan.drives).enumerate() {
        let clauses = [
            ("when", &written.when),
            ("only if", &written.only_if),
            ("until", &written.until),
            ("urgent", &written.urgent),
        ];
        let text = [drive.name.clone()]
            .into_iter()
            .chain(clauses.into_iter().filter_map(|(key, condition)| clause(key, condition)));
        let rank = label([format!("priority {}, {}", drive.priority, drive.arbiter.name())]);
        lines.push(format!("plan -->|{rank}| d{number}([{}]) --> {}", label(text), id(written.target())));
    }
    for competence in &draft.competences {
        for (number, step) in (1..).zip(&competence.steps) {
            let notes = clause("when", &step.when).into_iter().chain(step.tries.map(|tries| format!("tries {tries}")));
            lines.push(format!(
                "{} -->|{}| {}",
                id(&competence.name),
                label([format!("choice {number}")].into_iter().chain(notes)),
                id(&step.target)
            ));
        }
    }
    for pattern in &draft.patterns {
        for (number, step) in (1..).zip(&pattern.steps) {
            let to = match step {
                StepDraft::Do(target) => id(target).clone(),
                StepDraft::Check(check) => {
                    format!("{}k{number}[/{}/]", id(&pattern.name), label([format!("check {}", check.value)]))
                }
            };
            lines.push(format!("{} -.->|\"step {number}\"| {to}", id(&pattern.name)));
        }
    }
    lines.iter().fold("flowchart LR\n".to_owned(), |text, line| text + "  " + line + "\n")
}
