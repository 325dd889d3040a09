//! The files that a command is given: folders are searched, and plans are told from scenarios and from what they `use`.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use walkdir::{DirEntry, WalkDir};

use crate::plan::PlanLimits;
use crate::plan::source::{Source, decode_lossy, is_lap};
use crate::plan::tools::is_fragment;
use crate::plan::tools::scenario::{self, FileKind};
use crate::server::files::{read_plan_file, read_source};

/// Each file with its kind, if that can be told. A folder gives its `.toml` and `.lap` files, and those below it.
pub(super) fn gather(paths: &[PathBuf]) -> anyhow::Result<Vec<(PathBuf, Option<FileKind>)>> {
    let mut files = Vec::new();
    for path in paths {
        let found = if path.is_dir() { search(path)? } else { vec![path.clone()] };
        ensure!(!found.is_empty(), "{} has no .toml or .lap files", path.display());
        files.extend(found.into_iter().map(|file| (file.clone(), kind(&file))));
    }
    Ok(files)
}

fn search(folder: &Path) -> walkdir::Result<Vec<PathBuf>> {
    let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let path = entry?.into_path();
        let name = path.to_string_lossy().to_ascii_lowercase();
        if (name.ends_with(".toml") || is_lap(&name)) && !path.is_dir() {
            files.push(path);
        }
    }
    Ok(files)
}

/// A file that cannot be read is reported by the command, which tries again. A pipe can be read only once.
fn kind(path: &Path) -> Option<FileKind> {
    let bytes = path.is_file().then(|| read_plan_file(path, &PlanLimits::default()).ok()).flatten();
    scenario::kind_of(&decode_lossy(&bytes.unwrap_or_default()), &path.to_string_lossy())
}

/// Tells which of a command's files are only for plans to `use`.
pub(super) struct Fragments<'a> {
    given: Vec<&'a Path>,
    /// What they use, and what the files beside them and in the folders above them do.
    used: OnceCell<BTreeSet<PathBuf>>,
}

impl<'a> Fragments<'a> {
    pub fn among(given: impl IntoIterator<Item = &'a Path>) -> Fragments<'a> {
        Fragments { given: given.into_iter().collect(), used: OnceCell::new() }
    }

    /// Those of the files that are neither scenarios nor fragments.
    pub fn plans(&self, files: &'a [(PathBuf, Option<FileKind>)]) -> impl Iterator<Item = &'a Path> {
        let plans = files.iter().filter(|(path, kind)| *kind != Some(FileKind::Scenarios) && !self.has(path));
        plans.map(|(path, _)| path.as_path())
    }

    pub fn has(&self, path: &Path) -> bool {
        let is_used =
            || path.canonicalize().is_ok_and(|path| self.used.get_or_init(|| self.find_used()).contains(&path));
        source(path).is_some_and(|source| is_fragment(&source, is_used))
    }

    fn find_used(&self) -> BTreeSet<PathBuf> {
        let given: Vec<PathBuf> = self.given.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let folders: BTreeSet<&Path> = given.iter().flat_map(|path| path.ancestors().skip(1).take(2)).collect();
        let near =
            folders.into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten().map(|it| it.path());
        let mut used = BTreeSet::new();
        for user in near.filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))) {
            let paths = source(&user).into_iter().flat_map(|source| source.files.into_keys());
            used.extend(paths.filter_map(|path| user.with_file_name(path).canonicalize().ok()));
        }
        used
    }
}

fn source(path: &Path) -> Option<Source> {
    path.is_file().then(|| read_source(path, &path.to_string_lossy(), &PlanLimits::HIGHEST).ok()?.ok()).flatten()
}
