//! The functions that an expression may call.

use super::lexer::Token;
use super::parser::{Parsed, Parser, Value};
use super::program::{Operator, Sample, SampleKind, Term, Test};
use super::vocabulary::Fault;
use crate::plan::{did_you_mean, quoted};

/// Each function, and how it is written.
const FUNCTIONS: [(&str, &str); 7] = [
    ("min", "min(a, b)"),
    ("max", "max(a, b)"),
    ("abs", "abs(x)"),
    ("if", "if(condition, a, b)"),
    ("since", "since(condition)"),
    ("held", "held(condition)"),
    ("doing", "doing('name')"),
];

impl<'a> Parser<'_, 'a> {
    /// From the function's name to its `)`, at which it leaves the cursor.
    pub fn call(&mut self, name: &'a str) -> Parsed<'a> {
        let at_name = self.cursor;
        let Some((_, form)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            return Err(at_name.fault(format!("there is no function {}{}", quoted(name), self.function_hint(name))));
        };
        self.notes.needs_format_2 = true;
        self.advance()?;
        let first = self.cursor.end;
        if name == "doing" {
            return self.doing().ok_or_else(|| at_name.fault(format!("write it as {form}, with the name in quotes")));
        }
        let was_in_sample = self.is_in_sample;
        self.is_in_sample |= matches!(name, "since" | "held");
        let mut arguments = self.nested(Self::arguments)?.into_iter();
        self.is_in_sample = was_in_sample;

        let terms = match (name, std::array::from_fn(|_| arguments.next())) {
            ("min" | "max", [Some(a), Some(b), None, None]) => {
                let operator = if name == "min" { Operator::Min } else { Operator::Max };
                [self.formula(a), self.formula(b), vec![Term::Apply(operator)]].concat()
            }
            ("abs", [Some(x), None, None, None]) => [self.formula(x), vec![Term::Abs]].concat(),
            ("if", [Some(condition), Some(a), Some(b), None]) => {
                return Ok(self.choose(condition, [a, b], at_name.spot()));
            }
            ("since" | "held", [Some(condition), None, None, None]) => {
                let kind = if name == "since" { SampleKind::Since } else { SampleKind::Held };
                let text = format!("{name}({})", at_name.text.value[first..self.cursor.start].trim());
                let sample = Sample { kind, of: self.truth(condition), text };
                vec![Term::Sample(self.program.add_sample(sample))]
            }
            _ => return Err(at_name.fault(format!("`{name}` has the wrong number of arguments; write it as {form}"))),
        };
        Ok(Value::Formula(terms))
    }

    fn arguments(&mut self) -> Result<Vec<Value<'a>>, Fault<'a>> {
        let mut arguments = vec![(self.expression)(self)?];
        while self.cursor.token == Token::Comma {
            self.advance()?;
            arguments.push((self.expression)(self)?);
        }
        if self.cursor.token == Token::Close { Ok(arguments) } else { Err(self.unexpected("`,` or `)`")) }
    }

    /// The name is checked once the plan's drives and actions are known.
    fn doing(&mut self) -> Option<Value<'a>> {
        self.advance().ok()?;
        let Token::Value(name) = self.cursor.token else { return None };
        let id = self.program.add_doing(name);
        if id.index() == self.notes.doing.len() {
            self.notes.doing.push(self.cursor.spot());
        }
        self.advance().ok()?;
        (self.cursor.token == Token::Close).then(|| Value::Truth(self.program.add(Test::Doing(id))))
    }

    fn function_hint(&self, name: &str) -> String {
        let last_word = name.rsplit('.').next().unwrap_or(name).to_lowercase();
        let hint = did_you_mean(&last_word, FUNCTIONS.map(|(name, _)| name));
        if name.to_lowercase().starts_with("rand") || last_word == "chance" {
            "; `random` is a number from 0 up to 1, as in `random < 0.3`".to_owned()
        } else if self.vocabulary.has_sense(name) {
            "; a sense takes no parentheses".to_owned()
        } else if last_word == "clamp" {
            "; write min(max(x, lowest), highest)".to_owned()
        } else if hint.is_empty() {
            format!("; the functions are {}", FUNCTIONS.map(|(name, _)| name).join(", "))
        } else {
            hint
        }
    }
}
