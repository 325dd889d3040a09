//! Results go to standard output, and all else to standard error.

use std::fmt::Arguments;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::Context;

pub(super) fn line(text: Arguments) {
    match writeln!(io::stdout(), "{text}") {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Err(error) => {
            complain(format_args!("ergo: cannot write the result: {error}"));
            std::process::exit(1);
        }
    }
}

pub(super) fn complain(text: Arguments) {
    _ = writeln!(io::stderr(), "{text}");
}

pub(super) fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say!("{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Prints rows in columns, the first being the headings.
pub(super) fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let rows: Vec<Vec<String>> =
        [headings.iter().map(|it| (*it).to_owned()).collect()].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    for row in &rows {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        say!("{}", cells.join("  ").trim_end());
    }
}

/// Shows how far a long job has come: on one line in a terminal, and else a line each time.
pub(super) fn progress(text: Arguments) {
    let mut out = io::stderr();
    _ = if out.is_terminal() { write!(out, "\r\x1b[K{text}") } else { writeln!(out, "{text}") };
}

pub(super) fn end_progress() {
    if io::stderr().is_terminal() {
        progress(format_args!(""));
    }
}

/// Writes the whole file or leaves the old one as it was.
pub(super) fn write_file(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let write = || -> io::Result<()> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if path.metadata().is_ok_and(|old| !old.is_file()) {
            return std::fs::write(path, contents);
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft))?;
        draft.write_all(contents)?;
        draft.as_file().sync_all()?;
        draft.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub(super) fn read_file(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// `1 agent`, `2 agents`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether the check that a command makes has passed. It has said why not.
pub(super) type Passed = bool;
