//! A plan's senses.

/// Something that the game tells an agent about its world, or that the agent remembers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sense {
    /// Its name in the plan.
    pub name: String,
    /// Its value until the game sets one.
    pub start: f32,
    /// The names of its values, if it has named values. A value is its index here.
    pub choices: Vec<String>,
    /// The table that declares it.
    pub kind: SenseKind,
    /// It starts as `true` or `false`, so people think of it so.
    pub(crate) is_boolean: bool,
}

/// A sense's value as its plan would write it.
#[cfg(feature = "server")]
pub(crate) enum Worded<'s> {
    Name(&'s str),
    Truth(bool),
    Number(f32),
}

/// Who writes a [`Sense`], and for how long it keeps its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SenseKind {
    /// The game sets it. An event's fields are of this kind too.
    Sense,
    /// The game sets it once, for every agent of the world.
    World,
    /// The game sets it, and it goes back to false at the end of the tick.
    Event,
    /// The plan writes it, and the game may too.
    Memory,
}

impl Sense {
    #[cfg(feature = "server")]
    pub(crate) fn worded(&self, value: f32) -> Worded<'_> {
        match position_in(&self.choices, value) {
            Some(position) => Worded::Name(&self.choices[position]),
            None if self.is_boolean && [0.0, 1.0].contains(&value) => Worded::Truth(value == 1.0),
            None => Worded::Number(value),
        }
    }

    /// From the values of a version that had these `choices` to this one's, if they differ. A named value keeps its
    /// name, and one whose name is gone becomes the starting value.
    pub(crate) fn renumbering(&self, choices: &[String]) -> Option<impl Fn(f32) -> f32 + use<>> {
        if choices.is_empty() || self.choices.is_empty() || choices == self.choices {
            return None;
        }
        let (numbers, start): (foldhash::HashMap<&String, usize>, _) =
            (self.choices.iter().zip(0..).collect(), self.start);
        let renumbered: Vec<f32> =
            choices.iter().map(|name| numbers.get(name).map_or(start, |it| *it as f32)).collect();
        Some(move |value: f32| match position_in(&renumbered, value) {
            _ if value.is_nan() => value,
            Some(position) => renumbered[position],
            None => start,
        })
    }
}

/// The entry of a list of named values that a sense's value stands for.
pub(crate) fn position_in<T>(list: &[T], value: f32) -> Option<usize> {
    (value >= 0.0 && value.fract() == 0.0 && (value as usize) < list.len()).then_some(value as usize)
}
