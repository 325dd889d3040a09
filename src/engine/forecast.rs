//! How large a world would be after a frame, so that a limit can refuse the frame before it is applied.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::check::Checked;
use super::drive::{DriveLanes, Extras};
use super::lanes::BLOCK;
use super::trace::{BlockEvent, Event};
use super::{Frame, World};
use crate::plan::Plan;
use crate::plan::model::{Arbiter, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// Never too low, and free.
    UpperBound,
    /// Costs a look-up for each id in the frame.
    Exact,
}

/// One plan's part.
#[derive(Debug)]
pub(crate) struct Forecast {
    pub plan: Arc<Plan>,
    pub agents: usize,
    /// The seats that hold memory, taken or not.
    pub seats: usize,
    /// The length of the frame's batch.
    pub batched: usize,
    /// The agents that the batch does not name.
    pub unbatched: usize,
    roster: usize,
}

impl Forecast {
    /// The most memory that these agents can come to need.
    pub fn bytes(&self) -> usize {
        const PER_ROSTER_ENTRY: usize = 8 + 4 + 3;
        const PER_POPULATION: usize = 4096;
        PER_POPULATION
            + self.seats.next_multiple_of(BLOCK).saturating_mul(seat_bytes(&self.plan))
            + self.roster * PER_ROSTER_ENTRY
    }
}

pub(super) fn seat_bytes(plan: &Plan) -> usize {
    // Id, behaviour, switches, the index at its emptiest, and a batch's position and decisions.
    const COMMON: usize = 8 + 2 + 1 + 36 + 4 + 3;
    // When a drive is ready and when it gave up, and two stamps that have grown old.
    const TICKS: usize = 2 * 8 + 2 * (2 + 8);
    let fixed =
        (size_of::<DriveLanes>() + size_of::<Extras>() + Event::ALL.len() * size_of::<BlockEvent>()).div_ceil(BLOCK);
    let drives = plan.drives.iter().map(|drive| {
        let activation = if drive.arbiter == Arbiter::Ramp { 8 + 2 } else { 0 };
        let way = if matches!(drive.target, Target::Action(_)) { 0 } else { 2 + 4 + 2 + 3 * drive.counters.len() };
        fixed + activation + way + TICKS
    });
    COMMON + 4 * plan.senses().len() + drives.sum::<usize>()
}

impl World {
    pub(crate) fn forecast(&self, frame: &Frame, checked: &Checked, precision: Precision) -> Vec<Forecast> {
        let empty = |plan: &Arc<Plan>| Forecast {
            plan: plan.clone(),
            agents: 0,
            seats: 0,
            batched: 0,
            unbatched: 0,
            roster: 0,
        };
        let mut parts: Vec<Forecast> = (self.populations.iter())
            .map(|it| Forecast {
                agents: it.agents,
                seats: it.seat_count(),
                roster: it.roster.len(),
                ..empty(&it.plan.plan)
            })
            .collect();
        let mut new_numbers = HashMap::default();
        for adopted in &checked.adopt {
            match self.population_numbers.get(adopted.plan.name()) {
                Some(number) => parts[*number].plan = adopted.plan.clone(),
                None => {
                    new_numbers.insert(adopted.plan.name(), parts.len());
                    parts.push(empty(&adopted.plan));
                }
            }
        }
        let number_of = |plan: &str| self.population_numbers.get(plan).copied().unwrap_or_else(|| new_numbers[plan]);

        let mut named = vec![0; parts.len()];
        match precision {
            Precision::UpperBound => self.count_roughly(frame, number_of, &mut parts, &mut named),
            Precision::Exact => self.count_exactly(frame, number_of, &mut parts, &mut named),
        }
        for batch in &frame.batches {
            let part = &mut parts[number_of(batch.plan)];
            part.batched = self.batch_ids(batch).map_or(0, <[_]>::len);
            part.roster = part.batched;
        }
        for (part, named) in parts.iter_mut().zip(named) {
            part.unbatched = part.agents - named;
            part.seats = part.seats.max(part.agents);
        }
        parts
    }

    fn count_roughly(
        &self,
        frame: &Frame,
        number_of: impl Fn(&str) -> usize,
        parts: &mut [Forecast],
        named: &mut [usize],
    ) {
        frame.spawn.iter().for_each(|(plan, agents)| parts[number_of(plan)].agents += agents.len());
        for batch in frame.batches.iter().filter(|batch| batch.agents.is_none()) {
            if let Some(population) = self.population(batch.plan).filter(|it| it.roster.is_current(None)) {
                named[population.number as usize] = population.roster.named();
            }
        }
    }

    fn count_exactly(
        &self,
        frame: &Frame,
        number_of: impl Fn(&str) -> usize,
        parts: &mut [Forecast],
        named: &mut [usize],
    ) {
        let index = self.directory.index();
        let mut gone = HashSet::default();
        for agent in frame.despawned() {
            if let Some(address) = index.get(agent).filter(|_| gone.insert(agent)) {
                parts[address.population as usize].agents -= 1;
            }
        }
        let staying = |agent| index.get(agent).filter(|_| !gone.contains(&agent));
        let mut arriving = HashMap::default();
        for (plan, agents) in &frame.spawn {
            let number = number_of(plan);
            for &agent in agents.iter().filter(|agent| staying(**agent).is_none()) {
                arriving.entry(agent).or_insert_with(|| {
                    parts[number].agents += 1;
                    number
                });
            }
        }
        for batch in &frame.batches {
            let number = number_of(batch.plan);
            let mut seen = vec![false; parts[number].seats];
            for agent in self.batch_ids(batch).unwrap_or_default().iter().map(|id| u64::from_le_bytes(*id)) {
                let first_mention = match staying(agent) {
                    Some(at) => {
                        at.population as usize == number && !std::mem::replace(&mut seen[at.seat as usize], true)
                    }
                    None => arriving.get(&agent) == Some(&number) && arriving.remove(&agent).is_some(),
                };
                named[number] += usize::from(first_mention);
            }
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.forecast(&Frame::new(), &Checked::default(), Precision::UpperBound).iter().map(Forecast::bytes).sum()
    }
}
