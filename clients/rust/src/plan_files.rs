//! Reads a plan's file, and those that it uses. The server checks them, and so reports a circle or a bad path.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use toml::de::DeTable;

use crate::Error;

/// One more than any server takes.
const MOST_FILES: usize = 257;

/// The plan's text, and the others' by their paths from its folder. `load` gives a file's bytes.
pub fn read_plan_files(
    plan: &Path,
    mut load: impl FnMut(&Path) -> std::io::Result<Vec<u8>>,
) -> Result<(String, BTreeMap<String, String>), Error> {
    let (source, mut files) = (read_text(plan, &mut load)?, BTreeMap::new());
    let mut pending = uses("", &source);
    while let Some(path) = pending.pop().filter(|_| files.len() < MOST_FILES) {
        if let Entry::Vacant(unread) = files.entry(path) {
            let text = read_text(&plan.with_file_name(unread.key()), &mut load)?;
            pending.extend(uses(unread.key(), &text));
            unread.insert(text);
        }
    }
    Ok((source, files))
}

fn read_text(path: &Path, load: impl FnOnce(&Path) -> std::io::Result<Vec<u8>>) -> Result<String, Error> {
    let refuse = |cause: &dyn std::fmt::Display| Error::Mistake(format!("cannot read {}: {cause}", path.display()));
    match encoding_rs::UTF_8.decode(&load(path).map_err(|error| refuse(&error))?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(refuse(&"it is not UTF-8, or UTF-16 with a byte-order mark")),
    }
}

/// The relative paths in a file's `use`, from the plan's folder.
fn uses(user: &str, text: &str) -> Vec<String> {
    let document = DeTable::parse_recoverable(text).0.into_inner();
    let listed = document.get("use").and_then(|list| list.get_ref().as_array()).into_iter().flatten();
    let relative = listed
        .filter_map(|path| path.get_ref().as_str())
        .filter(|it| !it.starts_with(['/', '\\']) && !it.contains(':'));
    relative.map(|written| resolve(user, written)).collect()
}

fn resolve(user: &str, written: &str) -> String {
    let mut parts: Vec<&str> = user.split('/').collect();
    parts.pop();
    for part in written.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}
