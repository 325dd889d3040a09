//! The engine against the model, on random plans and frames. `ERGO_SEEDS=5000` runs more seeds.

use std::collections::{BTreeMap, BTreeSet};

use ergo::engine::{Batch, Catalog, Decision, Decisions, Frame, ProblemKind, Signal, SignalKind, Tuning, World};
use ergo::plan::{Plan, Status};
use fastrand::Rng;
use fearless_simd::Level;

use crate::model;
use crate::random_plan::{self, TICK_RATE, random_plan};

const TICKS: u64 = 40;
const KINDS: [SignalKind; 12] = {
    use SignalKind::*;
    [
        Urgent,
        Calm,
        GoalReached,
        GoalReached,
        Interrupted,
        Cancelled,
        ActionDone,
        ActionDone,
        ActionDone,
        ActionFailed,
        ActionFailed,
        ActionFailed,
    ]
};

/// One plan's agents, with this tick's input.
#[derive(Default)]
struct Group {
    plan: random_plan::Plan,
    version: u64,
    order: Vec<u64>,
    order_changed: bool,
    spawned: Vec<u64>,
    columns: Vec<(String, Vec<f32>, Vec<bool>)>,
}

struct Game {
    rng: Rng,
    seed: u64,
    tick: u64,
    catalog: Catalog,
    groups: [Group; 2],
    agents: BTreeMap<u64, model::Agent>,
    despawned: Vec<u64>,
    signals: Vec<(u64, model::Signal)>,
    stale: usize,
}

impl Game {
    fn new(seed: u64) -> Game {
        Game {
            rng: Rng::with_seed(seed),
            seed,
            tick: 0,
            catalog: Catalog::new(),
            groups: Default::default(),
            agents: BTreeMap::new(),
            despawned: vec![],
            signals: vec![],
            stale: 0,
        }
    }

    /// Draws the next input, and steps the model with it.
    fn advance(&mut self) {
        self.tick += 1;
        (self.despawned, self.signals, self.stale) = (Vec::new(), Vec::new(), 0);
        for number in 0..2 {
            if self.tick == 1 || self.rng.u32(..25) == 0 {
                self.change_plan(number);
            }
            self.despawn(number);
        }
        for number in 0..2 {
            self.spawn(number);
            self.sense(number);
            for agent in self.groups[number].order.clone() {
                let signals: Vec<_> = (0..self.rng.u32(..7).saturating_sub(4)).map(|_| self.signal(number)).collect();
                self.stale += self.agents.get_mut(&agent).unwrap().tick(
                    &self.groups[number].plan,
                    &signals,
                    self.seed,
                    self.tick,
                );
                self.signals.extend(signals.into_iter().map(|signal| (agent, signal)));
            }
        }
        self.rng.shuffle(&mut self.signals);
    }

    fn change_plan(&mut self, number: usize) {
        let (plan, group) = (random_plan(["one", "two"][number], &mut self.rng), &mut self.groups[number]);
        group.version = self
            .catalog
            .add(Plan::parse(&plan.text, "random.toml").unwrap_or_else(|error| panic!("{error}\n{}", plan.text)));
        group.order.iter().for_each(|agent| self.agents.get_mut(agent).unwrap().migrate(&group.plan, &plan));
        group.plan = plan;
    }

    fn despawn(&mut self, number: usize) {
        let group = &mut self.groups[number];
        let count = match self.rng.u32(..40) {
            0 => group.order.len() * 3 / 4,
            1..=8 => self.rng.usize(..6).min(group.order.len()),
            _ => 0,
        };
        for _ in 0..count {
            let index = self.rng.usize(..group.order.len());
            let agent =
                if self.seed.is_multiple_of(2) { group.order.swap_remove(index) } else { group.order.remove(index) };
            self.agents.remove(&agent);
            self.despawned.push(agent);
        }
        group.order_changed = count > 0 || self.tick == 1;
    }

    fn spawn(&mut self, number: usize) {
        let group = &mut self.groups[number];
        let count = if self.tick == 1 { [150, 20][number] } else { self.rng.usize(..24).saturating_sub(18) };
        group.spawned.clear();
        for _ in 0..count {
            let reused = self.rng.choice(&self.despawned).filter(|agent| !self.agents.contains_key(agent));
            let agent = reused.copied().unwrap_or_else(|| self.rng.u64(..));
            self.agents.insert(agent, model::Agent::new(agent, &group.plan));
            group.spawned.push(agent);
        }
        group.order.extend(&group.spawned);
        group.order_changed |= count > 0;
        // A shuffle ends the moving of agents to keep them in order, so some games have none.
        if self.rng.u32(..12) == 0 && !self.seed.is_multiple_of(4) {
            self.rng.shuffle(&mut group.order);
            group.order_changed = true;
        }
    }

    fn sense(&mut self, number: usize) {
        let group = &mut self.groups[number];
        group.columns.clear();
        for (name, _) in &group.plan.senses {
            let as_bools = match self.rng.u32(..10) {
                0..=3 => continue,
                kind => kind == 4,
            };
            let values = group.order.iter().map(|agent| {
                let sense = self.agents.get_mut(agent).unwrap().senses.get_mut(name).unwrap();
                *sense = match self.rng.u32(..60) {
                    _ if as_bools => f32::from(self.rng.bool()),
                    0..=14 if name == "colour" => self.rng.u32(..3) as f32,
                    0..=13 => *self.rng.choice(&[0.0, 0.0, 0.1, 1.0, 2.0, 2.5, -1.0, f32::INFINITY]).unwrap(),
                    14 => 7.0,
                    _ => *sense,
                };
                *sense
            });
            let values: Vec<f32> = values.collect();
            let bools = values.iter().filter(|_| as_bools).map(|value| *value != 0.0).collect();
            group.columns.push((name.clone(), values, bools));
        }
    }

    fn signal(&mut self, number: usize) -> model::Signal {
        let kind = *self.rng.choice(&KINDS).unwrap();
        let drive = self.rng.choice(&self.groups[number].plan.drives).unwrap();
        let may_name = drive.arbiter == "ramp" || !matches!(kind, SignalKind::Urgent | SignalKind::Calm);
        let drive = if may_name && self.rng.u32(..4) == 0 { drive.name.clone() } else { String::new() };
        model::Signal {
            kind,
            drive,
            tick: if self.rng.u32(..4) == 0 { self.tick.saturating_sub(self.rng.u64(1..5)) } else { 0 },
        }
    }

    fn frame(&self, as_rows: bool) -> Frame<'_> {
        let mut frame = Frame::new();
        frame.despawn(&self.despawned);
        for Group { plan, version, order, order_changed, spawned, columns } in &self.groups {
            frame.use_plan(&plan.name, *version).spawn(&plan.name, spawned);
            if as_rows {
                for (index, agent) in order.iter().enumerate() {
                    frame.senses(*agent, columns.iter().map(|(name, values, _)| (name.as_str(), values[index])));
                }
                continue;
            }
            let batch = if *order_changed || self.tick.is_multiple_of(3) {
                Batch::new(&plan.name, order)
            } else {
                Batch::same_agents(&plan.name)
            };
            frame.batch(columns.iter().fold(batch, |batch, (name, values, bools)| {
                if bools.is_empty() { batch.floats(name, values) } else { batch.bools(name, bools) }
            }));
        }
        for (agent, signal) in &self.signals {
            frame.signal(Signal::new(*agent, signal.kind).drive(&signal.drive).answering(signal.tick));
        }
        frame
    }

    fn context(&self, agent: u64) -> String {
        let group = self.groups.iter().find(|group| group.order.contains(&agent)).unwrap();
        format!(
            "seed {}, tick {}, agent {agent}: {:#?}\n{}",
            self.seed, self.tick, self.agents[&agent], group.plan.text
        )
    }

    fn check_decisions(&self, decisions: Decisions, as_rows: bool) {
        let all: Vec<Decision> = decisions.batches().flat_map(|batch| batch.iter()).chain(decisions.agents()).collect();
        let expected: Vec<u64> = if as_rows {
            self.agents.keys().copied().collect()
        } else {
            self.groups.iter().flat_map(|it| it.order.clone()).collect()
        };
        assert_eq!(all.iter().map(|decision| decision.agent).collect::<Vec<_>>(), expected, "seed {}", self.seed);
        for Decision { agent, behaviour, started, .. } in all {
            let got = model::Decision {
                status: behaviour.status,
                drive: behaviour.drive.clone(),
                action: behaviour.action.clone(),
                started,
            };
            assert_eq!(Some(got), self.agents[&agent].decision, "{}", self.context(agent));
        }
        let changed = self.agents.iter().filter(|(_, agent)| as_rows && agent.changed).map(|(id, _)| *id);
        assert!(decisions.changes().iter().map(|decision| decision.agent).eq(changed), "seed {}", self.seed);
        assert!(
            decisions.problems().iter().all(|problem| problem.kind == ProblemKind::StaleSignal),
            "{:?}",
            decisions.problems()
        );
        assert_eq!(decisions.problem_count() as usize, self.stale, "seed {}", self.seed);
    }

    fn check_state(&self, world: &World, seen: &mut BTreeSet<String>) {
        for group in &self.groups {
            for id in &group.order {
                let (agent, explanation) = (&self.agents[id], world.explain(*id).unwrap());
                let status = agent.decision.as_ref().unwrap().status;
                assert!(
                    explanation.plan.senses().iter().map(|sense| agent.senses[&sense.name]).eq(explanation.senses),
                    "{}",
                    self.context(*id)
                );
                for ((report, state), drive) in explanation.drives.iter().zip(&agent.drives).zip(&group.plan.drives) {
                    let (activation, stickiness) =
                        if drive.arbiter == "ramp" { (state.activation, state.stickiness) } else { (0.0, 0) };
                    let expected = (
                        state.verdict.filter(|_| status != Status::Finished),
                        state.armed,
                        state.urgent,
                        activation.to_bits(),
                        stickiness,
                    );
                    let got =
                        (report.verdict, report.armed, report.urgent, report.activation.to_bits(), report.stickiness);
                    assert_eq!(got, expected, "{}: {}", drive.name, self.context(*id));
                    if id % 16 == 0 {
                        seen.extend([format!("{:?}", report.verdict), format!("{status:?}")]);
                    }
                }
            }
        }
    }
}

fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("ERGO_SEEDS").map_or(default, |count| count.parse().unwrap())
}

fn small_shards() -> Tuning {
    Tuning { shard_seats: 64, ..Tuning::default() }
}

/// Returns the verdicts and statuses that came up.
fn play(seed: u64, tuning: Tuning, as_rows: bool, reload_every: u64) -> BTreeSet<String> {
    let (mut game, mut seen) = (Game::new(seed), BTreeSet::new());
    let mut world = World::with_tuning(seed, TICK_RATE, tuning);
    for tick in 1..=TICKS {
        game.advance();
        game.check_decisions(world.tick(&game.frame(as_rows), &game.catalog).unwrap(), as_rows);
        if tick % reload_every == 0 {
            world = World::load(&world.save()).unwrap();
            game.check_decisions(world.tick(Frame::new().for_tick(tick), &game.catalog).unwrap(), as_rows);
        }
        game.check_state(&world, &mut seen);
    }
    seen
}

#[test]
fn batches_agree_with_the_model() {
    let seen: BTreeSet<String> = seeds(80).flat_map(|seed| play(seed, small_shards(), false, u64::MAX)).collect();
    assert_eq!(seen.len(), 8 + 3, "every verdict and status should come up: {seen:?}");
}

#[test]
fn rows_agree_with_the_model() {
    seeds(40).for_each(|seed| _ = play(seed, small_shards(), true, u64::MAX));
}

#[test]
fn a_loaded_world_repeats_its_last_decisions_and_goes_on_alike() {
    seeds(30).for_each(|seed| _ = play(100_000 + seed, small_shards(), seed % 3 == 0, 3));
}

#[test]
fn every_instruction_set_of_this_processor_agrees() {
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [Level::new().as_sse4_2().map(Level::Sse4_2), Level::new().as_avx2().map(Level::Avx2)].into_iter().flatten(),
    );
    for level in levels {
        seeds(8).for_each(|seed| _ = play(200_000 + seed, Tuning { level, ..small_shards() }, false, u64::MAX));
    }
}

#[test]
#[cfg(feature = "parallel")]
fn every_thread_count_agrees() {
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            seeds(8).for_each(|seed| {
                _ = play(300_000 + seed, Tuning { parallel_from: 0, ..small_shards() }, false, u64::MAX)
            })
        });
    }
}
