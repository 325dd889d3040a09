//! Compiles one condition by recursive descent. Only nesting recurses, and that is limited.

use foldhash::HashMap;

use super::lexer::{Fault, Token, token_at};
use super::program::{Comparison, Condition, Operator, Program, Term, Test};
use crate::plan::wording::lost_precision;
use crate::plan::{Sense, did_you_mean, quoted};

/// More than this in one condition is noise.
const MOST_FAULTS: usize = 20;
pub(in crate::plan) const RESERVED: &[&str] = &["tick", "time", "elapsed", "random"];

/// What the word `done` means in this condition.
#[derive(Clone, Copy)]
pub(in crate::plan) enum Done {
    Is(bool),
    Forbidden(&'static str),
}

pub(in crate::plan) struct Scope<'a> {
    pub senses: &'a [Sense],
    pub sense_numbers: &'a HashMap<String, u16>,
    pub done: Done,
    pub max_nesting: usize,
}

enum Value<'a> {
    Truth(Condition),
    Formula(Vec<Term>),
    /// A quoted name and its offset. What it stands for depends on the sense that it meets.
    Named(&'a str, usize),
    /// Already reported.
    Faulty,
}

struct Parser<'a> {
    text: &'a str,
    scope: &'a Scope<'a>,
    program: &'a mut Program,
    token: Token<'a>,
    start: usize,
    end: usize,
    depth: usize,
    /// Mistakes that the parser can read on from.
    faults: Vec<Fault>,
    warnings: &'a mut Vec<Fault>,
}

/// Adds to `warnings` what is allowed, but is unlikely to be meant.
pub(in crate::plan) fn parse(
    text: &str,
    scope: &Scope,
    program: &mut Program,
    warnings: &mut Vec<Fault>,
) -> Result<Condition, Vec<Fault>> {
    let mut parser =
        Parser { text, scope, program, token: Token::End, start: 0, end: 0, depth: 0, faults: Vec::new(), warnings };
    match parser.whole() {
        Ok(condition) if parser.faults.is_empty() => return Ok(condition),
        Ok(_) => {}
        Err(fault) => parser.faults.push(fault),
    }
    Err(parser.faults)
}

impl<'a> Parser<'a> {
    fn whole(&mut self) -> Result<Condition, Fault> {
        self.advance()?;
        let value = self.or()?;
        if self.token != Token::End {
            let hint = did_you_mean(&self.text[self.start..self.end], ["and", "or"]);
            return Err(self.unexpected("`and`, `or`, an operator or the end", &hint));
        }
        Ok(self.truth(value))
    }

    fn advance(&mut self) -> Result<(), Fault> {
        (self.token, self.start, self.end) = token_at(self.text, self.end)?;
        Ok(())
    }

    fn unexpected(&self, expected: &str, hint: &str) -> Fault {
        let found = match self.token {
            Token::End => "the condition ends".to_owned(),
            _ => format!("found {}", quoted(&self.text[self.start..self.end])),
        };
        Fault { at: self.start, message: format!("expected {expected}, but {found}{hint}") }
    }

    fn note(&mut self, at: usize, message: impl FnOnce(&Self) -> String) -> Value<'a> {
        if self.faults.len() < MOST_FAULTS {
            self.faults.push(Fault { at, message: message(self) });
        }
        Value::Faulty
    }

    fn warn(&mut self, at: usize, message: String) {
        if self.warnings.len() < MOST_FAULTS {
            self.warnings.push(Fault { at, message });
        }
    }

    /// For one side of an `and` or an `or`.
    fn warn_of_bare_number(&mut self, side: &Value, at: usize) {
        if let Value::Formula(terms) = side
            && let [Term::Number(bits)] = terms[..]
        {
            let always = if f32::from_bits(bits) == 0.0 { "never" } else { "always" };
            self.warn(
                at,
                format!("a number on its own {always} holds; repeat the comparison, as in `x == 1 or x == 2`"),
            );
        }
    }

    /// Steps over the current token, and parses what it opens.
    fn nested(&mut self, inner: fn(&mut Self) -> Result<Value<'a>, Fault>) -> Result<Value<'a>, Fault> {
        let limit = self.scope.max_nesting;
        if self.depth == limit {
            let message = format!("the condition is nested deeper than the limit of {limit} (max_plan_nesting)");
            return Err(Fault { at: self.start, message });
        }
        self.advance()?;
        self.depth += 1;
        let value = inner(self);
        self.depth -= 1;
        value
    }

    fn or(&mut self) -> Result<Value<'a>, Fault> {
        self.logic(Token::Or, Test::Or, Self::and)
    }

    fn and(&mut self) -> Result<Value<'a>, Fault> {
        self.logic(Token::And, Test::And, Self::not)
    }

    fn logic(
        &mut self,
        word: Token,
        join: fn(Condition, Condition) -> Test,
        operand: fn(&mut Self) -> Result<Value<'a>, Fault>,
    ) -> Result<Value<'a>, Fault> {
        let left_at = self.start;
        let mut left = operand(self)?;
        while self.token == word {
            self.advance()?;
            let right_at = self.start;
            let right = operand(self)?;
            self.warn_of_bare_number(&left, left_at);
            self.warn_of_bare_number(&right, right_at);
            let test = join(self.truth(left), self.truth(right));
            left = Value::Truth(self.program.add(test));
        }
        Ok(left)
    }

    fn not(&mut self) -> Result<Value<'a>, Fault> {
        if self.token != Token::Not {
            return self.comparison();
        }
        let operand = self.nested(Self::not)?;
        let test = Test::Not(self.truth(operand));
        Ok(Value::Truth(self.program.add(test)))
    }

    fn comparison(&mut self) -> Result<Value<'a>, Fault> {
        let left = self.sum()?;
        let Token::Compare(comparison) = self.token else { return Ok(left) };
        self.advance()?;
        let right = self.sum()?;
        if let Token::Compare(_) = self.token {
            let message = "comparisons do not chain; write `a < b and b < c`".to_owned();
            return Err(Fault { at: self.start, message });
        }
        let left = self.resolve_name(left, &right);
        let right = self.resolve_name(right, &left);
        let test = Test::Compare(self.formula(left), comparison, self.formula(right));
        Ok(Value::Truth(self.program.add(test)))
    }

    fn sum(&mut self) -> Result<Value<'a>, Fault> {
        self.arithmetic([Operator::Add, Operator::Subtract], Self::product)
    }

    fn product(&mut self) -> Result<Value<'a>, Fault> {
        self.arithmetic([Operator::Multiply, Operator::Divide], Self::negation)
    }

    fn arithmetic(
        &mut self,
        operators: [Operator; 2],
        operand: fn(&mut Self) -> Result<Value<'a>, Fault>,
    ) -> Result<Value<'a>, Fault> {
        let mut left = operand(self)?;
        while let Token::Apply(operator) = self.token
            && operators.contains(&operator)
        {
            self.advance()?;
            let right = operand(self)?;
            let (mut terms, right) = (self.formula(left), self.formula(right));
            if let ([Term::Number(a)], [Term::Number(b)]) = (&terms[..], &right[..]) {
                terms = vec![Term::number(operator.apply(f32::from_bits(*a), f32::from_bits(*b)))];
            } else {
                terms.extend(right);
                terms.push(Term::Apply(operator));
            }
            left = Value::Formula(terms);
        }
        Ok(left)
    }

    fn negation(&mut self) -> Result<Value<'a>, Fault> {
        if self.token != Token::Apply(Operator::Subtract) {
            return self.atom();
        }
        let operand = self.nested(Self::negation)?;
        let mut terms = self.formula(operand);
        match terms[..] {
            [Term::Number(bits)] => terms[0] = Term::number(-f32::from_bits(bits)),
            _ => terms.push(Term::Negate),
        }
        Ok(Value::Formula(terms))
    }

    fn atom(&mut self) -> Result<Value<'a>, Fault> {
        let value = match self.token {
            Token::Number(number) => {
                if let Some(warning) = self.text[self.start..self.end].parse().ok().and_then(lost_precision) {
                    self.warn(self.start, warning);
                }
                Value::Formula(vec![Term::number(number)])
            }
            Token::Value(name) => Value::Named(name, self.start),
            Token::Name(name) => self.sense(name),
            Token::Word(word) => self.word(word),
            Token::Open => {
                let inner = self.nested(Self::or)?;
                if self.token != Token::Close {
                    return Err(self.unexpected("`)`", ""));
                }
                inner
            }
            _ => return Err(self.unexpected("a sense, a number or `(`", "")),
        };
        self.advance()?;
        Ok(value)
    }

    fn word(&mut self, word: &'a str) -> Value<'a> {
        match (word, self.scope.done) {
            ("true", _) | ("done", Done::Is(true)) => Value::Truth(Condition::ALWAYS),
            ("false", _) | ("done", Done::Is(false)) => Value::Truth(Condition::NEVER),
            ("done", Done::Forbidden(why)) => self.note(self.start, |_| why.to_owned()),
            ("inf", _) if !self.scope.sense_numbers.contains_key(word) => {
                Value::Formula(vec![Term::number(f32::INFINITY)])
            }
            _ if RESERVED.contains(&word) => self.note(self.start, |_| {
                format!("`{word}` is a reserved word; for a sense of that name, put it in backticks")
            }),
            _ => self.sense(word),
        }
    }

    fn sense(&mut self, name: &'a str) -> Value<'a> {
        match self.scope.sense_numbers.get(name) {
            Some(number) => Value::Formula(vec![Term::Sense(*number)]),
            None => {
                self.note(self.start, |parser| format!("unknown sense {}{}", quoted(name), parser.sense_hint(name)))
            }
        }
    }

    fn sense_hint(&self, name: &str) -> String {
        let senses = self.scope.senses;
        let rest = &self.text[self.start..];
        if let Some(sense) = senses.iter().find(|sense| sense.name.len() > name.len() && rest.starts_with(&sense.name))
        {
            return format!("; write the name {} in backticks", sense.name);
        }
        if senses.iter().flat_map(|sense| &sense.choices).any(|choice| choice == name) {
            return format!("; did you mean the value '{name}', in quotes?");
        }
        let hint =
            did_you_mean(name, senses.iter().map(|sense| sense.name.as_str()).chain(["true", "false", "not", "done"]));
        if hint.is_empty() { "; declare it under [senses]".to_owned() } else { hint }
    }

    /// Turns a quoted name into its index among the values of the sense that it is compared with.
    fn resolve_name(&mut self, value: Value<'a>, other: &Value) -> Value<'a> {
        let Value::Named(name, at) = value else { return value };
        let sense = match other {
            Value::Faulty => return Value::Faulty,
            Value::Formula(terms) => match terms[..] {
                [Term::Sense(number)] => &self.scope.senses[usize::from(number)],
                _ => return value,
            },
            _ => return value,
        };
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

    fn formula(&mut self, value: Value<'a>) -> Vec<Term> {
        match value {
            Value::Formula(terms) => terms,
            Value::Truth(Condition::NEVER) | Value::Faulty => vec![Term::number(0.0)],
            Value::Truth(Condition::ALWAYS) => vec![Term::number(1.0)],
            Value::Truth(condition) => vec![Term::Truth(condition)],
            Value::Named(name, at) => {
                self.note(at, |_| {
                    format!("the value {} must be compared with its sense, as in weapon == 'club'", quoted(name))
                });
                vec![Term::number(0.0)]
            }
        }
    }

    fn truth(&mut self, value: Value<'a>) -> Condition {
        match value {
            Value::Truth(condition) => condition,
            number => {
                let test = Test::Compare(self.formula(number), Comparison::NotEqual, vec![Term::number(0.0)]);
                self.program.add(test)
            }
        }
    }
}
