//! The files that `check` and `test` are given: folders are searched, and plans are told from scenarios.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use walkdir::{DirEntry, WalkDir};

use crate::plan::PlanLimits;
use crate::plan::source::{decode_lossy, is_lap};
use crate::plan::tools::scenario::{self, FileKind};
use crate::server::files::read_plan_file;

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
