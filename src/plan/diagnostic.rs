//! Errors and warnings that point into a plan's text.

use std::fmt;

/// Past this many of a kind the file is not a plan with mistakes, and listing more helps no one.
const MOST_LISTED: usize = 200;
/// Characters shown on each side of the place at fault.
const EXCERPT_REACH: usize = 50;
const QUOTED_CHARS: usize = 48;

/// One error or warning. It displays as `file:line:column: error: message`, then an excerpt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// False for a warning.
    pub is_error: bool,
    /// Counts from 1.
    pub line: usize,
    /// Counts characters, from 1.
    pub column: usize,
    /// What is wrong, with a suggestion if there is one.
    pub message: String,
    file_name: String,
    excerpt: String,
    caret: usize,
}

impl Diagnostic {
    /// The first line of its display.
    pub(crate) fn headline(&self) -> String {
        let severity = if self.is_error { "error" } else { "warning" };
        format!("{}:{}:{}: {severity}: {}", self.file_name, self.line, self.column, self.message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        if !self.excerpt.trim().is_empty() {
            write!(f, "\n    {}\n    {:>width$}", self.excerpt, "^", width = self.caret + 1)?;
        }
        Ok(())
    }
}

/// Everything wrong with a plan that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanError {
    diagnostics: Vec<Diagnostic>,
}

impl PlanError {
    /// Errors and warnings, in the order of the file.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for PlanError {}

/// Collects the diagnostics of one file.
pub(super) struct Report<'a> {
    pub text: &'a str,
    file_name: String,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl<'a> Report<'a> {
    pub fn new(text: &'a str, file_name: &str) -> Self {
        let file_name = if file_name.is_empty() { "plan" } else { file_name };
        let file_name = file_name.chars().take(1024).map(printable).collect();
        Report { text, file_name, diagnostics: Vec::new(), errors: 0, warnings: 0 }
    }

    pub fn error(&mut self, at: usize, message: impl Into<String>) {
        self.errors += 1;
        if self.errors <= MOST_LISTED {
            self.push(true, at, &message.into());
        } else if self.errors == MOST_LISTED + 1 {
            self.push(true, self.text.len(), &format!("only the first {MOST_LISTED} errors are listed"));
        }
    }

    pub fn warning(&mut self, at: usize, message: impl Into<String>) {
        self.warnings += 1;
        if self.warnings <= MOST_LISTED {
            self.push(false, at, &message.into());
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// True once more errors would go unlisted, so that looking for them can stop.
    pub fn is_full(&self) -> bool {
        self.errors > MOST_LISTED
    }

    pub fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
        self.diagnostics.dedup();
        self.diagnostics
    }

    pub fn into_error(self) -> PlanError {
        PlanError { diagnostics: self.into_diagnostics() }
    }

    fn push(&mut self, is_error: bool, at: usize, message: &str) {
        let mut at = at.min(self.text.len());
        while !self.text.is_char_boundary(at) {
            at -= 1;
        }
        let (before, after) = self.text.split_at(at);
        let left = before.rsplit('\n').next().unwrap_or_default();
        let right = after.split(['\r', '\n']).next().unwrap_or_default();

        let shown_left = left.trim_start();
        let mut excerpt = match shown_left.char_indices().nth_back(EXCERPT_REACH) {
            Some((start, _)) => format!("...{}", &shown_left[start..]),
            None => shown_left.to_owned(),
        };
        let caret = excerpt.chars().count();
        excerpt.push_str(&shortened(right, EXCERPT_REACH));

        self.diagnostics.push(Diagnostic {
            is_error,
            line: before.matches('\n').count() + 1,
            column: left.chars().count() + 1,
            message: message.chars().map(printable).collect(),
            file_name: self.file_name.clone(),
            excerpt: excerpt.chars().map(printable).collect(),
            caret,
        });
    }
}

fn printable(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}

fn shortened(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A user's word as messages show it: short, in backticks, and on one line.
pub(crate) fn quoted(word: &str) -> String {
    let shown: String = shortened(word, QUOTED_CHARS)
        .chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect();
    format!("`{shown}`")
}

/// The known word that `word` is most likely a slip for.
pub(super) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>, most_edits: usize) -> Option<&'a str> {
    // These bounds keep the search cheap on a file of nothing but long names.
    const LONGEST_WORD: usize = 64;
    const MOST_CANDIDATES: usize = 1_024;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let fold = |text: &str| text.to_lowercase().replace(['-', ' '], "_");
    let folded = fold(word);
    known
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= most_edits)
        .map(|candidate| (strsim::osa_distance(&folded, &fold(candidate)), candidate))
        .filter(|(edits, _)| *edits <= most_edits)
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown word: a suggestion, or nothing.
pub(crate) fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(word, known, word.len().div_ceil(3).min(3)) {
        Some(meant) => format!("; did you mean {}?", quoted(meant)),
        None => String::new(),
    }
}

/// Version 0 means any.
pub(crate) fn no_such_plan(name: &str, version: u64) -> String {
    let which = if version == 0 { String::new() } else { format!("version {version} of the ") };
    format!("there is no {which}plan {}", quoted(name))
}
