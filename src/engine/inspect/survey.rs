//! A whole world at a glance.

use std::sync::Arc;

use crate::engine::storage::{BlockId, Directory, Shard};
use crate::plan::Plan;
use crate::plan::ids::numbered;
use crate::plan::model::{FINISHED, IDLE};

const RANKED: usize = 10;

#[derive(Debug, Default)]
pub struct Survey {
    /// Each plan, with how many agents have each of its behaviours. Those with no drive count the main layer alone.
    pub headcounts: Vec<(Arc<Plan>, Vec<u64>)>,
    pub paused: u64,
    pub ditherers: Vec<Ranked>,
    pub waiters: Vec<Ranked>,
}

#[derive(Debug)]
pub struct Ranked {
    pub agent: u64,
    pub drive: String,
    pub score: u64,
}

/// Locks one shard at a time, so while the world ticks it may mix two ticks, and miscount agents that move.
pub fn survey(directory: &Directory) -> Survey {
    let mut survey = Survey::default();
    for shard in directory.all_shards() {
        survey.add(&shard.lock());
    }
    survey
}

impl Survey {
    fn add(&mut self, shard: &Shard) {
        let plan = &shard.plan.plan;
        let known = self.headcounts.iter().rposition(|(known, _)| Arc::ptr_eq(known, plan)).unwrap_or_else(|| {
            self.headcounts.push((plan.clone(), vec![0; plan.behaviours().len()]));
            self.headcounts.len() - 1
        });
        for (block, status) in numbered::<BlockId, _>(&shard.blocks) {
            for lane in status.live.lanes() {
                let behaviour = usize::from(shard.behaviours[block][lane]);
                self.headcounts[known].1[behaviour] += 1;
                rank(
                    &mut self.ditherers,
                    shard.ids[block][lane],
                    &plan.behaviours()[behaviour].drive,
                    shard.switches[block][lane].into(),
                );
            }
            self.paused += status.paused.count() as u64;
            for decided in plan.layer_ids().skip(1).map(|layer| shard.decided(block, layer)) {
                for behaviour in
                    status.live.lanes().map(|lane| decided[lane]).filter(|it| ![IDLE, FINISHED].contains(it))
                {
                    self.headcounts[known].1[usize::from(behaviour)] += 1;
                }
            }
            for (drive, state) in plan.drives.iter().zip(shard.drive_states(block)) {
                let losing_since = state.get(state.declared.losing_since);
                for lane in losing_since.present().lanes() {
                    let since = losing_since.get(lane, shard.tick).unwrap_or(shard.tick);
                    rank(&mut self.waiters, shard.ids[block][lane], &drive.name, shard.tick - since + 1);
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
