//! One tick's output.

use std::ops::Range;

use crate::engine::api::{Argument, Message, Problem};
use crate::engine::state::{Population, WorldState};
use crate::engine::storage::{Seat, Shard, kernels};
#[cfg(feature = "protocol")]
use crate::plan::ids::LayerId;
use crate::plan::model::NO_SUCH_AGENT;
use crate::plan::{Behaviour, Plan};

/// What a world's agents should do, as of its latest tick.
#[derive(Clone, Copy, Debug)]
pub struct Decisions<'w> {
    pub(super) world: &'w WorldState,
    pub(super) retry: bool,
}

/// What one agent should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision<'w> {
    /// The game's id for it.
    pub agent: u64,
    /// Its status, drive and action.
    pub behaviour: &'w Behaviour,
    /// The action begins on this tick, even if it is the same as the one before.
    pub started: bool,
    /// Empty for the main layer.
    pub layer: &'w str,
}

/// The answer to one batch, in the batch's order. Its fields are of the main layer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BatchDecisions<'w> {
    /// The version of the plan that decided.
    pub plan: &'w Plan,
    /// Indexes into [`Plan::behaviours`].
    pub behaviours: &'w [u16],
    /// 1 where the action begins on this tick, else 0.
    pub started: &'w [u8],
    population: &'w Population,
}

/// A batch's decisions in a layer other than the main one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayerDecisions<'w> {
    /// Its name in the plan.
    pub layer: &'w str,
    /// Indexes into [`Plan::behaviours`].
    pub behaviours: Vec<u16>,
    /// 1 where the action begins on this tick, else 0.
    pub started: Vec<u8>,
}

impl<'w> BatchDecisions<'w> {
    /// The same, agent by agent.
    pub fn iter(self) -> impl Iterator<Item = Decision<'w>> {
        let ids = self.population.order.ids().unwrap_or_default();
        ids.iter().zip(self.behaviours).zip(self.started).map(move |((id, behaviour), started)| Decision {
            agent: u64::from_le_bytes(*id),
            behaviour: &self.plan.behaviours()[usize::from(*behaviour)],
            started: *started != 0,
            layer: "",
        })
    }

    /// One for each other layer of the plan, in order.
    pub fn layers(self) -> impl Iterator<Item = LayerDecisions<'w>> {
        self.plan.layer_ids().skip(1).map(move |layer| {
            let Population { seats, order, .. } = self.population;
            let (mut behaviours, mut started) = (Vec::new(), Vec::new());
            seats.each_block(|shard, block, _| {
                behaviours.push(shard.decided(block, layer));
                started.push(kernels::spread(shard.layer_flags(block, layer).started));
            });
            let behaviours = order.by_position(behaviours.into_flattened(), NO_SUCH_AGENT);
            let started = order.by_position(started.into_flattened(), 0);
            LayerDecisions { layer: &self.plan.layers[layer].name, behaviours, started }
        })
    }

    /// The arguments in a layer, by position, of all agents or else of those whose decision has changed. None at all
    /// if the plan passes none.
    #[cfg(feature = "protocol")]
    pub(crate) fn arguments(self, layer: LayerId, changes_only: bool) -> Vec<(usize, Vec<Argument>)> {
        let (Population { seats, order, .. }, mut listed) = (self.population, Vec::new());
        if self.plan.has_arguments() {
            seats.each_block(|shard, block, first_seat| {
                let agents =
                    if changes_only { shard.layer_flags(block, layer).changed } else { shard.blocks[block].live };
                for lane in agents.lanes() {
                    let positions = order.positions_of(Seat::from(first_seat.index() + lane));
                    listed.extend(positions.map(|position| (position, shard.arguments(block.seat(lane), layer))));
                }
            });
        }
        listed.sort_unstable_by_key(|(position, _)| *position);
        listed
    }
}

impl<'w> Decisions<'w> {
    /// The tick that was decided.
    pub fn tick(self) -> u64 {
        self.world.tick
    }

    /// The frame was for the world's own tick, so nothing was applied.
    pub fn is_retry(self) -> bool {
        self.retry
    }

    /// One for each batch of the frame, in the same order.
    pub fn batches(self) -> impl Iterator<Item = BatchDecisions<'w>> {
        self.world.batches.iter().map(|number| {
            let population = &self.world.populations[*number];
            let (behaviours, started) = population.answers.get(&population.order);
            BatchDecisions { plan: population.plan(), behaviours, started, population }
        })
    }

    /// The main layer of the agents that no batch named, by id.
    pub fn agents(self) -> Vec<Decision<'w>> {
        self.unbatched(0..1, false)
    }

    /// Those of [`Decisions::agents`] whose action starts or whose status changes. An agent that a frame has reloaded,
    /// imported or moved to another plan may be listed too.
    pub fn changes(self) -> Vec<Decision<'w>> {
        self.unbatched(0..1, true)
    }

    /// As [`Decisions::agents`], for the other layers: by id, and then in the plan's order.
    pub fn layers(self) -> Vec<Decision<'w>> {
        self.unbatched(1..usize::MAX, false)
    }

    /// As [`Decisions::changes`], for the other layers.
    pub fn layer_changes(self) -> Vec<Decision<'w>> {
        self.unbatched(1..usize::MAX, true)
    }

    fn unbatched(self, layers: Range<usize>, changes_only: bool) -> Vec<Decision<'w>> {
        let mut decisions = Vec::new();
        for population in self.world.populations.iter().filter(|it| !it.batched || it.order.named() < it.seats.agents) {
            let plan = population.plan();
            for layer in plan.layer_ids().filter(|layer| layers.contains(&layer.index())) {
                population.seats.each_block(|shard, block, first_seat| {
                    let (flags, decided) = (shard.layer_flags(block, layer), shard.decided(block, layer));
                    for lane in if changes_only { flags.changed } else { shard.blocks[block].live }.lanes() {
                        if !(population.batched && population.order.names(Seat::from(first_seat.index() + lane))) {
                            decisions.push(Decision {
                                agent: shard.ids[block][lane],
                                behaviour: &plan.behaviours()[usize::from(decided[lane])],
                                started: flags.started.has(lane),
                                layer: &plan.layers[layer].name,
                            });
                        }
                    }
                });
            }
        }
        // Small keys sort several times as fast as whole decisions.
        let mut keys = Vec::from_iter(
            decisions.iter().enumerate().map(|(number, it)| u128::from(it.agent) << 64 | number as u128),
        );
        keys.sort_unstable();
        keys.into_iter().map(|key| decisions[key as u64 as usize]).collect()
    }

    /// What the plan passes to a decision's action, sorted by name.
    pub fn arguments(self, decision: &Decision) -> Vec<Argument> {
        let look = |shard: &Shard, seat| {
            let layer = shard.plan.plan.layers().position(|layer| layer == decision.layer)?;
            Some(shard.arguments(seat, layer.into()))
        };
        self.world.directory.look_at(decision.agent, look).flatten().unwrap_or_default()
    }

    #[cfg(feature = "protocol")]
    pub(crate) fn may_have_arguments(self) -> bool {
        self.world.populations.iter().any(|population| population.plan().has_arguments())
    }

    /// The tick's messages: by agent, and then in the order of their sending.
    pub fn emitted(self) -> &'w [Message] {
        &self.world.emitted
    }

    /// One for each agent that the frame exported, in order. That of an agent that did not exist is empty.
    pub fn exported(self) -> &'w [Vec<u8>] {
        &self.world.exported
    }

    /// The first 100 of [`Decisions::problem_count`].
    pub fn problems(self) -> &'w [Problem] {
        &self.world.problems.first
    }

    /// How many parts of the frame were skipped.
    pub fn problem_count(self) -> u32 {
        self.world.problems.counts.iter().fold(0, |sum, count| sum.saturating_add(*count))
    }

    #[cfg(feature = "server")]
    pub(crate) fn problem_counts(self) -> impl Iterator<Item = (crate::engine::ProblemKind, u32)> {
        crate::engine::ProblemKind::ALL.into_iter().zip(self.world.problems.counts)
    }

    /// Whether the seed had a say, by a draw or a tie.
    #[cfg(feature = "server")]
    pub(crate) fn has_drawn(self) -> bool {
        self.world.has_drawn
    }

    /// How many agents took up another drive.
    #[cfg(feature = "server")]
    pub(crate) fn switches(self) -> u64 {
        self.world.switches
    }
}
