//! One tick's input. A frame borrows its arrays, so building one copies nothing per agent.

use std::borrow::Cow;
use std::ops::Range;

use super::batch::Batch;
use super::signal::Signal;

/// Some agents' ids. The protocol's reader has to own them.
type Agents<'a> = Cow<'a, [u64]>;

/// What the game tells a world on one tick.
///
/// Whatever the order of the calls, its parts apply in this order: plan versions, exports, despawns, spawns, imports,
/// changes of plan, pauses, resumptions, labels, world senses, batches, single senses, signals.
#[derive(Clone, Debug, Default)]
pub struct Frame<'a> {
    pub(crate) tick: u64,
    /// As in the protocol. It is for the server, and decides nothing.
    #[cfg(feature = "protocol")]
    pub(crate) unanswered: u32,
    /// The plans that must have a certain text, by name and version. It is for the protocol to check.
    #[cfg(feature = "protocol")]
    pub(crate) digests: Vec<((&'a str, u64), u64)>,
    pub(in crate::engine) plans: Vec<PlanChoice<'a>>,
    pub(crate) export: Vec<Agents<'a>>,
    pub(crate) despawn: Vec<Agents<'a>>,
    pub(crate) spawn: Vec<(&'a str, Agents<'a>)>,
    pub(in crate::engine) import: Vec<&'a [u8]>,
    pub(crate) replan: Vec<(&'a str, Agents<'a>)>,
    pub(crate) pause: Vec<Agents<'a>>,
    pub(crate) resume: Vec<Agents<'a>>,
    pub(in crate::engine) labels: Vec<(u64, &'a str)>,
    pub(in crate::engine) world: Vec<(&'a str, f32)>,
    pub(in crate::engine) batches: Vec<Batch<'a>>,
    pub(in crate::engine) rows: Vec<Row>,
    pub(in crate::engine) values: Vec<(&'a str, f32)>,
    pub(in crate::engine) id_values: Vec<(&'a str, u64)>,
    pub(in crate::engine) signals: Vec<Signal<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct PlanChoice<'a> {
    pub name: &'a str,
    pub version: u64,
    pub keep_running: bool,
}

/// One agent, with its parts of the frame's `values` and `id_values`.
#[derive(Clone, Debug)]
pub(in crate::engine) struct Row {
    pub agent: u64,
    pub values: Range<usize>,
    pub ids: Range<usize>,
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
        self.plans.push(PlanChoice { name, version, keep_running: false });
        self
    }

    /// As [`Frame::use_plan`], but a drive whose steps have kept their names, order and scoping goes on as it was.
    pub fn reload(&mut self, name: &'a str, version: u64) -> &mut Self {
        self.plans.push(PlanChoice { name, version, keep_running: true });
        self
    }

    /// Removes agents, and has the tick's decisions hold each as bytes for [`Frame::import`].
    pub fn export(&mut self, agents: &'a [u64]) -> &mut Self {
        self.export.push(agents.into());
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

    /// Adds an agent that any world exported. It runs this world's version of its plan, as after [`Frame::reload`].
    pub fn import(&mut self, agent: &'a [u8]) -> &mut Self {
        self.import.push(agent);
        self
    }

    /// Moves agents to another plan, as [`Frame::reload`] would to another version.
    pub fn replan(&mut self, plan: &'a str, agents: &'a [u64]) -> &mut Self {
        self.replan.push((plan, agents.into()));
        self
    }

    /// Stops time for these agents. They keep their decisions, and their events and signals wait.
    pub fn pause(&mut self, agents: &'a [u64]) -> &mut Self {
        self.pause.push(agents.into());
        self
    }

    /// Has paused agents take part again, from this tick on.
    pub fn resume(&mut self, agents: &'a [u64]) -> &mut Self {
        self.resume.push(agents.into());
        self
    }

    /// Says what people call an agent. Only the first 128 bytes are kept, and an empty text takes the label away.
    pub fn label(&mut self, agent: u64, text: &'a str) -> &mut Self {
        self.labels.push((agent, text));
        self
    }

    /// Sets a sense for every plan that has it under `[world]`, now or later.
    pub fn world(&mut self, sense: &'a str, value: f32) -> &mut Self {
        self.world.push((sense, value));
        self
    }

    /// Sets senses as arrays. A frame may hold one batch for each plan.
    pub fn batch(&mut self, batch: Batch<'a>) -> &mut Self {
        self.batches.push(batch);
        self
    }

    /// Sets one agent's senses by name.
    pub fn senses(&mut self, agent: u64, senses: impl IntoIterator<Item = (&'a str, f32)>) -> &mut Self {
        self.row(agent, senses, [])
    }

    /// Sets those of one agent's senses that hold ids.
    pub fn ids(&mut self, agent: u64, ids: impl IntoIterator<Item = (&'a str, u64)>) -> &mut Self {
        self.row(agent, [], ids)
    }

    /// Adds a signal.
    pub fn signal(&mut self, signal: Signal<'a>) -> &mut Self {
        self.signals.push(signal);
        self
    }

    pub(crate) fn row(
        &mut self,
        agent: u64,
        senses: impl IntoIterator<Item = (&'a str, f32)>,
        ids: impl IntoIterator<Item = (&'a str, u64)>,
    ) -> &mut Self {
        let (first, first_id) = (self.values.len(), self.id_values.len());
        self.values.extend(senses);
        self.id_values.extend(ids);
        self.rows.push(Row { agent, values: first..self.values.len(), ids: first_id..self.id_values.len() });
        self
    }

    pub(crate) fn spawn_count(&self) -> usize {
        self.spawn.iter().map(|(_, agents)| agents.len()).sum()
    }
}

/// The ids of several lists, in order.
pub(in crate::engine) fn each_agent<'f>(lists: &'f [Agents]) -> impl Iterator<Item = u64> + 'f {
    lists.iter().flat_map(|agents| agents.iter().copied())
}
