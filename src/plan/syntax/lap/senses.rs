//! A .lap file's triggers, goals and checks as conditions, and the senses that they imply.

use foldhash::HashMap;

use super::forms::{Fault, Read, name, number, refuse_arguments};
use super::lists::{Kind, Node};
use crate::plan::SenseKind;
use crate::plan::expr::RESERVED;
use crate::plan::quoted;
use crate::plan::source::{At, Text};
use crate::plan::syntax::draft::SenseDraft;

#[derive(Default)]
pub(super) struct Senses {
    /// In the order that they first appear.
    pub drafts: Vec<SenseDraft>,
    numbers: HashMap<String, usize>,
    values: foldhash::HashSet<(usize, String)>,
}

fn constant(name: &str) -> Option<bool> {
    [("succeed", true), ("fail", false)]
        .into_iter()
        .find(|(word, _)| name.eq_ignore_ascii_case(word))
        .map(|(_, holds)| holds)
}

fn predicate(node: &Node) -> Option<&'static str> {
    let spellings = [
        ("==", "=="),
        ("=", "=="),
        ("eq", "=="),
        ("nil", "=="),
        ("!=", "!="),
        ("not", "!="),
        ("!", "!="),
        ("<", "<"),
        ("lt", "<"),
        (">", ">"),
        ("gt", ">"),
        ("<=", "<="),
        (">=", ">="),
    ];
    spellings.into_iter().find(|(word, _)| node.is(word)).map(|(_, operator)| operator)
}

impl Senses {
    pub fn knows(&self, name: &str) -> bool {
        self.numbers.contains_key(name) || constant(name).is_some()
    }

    /// What follows `goal` or `trigger`. With no senses in it there is no condition.
    pub fn all_of(&mut self, at: usize, rest: &[Node]) -> Read<Option<Text>> {
        let senses = match rest {
            [] => &[],
            [only] if only.is("nil") => &[],
            [only] => only
                .list()
                .ok_or_else(|| Fault::at(only, "expected a list of senses, such as ((hungry) (energy 10 <))"))?,
            [_, extra, ..] => return Err(Fault::at(extra, "expected `)`: the senses go in one list")),
        };
        refuse_arguments(senses)?;
        let written =
            senses.iter().filter(|sense| !sense.is("nil") && sense.list().is_none_or(|items| !items.is_empty()));
        let conditions = written.map(|sense| self.condition(sense)).collect::<Read<Vec<_>>>()?;
        Ok((!conditions.is_empty()).then(|| At { value: conditions.join(" and "), at }))
    }

    pub fn condition(&mut self, sense: &Node) -> Read<String> {
        let parts = sense.list().unwrap_or(std::slice::from_ref(sense));
        refuse_arguments(parts)?;
        let sense_name = name(parts.first().unwrap_or(sense), "a sense")?;
        let subject = self.subject(&sense_name);
        let (value, operator) = match parts {
            [_, value] => (value, "=="),
            [_, value, written] => (
                value,
                predicate(written).ok_or_else(|| Fault::at(written, "expected a predicate: == = != < > <= or >="))?,
            ),
            [_, _, _, extra, ..] => {
                return Err(Fault::at(extra, "expected `)`: a sense is (name [value [predicate]])"));
            }
            _ => return Ok(subject),
        };
        Ok(format!("{subject} {operator} {}", self.value(&sense_name, value)?))
    }

    fn subject(&mut self, name: &Text) -> String {
        if let Some(holds) = constant(&name.value) {
            return holds.to_string();
        }
        self.numbers.entry(name.value.clone()).or_insert_with(|| {
            self.drafts.push(SenseDraft {
                is_boolean: false,
                name: name.clone(),
                start: 0.0,
                choices: Vec::new(),
                kind: SenseKind::Sense,
            });
            self.drafts.len() - 1
        });
        let word = name.value.as_str();
        let is_plain = !word.starts_with(|c: char| c.is_ascii_digit())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_keyword =
            RESERVED.contains(&word) || ["and", "or", "not", "true", "false", "done", "inf"].contains(&word);
        if is_plain && !is_keyword { word.to_owned() } else { format!("`{word}`") }
    }

    fn value(&mut self, sense: &Text, node: &Node) -> Read<String> {
        let (Kind::Word(written) | Kind::Text(written)) = node.kind else {
            return Err(Fault::at(node, "expected a value"));
        };
        let symbol = written.trim_matches('\'');
        match symbol.to_ascii_lowercase().as_str() {
            "true" => return Ok("true".to_owned()),
            "false" | "nil" => return Ok("false".to_owned()),
            _ => {}
        }
        if let Some(number) = number(symbol) {
            return Ok(number.to_string());
        }
        let is_symbol = !symbol.is_empty() && symbol.chars().all(|c| c.is_alphanumeric() || "_-. ".contains(c));
        let number = self.numbers.get(&sense.value).filter(|_| is_symbol);
        let number = *number.ok_or_else(|| {
            Fault::at(node, format!("{} is not a value here; a sense is (name value predicate)", quoted(written)))
        })?;
        for choice in ["nil", symbol] {
            if self.values.insert((number, choice.to_owned())) {
                self.drafts[number].choices.push(At { value: choice.to_owned(), at: node.at });
            }
        }
        Ok(format!("'{symbol}'"))
    }
}
