//! Plays an excerpt with its agent alone in a world.

use std::sync::Arc;

use super::excerpt::{Cue, Excerpt, Outcome};
use crate::engine::{Catalog, Frame, Signal, World};
use crate::hindsight::error::Result;
use crate::plan::source::Source;
use crate::plan::{Plan, PlanLimits, SenseKind};

pub struct Rehearsal {
    catalog: Catalog,
    plan: Arc<Plan>,
}

#[derive(Default)]
pub struct Take {
    pub outcomes: Vec<Outcome>,
    /// Luck had a say, so the seed, the id and the tick matter.
    pub has_drawn: bool,
}

/// The position of the first cue that the engine objects to, which would fail a test.
pub struct Objection(usize);

impl Rehearsal {
    pub fn new(source: &Source) -> Result<Rehearsal> {
        let (plan, mut catalog) = (Plan::from_source(source, &PlanLimits::HIGHEST)?, Catalog::new());
        let name = plan.name().to_owned();
        catalog.add(plan);
        let plan = catalog.find(&name, 0).map(|it| it.plan).unwrap_or_default();
        Ok(Rehearsal { catalog, plan })
    }

    /// An edited plan may have no use for a result that the game gave. Such signals are taken out of the excerpt.
    pub fn play_without_stale_signals(&self, excerpt: &mut Excerpt) -> Take {
        loop {
            let position = match self.play(excerpt) {
                Ok(take) => return take,
                Err(Objection(position)) => position,
            };
            let mut trial =
                Excerpt { cues: excerpt.cues[..=position].to_vec(), happened: Vec::new(), ..excerpt.clone() };
            let (signals, count) = (&mut excerpt.cues[position].signals, trial.cues[position].signals.len());
            signals.retain(|signal| {
                trial.cues[position].signals = vec![signal.clone()];
                count > 1 && self.play(&trial).is_ok()
            });
            // If no signal is at fault, the test ends before that tick.
            if signals.len() == count {
                excerpt.cues.truncate(position);
            }
        }
    }

    pub fn play(&self, excerpt: &Excerpt) -> std::result::Result<Take, Objection> {
        let ((seed, tick_rate), agent, mut take) = (excerpt.seed_and_tick_rate, [excerpt.agent], Take::default());
        let mut world = World::staged(seed, tick_rate, excerpt.first_tick - 1);
        for (position, cue) in excerpt.cues.iter().enumerate() {
            let mut frame = self.frame(cue, &agent);
            match &excerpt.state {
                _ if position > 0 => {}
                Some(state) => _ = frame.import(state),
                None => _ = frame.spawn(self.plan.name(), &agent),
            }
            cue.full_slots.iter().for_each(|slots| world.set_full_slots(slots));
            let decisions = world.tick(&frame, &self.catalog).ok().filter(|it| it.problem_count() == 0);
            take.has_drawn |= decisions.ok_or(Objection(position))?.has_drawn();
            let explanation = world.explain(excerpt.agent).ok_or(Objection(position))?;
            take.outcomes.push(Outcome::new(&explanation, world.latest_decisions().emitted()));
        }
        Ok(take)
    }

    fn frame<'a>(&'a self, cue: &'a Cue, agent: &'a [u64; 1]) -> Frame<'a> {
        let mut frame = Frame::new();
        for (number, value) in &cue.numbers {
            let sense = &self.plan.senses()[usize::from(*number)];
            match sense.kind {
                SenseKind::World => frame.world(&sense.name, *value),
                _ => frame.senses(agent[0], [(&*sense.name, *value)]),
            };
        }
        frame.ids(agent[0], cue.ids.iter().map(|(number, id)| (&*self.plan.ids()[usize::from(*number)].name, *id)));
        for (kind, drive) in &cue.signals {
            frame.signal(Signal::new(agent[0], *kind).drive(drive));
        }
        match cue.is_paused {
            Some(true) => _ = frame.pause(agent),
            Some(false) => _ = frame.resume(agent),
            None => {}
        }
        frame
    }
}
