//! The latest decisions of one plan's agents, and those of the tick before.

use std::ops::Range;
use std::sync::Arc;

use ergo_proto::v1::{Behaviour, PlanInfo, Status};

/// In place of a behaviour, for an agent that has not been decided yet.
const UNDECIDED: u16 = u16::MAX;
/// Few agents start or stop on a tick, so they are passed over this many at a time.
const STRIDE: usize = 32;

/// What one agent should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision<'w> {
    /// The game's id for it.
    pub agent: u64,
    /// Whether it has something to do.
    pub status: Status,
    /// Empty unless it is running.
    pub drive: &'w str,
    /// Empty unless it is running.
    pub action: &'w str,
    /// The action begins on this tick, even if it is the same as the one before.
    pub started: bool,
    /// The tick that it was made on.
    pub tick: u64,
}

/// What `World::signal_for` needs to know of a decision. Keep it with the action until that has a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// As in the decision.
    pub agent: u64,
    /// As in the decision.
    pub drive: String,
    /// As in the decision.
    pub tick: u64,
}

impl Decision<'_> {
    /// For a signal that answers this decision, however many ticks later.
    pub fn ticket(&self) -> Ticket {
        Ticket { agent: self.agent, drive: self.drive.to_owned(), tick: self.tick }
    }
}

fn decision(agent: u64, behaviour: &Behaviour, started: bool, tick: u64) -> Decision<'_> {
    Decision { agent, status: behaviour.status(), drive: &behaviour.drive, action: &behaviour.action, started, tick }
}

/// One tick's behaviours, by position.
#[derive(Default)]
pub(crate) struct Behaviours {
    /// The version that they index. `None` until the world has the plan.
    pub plan: Option<Arc<PlanInfo>>,
    pub numbers: Vec<u16>,
    tick: u64,
}

impl Behaviours {
    fn at(&self, position: usize) -> Option<&Behaviour> {
        self.plan.as_ref()?.behaviours.get(usize::from(self.numbers[position]))
    }

    fn running(&self, position: usize) -> Option<&Behaviour> {
        self.at(position).filter(|behaviour| behaviour.status() == Status::Running)
    }

    fn departure(&self, position: usize, agent: u64) -> Option<Departure> {
        let plan = self.running(position).and(self.plan.clone())?;
        Some(Departure { agent, plan, number: self.numbers[position], tick: self.tick })
    }
}

/// A running decision of an agent that has been despawned.
struct Departure {
    agent: u64,
    plan: Arc<PlanInfo>,
    number: u16,
    tick: u64,
}

#[derive(Default)]
pub(crate) struct Decided {
    pub latest: Behaviours,
    started: Vec<u8>,
    earlier: Behaviours,
    /// These stopped on the latest tick, and those will on the next.
    departed: Vec<Departure>,
    departing: Vec<Departure>,
}

impl Decided {
    pub fn push(&mut self) {
        self.latest.numbers.push(UNDECIDED);
        self.earlier.numbers.push(UNDECIDED);
        self.started.push(0);
    }

    pub fn swap_remove(&mut self, position: usize, agent: u64) {
        if self.stopped_at(position).is_some() {
            self.departed.extend(self.earlier.departure(position, agent));
        }
        self.departing.extend(self.latest.departure(position, agent));
        self.latest.numbers.swap_remove(position);
        self.earlier.numbers.swap_remove(position);
        self.started.swap_remove(position);
    }

    /// The latest behaviours become the earlier ones. Then either `take_all`, or `take_one` for each agent in the batch.
    pub fn begin_tick(&mut self, tick: u64, plan: Arc<PlanInfo>) {
        std::mem::swap(&mut self.latest, &mut self.earlier);
        (self.latest.tick, self.latest.plan) = (tick, Some(plan));
        self.departed = std::mem::take(&mut self.departing);
    }

    pub fn take_all(&mut self, numbers: impl Iterator<Item = u16>, started: &[u8]) {
        self.latest.numbers.clear();
        self.latest.numbers.extend(numbers);
        self.started.copy_from_slice(started);
    }

    pub fn take_one(&mut self, position: usize, number: u16, started: u8) {
        (self.latest.numbers[position], self.started[position]) = (number, started);
    }

    pub fn was_decided_earlier(&self, position: usize) -> bool {
        self.earlier.numbers[position] != UNDECIDED
    }

    pub fn at(&self, position: usize, agents: &[u64]) -> Option<Decision<'_>> {
        Some(decision(agents[position], self.latest.at(position)?, self.started[position] != 0, self.latest.tick))
    }

    pub fn started<'a>(&'a self, agents: &'a [u64]) -> impl Iterator<Item = Decision<'a>> {
        let positions = self.strides().filter(|stride| self.may_start(stride)).flatten();
        positions.filter(|position| self.started[*position] != 0).filter_map(|position| self.at(position, agents))
    }

    pub fn stopped<'a>(&'a self, agents: &'a [u64]) -> impl Iterator<Item = Decision<'a>> {
        let departed = self
            .departed
            .iter()
            .map(|gone| decision(gone.agent, &gone.plan.behaviours[usize::from(gone.number)], false, gone.tick));
        let is_same_version = self.is_same_version();
        let has_changes = move |stride: &Range<usize>| {
            !is_same_version
                || self.may_start(stride)
                || self.latest.numbers[stride.clone()] != self.earlier.numbers[stride.clone()]
        };
        let positions = self.strides().filter(has_changes).flatten();
        departed.chain(positions.filter_map(|position| {
            Some(decision(agents[position], self.stopped_at(position)?, false, self.earlier.tick))
        }))
    }

    /// The earlier behaviour, if it was running and is over.
    fn stopped_at(&self, position: usize) -> Option<&Behaviour> {
        let goes_on = self.started[position] == 0
            && if self.is_same_version() {
                self.latest.numbers[position] == self.earlier.numbers[position]
            } else {
                self.latest.at(position) == self.earlier.at(position)
            };
        if goes_on { None } else { self.earlier.running(position) }
    }

    fn is_same_version(&self) -> bool {
        self.latest.plan.as_ref().map(Arc::as_ptr) == self.earlier.plan.as_ref().map(Arc::as_ptr)
    }

    fn strides(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let length = self.started.len();
        (0..length).step_by(STRIDE).map(move |first| first..length.min(first + STRIDE))
    }

    #[inline]
    fn may_start(&self, stride: &Range<usize>) -> bool {
        // A fixed length makes this one comparison. The last stride may be short, and is looked through anyway.
        self.started[stride.start..].first_chunk() != Some(&[0; STRIDE])
    }
}
