//! What a word in an expression stands for: a keyword, a sense, a define or a named value.

use super::parser::{Cursor, Parsed, Parser, Spot, Value};
use super::program::{Condition, Site, Term};
use super::vocabulary::{Done, RESERVED};
use crate::plan::source::Text;
use crate::plan::{Sense, did_you_mean, quoted};

fn is_prose(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && !["and", "or"].contains(&word)
}

impl<'a> Parser<'_, 'a> {
    pub fn word(&mut self, word: &'a str) -> Parsed<'a> {
        let here = self.cursor.spot();
        self.notes.has_read_done |= word == "done";
        Ok(match (word, self.usage.done) {
            ("done" | "random", _) if self.is_in_sample => {
                self.note(here, |_| format!("`since` and `held` cannot contain `{word}`"))
            }
            ("true", _) | ("done", Done::Is(true)) => Value::Truth(Condition::ALWAYS),
            ("false", _) | ("done", Done::Is(false)) => Value::Truth(Condition::NEVER),
            ("done", Done::Forbidden) => self.note(here, |_| {
                "`done` can be used only in a drive's `until`; for a sense of that name, put it in backticks".to_owned()
            }),
            ("inf", _) if !self.is_declared(word) => Value::Formula(vec![Term::number(f32::INFINITY)]),
            ("random", _) => {
                if self.is_declared(word) {
                    self.warn(here, "this `random` is a draw; for your own of that name, use backticks".to_owned());
                }
                self.notes.needs_format_2 = true;
                self.randoms += 1;
                Value::Formula(vec![Term::Random(Site::new(self.usage.site, self.randoms - 1))])
            }
            _ if RESERVED.contains(&word) => self.note(here, |parser| {
                let timers = if parser.is_declared(word) { "" } else { ", and to measure time, use `since` or `held`" };
                format!("`{word}` is a reserved word; for a sense of that name, put it in backticks{timers}")
            }),
            _ => self.name(word)?,
        })
    }

    fn is_declared(&self, name: &str) -> bool {
        self.vocabulary.has_sense(name) || self.vocabulary.defines.contains_key(name)
    }

    pub fn name(&mut self, name: &'a str) -> Parsed<'a> {
        if let Some(number) = self.vocabulary.sense_numbers.get(name) {
            // Such a name once needed backticks.
            self.notes.needs_format_2 |= name.contains('.') && self.cursor.written() == name;
            return Ok(Value::Formula(vec![Term::Sense(*number)]));
        }
        if let Some(number) = self.vocabulary.id_numbers.get(name) {
            return Ok(Value::Id(vec![Term::Id(*number)], self.cursor.spot()));
        }
        match self.vocabulary.defines.get(name) {
            Some(text) => self.expand(name, text),
            None => Ok(self.note(self.cursor.spot(), |it| format!("unknown sense {}{}", quoted(name), it.hint(name)))),
        }
    }

    /// Reads a define's text in place of its name.
    fn expand(&mut self, name: &'a str, text: &'a Text) -> Parsed<'a> {
        if self.expanding.contains(&name) {
            return Err(self.cursor.fault(format!("{} is defined in terms of itself", quoted(name))));
        }
        self.notes.used_defines.insert(name);
        self.notes.expanded_bytes += text.value.len();
        let limit = self.vocabulary.limits.bytes;
        if self.notes.expanded_bytes > limit {
            let message = format!("the defines stand for more text than the limit of {limit} bytes (max_plan_bytes)");
            return Err(self.cursor.fault(message));
        }
        self.expanding.push(name);
        let outer = std::mem::replace(&mut self.cursor, Cursor::before(text));
        let value = self.nested(Self::whole);
        self.cursor = outer;
        self.expanding.pop();
        value
    }

    fn hint(&self, name: &str) -> String {
        let senses = self.vocabulary.senses.iter().chain(self.vocabulary.ids);
        let rest = &self.cursor.text.value[self.cursor.start..];
        let is_longer = |sense: &&Sense| sense.name.len() > name.len() && rest.starts_with(&sense.name);
        if let Some(sense) = senses.clone().find(is_longer) {
            return format!("; write the name {} in backticks", sense.name);
        }
        if senses.clone().flat_map(|sense| &sense.choices).any(|choice| choice == name) {
            return format!("; did you mean the value '{name}', in quotes?");
        }
        if ["none", "null", "nil", "nobody"].contains(&&*name.to_lowercase()) && !self.vocabulary.ids.is_empty() {
            return "; an id that names nobody is 0".to_owned();
        }
        if let Some((before, after)) = name.split_once('.') {
            let fields = senses.clone().filter(|sense| sense.name.split_once('.').is_some_and(|it| it.0 == before));
            let fields = Vec::from_iter(fields.take(8).map(|field| quoted(&field.name)));
            if !fields.is_empty() {
                return format!("; that event has {}", fields.join(", "));
            } else if self.is_declared(after) {
                return format!("; did you mean {}?", quoted(after));
            }
        }
        if self.usage.is_argument && self.cursor.start == 0 && rest.split(' ').nth(1).is_some_and(is_prose) {
            return "; to pass text, put all of it in inner quotes, as in \"'Halt, thief!'\"".to_owned();
        }
        let mut defines: Vec<&str> = self.vocabulary.defines.keys().copied().take(1024).collect();
        defines.sort_unstable();
        let values = self.usage.target.into_iter().flat_map(|target| &target.choices).map(String::as_str);
        let known = senses.map(|sense| sense.name.as_str()).chain(defines).chain(values);
        let hint = did_you_mean(name, known.chain(["true", "false", "not", "done", "random"]));
        match hint.is_empty() {
            true if self.usage.is_argument => format!("; to pass it as text, write \"'{name}'\""),
            true => "; declare it under [senses], [memory], [events] or [define]".to_owned(),
            false => hint,
        }
    }

    /// Turns a quoted name into its index among the values of the sense that it is compared with.
    pub fn resolve_name(&mut self, value: Value<'a>, other: &Value) -> Value<'a> {
        let Value::Named(name, at) = value else { return value };
        match other {
            Value::Faulty => Value::Faulty,
            Value::Formula(terms) => match terms[..] {
                [Term::Sense(number)] => self.value_of(&self.vocabulary.senses[usize::from(number)], name, at),
                _ => value,
            },
            _ => value,
        }
    }

    /// As `formula`, for a value that a `set` may write, which can be one of its target's names.
    pub fn result(&mut self, value: Value<'a>) -> Vec<Term> {
        let value = match (value, self.usage.target.filter(|_| !self.is_in_sample)) {
            (Value::Named(name, at), Some(target)) => self.value_of(target, name, at),
            (value, _) => value,
        };
        self.formula(value)
    }

    fn value_of(&mut self, sense: &Sense, name: &str, at: Spot<'a>) -> Value<'a> {
        match sense.choices.iter().position(|choice| choice == name) {
            Some(index) => Value::Formula(vec![Term::number(index as f32)]),
            None if sense.choices.is_empty() => {
                self.note(at, |_| format!("the sense {} has no named values", quoted(&sense.name)))
            }
            None => self.note(at, |_| {
                let hint = did_you_mean(name, sense.choices.iter().map(String::as_str));
                format!("the sense {} has no value {}{hint}", quoted(&sense.name), quoted(name))
            }),
        }
    }
}
