//! One agent's decision, as a game reads it.

use ergo_proto::v1::Status;

use crate::arguments::Arguments;

/// What one agent should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision<'w> {
    /// The game's id for it.
    pub agent: u64,
    /// Whether it has something to do.
    pub status: Status,
    /// Empty unless it is running.
    pub drive: &'w str,
    /// Empty unless it is running.
    pub action: &'w str,
    /// The action begins on this tick, even if it is the same as the one before.
    pub started: bool,
    /// The tick that it was made on.
    pub tick: u64,
    /// Empty for the main layer.
    pub layer: &'w str,
    /// What the plan passes to the action. A decision that has stopped has none.
    pub arguments: Arguments<'w>,
}

/// What `World::signal_for` needs to know of a decision. Keep it with the action until that has a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// As in the decision.
    pub agent: u64,
    /// As in the decision.
    pub drive: String,
    /// As in the decision.
    pub tick: u64,
}

impl Decision<'_> {
    /// For a signal that answers this decision, however many ticks later.
    pub fn ticket(&self) -> Ticket {
        Ticket { agent: self.agent, drive: self.drive.to_owned(), tick: self.tick }
    }
}
