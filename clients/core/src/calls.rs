//! What a game tells its world. Each call is checked whole, and changes nothing if it is a mistake.

use bytes::Bytes;
use ergo_proto::revision::agent_heading;
use ergo_proto::v1::{SenseKind, Signal, SignalKind};
use foldhash::HashSet;

use crate::agent_table::{AgentTable, drives};
use crate::array::{Array, Sensed};
use crate::decision::Ticket;
use crate::frame_builder::UNSENT;
use crate::mistake::{Mistake, too_old, unknown};
use crate::senses::{Sense, Value};
use crate::world_state::WorldState;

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
        let (sense, value) = self.sensed(seat.table, sense, value)?;
        self.builder.set(agent, seat, sense, value);
        Ok(())
    }

    pub fn event<'a>(
        &mut self,
        agent: u64,
        event: &str,
        fields: impl IntoIterator<Item = (&'a str, Value<'a>)>,
    ) -> Result<(), Mistake> {
        let seat = self.builder.seat(agent)?;
        let AgentTable { senses, plan, .. } = &self.builder.tables[seat.table];
        if senses.of_kind(SenseKind::Event).all(|known| known != event) {
            self.require_new_server("events")?;
            return Err(unknown(
                &format!("the plan {:?}", plan.name),
                "event",
                event,
                senses.of_kind(SenseKind::Event),
            ));
        }
        let fields =
            fields.into_iter().map(|(field, value)| self.sensed(seat.table, &format!("{event}.{field}"), value));
        let values: Result<Vec<_>, _> = fields.chain([self.sensed(seat.table, event, true.into())]).collect();
        values?.into_iter().for_each(|(sense, value)| self.builder.set(agent, seat, sense, value));
        Ok(())
    }

    pub fn set_world(&mut self, sense: &str, value: Value) -> Result<(), Mistake> {
        self.require_new_server("world senses")?;
        let known = self.builder.tables.iter().flat_map(|table| table.senses.of_kind(SenseKind::World));
        if known.clone().all(|known| known != sense) {
            return Err(unknown("this world, in the plans that it has fetched,", "world sense", sense, known));
        }
        let Value::Number(number) = value else {
            return Err(Mistake(format!("the world sense {sense:?} holds a number")));
        };
        self.builder.world.insert(sense.to_owned(), number);
        Ok(())
    }

    /// Of the two for one agent in a frame, the later counts.
    pub fn set_paused(&mut self, agents: &[u64], is_paused: bool) -> Result<(), Mistake> {
        self.require_new_server("pausing")?;
        self.require_all(agents)?;
        agents.iter().for_each(|agent| self.builder.pending.entry(*agent).or_default().is_paused = Some(is_paused));
        Ok(())
    }

    /// A label decides nothing, so it is no mistake that an old server ignores it.
    pub fn set_label(&mut self, agent: u64, text: &str) -> Result<(), Mistake> {
        self.builder.seat(agent)?;
        self.builder.pending.entry(agent).or_default().label = Some(text.to_owned());
        Ok(())
    }

    pub fn replan(&mut self, plan: &str, agents: &[u64]) -> Result<(), Mistake> {
        self.require_new_server("changing an agent's plan")?;
        let table = self.table_number(plan)?;
        self.require_all(agents)?;
        agents.iter().for_each(|agent| self.builder.replan(*agent, table));
        Ok(())
    }

    pub fn export(&mut self, agents: &[u64]) -> Result<(), Mistake> {
        self.require_new_server("exporting agents")?;
        agents.iter().try_for_each(|agent| self.builder.check_export(*agent))?;
        agents.iter().for_each(|agent| self.builder.export(*agent));
        Ok(())
    }

    pub fn import(&mut self, bytes: &[u8]) -> Result<u64, Mistake> {
        self.require_new_server("importing agents")?;
        let (agent, plan) =
            agent_heading(bytes).ok_or_else(|| Mistake("these bytes are not an exported agent".to_owned()))?;
        let table = self.table_number(plan)?;
        if self.builder.find(agent).is_some() {
            return Err(Mistake(format!("there is already an agent {agent}")));
        }
        self.builder.import(table, agent, Bytes::copy_from_slice(bytes));
        Ok(agent)
    }

    pub fn set_ids(&mut self, plan: &str, sense: &str, ids: &[u64]) -> Result<(), Mistake> {
        self.set_array(plan, (sense, true), |_, _| Ok(Array::Ids(ids.to_vec())))
    }

    pub fn set_floats(&mut self, plan: &str, sense: &str, values: &[f32]) -> Result<(), Mistake> {
        self.set_array(plan, (sense, false), |sense, _| {
            sense.check_numbers(values.iter().copied()).map(|()| Array::Floats(values.to_vec()))
        })
    }

    pub fn set_bytes(&mut self, plan: &str, sense: &str, values: &[u8]) -> Result<(), Mistake> {
        self.set_array(plan, (sense, false), |sense, _| {
            let values: Vec<u8> = values.iter().map(|value| u8::from(*value != 0)).collect();
            sense.check_numbers(values.iter().map(|value| f32::from(*value))).map(|()| Array::Bools(values))
        })
    }

    pub fn set_names(&mut self, plan: &str, sense: &str, names: &[impl AsRef<str>]) -> Result<(), Mistake> {
        self.set_array(plan, (sense, false), |sense, _| {
            let numbers = names.iter().map(|name| sense.number_for(name.as_ref()));
            numbers.collect::<Result<_, _>>().map(Array::Floats)
        })
    }

    pub fn set_all(&mut self, plan: &str, sense: &str, value: Value) -> Result<(), Mistake> {
        self.set_array(plan, (sense, value.is_id()), |sense, agents| {
            let value = sense.sensed(value)?;
            sense.check_numbers(Array::filled(value, 1).numbers()).map(|()| Array::filled(value, agents))
        })
    }

    pub fn signal(&mut self, agent: u64, kind: SignalKind) -> Result<(), Mistake> {
        self.builder.seat(agent)?;
        let drive = self.decision(agent, "").map_or("", |decision| decision.drive).to_owned();
        // Just after resuming, only the server knows what the agent was doing.
        if !drive.is_empty() || (self.tick == self.opened_tick && self.tick != 0) {
            self.builder.signal(Signal { agent, kind: kind.into(), drive, tick: self.tick });
        }
        Ok(())
    }

    pub fn signal_for(&mut self, ticket: Ticket, kind: SignalKind) -> Result<(), Mistake> {
        // An action may outlive its agent, whose id may have gone to another.
        let is_same_agent = self.builder.seat_on(ticket.tick, ticket.agent).is_some();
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

    /// `make` is given the sense, and the number of agents.
    fn set_array(
        &mut self,
        plan: &str,
        (sense, is_id): (&str, bool),
        make: impl FnOnce(&Sense, usize) -> Result<Array, Mistake>,
    ) -> Result<(), Mistake> {
        let number = self.table_number(plan)?;
        let AgentTable { senses, agents, .. } = &self.builder.tables[number];
        let sense_number = senses.number(plan, sense, is_id)?;
        let array = make(&senses.all[sense_number], agents.len())?;
        if array.len() != agents.len() {
            let (given, agents) = (array.len(), agents.len());
            return Err(Mistake(format!("{given} values of {sense:?} were given for the {agents} agents of {plan:?}")));
        }
        self.builder.set_array(number, sense_number, array);
        Ok(())
    }

    fn require_new_server(&self, feature: &str) -> Result<(), Mistake> {
        if self.is_server_old { Err(Mistake(too_old(feature))) } else { Ok(()) }
    }

    fn require_all(&self, agents: &[u64]) -> Result<(), Mistake> {
        agents.iter().try_for_each(|agent| self.builder.seat(*agent).map(drop))
    }

    /// The number of one of a table's senses, and a value as it is sent.
    fn sensed(&self, table: usize, sense: &str, value: Value) -> Result<(usize, Sensed), Mistake> {
        let AgentTable { senses, plan, .. } = &self.builder.tables[table];
        let sense = senses.number(&plan.name, sense, value.is_id())?;
        Ok((sense, senses.all[sense].sensed(value)?))
    }
}
