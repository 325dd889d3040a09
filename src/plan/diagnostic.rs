//! Errors and warnings that point into a plan's text.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::wording::shortened;

/// Past this many of a kind the file is not a plan with mistakes, and listing more helps no one.
const MOST_LISTED: usize = 200;
/// Characters shown on each side of the place at fault.
const EXCERPT_REACH: usize = 50;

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
    /// The place at fault, as a byte offset into the excerpt.
    caret: usize,
}

impl Diagnostic {
    /// The file in which it stands: the plan's own, or one that the plan uses.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// The first line of its display.
    pub(crate) fn headline(&self) -> String {
        let severity = if self.is_error { "error" } else { "warning" };
        format!("{}:{}:{}: {severity}: {}", self.file_name, self.line, self.column, self.message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        if self.excerpt.trim().is_empty() {
            return Ok(());
        }
        let snippet = Snippet::source(&self.excerpt).annotation(AnnotationKind::Primary.span(self.caret..self.caret));
        let drawn = Renderer::plain().term_width(1000).render(&[Group::with_level(Level::ERROR).element(snippet)]);
        // The headline has the line's number, so the margin is left blank.
        for (_, line) in drawn.lines().filter_map(|line| line.split_once("| ")) {
            write!(f, "\n    {line}")?;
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

    /// One error, where `text` ends.
    pub(super) fn at_end_of(text: &str, file_name: &str, message: impl ToString) -> PlanError {
        let mut report = Report::new(text, file_name);
        report.error(text.len(), message.to_string());
        report.into_error()
    }
}

impl fmt::Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for PlanError {}

struct File {
    name: String,
    text: String,
    /// The offset of its first byte.
    start: usize,
}

/// Collects the diagnostics of one file, and of those that it uses.
pub(super) struct Report {
    files: Vec<File>,
    /// Each with its file's number.
    diagnostics: Vec<(usize, Diagnostic)>,
    errors: usize,
    warnings: usize,
    /// The text says something that the first release, which reads only format 1, would refuse.
    pub needs_format_2: bool,
}

impl Report {
    pub fn new(text: &str, file_name: &str) -> Self {
        let mut report =
            Report { files: Vec::new(), diagnostics: Vec::new(), errors: 0, warnings: 0, needs_format_2: false };
        report.add_file(text, if file_name.is_empty() { "plan" } else { file_name });
        report
    }

    /// Returns the offset of its first byte.
    pub fn add_file(&mut self, text: &str, name: &str) -> usize {
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() + 1);
        self.files.push(File { name: name.chars().take(1024).map(printable).collect(), text: text.to_owned(), start });
        start
    }

    fn file_number(&self, at: usize) -> usize {
        self.files.partition_point(|file| file.start <= at) - 1
    }

    /// Whether an offset is in the first file, and not in one that it uses.
    pub fn is_own(&self, at: usize) -> bool {
        self.file_number(at) == 0
    }

    /// The rest of the file in which an offset is.
    pub fn text_from(&self, at: usize) -> &str {
        let file = &self.files[self.file_number(at)];
        file.text.get(at - file.start..).unwrap_or_default()
    }

    /// The file's name, and the line and the byte in that, which count from 1.
    #[cfg(feature = "server")]
    pub fn place(&self, at: usize) -> (&str, usize, usize) {
        let file = &self.files[self.file_number(at)];
        let lines = file.text.as_bytes()[..at - file.start].split(|byte| *byte == b'\n');
        let (line, before) = (1..).zip(lines).last().unwrap_or((1, &[]));
        (&file.name, line, before.len() + 1)
    }

    /// From an offset to its file's name and its line, as `place` gives them, for very many offsets.
    #[cfg(feature = "server")]
    pub fn into_line_finder(self) -> impl Fn(usize) -> (String, usize) + use<> {
        let breaks = |file: &File| Vec::from_iter(file.text.match_indices('\n').map(|(at, _)| file.start + at));
        let breaks = Vec::from_iter(self.files.iter().map(breaks));
        move |at| {
            let number = self.file_number(at);
            (self.files[number].name.clone(), breaks[number].partition_point(|it| *it < at) + 1)
        }
    }

    pub fn error(&mut self, at: usize, message: impl Into<String>) {
        self.errors += 1;
        if self.errors <= MOST_LISTED {
            self.push(true, at, &message.into());
        } else if self.errors == MOST_LISTED + 1 {
            self.push(true, self.files[0].text.len(), &format!("only the first {MOST_LISTED} errors are listed"));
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
        self.diagnostics.sort_by_key(|(file, diagnostic)| (*file, diagnostic.line, diagnostic.column));
        self.diagnostics.dedup();
        self.diagnostics.into_iter().map(|(_, diagnostic)| diagnostic).collect()
    }

    pub fn into_error(self) -> PlanError {
        PlanError { diagnostics: self.into_diagnostics() }
    }

    fn push(&mut self, is_error: bool, at: usize, message: &str) {
        let number = self.file_number(at);
        let file = &self.files[number];
        let mut at = (at - file.start).min(file.text.len());
        while !file.text.is_char_boundary(at) {
            at -= 1;
        }
        let (before, after) = file.text.split_at(at);
        let left = before.rsplit('\n').next().unwrap_or_default();
        let right = after.split(['\r', '\n']).next().unwrap_or_default();

        let shown_left = left.trim_start();
        let (dots, shown_left) = match shown_left.char_indices().nth_back(EXCERPT_REACH) {
            Some((start, _)) => ("...", &shown_left[start..]),
            None => ("", shown_left),
        };
        let mut excerpt: String = dots.chars().chain(shown_left.chars()).map(printable).collect();
        let caret = excerpt.len();
        excerpt.extend(shortened(right, EXCERPT_REACH).chars().map(printable));

        let diagnostic = Diagnostic {
            is_error,
            line: before.matches('\n').count() + 1,
            column: left.chars().count() + 1,
            message: message.chars().map(printable).collect(),
            file_name: file.name.clone(),
            excerpt,
            caret,
        };
        self.diagnostics.push((number, diagnostic));
    }
}

fn printable(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}
