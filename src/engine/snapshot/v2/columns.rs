//! One block's part of a register, for each kind of register.

use bytemuck::Pod;

use super::names::Names;
use crate::engine::api::LoadError;
use crate::engine::snapshot::bytes::{Reader, Writer};
use crate::engine::snapshot::masks::{
    misfit, read_column, read_masks, read_numbers, read_sparse, require, write_column, write_masks, write_sparse,
};
use crate::engine::storage::{AgentMask, BlockId, Cell, Dense, Numbers, Optional, Sparse, Stamps};
use crate::plan::model::{Declaration, OnNewVersion};

/// All that a register is read with.
pub struct Reading<'a> {
    pub block: BlockId,
    pub live: AgentMask,
    pub tick: u64,
    pub declared: &'a Declaration,
    pub names: &'a Names,
}

pub trait SavedColumn {
    fn write(&self, block: BlockId, live: AgentMask, out: &mut Writer);
    /// Into a block that is new.
    fn read(&mut self, reading: &Reading, input: &mut Reader) -> Result<(), LoadError>;
}

impl Reading<'_> {
    fn allows(&self, number: f64) -> bool {
        match self.declared.on_new_version {
            OnNewVersion::KeepWithin { lowest, highest } => (lowest..=highest).contains(&number),
            _ => !number.is_nan(),
        }
    }
}

impl SavedColumn for Numbers {
    fn write(&self, block: BlockId, live: AgentMask, out: &mut Writer) {
        write_column(&self.block(block), live, out);
    }

    fn read(&mut self, reading: &Reading, input: &mut Reader) -> Result<(), LoadError> {
        read_numbers(self, reading.block, reading.live, input, |value| reading.allows(value.into()))
    }
}

impl SavedColumn for Dense {
    fn write(&self, block: BlockId, live: AgentMask, out: &mut Writer) {
        write_column(&self.0[block], live, out);
    }

    fn read(&mut self, reading: &Reading, input: &mut Reader) -> Result<(), LoadError> {
        read_column(&mut self.0[reading.block], reading.live, input, |value| reading.allows(value))
    }
}

impl<T> SavedColumn for Optional<Sparse<T>>
where
    T: Pod + Ord + Default + Into<u64> + TryFrom<u64>,
    Sparse<T>: Cell,
{
    fn write(&self, block: BlockId, _: AgentMask, out: &mut Writer) {
        write_optional(self.at(block), out);
    }

    fn read(&mut self, reading: &Reading, input: &mut Reader) -> Result<(), LoadError> {
        let renumber = |saved: T| T::try_from(reading.names.renumber(reading.declared.refers, saved.into())?).ok();
        self.put(reading.block, read_optional(reading.live, input)?.try_map(renumber).ok_or_else(misfit)?);
        Ok(())
    }
}

impl SavedColumn for Optional<Stamps> {
    fn write(&self, block: BlockId, _: AgentMask, out: &mut Writer) {
        let Stamps { low_bits, old } = self.at(block);
        write_optional(low_bits, out);
        write_optional(old.as_deref().unwrap_or(Sparse::<u64>::vacant()), out);
    }

    fn read(&mut self, reading: &Reading, input: &mut Reader) -> Result<(), LoadError> {
        let low_bits = read_optional(reading.live, input)?;
        let old: Sparse<u64> = read_optional(low_bits.present(), input)?;
        require(old.matching(reading.live, |tick| tick > reading.tick).is_empty())?;
        self.put(reading.block, Stamps { low_bits, old: old.present().any().then(|| Box::new(old)) });
        Ok(())
    }
}

impl SavedColumn for Optional<AgentMask> {
    fn write(&self, block: BlockId, _: AgentMask, out: &mut Writer) {
        write_masks([*self.at(block)], out);
    }

    fn read(&mut self, reading: &Reading, input: &mut Reader) -> Result<(), LoadError> {
        read_masks(reading.live, input).map(|[raised]| self.put(reading.block, raised))
    }
}

fn write_optional<T: Pod + Ord>(values: &Sparse<T>, out: &mut Writer) {
    let mut others = values.present();
    write_masks([others], out);
    match values.take_group(&mut others) {
        Some((agents, value)) if others.is_empty() => {
            let mut shared = Sparse::empty(value);
            shared.set(agents, value);
            write_sparse(&shared, out);
        }
        _ => write_sparse(values, out),
    }
}

fn read_optional<T: Pod + Ord + Default>(within: AgentMask, input: &mut Reader) -> Result<Sparse<T>, LoadError> {
    let [present] = read_masks(within, input)?;
    read_sparse(present, input, |_| true)
}
