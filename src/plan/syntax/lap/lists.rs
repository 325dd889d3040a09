//! The nested lists that a .lap file is made of.

use crate::plan::diagnostic::Report;

/// A plan needs nine.
const DEEPEST: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Node<'a> {
    pub at: usize,
    pub end: usize,
    pub kind: Kind<'a>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind<'a> {
    Word(&'a str),
    Text(&'a str),
    List(Vec<Node<'a>>),
}

impl<'a> Node<'a> {
    pub fn word(&self) -> Option<&'a str> {
        if let Kind::Word(word) = self.kind { Some(word) } else { None }
    }

    pub fn list(&self) -> Option<&[Node<'a>]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    /// Keywords ignore case.
    pub fn is(&self, keyword: &str) -> bool {
        self.word().is_some_and(|word| word.eq_ignore_ascii_case(keyword))
    }

    /// The rest of a list that begins with this keyword.
    pub fn after(&self, keyword: &str) -> Option<&[Node<'a>]> {
        self.list()?.split_first().filter(|(head, _)| head.is(keyword)).map(|(_, rest)| rest)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Definition {
    Documentation,
    Collection,
    Competence,
    Pattern,
}

pub(super) fn kind_of(node: &Node) -> Option<Definition> {
    match node.list()?.first()?.word()?.to_ascii_uppercase().as_str() {
        "DOCUMENTATION" => Some(Definition::Documentation),
        "DC" | "RDC" | "SDC" | "SRDC" => Some(Definition::Collection),
        "C" => Some(Definition::Competence),
        "AP" => Some(Definition::Pattern),
        _ => None,
    }
}

/// Everything at the top of the file, or `None` after the first fault.
pub(super) fn parse<'a>(text: &'a str, report: &mut Report) -> Option<Vec<Node<'a>>> {
    let mut fail = |at, message: &str| {
        report.error(at, message);
        None
    };
    let (mut items, mut open): (Vec<Node>, Vec<(usize, Vec<Node>)>) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let until = |is_end: fn(char) -> bool| at + rest.find(is_end).unwrap_or(rest.len());
        let mut end = at + first.len_utf8();
        match first {
            // Old editors end a file with NULs or Ctrl-Z.
            _ if first.is_whitespace() || first.is_control() => {}
            ';' | '#' => end = until(|c| c == '\n' || c == '\r'),
            '(' if open.len() == DEEPEST => return fail(at, "the lists are nested too deeply"),
            '(' => open.push((at, std::mem::take(&mut items))),
            ')' => {
                let Some((start, outer)) = open.pop() else { return fail(at, "this `)` closes nothing") };
                let list = std::mem::replace(&mut items, outer);
                items.push(Node { at: start, end, kind: Kind::List(list) });
            }
            '"' => {
                let Some(length) = rest[1..].find('"') else { return fail(at, "this string is never closed") };
                end += length + 1;
                items.push(Node { at, end, kind: Kind::Text(&rest[1..=length]) });
            }
            _ => {
                end = until(|c| c.is_whitespace() || c.is_control() || "();#\"".contains(c));
                items.push(Node { at, end, kind: Kind::Word(&text[at..end]) });
            }
        }
        at = end;
    }
    let Some((innermost, _)) = open.last() else { return Some(items) };
    // A definition that lacks its `)` swallows the next, and the file's own `(` is left open in its place.
    let swallower =
        items.iter().find(|item| item.list().is_some_and(|inner| inner.iter().skip(2).any(|it| kind_of(it).is_some())));
    fail(swallower.map_or(*innermost, |item| item.at), "this `(` is never closed")
}
