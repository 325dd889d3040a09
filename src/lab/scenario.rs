//! Plays a scenario on the engine, on many seeds if luck has a say.

use std::collections::BTreeSet;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::engine::{Batch, Catalog, Explanation, Frame, Signal, SignalKind, World, trace};
use crate::plan::ids::numbered;
use crate::plan::tools::coverage::Part;
use crate::plan::tools::scenario::{Expectation, Scenario, Seeds, Step, Timing, Wanted};

const AGENT: u64 = 1;

pub(crate) struct Failure {
    pub seed: u64,
    pub line: usize,
    pub tick: u64,
    pub what: String,
    pub explanation: Option<Explanation>,
}

/// How a scenario went, on all its seeds.
#[derive(Default)]
pub(crate) struct Outcome {
    pub seeds: u64,
    /// How many of them failed, and how the lowest did.
    pub failed: u64,
    pub first_failure: Option<Box<Failure>>,
    /// The seed had a say.
    pub has_drawn: bool,
    pub reached: HashSet<Part>,
}

pub(crate) struct Player<'a> {
    pub plan: &'a str,
    pub catalog: &'a Catalog,
    /// For a scenario that does not say how many.
    pub seeds: u64,
    pub notes_coverage: bool,
}

/// An expectation whose step has come.
struct Awaited<'a> {
    step: usize,
    expectation: &'a Expectation,
    /// The last tick on which it may begin to hold.
    deadline: u64,
    held_for: u64,
}

impl Player<'_> {
    pub fn play(&self, scenario: &Scenario) -> Outcome {
        let (first, count) = match scenario.seeds {
            Seeds::Only(seed) => (seed, 1),
            Seeds::Many(Some(count)) => (0, count),
            Seeds::Many(None) | Seeds::FirstJudges => (0, self.seeds),
        };
        let first = self.play_seed(scenario, first);
        // If nothing was drawn, every seed goes the same way.
        let others = (1..if first.has_drawn { count } else { 1 }).into_par_iter();
        first.and(others.map(|seed| self.play_seed(scenario, seed)).reduce(Outcome::default, Outcome::and))
    }

    fn play_seed(&self, scenario: &Scenario, seed: u64) -> Outcome {
        let (mut world, mut outcome) =
            (World::new(seed, scenario.tick_rate), Outcome { seeds: 1, ..Outcome::default() });
        if let Err((line, what)) = self.play_steps(&scenario.steps, &mut world, &mut outcome) {
            let failure = Failure { seed, line, tick: world.latest_tick(), what, explanation: world.explain(AGENT) };
            (outcome.failed, outcome.first_failure) = (1, Some(Box::new(failure)));
        }
        let written = numbered(world.has_written()).filter(|(_, has_run)| **has_run);
        outcome.reached.extend(written.map(|(writes, _)| Part::Writes(writes)));
        outcome
    }

    /// A failure is a line, and what went wrong there.
    fn play_steps(&self, steps: &[Step], world: &mut World, outcome: &mut Outcome) -> Result<(), (usize, String)> {
        let timed = steps.iter().enumerate().filter_map(|(number, step)| match step.timing {
            Timing::Tick(tick) => Some((tick, number)),
            Timing::After(_) => None,
        });
        let (mut to_come, mut begun, mut awaited) = (BTreeSet::from_iter(timed), Vec::new(), Vec::<Awaited>::new());
        while !(to_come.is_empty() && awaited.is_empty()) {
            let (tick, mut due) = (world.latest_tick() + 1, Vec::new());
            while let Some((_, step)) = to_come.first().copied().filter(|(when, _)| *when <= tick) {
                to_come.pop_first();
                due.push(&steps[step]);
                begun.push(step);
                let expectations = steps[step].expectations.iter();
                awaited.extend(expectations.map(|it| Awaited {
                    step,
                    expectation: it,
                    deadline: tick + it.within,
                    held_for: 0,
                }));
            }
            let behaviour = self.tick(world, &due, outcome)?;
            for Awaited { step, expectation, deadline, held_for } in &mut awaited {
                *held_for = if is_met(&expectation.wanted, behaviour, world) { *held_for + 1 } else { 0 };
                if *held_for == 0 && tick >= *deadline {
                    return Err((steps[*step].line, format!("expected {}", expectation.words)));
                }
            }
            awaited.retain(|it| it.held_for < it.expectation.lasting);
            for met in begun.extract_if(.., |step| awaited.iter().all(|it| it.step != *step)) {
                if let Some(Timing::After(ticks)) = steps.get(met + 1).map(|next| next.timing) {
                    to_come.insert((tick + ticks, met + 1));
                }
            }
        }
        Ok(())
    }

    /// Returns the number of the agent's behaviour.
    fn tick(&self, world: &mut World, due: &[&Step], outcome: &mut Outcome) -> Result<usize, (usize, String)> {
        let mut frame = Frame::new();
        frame
            .spawn(self.plan, if world.latest_tick() == 0 { &[AGENT] } else { &[] })
            .batch(Batch::new(self.plan, &[AGENT]));
        for step in due {
            frame.senses(AGENT, step.senses.iter().map(|(name, value)| (name.as_str(), *value)));
            step.signal
                .as_ref()
                .map(|(kind, drive)| frame.signal(Signal::new(AGENT, SignalKind::ALL[*kind]).drive(drive)));
        }
        let line = due.iter().find(|step| step.signal.is_some()).map_or(0, |step| step.line);
        let decisions = world.tick(&frame, self.catalog).map_err(|rejected| (line, rejected.message))?;
        outcome.has_drawn |= decisions.has_drawn();
        if let Some(problem) = decisions.problems().first() {
            return Err((line, problem.message.clone()));
        }
        let behaviour = decisions.batches().map(|batch| usize::from(batch.behaviours[0])).sum();
        if let Some(trace) = self.notes_coverage.then(|| trace(&world.directory(), AGENT)).flatten() {
            outcome.reached.insert(Part::Drive(trace.explanation.behaviour.drive));
            outcome
                .reached
                .extend(trace.paths.into_iter().flatten().map(|(owner, position)| Part::Step(owner, position)));
        }
        Ok(behaviour)
    }
}

fn is_met(wanted: &Wanted, behaviour: usize, world: &World) -> bool {
    match wanted {
        Wanted::Behaviour(will_do) => will_do[behaviour],
        Wanted::Memory(number, value) => world.explain(AGENT).is_some_and(|agent| agent.senses[*number] == *value),
    }
}

impl Outcome {
    fn and(mut self, later: Outcome) -> Outcome {
        self.seeds += later.seeds;
        self.failed += later.failed;
        self.first_failure = self.first_failure.or(later.first_failure);
        self.has_drawn |= later.has_drawn;
        self.reached.extend(later.reached);
        self
    }
}
