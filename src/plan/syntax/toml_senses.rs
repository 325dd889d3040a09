//! The tables that declare a plan's senses, world senses, events and memory.

use toml::de::DeValue;

use super::draft::{Draft, SenseDraft};
use super::keys;
use super::merge::Names;
use super::toml_fields::Field;
use crate::plan::diagnostic::Report;
use crate::plan::source::{At, Text};
use crate::plan::{SenseKind, quoted};

/// Fills the draft's `senses` and `ids`.
pub(super) fn declare_all(values: &Names, draft: &mut Draft, report: &mut Report) {
    for (table, kind) in [("senses", SenseKind::Sense), ("world", SenseKind::World), ("memory", SenseKind::Memory)] {
        for field in values.of(table) {
            declare(field.name(), field, (table, kind), draft, report);
        }
    }
    for event in values.of("events") {
        let (name, kind) = (event.name(), SenseKind::Event);
        draft.senses.push(SenseDraft { name, start: 0.0, choices: Vec::new(), is_boolean: true, kind });
        for field in event.entries("a table of the event's fields, such as { damage = 0 }, or {} for none", report) {
            let name = At { value: format!("{}.{}", event.key, field.key), at: field.key_at };
            declare(name, field, ("events", SenseKind::Sense), draft, report);
        }
    }
    draft.senses.sort_by_key(|sense| sense.kind);
    draft.ids.sort_by_key(|id| id.kind);
}

fn declare(name: Text, field: Field, (table, kind): (&str, SenseKind), draft: &mut Draft, report: &mut Report) {
    let is_boolean = field.value.get_ref().is_bool();
    let mut sense = SenseDraft { name, start: 0.0, choices: Vec::new(), is_boolean, kind };
    match field.value.get_ref() {
        DeValue::String(word) if word == "id" && kind != SenseKind::World => {
            report.needs_format_2 = true;
            return draft.ids.push(sense);
        }
        DeValue::Array(items) if !items.is_empty() && kind != SenseKind::World => sense.choices = field.names(report),
        _ => match field.as_sense(report) {
            Some(start) => sense.start = start,
            None => report.error(field.at(), bad_start(field.key, table, kind)),
        },
    }
    draft.senses.push(sense);
}

fn bad_start(name: &str, table: &str, kind: SenseKind) -> String {
    let forms = match kind {
        SenseKind::World => "a number, true or false",
        _ => "a number, true, false or a list of value names, or be \"id\"",
    };
    let noun = match kind {
        SenseKind::Memory => "memory",
        SenseKind::World => "world sense",
        _ => "sense",
    };
    let mut message = format!("the {noun} {} must start as {forms}", quoted(name));
    // TOML puts a key under the last header above it, which surprises most people once.
    if keys::PLAN.all.contains(&name) {
        message += &format!("; if it is the plan's own key, move it above [{table}]");
    }
    message
}
