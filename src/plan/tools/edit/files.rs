//! Finds the file and the table that a change is about.

use serde::{Deserialize, Serialize};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Value};

use super::{lists, tables};
use crate::plan::parse::follow_uses;
use crate::plan::source::{Source, body, is_lap};
use crate::plan::syntax::bundle::read_from;
use crate::plan::{PlanLimits, quoted};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Owner {
    Drive(String),
    Competence(String),
    Pattern(String),
    /// Counting through all of the files.
    Rule(usize),
}

/// A drive, a definition or a rule, or one of its steps.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Address {
    pub owner: Owner,
    pub step: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// No value takes the key away.
    Set {
        at: Address,
        key: String,
        value: Option<String>,
    },
    Remove {
        at: Address,
    },
    /// Two steps of one list, or two drives.
    Swap {
        at: Address,
        with: Address,
    },
    AddDrive {
        name: String,
    },
    /// After the step, or else after the last.
    AddStep {
        at: Address,
        name: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum EditError {
    #[error("a .lap file can be changed only in its text; `ergo convert` makes TOML of it")]
    Lap,
    #[error("mend the text first, since it cannot be read")]
    Unreadable,
    #[error("the text no longer has that")]
    Gone,
    #[error("these two are written in different files, so they cannot change places; give them other priorities")]
    FarApart,
    #[error("there is a drive called {} already", quoted(.0))]
    NameTaken(String),
}

/// A plan's files in the order of their merging, so its own is last. That has the path "".
pub(crate) struct Files(Vec<(String, DocumentMut)>);

/// The way from a file's top to an item.
type Route = Vec<Turn>;

#[derive(Clone)]
enum Turn {
    Key(String),
    Position(usize),
}

fn key(name: &str) -> Turn {
    Turn::Key(name.to_owned())
}

impl Files {
    pub fn read(source: &Source) -> Result<Files, EditError> {
        let Source { file_name, text, files } = source;
        if is_lap(file_name) {
            return Err(EditError::Lap);
        }
        let uses = follow_uses(text, file_name, &mut read_from(files), &PlanLimits::HIGHEST);
        let used = uses.map_err(|_| EditError::Unreadable)?.0.order.into_iter().map(|(path, _)| (&files[&path], path));
        let parsed = used.chain([(text, String::new())]).map(|(text, path)| Some((path, body(text).parse().ok()?)));
        parsed.collect::<Option<_>>().map(Files).ok_or(EditError::Unreadable)
    }

    /// Each file's path and text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().map(|(path, document)| (path.as_str(), document.to_string()))
    }

    /// As the files give them together.
    pub fn keys(&self, at: &Address) -> Vec<(String, String)> {
        let mut keys: Vec<(String, String)> = Vec::new();
        for item in self.places(at).iter().filter_map(|place| self.item(place)) {
            let later = tables::keys(item);
            let has_target = item.get("do").or(item.get("steps")).is_some();
            let is_replaced = |key: &str| {
                let is_argument = key.starts_with("with.") && item.get("with").or(item.get("steps")).is_some();
                is_argument || (key == "do" && has_target) || later.iter().any(|(later, _)| later == key)
            };
            keys.retain(|(key, _)| !is_replaced(key));
            keys.extend(later);
        }
        keys
    }

    pub fn apply(&mut self, change: &Change) -> Result<(), EditError> {
        match change {
            Change::Set { at, key, value } => self.set(at, key, value.as_deref()),
            Change::Remove { at } => self.places(at).iter().try_for_each(|place| self.remove(place)),
            Change::Swap { at, with } => self.swap(at, with),
            Change::AddDrive { name } => self.add_drive(name),
            Change::AddStep { at, name } => self.add_step(at, name),
        }
    }

    fn set(&mut self, at: &Address, key: &str, value: Option<&str>) -> Result<(), EditError> {
        let places = self.places(at);
        let having = |key| places.iter().rfind(|place| self.item(place).is_some_and(|item| tables::has(item, key)));
        // A drive is known by its name in every file that has it.
        let chosen = match having(key).or_else(|| having(key.split('.').next()?)).or(places.last()) {
            Some(_) if key == "name" => &places[..],
            place => std::slice::from_ref(place.ok_or(EditError::Gone)?),
        };
        chosen.iter().try_for_each(|place| self.item_mut(place).map(|item| tables::set(item, key, value)))
    }

    fn remove(&mut self, (file, route): &(usize, Route)) -> Result<(), EditError> {
        let (last, before) = route.split_last().ok_or(EditError::Gone)?;
        let around = self.item_mut(&(*file, before.to_vec()))?;
        match last {
            Turn::Key(name) => tables::put(around, name, None),
            Turn::Position(position) if lists::length(around) > 1 => lists::remove(around, *position),
            // No list may be empty.
            Turn::Position(_) => return self.remove(&(*file, before.to_vec())),
        }
        Ok(())
    }

    /// A drive's place among the others is where it is first written.
    fn swap(&mut self, one: &Address, other: &Address) -> Result<(), EditError> {
        let [one, other] = [one, other].map(|at| self.places(at).into_iter().next());
        let ((file, mut route), (other_file, mut other_route)) = one.zip(other).ok_or(EditError::Gone)?;
        let (Some(Turn::Position(one)), Some(Turn::Position(other))) = (route.pop(), other_route.pop()) else {
            return Err(EditError::Gone);
        };
        let list = self.item_mut(&(file, route))?;
        if file != other_file || other >= lists::length(list) {
            return Err(EditError::FarApart);
        }
        lists::swap(list, one, other);
        Ok(())
    }

    fn add_drive(&mut self, name: &str) -> Result<(), EditError> {
        if !self.places(&Address { owner: Owner::Drive(name.to_owned()), step: None }).is_empty() {
            return Err(EditError::NameTaken(name.to_owned()));
        }
        let (_, own) = self.0.last_mut().ok_or(EditError::Gone)?;
        let drives = own.entry("drive").or_insert(ArrayOfTables::new().into());
        lists::insert(drives, lists::length(drives), InlineTable::from_iter([("name", name)]).into());
        Ok(())
    }

    fn add_step(&mut self, at: &Address, name: &str) -> Result<(), EditError> {
        let places = self.places(&Address { step: None, ..at.clone() });
        let place = self.with_target(&places).or(places.last()).ok_or(EditError::Gone)?;
        let owner = self.item_mut(place)?;
        if owner.get("steps").is_none() {
            give_steps(owner);
        }
        let steps = owner.get_mut("steps").ok_or(EditError::Gone)?;
        lists::insert(
            steps,
            at.step.map_or(usize::MAX, |step| step.saturating_add(1)).min(lists::length(steps)),
            name.into(),
        );
        Ok(())
    }

    /// The last that says what it runs.
    fn with_target<'p>(&self, places: &'p [(usize, Route)]) -> Option<&'p (usize, Route)> {
        places.iter().rfind(|place| self.item(place).is_some_and(|it| it.get("steps").or(it.get("do")).is_some()))
    }

    /// Each file's number and route. Only a drive can be written in several.
    fn places(&self, Address { owner, step }: &Address) -> Vec<(usize, Route)> {
        let (mut places, mut rules_before) = (Vec::new(), 0);
        for (file, (_, document)) in self.0.iter().enumerate() {
            let count = |list: &str| document.get(list).map_or(0, lists::length);
            let route = match owner {
                Owner::Drive(name) => (0..count("drive"))
                    .find(|it| document["drive"][*it].get("name").and_then(Item::as_str) == Some(name))
                    .map(|position| vec![key("drive"), Turn::Position(position)]),
                Owner::Competence(name) => Some(vec![key("competence"), key(name)]),
                Owner::Pattern(name) => Some(vec![key("pattern"), key(name)]),
                Owner::Rule(number) => number.checked_sub(rules_before).map(|it| vec![key("rule"), Turn::Position(it)]),
            };
            rules_before += count("rule");
            places.extend(route.map(|route| (file, route)).filter(|place| self.item(place).is_some()));
        }
        if !matches!(owner, Owner::Drive(_)) {
            places.drain(..places.len().saturating_sub(1));
        }
        let Some(step) = step else { return places };
        let of_step =
            |(file, route): &(usize, Route)| (*file, [route, &[key("steps"), Turn::Position(*step)][..]].concat());
        self.with_target(&places).map(of_step).filter(|place| self.item(place).is_some()).into_iter().collect()
    }

    fn item(&self, (file, route): &(usize, Route)) -> Option<&Item> {
        route.iter().try_fold(self.0[*file].1.as_item(), |item, turn| match turn {
            Turn::Key(name) => item.get(name),
            Turn::Position(position) => item.get(*position),
        })
    }

    fn item_mut(&mut self, (file, route): &(usize, Route)) -> Result<&mut Item, EditError> {
        let found = route.iter().try_fold(self.0[*file].1.as_item_mut(), |item, turn| match turn {
            Turn::Key(name) => item.get_mut(name),
            Turn::Position(position) => item.get_mut(*position),
        });
        found.ok_or(EditError::Gone)
    }
}

/// Makes what a drive runs the first of its `steps`.
fn give_steps(drive: &mut Item) {
    let value = |key: &str| Some(drive.get(key)?.clone().into_value().ok()?.decorated("", ""));
    let first = match (value("do").or_else(|| value("name")), value("with")) {
        (Some(name), Some(with)) => {
            let mut step = InlineTable::from_iter([("do", name), ("with", with)]);
            step.fmt();
            Some(Value::from(step))
        }
        (name, _) => name,
    };
    for (key, value) in [("do", None), ("with", None), ("steps", Some(Array::from_iter(first).into()))] {
        tables::put(drive, key, value);
    }
}
