//! Splits an expression into tokens.

use super::program::{Comparison, Operator};
use crate::plan::duration::Duration;
use crate::plan::quoted;

#[derive(Debug, thiserror::Error)]
pub(super) enum BadToken<'a> {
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
    #[error("in an expression, a time is one number and then ms, s, min or h; a distance takes no unit")]
    Unit,
    #[error("a range can only be a whole duration, with a unit at each end, such as \"2s..7s\"")]
    Range,
    #[error("there is no `? :`; write if(condition, a, b)")]
    Ternary,
    #[error("there are no bit tests, since a sense is a float; give each flag a sense of its own")]
    BitTest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f32),
    /// A number with a unit of time.
    Seconds(f32),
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
    Comma,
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
    (",", Token::Comma),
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

/// The first token at or after `from`, with its start and end; or what is wrong, with its start.
pub(super) fn token_at(text: &str, from: usize) -> Result<(Token<'_>, usize, usize), (BadToken<'_>, usize)> {
    let rest = text[from..].trim_start();
    let start = text.len() - rest.len();
    let (token, length) = first_token(rest).map_err(|bad| (bad, start))?;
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
        '?' => Err(BadToken::Ternary),
        _ if first.is_alphabetic() || first == '_' => {
            let word = word(rest);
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

/// A dot joins two words into one, as in an event's field.
fn word(rest: &str) -> &str {
    let joins = |at: usize| rest[at + 1..].starts_with(|c: char| c.is_alphabetic() || c == '_');
    let end = rest.char_indices().find(|(at, c)| !(is_word_character(*c) || (*c == '.' && joins(*at))));
    &rest[..end.map_or(rest.len(), |(at, _)| at)]
}

fn number(rest: &str) -> Result<(Token<'_>, usize), BadToken<'_>> {
    let mut previous = ' ';
    let end = rest.find(|c: char| {
        let is_exponent_sign = matches!(c, '+' | '-') && matches!(previous, 'e' | 'E');
        previous = c;
        !(is_word_character(c) || c == '.' || is_exponent_sign)
    });
    let text = &rest[..end.unwrap_or(rest.len())];
    if let Ok(value) = text.parse() {
        return Ok((Token::Number(value), text.len()));
    }
    let has_plain_unit = ["ms", "s", "min", "h"].contains(&text.trim_start_matches(|c: char| !c.is_alphabetic()));
    match Duration::parse(text).ok().map(Duration::seconds) {
        Some(Some(seconds)) if has_plain_unit => Ok((Token::Seconds(seconds as f32), text.len())),
        Some(_) => Err(BadToken::Unit),
        None if text.contains("..") => Err(BadToken::Range),
        None => {
            let bare =
                text.strip_suffix(['f', 'F', 'd', 'D']).filter(|bare| bare.len() < 32 && bare.parse::<f32>().is_ok());
            Err(bare.map_or(BadToken::NotANumber(text), BadToken::Suffix))
        }
    }
}
