//! The small forms that a .lap file's definitions are made of: names, numbers and times.

use super::lists::{Kind, Node};
use crate::plan::duration::Duration;
use crate::plan::source::{At, Text};

pub(super) struct Fault {
    pub at: usize,
    pub message: String,
}

impl Fault {
    pub fn at(node: &Node, message: impl Into<String>) -> Fault {
        Fault { at: node.at, message: message.into() }
    }
}

pub(super) type Read<T> = Result<T, Fault>;

pub(super) fn name(node: &Node, of: &str) -> Read<Text> {
    let word = node.word().filter(|word| word.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)));
    word.map(|word| At { value: word.to_owned(), at: node.at })
        .ok_or_else(|| Fault::at(node, format!("expected the name of {of}: letters, digits, _ and -")))
}

/// `name(...)`, with no space between, is a call in Pogamut's dialect.
pub(super) fn refuse_arguments(nodes: &[Node]) -> Read<()> {
    let is_call = |pair: &&[Node]| pair[0].word().is_some() && pair[0].end == pair[1].at && pair[1].list().is_some();
    nodes.windows(2).find(is_call).map_or(Ok(()), |pair| {
        Err(Fault::at(&pair[1], "call arguments are a Pogamut extension, which is not supported"))
    })
}

/// A form's parts after its name, less any comments.
pub(super) fn parts<'n, 'a>(form: &'n [Node<'a>]) -> Read<std::collections::VecDeque<&'n Node<'a>>> {
    if let Some(pair) = form.windows(2).find(|pair| pair[0].is("vars") && pair[1].list().is_some()) {
        return Err(Fault::at(&pair[0], "`vars` is a Pogamut extension, which is not supported"));
    }
    Ok(form.iter().filter(|node| !matches!(node.kind, Kind::Text(_))).collect())
}

/// `(unit number)`, if that is its shape. The inner `None` is no limit.
pub(super) fn time(node: &Node) -> Option<Option<Duration>> {
    let [unit, amount] = node.list()? else { return None };
    let (unit, amount) = (unit.word()?.to_ascii_lowercase(), number(amount.word()?).and(amount.word())?);
    let exact =
        Duration::decimal_seconds(amount).or_else(|| Duration::decimal_seconds(&format!("{:.9}", number(amount)?)));
    let rate = |seconds| match exact? {
        Duration::Seconds { numerator, denominator } if numerator > 0 => {
            Duration::Seconds { numerator: denominator, denominator: numerator }.scaled(seconds, 1)
        }
        _ => None,
    };
    Some(match unit.as_str() {
        "hours" | "hour" => exact.and_then(|it| it.scaled(3600, 1)),
        "minutes" | "minute" | "min" => exact.and_then(|it| it.scaled(60, 1)),
        "seconds" | "second" | "sec" => exact,
        "none" => exact.map(|it| Duration::Ticks(it.ticks(1).min(i64::MAX as u64))),
        "hz" | "hertz" => rate(1),
        "pm" | "per-minute" => rate(60),
        _ => return None,
    })
}

/// Rust would also read `inf` and `nan`, which here are symbols. C# and Java write `0.5f` and `0.5d`.
pub(super) fn number(word: &str) -> Option<f32> {
    let is_numeral = |bare: &&str| bare.ends_with(|c: char| c.is_ascii_digit());
    let bare = word.strip_suffix(['f', 'F']).or_else(|| word.strip_suffix(['d', 'D']).filter(|_| word.contains('.')));
    bare.filter(is_numeral).unwrap_or(word).parse().ok().filter(|number: &f32| number.is_finite())
}
