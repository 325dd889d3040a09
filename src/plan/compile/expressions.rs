//! Compiles the values of keys: conditions, numbers, lengths of time, and `set` and `with` tables.

use std::cmp::Ordering;

use crate::plan::diagnostic::Report;
use crate::plan::duration::{Duration, DurationFault};
use crate::plan::expr::{self, Condition, Done, Fault, Formula, Notes, Program, Site, Usage, Vocabulary};
use crate::plan::limits::check_name;
use crate::plan::model::{Emit, Passed, Span, Writes};
use crate::plan::source::{At, Text};
use crate::plan::syntax::draft::{Assignments, Effects, Time};
use crate::plan::syntax::toml_fields::{A_DURATION, offset_in_file};
use crate::plan::{Sense, SenseKind, did_you_mean, quoted};

pub(super) struct Expressions<'a> {
    pub vocabulary: Vocabulary<'a>,
    pub program: Program,
    pub notes: Notes<'a>,
    pub report: &'a mut Report,
    /// Where in the plan the next expression stands, such as `drive.fight`.
    pub place: String,
}

type Parse<'a, T> = fn(&'a Text, Usage, &Vocabulary<'a>, &mut Program, &mut Notes<'a>) -> Option<T>;

impl<'a> Expressions<'a> {
    pub fn condition(&mut self, key: &str, text: Option<&'a Text>, default: Condition) -> Condition {
        self.condition_with(key, text, Done::Forbidden).unwrap_or(default)
    }

    pub fn condition_with(&mut self, key: &str, text: Option<&'a Text>, done: Done) -> Option<Condition> {
        let condition = self.parse(expr::condition, key, text?, done, None);
        self.report_faults();
        condition
    }

    pub fn formula(&mut self, key: &str, text: Option<&'a Text>) -> Option<Formula> {
        let formula = self.parse(expr::formula, key, text?, Done::Forbidden, None);
        self.report_faults();
        formula
    }

    pub fn id(&mut self, key: &str, text: Option<&'a Text>) -> Option<Formula> {
        let formula = self.parse(expr::id, key, text?, Done::Forbidden, None);
        self.report_faults();
        formula
    }

    fn parse<T>(
        &mut self,
        parse: Parse<'a, T>,
        key: &str,
        text: &'a Text,
        done: Done,
        target: Option<&Sense>,
    ) -> Option<T> {
        if self.report.is_full() || self.notes.expanded_bytes > self.vocabulary.limits.bytes {
            return None;
        }
        let usage = Usage { site: &format!("{}.{key}", self.place), done, target, is_argument: false };
        parse(text, usage, &self.vocabulary, &mut self.program, &mut self.notes)
    }

    fn report_faults(&mut self) {
        for Fault { within, at, message } in self.notes.warnings.drain(..) {
            self.report.warning(offset_in_file(self.report, within, at), message);
        }
        for Fault { within, at, message } in self.notes.errors.drain(..) {
            self.report.error(offset_in_file(self.report, within, at), message);
        }
    }

    /// If the text is just a define's name, what that stands for.
    pub fn resolved(&mut self, mut text: &'a Text) -> &'a Text {
        for _ in 0..self.vocabulary.limits.nesting {
            let name = text.value.trim();
            let name = name.strip_prefix('`').and_then(|name| name.strip_suffix('`')).unwrap_or(name);
            let Some((name, defined)) = self.vocabulary.defines.get_key_value(name) else { break };
            self.notes.used_defines.insert(name);
            text = defined;
        }
        text
    }

    /// As `span`, for the keys in which a bare number of ticks has always been usual.
    pub fn span_or_ticks(&mut self, key: &str, time: Option<&'a Time>) -> Option<Span> {
        if let Some(Time::Fixed(fixed)) = time { Some(Span::Fixed(fixed.value)) } else { self.span(key, time) }
    }

    pub fn span(&mut self, key: &str, time: Option<&'a Time>) -> Option<Span> {
        let written = match time? {
            Time::Written(text) => text,
            Time::Fixed(At { value, at }) => {
                if let Duration::Ticks(ticks @ 1..) = value {
                    let message =
                        format!("this is {ticks} ticks, not seconds; write \"{ticks}s\" or \"{ticks} ticks\"");
                    self.report.warning(*at, message);
                }
                return Some(Span::Fixed(*value));
            }
        };
        self.report.needs_format_2 |= !Duration::is_format_1(&written.value);
        let text = self.resolved(written);
        let fault = match Duration::parse(&text.value) {
            Ok(duration) => return Some(Span::Fixed(duration)),
            Err(fault) => fault,
        };
        let cause = match text.value.split_once("..") {
            Some((low, high)) => match self.range(key, low, high) {
                Ok(range) => return Some(range),
                Err(cause) => cause.to_owned(),
            },
            None if text.value.trim().parse().is_ok_and(f64::is_finite) => DurationFault::NoUnit.to_string(),
            None => {
                self.report.needs_format_2 = true;
                let formula = self.parse(expr::formula, key, written, Done::Forbidden, None);
                let is_meant_as_fixed = text.value.trim().starts_with(|c: char| c.is_ascii_digit() || c == '.')
                    && !text.value.contains(['+', '*', '(']);
                if formula.is_some() || !is_meant_as_fixed {
                    self.report_faults();
                    return formula.inspect(|it| self.warn_if_negative(*it, written.at)).map(Span::Seconds);
                }
                self.notes.errors.clear();
                fault.to_string()
            }
        };
        self.report.error(written.at, format!("this must be {A_DURATION}: {cause}"));
        None
    }

    fn range(&self, key: &str, low: &str, high: &str) -> Result<Span, &'static str> {
        let (Ok(low), Ok(high)) = (Duration::parse(low), Duration::parse(high)) else {
            return Err("a range has a number and a unit at each end, such as \"2s..7s\"");
        };
        match low.compare(high) {
            None => Err("a range cannot mix ticks with other units"),
            Some(Ordering::Greater) => Err("a range has its lower end first"),
            Some(_) => Ok(Span::Between(low, high, Site::new(&format!("{}.{key}", self.place), 0))),
        }
    }

    fn warn_if_negative(&mut self, formula: Formula, at: usize) {
        if self.program.constant(formula).is_some_and(|seconds| seconds < 0.0) {
            self.report.warning(at, "this comes to less than 0, so it is 0; a range is written \"2s..7s\"");
        }
    }

    pub fn writes(&mut self, effects: &'a Effects) -> Writes {
        let mut writes = Writes::default();
        for (name, value) in &effects.set {
            let (Vocabulary { senses, sense_numbers, ids, id_numbers, .. }, key) =
                (&self.vocabulary, format!("set.{}", name.value));
            let memory = |declared: &[Sense], number: Option<&u16>| {
                number.copied().filter(|number| declared[usize::from(*number)].kind == SenseKind::Memory)
            };
            if let Some(number) = memory(senses, sense_numbers.get(&name.value)) {
                writes.numbers.extend(self.new_value(number, &key, value).map(|formula| (number, formula)));
            } else if let Some(number) = memory(ids, id_numbers.get(&name.value)) {
                writes.ids.extend(self.id(&key, Some(value)).map(|formula| (number, formula)));
            } else {
                self.not_memory(name);
            }
        }
        if let Some(name) = &effects.emit {
            self.check_name("message", name);
            writes.emit = Some(Emit { name: name.value.as_str().into(), arguments: self.arguments(&effects.with) });
        }
        writes
    }

    fn new_value(&mut self, memory: u16, key: &str, value: &'a Text) -> Option<Formula> {
        let target = &self.vocabulary.senses[usize::from(memory)];
        let named = [value, self.resolved(value)].map(|text| target.choices.iter().position(|it| *it == text.value));
        let formula = match named {
            [Some(index), _] | [_, Some(index)] => {
                Some(self.program.add_formula(vec![expr::Term::number(index as f32)]))
            }
            _ => self.parse(expr::formula, key, value, Done::Forbidden, Some(target)),
        };
        self.report_faults();
        formula
    }

    fn not_memory(&mut self, name: &Text) {
        let (all, shown) = (self.vocabulary.senses.iter().chain(self.vocabulary.ids), quoted(&name.value));
        let message = if self.vocabulary.has_sense(&name.value) {
            format!("only the game can set {shown}; a plan writes only what is declared under [memory]")
        } else {
            let memory = all.filter(|it| it.kind == SenseKind::Memory).map(|it| it.name.as_str());
            let hint = did_you_mean(&name.value, memory);
            format!("unknown memory {shown}{}", if hint.is_empty() { "; declare it under [memory]" } else { &hint })
        };
        self.report.error(name.at, message);
    }

    pub fn arguments(&mut self, with: &'a Assignments) -> Vec<Passed> {
        let mut arguments = Vec::new();
        for (name, value) in with {
            self.check_name("argument", name);
            let parsed = self.parse(expr::argument, &format!("with.{}", name.value), value, Done::Forbidden, None);
            self.report_faults();
            arguments.extend(parsed.map(|(kind, formula)| Passed { name: name.value.as_str().into(), kind, formula }));
        }
        arguments
    }

    fn check_name(&mut self, kind: &'static str, name: &Text) {
        if let Err(fault) = check_name(kind, &name.value, self.vocabulary.limits.name_bytes) {
            self.report.error(name.at, fault.to_string());
        }
    }
}
