//! One agent's tick as the page draws it.

use heck::ToSnakeCase;
use serde_json::{Value, json};

use crate::engine::{CloseUp, Trace};
use crate::hindsight::Narrator;
use crate::plan::ids::DriveId;
use crate::protocol::{inspection, reply};
use crate::server::allowance::Allowance;
use crate::server::error::Result;
use crate::server::json;
use crate::server::runtime::Sighting;

pub struct Sampler {
    agent: u64,
    allowance: Allowance,
    narrator: Option<Narrator>,
}

fn word(kind: impl std::fmt::Debug) -> String {
    format!("{kind:?}").to_snake_case()
}

impl Sampler {
    pub fn new(agent: u64, allowance: Allowance) -> Sampler {
        Sampler { agent, allowance, narrator: None }
    }

    /// It has the plan's outline, unless that is as in the last one.
    pub fn line(&mut self, Sighting { trace, close_up, skipped }: &Sighting) -> Result<String> {
        self.allowance.check_plan(trace.explanation.plan.name())?;
        let (narrator, is_new) = Narrator::for_plan(&mut self.narrator, &trace.explanation.plan)?;
        let mut sample = json::sample(&inspection::sample(self.agent, trace, *skipped));
        sample["detail"] = close_up.as_ref().map(|close_up| detail(narrator, trace, close_up)).into();
        if is_new {
            sample["outline"] = json!(narrator.outline);
        }
        Ok(sample.to_string())
    }
}

fn detail(narrator: &Narrator, trace: &Trace, close_up: &CloseUp) -> Value {
    let (account, plan) = (narrator.tell(close_up), &trace.explanation.plan);
    let (number, ids) = (
        |drive: Option<DriveId>| drive.map(DriveId::index),
        |ids: &[u64]| Vec::from_iter(ids.iter().map(u64::to_string)),
    );
    let remarks = account
        .remarks
        .iter()
        .map(|it| json!([number(it.drive), narrator.node(it.place).id, word(it.fate), it.reason]));
    let gauges = account.gauges.iter().filter_map(|it| {
        Some(json!([number(it.drive), narrator.node(narrator.place(it.drive, it.part)?).id, word(it.kind), it.value]))
    });
    let sent = close_up.sent.iter().map(|it| {
        json!({ "name": &*it.name, "arguments": json::arguments(&Vec::from_iter(it.arguments.iter().map(reply::argument))) })
    });
    let signals = close_up.signals().into_iter().map(|it| {
        json!({ "kind": word(it.kind), "drive": it.drive.map(|drive| &plan.drives[drive].name), "is_stale": it.is_stale })
    });
    let queues = close_up.queues.iter().map(|it| {
        let slot = plan.drives[it.drive].slot.map(|slot| &plan.slots[slot]);
        json!({
            "slot": slot.map(|slot| &slot.name),
            "size": slot.map(|slot| slot.size),
            "per": it.per.to_string(),
            "holders": ids(&it.holders),
            "waiting": ids(&it.waiting),
            "waiting_count": it.waiting_count,
            "turn": it.turn,
        })
    });
    // By the tick's end they are false again.
    let began = close_up.as_the_tick_began();
    let events =
        plan.events.clone().filter(|it| began.as_ref().is_some_and(|began| began.senses[usize::from(*it)] != 0.0));
    json!({
        "values": account.values,
        "remarks": remarks.collect::<Value>(),
        "gauges": gauges.collect::<Value>(),
        "sent": sent.collect::<Value>(),
        "signals": signals.collect::<Value>(),
        "queues": queues.collect::<Value>(),
        "events": events.map(|it| plan.senses()[usize::from(it)].name.as_str()).collect::<Value>(),
        "tick_rate": close_up.seed_and_tick_rate.1,
        "saw_the_tick": close_up.saw_the_tick(),
    })
}
