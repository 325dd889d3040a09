//! Finds and reads plans through Godot, so that `res://` works in an exported pack too.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use godot::classes::{ClassDb, FileAccess};
use godot::prelude::*;
use toml::de::DeTable;

use crate::handle::report;

/// A plan's file, and those that it uses.
#[derive(Clone, PartialEq)]
pub struct PlanText {
    pub path: String,
    pub source: String,
    pub files: BTreeMap<String, String>,
}

/// What a world's `plans` lists. It compares contents, since Godot gives a file's time only to the second.
#[derive(Default)]
pub struct PlanFiles {
    places: Vec<String>,
    found: Vec<String>,
    /// Every file that was last asked for.
    seen: BTreeMap<String, Option<Vec<u8>>>,
    plans: Vec<PlanText>,
}

impl PlanFiles {
    pub fn new(places: Vec<String>) -> PlanFiles {
        for place in places.iter().filter(|place| plans_at(place).is_empty()) {
            report(format!("there are no plans in {place}"));
        }
        PlanFiles { places, ..PlanFiles::default() }
    }

    /// The plans that are new or have changed since the last call.
    pub fn changes(&mut self) -> Vec<PlanText> {
        let found = Vec::from_iter(self.places.iter().flat_map(|place| plans_at(place)));
        if found == self.found && self.seen.iter().all(|(path, seen)| bytes_of(path) == *seen) {
            return Vec::new();
        }
        self.seen.clear();
        let read = Vec::from_iter(found.iter().filter_map(|path| read(path, &mut self.seen).map_err(report).ok()));
        let (mut plans, mut owners) = (Vec::new(), BTreeMap::new());
        for plan in &read {
            match name_in(&plan.source) {
                Some(name) => match owners.entry(name.clone()).or_insert(&plan.path) {
                    owner if **owner == plan.path => plans.push(plan.clone()),
                    owner => report(format!("{}: {owner} already has the plan {name:?}", plan.path)),
                },
                None if read.iter().any(|user| uses(user, &plan.path)) => {}
                None => plans.push(plan.clone()),
            }
        }
        let before = std::mem::replace(&mut self.plans, plans.clone());
        self.found = found;
        plans.retain(|plan| !before.contains(plan));
        plans
    }
}

/// Notes in `seen` each file that it asks for.
pub fn read(path: &str, seen: &mut BTreeMap<String, Option<Vec<u8>>>) -> Result<PlanText, ergo_client::Error> {
    let (source, files) = ergo_client::read_plan_files(Path::new(path), |file| {
        let file = simplified(file);
        let bytes = seen.entry(file.clone()).or_insert_with(|| bytes_of(&file));
        bytes.clone().ok_or_else(|| io::Error::other("there is no such file"))
    })?;
    Ok(PlanText { path: path.to_owned(), source, files })
}

/// A file, or those in a folder and below it that may be plans.
pub fn plans_at(place: &str) -> Vec<String> {
    // The `godot` crate has this class only with all the others, which take minutes to build.
    let ask = |method: &str| ClassDb::singleton().class_call_static("DirAccess", method, &[place.to_variant()]);
    if FileAccess::file_exists(place) {
        return vec![simplified(Path::new(place))];
    }
    let inside = |name: &GString| GString::from(place).path_join(name).to_string();
    if !ask("dir_exists_absolute").booleanize() || FileAccess::file_exists(&inside(&".gdignore".into())) {
        return Vec::new();
    }
    let [files, folders] = ["get_files_at", "get_directories_at"].map(|method| ask(method).to::<PackedStringArray>());
    let is_shown = |name: &&GString| !name.begins_with(".");
    let files = files.as_slice().iter().filter(is_shown).map(inside).filter(|path| {
        let path = path.to_ascii_lowercase();
        (path.ends_with(".toml") && !path.ends_with(".test.toml")) || path.ends_with(".lap")
    });
    let below = folders.as_slice().iter().filter(is_shown).flat_map(|folder| plans_at(&inside(folder)));
    files.map(|path| simplified(Path::new(&path))).chain(below).collect()
}

fn uses(user: &PlanText, path: &str) -> bool {
    user.files.keys().any(|used| simplified(&Path::new(&user.path).with_file_name(used)) == path)
}

/// A file with none is only for plans to use, or else a mistake.
fn name_in(source: &str) -> Option<String> {
    let document = DeTable::parse_recoverable(source).0.into_inner();
    Some(document.get("name")?.get_ref().as_str()?.to_owned())
}

fn simplified(path: &Path) -> String {
    let path = path.to_string_lossy();
    // To `Path`, the two slashes of a file at the root are one.
    let path = match path.split_once(":/") {
        Some((root @ ("res" | "user"), rest)) => format!("{root}://{}", rest.trim_start_matches('/')),
        _ => path.into_owned(),
    };
    GString::from(&path).simplify_path().to_string()
}

fn bytes_of(path: &str) -> Option<Vec<u8>> {
    FileAccess::file_exists(path).then(|| FileAccess::get_file_as_bytes(path).to_vec())
}
