//! One tick's input. A frame borrows its arrays, so building one copies nothing per agent.

use std::borrow::Cow;
use std::ops::Range;

/// What the game tells a world on one tick.
///
/// Whatever the order of the calls, its parts apply in this order: plan versions, despawns, spawns,
/// batches, single senses, signals.
#[derive(Clone, Debug, Default)]
pub struct Frame<'a> {
    pub(crate) tick: u64,
    /// As in the protocol. It is for the server, and decides nothing.
    #[cfg(feature = "protocol")]
    pub(crate) unanswered: u32,
    pub(in crate::engine) plans: Vec<(&'a str, u64)>,
    pub(in crate::engine) despawn: Vec<Cow<'a, [u64]>>,
    pub(in crate::engine) spawn: Vec<(&'a str, Cow<'a, [u64]>)>,
    pub(in crate::engine) batches: Vec<Batch<'a>>,
    /// Each agent with its part of `values`.
    pub(in crate::engine) rows: Vec<(u64, Range<usize>)>,
    pub(in crate::engine) values: Vec<(&'a str, f32)>,
    pub(in crate::engine) signals: Vec<Signal<'a>>,
}

impl<'a> Frame<'a> {
    /// An empty frame for the world's next tick.
    pub fn new() -> Frame<'a> {
        Frame::default()
    }

    /// Names the tick that this frame is for. The world's own tick makes it a retry.
    pub fn for_tick(&mut self, tick: u64) -> &mut Self {
        self.tick = tick;
        self
    }

    /// Moves the plan's agents to this version, or to the latest if it is 0.
    ///
    /// A loaded world runs the texts that it was saved with. This moves it to the catalog's text, even if the two have
    /// the same number. Another number restarts running actions, even with the same text.
    pub fn use_plan(&mut self, name: &'a str, version: u64) -> &mut Self {
        self.plans.push((name, version));
        self
    }

    /// Removes agents.
    pub fn despawn(&mut self, agents: &'a [u64]) -> &mut Self {
        self.despawn.push(agents.into());
        self
    }

    /// Adds agents, which take part in this tick.
    pub fn spawn(&mut self, plan: &'a str, agents: &'a [u64]) -> &mut Self {
        self.spawn.push((plan, agents.into()));
        self
    }

    /// Sets senses as arrays. A frame may hold one batch for each plan.
    pub fn batch(&mut self, batch: Batch<'a>) -> &mut Self {
        self.batches.push(batch);
        self
    }

    /// Sets one agent's senses by name.
    pub fn senses(&mut self, agent: u64, senses: impl IntoIterator<Item = (&'a str, f32)>) -> &mut Self {
        let first = self.values.len();
        self.values.extend(senses);
        self.rows.push((agent, first..self.values.len()));
        self
    }

    /// Adds a signal.
    pub fn signal(&mut self, signal: Signal<'a>) -> &mut Self {
        self.signals.push(signal);
        self
    }

    #[cfg(feature = "protocol")]
    pub(crate) fn despawn_owned(&mut self, agents: Vec<u64>) {
        self.despawn.push(agents.into());
    }

    #[cfg(feature = "protocol")]
    pub(crate) fn spawn_owned(&mut self, plan: &'a str, agents: Vec<u64>) {
        self.spawn.push((plan, agents.into()));
    }

    pub(crate) fn spawn_count(&self) -> usize {
        self.spawn.iter().map(|(_, agents)| agents.len()).sum()
    }

    /// Each plan that a spawn or a batch names.
    pub(in crate::engine) fn plans_run(&self) -> impl Iterator<Item = &'a str> {
        self.spawn.iter().map(|(plan, _)| *plan).chain(self.batches.iter().map(|batch| batch.plan))
    }
}

/// Senses for many agents of one plan, as one array for each sense.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    pub(in crate::engine) plan: &'a str,
    /// Little-endian ids, or `None` for those of the last batch.
    pub(in crate::engine) agents: Option<Cow<'a, [u8]>>,
    pub(in crate::engine) columns: Vec<(&'a str, Values<'a>)>,
}

#[derive(Clone, Debug)]
pub(in crate::engine) enum Values<'a> {
    /// Little-endian.
    Floats(Cow<'a, [u8]>),
    Bools(&'a [u8]),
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
    pub fn floats(mut self, sense: &'a str, values: &'a [f32]) -> Self {
        self.columns.push((sense, Values::Floats(little_endian(values))));
        self
    }

    /// Adds one value for each agent.
    pub fn bools(self, sense: &'a str, values: &'a [bool]) -> Self {
        self.bool_bytes(sense, bytemuck::cast_slice(values))
    }

    #[cfg(feature = "protocol")]
    pub(crate) fn from_id_bytes(plan: &'a str, agents: &'a [u8]) -> Batch<'a> {
        Batch { plan, agents: Some(Cow::Borrowed(agents)), columns: Vec::new() }
    }

    #[cfg(feature = "protocol")]
    pub(crate) fn float_bytes(mut self, sense: &'a str, values: &'a [u8]) -> Self {
        self.columns.push((sense, Values::Floats(Cow::Borrowed(values))));
        self
    }

    pub(crate) fn bool_bytes(mut self, sense: &'a str, values: &'a [u8]) -> Self {
        self.columns.push((sense, Values::Bools(values)));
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
