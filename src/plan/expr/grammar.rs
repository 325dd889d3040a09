//! Compiles one expression by recursive descent. Only nesting recurses, and that is limited.

use super::lexer::Token;
use super::parser::{Parsed, Parser, Spot, Value};
use super::program::{Condition, Formula, Operator, Program, Term, Test};
use super::vocabulary::{Notes, Usage, Vocabulary};
use super::words::ValueKind;
use crate::plan::source::Text;
use crate::plan::wording::lost_precision;

/// `None` if it has mistakes, which are added to `notes`.
pub(in crate::plan) fn condition<'a>(
    text: &'a Text,
    usage: Usage,
    vocabulary: &Vocabulary<'a>,
    program: &mut Program,
    notes: &mut Notes<'a>,
) -> Option<Condition> {
    Parser::new(text, usage, vocabulary, program, notes, Parser::or).finish(Parser::truth)
}

/// As [`condition`], for an expression that gives a number.
pub(in crate::plan) fn formula<'a>(
    text: &'a Text,
    usage: Usage,
    vocabulary: &Vocabulary<'a>,
    program: &mut Program,
    notes: &mut Notes<'a>,
) -> Option<Formula> {
    Parser::new(text, usage, vocabulary, program, notes, Parser::or).finish(|parser, value| {
        let terms = parser.result(value);
        parser.program.add_formula(terms)
    })
}

/// As [`condition`], for an expression that gives an id.
pub(in crate::plan) fn id<'a>(
    text: &'a Text,
    usage: Usage,
    vocabulary: &Vocabulary<'a>,
    program: &mut Program,
    notes: &mut Notes<'a>,
) -> Option<Formula> {
    Parser::new(text, usage, vocabulary, program, notes, Parser::or).finish(|parser, value| {
        let terms = parser.id(value, (text, 0));
        parser.program.add_formula(terms)
    })
}

/// As [`condition`], for an expression that may give any kind of value.
pub(in crate::plan) fn argument<'a>(
    text: &'a Text,
    usage: Usage,
    vocabulary: &Vocabulary<'a>,
    program: &mut Program,
    notes: &mut Notes<'a>,
) -> Option<(ValueKind, Formula)> {
    let usage = Usage { is_argument: true, ..usage };
    Parser::new(text, usage, vocabulary, program, notes, Parser::or).finish(|parser, value| {
        let (kind, terms) = parser.argument(value, (text, 0));
        (kind, parser.program.add_formula(terms))
    })
}

impl<'a> Parser<'_, 'a> {
    fn or(&mut self) -> Parsed<'a> {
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
        let (left_at, mark) = (self.cursor.spot(), self.mark());
        let mut left = operand(self)?;
        if self.cursor.token != word {
            return Ok(left);
        }
        while self.cursor.token == word {
            self.advance()?;
            let right_at = self.cursor.spot();
            let right = operand(self)?;
            self.warn_of_bare_number(&left, left_at);
            self.warn_of_bare_number(&right, right_at);
            let test = join(self.truth(left), self.truth(right));
            left = Value::Truth(self.program.add(test));
        }
        Ok(self.piece(mark, left, true))
    }

    fn not(&mut self) -> Parsed<'a> {
        if self.cursor.token != Token::Not {
            return self.comparison();
        }
        let (mark, operand) = (self.mark(), self.nested(Self::not)?);
        let test = Test::Not(self.truth(operand));
        let value = Value::Truth(self.program.add(test));
        Ok(self.piece(mark, value, false))
    }

    fn comparison(&mut self) -> Parsed<'a> {
        let (left_at, mark, left) = (self.cursor.spot(), self.mark(), self.sum()?);
        let Token::Compare(comparison) = self.cursor.token else { return Ok(left) };
        self.advance()?;
        let (right_at, right) = (self.cursor.spot(), self.sum()?);
        if let Token::Compare(_) = self.cursor.token {
            let message = "comparisons do not chain; write `a < b and b < c`";
            return Err(self.cursor.fault(message));
        }
        let value = if matches!(left, Value::Id(..)) || matches!(right, Value::Id(..)) {
            self.compare_ids([(left, left_at), (right, right_at)], comparison)
        } else {
            let left = self.resolve_name(left, &right);
            let right = self.resolve_name(right, &left);
            let test = Test::Compare(self.formula(left), comparison, self.formula(right));
            Value::Truth(self.program.add(test))
        };
        Ok(self.piece(mark, value, false))
    }

    fn sum(&mut self) -> Parsed<'a> {
        self.arithmetic([Operator::Add, Operator::Subtract], Self::product)
    }

    fn product(&mut self) -> Parsed<'a> {
        self.arithmetic([Operator::Multiply, Operator::Divide], Self::negation)
    }

    fn arithmetic(&mut self, operators: [Operator; 2], operand: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        let (mark, mut left) = (self.mark(), operand(self)?);
        let first_end = self.cursor.start;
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
        Ok(if self.cursor.start == first_end { left } else { self.piece(mark, left, false) })
    }

    fn negation(&mut self) -> Parsed<'a> {
        if self.cursor.token != Token::Apply(Operator::Subtract) {
            return self.atom();
        }
        let (mark, operand) = (self.mark(), self.nested(Self::negation)?);
        let mut terms = self.formula(operand);
        if let [Term::Number(bits)] = terms[..] {
            return Ok(Value::Formula(vec![Term::number(-f32::from_bits(bits))]));
        }
        terms.push(Term::Negate);
        Ok(self.piece(mark, Value::Formula(terms), false))
    }

    fn atom(&mut self) -> Parsed<'a> {
        let (mark, token) = (self.mark(), self.cursor.token);
        let value = match token {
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
        let is_named = matches!(token, Token::Name(_) | Token::Word(_));
        let is_literal = matches!(token, Token::Word("true" | "false" | "inf"));
        Ok(if is_named && !is_literal { self.piece(mark, value, false) } else { value })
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
}
