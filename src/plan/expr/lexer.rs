//! Splits a condition into tokens.

use super::program::{Comparison, Operator};
use crate::plan::quoted;

/// A mistake, at a byte offset into the condition.
#[derive(Debug)]
pub(in crate::plan) struct Fault {
    pub at: usize,
    pub message: String,
}

#[derive(Debug, thiserror::Error)]
enum BadToken<'a> {
    #[error("this {0} is never closed")]
    Unclosed(char),
    #[error("`{slip}` has no meaning in a condition; did you mean `{meant}`?")]
    Slip { slip: &'a str, meant: &'a str },
    #[error("{} has no meaning in a condition", quoted(&.0.to_string()))]
    Meaningless(char),
    #[error("{} is not a number", quoted(.0))]
    NotANumber(&'a str),
    #[error("a number takes no suffix; write {0}")]
    Suffix(&'a str),
    #[error("a number cannot hold a comma; write decimals as 1.5, and thousands as 1500")]
    Comma,
    #[error("there are no bit tests, since a sense is a float; give each flag a sense of its own")]
    BitTest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f32),
    Word(&'a str),
    /// A name in backticks, which is never a keyword.
    Name(&'a str),
    /// A value's name, in quotes.
    Value(&'a str),
    Or,
    And,
    Not,
    Compare(Comparison),
    Apply(Operator),
    Open,
    Close,
    End,
}

/// Two-character symbols come first, so that they win over their first character.
const SYMBOLS: &[(&str, Token)] = &[
    ("||", Token::Or),
    ("&&", Token::And),
    ("==", Token::Compare(Comparison::Equal)),
    ("!=", Token::Compare(Comparison::NotEqual)),
    ("<=", Token::Compare(Comparison::LessOrEqual)),
    (">=", Token::Compare(Comparison::GreaterOrEqual)),
    ("<", Token::Compare(Comparison::Less)),
    (">", Token::Compare(Comparison::Greater)),
    ("!", Token::Not),
    ("+", Token::Apply(Operator::Add)),
    ("-", Token::Apply(Operator::Subtract)),
    ("*", Token::Apply(Operator::Multiply)),
    ("/", Token::Apply(Operator::Divide)),
    ("(", Token::Open),
    (")", Token::Close),
];

const SLIPS: &[(&str, &str)] = &[
    ("===", "=="),
    ("!==", "!="),
    ("<>", "!="),
    ("~=", "!="),
    ("=<", "<="),
    ("=>", ">="),
    ("=", "=="),
    ("&", "and"),
    ("|", "or"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    ("‘", "'"),
    ("’", "'"),
    ("“", "'"),
    ("”", "'"),
];

/// The first token at or after `from`, with its start and end.
pub(super) fn token_at(text: &str, from: usize) -> Result<(Token<'_>, usize, usize), Fault> {
    let rest = text[from..].trim_start();
    let start = text.len() - rest.len();
    let (token, length) = first_token(rest).map_err(|bad| Fault { at: start, message: bad.to_string() })?;
    Ok((token, start, start + length))
}

fn first_token(rest: &str) -> Result<(Token<'_>, usize), BadToken<'_>> {
    let Some(first) = rest.chars().next() else { return Ok((Token::End, 0)) };
    if is_bit_test(rest) {
        return Err(BadToken::BitTest);
    }
    let slip = SLIPS.iter().find(|(slip, _)| rest.starts_with(slip));
    let symbol = SYMBOLS.iter().find(|(symbol, _)| rest.starts_with(symbol));
    if let Some((symbol, token)) = symbol.filter(|(symbol, _)| slip.is_none_or(|(slip, _)| slip.len() < symbol.len())) {
        return Ok((*token, symbol.len()));
    }
    match first {
        '`' | '\'' | '"' => {
            let length = rest[1..].find(first).ok_or(BadToken::Unclosed(first))?;
            let inner = &rest[1..=length];
            Ok((if first == '`' { Token::Name(inner) } else { Token::Value(inner) }, length + 2))
        }
        '0'..='9' | '.' => number(rest),
        _ if first.is_alphabetic() || first == '_' => {
            let word = &rest[..rest.find(|c| !is_word_character(c)).unwrap_or(rest.len())];
            let token = match word {
                "or" => Token::Or,
                "and" => Token::And,
                "not" => Token::Not,
                _ => Token::Word(word),
            };
            Ok((token, word.len()))
        }
        _ => Err(match slip {
            Some((slip, meant)) => BadToken::Slip { slip, meant },
            None => BadToken::Meaningless(first),
        }),
    }
}

/// A lone `&` before a comparison is more likely meant as `and`, so only one before a number counts.
fn is_bit_test(rest: &str) -> bool {
    let mask = rest.strip_prefix(['&', '|', '^']).map(|after| after.trim_start_matches([' ', '(', '~']));
    rest.starts_with("<<")
        || rest.starts_with(">>")
        || mask.is_some_and(|mask| mask.starts_with(|c: char| c.is_ascii_digit()))
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn number(rest: &str) -> Result<(Token<'_>, usize), BadToken<'_>> {
    let mut previous = ' ';
    let end = rest.find(|c: char| {
        let is_exponent_sign = matches!(c, '+' | '-') && matches!(previous, 'e' | 'E');
        previous = c;
        !(is_word_character(c) || c == '.' || is_exponent_sign)
    });
    let text = &rest[..end.unwrap_or(rest.len())];
    if rest[text.len()..].strip_prefix(',').is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit())) {
        return Err(BadToken::Comma);
    }
    let value = text.parse().map_err(|_| {
        let bare =
            text.strip_suffix(['f', 'F', 'd', 'D']).filter(|bare| bare.len() < 32 && bare.parse::<f32>().is_ok());
        bare.map_or(BadToken::NotANumber(text), BadToken::Suffix)
    })?;
    Ok((Token::Number(value), text.len()))
}
