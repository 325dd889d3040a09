//! The questions about what happened, and about what would have.

use std::collections::VecDeque;

use serde_json::{Value, json};
use tokio_stream::StreamExt;

use super::question::{Edit, Inquiry, Lines};
use super::samples::Sampler;
use crate::engine::{Camera, World};
use crate::hindsight::{Comparison, HindsightError, Playback, make_test};
use crate::server::error::Result;
use crate::server::runtime::{Sighting, past, run_long, worlds};

/// Of one agent's samples. A page could hold no more, so earlier ticks are left out.
const MOST_TRACK_BYTES: usize = 48 << 20;
/// Telling a tick of a larger plan would hold up other connections.
const LARGE_PLAN_BYTES: usize = 16 << 10;

impl Inquiry {
    pub(super) async fn watch(self, agent: u64) -> Result<Lines> {
        let sightings = worlds::watch(&self.context, &self.world, agent, true).await?;
        let mut sampler = Sampler::new(agent, self.allowance);
        Ok(Box::pin(sightings.map(move |sighting| {
            let sighting = sighting?;
            let is_large = sighting.trace.explanation.plan.source().len() > LARGE_PLAN_BYTES;
            if is_large { run_long(|| sampler.line(&sighting)) } else { sampler.line(&sighting) }
        })))
    }

    pub(super) async fn hold(&self, around: Option<u64>) -> Result<Value> {
        let stretch = past::stretch(&self.context, &self.world, around).await?;
        let (first, last, holds) = (stretch.first(), stretch.last(), &self.context.holds);
        let recording = holds.recording_of(&self.world).map(|it| [it.ticks.start(), it.ticks.end()]);
        let number = holds.add(&self.world, stretch, self.context.settings.max_history_bytes.0);
        Ok(json!({ "hold": number, "ticks": [first, last], "recording": recording }))
    }

    /// Its first line says which ticks it has. The samples follow, newest first.
    pub(super) async fn track(self, agent: u64, hold: Option<u32>, edit: Option<Edit>) -> Result<Lines> {
        let substitute = edit.map(|edit| self.substitute(edit)).transpose()?;
        let recording = self.context.holds.recording_of(&self.world).map(|it| [*it.ticks.start(), *it.ticks.end()]);
        let (allowance, edited) = (self.allowance.clone(), substitute.clone());
        let lines = self.work_out((hold, substitute.as_ref()), move |stretch, is_wanted| {
            let playback = Playback::before(stretch, stretch.first(), is_wanted)?;
            let mut playback = edited.into_iter().try_fold(playback, Playback::with)?;
            let (camera, mut sightings) = (Camera::follow(playback.world(), vec![agent]), VecDeque::new());
            let mut first = stretch.first();
            while playback.step(stretch, is_wanted)?.is_some() {
                sightings.extend(Sighting::of(playback.world(), agent, Some(&camera)));
                let size = |it: &Sighting| 2 * World::most_bytes_for(&it.trace.explanation.plan, 1);
                if sightings.back().is_some_and(|newest| sightings.len() * size(newest) > 4 * MOST_TRACK_BYTES) {
                    first = sightings.pop_front().map_or(first, |oldest| oldest.trace.explanation.tick + 1);
                }
            }
            let (mut sampler, mut lines, mut bytes) = (Sampler::new(agent, allowance), Vec::new(), 0);
            while let Some(sighting) = sightings.pop_back().filter(|_| is_wanted()) {
                if bytes > MOST_TRACK_BYTES {
                    first = sighting.trace.explanation.tick + 1;
                    break;
                }
                let line = sampler.line(&sighting)?;
                bytes += line.len();
                lines.push(line);
            }
            lines.insert(0, json!({ "ticks": [first, stretch.last()], "recording": recording }).to_string());
            Ok(lines)
        });
        Ok(Box::pin(tokio_stream::iter(lines.await?.into_iter().map(Ok))))
    }

    pub(super) async fn what_if(&self, hold: Option<u32>, edit: Edit) -> Result<Value> {
        let substitute = self.substitute(edit)?;
        let (edited, allowance) = (substitute.clone(), self.allowance.clone());
        let answer = self.work_out((hold, Some(&substitute)), move |stretch, is_wanted| {
            let (plan, mut comparison) = (edited.plan.clone(), Comparison::new(edited.plan.clone()));
            let is_for_all = edited.sense.as_ref().and_then(|it| plan.sense_number(&it.name)).is_some_and(|it| plan.world_senses.contains(&it));
            let mut playback = Playback::before(stretch, stretch.first(), is_wanted)?.with(edited)?;
            while let Some(tick) = playback.step(stretch, is_wanted)? {
                comparison.add(&tick, [playback.original(), playback.world()], is_for_all);
            }
            if playback.original().plans().all(|used| used.plan.name() != plan.name()) {
                return Err(HindsightError::PlanNotUsed(plan.name().to_owned()).into());
            }
            let is_shown = |name: &str, counts: &[usize; 2]| name == plan.name() || (counts[0] != counts[1] && allowance.plans.has(name));
            let behaviours = comparison.behaviours.iter().filter(|((name, _), counts)| is_shown(name, counts));
            let examples = comparison.examples.iter().map(|it| {
                json!({ "agent": it.agent.to_string(), "label": it.label, "tick": it.tick, "was": it.was, "would_be": it.would_be })
            });
            Ok(json!({
                "ticks": [stretch.first(), stretch.last()],
                "tick_rate": playback.world().tick_rate(),
                "decisions_changed": comparison.decisions_changed,
                "agents_changed": comparison.agents.len(),
                "examples": examples.collect::<Value>(),
                "behaviours": behaviours.map(|((plan, name), counts)| json!({ "plan": plan, "name": name, "counts": counts })).collect::<Value>(),
            }))
        });
        answer.await
    }

    pub(super) async fn test(
        &self,
        agent: u64,
        plan: &str,
        hold: Option<u32>,
        [first, last]: [u64; 2],
    ) -> Result<Value> {
        self.allowance.check_plan(plan)?;
        let latest = self.context.plan(plan, 0).await?;
        let mut source = latest.plan.source.clone();
        source.file_name = source.bare_file_name().to_owned();
        let answer = self.work_out((hold, None), move |stretch, is_wanted| {
            let test = make_test(stretch, agent, first..=last, &source, is_wanted)?;
            let ticks = [test.ticks.start(), test.ticks.end()];
            Ok(json!({ "text": test.text, "ticks": ticks, "departs_on": test.departs_on, "version": latest.version }))
        });
        answer.await
    }
}
