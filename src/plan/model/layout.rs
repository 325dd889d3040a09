//! An agent's state, as a list of typed registers. `compile/registers.rs` declares them.
//!
//! The engine spawns, moves, clears, migrates and sizes agents by going through this list, so it needs no change for
//! a new register.

use std::marker::PhantomData;

use foldhash::HashMap;

use crate::plan::ids::{ChoiceId, DriveId};

/// What a register holds. The first two always have a value, and the others begin with none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    F32,
    F64,
    U16,
    U32,
    U64,
    Stamp,
}

impl Kind {
    pub const ALL: [Kind; 6] = [Kind::F32, Kind::F64, Kind::U16, Kind::U32, Kind::U64, Kind::Stamp];
}

/// As a register's type: a past tick, which takes less room than a `u64` while it is recent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp;

/// The Rust type that stands for a [`Kind`].
pub(crate) trait RegisterType: Copy {
    const KIND: Kind;
}

macro_rules! register_types {
    ($($type:ty => $kind:ident),*) => {
        $(impl RegisterType for $type {
            const KIND: Kind = Kind::$kind;
        })*
    };
}
register_types!(f32 => F32, f64 => F64, u16 => U16, u32 => U32, u64 => U64, Stamp => Stamp);

/// A handle to one register: its position among those of its kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Register<T>(u32, PhantomData<T>);

impl<T> Register<T> {
    #[inline(always)]
    fn at(slot: usize) -> Register<T> {
        Register(slot as u32, PhantomData)
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize
    }
}

impl Register<f32> {
    /// Senses are the first registers of their kind, in the plan's order.
    #[inline(always)]
    pub fn of_sense(sense: u16) -> Register<f32> {
        Register::at(usize::from(sense))
    }

    pub fn of_senses(count: usize) -> impl Iterator<Item = Register<f32>> {
        (0..count).map(Register::at)
    }
}

/// The part of the plan that a register belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Sense(u16),
    Drive(DriveId),
    /// A competence's step, as one drive reaches it.
    Choice(DriveId, ChoiceId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration {
    pub owner: Owner,
    /// With its owner's name, this names the register in every version of the plan.
    pub field: &'static str,
    /// A new agent's value, for the kinds that always have one.
    pub start: f64,
    pub on_new_version: OnNewVersion,
    /// Two agents can come to hold different values, so it can need an array.
    pub varies: bool,
}

/// What becomes of a register that the plan's last version had too. Any other begins at its start.
#[derive(Clone, Copy, Debug)]
pub(crate) enum OnNewVersion {
    Keep,
    /// A sense keeps its value, and a named value its name.
    KeepNamedValue,
    KeepWithin {
        lowest: f64,
        highest: f64,
    },
    /// It loses its values, and keeps its memory.
    Clear,
}

/// What the tick rules do to a drive. Each verb clears the registers that are declared with it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Verb {
    /// Also part of rewinding.
    EndAction,
    /// Also part of dropping.
    Rewind,
    /// Also part of disarming.
    Drop,
    Disarm,
}

/// The handles of one drive's registers. The state table in docs/tick-rules.md says what each means.
#[derive(Debug)]
pub(crate) struct DriveRegisters {
    /// Only a ramp has one.
    pub activation: Option<Register<f64>>,
    /// The current action, as a behaviour's number.
    pub action: Register<u16>,
    pub action_started: Register<Stamp>,
    /// The number of a pattern's step.
    pub place: Register<u32>,
    /// The number of the last competence step on the way to the place. Only for people to see.
    pub entered_by: Register<u32>,
    /// An index into `failures`.
    pub blame: Register<u16>,
    /// A count for each of the drive's `counters`.
    pub failures: Vec<Register<u16>>,
    pub stickiness_spent: Register<u16>,
    /// No value means that it is ready.
    pub ready_at: Register<u64>,
    pub gave_up_at: Register<u64>,
    /// Since when it has been able to run, and has lost. Only for people to see.
    pub losing_since: Register<Stamp>,
    /// By [`Verb`]: the kind and slot of each register that it clears.
    pub cleared_by: [Vec<(Kind, usize)>; 4],
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    /// By kind, and then by slot.
    declarations: [Vec<Declaration>; Kind::ALL.len()],
    slots: HashMap<(Owner, &'static str), usize>,
    /// By drive.
    pub drives: Vec<DriveRegisters>,
}

impl Layout {
    pub fn declare<T: RegisterType>(&mut self, declaration: Declaration) -> Register<T> {
        let of_kind = &mut self.declarations[T::KIND as usize];
        self.slots.insert((declaration.owner, declaration.field), of_kind.len());
        of_kind.push(declaration);
        Register::at(of_kind.len() - 1)
    }

    /// By slot.
    #[inline]
    pub fn of_kind(&self, kind: Kind) -> &[Declaration] {
        &self.declarations[kind as usize]
    }

    /// A field has the same kind in every plan.
    pub fn slot_of(&self, owner: Owner, field: &'static str) -> Option<usize> {
        self.slots.get(&(owner, field)).copied()
    }
}
