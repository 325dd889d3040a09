//! Takes a scenario's steps in their time, on many seeds if luck has a say.

use std::collections::BTreeSet;

use foldhash::HashSet;
use rayon::prelude::*;

use super::awaited::Awaited;
use super::stage::{Refusal, Stage};
use crate::engine::{Catalog, Explanation, Message, trace};
use crate::plan::ids::numbered;
use crate::plan::tools::coverage::Part;
use crate::plan::tools::scenario::{Scenario, Seeds, Step, Timing};

pub(crate) struct Failure {
    pub seed: u64,
    pub line: usize,
    pub tick: u64,
    pub what: String,
    /// Its name, if the test has several.
    pub agent: Option<String>,
    pub explanation: Option<Explanation>,
    /// What it sent on that tick.
    pub sent: Vec<Message>,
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
    /// Each with its plan's position.
    pub reached: HashSet<(usize, Part)>,
}

pub(crate) struct Player<'a> {
    /// The names of the file's plans.
    pub plans: &'a [String],
    pub catalog: &'a Catalog,
    /// For a scenario that does not say how many.
    pub seeds: u64,
    pub notes_coverage: bool,
}

/// Where a playing went wrong, for whom, and how.
struct Miss {
    line: usize,
    agent: usize,
    what: String,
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
        let mut stage = Stage::new(scenario, self.plans, self.catalog, seed);
        let mut outcome = Outcome { seeds: 1, ..Outcome::default() };
        if let Err(Miss { line, agent, what }) = self.play_steps(scenario, &mut stage, &mut outcome) {
            let (explanation, sent) = (stage.explain(agent), stage.sent[agent].clone());
            let agent = (scenario.agents.len() > 1).then(|| scenario.agents[agent].name.clone());
            let failure = Failure { seed, line, tick: stage.tick, what, agent, explanation, sent };
            (outcome.failed, outcome.first_failure) = (1, Some(Box::new(failure)));
        }
        outcome.has_drawn = stage.has_drawn;
        for world in &stage.worlds {
            for (plan, name) in self.plans.iter().enumerate() {
                let written = numbered(world.has_written(name)).filter(|(_, has_run)| **has_run);
                outcome.reached.extend(written.map(|(writes, _)| (plan, Part::Writes(writes))));
            }
        }
        outcome
    }

    fn play_steps(&self, scenario: &Scenario, stage: &mut Stage, outcome: &mut Outcome) -> Result<(), Miss> {
        let steps = &scenario.steps;
        let timed = steps.iter().enumerate().filter_map(|(number, step)| match step.timing {
            Timing::Tick(tick) => Some((tick, number)),
            Timing::After(_) => None,
        });
        let (mut to_come, mut begun, mut awaited) = (BTreeSet::from_iter(timed), Vec::new(), Vec::<Awaited>::new());
        while !(to_come.is_empty() && awaited.is_empty()) {
            let (tick, mut due) = (stage.tick + 1, Vec::new());
            while let Some((_, step)) = to_come.first().copied().filter(|(when, _)| *when <= tick) {
                to_come.pop_first();
                due.push(&steps[step]);
                begun.push(step);
                for cue in &steps[step].cues {
                    for &agent in &cue.agents {
                        awaited.extend(cue.expectations.iter().map(|it| Awaited::new(step, agent, it, tick)));
                    }
                }
            }
            stage.advance(&due).map_err(|refusal| blame(refusal, &due))?;
            if self.notes_coverage {
                note_coverage(scenario, stage, outcome);
            }
            for it in &mut awaited {
                let seen = stage.explain(it.agent);
                if let Some(what) = seen.and_then(|seen| it.observe(tick, &seen, &stage.sent[it.agent])) {
                    return Err(Miss { line: steps[it.step].line, agent: it.agent, what });
                }
            }
            let unmet: Vec<usize> = awaited.iter().filter(|it| !it.is_met()).map(|it| it.step).collect();
            awaited.retain(|it| !it.is_met() || (it.lasts_with_its_step() && unmet.contains(&it.step)));
            for met in begun.extract_if(.., |step| !unmet.contains(step)) {
                if let Some(Timing::After(ticks)) = steps.get(met + 1).map(|next| next.timing) {
                    to_come.insert((tick + ticks, met + 1));
                }
            }
        }
        Ok(())
    }
}

/// With every name checked beforehand, what the engine refuses is a signal.
fn blame(Refusal { agent, what }: Refusal, due: &[&Step]) -> Miss {
    let agent = agent.unwrap_or(0);
    let signals = |step: &&&Step| step.cues.iter().any(|cue| cue.signal.is_some() && cue.agents.contains(&agent));
    Miss { line: due.iter().find(signals).or(due.first()).map_or(0, |step| step.line), agent, what }
}

fn note_coverage(scenario: &Scenario, stage: &Stage, outcome: &mut Outcome) {
    for (position, agent) in scenario.agents.iter().enumerate() {
        let Some(trace) = trace(&stage.world_of(position).directory(), agent.id) else { continue };
        let Explanation { behaviour, layers, .. } = trace.explanation;
        let behaviours = layers.into_iter().map(|layer| layer.behaviour).chain([behaviour]);
        let steps = trace.paths.into_iter().flatten().map(|(owner, position)| Part::Step(owner, position));
        let parts = behaviours.map(|it| Part::Drive(it.drive)).chain(steps);
        outcome.reached.extend(parts.map(|part| (agent.plan, part)));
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
