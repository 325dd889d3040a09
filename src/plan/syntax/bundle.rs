//! Follows `use` from file to file, to find a plan's texts and the order in which they are merged.

use std::io;

use toml::de::DeTable;

use crate::plan::diagnostic::Report;
use crate::plan::limits::PlanLimits;
use crate::plan::quoted;
use crate::plan::source::{UsedFiles, body, is_lap};

const PATH_BYTES: usize = 1024;

/// Gives the text of a used file, by its path from the plan's folder.
pub(in crate::plan) type ReadFile<'a> = &'a mut dyn FnMut(&str) -> io::Result<String>;

/// For texts that came with the plan's own.
pub(in crate::plan) fn read_from(files: &UsedFiles) -> impl FnMut(&str) -> io::Result<String> {
    |path| files.get(path).cloned().ok_or_else(|| io::Error::other("it is not among the files given with this plan"))
}

/// The files that a plan uses.
#[derive(Default)]
pub(in crate::plan) struct Bundle {
    pub files: UsedFiles,
    /// Each one's path and offset, after those that it uses.
    pub order: Vec<(String, usize)>,
}

#[derive(Debug, thiserror::Error)]
enum UseFault {
    #[error("a path in `use` is relative to the file that it stands in, such as \"shared/guard.toml\"")]
    NotRelative,
    #[error("only a TOML file can be used; `ergo convert` makes one from a .lap file")]
    Lap,
    #[error("this path is longer than {PATH_BYTES} bytes")]
    LongPath,
    #[error("these files use each other in a circle: {0}")]
    Circle(String),
    #[error("the plan uses more files than the limit of {0} (max_plan_files)")]
    TooMany(usize),
    #[error("with the files that it uses, the plan is larger than the limit of {0} bytes (max_plan_bytes)")]
    TooLarge(usize),
    #[error("cannot read {}: {}", quoted(.0), .1)]
    Unreadable(String, io::Error),
}

struct Gatherer<'a> {
    /// The plan's folder as its file's name gives it, for messages.
    folder: &'a str,
    read: ReadFile<'a>,
    limits: &'a PlanLimits,
    report: &'a mut Report,
    bundle: Bundle,
    bytes: usize,
    /// The files that are being gathered, the plan's own first.
    users: Vec<String>,
}

pub(in crate::plan) fn gather(
    text: &str,
    file_name: &str,
    read: ReadFile,
    limits: &PlanLimits,
    report: &mut Report,
) -> Bundle {
    if is_lap(file_name) {
        return Bundle::default();
    }
    let (folder, own) = file_name.split_at(file_name.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
    let (bundle, users) = (Bundle::default(), Vec::new());
    let mut gatherer = Gatherer { folder, read, limits, report, bundle, bytes: text.len(), users };
    gatherer.follow(own, body(text), 0);
    gatherer.bundle
}

impl Gatherer<'_> {
    fn follow(&mut self, path: &str, text: &str, file_at: usize) {
        self.users.push(path.to_owned());
        for (written, at) in uses(text) {
            if let Err(fault) = resolve(path, &written).and_then(|used| self.add(used)) {
                self.report.error(file_at + at, fault.to_string());
                if matches!(fault, UseFault::TooMany(_) | UseFault::TooLarge(_)) || self.report.is_full() {
                    break;
                }
            }
        }
        self.users.pop();
    }

    fn add(&mut self, path: String) -> Result<(), UseFault> {
        if let Some(first) = self.users.iter().position(|user| *user == path) {
            let names: Vec<String> = self.users[first..].iter().chain([&path]).map(|it| quoted(it)).collect();
            return Err(UseFault::Circle(names.join(" uses ")));
        }
        if self.bundle.files.contains_key(&path) {
            return Ok(());
        }
        if self.bundle.files.len() >= self.limits.files {
            return Err(UseFault::TooMany(self.limits.files));
        }
        let text = (self.read)(&path).map_err(|error| UseFault::Unreadable(path.clone(), error))?;
        self.bytes += text.len();
        if self.bytes > self.limits.bytes {
            return Err(UseFault::TooLarge(self.limits.bytes));
        }
        let file_at = self.report.add_file(body(&text), &format!("{}{path}", self.folder));
        self.bundle.files.insert(path.clone(), text.clone());
        self.follow(&path, body(&text), file_at);
        self.bundle.order.push((path, file_at));
        Ok(())
    }
}

/// Each path that a file lists, with its offset. Mistakes in the file are reported when it is read in full.
fn uses(text: &str) -> Vec<(String, usize)> {
    let document = DeTable::parse_recoverable(text).0.into_inner();
    let listed = document.get("use").and_then(|list| list.get_ref().as_array()).into_iter().flatten();
    listed.filter_map(|path| Some((path.get_ref().as_str()?.to_owned(), path.span().start))).collect()
}

/// A path as one file writes it, to the path from the plan's folder, with `/` and no needless `.` or `..`.
fn resolve(user: &str, written: &str) -> Result<String, UseFault> {
    if written.starts_with(['/', '\\']) || written.contains(':') {
        return Err(UseFault::NotRelative);
    }
    if is_lap(written) {
        return Err(UseFault::Lap);
    }
    let mut parts: Vec<&str> = user.split('/').collect();
    parts.pop();
    for part in written.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        path if path.is_empty() => Err(UseFault::NotRelative),
        path if path.len() > PATH_BYTES => Err(UseFault::LongPath),
        path => Ok(path),
    }
}
