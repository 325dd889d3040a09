//! The reading of one expression: how far it has come, its mistakes, and the kinds of value that its parts have.

use super::lexer::{Token, token_at};
use super::pieces::{Piece, Readable};
use super::program::{Condition, Program, Term};
use super::vocabulary::{Done, Fault, Notes, Usage, Vocabulary};
use crate::plan::duration::Duration;
use crate::plan::source::Text;
use crate::plan::{did_you_mean, quoted};

/// More than this in one expression is noise.
const MOST_FAULTS: usize = 20;

pub(super) enum Value<'a> {
    Truth(Condition),
    Formula(Vec<Term>),
    /// Each of these two with where it is written.
    Id(Vec<Term>, Spot<'a>),
    Text(Vec<Term>, Spot<'a>),
    /// A quoted name, and where it is written. What it stands for depends on the sense that it meets.
    Named(&'a str, Spot<'a>),
    /// Already reported.
    Faulty,
}

/// A text, and a byte offset into it.
pub(super) type Spot<'a> = (&'a Text, usize);
pub(super) type Parsed<'a> = Result<Value<'a>, Fault<'a>>;

/// How far the reading of one text has come.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a Text,
    pub token: Token<'a>,
    pub start: usize,
    pub end: usize,
}

/// Where a piece begins.
#[derive(Clone, Copy)]
pub(super) struct Mark<'a> {
    text: &'a Text,
    start: usize,
    first_part: usize,
}

pub(super) struct Parser<'p, 'a> {
    pub vocabulary: &'p Vocabulary<'a>,
    pub usage: Usage<'p>,
    pub program: &'p mut Program,
    pub notes: &'p mut Notes<'a>,
    pub cursor: Cursor<'a>,
    pub depth: usize,
    /// The defines that are being read, outermost first.
    pub expanding: Vec<&'a str>,
    pub randoms: usize,
    pub is_in_sample: bool,
    /// The grammar's outermost rule, for a function's arguments and a define's text.
    pub expression: fn(&mut Self) -> Parsed<'a>,
}

impl<'a> Cursor<'a> {
    pub fn before(text: &'a Text) -> Cursor<'a> {
        Cursor { text, token: Token::End, start: 0, end: 0 }
    }

    pub fn spot(&self) -> Spot<'a> {
        (self.text, self.start)
    }

    /// The token as it is written.
    pub fn written(&self) -> &'a str {
        &self.text.value[self.start..self.end]
    }

    /// The text after the token.
    pub fn rest(&self) -> &'a str {
        &self.text.value[self.end..]
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault<'a> {
        Fault { within: self.text, at: self.start, message: message.into() }
    }
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(
        text: &'a Text,
        usage: Usage<'p>,
        vocabulary: &'p Vocabulary<'a>,
        program: &'p mut Program,
        notes: &'p mut Notes<'a>,
        expression: fn(&mut Self) -> Parsed<'a>,
    ) -> Self {
        let (cursor, expanding) = (Cursor::before(text), Vec::new());
        Parser {
            vocabulary,
            usage,
            program,
            notes,
            cursor,
            depth: 0,
            expanding,
            randoms: 0,
            is_in_sample: false,
            expression,
        }
    }

    pub fn finish<T>(mut self, convert: impl FnOnce(&mut Self, Value<'a>) -> T) -> Option<T> {
        let (Mark { text, first_part, .. }, is_done) = (self.mark(), matches!(self.usage.done, Done::Is(true)));
        let whole = self.advance().and_then(|()| self.whole());
        if let Some(pieces) = &mut self.notes.pieces {
            pieces.expressions.insert((text.at, text.value.clone(), is_done), first_part..pieces.all.len());
        }
        let converted = whole.map_err(|fault| self.notes.errors.push(fault)).ok().map(|it| convert(&mut self, it));
        converted.filter(|_| self.notes.errors.is_empty())
    }

    pub fn mark(&self) -> Mark<'a> {
        let first_part = self.notes.pieces.as_ref().map_or(0, |pieces| pieces.all.len());
        Mark { text: self.cursor.text, start: self.cursor.start, first_part }
    }

    /// Records all from the mark to the cursor as a piece, if pieces are wanted. Returns its value.
    pub fn piece(&mut self, Mark { text, start, first_part }: Mark, value: Value<'a>, is_logic: bool) -> Value<'a> {
        let Some(pieces) = &mut self.notes.pieces else { return value };
        let readable = match &value {
            Value::Truth(condition) => Readable::Truth(*condition),
            Value::Formula(terms) => Readable::Number(self.program.add_formula(terms.clone())),
            Value::Id(terms, _) => Readable::Id(self.program.add_formula(terms.clone())),
            Value::Text(..) | Value::Named(..) | Value::Faulty => return value,
        };
        let text = text.value[start..self.cursor.start].trim_end().to_owned();
        pieces.add(Piece { text, depth: 0, is_logic, value: readable }, first_part);
        value
    }

    /// All that is left of the cursor's text.
    pub fn whole(&mut self) -> Parsed<'a> {
        let value = (self.expression)(self)?;
        if self.cursor.token != Token::End {
            return Err(self.unexpected("`and`, `or`, an operator or the end"));
        }
        Ok(value)
    }

    pub fn advance(&mut self) -> Result<(), Fault<'a>> {
        let text = self.cursor.text;
        let (token, start, end) = token_at(&text.value, self.cursor.end).map_err(|(bad, at)| Fault {
            within: text,
            at,
            message: bad.to_string(),
        })?;
        self.cursor = Cursor { text, token, start, end };
        Ok(())
    }

    pub fn unexpected(&self, expected: &str) -> Fault<'a> {
        let (cursor, is_digit) = (&self.cursor, |c: char| c.is_ascii_digit());
        let (word, follows_a_number) =
            (cursor.written(), cursor.text.value[..cursor.start].trim_end().ends_with(is_digit));
        cursor.fault(match cursor.token {
            Token::End => format!("expected {expected}, but the condition ends"),
            Token::Comma if follows_a_number && cursor.rest().starts_with(is_digit) => {
                "a number cannot hold a comma; write decimals as 1.5, and thousands as 1500".to_owned()
            }
            Token::Word(_) if follows_a_number && Duration::parse(&format!("1{word}")).is_ok() => {
                "a unit follows its number at once, and is ms, s, min or h, as in 8s".to_owned()
            }
            _ => format!("expected {expected}, but found {}{}", quoted(word), did_you_mean(word, ["and", "or"])),
        })
    }

    /// For a mistake that the parser can read on from.
    pub fn note(&mut self, (within, at): Spot<'a>, message: impl FnOnce(&Self) -> String) -> Value<'a> {
        if self.notes.errors.len() < MOST_FAULTS {
            let message = message(self);
            self.notes.errors.push(Fault { within, at, message });
        }
        Value::Faulty
    }

    pub fn warn(&mut self, (within, at): Spot<'a>, message: String) {
        if self.notes.warnings.len() < MOST_FAULTS {
            self.notes.warnings.push(Fault { within, at, message });
        }
    }

    /// Steps over the current token, and parses what it opens.
    pub fn nested<T>(&mut self, inner: fn(&mut Self) -> Result<T, Fault<'a>>) -> Result<T, Fault<'a>> {
        let limit = self.vocabulary.limits.nesting;
        if self.depth == limit {
            let message = format!("the condition is nested deeper than the limit of {limit} (max_plan_nesting)");
            return Err(self.cursor.fault(message));
        }
        self.advance()?;
        self.depth += 1;
        let value = inner(self);
        self.depth -= 1;
        value
    }

    pub fn formula(&mut self, value: Value<'a>) -> Vec<Term> {
        match value {
            Value::Formula(terms) => terms,
            Value::Truth(Condition::NEVER) | Value::Faulty => vec![Term::number(0.0)],
            Value::Truth(Condition::ALWAYS) => vec![Term::number(1.0)],
            Value::Truth(condition) => vec![Term::Truth(condition)],
            Value::Named(name, at) => self.no_number(
                at,
                &format!("the value {} must be compared with its sense, as in weapon == 'club'", quoted(name)),
            ),
            Value::Id(_, at) => self.no_number(
                at,
                "an id is not a number; it can be tested, compared with `==` or `!=`, chosen by `if`, set and passed on",
            ),
            Value::Text(_, at) => self.no_number(at, "a text can only be passed on, or chosen by `if`"),
        }
    }

    fn no_number(&mut self, at: Spot<'a>, message: &str) -> Vec<Term> {
        self.note(at, |_| message.to_owned());
        vec![Term::number(0.0)]
    }
}
