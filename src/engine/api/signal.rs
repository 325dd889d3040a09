//! What a game can say has happened to a drive.

/// Something that happened to one of an agent's drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signal<'a> {
    pub(in crate::engine) agent: u64,
    /// `Err` holds a number from the wire that is no known kind.
    pub(in crate::engine) kind: Result<SignalKind, i32>,
    pub(in crate::engine) drive: &'a str,
    pub(in crate::engine) tick: u64,
}

impl<'a> Signal<'a> {
    /// A signal for the drive selected last tick.
    pub fn new(agent: u64, kind: SignalKind) -> Signal<'a> {
        Signal::of_any_kind(agent, Ok(kind))
    }

    pub(crate) fn of_any_kind(agent: u64, kind: Result<SignalKind, i32>) -> Signal<'a> {
        Signal { agent, kind, drive: "", tick: 0 }
    }

    /// Names the drive.
    pub fn drive(self, drive: &'a str) -> Self {
        Signal { drive, ..self }
    }

    /// For an action's result, names the tick of the decision that it answers.
    pub fn answering(self, tick: u64) -> Self {
        Signal { tick, ..self }
    }
}

/// What a [`Signal`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SignalKind {
    /// The ramp soars until [`SignalKind::Calm`], or until it reaches its goal.
    Urgent,
    /// Ends [`SignalKind::Urgent`].
    Calm,
    /// The drive has what it wanted.
    GoalReached,
    /// The world disturbed the drive. A ramp drops, but its goal is still wanted.
    Interrupted,
    /// The goal is no longer wanted.
    Cancelled,
    /// The drive's current action succeeded.
    ActionDone,
    /// The drive's current action failed.
    ActionFailed,
}

impl SignalKind {
    /// Saved worlds and exported agents hold a kind as its position here.
    pub(crate) const ALL: [SignalKind; 7] = {
        use SignalKind::*;
        [Urgent, Calm, GoalReached, Interrupted, Cancelled, ActionDone, ActionFailed]
    };

    pub(crate) fn is_result(self) -> bool {
        matches!(self, SignalKind::ActionDone | SignalKind::ActionFailed)
    }
}
