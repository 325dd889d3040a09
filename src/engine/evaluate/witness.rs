//! Notes on what a tick made of each step, for someone who wants to know why. A tick with no witness only tests for one.

use crate::engine::storage::{AgentMask, BlockId, Registers, ShardSeat};
use crate::plan::ids::{CompetenceId, DriveId, WritesId};
use crate::plan::model::{AnyStep, Layout};

/// What a note is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Drive,
    Competence(CompetenceId),
    Step(AnyStep),
    /// A rule, or a `set` or an `emit` step.
    Writes(WritesId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The search went into it.
    Taken,
    /// A `check` held, or a rule, a `set` or an `emit` ran.
    Ran,
    /// A drive came to its end, so `done` holds.
    Done,

    WhenFails,
    Cooling,
    UntilHolds,
    NoTriesLeft,
    FailIfHolds,
    CheckFails,
    GoalHolds,
    NoWeight,
    WouldRepeat,
    NotDrawn,
    LeadsNowhere,
    /// The search came to a competence or a pattern that it had been in before.
    Circles,

    EndedByUntil,
    Lasted,
    TimedOut,
    EndedByFailIf,
    Stuck,
}

#[cfg(feature = "server")]
impl Fate {
    /// A step that was running has stopped.
    pub fn is_ending(self) -> bool {
        matches!(self, Fate::EndedByUntil | Fate::Lasted | Fate::TimedOut | Fate::EndedByFailIf | Fate::Stuck)
    }

    pub fn is_passing_over(self) -> bool {
        !self.is_ending() && !matches!(self, Fate::Taken | Fate::Ran | Fate::Done)
    }
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only the inspector reads these"))]
pub struct Note {
    /// `None` for a rule.
    pub drive: Option<DriveId>,
    pub part: Part,
    pub fate: Fate,
    pub agents: AgentMask,
    /// Which of the witness's states it saw.
    pub state: usize,
    /// It was made in phase 6.
    pub is_of_selection: bool,
}

/// Of one block, on one tick.
#[derive(Debug, Default)]
pub struct Witness {
    pub notes: Vec<Note>,
    /// If they are wanted: the first lane's registers before each write, and as the tick ends.
    pub states: Option<Vec<Registers>>,
    /// Which of those selection saw.
    pub selection: Option<usize>,
}

impl Witness {
    pub(super) fn state(&self) -> usize {
        self.states.as_ref().map_or(0, Vec::len)
    }

    pub fn begin_selection(&mut self) {
        self.selection = Some(self.state());
    }

    #[cold]
    pub fn keep_state(&mut self, layout: &Layout, registers: &Registers, block: BlockId) {
        if let Some(states) = &mut self.states {
            let mut copy = Registers::new(layout);
            copy.grow(layout, 1);
            copy.copy_agent(ShardSeat(0), registers, block.seat(0));
            states.push(copy);
        }
    }
}
