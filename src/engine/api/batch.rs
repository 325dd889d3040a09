//! Senses as arrays.

use std::borrow::Cow;

/// Senses for many agents of one plan, as one array for each sense.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    pub(in crate::engine) plan: &'a str,
    /// Little-endian ids, or `None` for those of the last batch.
    pub(in crate::engine) agents: Option<Cow<'a, [u8]>>,
    pub(in crate::engine) columns: Vec<Column<'a>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Column<'a> {
    pub sense: &'a str,
    pub values: Values<'a>,
    /// Little-endian `u32`s, if it has values only for these positions of the batch.
    pub positions: Option<&'a [u8]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Values<'a> {
    /// Little-endian.
    Floats(Cow<'a, [u8]>),
    Bools(&'a [u8]),
    /// From the lowest of the first byte.
    #[cfg_attr(not(feature = "protocol"), expect(dead_code, reason = "they only save bytes on the wire"))]
    Bits(&'a [u8]),
    /// Little-endian.
    Ids(Cow<'a, [u8]>),
}

impl<'a> Batch<'a> {
    /// A batch whose arrays, and whose decisions, are in the order of `agents`.
    pub fn new(plan: &'a str, agents: &'a [u64]) -> Batch<'a> {
        Batch { plan, agents: Some(little_endian(agents)), columns: Vec::new() }
    }

    /// A batch for the agents of this plan's last batch.
    pub fn same_agents(plan: &'a str) -> Batch<'a> {
        Batch { plan, agents: None, columns: Vec::new() }
    }

    /// Adds one value for each agent.
    pub fn floats(self, sense: &'a str, values: &'a [f32]) -> Self {
        self.column(Column { sense, values: Values::Floats(little_endian(values)), positions: None })
    }

    /// Adds one value for each agent.
    pub fn bools(self, sense: &'a str, values: &'a [bool]) -> Self {
        self.column(Column { sense, values: Values::Bools(bytemuck::cast_slice(values)), positions: None })
    }

    /// Adds one value for each agent, of a sense that holds ids.
    pub fn ids(self, sense: &'a str, values: &'a [u64]) -> Self {
        self.column(Column { sense, values: Values::Ids(little_endian(values)), positions: None })
    }

    #[cfg(feature = "protocol")]
    pub(crate) fn from_id_bytes(plan: &'a str, agents: &'a [u8]) -> Batch<'a> {
        Batch { plan, agents: Some(Cow::Borrowed(agents)), columns: Vec::new() }
    }

    pub(crate) fn column(mut self, column: Column<'a>) -> Self {
        self.columns.push(column);
        self
    }
}

/// Borrows on a little-endian processor.
pub(crate) fn little_endian<T: bytemuck::Pod>(values: &[T]) -> Cow<'_, [u8]> {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    if cfg!(target_endian = "little") {
        Cow::Borrowed(bytes)
    } else {
        bytes.chunks_exact(size_of::<T>()).flat_map(|value| value.iter().rev().copied()).collect()
    }
}
