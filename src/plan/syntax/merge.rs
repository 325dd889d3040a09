//! Lays a plan's files over one another: "Reuse" in docs/plans.md.

use foldhash::HashMap;

use super::keys;
use super::toml_fields::{Field, Table};
use crate::plan::diagnostic::Report;
use crate::plan::quoted;

/// Each table of names, and how it should be written.
const VALUES: [(&str, &str); 5] = [
    ("world", "a table: write [world], then `name = starting value` lines"),
    ("senses", "a table: write [senses], then `name = starting value` lines"),
    ("events", "a table: write [events], then lines such as `hit = { damage = 0 }` or `alarm = {}`"),
    ("memory", "a table: write [memory], then `name = starting value` lines"),
    ("define", "a table: write [define], then `name = \"expression\"` lines"),
];
const DEFINITIONS: [(&str, &str); 2] =
    [("competence", "written as [competence.NAME]"), ("pattern", "written as [pattern.NAME]")];
const SLOTS: [(&str, &str); 1] = [("slot", "written as [slot.NAME]")];

/// All the files so far, as if they were one.
#[derive(Default)]
pub(super) struct Merged<'a> {
    /// For the keys of which the later wins.
    pub top: Table<'a>,
    pub ramp: Table<'a>,
    pub instant: Vec<Field<'a>>,
    pub rules: Vec<Field<'a>>,
    pub values: Names<'a>,
    pub definitions: Names<'a>,
    pub slots: Names<'a>,
    pub drives: Vec<MergedDrive<'a>>,
    /// The drives of earlier files.
    drive_numbers: HashMap<&'a str, usize>,
}

pub(super) struct MergedDrive<'a> {
    pub at: usize,
    pub table: Table<'a>,
    pub ramp: Table<'a>,
}

/// One set of names, shared by several tables. A later file's entry replaces whatever had its name.
#[derive(Default)]
pub(super) struct Names<'a> {
    /// Each with its table's key.
    entries: Vec<(&'static str, Field<'a>)>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    pub fn of(&self, table: &'static str) -> impl Iterator<Item = Field<'a>> {
        self.entries.iter().filter(move |(key, _)| *key == table).map(|(_, field)| *field)
    }

    /// A name that one file gives twice is kept twice, for the compiler to report.
    fn add_file(&mut self, file: &Table<'a>, tables: &[(&'static str, &str)], report: &mut Report) {
        let mut added = Vec::new();
        for &(table, expected) in tables {
            for field in file.get(table).map(|field| field.entries(expected, report)).unwrap_or_default() {
                let number = self.numbers.remove(field.key).unwrap_or(self.entries.len());
                match self.entries.get_mut(number) {
                    Some(earlier) => *earlier = (table, field),
                    None => self.entries.push((table, field)),
                }
                added.push((field.key, number));
            }
        }
        self.numbers.extend(added);
    }
}

impl<'a> Merged<'a> {
    pub fn add_file(&mut self, file: Table<'a>, report: &mut Report) {
        let mut list = |key: &str, expected: &str| {
            file.get(key).and_then(|field| field.items(expected, report)).unwrap_or_default()
        };
        let used = list("use", "a list of files, such as [\"guard.toml\"]");
        self.instant.extend(list("instant", "a list of names, such as [\"a\", \"b\"]"));
        self.rules.extend(list("rule", "written as [[rule]]"));
        for path in used {
            path.text(report);
        }
        self.values.add_file(&file, &VALUES, report);
        self.definitions.add_file(&file, &DEFINITIONS, report);
        self.slots.add_file(&file, &SLOTS, report);
        self.ramp.overlay(ramp_of(&file, report));
        let drives = file.get("drive").and_then(|field| field.nonempty("written as [[drive]]", report));
        self.add_drives(drives.unwrap_or_default(), report);
        self.top.remove(&["name"]);
        self.top.overlay(file);
    }

    fn add_drives(&mut self, fields: Vec<Field<'a>>, report: &mut Report) {
        let mut added = Vec::new();
        for field in fields {
            let Some(table) = field.part(&keys::DRIVE, report) else { continue };
            if let (Some(_), Some(steps)) = (table.get("do"), table.get("steps")) {
                report.error(steps.key_at, format!("{} stands in place of `do`; give only one", quoted(steps.key)));
            }
            let name = text_of(&table, "name");
            let number = name.and_then(|name| self.drive_numbers.remove(name)).unwrap_or(self.drives.len());
            let later = MergedDrive { at: field.at(), ramp: ramp_of(&table, report), table };
            match self.drives.get_mut(number) {
                Some(earlier) => earlier.overlay(later),
                None => self.drives.push(later),
            }
            added.extend(name.map(|name| (name, number)));
        }
        self.drive_numbers.extend(added);
    }
}

impl<'a> MergedDrive<'a> {
    fn overlay(&mut self, later: MergedDrive<'a>) {
        if later.table.has_any(&["do", "steps"]) {
            self.table.remove(&["do", "steps"]);
        }
        if later.table.has_any(&["steps"]) {
            self.table.remove(&["with"]);
        }
        let arbiter = text_of(&self.table, "arbiter").unwrap_or("ramp");
        if text_of(&later.table, "arbiter").is_some_and(|later| later != arbiter) {
            self.table.remove(&["urgent", "hold_if", "ramp"]);
            self.ramp = Table::default();
        }
        self.table.overlay(later.table);
        self.ramp.overlay(later.ramp);
    }
}

fn ramp_of<'a>(table: &Table<'a>, report: &mut Report) -> Table<'a> {
    table.get("ramp").and_then(|field| field.part(&keys::RAMP, report)).unwrap_or_default()
}

fn text_of<'a>(table: &Table<'a>, key: &str) -> Option<&'a str> {
    table.get(key)?.value.get_ref().as_str()
}
