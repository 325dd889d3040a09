//! One sense's values for all of a plan's agents, and arrays as the wire has them.

use bytes::Bytes;
use ergo_proto::v1::Column;

/// A value as it is sent.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sensed {
    Number(f32),
    Id(u64),
}

pub(crate) enum Array {
    Floats(Vec<f32>),
    Bools(Vec<u8>),
    Ids(Vec<u64>),
}

impl Array {
    pub fn filled(value: Sensed, length: usize) -> Array {
        match value {
            Sensed::Number(number) if is_bool(number) => Array::Bools(vec![number as u8; length]),
            Sensed::Number(number) => Array::Floats(vec![number; length]),
            Sensed::Id(id) => Array::Ids(vec![id; length]),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Array::Floats(floats) => floats.len(),
            Array::Bools(bools) => bools.len(),
            Array::Ids(ids) => ids.len(),
        }
    }

    pub fn get(&self, position: usize) -> Sensed {
        match self {
            Array::Floats(floats) => Sensed::Number(floats[position]),
            Array::Bools(bools) => Sensed::Number(bools[position].into()),
            Array::Ids(ids) => Sensed::Id(ids[position]),
        }
    }

    /// None, if it holds ids.
    pub fn numbers(&self) -> impl Iterator<Item = f32> {
        (0..self.len()).filter_map(|position| if let Sensed::Number(it) = self.get(position) { Some(it) } else { None })
    }

    /// Sets a position, or adds one at the end. The value is of the array's kind.
    pub fn put(&mut self, position: usize, value: Sensed) {
        fn put<T: Copy>(values: &mut Vec<T>, position: usize, value: T) {
            match values.get_mut(position) {
                Some(old) => *old = value,
                None => values.push(value),
            }
        }
        match (&mut *self, value) {
            (Array::Ids(ids), Sensed::Id(id)) => put(ids, position, id),
            (Array::Floats(floats), Sensed::Number(number)) => put(floats, position, number),
            (Array::Bools(bools), Sensed::Number(number)) if is_bool(number) => put(bools, position, number as u8),
            (Array::Bools(_), Sensed::Number(_)) => {
                *self = Array::Floats(self.numbers().collect());
                self.put(position, value);
            }
            _ => debug_assert!(false, "a sense holds either ids or numbers"),
        }
    }

    pub fn into_column(self, sense: &str) -> Column {
        let column = Column { sense: sense.to_owned(), ..Column::default() };
        match self {
            Array::Floats(floats) => Column { floats: wire_bytes(floats), ..column },
            Array::Bools(bools) => Column { bools: bools.into(), ..column },
            Array::Ids(ids) => Column { ids: wire_bytes(ids), ..column },
        }
    }

    pub fn swap_remove(&mut self, position: usize) {
        match self {
            Array::Floats(floats) => _ = floats.swap_remove(position),
            Array::Bools(bools) => _ = bools.swap_remove(position),
            Array::Ids(ids) => _ = ids.swap_remove(position),
        }
    }
}

/// A -0 is not, since a plan can tell it from 0.
fn is_bool(value: f32) -> bool {
    value.to_bits() == 0 || value == 1.0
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

pub(crate) fn values_in(column: &Column) -> impl Iterator<Item = Sensed> {
    let floats = column.floats.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
    let numbers = floats.chain(column.bools.iter().map(|it| f32::from(*it)));
    numbers.map(Sensed::Number).chain(ids_in(&column.ids).map(Sensed::Id))
}

/// Each value with its agent, for a batch of these agents.
pub(crate) fn by_agent<'a>(column: &'a Column, agents: &'a [u8]) -> impl Iterator<Item = (u64, Sensed)> {
    let listed = column.positions.as_chunks().0.iter().map(|position| u32::from_le_bytes(*position) as usize);
    let positions = listed.chain((0..).take_while(|_| column.positions.is_empty()));
    let agents = positions.map_while(|position| agents.as_chunks().0.get(position).map(|id| u64::from_le_bytes(*id)));
    agents.zip(values_in(column))
}

/// For values of one kind, each with its position.
pub(crate) fn column_of_some(sense: &str, mut values: Vec<(u32, Sensed)>) -> Column {
    values.sort_unstable_by_key(|(position, _)| *position);
    let mut array = Array::filled(values.first().map_or(Sensed::Id(0), |(_, value)| *value), 0);
    values.iter().for_each(|(_, value)| array.put(usize::MAX, *value));
    let positions = wire_bytes(Vec::from_iter(values.iter().map(|(position, _)| *position)));
    Column { positions, ..array.into_column(sense) }
}
