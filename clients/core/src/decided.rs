//! The latest decisions of one plan's agents in one layer, and those of the tick before.

use std::ops::Range;
use std::sync::Arc;

use ergo_proto::v1::{BatchDecisions, Behaviour, PlanInfo, Status};
use foldhash::HashMap;

use crate::arguments::Arguments;
use crate::decision::Decision;

/// In place of a behaviour, for an agent that has not been decided yet.
const UNDECIDED: u16 = u16::MAX;
/// Few agents start or stop on a tick, so they are passed over this many at a time.
const STRIDE: usize = 32;

/// A decision that brings its own plan.
#[derive(Clone)]
pub(crate) struct Loose {
    pub plan: Arc<PlanInfo>,
    pub number: u16,
    pub tick: u64,
}

/// One tick's behaviours, by position.
#[derive(Default)]
pub(crate) struct Behaviours {
    /// The version that they index. `None` until the world has the plan.
    pub plan: Option<Arc<PlanInfo>>,
    pub numbers: Vec<u16>,
    tick: u64,
    /// By agent, for those that have been moved here, and that this tick still had in another plan.
    foreign: HashMap<u64, Loose>,
}

impl Behaviours {
    /// With the tick that it was decided on.
    fn at(&self, position: usize, agent: u64) -> Option<(&Behaviour, u64)> {
        let (plan, number, tick) = match self.numbers[position] {
            UNDECIDED => self.foreign.get(&agent).map(|it| (&it.plan, it.number, it.tick))?,
            number => (self.plan.as_ref()?, number, self.tick),
        };
        Some((plan.behaviours.get(usize::from(number))?, tick))
    }

    fn swap_remove(&mut self, position: usize, agent: u64) -> Option<Loose> {
        match self.numbers.swap_remove(position) {
            UNDECIDED => self.foreign.remove(&agent),
            number => Some(Loose { plan: self.plan.clone()?, number, tick: self.tick }),
        }
    }
}

/// One agent's part of a [`Decided`], on its way out.
pub(crate) struct Taken {
    latest: Option<Loose>,
    started: u8,
    earlier: Option<Loose>,
}

#[derive(Default)]
pub(crate) struct Decided {
    pub layer: String,
    pub latest: Behaviours,
    started: Vec<u8>,
    earlier: Behaviours,
    /// Of agents that have gone. These stopped on the latest tick, and those will on the next.
    departed: Vec<(u64, Loose)>,
    departing: Vec<(u64, Loose)>,
}

impl Decided {
    pub fn new(layer: &str, agents: usize) -> Decided {
        let mut decided = Decided { layer: layer.to_owned(), ..Decided::default() };
        (0..agents).for_each(|_| decided.push());
        decided
    }

    pub fn push(&mut self) {
        self.latest.numbers.push(UNDECIDED);
        self.earlier.numbers.push(UNDECIDED);
        self.started.push(0);
    }

    /// For an agent that goes to another plan.
    pub fn swap_take(&mut self, position: usize, agent: u64) -> Taken {
        let (latest, earlier) = (self.latest.swap_remove(position, agent), self.earlier.swap_remove(position, agent));
        Taken { latest, started: self.started.swap_remove(position), earlier }
    }

    /// Into a position that has just been added.
    pub fn put(&mut self, position: usize, agent: u64, Taken { latest, started, earlier }: Taken) {
        self.latest.foreign.extend(latest.map(|it| (agent, it)));
        self.earlier.foreign.extend(earlier.map(|it| (agent, it)));
        self.started[position] = started;
    }

    /// For an agent that leaves the world.
    pub fn swap_remove(&mut self, position: usize, agent: u64) {
        let has_stopped = self.stopped_at(position, agent).is_some();
        let Taken { latest, earlier, .. } = self.swap_take(position, agent);
        self.departed.extend(earlier.filter(|_| has_stopped).map(|it| (agent, it)));
        self.departing.extend(latest.map(|it| (agent, it)));
    }

    /// The latest behaviours become the earlier ones. Without `all` of the new ones, call `take_one` for each agent.
    pub fn begin_tick(&mut self, tick: u64, plan: Option<Arc<PlanInfo>>, all: Option<&BatchDecisions>) {
        std::mem::swap(&mut self.latest, &mut self.earlier);
        (self.latest.tick, self.latest.plan) = (tick, plan);
        self.latest.foreign.clear();
        self.departed = std::mem::take(&mut self.departing);
        if let Some(answer) = all {
            self.latest.numbers.clear();
            self.latest.numbers.extend(behaviours_in(answer));
            self.started.copy_from_slice(&answer.started);
        } else {
            self.latest.numbers.fill(UNDECIDED);
            self.started.fill(0);
        }
    }

    pub fn take_one(&mut self, position: usize, number: u16, started: u8) {
        (self.latest.numbers[position], self.started[position]) = (number, started);
    }

    pub fn take_foreign(&mut self, position: usize, agent: u64, decision: Loose, started: u8) {
        self.latest.foreign.insert(agent, decision);
        self.started[position] = started;
    }

    /// For an agent whose action is under way, and is new to the game.
    pub fn count_as_started(&mut self, position: usize, agent: u64) {
        self.started[position] = self.latest.at(position, agent).is_some_and(|(it, _)| is_running(it)).into();
    }

    pub fn was_decided_earlier(&self, position: usize) -> bool {
        self.earlier.numbers[position] != UNDECIDED
    }

    fn decision<'a>(&'a self, agent: u64, (behaviour, tick): (&'a Behaviour, u64), started: bool) -> Decision<'a> {
        let (drive, action, layer) = (&behaviour.drive, &behaviour.action, &self.layer);
        Decision {
            agent,
            status: behaviour.status(),
            drive,
            action,
            started,
            tick,
            layer,
            arguments: Arguments::default(),
        }
    }

    pub fn at(&self, position: usize, agents: &[u64]) -> Option<Decision<'_>> {
        let agent = agents[position];
        Some(self.decision(agent, self.latest.at(position, agent)?, self.started[position] != 0))
    }

    pub fn started<'a>(&'a self, agents: &'a [u64]) -> impl Iterator<Item = Decision<'a>> {
        let positions = self.strides().filter(|stride| self.may_start(stride)).flatten();
        positions.filter(|position| self.started[*position] != 0).filter_map(|position| self.at(position, agents))
    }

    pub fn stopped<'a>(&'a self, agents: &'a [u64]) -> impl Iterator<Item = Decision<'a>> {
        let departed = self.departed.iter().filter_map(|(agent, gone)| {
            let behaviour = gone.plan.behaviours.get(usize::from(gone.number)).filter(|it| is_running(it))?;
            Some(self.decision(*agent, (behaviour, gone.tick), false))
        });
        let has_same_numbers = self.has_same_numbers();
        let has_changes = move |stride: &Range<usize>| {
            !has_same_numbers
                || self.may_start(stride)
                || self.latest.numbers[stride.clone()] != self.earlier.numbers[stride.clone()]
        };
        let positions = self.strides().filter(has_changes).flatten();
        departed.chain(positions.filter_map(|position| {
            Some(self.decision(agents[position], self.stopped_at(position, agents[position])?, false))
        }))
    }

    /// The earlier behaviour, if it was running and is over.
    fn stopped_at(&self, position: usize, agent: u64) -> Option<(&Behaviour, u64)> {
        let goes_on = self.started[position] == 0
            && if self.has_same_numbers() {
                self.latest.numbers[position] == self.earlier.numbers[position]
            } else {
                self.latest.at(position, agent).map(|it| it.0) == self.earlier.at(position, agent).map(|it| it.0)
            };
        if goes_on { None } else { self.earlier.at(position, agent).filter(|(it, _)| is_running(it)) }
    }

    /// A number means the same behaviour on both ticks.
    fn has_same_numbers(&self) -> bool {
        self.earlier.foreign.is_empty()
            && self.latest.foreign.is_empty()
            && self.latest.plan.as_ref().map(Arc::as_ptr) == self.earlier.plan.as_ref().map(Arc::as_ptr)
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

fn is_running(behaviour: &Behaviour) -> bool {
    behaviour.status() == Status::Running
}

pub(crate) fn behaviours_in(answer: &BatchDecisions) -> impl Iterator<Item = u16> {
    answer.behaviours.as_chunks().0.iter().map(|number| u16::from_le_bytes(*number))
}
