//! Lists the agents that fit a filter.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::question::{answer, doing};
use crate::engine::storage::{AgentMask, BlockId, Directory};
use crate::plan::tools::{BadQuestion, Question};
use crate::plan::{Behaviour, Plan};

/// The world waits while its labels are read, so they are read this many at a time.
const LABELS_AT_ONCE: usize = 512;

/// An empty part lets every agent through.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct Filter {
    /// Words that its label has, in either case, or else its id.
    pub label: String,
    pub plan: String,
    pub drive: String,
    /// Or `idle` or `finished`, with no drive.
    pub action: String,
    pub condition: String,
}

#[derive(Debug, Default)]
pub struct Found {
    pub count: usize,
    /// The lowest ids.
    pub agents: BTreeSet<u64>,
    /// By name: the plans that the condition cannot be asked of, and why.
    pub refusals: BTreeMap<String, BadQuestion>,
    /// It could be asked of some plan.
    pub was_asked: bool,
}

impl Filter {
    pub fn fits_label(&self, agent: u64, label: &str) -> bool {
        let (label, wanted) = (label.to_lowercase(), self.label.to_lowercase());
        // A number is a whole word, or "guard 1" would find guards 10 to 19 too.
        let has = |word: &str| match word.parse::<u64>() {
            Ok(_) => label.split(|it: char| !it.is_ascii_digit()).any(|number| number == word),
            Err(_) => label.contains(word),
        };
        self.id() == Some(agent) || wanted.split_whitespace().all(has)
    }

    fn id(&self) -> Option<u64> {
        self.label.trim().trim_start_matches('#').parse().ok()
    }

    pub fn fits_plan(&self, plan: &Plan) -> bool {
        self.plan.is_empty() || self.plan == plan.name()
    }

    pub fn fits_behaviour(&self, Behaviour { status, drive, action, .. }: &Behaviour) -> bool {
        let is_action =
            || *action == self.action || (drive.is_empty() && format!("{status:?}").to_lowercase() == self.action);
        (self.drive.is_empty() || *drive == self.drive) && (self.action.is_empty() || is_action())
    }
}

/// The agents whose labels pass a test.
pub fn labelled(directory: &Directory, test: impl Fn(u64, &str) -> bool) -> Vec<u64> {
    let (mut agents, mut from) = (Vec::new(), Some(0));
    while let Some(first) = from {
        let some = Vec::from_iter(
            directory.labels().all().range(first..).take(LABELS_AT_ONCE).map(|(id, it)| (*id, it.clone())),
        );
        from = some.last().and_then(|(last, _)| last.checked_add(1));
        agents.extend(some.iter().filter(|(agent, label)| test(*agent, label)).map(|(agent, _)| *agent));
    }
    agents
}

/// Locks one shard at a time, as a survey does. It passes over the plans that are not `allowed`.
pub fn find(directory: &Directory, filter: &Filter, most: usize, allowed: impl Fn(&Plan) -> bool) -> Found {
    let named: Option<HashSet<u64>> = (!filter.label.trim().is_empty()).then(|| {
        labelled(directory, |agent, label| filter.fits_label(agent, label)).into_iter().chain(filter.id()).collect()
    });
    let (mut found, mut questions) = (Found::default(), HashMap::default());
    for shared in directory.all_shards() {
        let plan = shared.lock().plan.plan.clone();
        if !(filter.fits_plan(&plan) && allowed(&plan)) {
            continue;
        }
        // The plan stays with its question, so that no other can come to have its address.
        let compile = || (plan.clone(), Question::new(&plan.source, &filter.condition));
        let question = match (!filter.condition.trim().is_empty())
            .then(|| &questions.entry(Arc::as_ptr(&plan)).or_insert_with(compile).1)
        {
            Some(Err(refusal)) => {
                found.refusals.insert(plan.name().to_owned(), refusal.clone());
                continue;
            }
            question => question.and_then(|question| question.as_ref().ok()),
        };
        found.was_asked = true;
        for block in (0..).map(BlockId) {
            let shard = shared.lock();
            if block.index() >= shard.blocks.len() || !Arc::ptr_eq(&shard.plan.plan, &plan) {
                break;
            }
            let holding = question.map_or(AgentMask::ALL, |it| answer(it, &shard, block, directory.seed_and_tick_rate));
            let agents = (holding & doing(&shard, block, |it| filter.fits_behaviour(it)))
                .lanes()
                .map(|lane| shard.ids[block][lane]);
            for agent in agents.filter(|agent| named.as_ref().is_none_or(|named| named.contains(agent))) {
                found.count += 1;
                if found.agents.len() < most || found.agents.last() > Some(&agent) {
                    found.agents.insert(agent);
                }
                if found.agents.len() > most {
                    found.agents.pop_last();
                }
            }
        }
    }
    found
}
