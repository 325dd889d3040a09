//! What a plan passes besides an action's name: arguments, and messages.

use std::ops::Index;
use std::sync::Arc;

use ergo_proto::v1::{ArgumentColumn, PackedEmitted};

use crate::array::ids_in;

/// What an argument holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument {
    /// A boolean is 0 or 1.
    Number(f32),
    /// One of the game's handles, or 0 for none.
    Id(u64),
    /// A quoted constant, or the name of a sense's value.
    Text(Arc<str>),
}

/// Numbers are compared by their bits, so that every argument equals itself.
impl PartialEq for Argument {
    fn eq(&self, other: &Argument) -> bool {
        match (self, other) {
            (Argument::Number(one), Argument::Number(other)) => one.to_bits() == other.to_bits(),
            (Argument::Id(one), Argument::Id(other)) => one == other,
            (Argument::Text(one), Argument::Text(other)) => one == other,
            _ => false,
        }
    }
}

impl Eq for Argument {}

/// Sorted by name.
pub(crate) type ArgumentList = Vec<(Arc<str>, Argument)>;

/// A decision's or a message's arguments. `arguments["target"]` panics if there is none of that name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arguments<'w>(pub(crate) &'w [(Arc<str>, Argument)]);

impl<'w> Arguments<'w> {
    /// The one of this name.
    pub fn get(self, name: &str) -> Option<&'w Argument> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// The one of this name, if it is a number.
    pub fn number(self, name: &str) -> Option<f32> {
        if let Argument::Number(number) = self.get(name)? { Some(*number) } else { None }
    }

    /// The one of this name, if it is an id.
    pub fn id(self, name: &str) -> Option<u64> {
        if let Argument::Id(id) = self.get(name)? { Some(*id) } else { None }
    }

    /// The one of this name, if it is a text.
    pub fn text(self, name: &str) -> Option<&'w str> {
        if let Argument::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    /// All of them, by name.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (&'w str, &'w Argument)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}

impl Index<&str> for Arguments<'_> {
    type Output = Argument;

    fn index(&self, name: &str) -> &Argument {
        self.get(name).unwrap_or_else(|| panic!("there is no argument {name:?}"))
    }
}

/// What an `emit` sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message<'w> {
    /// The agent that sent it.
    pub agent: u64,
    /// Its name in the plan.
    pub name: &'w str,
    /// Its own, and those of the steps around it.
    pub arguments: Arguments<'w>,
}

pub(crate) struct KeptMessage(u64, Arc<str>, ArgumentList);

impl KeptMessage {
    /// Whatever does not fit the protocol is left out.
    pub fn unpack(packed: &PackedEmitted, texts: &[Arc<str>]) -> Vec<KeptMessage> {
        let name = |number| texts.get(number).cloned().unwrap_or_default();
        let headings = ids_in(&packed.agents).zip(numbers_in(&packed.names));
        let mut messages = Vec::from_iter(headings.map(|(agent, number)| KeptMessage(agent, name(number), Vec::new())));
        for (position, name, value) in unpack(&packed.arguments, texts) {
            if let Some(KeptMessage(.., arguments)) = messages.get_mut(position) {
                arguments.push((name, value));
            }
        }
        messages
    }

    pub fn borrow(&self) -> Message<'_> {
        Message { agent: self.0, name: &self.1, arguments: Arguments(&self.2) }
    }
}

/// Each value with its position and its name, in the order of the names.
pub(crate) fn unpack(
    columns: &[ArgumentColumn],
    texts: &[Arc<str>],
) -> impl Iterator<Item = (usize, Arc<str>, Argument)> {
    columns.iter().flat_map(move |column| {
        let numbers = column.numbers.as_chunks().0.iter().map(|number| Argument::Number(f32::from_le_bytes(*number)));
        let words =
            numbers_in(&column.texts).map(|number| Argument::Text(texts.get(number).cloned().unwrap_or_default()));
        let (name, values) =
            (Arc::<str>::from(&*column.name), numbers.chain(ids_in(&column.ids).map(Argument::Id)).chain(words));
        numbers_in(&column.positions).zip(values).map(move |(position, value)| (position, name.clone(), value))
    })
}

pub(crate) fn numbers_in(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.as_chunks().0.iter().map(|number| u32::from_le_bytes(*number) as usize)
}
