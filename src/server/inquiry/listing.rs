//! The questions that list agents.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::question::Inquiry;
use crate::engine::{Explanation, Filter, World, explain, find};
use crate::hindsight::Playback;
use crate::server::error::Result;
use crate::server::runtime::{run_long, worlds};

const LISTED: usize = 100;

fn row(agent: u64, it: &Explanation) -> Value {
    let behaviours = [&it.behaviour]
        .into_iter()
        .chain(it.layers.iter().map(|layer| &layer.behaviour).filter(|it| !it.drive.is_empty()));
    let doing = behaviours.map(
        |it| json!({ "status": format!("{:?}", it.status).to_lowercase(), "drive": it.drive, "action": it.action }),
    );
    json!({
        "agent": agent.to_string(),
        "label": it.label,
        "plan": it.plan.name(),
        "doing": doing.collect::<Value>(),
        "paused": it.paused,
        "tick": it.tick,
    })
}

impl Inquiry {
    pub(super) async fn find(&self, filter: &Filter) -> Result<Value> {
        let directory = match self.context.worlds.directory(&self.world) {
            Some(directory) => directory,
            None => worlds::visit(&self.context, &self.world, World::directory).await?,
        };
        let found = run_long(|| find(&directory, filter, LISTED, |plan| self.allowance.plans.has(plan.name())));
        if let Some(refusal) = found.refusals.values().max_by_key(|it| it.closeness()).filter(|_| !found.was_asked) {
            return Err(refusal.clone().into());
        }
        let agents = found.agents.iter().filter_map(|agent| Some(row(*agent, &explain(&directory, *agent)?)));
        let refusals = found.refusals.iter().map(|(plan, refusal)| json!([plan, refusal.to_string()]));
        Ok(
            json!({ "count": found.count, "agents": agents.collect::<Value>(), "refusals": refusals.collect::<Value>() }),
        )
    }

    /// Each as on its last tick, the latest first. The filter's condition is not asked.
    pub(super) async fn gone(&self, filter: Filter) -> Result<Value> {
        let answer = self.work_out((None, None), move |stretch, is_wanted| {
            let (mut playback, mut agents, mut count) =
                (Playback::before(stretch, stretch.first(), is_wanted)?, VecDeque::new(), 0);
            while let Some(tick) = stretch.tick(playback.tick() + 1) {
                for agent in tick.moves().0 {
                    let Some(it) = playback.world().explain(agent).filter(|it| it.tick >= stretch.first()) else {
                        continue;
                    };
                    if filter.fits_label(agent, &it.label)
                        && filter.fits_plan(&it.plan)
                        && filter.fits_behaviour(&it.behaviour)
                    {
                        agents.push_front(row(agent, &it));
                        agents.truncate(LISTED);
                        count += 1;
                    }
                }
                playback.play(&tick, is_wanted)?;
            }
            Ok(json!({ "count": count, "agents": agents, "refusals": [] }))
        });
        answer.await
    }
}
