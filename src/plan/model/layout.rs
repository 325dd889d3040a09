//! An agent's state, as a list of typed registers. `compile/registers.rs` declares them.
//!
//! The engine spawns, moves, clears, migrates and sizes agents by going through this list, so it needs no change for
//! a new register.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::plan::ids::{ChoiceId, CompetenceId, DoingId, DriveId, LayerId, SampleId, ScopeId};

/// What a register holds. The first two always have a value, and the others begin with none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    F32,
    F64,
    U16,
    U32,
    U64,
    Stamp,
    Flag,
}

impl Kind {
    pub const ALL: [Kind; 7] = [Kind::F32, Kind::F64, Kind::U16, Kind::U32, Kind::U64, Kind::Stamp, Kind::Flag];
}

/// As a register's type: a past tick, which takes less room than a `u64` while it is recent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp;

/// As a register's type: a yes or no.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flag;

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
register_types!(f32 => F32, f64 => F64, u16 => U16, u32 => U32, u64 => U64, Stamp => Stamp, Flag => Flag);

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
    Id(u16),
    Layer(LayerId),
    Sample(SampleId),
    Doing(DoingId),
    Rule(usize),
    Scope(ScopeId),
    Competence(CompetenceId),
    Drive(DriveId),
    /// A drive's level of this depth, or the scope that is open in it.
    Level(DriveId, usize),
    /// A competence's step, as one of a drive's levels reaches it.
    Counter(DriveId, usize, ChoiceId),
    /// By its position among the level's.
    Argument(DriveId, usize, usize),
    /// A drive's part in its slot.
    Ticket(DriveId),
}

impl Owner {
    pub fn drive(self) -> Option<DriveId> {
        match self {
            Owner::Drive(drive)
            | Owner::Level(drive, _)
            | Owner::Counter(drive, ..)
            | Owner::Argument(drive, ..)
            | Owner::Ticket(drive) => Some(drive),
            _ => None,
        }
    }
}

/// How a register's value depends on a world's clock, which matters when an agent is paused or changes world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    Timeless,
    /// A tick to come. From [`STOPPED`] on, it is that plus the ticks that are left on a clock that stands still.
    Deadline,
    /// A number of ticks.
    Length,
    /// A past tick, of which only the order among an agent's drives matters.
    Order,
}

pub(crate) const STOPPED: u64 = 1 << 63;

/// The part of a plan that a register's value is the number of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refers {
    Nothing,
    Behaviour,
    PatternStep,
    Choice,
    Scope,
}

impl Refers {
    pub const ALL: [Refers; 5] = [Self::Nothing, Self::Behaviour, Self::PatternStep, Self::Choice, Self::Scope];
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration {
    pub owner: Owner,
    /// With its owner's name, this names the register in every version of the plan.
    pub field: &'static str,
    /// A new agent's value, for the kinds that always have one.
    pub start: f64,
    pub on_new_version: OnNewVersion,
    pub refers: Refers,
    pub timing: Timing,
    /// Two agents can come to hold different values, so it can need an array.
    pub varies: bool,
}

/// What becomes of a register that the plan's last version had too, unless its drive keeps running. Any other begins at
/// its start.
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
    /// It begins at its start.
    Restart,
}

/// What the tick rules do to a drive. Each verb clears the registers that are declared with it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Verb {
    /// Also part of rewinding, which is part of dropping.
    EndAction,
    /// Also part of disarming.
    Drop,
    Disarm,
}

/// The handles of one drive's registers. The state table in docs/tick-rules.md says what each means.
#[derive(Debug)]
pub(crate) struct DriveRegisters {
    /// Only a ramp has one.
    pub activation: Option<Register<f64>>,
    /// The gain that a ramp took on the last tick, if it has a `gain`.
    pub gain: Option<Register<f32>>,
    /// The current action, as a behaviour's number.
    pub action: Register<u16>,
    pub action_started: Register<Stamp>,
    pub stickiness_spent: Register<u16>,
    /// No value means that it is ready.
    pub ready_at: Register<u64>,
    pub gave_up_at: Register<u64>,
    /// Since when it has been able to run, and has lost. Only for people to see.
    pub losing_since: Register<Stamp>,
    /// Its `forget_after` in ticks, and the tick on which that runs out, unless it has just been armed or selected.
    pub forgetting: Option<(Register<u64>, Register<u64>)>,
    /// If it has a slot.
    pub tickets: Option<TicketRegisters>,
    /// From its own inwards.
    pub levels: Vec<LevelRegisters>,
    /// One fewer than the levels: each is open in the level of its number, and opens the next.
    pub scopes: Vec<ScopeRegisters>,
    /// Some scope of it can be uninterruptible.
    pub can_protect: bool,
    /// By [`Verb`]: the registers that it clears.
    pub cleared_by: [Slots; 3],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TicketRegisters {
    /// The value of `per` that it has a ticket for, and that it last had one for.
    pub held: Register<u64>,
    pub last: Register<u64>,
    /// If it asked on its agent's last tick: for how many ticks in a row, or 0 if it was then given a ticket.
    pub asking: Register<u64>,
}

/// For a layer other than the main one, what a block's own flags say of that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerRegisters {
    pub idle: Register<Flag>,
    pub started: Register<Flag>,
    pub changed: Register<Flag>,
}

/// It holds a word, while a scope that passes this argument is entered.
#[derive(Debug)]
pub(crate) struct ArgumentRegister {
    pub name: Arc<str>,
    pub is_id: bool,
    pub word: Register<u64>,
}

/// The kind and slot of some registers.
pub(crate) type Slots = Vec<(Kind, usize)>;

#[derive(Debug)]
pub(crate) struct LevelRegisters {
    /// The number of a pattern's step.
    pub place: Register<u32>,
    /// The number of the last competence step on the way to the place. Only for people to see.
    pub entered_by: Register<u32>,
    /// The number of a competence's step.
    pub blame: Register<u32>,
    /// A count for each of the level's `counters`.
    pub failures: Vec<Register<u16>>,
    /// Some count is above 0. The drive's own level has a plain mask for that.
    pub failing: Option<Register<Flag>>,
    /// What rewinding the level clears.
    pub rewound: Slots,
}

/// Each of the optional ones is there only if some step of that level needs it.
#[derive(Debug)]
pub(crate) struct ScopeRegisters {
    /// The number of the scope that is open.
    pub open: Register<u32>,
    pub entered: Register<Flag>,
    /// Its step holds, whatever its level has.
    pub always_holds: Register<Flag>,
    pub protects: Option<Register<Flag>>,
    /// The ticks on which its `for` and its `timeout` run out. `engine/phases/scopes.rs` says how they pause.
    pub done_at: Option<Register<u64>>,
    pub fails_at: Option<Register<u64>>,
    /// In ticks, as it was worked out on entering.
    pub cooldown: Option<Register<u64>>,
    pub repeats_done: Option<Register<u32>>,
    /// Sorted by name.
    pub arguments: Vec<ArgumentRegister>,
    /// What closing it clears.
    pub closed: Slots,
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    /// By kind, and then by slot.
    declarations: [Vec<Declaration>; Kind::ALL.len()],
    /// By id. None is kept as no value.
    pub ids: Vec<Register<u64>>,
    /// By layer.
    pub layers: Vec<Option<LayerRegisters>>,
    /// By sample: the ticks since its condition held, or for which it has held, where -1 means that it does not.
    pub samples: Vec<Register<f64>>,
    /// By name that `doing` asks about.
    pub doing: Vec<Register<Flag>>,
    /// By rule: the first tick on which it may fire again.
    pub rules_ready_at: Vec<Option<Register<u64>>>,
    /// By scope: the first tick on which its step has cooled down.
    pub steps_ready_at: Vec<Option<Register<u64>>>,
    /// By competence: the step that one with `no_repeat` last entered.
    pub last_entered: Vec<Option<Register<u32>>>,
    /// By drive.
    pub drives: Vec<DriveRegisters>,
    /// How many conditions the drives watch, each counting its own.
    pub watched: usize,
    /// Some drive can.
    pub can_protect: bool,
    /// Some scope passes arguments.
    pub has_arguments: bool,
}

impl Layout {
    pub fn declare<T: RegisterType>(&mut self, declaration: Declaration) -> Register<T> {
        let of_kind = &mut self.declarations[T::KIND as usize];
        of_kind.push(declaration);
        Register::at(of_kind.len() - 1)
    }

    /// By slot.
    #[inline]
    pub fn of_kind(&self, kind: Kind) -> &[Declaration] {
        &self.declarations[kind as usize]
    }
}
