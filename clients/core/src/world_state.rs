//! A world as a game sees it.

use std::sync::Arc;

use ergo_proto::v1::{Decisions, Frame, Opened, PlanInfo, Signal, SignalKind};
use foldhash::HashSet;

use crate::agent_table::{AgentTable, drives};
use crate::decided::{Decision, Ticket};
use crate::frame_builder::{FrameBuilder, UNSENT};
use crate::lost_steps::LostSteps;
use crate::mistake::{Mistake, unknown};
use crate::notice::{Notice, removals};
use crate::senses::{Array, Sense, Value, ids_in};

/// What a tick rate of 0 means.
const DEFAULT_TICK_RATE: u32 = 30;

/// The game's half of a client. `ergo_client::World` says what each of the game's calls does.
pub struct WorldState {
    builder: FrameBuilder,
    opened_tick: u64,
    tick: u64,
    durable_tick: u64,
    lost_steps: LostSteps,
    notices: Vec<Notice>,
}

impl WorldState {
    /// `asked_rate` is the `Open`'s. Each plan comes with whether the game chose its version.
    pub fn new(opened: Opened, asked_rate: u32, plans: Vec<(PlanInfo, bool)>) -> WorldState {
        let asked = if asked_rate == 0 { DEFAULT_TICK_RATE } else { asked_rate };
        let mut world = WorldState {
            builder: FrameBuilder::default(),
            opened_tick: opened.tick,
            tick: opened.tick,
            durable_tick: opened.durable_tick,
            lost_steps: LostSteps::new(asked),
            notices: Vec::new(),
        };
        if ![0, asked].contains(&opened.tick_rate) {
            world.notices.push(Notice::TickRateDiffers { tick_rate: opened.tick_rate, asked });
        }
        for (number, population) in opened.populations.into_iter().enumerate() {
            let mut table = AgentTable::new(Arc::new(population.plan.unwrap_or_default()));
            table.sent_plan = Some(table.plan.clone());
            table.decided.latest.plan = Some(table.plan.clone());
            world.builder.tables.push(table);
            for agent in ids_in(&population.agents) {
                world.builder.add(number, agent, 0);
            }
        }
        for (plan, pinned) in plans {
            // A resumed world goes on with the version that it has, until it hears of a newer one.
            if pinned || world.table(&plan.name).is_none() {
                world.adopt(plan, pinned);
            }
        }
        world
    }

    /// Takes up a plan, or another version of one.
    pub fn adopt(&mut self, plan: PlanInfo, pinned: bool) {
        let plan = Arc::new(plan);
        let number = self.builder.table_number(&plan.name).unwrap_or_else(|| {
            self.builder.tables.push(AgentTable::new(plan.clone()));
            self.builder.tables.len() - 1
        });
        let table = &mut self.builder.tables[number];
        table.pinned = pinned;
        if table.plan.version != plan.version {
            self.notices.push(Notice::PlanChanged { plan: plan.name.clone(), version: plan.version });
            self.notices.extend(removals(&table.plan, &plan));
            self.builder.change_plan(number, plan);
        }
    }

    /// All that has collected, as the frame for the tick after those in flight.
    pub fn take_frame(&mut self) -> Arc<Frame> {
        self.builder.take_frame(self.tick + self.builder.in_flight.len() as u64 + 1)
    }

    /// Notes that the game has come to the end of a step, and whether there was room for its frame.
    pub fn count_step(&mut self, was_sent: bool) {
        self.notices.extend(self.lost_steps.count(!was_sent));
    }

    /// Takes the answer to the oldest frame in flight. Returns false, and changes nothing, if it does not fit that.
    pub fn take_decisions(&mut self, decisions: Decisions) -> bool {
        if !self.builder.take_decisions(&decisions) {
            return false;
        }
        (self.tick, self.durable_tick) = (decisions.tick, decisions.durable_tick);
        let unlisted = decisions.problem_count.saturating_sub(decisions.problems.len() as u32);
        self.notices.extend(decisions.problems.into_iter().map(Notice::Problem));
        self.notices.extend((unlisted > 0).then_some(Notice::MoreProblems(unlisted)));
        for plan in decisions.newer_plan_details {
            if self.table(&plan.name).is_some_and(|table| {
                !table.pinned && table.refused_version != plan.version && plan.version > table.plan.version
            }) {
                self.adopt(plan, false);
            }
        }
        true
    }

    /// The oldest frame in flight was rejected. None is in flight after this.
    pub fn take_rejection(&mut self) {
        self.builder.take_back();
    }

    /// The notices since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    fn table(&self, plan: &str) -> Option<&AgentTable> {
        self.builder.table_number(plan).map(|number| &self.builder.tables[number])
    }

    fn table_number(&self, plan: &str) -> Result<usize, Mistake> {
        let hint = "name it among the plans when opening, or call use_plan";
        let number = self.builder.table_number(plan);
        number.ok_or_else(|| Mistake(format!("this world has not fetched the plan {plan:?}; {hint}")))
    }

    /// `make` is given the sense, and the number of agents.
    fn set_array(
        &mut self,
        plan: &str,
        sense: &str,
        make: impl FnOnce(&Sense, usize) -> Result<Array, Mistake>,
    ) -> Result<(), Mistake> {
        let number = self.table_number(plan)?;
        let AgentTable { senses, agents, .. } = &self.builder.tables[number];
        let sense_number = senses.number(plan, sense)?;
        let array = make(&senses.all[sense_number], agents.len())?;
        if array.len() != agents.len() {
            let (given, agents) = (array.len(), agents.len());
            return Err(Mistake(format!("{given} values of {sense:?} were given for the {agents} agents of {plan:?}")));
        }
        self.builder.set_array(number, sense_number, array);
        Ok(())
    }
}

#[allow(missing_docs, reason = "each is documented on ergo_client::World")]
impl WorldState {
    pub fn spawn(&mut self, plan: &str, agents: &[u64]) -> Result<(), Mistake> {
        let (table, mut seen) = (self.table_number(plan)?, HashSet::default());
        if let Some(taken) = agents.iter().find(|agent| self.builder.find(**agent).is_some() || !seen.insert(**agent)) {
            return Err(Mistake(format!("there is already an agent {taken}")));
        }
        for agent in agents {
            self.builder.add(table, *agent, UNSENT);
        }
        Ok(())
    }

    pub fn despawn(&mut self, agent: u64) -> Result<(), Mistake> {
        self.builder.seat(agent)?;
        self.builder.despawn(agent);
        Ok(())
    }

    pub fn set(&mut self, agent: u64, sense: &str, value: Value) -> Result<(), Mistake> {
        let seat = self.builder.seat(agent)?;
        let table = &self.builder.tables[seat.table];
        let sense = table.senses.number(&table.plan.name, sense)?;
        let value = table.senses.all[sense].number_for(value)?;
        self.builder.set(agent, seat, sense, value);
        Ok(())
    }

    pub fn set_floats(&mut self, plan: &str, sense: &str, values: &[f32]) -> Result<(), Mistake> {
        self.set_array(plan, sense, |sense, _| {
            sense.check_numbers(values.iter().copied()).map(|()| Array::Floats(values.to_vec()))
        })
    }

    pub fn set_bytes(&mut self, plan: &str, sense: &str, values: &[u8]) -> Result<(), Mistake> {
        self.set_array(plan, sense, |sense, _| {
            let values: Vec<u8> = values.iter().map(|value| u8::from(*value != 0)).collect();
            sense.check_numbers(values.iter().map(|value| f32::from(*value))).map(|()| Array::Bools(values))
        })
    }

    pub fn set_names(&mut self, plan: &str, sense: &str, names: &[impl AsRef<str>]) -> Result<(), Mistake> {
        self.set_array(plan, sense, |sense, _| {
            let numbers = names.iter().map(|name| sense.number_for(Value::Name(name.as_ref())));
            numbers.collect::<Result<_, _>>().map(Array::Floats)
        })
    }

    pub fn set_all(&mut self, plan: &str, sense: &str, value: Value) -> Result<(), Mistake> {
        self.set_array(plan, sense, |sense, agents| {
            let number = sense.number_for(value)?;
            sense.check_numbers([number].into_iter()).map(|()| Array::filled(number, agents))
        })
    }

    pub fn signal(&mut self, agent: u64, kind: SignalKind) -> Result<(), Mistake> {
        self.builder.seat(agent)?;
        let drive = self.decision(agent).map_or("", |decision| decision.drive).to_owned();
        // Just after resuming, only the server knows what the agent was doing.
        if !drive.is_empty() || (self.tick == self.opened_tick && self.tick != 0) {
            self.builder.signal(Signal { agent, kind: kind.into(), drive, tick: self.tick });
        }
        Ok(())
    }

    pub fn signal_for(&mut self, ticket: Ticket, kind: SignalKind) -> Result<(), Mistake> {
        // An action may outlive its agent, whose id may have gone to another.
        let is_same_agent = self.builder.find(ticket.agent).is_some_and(|seat| seat.spawned_on <= ticket.tick);
        if is_same_agent && !ticket.drive.is_empty() { self.signal_named(ticket, kind) } else { Ok(()) }
    }

    pub fn signal_drive(&mut self, agent: u64, drive: &str, kind: SignalKind) -> Result<(), Mistake> {
        self.signal_named(Ticket { agent, drive: drive.to_owned(), tick: self.tick }, kind)
    }

    fn signal_named(&mut self, Ticket { agent, drive, tick }: Ticket, kind: SignalKind) -> Result<(), Mistake> {
        let AgentTable { plan, former_drives, .. } = &self.builder.tables[self.builder.seat(agent)?.table];
        if drives(plan).any(|known| known == drive) {
            self.builder.signal(Signal { agent, kind: kind.into(), drive, tick });
        } else if !former_drives.contains(&drive) {
            return Err(unknown(&format!("the plan {:?}", plan.name), "drive", &drive, drives(plan)));
        }
        Ok(())
    }

    pub fn agents(&self, plan: &str) -> &[u64] {
        self.table(plan).map_or(&[], |table| &table.agents)
    }

    pub fn position(&self, agent: u64) -> Option<(&str, usize)> {
        self.builder.find(agent).map(|seat| (self.builder.tables[seat.table].plan.name.as_str(), seat.position))
    }

    pub fn decision(&self, agent: u64) -> Option<Decision<'_>> {
        let seat = self.builder.find(agent)?;
        let table = &self.builder.tables[seat.table];
        table.decided.at(seat.position, &table.agents)
    }

    pub fn decisions(&self) -> impl Iterator<Item = Decision<'_>> {
        self.builder.tables.iter().flat_map(|AgentTable { agents, decided, .. }| {
            (0..agents.len()).filter_map(|position| decided.at(position, agents))
        })
    }

    pub fn started(&self) -> impl Iterator<Item = Decision<'_>> {
        self.builder.tables.iter().flat_map(|table| table.decided.started(&table.agents))
    }

    pub fn stopped(&self) -> impl Iterator<Item = Decision<'_>> {
        self.builder.tables.iter().flat_map(|table| table.decided.stopped(&table.agents))
    }

    pub fn behaviours(&self, plan: &str) -> &[u16] {
        self.table(plan).map_or(&[], |table| &table.decided.latest.numbers)
    }

    pub fn plan(&self, plan: &str) -> Option<&PlanInfo> {
        self.table(plan).map(|table| &**table.decided.latest.plan.as_ref().unwrap_or(&table.plan))
    }

    pub fn latest_tick(&self) -> u64 {
        self.tick
    }

    pub fn durable_tick(&self) -> u64 {
        self.durable_tick
    }
}
