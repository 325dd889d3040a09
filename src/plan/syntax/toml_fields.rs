//! Typed reads from parsed TOML that report a mistake and carry on.

use std::ops::RangeInclusive;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::draft::Time;
use super::keys::Keys;
use super::{key_hints, toml_slips};
use crate::plan::diagnostic::Report;
use crate::plan::duration::Duration;
use crate::plan::source::{At, Text};
use crate::plan::wording::lost_precision;
use crate::plan::{did_you_mean, quoted};

/// The keys that plans and scenario files repeat.
const LISTS: [&str; 3] = ["drive", "rule", "test"];

pub(in crate::plan) const A_DURATION: &str = "a whole number of ticks, or text such as \"2s\" or \"250ms\"";

pub(in crate::plan) type Value<'a> = Spanned<DeValue<'a>>;

/// One value, and the key that messages call it by.
#[derive(Clone, Copy)]
pub(in crate::plan) struct Field<'a> {
    pub key: &'a str,
    pub key_at: usize,
    pub value: &'a Value<'a>,
    /// The offset of its file.
    file_at: usize,
}

/// A table whose keys have been checked.
#[derive(Clone, Default)]
pub(in crate::plan) struct Table<'a> {
    fields: Vec<Field<'a>>,
    unknown_keys: Vec<&'a str>,
}

impl<'a> Table<'a> {
    /// Reports each key that is not among the `known` keys of this `kind` of table.
    pub fn new(table: &'a DeTable<'a>, file_at: usize, kind: &str, known: &[&str], report: &mut Report) -> Self {
        let fields: Vec<Field> = fields(table, file_at).collect();
        for field in fields.iter().filter(|field| !known.contains(&field.key)) {
            let advice = key_hints::hint(kind, field.key).map(|advice| format!("; {advice}"));
            let mut hint = advice.unwrap_or_else(|| did_you_mean(field.key, known.iter().copied()));
            if hint.is_empty() {
                hint = format!("; its keys are {}", known.join(", "));
            }
            report.error(field.key_at, format!("unknown key {} in {kind}{hint}", quoted(field.key)));
        }
        let (fields, unknown): (Vec<Field>, _) = fields.into_iter().partition(|field| known.contains(&field.key));
        Table { fields, unknown_keys: unknown.iter().map(|field| field.key).collect() }
    }

    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.fields.iter().find(|field| field.key == key).copied()
    }

    pub fn has_any(&self, keys: &[&str]) -> bool {
        self.fields.iter().any(|field| keys.contains(&field.key))
    }

    pub fn has_unknown_keys(&self) -> bool {
        !self.unknown_keys.is_empty()
    }

    pub fn remove(&mut self, keys: &[&str]) {
        self.fields.retain(|field| !keys.contains(&field.key));
    }

    /// Takes each key that the later table gives.
    pub fn overlay(&mut self, later: Table<'a>) {
        self.fields.retain(|field| later.get(field.key).is_none());
        self.fields.extend(later.fields);
        self.unknown_keys.extend(later.unknown_keys);
    }

    /// As `get`, with an error at `at` unless a misspelling of the key has been reported already.
    pub fn require(&self, key: &str, kind: &str, at: usize, report: &mut Report) -> Option<Field<'a>> {
        let field = self.get(key);
        if field.is_none()
            && self.unknown_keys.iter().all(|unknown| {
                did_you_mean(unknown, [key]).is_empty()
                    && key_hints::hint(kind, unknown).is_none_or(|it| !it.ends_with(&format!("`{key}`")))
            })
        {
            report.error(at, format!("{kind} needs `{key}`"));
        }
        field
    }

    pub fn condition(&self, key: &str, report: &mut Report) -> Option<Text> {
        self.get(key)?.condition(report)
    }

    pub fn time(&self, key: &str, report: &mut Report) -> Option<Time> {
        self.get(key)?.time(report)
    }

    pub fn boolean(&self, key: &str, report: &mut Report) -> Option<bool> {
        self.get(key)?.boolean(report)
    }
}

fn fields<'a>(table: &'a DeTable<'a>, file_at: usize) -> impl Iterator<Item = Field<'a>> {
    table.iter().map(move |(key, value)| Field {
        key: key.get_ref(),
        key_at: file_at + key.span().start,
        value,
        file_at,
    })
}

impl<'a> Field<'a> {
    pub fn at(self) -> usize {
        self.file_at + self.value.span().start
    }

    pub fn name(self) -> Text {
        At { value: self.key.to_owned(), at: self.key_at }
    }

    pub fn refuse<T>(self, expected: &str, report: &mut Report) -> Option<T> {
        report.error(self.at(), format!("{} must be {expected}", quoted(self.key)));
        None
    }

    pub fn text(self, report: &mut Report) -> Option<Text> {
        match self.value.get_ref() {
            DeValue::String(text) => Some(At { value: text.to_string(), at: self.at() }),
            _ => self.refuse("text in quotes", report),
        }
    }

    pub fn condition(self, report: &mut Report) -> Option<Text> {
        let value = match self.value.get_ref() {
            DeValue::String(_) => return self.text(report),
            DeValue::Boolean(holds) => Some(holds.to_string()),
            _ => {
                report.needs_format_2 = true;
                let number = || self.as_number().filter(|number| !number.is_nan()).map(|number| format!("{number:?}"));
                self.as_integer().map(|integer| integer.to_string()).or_else(number)
            }
        };
        let text = value.map(|value| At { value, at: self.at() });
        text.or_else(|| self.refuse("a number, or an expression in quotes, such as \"health < 10\"", report))
    }

    pub fn boolean(self, report: &mut Report) -> Option<bool> {
        self.value.get_ref().as_bool().or_else(|| self.refuse("true or false, with no quotes", report))
    }

    pub fn as_integer(self) -> Option<i64> {
        let integer = self.value.get_ref().as_integer()?;
        i64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    /// An id or a seed can be larger than TOML's own integers.
    #[cfg(feature = "server")]
    pub fn as_whole(self) -> Option<u64> {
        let integer = self.value.get_ref().as_integer()?;
        u64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn as_sense(self, report: &mut Report) -> Option<f32> {
        if let Some(warning) = self.as_integer().and_then(lost_precision) {
            report.warning(self.at(), warning);
        }
        match self.value.get_ref() {
            DeValue::Boolean(holds) => Some(f32::from(*holds)),
            DeValue::Float(float) => float.as_str().parse::<f32>().ok().filter(|value| !value.is_nan()),
            _ => self.as_integer().map(|integer| integer as f32),
        }
    }

    pub fn count(self, range: RangeInclusive<u16>, report: &mut Report) -> Option<u16> {
        let count = self.as_integer().and_then(|count| u16::try_from(count).ok());
        count
            .filter(|count| range.contains(count))
            .or_else(|| self.refuse(&format!("a whole number from {} to {}", range.start(), range.end()), report))
    }

    fn as_number(self) -> Option<f64> {
        match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => self.as_integer().map(|integer| integer as f64),
        }
    }

    pub fn positive(self, report: &mut Report) -> Option<At<f64>> {
        match self.as_number() {
            Some(value) if value > 0.0 && value.is_finite() => Some(At { value, at: self.at() }),
            _ => self.refuse("a finite number above 0", report),
        }
    }

    /// A plan's duration. What its text means is settled once the defines are known.
    pub fn time(self, report: &mut Report) -> Option<Time> {
        match self.value.get_ref() {
            DeValue::String(_) => self.text(report).map(Time::Written),
            _ => self.duration(report).map(|value| Time::Fixed(At { value, at: self.at() })),
        }
    }

    pub fn duration(self, report: &mut Report) -> Option<Duration> {
        let cause = match self.value.get_ref() {
            DeValue::String(text) => match Duration::parse(text) {
                Ok(duration) => return Some(duration),
                Err(fault) => format!(": {fault}"),
            },
            DeValue::Float(_) => ": a number with a point could mean ticks or seconds".to_owned(),
            _ => String::new(),
        };
        let ticks = self.as_integer().and_then(|ticks| u64::try_from(ticks).ok());
        ticks.map(Duration::Ticks).or_else(|| self.refuse(&format!("{A_DURATION}{cause}"), report))
    }

    pub fn one_of<T: Copy>(self, options: &[(&str, T)], report: &mut Report) -> Option<T> {
        let word = self.value.get_ref().as_str().unwrap_or_default();
        options.iter().find(|(name, _)| *name == word).map(|(_, option)| *option).or_else(|| {
            let names: Vec<String> = options.iter().map(|(name, _)| format!("\"{name}\"")).collect();
            let hint = did_you_mean(word, options.iter().map(|(name, _)| *name));
            self.refuse(&format!("one of {}{hint}", names.join(", ")), report)
        })
    }

    /// The items of a list, each under the list's key.
    pub fn items(self, expected: &str, report: &mut Report) -> Option<Vec<Field<'a>>> {
        match self.value.get_ref() {
            DeValue::Array(items) => Some(items.iter().map(|value| Field { value, ..self }).collect()),
            _ => self.refuse(expected, report),
        }
    }

    pub fn nonempty(self, expected: &str, report: &mut Report) -> Option<Vec<Field<'a>>> {
        let items = self.items(expected, report)?;
        if items.is_empty() { self.refuse("a list with at least one entry", report) } else { Some(items) }
    }

    pub fn names(self, report: &mut Report) -> Vec<Text> {
        let items = self.items("a list of names, such as [\"a\", \"b\"]", report).unwrap_or_default();
        items.into_iter().filter_map(|item| item.text(report)).collect()
    }

    /// A table whose keys are the designer's own names.
    pub fn entries(self, expected: &str, report: &mut Report) -> Vec<Field<'a>> {
        match self.value.get_ref() {
            DeValue::Table(table) => fields(table, self.file_at).collect(),
            _ => self.refuse(expected, report).unwrap_or_default(),
        }
    }

    /// As `table`, for one of a plan's.
    pub fn part(self, keys: &Keys, report: &mut Report) -> Option<Table<'a>> {
        let table = self.table(keys.kind, keys.all, report)?;
        report.needs_format_2 |= table.has_any(keys.newer());
        Some(table)
    }

    pub fn table(self, kind: &str, known: &[&str], report: &mut Report) -> Option<Table<'a>> {
        match self.value.get_ref() {
            DeValue::Table(table) => Some(Table::new(table, self.file_at, kind, known, report)),
            _ => {
                report.error(self.at(), format!("{kind} must be a table, with the keys {}", known.join(", ")));
                None
            }
        }
    }
}

/// Parses a TOML document, or reports its syntax errors. `file_at` is the offset of its file.
pub(in crate::plan) fn parse_document<'a>(text: &'a str, file_at: usize, report: &mut Report) -> Option<DeTable<'a>> {
    let (document, faults) = DeTable::parse_recoverable(text);
    let mut previous = None;
    for fault in &faults {
        let at = fault.span().map_or(0, |span| span.start);
        // One slip trips the parser several times on its line; the first message is the useful one.
        let between = previous.and_then(|previous: usize| text.get(previous.min(at)..previous.max(at)));
        previous = Some(at);
        if between.is_some_and(|between| !between.contains('\n')) {
            continue;
        }
        if fault.message().contains("recurs") {
            report.error(file_at + at, "the file's brackets or keys are nested too deeply");
            break;
        }
        // The keys under a repeated header are repeats as well, which would bury the cause.
        if fault.message().contains("duplicate")
            && let Some(key) = fault.span().and_then(|span| text.get(span)).filter(|key| LISTS.contains(key))
            && text[..at].trim_end().ends_with('[')
        {
            report.error(file_at + at, format!("`{key}` is given twice; write each as [[{key}]], with two brackets"));
            break;
        }
        let (at, message) = toml_slips::find(text, at).unwrap_or((at, fault.message()));
        report.error(file_at + at, message);
    }
    faults.is_empty().then(|| document.into_inner())
}

/// Where byte `offset` of a quoted string stands in the file, as nearly as its escapes allow.
pub(in crate::plan) fn offset_in_file(report: &Report, text: &Text, offset: usize) -> usize {
    let raw = report.text_from(text.at);
    let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| raw.starts_with(quote)) else {
        return text.at;
    };
    let mut rest = &raw[quote.len()..];
    if quote.len() == 3 {
        rest = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')).unwrap_or(rest);
    }
    for wanted in text.value[..offset].chars() {
        let width = match rest.as_bytes() {
            [b'\\', escaped, ..] if quote.starts_with('"') => match escaped {
                b'u' => 6,
                b'U' => 10,
                b'x' => 4,
                b'\r' | b'\n' | b' ' => rest.len() - rest[1..].trim_start().len() + wanted.len_utf8(),
                _ => 2,
            },
            [b'\r', b'\n', ..] if wanted == '\n' => 2,
            _ => wanted.len_utf8(),
        };
        let Some(after) = rest.get(width..) else { break };
        rest = after;
    }
    text.at + raw.len() - rest.len()
}
