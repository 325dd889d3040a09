//! The numbers in a plan file that a search may turn, and the file with them turned.

use anyhow::{Context, ensure};
use toml_edit::{DocumentMut, InlineTable, Item, TableLike, Value};

use crate::plan::model::Arbiter;
use crate::plan::{Plan, did_you_mean, quoted};

#[derive(Clone, Debug)]
pub(crate) struct SenseRange {
    pub name: String,
    pub low: f64,
    pub high: f64,
}

enum Knob {
    Increment(usize),
    Multiplier(usize),
    Stickiness(usize),
    Sense(SenseRange),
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
    pub fn new(plan: &Plan, senses: &[SenseRange]) -> anyhow::Result<Knobs> {
        let ramps = plan.drives.iter().enumerate().filter(|(_, drive)| drive.arbiter == Arbiter::Ramp);
        let mut knobs: Vec<Knob> = ramps
            .flat_map(|(drive, _)| [Knob::Increment(drive), Knob::Multiplier(drive), Knob::Stickiness(drive)])
            .collect();
        for range in senses {
            let hint = did_you_mean(&range.name, plan.senses().iter().map(|sense| sense.name.as_str()));
            let sense = plan
                .sense_number(&range.name)
                .with_context(|| format!("the plan has no sense {}{hint}", quoted(&range.name)))?;
            ensure!(
                plan.senses()[usize::from(sense)].choices.is_empty(),
                "the sense {} has named values, which cannot be searched",
                quoted(&range.name)
            );
            knobs.push(Knob::Sense(range.clone()));
        }
        ensure!(
            !knobs.is_empty(),
            "the plan has no ramps to tune; to search a threshold, make it a sense and name it with --sense"
        );
        let source = plan.source.body();
        Ok(Knobs { knobs, document: source.parse()?, has_crlf: source.contains("\r\n") })
    }

    pub fn len(&self) -> usize {
        self.knobs.len()
    }

    /// The file's text with each knob turned to somewhere from 0 to 1.
    pub fn turned(&self, turns: &[f64]) -> anyhow::Result<String> {
        let mut document = self.document.clone();
        for (knob, &turn) in self.knobs.iter().zip(turns) {
            let (table, key, value) = match knob {
                Knob::Increment(drive) => {
                    (ramp(&mut document, *drive), "increment", rounded(between(0.001, 10.0, turn)).into())
                }
                Knob::Multiplier(drive) => {
                    (ramp(&mut document, *drive), "multiplier", rounded(between(0.8, 4.0, turn)).into())
                }
                Knob::Stickiness(drive) => {
                    (ramp(&mut document, *drive), "stickiness", (between(1.0, 1001.0, turn).round() as i64 - 1).into())
                }
                Knob::Sense(it) => (
                    document["senses"].as_table_like_mut(),
                    it.name.as_str(),
                    rounded(it.low + (it.high - it.low) * turn).into(),
                ),
            };
            set(table.context("the plan's layout is not one that can be edited")?, key, value);
        }
        let text = document.to_string();
        Ok(if self.has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text })
    }
}

fn ramp(document: &mut DocumentMut, number: usize) -> Option<&mut dyn TableLike> {
    let drive = document["drive"].get_mut(number)?.as_table_like_mut()?;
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
