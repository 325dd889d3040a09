//! A plan's structure with its conditions as the designer wrote them, for the tree and the sentences.

use serde_json::{Value, json};

use crate::plan::Plan;
use crate::plan::source::Text;
use crate::plan::tools::clauses::{effect_clauses, run_clauses, step_clauses};
use crate::plan::tools::draft_of;

fn text(written: &Option<Text>) -> Option<&str> {
    written.as_ref().map(|written| written.value.as_str())
}

pub(super) fn of(plan: &Plan) -> Value {
    let draft = draft_of(plan);
    let drives = draft.drives.iter().zip(&plan.drives).map(|(written, drive)| {
        json!({
            "name": drive.name,
            "priority": drive.priority,
            "arbiter": drive.arbiter.name(),
            "when": text(&written.when),
            "only_if": text(&written.only_if),
            "until": text(&written.until),
            "urgent": text(&written.urgent),
            "layer": text(&written.layer),
            "slot": text(&written.slot),
            "target": written.target().value,
        })
    });
    let competences = draft.competences.iter().map(|competence| {
        let steps = competence.steps.iter().map(|step| json!({ "target": step.target.value, "clauses": run_clauses(step) }));
        json!({ "name": competence.name.value, "kind": "competence", "goal": text(&competence.goal), "steps": steps.collect::<Value>() })
    });
    let patterns = draft.patterns.iter().map(|pattern| {
        let steps = pattern
            .steps
            .iter()
            .map(|step| json!({ "target": step.as_run().map(|run| &run.target.value), "clauses": step_clauses(step) }));
        json!({ "name": pattern.name.value, "kind": "pattern", "steps": steps.collect::<Value>() })
    });
    json!({
        "senses": plan.senses().iter().map(|sense| json!({ "name": sense.name, "choices": sense.choices })).collect::<Value>(),
        "rules": draft.rules.iter().map(|rule| effect_clauses(&rule.when, &rule.effects)).collect::<Value>(),
        "drives": drives.collect::<Value>(),
        "parts": competences.chain(patterns).collect::<Value>(),
    })
}
