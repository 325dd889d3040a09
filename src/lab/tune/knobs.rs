//! The numbers in a plan file that a search may turn, and the file with them turned.

use anyhow::{Context, bail, ensure};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::plan::model::{Arbiter, Ramp};
use crate::plan::tools::draft_of;
use crate::plan::{Plan, SenseKind, did_you_mean, quoted};

/// A sense or a define, and where to search for its value.
#[derive(Clone, Debug)]
pub(crate) struct NamedRange {
    pub name: String,
    pub low: f64,
    pub high: f64,
    pub is_in_seconds: bool,
}

enum Knob {
    /// A drive's name, with its ramp as the plan has it.
    Ramp(RampKey, String, Ramp),
    /// The key of the table that it stands in.
    Named(&'static str, NamedRange),
}

#[derive(Clone, Copy)]
enum RampKey {
    Increment,
    Multiplier,
    Stickiness,
}

pub(crate) struct Knobs {
    knobs: Vec<Knob>,
    document: DocumentMut,
    /// toml_edit writes neither back.
    has_crlf: bool,
}

/// Three figures are enough, and keep the file readable.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

/// Evenly in ratio, not in difference.
fn between(low: f64, high: f64, turn: f64) -> f64 {
    low * (high / low).powf(turn)
}

impl Knobs {
    pub fn new(plan: &Plan, senses: &[NamedRange], defines: &[NamedRange], keeps_ramps: bool) -> anyhow::Result<Knobs> {
        let mut knobs = Vec::new();
        for drive in plan.drives.iter().filter(|drive| drive.arbiter == Arbiter::Ramp && !keeps_ramps) {
            let keys = [RampKey::Increment, RampKey::Multiplier, RampKey::Stickiness];
            knobs.extend(keys.map(|key| Knob::Ramp(key, drive.name.clone(), drive.ramp)));
        }
        for range in senses {
            knobs.push(Knob::Named(table_of_sense(plan, range)?, range.clone()));
        }
        let draft = draft_of(plan);
        for range in defines {
            let known = draft.defines.iter().map(|(name, _)| name.value.as_str());
            if !known.clone().any(|name| name == range.name) {
                bail!("the plan has no define {}{}", quoted(&range.name), did_you_mean(&range.name, known));
            }
            knobs.push(Knob::Named("define", range.clone()));
        }
        ensure!(
            !knobs.is_empty(),
            "the plan has no ramps to tune; to search a threshold or a time, put it under [define] and name it with --define"
        );
        let source = plan.source.body();
        Ok(Knobs { knobs, document: source.parse()?, has_crlf: source.contains("\r\n") })
    }

    pub fn len(&self) -> usize {
        self.knobs.len()
    }

    /// The file's text with each knob turned to somewhere from 0 to 1. What a used file says is overridden in this one.
    pub fn turned(&self, turns: &[f64]) -> anyhow::Result<String> {
        let mut document = self.document.clone();
        for (knob, &turn) in self.knobs.iter().zip(turns) {
            let (table, (key, value)) = match knob {
                Knob::Ramp(key, drive, ramp) => (ramp_table(&mut document, drive), key.turned(ramp, turn)),
                Knob::Named(table, range) => {
                    let number = rounded(range.low + (range.high - range.low) * turn);
                    let value = if range.is_in_seconds { format!("{number}s").into() } else { number.into() };
                    (
                        document.entry(table).or_insert(toml_edit::table()).as_table_like_mut(),
                        (range.name.as_str(), value),
                    )
                }
            };
            set(table.context("the plan's layout is not one that can be edited")?, key, value);
        }
        let text = document.to_string();
        Ok(if self.has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text })
    }
}

impl RampKey {
    fn turned(self, ramp: &Ramp, turn: f64) -> (&'static str, Value) {
        match self {
            RampKey::Increment if ramp.is_per_second => {
                ("increment", format!("{}/s", rounded(between(0.03, 300.0, turn))).into())
            }
            RampKey::Increment => ("increment", rounded(between(0.001, 10.0, turn)).into()),
            RampKey::Multiplier => {
                let lowest = if ramp.doubling.is_some() { 1.0 } else { 0.8 };
                ("multiplier", rounded(between(lowest, 4.0, turn)).into())
            }
            RampKey::Stickiness => ("stickiness", (between(1.0, 1001.0, turn).round() as i64 - 1).into()),
        }
    }
}

fn table_of_sense(plan: &Plan, range: &NamedRange) -> anyhow::Result<&'static str> {
    let (name, hint) =
        (quoted(&range.name), did_you_mean(&range.name, plan.senses().iter().map(|sense| sense.name.as_str())));
    let number = plan.sense_number(&range.name).with_context(|| format!("the plan has no sense {name}{hint}"))?;
    let sense = &plan.senses()[usize::from(number)];
    ensure!(sense.choices.is_empty(), "the sense {name} has named values, which cannot be searched");
    ensure!(!range.is_in_seconds, "the sense {name} is a plain number, so its range takes no unit");
    let event = plan.sense_number(range.name.split('.').next().unwrap_or_default());
    ensure!(event.is_none_or(|it| !plan.events.contains(&it)), "{name} comes with an event, so it cannot be searched");
    Ok(if sense.kind == SenseKind::Memory { "memory" } else { "senses" })
}

fn ramp_table<'d>(document: &'d mut DocumentMut, name: &str) -> Option<&'d mut dyn TableLike> {
    let drives = document.entry("drive").or_insert(ArrayOfTables::new().into());
    let names: Vec<_> = (0..).map_while(|number| drives.get(number)?.get("name")?.as_str()).collect();
    let (position, count) = (names.iter().position(|other| *other == name), names.len());
    match &mut *drives {
        _ if position.is_some() => {}
        Item::ArrayOfTables(drives) => drives.push(Table::from_iter([("name", name)])),
        drives => drives.as_array_mut()?.push(InlineTable::from_iter([("name", name)])),
    }
    let drive = drives.get_mut(position.unwrap_or(count))?.as_table_like_mut()?;
    if !drive.contains_key("ramp") {
        set(drive, "ramp", InlineTable::new().into());
    }
    drive.get_mut("ramp")?.as_table_like_mut()
}

/// Keeps the spaces and any comment around a value that is there.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
        return;
    }
    // In an inline table, the space before the `}` belongs to the last value.
    if let Some(last) = table.iter_mut().last().and_then(|(_, last)| last.as_value_mut())
        && last.decor().suffix().and_then(|suffix| suffix.as_str()) == Some(" ")
    {
        last.decor_mut().set_suffix("");
    }
    table.insert(key, Item::Value(value));
}
