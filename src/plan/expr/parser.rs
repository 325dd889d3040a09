//! Compiles one expression by recursive descent. Only nesting recurses, and that is limited.

use super::lexer::{Token, token_at};
use super::program::{Comparison, Condition, Formula, Operator, Program, Term, Test};
use super::vocabulary::{Fault, Notes, Usage, Vocabulary};
use crate::plan::duration::Duration;
use crate::plan::source::Text;
use crate::plan::wording::lost_precision;
use crate::plan::{did_you_mean, quoted};

/// More than this in one expression is noise.
const MOST_FAULTS: usize = 20;

pub(super) enum Value<'a> {
    Truth(Condition),
    Formula(Vec<Term>),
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
}

/// `None` if it has mistakes, which are added to `notes`.
pub(in crate::plan) fn condition<'a>(
    text: &'a Text,
    usage: Usage,
    vocabulary: &Vocabulary<'a>,
    program: &mut Program,
    notes: &mut Notes<'a>,
) -> Option<Condition> {
    Parser::new(text, usage, vocabulary, program, notes).finish(Parser::truth)
}

/// As [`condition`], for an expression that gives a number.
pub(in crate::plan) fn formula<'a>(
    text: &'a Text,
    usage: Usage,
    vocabulary: &Vocabulary<'a>,
    program: &mut Program,
    notes: &mut Notes<'a>,
) -> Option<Formula> {
    Parser::new(text, usage, vocabulary, program, notes).finish(|parser, value| {
        let terms = parser.result(value);
        parser.program.add_formula(terms)
    })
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
    fn new(
        text: &'a Text,
        usage: Usage<'p>,
        vocabulary: &'p Vocabulary<'a>,
        program: &'p mut Program,
        notes: &'p mut Notes<'a>,
    ) -> Self {
        let (cursor, expanding) = (Cursor::before(text), Vec::new());
        Parser { vocabulary, usage, program, notes, cursor, depth: 0, expanding, randoms: 0, is_in_sample: false }
    }

    fn finish<T>(mut self, convert: fn(&mut Self, Value<'a>) -> T) -> Option<T> {
        let whole = self.advance().and_then(|()| self.whole());
        let converted = whole.map_err(|fault| self.notes.errors.push(fault)).ok().map(|it| convert(&mut self, it));
        converted.filter(|_| self.notes.errors.is_empty())
    }

    /// All that is left of the cursor's text.
    pub fn whole(&mut self) -> Parsed<'a> {
        let value = self.or()?;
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

    /// For one side of an `and` or an `or`.
    fn warn_of_bare_number(&mut self, side: &Value, at: Spot<'a>) {
        if let Value::Formula(terms) = side
            && let [Term::Number(bits)] = terms[..]
            && !at.0.value[at.1..].starts_with(char::is_alphabetic)
        {
            let always = if f32::from_bits(bits) == 0.0 { "never" } else { "always" };
            self.warn(
                at,
                format!("a number on its own {always} holds; repeat the comparison, as in `x == 1 or x == 2`"),
            );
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

    pub fn or(&mut self) -> Parsed<'a> {
        self.logic(Token::Or, Test::Or, Self::and)
    }

    fn and(&mut self) -> Parsed<'a> {
        self.logic(Token::And, Test::And, Self::not)
    }

    fn logic(
        &mut self,
        word: Token,
        join: fn(Condition, Condition) -> Test,
        operand: fn(&mut Self) -> Parsed<'a>,
    ) -> Parsed<'a> {
        let left_at = self.cursor.spot();
        let mut left = operand(self)?;
        while self.cursor.token == word {
            self.advance()?;
            let right_at = self.cursor.spot();
            let right = operand(self)?;
            self.warn_of_bare_number(&left, left_at);
            self.warn_of_bare_number(&right, right_at);
            let test = join(self.truth(left), self.truth(right));
            left = Value::Truth(self.program.add(test));
        }
        Ok(left)
    }

    fn not(&mut self) -> Parsed<'a> {
        if self.cursor.token != Token::Not {
            return self.comparison();
        }
        let operand = self.nested(Self::not)?;
        let test = Test::Not(self.truth(operand));
        Ok(Value::Truth(self.program.add(test)))
    }

    fn comparison(&mut self) -> Parsed<'a> {
        let left = self.sum()?;
        let Token::Compare(comparison) = self.cursor.token else { return Ok(left) };
        self.advance()?;
        let right = self.sum()?;
        if let Token::Compare(_) = self.cursor.token {
            let message = "comparisons do not chain; write `a < b and b < c`";
            return Err(self.cursor.fault(message));
        }
        let left = self.resolve_name(left, &right);
        let right = self.resolve_name(right, &left);
        let test = Test::Compare(self.formula(left), comparison, self.formula(right));
        Ok(Value::Truth(self.program.add(test)))
    }

    fn sum(&mut self) -> Parsed<'a> {
        self.arithmetic([Operator::Add, Operator::Subtract], Self::product)
    }

    fn product(&mut self) -> Parsed<'a> {
        self.arithmetic([Operator::Multiply, Operator::Divide], Self::negation)
    }

    fn arithmetic(&mut self, operators: [Operator; 2], operand: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        let mut left = operand(self)?;
        while let Token::Apply(operator) = self.cursor.token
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

    fn negation(&mut self) -> Parsed<'a> {
        if self.cursor.token != Token::Apply(Operator::Subtract) {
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

    fn atom(&mut self) -> Parsed<'a> {
        let value = match self.cursor.token {
            Token::Number(number) => {
                if let Some(warning) = self.cursor.written().parse().ok().and_then(lost_precision) {
                    self.warn(self.cursor.spot(), warning);
                }
                Value::Formula(vec![Term::number(number)])
            }
            Token::Seconds(seconds) => {
                self.notes.needs_format_2 = true;
                Value::Formula(vec![Term::number(seconds)])
            }
            Token::Value(name) => Value::Named(name, self.cursor.spot()),
            Token::Name(name) => self.name(name)?,
            Token::Word(word) if self.cursor.rest().trim_start().starts_with('(') => self.call(word)?,
            Token::Word(word) => self.word(word)?,
            Token::Open => {
                let inner = self.nested(Self::or)?;
                if self.cursor.token != Token::Close {
                    return Err(self.unexpected("`)`"));
                }
                inner
            }
            _ => return Err(self.unexpected("a sense, a number or `(`")),
        };
        self.advance()?;
        Ok(value)
    }

    pub fn formula(&mut self, value: Value<'a>) -> Vec<Term> {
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

    pub fn truth(&mut self, value: Value<'a>) -> Condition {
        match value {
            Value::Truth(condition) => condition,
            number => {
                let test = Test::Compare(self.formula(number), Comparison::NotEqual, vec![Term::number(0.0)]);
                self.program.add(test)
            }
        }
    }
}
