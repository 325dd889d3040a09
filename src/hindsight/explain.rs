//! Explain's answer with the steps that were passed over, for any tick that is kept.

use std::sync::Arc;

use ergo_proto::v1::{ExplainResponse, StepReport};
use foldhash::HashMap;

use super::error::{HindsightError, Result};
use super::narrator::{Narrator, Place, Remark};
use super::playback::{IsWanted, Playback};
use super::stretch::Stretch;
use crate::engine::{Camera, CloseUp, Directory, Trace, Verdict, labelled, trace};
use crate::plan::Plan;
use crate::plan::ids::DriveId;
use crate::protocol::inspection;

/// How far back it looks for why a pattern's earlier steps were passed over.
const SECONDS_BACK: u64 = 10;

pub(crate) fn agent_labelled(directory: &Directory, label: &str, tick: u64) -> Result<u64> {
    match labelled(directory, |_, it| it == label)[..] {
        [] => Err(HindsightError::NoSuchLabel(label.to_owned(), tick)),
        [agent] => Ok(agent),
        [one, other, ..] => Err(HindsightError::SharedLabel(label.to_owned(), one, other)),
    }
}

/// A `label` that is not empty stands for the agent.
pub(crate) fn explain_at(
    stretch: &Stretch,
    tick: u64,
    (agent, label): (u64, &str),
    is_wanted: IsWanted,
) -> Result<(ExplainResponse, Trace)> {
    let agent = if label.is_empty() {
        agent
    } else {
        let mut playback = Playback::before(stretch, tick, is_wanted)?;
        playback.step(stretch, is_wanted)?;
        agent_labelled(&playback.world().directory(), label, tick)?
    };
    let back = SECONDS_BACK * u64::from(stretch.segment_of(tick)?.tick_rate);
    let mut playback = Playback::before(stretch, tick.saturating_sub(back).max(stretch.first()), is_wanted)?;
    let (camera, mut memory) = (Camera::follow(playback.world(), vec![agent]), Memory::default());
    while playback.tick() < tick && playback.step(stretch, is_wanted)?.is_some() {
        if let Some((it, close_up)) = playback.world().explain(agent).zip(camera.close_up(playback.world(), agent)) {
            memory.add(&it.plan, &close_up, it.tick)?;
        }
    }
    let last = trace(&playback.world().directory(), agent).ok_or(HindsightError::NoAgent(agent, tick))?;
    Ok((memory.explanation(agent, &last), last))
}

/// For a world with no history.
pub(crate) fn explain_now(agent: u64, trace: &Trace, close_up: &CloseUp) -> Result<ExplainResponse> {
    let mut memory = Memory::default();
    memory.add(&trace.explanation.plan, close_up, trace.explanation.tick)?;
    Ok(memory.explanation(agent, trace))
}

/// The last that was made of each step, with its tick and its reasons.
#[derive(Default)]
struct Memory {
    narrator: Option<Narrator>,
    steps: HashMap<(DriveId, usize, usize), (u64, Vec<String>)>,
}

impl Memory {
    fn add(&mut self, plan: &Arc<Plan>, close_up: &CloseUp, tick: u64) -> Result<()> {
        let (narrator, is_new) = Narrator::for_plan(&mut self.narrator, plan)?;
        if is_new {
            self.steps.clear();
        }
        for Remark { drive, place, reason, .. } in narrator.tell(close_up).remarks {
            // A competence whose goal holds passes over all of its steps.
            let (definition, positions) = match place {
                Place::Step(definition, position) => (definition, position..position + 1),
                Place::Definition(definition) => (definition, 0..narrator.outline.definitions[definition].steps.len()),
                Place::Rule(_) | Place::Drive(_) => continue,
            };
            for (drive, position) in drive.into_iter().flat_map(|drive| positions.clone().map(move |it| (drive, it))) {
                let (as_of, reasons) = self.steps.entry((drive, definition, position)).or_default();
                if std::mem::replace(as_of, tick) != tick {
                    reasons.clear();
                }
                reasons.extend(reason.clone());
            }
        }
        Ok(())
    }

    fn explanation(self, agent: u64, Trace { explanation, paths, .. }: &Trace) -> ExplainResponse {
        let (mut steps, mut reply) = (Vec::from_iter(self.steps), inspection::explanation(agent, explanation));
        let Some(Narrator { outline, .. }) = self.narrator else { return reply };
        steps.sort_unstable_by_key(|((drive, definition, position), _)| (drive.index(), *definition, *position));
        for ((drive, definition, position), (tick, reasons)) in steps {
            let (definition, layer) = (&outline.definitions[definition], explanation.plan.drives[drive].layer);
            let is_selected = explanation.drives[drive].verdict == Some(Verdict::Selected);
            let is_behind =
                |(name, taken): &(String, u32)| *name == definition.node.title && position < *taken as usize;
            if tick == explanation.tick || (is_selected && paths[layer].iter().any(is_behind)) {
                reply.steps.extend(reasons.into_iter().map(|reason| StepReport {
                    drive: outline.drives[drive].node.title.clone(),
                    name: definition.node.title.clone(),
                    step: position as u32,
                    title: definition.steps[position].title.clone(),
                    tick,
                    reason,
                }));
            }
        }
        reply
    }
}
