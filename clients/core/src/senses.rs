//! A plan's senses, with the arrays that wait for the next frame.

use bytes::Bytes;
use ergo_proto::v1::{Column, PlanInfo, SenseInfo};
use foldhash::{HashMap, HashSet};

use crate::mistake::{Mistake, unknown};

/// A sense's value: a number, a boolean, or the name of a named value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Booleans are 0 and 1.
    Number(f32),
    /// One of the sense's named values.
    Name(&'a str),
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
    /// False once a new version has dropped it.
    pub in_plan: bool,
    /// The named values of earlier versions, which a running game may go on setting.
    former_choices: HashSet<String>,
    /// One value for each agent, if an array has been set since the last frame.
    pub array: Option<Array>,
}

pub(crate) enum Array {
    Floats(Vec<f32>),
    Bools(Vec<u8>),
}

/// Every sense that any version of the plan has had. Their numbers never change.
#[derive(Default)]
pub(crate) struct Senses {
    pub all: Vec<Sense>,
    numbers: HashMap<String, usize>,
}

impl Senses {
    pub fn number(&self, plan: &str, name: &str) -> Result<usize, Mistake> {
        let known = self.all.iter().filter(|sense| sense.in_plan).map(|sense| sense.info.name.as_str());
        self.numbers.get(name).copied().ok_or_else(|| unknown(&format!("the plan {plan:?}"), "sense", name, known))
    }

    /// Takes up a version. Returns each sense whose named values changed, with what it was before.
    pub fn follow(&mut self, plan: &PlanInfo) -> Vec<(usize, SenseInfo)> {
        self.all.iter_mut().for_each(|sense| sense.in_plan = false);
        let mut renamed = Vec::new();
        for info in &plan.senses {
            let number = *self.numbers.entry(info.name.clone()).or_insert(self.all.len());
            let Some(sense) = self.all.get_mut(number) else {
                self.all.push(Sense {
                    info: info.clone(),
                    in_plan: true,
                    former_choices: HashSet::default(),
                    array: None,
                });
                continue;
            };
            sense.in_plan = true;
            let old = std::mem::replace(&mut sense.info, info.clone());
            sense.former_choices.extend(old.choices.iter().cloned());
            if are_renumbered(&old, info) {
                if let Some(array) = &mut sense.array {
                    array.floats().iter_mut().for_each(|value| *value = rename(*value, &old, info));
                }
                renamed.push((number, old));
            }
        }
        renamed
    }

    pub fn take_columns(&mut self) -> Vec<Column> {
        let columns = self.all.iter_mut().filter_map(|sense| {
            let array = sense.array.take().filter(|_| sense.in_plan)?;
            let (floats, bools) = match array {
                Array::Floats(floats) => (wire_bytes(floats), Bytes::new()),
                Array::Bools(bools) => (Bytes::new(), bools.into()),
            };
            Some(Column { sense: sense.info.name.clone(), floats, bools, ..Column::default() })
        });
        columns.collect()
    }
}

pub(crate) fn are_renumbered(old: &SenseInfo, new: &SenseInfo) -> bool {
    !old.choices.is_empty() && !new.choices.is_empty() && old.choices != new.choices
}

/// The number that a named value has in another version.
pub(crate) fn rename(value: f32, old: &SenseInfo, new: &SenseInfo) -> f32 {
    if value.is_nan() {
        return value;
    }
    let name = old.choices.get(value as usize).filter(|_| value >= 0.0);
    new.choices.iter().position(|choice| Some(choice) == name).map_or(new.start, |number| number as f32)
}

impl Sense {
    pub fn number_for(&self, value: Value) -> Result<f32, Mistake> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Name(name) => {
                let known = self.info.choices.iter().map(String::as_str);
                let number = known.clone().position(|choice| choice == name);
                number
                    .map(|number| number as f32)
                    .or(self.former_choices.contains(name).then_some(self.info.start))
                    .ok_or_else(|| unknown(&format!("the sense {:?}", self.info.name), "value", name, known))
            }
        }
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

impl Array {
    pub fn filled(value: f32, length: usize) -> Array {
        if is_bool(value) { Array::Bools(vec![value as u8; length]) } else { Array::Floats(vec![value; length]) }
    }

    pub fn len(&self) -> usize {
        match self {
            Array::Floats(floats) => floats.len(),
            Array::Bools(bools) => bools.len(),
        }
    }

    pub fn floats(&mut self) -> &mut Vec<f32> {
        match self {
            Array::Floats(floats) => floats,
            Array::Bools(bools) => {
                *self = Array::Floats(bools.iter().map(|value| f32::from(*value)).collect());
                self.floats()
            }
        }
    }

    /// Sets a position, or adds one at the end.
    pub fn put(&mut self, position: usize, value: f32) {
        fn put<T: Copy>(values: &mut Vec<T>, position: usize, value: T) {
            match values.get_mut(position) {
                Some(old) => *old = value,
                None => values.push(value),
            }
        }
        match self {
            Array::Bools(bools) if is_bool(value) => put(bools, position, value as u8),
            _ => put(self.floats(), position, value),
        }
    }

    pub fn swap_remove(&mut self, position: usize) {
        match self {
            Array::Floats(floats) => _ = floats.swap_remove(position),
            Array::Bools(bools) => _ = bools.swap_remove(position),
        }
    }
}

fn is_bool(value: f32) -> bool {
    value == 0.0 || value == 1.0
}

/// The values' little-endian bytes, with no copy.
pub(crate) fn wire_bytes<T: bytemuck::Pod + Send>(mut values: Vec<T>) -> Bytes {
    struct Owner<T>(Vec<T>);
    impl<T: bytemuck::Pod> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    if cfg!(target_endian = "big") {
        values.iter_mut().for_each(|value| bytemuck::bytes_of_mut(value).reverse());
    }
    Bytes::from_owner(Owner(values))
}

pub(crate) fn ids_in(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|id| u64::from_le_bytes(*id))
}
