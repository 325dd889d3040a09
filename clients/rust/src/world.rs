//! A world as a game sees it.

use std::sync::Arc;

use foldhash::HashSet;

use crate::agent_table::{AgentTable, drives};
use crate::error::unknown;
use crate::frame_builder::FrameBuilder;
use crate::notice::removals;
use crate::options::Handler;
use crate::proto::{Decisions, PlanInfo, Signal};
use crate::senses::{Array, ids_in};
use crate::{Client, Decision, Error, Notice, OpenOptions, Session, SignalKind, Value};

/// An open world. Spawns, senses and signals collect here, and go to the server with the next tick.
pub struct World {
    client: Client,
    session: Session,
    builder: FrameBuilder,
    tick: u64,
    durable_tick: u64,
    notify: Handler,
}

impl World {
    pub(crate) async fn open(client: &Client, name: &str, options: OpenOptions) -> Result<World, Error> {
        // Fetched first, so that a misspelt plan does not cost another client its world.
        let mut plans = Vec::new();
        for (plan, version) in &options.plans {
            let fetched = tokio::time::timeout(options.deadline, client.get_plan(plan, *version)).await;
            plans.push((
                fetched.map_err(|_| Error::Timeout(options.deadline))??.plan.unwrap_or_default(),
                *version != 0,
            ));
        }
        let mut session = Session::open(client, name, &options).await?;
        let mut builder = FrameBuilder::default();
        for population in std::mem::take(&mut session.opened_mut().populations) {
            let plan = Arc::new(population.plan.unwrap_or_default());
            builder.tables.push(AgentTable::new(plan.clone()));
            let number = builder.tables.len() - 1;
            builder.tables[number].server_plan = Some(plan);
            ids_in(&population.agents).for_each(|agent| builder.add(number, agent, true));
        }
        let (tick, durable_tick) = (session.opened().tick, session.opened().durable_tick);
        let mut world =
            World { client: client.clone(), session, builder, tick, durable_tick, notify: options.handler(name) };
        for (plan, pinned) in plans {
            // A resumed world goes on with the version that it has, until it hears of a newer one.
            if pinned || world.builder.table_number(&plan.name).is_none() {
                world.adopt(plan, pinned);
            }
        }
        Ok(world)
    }

    /// Fetches a plan to spawn with, or moves its agents to another version. Version 0 means the
    /// latest; any other is kept to.
    pub async fn use_plan(&mut self, name: &str, version: u64) -> Result<(), Error> {
        let plan = self.client.get_plan(name, version).await?.plan.unwrap_or_default();
        self.adopt(plan, version != 0);
        Ok(())
    }

    fn adopt(&mut self, plan: PlanInfo, pinned: bool) {
        let plan = Arc::new(plan);
        let number = self.builder.table_number(&plan.name).unwrap_or_else(|| {
            self.builder.tables.push(AgentTable::new(plan.clone()));
            self.builder.tables.len() - 1
        });
        self.builder.tables[number].pinned = pinned;
        let old = self.builder.tables[number].plan.clone();
        if old.version != plan.version {
            (self.notify)(&Notice::PlanChanged { plan: plan.name.clone(), version: plan.version });
            removals(&old, &plan).iter().for_each(|notice| (self.notify)(notice));
            self.builder.change_plan(number, plan);
        }
    }

    fn table_number(&self, plan: &str) -> Result<usize, Error> {
        let hint = "name it in OpenOptions::plan, or call use_plan";
        self.builder
            .table_number(plan)
            .ok_or_else(|| Error::Mistake(format!("this world has not fetched the plan {plan:?}; {hint}")))
    }

    fn table(&self, plan: &str) -> Option<&AgentTable> {
        self.builder.table_number(plan).map(|number| &self.builder.tables[number])
    }

    /// Adds agents at the end of [`World::agents`]. If any id is taken, none is added.
    pub fn spawn(&mut self, plan: &str, agents: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        let table = self.table_number(plan)?;
        let (agents, mut seen): (Vec<u64>, _) = (agents.into_iter().collect(), HashSet::default());
        if let Some(taken) = agents.iter().find(|agent| self.builder.find(**agent).is_some() || !seen.insert(**agent)) {
            return Err(Error::Mistake(format!("there is already an agent {taken}")));
        }
        agents.into_iter().for_each(|agent| self.builder.add(table, agent, false));
        Ok(())
    }

    /// Removes an agent. The last of its plan's [`World::agents`] takes its position.
    pub fn despawn(&mut self, agent: u64) -> Result<(), Error> {
        self.builder.seat(agent)?;
        self.builder.despawn(agent);
        Ok(())
    }

    /// A plan's agents, in the order of its arrays.
    pub fn agents(&self, plan: &str) -> &[u64] {
        self.table(plan).map_or(&[], |table| &table.agents)
    }

    /// Sets one agent's sense, which keeps its value until it is set again.
    pub fn set<'a>(&mut self, agent: u64, sense: &str, value: impl Into<Value<'a>>) -> Result<(), Error> {
        let seat = self.builder.seat(agent)?;
        let table = &self.builder.tables[seat.table];
        let sense = table.senses.number(&table.plan.name, sense)?;
        let value = table.senses.all[sense].number_for(value.into())?;
        self.builder.set(agent, seat, sense, value);
        Ok(())
    }

    /// Sets a sense for all of a plan's agents, in the order of [`World::agents`].
    pub fn set_floats(&mut self, plan: &str, sense: &str, values: &[f32]) -> Result<(), Error> {
        self.set_array(plan, sense, values.len(), Array::Floats(values.to_vec()))
    }

    /// As [`World::set_floats`], in a quarter of the bytes.
    pub fn set_bools(&mut self, plan: &str, sense: &str, values: &[bool]) -> Result<(), Error> {
        self.set_array(plan, sense, values.len(), Array::Bools(bytemuck::cast_slice(values).to_vec()))
    }

    fn set_array(&mut self, plan: &str, sense: &str, length: usize, array: Array) -> Result<(), Error> {
        let number = self.table_number(plan)?;
        let table = &self.builder.tables[number];
        let sense_number = table.senses.number(plan, sense)?;
        if length != table.agents.len() {
            return Err(Error::Mistake(format!(
                "{length} values of {sense:?} were given for the {} agents of {plan:?}",
                table.agents.len()
            )));
        }
        self.builder.set_array(number, sense_number, array);
        Ok(())
    }

    /// Signals the drive of the agent's latest decision. An agent that is not running has none to signal.
    pub fn signal(&mut self, agent: u64, kind: SignalKind) -> Result<(), Error> {
        self.builder.seat(agent)?;
        if let Some(drive) =
            self.decision(agent).map(|decision| decision.drive.to_owned()).filter(|drive| !drive.is_empty())
        {
            self.builder.signal(Signal { agent, kind: kind.into(), drive, tick: self.tick });
        } else if self.tick == self.session.opened().tick && self.tick != 0 {
            // Just resumed: only the server knows what the agent was doing.
            self.builder.signal(Signal { agent, kind: kind.into(), drive: String::new(), tick: self.tick });
        }
        Ok(())
    }

    /// Signals a drive by name.
    pub fn signal_drive(&mut self, agent: u64, drive: &str, kind: SignalKind) -> Result<(), Error> {
        let AgentTable { plan, former_drives, .. } = &self.builder.tables[self.builder.seat(agent)?.table];
        if drives(plan).any(|known| known == drive) {
            self.builder.signal(Signal { agent, kind: kind.into(), drive: drive.to_owned(), tick: self.tick });
        } else if !former_drives.contains(drive) {
            return Err(unknown(&format!("the plan {:?}", plan.name), "drive", drive, drives(plan)));
        }
        Ok(())
    }

    /// Sends what has collected and waits for the decisions. If a frame is in flight already, as after
    /// a timeout, it waits for that one instead.
    ///
    /// After [`Error::Rejected`], the frame's spawns are undone, or else its plan changes. The rest goes with the next tick.
    pub async fn tick(&mut self) -> Result<(), Error> {
        self.send()?;
        let answer = self.session.receive().await;
        self.take(answer)
    }

    /// Sends what has collected, without waiting. Returns false, and keeps it for later, while a frame is in flight.
    pub fn send(&mut self) -> Result<bool, Error> {
        self.session.check_open()?;
        if self.session.in_flight() {
            return Ok(false);
        }
        self.session.send(self.builder.take_frame()).map(|()| true)
    }

    /// Returns true if new decisions have come. Never waits: until they do, agents keep their last ones.
    pub fn poll(&mut self) -> Result<bool, Error> {
        self.session.poll().transpose().map_or(Ok(false), |answer| self.take(answer).map(|()| true))
    }

    fn take(&mut self, answer: Result<Decisions, Error>) -> Result<(), Error> {
        if let Err(Error::Rejected { .. }) = answer {
            self.builder.take_back(std::mem::take(&mut self.session.rejected));
        }
        let decisions = answer?;
        (self.tick, self.durable_tick) = (decisions.tick, decisions.durable_tick);
        self.builder.take_decisions(&decisions.batches);
        let unlisted = decisions.problem_count.saturating_sub(decisions.problems.len() as u32);
        let problems = decisions.problems.into_iter().map(Notice::Problem);
        problems
            .chain((unlisted > 0).then_some(Notice::MoreProblems(unlisted)))
            .for_each(|notice| (self.notify)(&notice));
        for plan in decisions.newer_plan_details {
            if self.table(&plan.name).is_some_and(|table| {
                !table.pinned && table.refused_version != plan.version && plan.version > table.plan.version
            }) {
                self.adopt(plan, false);
            }
        }
        Ok(())
    }

    /// What an agent should do. `None` until a tick has decided it.
    pub fn decision(&self, agent: u64) -> Option<Decision<'_>> {
        self.builder.find(agent).and_then(|seat| self.builder.tables[seat.table].decision(seat.position))
    }

    /// What every agent should do.
    pub fn decisions(&self) -> impl Iterator<Item = Decision<'_>> {
        self.builder
            .tables
            .iter()
            .flat_map(|table| (0..table.agents.len()).filter_map(|position| table.decision(position)))
    }

    /// The agents whose action begins on the latest tick. Those of a resumed or loaded world are under way
    /// already, so read [`World::decisions`] once, after its first tick.
    pub fn started(&self) -> impl Iterator<Item = Decision<'_>> {
        self.builder.tables.iter().flat_map(AgentTable::started)
    }

    /// A plan's decisions as an array in the order of [`World::agents`]. Each indexes the behaviours of
    /// [`World::plan`], or is `u16::MAX` for an agent not yet decided.
    pub fn behaviours(&self, plan: &str) -> &[u16] {
        self.table(plan).map_or(&[], |table| &table.behaviours)
    }

    /// The version of a plan that made the latest decisions.
    pub fn plan(&self, plan: &str) -> Option<&PlanInfo> {
        self.table(plan).map(|table| &**table.server_plan.as_ref().unwrap_or(&table.plan))
    }

    /// The tick of the latest decisions.
    pub fn latest_tick(&self) -> u64 {
        self.tick
    }

    /// Ticks up to this one would survive the loss of both server and game.
    pub fn durable_tick(&self) -> u64 {
        self.durable_tick
    }

    /// Waits until every tick sent is durable. What has collected since the last is not sent.
    pub async fn close(mut self) -> Result<(), Error> {
        if self.session.in_flight() {
            self.tick().await?;
        }
        self.session.close().await
    }
}
