//! All that one agent was told over some ticks, in the terms of the plan that is to be tested.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::engine::{Argument, Camera, CloseUp, Explanation, Message, SignalKind};
use crate::hindsight::error::{HindsightError, Result};
use crate::hindsight::playback::{IsWanted, Playback};
use crate::hindsight::stretch::Stretch;
use crate::plan::tools::Study;
use crate::plan::{Behaviour, Plan, SenseKind};

#[derive(Clone, Default)]
pub struct Excerpt {
    pub agent: u64,
    pub label: String,
    pub first_tick: u64,
    pub seed_and_tick_rate: (u64, u32),
    /// The agent, exported, before the first tick. `None` if it is spawned.
    pub state: Option<Vec<u8>>,
    /// By tick.
    pub cues: Vec<Cue>,
    pub happened: Vec<Outcome>,
}

/// What changes on one tick.
#[derive(Clone, Default)]
pub struct Cue {
    /// By position among the plan's senses, and among its ids.
    pub numbers: BTreeMap<u16, f32>,
    pub ids: BTreeMap<u16, u64>,
    /// Each with its drive's name, or nothing.
    pub signals: Vec<(SignalKind, String)>,
    pub is_paused: Option<bool>,
    pub full_slots: Option<Vec<String>>,
}

#[derive(Clone, PartialEq)]
pub struct Outcome {
    /// By layer.
    pub decisions: Vec<(Behaviour, Vec<Argument>)>,
    pub sent: Vec<Message>,
}

impl Outcome {
    pub fn new(it: &Explanation, sent: &[Message]) -> Outcome {
        let layers = it.layers.iter().map(|layer| (layer.behaviour.clone(), layer.arguments.clone()));
        Outcome {
            decisions: [(it.behaviour.clone(), it.arguments.clone())].into_iter().chain(layers).collect(),
            sent: sent.to_vec(),
        }
    }
}

impl Excerpt {
    pub fn take(
        stretch: &Stretch,
        agent: u64,
        ticks: RangeInclusive<u64>,
        plan: &Plan,
        is_wanted: IsWanted,
    ) -> Result<Excerpt> {
        let mut playback = Playback::before(stretch, stretch.first().max(*ticks.start()), is_wanted)?;
        let (camera, mut excerpt) =
            (Camera::follow(playback.world(), vec![agent]), Excerpt { agent, ..Excerpt::default() });
        let look = |playback: &Playback| playback.world().explain(agent).filter(|it| it.plan.name() == plan.name());
        let (mut last, mut full_slots) = (look(&playback), Vec::new());
        while playback.tick() < *ticks.end() {
            let state = (excerpt.cues.is_empty() && last.is_some()).then(|| playback.copy_agent(agent)).flatten();
            let Some(tick) = playback.step(stretch, is_wanted)? else { break };
            // Another agent may take its id on the same tick.
            last.take_if(|_| tick.moves().0.contains(&agent));
            let seen = look(&playback).zip(camera.close_up(playback.world(), agent));
            if !excerpt.cues.is_empty() && (last.is_none() || seen.is_none()) {
                break;
            }
            let Some((now, close_up)) = seen else {
                last = None;
                continue;
            };
            if excerpt.cues.is_empty() {
                (excerpt.first_tick, excerpt.seed_and_tick_rate) = (now.tick, close_up.seed_and_tick_rate);
                (excerpt.state, excerpt.label) = (state.filter(|_| last.is_some()), now.label.clone());
            }
            let mut cue = Cue::new(&close_up, last.as_ref(), plan, excerpt.cues.is_empty());
            cue.note_slots(&now, &close_up, &mut full_slots);
            excerpt.cues.push(cue);
            excerpt.happened.push(Outcome::new(&now, &close_up.sent));
            last = Some(now);
        }
        if excerpt.cues.is_empty() { Err(HindsightError::NothingToTest(plan.name().to_owned())) } else { Ok(excerpt) }
    }

    /// With the numbers that drift, such as distances, given only on ticks on which something else happens.
    pub fn thinned(&self, study: &Study, outcomes: &[Outcome]) -> Excerpt {
        let (mut thinned, mut waiting) = (self.clone(), BTreeMap::new());
        let drifts = |sense: &u16| {
            let sense = &study.draft.senses[usize::from(*sense)];
            !sense.is_boolean && sense.choices.is_empty() && sense.kind != SenseKind::Memory
        };
        for (cue, pair) in thinned.cues.iter_mut().skip(1).zip(outcomes.windows(2)) {
            let has_news = !(cue.ids.is_empty() && cue.signals.is_empty() && cue.numbers.keys().all(drifts));
            waiting.append(&mut cue.numbers);
            if has_news || cue.is_paused.is_some() || pair[0].decisions != pair[1].decisions || !pair[1].sent.is_empty()
            {
                cue.numbers = std::mem::take(&mut waiting);
            }
        }
        thinned
    }
}

impl Cue {
    /// The first names every sense that is not at its start, so that the test can be read on its own.
    fn new(close_up: &CloseUp, last: Option<&Explanation>, plan: &Plan, is_first: bool) -> Cue {
        let mut cue = Cue::default();
        let Some(now) = close_up.as_the_tick_began() else { return cue };
        for (sense, value) in now.plan.senses().iter().zip(&now.senses) {
            let Some(number) = plan.sense_number(&sense.name) else { continue };
            let before = last.and_then(|last| Some(last.senses[usize::from(last.plan.sense_number(&sense.name)?)]));
            let is_told = is_first && sense.kind != SenseKind::Memory && *value != sense.start;
            if is_told || before.unwrap_or(sense.start).to_bits() != value.to_bits() {
                let renumber = plan.senses()[usize::from(number)].renumbering(&sense.choices);
                cue.numbers.insert(number, renumber.map_or(*value, |renumber| renumber(*value)));
            }
        }
        for (sense, id) in now.plan.ids().iter().zip(&now.ids) {
            let before = last.and_then(|last| Some(last.ids[usize::from(last.plan.id_number(&sense.name)?)]));
            if (is_first && sense.kind != SenseKind::Memory && *id != 0) || before.unwrap_or(0) != *id {
                cue.ids.extend(plan.id_number(&sense.name).map(|number| (number, *id)));
            }
        }
        for signal in close_up.signals().into_iter().filter(|signal| !signal.is_stale) {
            cue.signals
                .push((signal.kind, signal.drive.map(|it| now.plan.drives[it].name.clone()).unwrap_or_default()));
        }
        let was_paused = last.is_some_and(|last| last.paused);
        cue.is_paused = (now.paused != was_paused || (is_first && now.paused)).then_some(now.paused);
        cue
    }

    /// A slot counts as full from when the agent asks in vain, until it is given a ticket.
    fn note_slots(&mut self, now: &Explanation, close_up: &CloseUp, full: &mut Vec<String>) {
        let before = full.clone();
        for queue in &close_up.queues {
            let Some(name) = now.plan.drives[queue.drive].slot.map(|slot| &now.plan.slots[slot].name) else { continue };
            full.retain(|it| it != name);
            full.extend(queue.turn.map(|_| name.clone()));
        }
        full.sort();
        self.full_slots = (*full != before).then(|| full.clone());
    }
}
