//! The TOML plan format.

use toml::de::DeValue;

use super::draft::{
    At, ChoiceDraft, CompetenceDraft, Draft, DriveDraft, PatternDraft, RampDraft, SenseDraft, StepDraft,
};
use super::toml_fields::{Field, Table, parse_document};
use crate::plan::diagnostic::Report;
use crate::plan::model::Arbiter;
use crate::plan::quoted;

pub(in crate::plan) const PLAN_KEYS: &[&str] =
    &["name", "goal", "when_idle", "instant", "senses", "ramp", "drive", "competence", "pattern"];
const DRIVE_KEYS: &[&str] = &[
    "name", "priority", "arbiter", "when", "only_if", "until", "urgent", "hold_if", "do", "cooldown", "every",
    "resume", "ramp",
];
const RAMP_KEYS: &[&str] = &["base", "increment", "multiplier", "stickiness", "ceiling"];

/// Reads as much as it can, so that later stages report their mistakes in the same run.
pub(super) fn read(text: &str, report: &mut Report) -> Option<Draft> {
    let document = parse_document(text, report)?;
    let plan = Table::new(&document, "the plan", PLAN_KEYS, report);
    let mut entries =
        |key: &str, expected: &str| plan.get(key).map(|field| field.entries(expected, report)).unwrap_or_default();
    let senses = entries("senses", "a table: write [senses], then `name = starting value` lines");
    let competences = entries("competence", "written as [competence.NAME]");
    let patterns = entries("pattern", "written as [pattern.NAME]");
    let drives =
        plan.require("drive", "a plan", 0, report).and_then(|field| field.nonempty("written as [[drive]]", report));
    let when_idle = plan.get("when_idle").and_then(|field| field.one_of(&[("wait", false), ("stop", true)], report));

    Some(Draft {
        name: plan.require("name", "a plan", 0, report).and_then(|field| field.text(report)),
        goal: plan.condition("goal", report),
        stop_when_idle: when_idle.unwrap_or(false),
        instant: plan.get("instant").map(|field| field.names(report)).unwrap_or_default(),
        senses: senses.into_iter().map(|field| sense(field, report)).collect(),
        ramp: plan.get("ramp").map(|field| ramp(field, report)).unwrap_or_default(),
        drives: drives.into_iter().flatten().filter_map(|field| drive(field, report)).collect(),
        competences: competences.into_iter().map(|field| competence(field, report)).collect(),
        patterns: patterns.into_iter().map(|field| pattern(field, report)).collect(),
    })
}

fn sense(field: Field, report: &mut Report) -> SenseDraft {
    let mut choices = Vec::new();
    let start = match field.value.get_ref() {
        DeValue::Array(items) if !items.is_empty() => {
            choices = field.names(report);
            Some(0.0)
        }
        _ => field.as_sense(report),
    };
    if start.is_none() {
        // TOML puts a key under the last header above it, which surprises most people once.
        let hint =
            if PLAN_KEYS.contains(&field.key) { "; if it is the plan's own key, move it above [senses]" } else { "" };
        let name = quoted(field.key);
        report.error(
            field.at(),
            format!("the sense {name} must start as a number, true, false or a list of value names{hint}"),
        );
    }
    SenseDraft { name: field.name(), start: start.unwrap_or(0.0), choices }
}

fn ramp(field: Field, report: &mut Report) -> RampDraft {
    let Some(table) = field.table("a ramp", RAMP_KEYS, report) else { return RampDraft::default() };
    let mut positive = |key: &str| table.get(key)?.positive(report);
    RampDraft {
        base: positive("base"),
        increment: positive("increment").map(|number| number.value),
        multiplier: positive("multiplier").map(|number| number.value),
        ceiling: positive("ceiling"),
        stickiness: table.get("stickiness").and_then(|field| field.count(0..=u16::MAX, report)),
    }
}

fn drive(field: Field, report: &mut Report) -> Option<DriveDraft> {
    let table = field.table("a drive", DRIVE_KEYS, report)?;
    let name = table.require("name", "a drive", field.at(), report).and_then(|name| name.text(report));
    let priority =
        table.get("priority").and_then(|field| field.as_integer().or_else(|| field.refuse("a whole number", report)));
    Some(DriveDraft {
        // A stand-in name lets the rest of a nameless drive be checked.
        name: name.unwrap_or_else(|| At { value: format!("(drive at byte {})", field.at()), at: field.at() }),
        priority: priority.unwrap_or(0),
        arbiter: table
            .get("arbiter")
            .map_or(Some(Arbiter::Ramp), |field| field.one_of(&Arbiter::ALL.map(|it| (it.name(), it)), report)),
        when: table.condition("when", report),
        only_if: table.condition("only_if", report),
        until: table.condition("until", report),
        urgent: table.condition("urgent", report),
        hold_if: table.condition("hold_if", report),
        target: table.get("do").and_then(|field| field.text(report)),
        cooldown: table.get("cooldown").and_then(|field| field.duration(report)),
        every: table.get("every").and_then(|field| field.duration(report)),
        resume: table.get("resume").and_then(|field| field.boolean(report)),
        ramp: table.get("ramp").map(|field| At { value: ramp(field, report), at: field.key_at }),
    })
}

fn steps<'a>(table: Option<&Table<'a>>, kind: &str, at: usize, report: &mut Report) -> Vec<Field<'a>> {
    let field = table.and_then(|table| table.require("steps", kind, at, report));
    field.and_then(|field| field.nonempty("a list", report)).unwrap_or_default()
}

fn competence(field: Field, report: &mut Report) -> CompetenceDraft {
    let table = field.table("a competence", &["goal", "steps"], report);
    let steps = steps(table.as_ref(), "a competence", field.key_at, report);
    CompetenceDraft {
        name: field.name(),
        goal: table.and_then(|table| table.condition("goal", report)),
        steps: steps.into_iter().filter_map(|step| choice(step, report)).collect(),
    }
}

fn choice(field: Field, report: &mut Report) -> Option<ChoiceDraft> {
    let table = field.table("a competence's step", &["when", "do", "tries"], report)?;
    let when = table.condition("when", report);
    let tries = table.get("tries").and_then(|field| field.count(1..=u16::MAX, report));
    let target = table.require("do", "a competence's step", field.at(), report)?.text(report)?;
    Some(ChoiceDraft { when, target, tries })
}

fn pattern(field: Field, report: &mut Report) -> PatternDraft {
    let table = field.table("a pattern", &["steps"], report);
    let steps = steps(table.as_ref(), "a pattern", field.key_at, report);
    PatternDraft {
        name: field.name(),
        steps: steps.into_iter().filter_map(|step| pattern_step(step, report)).collect(),
    }
}

fn pattern_step(field: Field, report: &mut Report) -> Option<StepDraft> {
    match field.value.get_ref() {
        DeValue::String(_) => field.text(report).map(StepDraft::Do),
        DeValue::Table(_) => {
            let table = field.table("a pattern's check", &["check"], report)?;
            table.require("check", "a table in a pattern", field.at(), report)?.condition(report).map(StepDraft::Check)
        }
        _ => field.refuse("names in quotes, or checks such as { check = \"ammo > 0\" }", report),
    }
}

#[cfg(all(test, feature = "server"))]
mod tests {
    use super::*;

    #[test]
    fn the_schema_has_the_same_keys() {
        let schema: serde_json::Value = serde_json::from_str(include_str!("../../../schema/plan.schema.json")).unwrap();
        for (table, keys) in [
            (&schema, PLAN_KEYS),
            (&schema["definitions"]["drive"], DRIVE_KEYS),
            (&schema["definitions"]["ramp"], RAMP_KEYS),
        ] {
            let mut keys = keys.to_vec();
            keys.sort_unstable();
            assert_eq!(table["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), keys);
        }
    }
}
