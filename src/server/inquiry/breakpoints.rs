//! Follows a world's history with a copy, until a breakpoint is hit. The world itself knows nothing of it.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::question::{Id, Inquiry, Lines};
use crate::engine::Breakpoint;
use crate::hindsight::{Hit, Hunt, Stretch};
use crate::server::error::{Result, ServerError};
use crate::server::runtime::{ReplyStream, past};

const PAUSE: Duration = Duration::from_millis(100);
const MOST_BREAKPOINTS: usize = 64;

impl Inquiry {
    /// Its lines say how far it has come. The last is the hit, or says that a hold or a recording has none.
    pub(super) fn break_on(
        self,
        given: Vec<(Breakpoint, Option<Id>)>,
        hold: Option<u32>,
        after: Option<u64>,
    ) -> Result<Lines> {
        let given = given.into_iter().take(MOST_BREAKPOINTS);
        let breakpoints = Vec::from_iter(given.map(|(it, agent)| Breakpoint { agent: agent.map(|id| id.0), ..it }));
        breakpoints.iter().try_for_each(|it| self.allowance.check_plan(&it.plan))?;
        let (lines, ending, replies) = ReplyStream::new(self.context.stream_slot()?, 4, ServerError::ShuttingDown);
        tokio::spawn(async move {
            let hunting = async {
                let last = self.hunt(breakpoints, hold, after, &lines).await?;
                _ = lines.send(last.to_string()).await;
                Ok(())
            };
            tokio::select! {
                outcome = hunting => drop(ending.send(outcome)),
                () = lines.closed() => {}
                () = self.context.draining.cancelled() => {}
            }
        });
        Ok(Box::pin(replies))
    }

    async fn hunt(
        &self,
        breakpoints: Vec<Breakpoint>,
        mut hold: Option<u32>,
        mut after: Option<u64>,
        lines: &mpsc::Sender<String>,
    ) -> Result<Value> {
        let recording = self.context.holds.recording_of(&self.world);
        after = after.or(recording.and(self.context.worlds.info(&self.world)).map(|info| info.tick));
        let mut hunt: Option<Hunt> = None;
        loop {
            let stretch = match hold {
                Some(number) => self.context.holds.get(&self.world, number)?,
                None => past::stretch(&self.context, &self.world, hunt.as_ref().map(Hunt::tick).or(after)).await?,
            };
            let (_room, before) = (past::reserve(&self.context, &stretch, None)?, hunt.as_ref().map(Hunt::tick));
            // One that has fallen behind goes on from the oldest tick that is left.
            let from = before.or(after).unwrap_or(u64::MAX).clamp(stretch.first(), stretch.last().max(stretch.first()));
            let (going_on, hit) = self.go_through(hunt.take(), (stretch.clone(), from), breakpoints.clone()).await?;
            if let Some(Hit { breakpoint, agent, tick }) = hit {
                let hold = hold.unwrap_or_else(|| {
                    self.context.holds.add(&self.world, stretch, self.context.settings.max_history_bytes.0)
                });
                return Ok(json!({ "hit": breakpoint, "agent": agent.to_string(), "tick": tick, "hold": hold }));
            }
            // What follows a live world's hold may be gone, so the search ends with it.
            if recording.map_or(hold.is_some(), |it| {
                going_on.tick() >= *it.ticks.end() || (hold.is_none() && before == Some(going_on.tick()))
            }) {
                return Ok(json!({ "no_hit": true }));
            }
            _ = lines.try_send(json!({ "reached": going_on.tick() }).to_string());
            (hunt, hold) = (Some(going_on), None);
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn go_through(
        &self,
        hunt: Option<Hunt>,
        (stretch, from): (Stretch, u64),
        breakpoints: Vec<Breakpoint>,
    ) -> Result<(Hunt, Option<Hit>)> {
        let job = self.context.back_room.run(move |is_wanted| {
            let going_on = hunt.filter(|hunt| hunt.can_go_on_in(&stretch));
            let mut hunt = going_on.map_or_else(|| Hunt::after(&stretch, from, &breakpoints, is_wanted), Ok)?;
            let hit = hunt.go_through(&stretch, is_wanted)?;
            Ok((hunt, hit))
        });
        job.await
    }
}
