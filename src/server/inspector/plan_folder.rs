//! Reads and writes the files of the watched folder for the editor, and nothing outside it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use tempfile::NamedTempFile;

use crate::plan::source::{Source, body, decode};
use crate::plan::tools::may_name;
use crate::plan::{PlanLimits, quoted};
use crate::server::files::{read_plan_file, read_source};

/// Two pages must not both find a file unchanged, and then both write it.
static WRITING: Mutex<()> = Mutex::new(());

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("{} is not a plan's file within the watched folder, so the inspector leaves it alone", quoted(.0))]
    Outside(String),
    #[error("{} has changed since this page read it; copy your text, and load the page again", quoted(.0))]
    Newer(String),
    #[error("cannot write {}: {}", quoted(.0), .1)]
    Unwritable(String, io::Error),
}

/// As an editor holds it: with no byte-order mark, and `\n` for each line's end.
pub fn plain(text: &str) -> String {
    body(text).replace("\r\n", "\n")
}

pub struct PlanFolder {
    root: PathBuf,
    limits: PlanLimits,
}

/// A file's path in the folder, the text that the page began with, and the one that it has now.
pub type Rewrite<'a> = (&'a str, &'a str, &'a str);

impl PlanFolder {
    pub fn new(root: &Path, limits: PlanLimits) -> Option<PlanFolder> {
        Some(PlanFolder { root: root.canonicalize().ok()?, limits })
    }

    /// The texts of a plan's file as the watcher would read them, if the file gives that name.
    pub fn source_of(&self, plan: &str, file_name: &str) -> Option<Source> {
        let source = read_source(&self.inside(file_name).ok()?, file_name, &self.limits).ok()?.ok()?;
        may_name(&source, plan).then_some(source)
    }

    pub fn read(&self, path: &str) -> Option<String> {
        Some(plain(&decode(&read_plan_file(&self.inside(path).ok()?, &self.limits).ok()?).ok()?))
    }

    /// Where a path leads, through any links.
    pub fn inside(&self, path: &str) -> Result<PathBuf, SaveError> {
        let is_plan = |it: &PathBuf| {
            it.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml") || it.eq_ignore_ascii_case("lap"))
        };
        let found = self
            .root
            .join(path)
            .canonicalize()
            .ok()
            .filter(|it| it.starts_with(&self.root) && it.is_file() && is_plan(it));
        found.ok_or_else(|| SaveError::Outside(path.to_owned()))
    }

    /// Each file is replaced in one step, and none is touched until all are ready.
    pub fn rewrite(&self, files: &[Rewrite]) -> Result<(), SaveError> {
        let _alone = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
        let mut drafts = Vec::new();
        for &(path, _, text) in files {
            let target = self.inside(path)?;
            drafts.push((
                draft_like(&target, text).map_err(|error| SaveError::Unwritable(path.to_owned(), error))?,
                target,
            ));
        }
        // This comes last, so that another editor has the least time to slip in.
        if let Some((path, ..)) = files.iter().find(|(path, base, _)| self.read(path).is_none_or(|now| now != *base)) {
            return Err(SaveError::Newer((*path).to_owned()));
        }
        for ((draft, target), (path, ..)) in drafts.into_iter().zip(files) {
            draft.persist(target).map_err(|fault| SaveError::Unwritable((*path).to_owned(), fault.error))?;
        }
        Ok(())
    }

    /// Under a name that no file has. Returns its path.
    pub fn add_test(&self, stem: &str, text: &str) -> Result<PathBuf, SaveError> {
        let write = || {
            let mut draft = draft_in(&self.root, text.as_bytes())?;
            for number in 1.. {
                let path = self.root.join(if number == 1 {
                    format!("{stem}.test.toml")
                } else {
                    format!("{stem}-{number}.test.toml")
                });
                match draft.persist_noclobber(&path) {
                    Err(fault) if fault.error.kind() == io::ErrorKind::AlreadyExists => draft = fault.file,
                    outcome => return outcome.map(|_| path).map_err(|fault| fault.error),
                }
            }
            Err(io::ErrorKind::AlreadyExists.into())
        };
        write().map_err(|error| SaveError::Unwritable(format!("{stem}.test.toml"), error))
    }
}

/// Its name begins with a dot, so the watcher passes it over.
fn draft_in(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all().map(|()| draft)
}

/// With the old file's encoding, line ends and permissions.
fn draft_like(old: &Path, text: &str) -> io::Result<NamedTempFile> {
    let (permissions, old_bytes) = (old.metadata()?.permissions(), std::fs::read(old)?);
    // Version control marks a file so until it is checked out, and a rename would not heed that.
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let has_crlf = decode(&old_bytes).is_ok_and(|old| old.contains("\r\n"));
    let encoding = Encoding::for_bom(&old_bytes).map(|(encoding, _)| encoding);
    let text =
        format!("{}{}", encoding.map_or("", |_| "\u{feff}"), text.replace('\n', if has_crlf { "\r\n" } else { "\n" }));
    let bytes = match encoding {
        Some(it) if it == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(it) if it == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    let draft = draft_in(old.parent().unwrap_or(old), &bytes)?;
    draft.as_file().set_permissions(permissions).map(|()| draft)
}
