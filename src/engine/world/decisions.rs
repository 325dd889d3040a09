//! One tick's output.

use crate::engine::api::Problem;
use crate::engine::state::WorldState;
use crate::engine::storage::{AgentMask, BlockFlags, Seat};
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
}

/// The answer to one batch, in the batch's order.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BatchDecisions<'w> {
    /// The version of the plan that decided.
    pub plan: &'w Plan,
    /// Indexes into [`Plan::behaviours`].
    pub behaviours: &'w [u16],
    /// 1 where the action begins on this tick, else 0.
    pub started: &'w [u8],
    ids: &'w [[u8; 8]],
}

impl<'w> BatchDecisions<'w> {
    /// The same, agent by agent.
    pub fn iter(self) -> impl Iterator<Item = Decision<'w>> {
        self.ids.iter().zip(self.behaviours).zip(self.started).map(move |((id, behaviour), started)| Decision {
            agent: u64::from_le_bytes(*id),
            behaviour: &self.plan.behaviours()[usize::from(*behaviour)],
            started: *started != 0,
        })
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
            BatchDecisions {
                plan: population.plan(),
                behaviours,
                started,
                ids: population.order.ids().unwrap_or_default(),
            }
        })
    }

    /// The agents that no batch named, by id.
    pub fn agents(self) -> Vec<Decision<'w>> {
        self.unbatched(|block| block.live)
    }

    /// Those of [`Decisions::agents`] whose action starts or whose status changes.
    pub fn changes(self) -> Vec<Decision<'w>> {
        self.unbatched(|block| block.changed)
    }

    fn unbatched(self, wanted: impl Fn(&BlockFlags) -> AgentMask) -> Vec<Decision<'w>> {
        let mut decisions = Vec::new();
        for population in self.world.populations.iter().filter(|it| !it.batched || it.order.named() < it.seats.agents) {
            population.seats.each_block(|shard, block, first_seat| {
                for lane in wanted(&shard.blocks[block]).lanes() {
                    if !(population.batched && population.order.names(Seat::from(first_seat.index() + lane))) {
                        decisions.push(Decision {
                            agent: shard.ids[block][lane],
                            behaviour: &population.plan().behaviours()[usize::from(shard.behaviours[block][lane])],
                            started: shard.blocks[block].started.has(lane),
                        });
                    }
                }
            });
        }
        decisions.sort_unstable_by_key(|decision| decision.agent);
        decisions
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
