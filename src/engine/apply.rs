//! Sorts a checked frame into orders for each shard, and has the shards carry them out.

use super::check::Checked;
use super::frame::Values;
use super::index::WARMED_AT_ONCE;
use super::lanes::BLOCK;
use super::problems::{Problems, SignalFault};
use super::shard::ShardSignal;
use super::step::{Outcome, Rules};
use super::work::{Job, Work};
use super::{Batch, Decisions, Frame, ProblemKind, Signal, SignalKind, World};
use crate::plan::model::Arbiter;
use crate::plan::{Plan, quoted};

impl World {
    pub(crate) fn apply(&mut self, frame: &Frame, checked: Checked) -> Decisions<'_> {
        if checked.retry {
            return Decisions { world: self, retry: true };
        }
        self.problems = Problems::default();
        self.switches = 0;
        for plan in checked.adopt {
            match self.population_numbers.get(plan.plan.name()) {
                Some(number) => self.populations[*number].change_plan(plan, self.tick_rate),
                None => self.add_population(plan),
            }
        }
        self.despawn(frame);
        self.spawn(frame);
        self.batches.clear();
        let mut columns = vec![Vec::new(); self.populations.len()];
        self.populations.iter_mut().for_each(|population| population.batched = false);
        for batch in &frame.batches {
            let number = self.population_numbers[batch.plan];
            columns[number] = self.match_batch(number, batch);
        }
        self.order_senses(frame);
        self.order_signals(frame);

        self.tick += 1;
        for (number, columns) in columns.iter().enumerate() {
            let outcome = self.step(number, columns);
            self.take_note(number, columns, outcome);
        }
        Decisions { world: self, retry: false }
    }

    fn despawn(&mut self, frame: &Frame) {
        for agents in frame.despawn.iter().flat_map(|agents| agents.chunks(WARMED_AT_ONCE)) {
            let mut index = self.directory.index_mut();
            index.warm(agents.iter().copied());
            for &agent in agents {
                match index.remove(agent) {
                    Some(at) => self.populations[at.population as usize].despawn(at.seat, &self.directory),
                    None => self.problems.no_such_agent(agent, "a despawn"),
                }
            }
        }
        if !frame.despawn.is_empty() {
            self.populations.iter_mut().for_each(|population| population.trim(&self.directory));
        }
    }

    fn spawn(&mut self, frame: &Frame) {
        self.directory.index_mut().reserve(frame.spawn_count());
        for (plan, agents) in &frame.spawn {
            let population = &mut self.populations[self.population_numbers[*plan]];
            population.arrivals.reserve(agents.len());
            for agents in agents.chunks(WARMED_AT_ONCE) {
                let mut index = self.directory.index_mut();
                index.warm(agents.iter().copied());
                for &agent in agents {
                    let seat = || population.spawn(agent, &self.directory, self.tick);
                    if !index.insert(agent, seat) {
                        self.problems.add(ProblemKind::AgentExists, agent, || {
                            format!("a spawn names agent {agent}, which exists already")
                        });
                    }
                }
            }
        }
        self.directory.index_mut().shrink_if_sparse();
    }

    /// Returns the columns whose senses the plan has.
    fn match_batch<'a>(&mut self, number: usize, batch: &'a Batch) -> Vec<(u16, &'a Values<'a>)> {
        let population = &mut self.populations[number];
        population.name_agents(batch.agents.as_ref().map(|bytes| bytes.as_chunks().0), &self.directory);
        population.batched = true;
        self.batches.push(number);

        let (plan, roster) = (&population.plan.plan, &population.roster);
        if roster.has_missing() {
            let index = self.directory.index();
            for (agent, _) in roster.mentions().filter(|(_, is_there)| !is_there) {
                self.problems.add(ProblemKind::NoSuchAgent, agent, || {
                    let why = if index.get(agent).is_some() { "runs another plan" } else { "does not exist" };
                    format!("the batch for {} names agent {agent}, which {why}", quoted(plan.name()))
                });
            }
        }
        let columns = batch.columns.iter();
        columns.filter_map(|(sense, values)| Some((self.problems.find_sense(plan, sense, 0)?, values))).collect()
    }

    fn order_senses(&mut self, frame: &Frame) {
        let index = self.directory.index();
        for (agent, values) in index.warming(&frame.rows, |(agent, _)| *agent) {
            let Some(at) = index.get(*agent) else {
                self.problems.no_such_agent(*agent, "a row of senses");
                continue;
            };
            let population = &mut self.populations[at.population as usize];
            for &(name, value) in &frame.values[values.clone()] {
                let Some(sense) = self.problems.find_sense(&population.plan.plan, name, *agent) else { continue };
                if value.is_nan() {
                    self.problems.not_a_number(*agent, name);
                } else {
                    let (orders, seat) = population.orders(at.seat, &self.directory);
                    orders.senses.push((seat, sense, value));
                }
            }
        }
    }

    fn order_signals(&mut self, frame: &Frame) {
        let index = self.directory.index();
        let mut faulty = Vec::new();
        for signal in index.warming(&frame.signals, |signal| signal.agent) {
            let Some(at) = index.get(signal.agent) else {
                faulty.push((*signal, None));
                continue;
            };
            let population = &mut self.populations[at.population as usize];
            match aim(signal, &population.plan.plan) {
                Ok((kind, drive)) => {
                    let (orders, seat) = population.orders(at.seat, &self.directory);
                    orders.signals.push(ShardSignal { seat, kind, drive, answers: signal.tick });
                }
                Err(fault) => faulty.push((*signal, Some((at.population as usize, fault)))),
            }
        }
        // Equal signals count once, and their order in the frame means nothing.
        faulty.sort_unstable();
        faulty.dedup();
        for (signal, fault) in faulty {
            match fault {
                None => self.problems.no_such_agent(signal.agent, "a signal"),
                Some((number, fault)) => self.problems.bad_signal(&signal, fault, &self.populations[number].plan.plan),
            }
        }
    }

    fn step(&mut self, number: usize, columns: &[(u16, &Values)]) -> Outcome {
        let population = &mut self.populations[number];
        if population.batched {
            population.make_room_for_decisions();
        }
        let shard_seats = self.directory.shard_seats;
        let (arrivals, travellers) = (std::mem::take(&mut population.arrivals), population.travellers.take());
        let work = Work {
            rules: Rules {
                plan: &population.plan.plan,
                waits: &population.waits,
                seed: self.seed,
                tick: self.tick,
                level: self.tuning.level,
            },
            plan: &population.plan,
            matching: population.roster.matching(),
            travellers: travellers.as_ref(),
            arrivals: &arrivals,
            columns,
            seat_count: population.seat_count(),
            shard_seats,
        };
        let behaviours = population.seat_behaviours.chunks_mut(shard_seats / BLOCK);
        let mut outputs =
            behaviours.zip(population.seat_started.chunks_mut(shard_seats / BLOCK)).filter(|_| population.batched);
        let jobs = population.shards.iter_mut().enumerate();
        let jobs = jobs.map(|(number, (shard, orders))| Job { number, shard, orders, output: outputs.next() });

        let outcome = match population.agents >= self.tuning.parallel_from {
            #[cfg(feature = "parallel")]
            true => work.run_in_parallel(jobs.collect()),
            _ => work.run_here(jobs, &mut self.scratch),
        };
        population.order_decisions();
        outcome
    }

    fn take_note(&mut self, number: usize, columns: &[(u16, &Values)], mut outcome: Outcome) {
        let population = &self.populations[number];
        let (plan, roster) = (&population.plan.plan, &population.roster);
        self.switches += outcome.switches;
        for (sense, values) in columns.iter().filter(|_| outcome.saw_nan || roster.has_repeats()) {
            let Values::Floats(bytes) = values else { continue };
            for (value, (agent, is_there)) in bytes.as_chunks().0.iter().zip(roster.mentions()) {
                if f32::from_le_bytes(*value).is_nan() && is_there {
                    self.problems.not_a_number(agent, &plan.senses()[usize::from(*sense)].name);
                }
            }
        }
        outcome.stale.sort_unstable();
        outcome.stale.dedup();
        outcome.stale.iter().for_each(|stale| self.problems.stale_signal(stale, plan));
    }
}

/// A signal's kind, and the drive that it names.
fn aim(signal: &Signal, plan: &Plan) -> Result<(SignalKind, Option<u16>), SignalFault> {
    let kind = signal.kind.map_err(SignalFault::UnknownKind)?;
    if signal.drive.is_empty() {
        return Ok((kind, None));
    }
    let drive = plan.drive_number(signal.drive).ok_or(SignalFault::NoSuchDrive)?;
    if matches!(kind, SignalKind::Urgent | SignalKind::Calm) && plan.drives[usize::from(drive)].arbiter != Arbiter::Ramp
    {
        return Err(SignalFault::NoRamp);
    }
    Ok((kind, Some(drive)))
}
