//! A shard's column for each register that its plan declares, and the loops over them all.

use std::ops::{Index, IndexMut};

use super::columns::{Column, Dense, Optional};
use super::ids::{BlockId, ShardSeat};
use super::mask::AgentMask;
use super::numbers::Numbers;
use super::prefetch::prefetch;
use super::sparse::Sparse;
use super::stamps::Stamps;
use crate::plan::model::{Flag, Kind, Layout, Register, RegisterType, Stamp};

/// A register's type, with the columns that hold it.
pub trait Stored: RegisterType {
    type Column: Column;

    fn columns(registers: &Registers) -> &[Self::Column];
    fn columns_mut(registers: &mut Registers) -> &mut Vec<Self::Column>;
}

macro_rules! registers {
    ($($field:ident: $type:ty => $column:ty,)*) => {
        /// By kind, and then by slot.
        #[derive(Debug, Default)]
        pub struct Registers {
            $($field: Vec<$column>,)*
        }

        $(impl Stored for $type {
            type Column = $column;

            #[inline(always)]
            fn columns(registers: &Registers) -> &[$column] {
                &registers.$field
            }

            #[inline(always)]
            fn columns_mut(registers: &mut Registers) -> &mut Vec<$column> {
                &mut registers.$field
            }
        })*
    };
}

registers! {
    f32s: f32 => Numbers,
    f64s: f64 => Dense,
    u16s: u16 => Optional<Sparse<u16>>,
    u32s: u32 => Optional<Sparse<u32>>,
    u64s: u64 => Optional<Sparse<u64>>,
    stamps: Stamp => Optional<Stamps>,
    flags: Flag => Optional<AgentMask>,
}

/// Runs the body with `$T` as the type of a [`Kind`].
macro_rules! with_kind {
    ($kind:expr, $T:ident => $body:expr) => {
        match $kind {
            Kind::F32 => with_kind!(@as f32, $T => $body),
            Kind::F64 => with_kind!(@as f64, $T => $body),
            Kind::U16 => with_kind!(@as u16, $T => $body),
            Kind::U32 => with_kind!(@as u32, $T => $body),
            Kind::U64 => with_kind!(@as u64, $T => $body),
            Kind::Stamp => with_kind!(@as Stamp, $T => $body),
            Kind::Flag => with_kind!(@as Flag, $T => $body),
        }
    };
    (@as $type:ty, $T:ident => $body:expr) => {{
        type $T = $type;
        $body
    }};
}
pub(in crate::engine) use with_kind;

impl<T: Stored> Index<Register<T>> for Registers {
    type Output = T::Column;

    #[inline(always)]
    fn index(&self, register: Register<T>) -> &T::Column {
        &T::columns(self)[register.slot()]
    }
}

impl<T: Stored> IndexMut<Register<T>> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, register: Register<T>) -> &mut T::Column {
        &mut T::columns_mut(self)[register.slot()]
    }
}

impl Registers {
    pub fn new(layout: &Layout) -> Registers {
        let mut registers = Registers::default();
        for kind in Kind::ALL {
            let count = layout.of_kind(kind).len();
            with_kind!(kind, T => T::columns_mut(&mut registers).resize_with(count, Default::default));
        }
        registers
    }

    /// Adds empty blocks until there are this many.
    pub fn grow(&mut self, layout: &Layout, blocks: usize) {
        for kind in Kind::ALL {
            with_kind!(kind, T => for (column, declared) in T::columns_mut(self).iter_mut().zip(layout.of_kind(kind)) {
                column.grow(blocks, declared.start);
            });
        }
    }

    pub fn spawn(&mut self, layout: &Layout, seat: ShardSeat) {
        for kind in Kind::ALL {
            with_kind!(kind, T => for (column, declared) in T::columns_mut(self).iter_mut().zip(layout.of_kind(kind)) {
                column.spawn(seat, declared.start);
            });
        }
    }

    pub fn despawn(&mut self, seat: ShardSeat) {
        for kind in Kind::ALL {
            with_kind!(kind, T => for column in T::columns_mut(self) {
                column.clear(seat.block(), seat.mask());
            });
        }
    }

    /// Into a free seat, from registers of the same layout.
    pub fn copy_agent(&mut self, seat: ShardSeat, source: &Registers, source_seat: ShardSeat) {
        for kind in Kind::ALL {
            with_kind!(kind, T => for (column, source) in T::columns_mut(self).iter_mut().zip(T::columns(source)) {
                column.copy_agent(seat, source, source_seat);
            });
        }
    }

    /// Takes these agents' values out of the listed registers.
    #[inline]
    pub fn clear(&mut self, listed: &[(Kind, usize)], block: BlockId, agents: AgentMask) {
        for &(kind, slot) in listed {
            with_kind!(kind, T => T::columns_mut(self)[slot].clear(block, agents));
        }
    }

    /// Fetches the short columns all at once. A tick would otherwise wait for each of their cache lines in turn.
    pub fn warm(&self, now: u64) {
        for kind in Kind::ALL {
            with_kind!(kind, T => for column in T::columns(self) {
                column.warm();
            });
        }
        for deadlines in self.u64s.iter().flat_map(Optional::cells) {
            deadlines.prefetch_if_due(now);
        }
    }

    /// For the long columns. The first `cached_senses` are left out.
    #[inline]
    pub fn prefetch(&self, block: BlockId, cached_senses: usize) {
        for column in &self.f32s[cached_senses..] {
            column.prefetch(block);
        }
        for column in &self.f64s {
            prefetch(&column.0[block]);
        }
    }

    pub fn sweep_stamps(&mut self, now: u64) {
        for stamps in self.stamps.iter_mut().flat_map(Optional::cells_mut) {
            stamps.sweep(now);
        }
    }

    /// The most that one block's registers can come to take.
    pub fn block_bytes(layout: &Layout) -> usize {
        let of_kind = |kind| {
            let bytes: fn(bool) -> usize = with_kind!(kind, T => <T as Stored>::Column::block_bytes);
            layout.of_kind(kind).iter().map(move |declared| bytes(declared.varies))
        };
        Kind::ALL.into_iter().flat_map(of_kind).sum()
    }
}
