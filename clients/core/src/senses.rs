//! A plan's senses, with the arrays that wait for the next frame.

use ergo_proto::v1::{Column, PlanInfo, SenseInfo, SenseKind};
use foldhash::{HashMap, HashSet};

use crate::array::{Array, Sensed};
use crate::mistake::{Mistake, unknown};

/// A sense's value: a number, a boolean, the name of a named value, or an id.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Booleans are 0 and 1.
    Number(f32),
    /// One of the sense's named values.
    Name(&'a str),
    /// One of the game's handles, or 0 for none.
    Id(u64),
}

impl From<f32> for Value<'_> {
    fn from(value: f32) -> Self {
        Value::Number(value)
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Value::Number(f32::from(value))
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(name: &'a str) -> Self {
        Value::Name(name)
    }
}

pub(crate) struct Sense {
    pub info: SenseInfo,
    is_id: bool,
    /// False once a new version has dropped it.
    pub in_plan: bool,
    /// The named values of earlier versions, which a running game may go on setting.
    former_choices: HashSet<String>,
    /// One value for each agent, if an array has been set since the last frame.
    pub array: Option<Array>,
}

/// Every sense that any version of the plan has had. Their numbers never change.
#[derive(Default)]
pub(crate) struct Senses {
    pub all: Vec<Sense>,
    /// Of those that hold numbers, and of those that hold ids.
    numbers: [HashMap<String, usize>; 2],
}

impl Senses {
    pub fn find(&self, name: &str, is_id: bool) -> Option<usize> {
        self.numbers[usize::from(is_id)].get(name).copied()
    }

    /// For a sense that the game sets for an agent.
    pub fn number(&self, plan: &str, name: &str, is_id: bool) -> Result<usize, Mistake> {
        let misuse = match (self.find(name, is_id), self.find(name, !is_id)) {
            (Some(number), _) if self.all[number].info.kind() != SenseKind::World => return Ok(number),
            (Some(_), _) => "is a world sense, which is set once for all agents",
            (None, Some(_)) if is_id => "holds a number, and not an id",
            (None, Some(_)) => "holds an id, and not a number",
            (None, None) => {
                let known = self.all.iter().filter(|sense| sense.in_plan).map(|sense| sense.info.name.as_str());
                return Err(unknown(&format!("the plan {plan:?}"), "sense", name, known));
            }
        };
        Err(Mistake(format!("in the plan {plan:?}, {name:?} {misuse}")))
    }

    /// The names of those of one kind.
    pub fn of_kind(&self, kind: SenseKind) -> impl Iterator<Item = &str> + Clone {
        self.all.iter().filter(move |sense| sense.info.kind() == kind).map(|sense| sense.info.name.as_str())
    }

    /// Takes up a version. Returns each sense whose named values changed, with what it was before.
    pub fn follow(&mut self, plan: &PlanInfo) -> Vec<(usize, SenseInfo)> {
        self.all.iter_mut().for_each(|sense| sense.in_plan = false);
        let mut renamed = Vec::new();
        for (info, is_id) in plan.senses.iter().map(|it| (it, false)).chain(plan.ids.iter().map(|it| (it, true))) {
            let number = *self.numbers[usize::from(is_id)].entry(info.name.clone()).or_insert(self.all.len());
            let Some(sense) = self.all.get_mut(number) else {
                let former_choices = HashSet::default();
                self.all.push(Sense { info: info.clone(), is_id, in_plan: true, former_choices, array: None });
                continue;
            };
            sense.in_plan = true;
            let old = std::mem::replace(&mut sense.info, info.clone());
            sense.former_choices.extend(old.choices.iter().cloned());
            if are_renumbered(&old, info) {
                sense.array = sense
                    .array
                    .take()
                    .map(|array| Array::Floats(array.numbers().map(|it| rename(it, &old, info)).collect()));
                renamed.push((number, old));
            }
        }
        renamed
    }

    pub fn take_columns(&mut self) -> Vec<Column> {
        let columns = self.all.iter_mut().filter_map(|sense| {
            sense.array.take().filter(|_| sense.in_plan).map(|array| array.into_column(&sense.info.name))
        });
        columns.collect()
    }
}

fn are_renumbered(old: &SenseInfo, new: &SenseInfo) -> bool {
    !old.choices.is_empty() && !new.choices.is_empty() && old.choices != new.choices
}

/// The number that a named value has in another version.
fn rename(value: f32, old: &SenseInfo, new: &SenseInfo) -> f32 {
    if value.is_nan() {
        return value;
    }
    let name = old.choices.get(value as usize).filter(|_| value >= 0.0);
    new.choices.iter().position(|choice| Some(choice) == name).map_or(new.start, |number| number as f32)
}

impl Value<'_> {
    pub(crate) fn is_id(self) -> bool {
        matches!(self, Value::Id(_))
    }
}

impl Sensed {
    pub fn is_id(self) -> bool {
        matches!(self, Sensed::Id(_))
    }

    /// From one version or plan to another.
    pub fn renumbered(self, old: &SenseInfo, new: &SenseInfo) -> Sensed {
        match self {
            Sensed::Number(number) if are_renumbered(old, new) => Sensed::Number(rename(number, old, new)),
            _ => self,
        }
    }
}

impl Sense {
    pub fn start(&self) -> Sensed {
        if self.is_id { Sensed::Id(0) } else { Sensed::Number(self.info.start) }
    }

    pub fn sensed(&self, value: Value) -> Result<Sensed, Mistake> {
        match value {
            Value::Number(number) => Ok(Sensed::Number(number)),
            Value::Name(name) => self.number_for(name).map(Sensed::Number),
            Value::Id(id) => Ok(Sensed::Id(id)),
        }
    }

    pub fn number_for(&self, name: &str) -> Result<f32, Mistake> {
        let known = self.info.choices.iter().map(String::as_str);
        let number = known.clone().position(|choice| choice == name);
        number
            .map(|number| number as f32)
            .or(self.former_choices.contains(name).then_some(self.info.start))
            .ok_or_else(|| unknown(&format!("the sense {:?}", self.info.name), "value", name, known))
    }

    /// For a sense with named values, refuses a number that no version has had a name for. NaN is the server's to report.
    pub fn check_numbers(&self, mut numbers: impl Iterator<Item = f32>) -> Result<(), Mistake> {
        let SenseInfo { name, choices, .. } = &self.info;
        let named = 0.0..choices.len().max(self.former_choices.len()) as f32;
        let names_nothing = |number: &f32| !(number.is_nan() || (named.contains(number) && number.fract() == 0.0));
        match (!choices.is_empty()).then(|| numbers.find(names_nothing)).flatten() {
            Some(number) => Err(Mistake(format!(
                "the sense {name:?} has no value numbered {number}; from 0, its values are {}",
                choices.join(", ")
            ))),
            None => Ok(()),
        }
    }
}
