//! Finds in the plan what a step names.

use toml::de::DeValue;

use crate::plan::diagnostic::Report;
use crate::plan::syntax::toml_fields::Field;
use crate::plan::{Plan, SenseKind, Status, did_you_mean, quoted};

pub fn unknown<'a, T>(
    at: usize,
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
    report: &mut Report,
) -> Option<T> {
    report.error(at, format!("the plan has no {kind} {}{}", quoted(name), did_you_mean(name, known)));
    None
}

/// The number of the sense with this name, and the value that the field gives it.
pub fn value(name: &str, field: Field, plan: &Plan, report: &mut Report) -> Option<(usize, f32)> {
    let known = plan.senses.iter().map(|sense| sense.name.as_str());
    let number = usize::from(plan.sense_number(name).or_else(|| unknown(field.key_at, "sense", name, known, report))?);
    let choices = &plan.senses[number].choices;
    let value = match field.value.get_ref() {
        DeValue::String(name) => {
            let index = choices.iter().position(|choice| choice == name);
            index.or_else(|| unknown(field.at(), "value", name, choices.iter().map(String::as_str), report))? as f32
        }
        _ => field.as_sense(report).or_else(|| field.refuse("a number, true, false or a value's name", report))?,
    };
    Some((number, value))
}

fn require(kind: SenseKind, name: &str, at: usize, plan: &Plan, report: &mut Report) -> Option<()> {
    let known = plan.senses.iter().filter(|sense| sense.kind == kind).map(|sense| sense.name.as_str());
    let noun = if kind == SenseKind::Event { "event" } else { "memory" };
    known.clone().any(|known| known == name).then_some(()).or_else(|| unknown(at, noun, name, known, report))
}

pub fn memory(field: Field, plan: &Plan, report: &mut Report) -> Option<(usize, f32)> {
    require(SenseKind::Memory, field.key, field.key_at, plan, report)?;
    value(field.key, field, plan, report)
}

/// The senses that events set: from a name, a list of names, or a table with each one's fields.
pub fn events(field: Field, plan: &Plan, report: &mut Report) -> Vec<(String, f32)> {
    const FORMS: &str = "a list such as [\"noise\"], or a table such as { hit = { damage = 5 } }";
    let events: Vec<_> = match field.value.get_ref() {
        DeValue::String(_) => field.text(report).into_iter().map(|name| (name, Vec::new())).collect(),
        DeValue::Array(_) => field.names(report).into_iter().map(|name| (name, Vec::new())).collect(),
        _ => field
            .entries(FORMS, report)
            .into_iter()
            .map(|event| (event.name(), event.entries("a table of its fields, or {}", report)))
            .collect(),
    };
    let mut senses = Vec::new();
    for (event, fields) in events {
        if require(SenseKind::Event, &event.value, event.at, plan, report).is_some() {
            let fields =
                fields.into_iter().filter_map(|it| value(&format!("{}.{}", event.value, it.key), it, plan, report));
            senses.extend(fields.map(|(number, value)| (plan.senses[number].name.clone(), value)));
            senses.push((event.value, 1.0));
        }
    }
    senses
}

/// A drive's name, an action's, both as `drive/action`, or else `idle` or `finished`.
pub fn behaviours(field: Field, plan: &Plan, report: &mut Report) -> Option<(String, Vec<bool>)> {
    let name = field.text(report)?.value;
    let running = |drive: &str, action: &str| {
        !name.is_empty() && (drive == name || action == name || name.split_once('/') == Some((drive, action)))
    };
    let mut matches: Vec<bool> =
        plan.behaviours.iter().map(|it| it.status == Status::Running && running(&it.drive, &it.action)).collect();
    if !matches.contains(&true) {
        matches = plan
            .behaviours
            .iter()
            .map(|it| matches!((it.status, name.as_str()), (Status::Idle, "idle") | (Status::Finished, "finished")))
            .collect();
    }
    let known = plan.behaviours.iter().flat_map(|it| [it.drive.as_str(), &it.action]).chain(["idle", "finished"]);
    if matches.contains(&true) {
        Some((name, matches))
    } else {
        unknown(field.at(), "drive or action", &name, known, report)
    }
}
