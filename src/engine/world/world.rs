//! One match, zone or simulation.

use super::apply::apply;
use super::check::{self, Checked};
use super::decisions::Decisions;
#[cfg(feature = "protocol")]
use super::size_estimate::{Precision, SizeEstimate, estimate};
use crate::engine::api::{Catalog, Explanation, Frame, LoadError, Rejected, Tuning, VersionedPlan};
use crate::engine::inspect::explain;
#[cfg(feature = "server")]
use crate::engine::inspect::{Breakpoint, Lookout};
use crate::engine::phases::Scratch;
#[cfg(feature = "server")]
use crate::engine::snapshot::KeptAnswer;
use crate::engine::snapshot::{self, SavedPlan, SavedWorld};
use crate::engine::state::WorldState;

/// Agents with a clock in common. Its decisions depend on its plans, seed, tick rate and frames alone.
#[derive(Debug)]
pub struct World {
    pub(super) state: WorldState,
    scratch: Scratch,
}

impl World {
    /// An empty world. The seed settles ties. The tick rate, where 0 means 30, turns durations into ticks.
    pub fn new(seed: u64, tick_rate: u32) -> World {
        World::with_tuning(seed, tick_rate, Tuning::default())
    }

    #[doc(hidden)]
    pub fn with_tuning(seed: u64, tick_rate: u32, tuning: Tuning) -> World {
        World { state: WorldState::new(seed, tick_rate, tuning), scratch: Scratch::default() }
    }

    /// Applies a frame and steps every agent. A rejected frame changes nothing.
    pub fn tick(&mut self, frame: &Frame, catalog: &Catalog) -> Result<Decisions<'_>, Rejected> {
        let checked = self.check(frame, |name, version| catalog.find(name, version))?;
        Ok(self.apply(frame, checked))
    }

    /// The latest tick applied; 0 in a new world.
    pub fn latest_tick(&self) -> u64 {
        self.state.tick
    }

    /// How many agents there are.
    pub fn agent_count(&self) -> usize {
        self.state.populations.iter().map(|population| population.seats.agents).sum()
    }

    /// Why an agent chose as it did on the latest tick.
    pub fn explain(&self, agent: u64) -> Option<Explanation> {
        explain(&self.state.directory, agent)
    }

    /// The whole state, with the text of the plans in use. Every later release can load it.
    pub fn save(&self) -> Vec<u8> {
        let mut bytes = self.save_unsealed(Vec::new());
        snapshot::seal(&mut bytes);
        bytes
    }

    /// A world that goes on exactly as the saved one would.
    pub fn load(bytes: &[u8]) -> Result<World, LoadError> {
        let saved = snapshot::read(bytes)?;
        let plans = saved.plans.iter().map(SavedPlan::compile).collect::<Result<_, _>>()?;
        World::restore(saved, plans, usize::MAX)
    }

    /// The first half of `tick`. `find` looks a plan up by name and version.
    pub(crate) fn check(
        &self,
        frame: &Frame,
        find: impl Fn(&str, u64) -> Option<VersionedPlan>,
    ) -> Result<Checked, Rejected> {
        check::check(&self.state, frame, find)
    }

    /// The second half.
    pub(crate) fn apply(&mut self, frame: &Frame, checked: Checked) -> Decisions<'_> {
        if !checked.retry {
            apply(&mut self.state, frame, checked.adopt, &mut self.scratch);
        }
        Decisions { world: &self.state, retry: checked.retry }
    }

    /// As `save`, into a buffer that it reuses, and without the checksum.
    pub(crate) fn save_unsealed(&self, buffer: Vec<u8>) -> Vec<u8> {
        snapshot::save_unsealed(&self.state, &[], buffer)
    }

    /// `plans` have the texts of `saved.plans`, in the same order.
    pub(crate) fn restore(saved: SavedWorld, plans: Vec<VersionedPlan>, max_bytes: usize) -> Result<World, LoadError> {
        Ok(World { state: saved.restore(plans, max_bytes)?, scratch: Scratch::default() })
    }
}

#[cfg(feature = "protocol")]
impl World {
    pub(crate) fn tick_rate(&self) -> u32 {
        self.state.tick_rate
    }

    /// Gives the plans in use, in order, the numbers that another store has for the same texts.
    pub(crate) fn renumber_plans(&mut self, versions: impl IntoIterator<Item = u64>) {
        for (population, version) in self.state.populations.iter_mut().zip(versions) {
            population.seats.plan.version = version;
            for (shard, _) in &population.seats.shards {
                shard.lock().plan.version = version;
            }
        }
    }

    /// The versions in use.
    pub(crate) fn plans(&self) -> impl Iterator<Item = &VersionedPlan> {
        self.state.populations.iter().map(|population| &population.seats.plan)
    }

    /// Each plan's part of the world, as it would be after a frame.
    pub(crate) fn estimate_size(&self, frame: &Frame, checked: &Checked, precision: Precision) -> Vec<SizeEstimate> {
        estimate(&self.state, frame, checked, precision)
    }

    /// What the names of its world senses would take after a frame.
    pub(crate) fn world_sense_bytes(&self, frame: &Frame) -> usize {
        let known = self.state.senses.keys().map(String::as_str).take_while(|_| !frame.world.is_empty());
        let names: foldhash::HashSet<&str> = known.chain(frame.world.iter().map(|(name, _)| *name)).collect();
        names.iter().map(|name| name.len()).sum()
    }

    /// The most that its labels can take after a frame.
    pub(crate) fn label_bytes(&self, frame: &Frame) -> usize {
        use crate::engine::storage::Labels;

        let given = frame.labels.iter().map(|(_, text)| Labels::bytes_for(text));
        self.state.directory.labels().bytes() + given.sum::<usize>()
    }

    /// Each plan's agents: those that its last batch named, in that order, then the others in rising order.
    pub(crate) fn agents_by_plan(&self) -> impl Iterator<Item = (&VersionedPlan, Vec<u64>)> {
        self.state.populations.iter().map(|population| {
            let mut others = foldhash::HashSet::default();
            population.seats.each_block(|shard, block, _| {
                others.extend(shard.blocks[block].live.lanes().map(|lane| shard.ids[block][lane]));
            });
            let mut agents = Vec::with_capacity(others.len());
            for agent in population.order.ids().unwrap_or_default().iter().map(|id| u64::from_le_bytes(*id)) {
                agents.extend(others.take(&agent));
            }
            let first_other = agents.len();
            agents.extend(others);
            agents[first_other..].sort_unstable();
            (&population.seats.plan, agents)
        })
    }
}

#[cfg(feature = "server")]
impl World {
    /// By rule, `set` step or `emit` step: whether it has ever run. Only for a world too small to need threads.
    pub(crate) fn has_written(&self, plan: &str) -> &[bool] {
        self.state.population_numbers.get(plan).map_or(&[], |number| &self.state.populations[*number].has_written)
    }

    /// For other threads to look at agents through.
    pub(crate) fn directory(&self) -> std::sync::Arc<crate::engine::Directory> {
        self.state.directory.clone()
    }

    /// For a scenario that begins in the middle of an agent's life, after this tick.
    pub(crate) fn staged(seed: u64, tick_rate: u32, tick: u64) -> World {
        let mut world = World::new(seed, tick_rate);
        (world.state.tick, world.state.staging.imports_keep_tickets) = (tick, true);
        world
    }

    /// From now on these give out no tickets, as if others had them all.
    pub(crate) fn set_full_slots(&mut self, slots: &[String]) {
        self.state.staging.full_slots = slots.to_vec();
    }

    /// An agent as an export would give it. It stays.
    pub(crate) fn copy_agent(&mut self, agent: u64) -> Option<Vec<u8>> {
        super::moves::to_bytes(&mut self.state, agent)
    }

    /// From its next tick on, in place of any other onlooker.
    pub(crate) fn post_lookout(&self, breakpoints: Vec<Breakpoint>) -> std::sync::Arc<Lookout> {
        let lookout = std::sync::Arc::new(Lookout::new(breakpoints, self.state.directory.seed_and_tick_rate));
        *self.state.onlooker() = Some(lookout.clone());
        lookout
    }

    /// The most memory that so many agents of a plan can come to need.
    pub(crate) fn most_bytes_for(plan: &crate::plan::Plan, agents: usize) -> usize {
        crate::engine::state::Population::most_bytes(plan, agents, agents)
    }

    /// The latest tick's decisions again.
    pub(crate) fn latest_decisions(&self) -> Decisions<'_> {
        Decisions { world: &self.state, retry: false }
    }

    /// The most memory that its present agents can come to need.
    pub(crate) fn most_bytes(&self) -> usize {
        self.state.most_bytes()
    }

    /// The plans, by name and version, that a frame needs and this world does not have.
    pub(crate) fn plans_wanted<'a>(&self, frame: &Frame<'a>) -> impl Iterator<Item = (&'a str, u64)> {
        check::plans_wanted(&self.state, frame)
    }

    /// As `save_unsealed`, with answers that the game may ask for again.
    pub(crate) fn checkpoint_unsealed(&self, answers: &[KeptAnswer], buffer: Vec<u8>) -> Vec<u8> {
        snapshot::save_unsealed(&self.state, answers, buffer)
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::{Batch, Catalog, Frame, World};
    use crate::plan::Plan;

    #[test]
    fn churn_and_a_stray_batch_leave_agents_in_order_but_a_shuffle_moves_none() {
        let (mut catalog, mut world) = (Catalog::new(), World::new(0, 0));
        catalog.add(Plan::parse("name = 'p'\ndrive = [{ name = 'd' }]", "").unwrap());
        let mut is_in_order_after = |gone: &[u64], come: &[u64], ids: &[u64]| {
            world.tick(Frame::new().despawn(gone).spawn("p", come).batch(Batch::new("p", ids)), &catalog).unwrap();
            world.state.populations[0].order.matching().is_none()
        };
        let mut ids: Vec<u64> = (0..1000).collect();
        assert!(is_in_order_after(&[], &ids, &ids));
        for (tick, leaving) in (1..).zip([1, 10, 0, 200, 3]) {
            let gone: Vec<u64> = (0..leaving).map(|number| ids.swap_remove(3 * number)).collect();
            let come: Vec<u64> = (0..20).map(|number| 1000 * tick + number).collect();
            ids.extend(&come);
            assert!(is_in_order_after(&gone, &come, &ids), "{leaving}");
        }
        assert!(!is_in_order_after(&[ids[5]], &[], &ids));
        ids.swap_remove(5);
        assert!(is_in_order_after(&[], &[], &ids));

        assert!(is_in_order_after(&[], &[], &ids[..1]));
        ids.reverse();
        assert!(!is_in_order_after(&[], &[], &ids));
    }

    #[test]
    fn those_that_are_not_paused_are_gathered_with_or_without_churn_and_go_back_afterwards() {
        for churn in [0, 5] {
            let (mut catalog, mut world, mut rng) = (Catalog::new(), World::new(0, 0), fastrand::Rng::with_seed(1));
            catalog.add(Plan::parse("name = 'p'\ndrive = [{ name = 'd' }]", "").unwrap());
            let mut ids: Vec<u64> = (0..6400).collect();
            let paused = Vec::from_iter(ids.iter().copied().filter(|id| id % 10 != 0));
            world.tick(Frame::new().spawn("p", &ids).pause(&paused).batch(Batch::new("p", &ids)), &catalog).unwrap();
            let mut play = |world: &mut World, ticks: std::ops::Range<u64>| {
                for tick in ticks {
                    let gone: Vec<u64> = (0..churn).map(|_| ids.swap_remove(rng.usize(..ids.len()))).collect();
                    let come: Vec<u64> = (0..churn).map(|number| 10_000 * tick + number).collect();
                    ids.extend(&come);
                    let mut frame = Frame::new();
                    world.tick(frame.despawn(&gone).spawn("p", &come).batch(Batch::new("p", &ids)), &catalog).unwrap();
                }
            };
            play(&mut world, 1..20);
            let (mut busy, awake) = (0, 6400 - world.state.paused.len());
            world.state.populations[0].seats.each_block(|shard, block, _| {
                busy += usize::from(shard.blocks[block].running().any());
            });
            assert_eq!(busy, awake.div_ceil(64), "{churn}");

            world.tick(Frame::new().resume(&paused), &catalog).unwrap();
            play(&mut world, 20..40);
            assert!(world.state.populations[0].order.matching().is_none(), "{churn}");
        }
    }

    #[test]
    fn a_world_that_was_shuffled_once_comes_back_into_order_with_or_without_churn() {
        for churn in [0, 50] {
            let (mut catalog, mut world, mut rng) = (Catalog::new(), World::new(0, 0), fastrand::Rng::with_seed(1));
            catalog.add(Plan::parse("name = 'p'\ndrive = [{ name = 'd' }]", "").unwrap());
            let mut ids: Vec<u64> = (0..6000).collect();
            world.tick(Frame::new().spawn("p", &ids), &catalog).unwrap();
            rng.shuffle(&mut ids);
            world.tick(Frame::new().despawn(&ids.split_off(5000)).batch(Batch::new("p", &ids)), &catalog).unwrap();
            let is_in_order = (1..=70).map(|tick| {
                let gone: Vec<u64> = (0..churn).map(|_| ids.swap_remove(rng.usize(..ids.len()))).collect();
                let come: Vec<u64> = (0..churn).map(|number| 10_000 * tick + number).collect();
                ids.extend(&come);
                world
                    .tick(Frame::new().despawn(&gone).spawn("p", &come).batch(Batch::new("p", &ids)), &catalog)
                    .unwrap();
                world.state.populations[0].order.matching().is_none()
            });
            let is_in_order: Vec<bool> = is_in_order.collect();
            assert!(!is_in_order[0] && is_in_order[64..].iter().all(|it| *it), "{churn}: {is_in_order:?}");
            assert_eq!(world.state.populations[0].seats.taken.iter().rposition(|it| it.any()), Some(5000 / 64));
        }
    }
}
