//! A whole world at a glance.

use std::sync::Arc;

use super::directory::Directory;
use super::lanes::each;
use super::shard::Shard;
use crate::plan::Plan;

const RANKED: usize = 10;

#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// Each plan, with how many agents have each of its behaviours.
    pub headcounts: Vec<(Arc<Plan>, Vec<u64>)>,
    pub ditherers: Vec<Ranked>,
    pub waiters: Vec<Ranked>,
}

#[derive(Debug)]
pub(crate) struct Ranked {
    pub agent: u64,
    pub drive: String,
    pub score: u64,
}

impl Directory {
    /// Locks one shard at a time, so while the world ticks it may mix two ticks, and miscount agents that move.
    pub(crate) fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        self.all_shards().iter().for_each(|shard| survey.add(&shard.lock()));
        survey
    }
}

impl Survey {
    fn add(&mut self, shard: &Shard) {
        let plan = &shard.plan.plan;
        let known = self.headcounts.iter().rposition(|(known, _)| Arc::ptr_eq(known, plan)).unwrap_or_else(|| {
            self.headcounts.push((plan.clone(), vec![0; plan.behaviours().len()]));
            self.headcounts.len() - 1
        });
        for (number, block) in shard.blocks.iter().enumerate() {
            for index in each(block.live) {
                let behaviour = usize::from(shard.behaviours[number][index]);
                self.headcounts[known].1[behaviour] += 1;
                rank(
                    &mut self.ditherers,
                    shard.ids[number][index],
                    &plan.behaviours()[behaviour].drive,
                    shard.switches[number][index].into(),
                );
            }
            for (drive, state) in plan.drives.iter().zip(shard.states(number)) {
                for index in each(state.losing_since.present()) {
                    let since = state.losing_since.get(index, shard.tick).unwrap_or(shard.tick);
                    rank(&mut self.waiters, shard.ids[number][index], &drive.name, shard.tick - since + 1);
                }
            }
        }
    }
}

/// Keeps the highest scores above 0, and of equals the lowest ids.
#[inline]
fn rank(best: &mut Vec<Ranked>, agent: u64, drive: &str, score: u64) {
    let comes_after = |other: &Ranked| (other.score, agent) >= (score, other.agent);
    if score > 0 && !best.get(RANKED - 1).is_some_and(comes_after) {
        best.insert(best.partition_point(comes_after), Ranked { agent, drive: drive.to_owned(), score });
        best.truncate(RANKED);
    }
}
