//! Plays a scenario on the engine.

use crate::engine::{Batch, Catalog, Explanation, Frame, Signal, SignalKind, World};
use crate::plan::tools::scenario::{Expectation, SIGNALS, Scenario, Step};

const AGENT: u64 = 1;

/// In the order of [`SIGNALS`].
const KINDS: [SignalKind; SIGNALS.len()] = {
    use SignalKind::*;
    [Urgent, Calm, GoalReached, Interrupted, Cancelled, ActionDone, ActionFailed]
};

pub(crate) struct Failure {
    pub line: usize,
    pub tick: u64,
    pub what: String,
    pub explanation: Option<Explanation>,
}

/// An expectation whose step has come.
struct Awaited<'a> {
    step: &'a Step,
    expectation: &'a Expectation,
    held_for: u64,
}

pub(crate) fn play(scenario: &Scenario, plan: &str, catalog: &Catalog) -> Result<(), Box<Failure>> {
    let mut world = World::new(scenario.seed, scenario.tick_rate);
    let mut steps: Vec<&Step> = scenario.steps.iter().collect();
    steps.sort_by_key(|step| step.tick);
    let (mut to_come, mut awaited) = (&steps[..], Vec::new());
    while !(to_come.is_empty() && awaited.is_empty()) {
        let tick = world.latest_tick() + 1;
        let due;
        (due, to_come) = to_come.split_at(to_come.partition_point(|step| step.tick <= tick));
        let mut frame = Frame::new();
        frame.spawn(plan, if tick == 1 { &[AGENT] } else { &[] }).batch(Batch::new(plan, &[AGENT]));
        for &step in due {
            frame.senses(AGENT, step.senses.iter().map(|(name, value)| (name.as_str(), *value)));
            step.signal.as_ref().map(|(kind, drive)| frame.signal(Signal::new(AGENT, KINDS[*kind]).drive(drive)));
            awaited.extend(step.expectations.iter().map(|expectation| Awaited { step, expectation, held_for: 0 }));
        }
        let outcome = world.tick(&frame, catalog).map_err(|rejected| rejected.message).and_then(|decisions| {
            match decisions.problems() {
                [problem, ..] => Err(problem.message.clone()),
                [] => Ok(decisions.batches().map(|batch| usize::from(batch.behaviours[0])).sum()),
            }
        });
        let failure = |line, what| Box::new(Failure { line, tick, what, explanation: world.explain(AGENT) });
        let behaviour: usize = outcome
            .map_err(|what| failure(due.iter().find(|step| step.signal.is_some()).map_or(0, |step| step.line), what))?;
        for Awaited { step, expectation, held_for } in &mut awaited {
            *held_for = if expectation.satisfied_by[behaviour] { *held_for + 1 } else { 0 };
            if *held_for == 0 && tick >= step.tick + expectation.within {
                return Err(failure(step.line, format!("expected {}", expectation.words)));
            }
        }
        awaited.retain(|it| it.held_for < it.expectation.lasting);
    }
    Ok(())
}
