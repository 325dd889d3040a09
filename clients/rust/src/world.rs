//! A world as a game sees it.

use std::time::Duration;

use ergo_client_core::WorldState;
use ergo_client_core::stream::out_of_turn;

use crate::error::within;
use crate::options::Handler;
use crate::proto::{Decisions, PlanInfo};
use crate::saving::frames_in_flight;
use crate::{Client, Decision, Error, Message, OpenOptions, Session, SignalKind, Ticket, Value};

/// An open world. Spawns, senses and signals collect here, and go to the server with the next tick.
pub struct World {
    client: Client,
    name: String,
    session: Session,
    state: WorldState,
    notify: Handler,
}

impl World {
    pub(crate) async fn open(client: &Client, name: &str, mut options: OpenOptions) -> Result<World, Error> {
        (options.open.changes_only, options.open.pack_emitted, options.open.sparse_decisions) = (true, true, true);
        let client = Client { deadline: options.limits.deadline, ..client.clone() };
        // Fetched first, so that a misspelt plan does not cost another client its world.
        let mut plans = Vec::new();
        for (plan, version) in &options.plans {
            plans.push((client.get_plan(plan, *version).await?.plan.unwrap_or_default(), *version != 0));
        }
        let mut session = Session::open(&client, name, &options).await?;
        let state =
            WorldState::new(std::mem::take(&mut session.opened), options.open.tick_rate, plans, options.keep_running);
        let mut world = World { client, name: name.to_owned(), session, state, notify: options.handler(name) };
        world.give_notices();
        Ok(world)
    }

    /// Fetches a plan to spawn with, or moves its agents to another version. Version 0 means the
    /// latest; any other is kept to.
    pub async fn use_plan(&mut self, name: &str, version: u64) -> Result<(), Error> {
        let plan = self.client.get_plan(name, version).await?.plan.unwrap_or_default();
        self.state.adopt(plan, version != 0);
        self.give_notices();
        Ok(())
    }

    /// As [`World::use_plan`] for the latest version, for bindings that fetch it on another thread.
    #[doc(hidden)]
    pub fn adopt(&mut self, plan: PlanInfo) {
        self.state.adopt(plan, false);
        self.give_notices();
    }

    /// For the load test, which carries the frames itself, to time them alone.
    #[doc(hidden)]
    pub fn take_session(&mut self) -> Session {
        self.session.hand_over()
    }

    /// As [`World::take_session`].
    #[doc(hidden)]
    pub fn state(&mut self) -> &mut WorldState {
        &mut self.state
    }

    /// Adds agents at the end of [`World::agents`]. If any id is taken, none is added.
    pub fn spawn(&mut self, plan: &str, agents: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        self.state.spawn(plan, &Vec::from_iter(agents)).map_err(Error::mistake)
    }

    /// Removes an agent. The last of its plan's [`World::agents`] takes its position.
    pub fn despawn(&mut self, agent: u64) -> Result<(), Error> {
        self.state.despawn(agent).map_err(Error::mistake)
    }

    /// Moves agents to the end of another plan's [`World::agents`]. They keep what the two plans have in common, running
    /// actions included.
    pub fn replan(&mut self, plan: &str, agents: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        self.state.replan(plan, &Vec::from_iter(agents)).map_err(Error::mistake)
    }

    /// Says what people call an agent, so that they can find it in the inspector. The first 128 bytes are kept.
    pub fn set_label(&mut self, agent: u64, text: &str) -> Result<(), Error> {
        self.state.set_label(agent, text).map_err(Error::mistake)
    }

    /// Stops time for these agents. They keep their decisions, and their events and signals wait.
    pub fn pause(&mut self, agents: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        self.state.set_paused(&Vec::from_iter(agents), true).map_err(Error::mistake)
    }

    /// Has paused agents go on as if no time had passed.
    pub fn resume(&mut self, agents: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        self.state.set_paused(&Vec::from_iter(agents), false).map_err(Error::mistake)
    }

    /// Removes agents as [`World::despawn`] does, and has [`World::exported`] hold them once that frame is answered.
    /// Senses and signals that have collected for them since the last frame are dropped.
    pub fn export(&mut self, agents: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        self.state.export(&Vec::from_iter(agents)).map_err(Error::mistake)
    }

    /// The agents that the latest tick took out, each as bytes for [`World::import`]. The next tick replaces them.
    pub fn exported(&self) -> impl ExactSizeIterator<Item = (u64, &[u8])> {
        self.state.exported()
    }

    /// Adds an agent that any world exported, and returns its id. This world must have fetched its plan. The action that
    /// it is in the middle of is listed in [`World::started`].
    pub fn import(&mut self, agent: &[u8]) -> Result<u64, Error> {
        self.state.import(agent).map_err(Error::mistake)
    }

    /// A plan's agents, in the order of its arrays.
    pub fn agents(&self, plan: &str) -> &[u64] {
        self.state.agents(plan)
    }

    /// An agent's plan, and its position in that plan's arrays.
    pub fn position(&self, agent: u64) -> Option<(&str, usize)> {
        self.state.position(agent)
    }

    /// Sets one agent's sense, which keeps its value until it is set again.
    pub fn set<'a>(&mut self, agent: u64, sense: &str, value: impl Into<Value<'a>>) -> Result<(), Error> {
        self.state.set(agent, sense, value.into()).map_err(Error::mistake)
    }

    /// As [`World::set`], for a sense that holds an id. 0 is none.
    pub fn set_id(&mut self, agent: u64, sense: &str, id: u64) -> Result<(), Error> {
        self.set(agent, sense, Value::Id(id))
    }

    /// For languages in which an id is an integer like any other.
    #[doc(hidden)]
    pub fn holds_id(&self, plan: &str, sense: &str) -> bool {
        self.state.holds_id(plan, sense)
    }

    /// Makes an event true for one tick, and sets its fields, as in `[("by", Value::Id(7)), ("damage", 5.0.into())]`.
    pub fn event<'a>(
        &mut self,
        agent: u64,
        event: &str,
        fields: impl IntoIterator<Item = (&'a str, Value<'a>)>,
    ) -> Result<(), Error> {
        self.state.event(agent, event, fields).map_err(Error::mistake)
    }

    /// Sets a sense that plans have under `[world]`, for every agent.
    pub fn set_world<'a>(&mut self, sense: &str, value: impl Into<Value<'a>>) -> Result<(), Error> {
        self.state.set_world(sense, value.into()).map_err(Error::mistake)
    }

    /// As [`World::set_floats`], for a sense that holds ids.
    pub fn set_ids(&mut self, plan: &str, sense: &str, ids: &[u64]) -> Result<(), Error> {
        self.state.set_ids(plan, sense, ids).map_err(Error::mistake)
    }

    /// Sets a sense for all of a plan's agents, in the order of [`World::agents`]. If the sense has named values, each
    /// number must be the index of one.
    pub fn set_floats(&mut self, plan: &str, sense: &str, values: &[f32]) -> Result<(), Error> {
        self.state.set_floats(plan, sense, values).map_err(Error::mistake)
    }

    /// As [`World::set_floats`], in a quarter of the bytes.
    pub fn set_bools(&mut self, plan: &str, sense: &str, values: &[bool]) -> Result<(), Error> {
        self.set_bytes(plan, sense, bytemuck::cast_slice(values))
    }

    /// As [`World::set_bools`], for memory from another language, where any byte but 0 is true.
    #[doc(hidden)]
    pub fn set_bytes(&mut self, plan: &str, sense: &str, values: &[u8]) -> Result<(), Error> {
        self.state.set_bytes(plan, sense, values).map_err(Error::mistake)
    }

    /// As [`World::set_floats`], with the names of values.
    pub fn set_names(&mut self, plan: &str, sense: &str, names: &[impl AsRef<str>]) -> Result<(), Error> {
        self.state.set_names(plan, sense, names).map_err(Error::mistake)
    }

    /// As [`World::set_floats`], with one value for all.
    pub fn set_all<'a>(&mut self, plan: &str, sense: &str, value: impl Into<Value<'a>>) -> Result<(), Error> {
        self.state.set_all(plan, sense, value.into()).map_err(Error::mistake)
    }

    /// Signals the drive of the agent's latest decision in the main layer. An agent that is not running has none to signal.
    pub fn signal(&mut self, agent: u64, kind: SignalKind) -> Result<(), Error> {
        self.state.signal(agent, kind).map_err(Error::mistake)
    }

    /// Signals a drive by name.
    pub fn signal_drive(&mut self, agent: u64, drive: &str, kind: SignalKind) -> Result<(), Error> {
        self.state.signal_drive(agent, drive, kind).map_err(Error::mistake)
    }

    /// Signals for the decision that gave this [ticket](Decision::ticket). Once its drive has left that action,
    /// a result is skipped, with a notice, and cannot complete the next. For an agent that is gone, it does nothing.
    pub fn signal_for(&mut self, ticket: &Ticket, kind: SignalKind) -> Result<(), Error> {
        self.state.signal_for(ticket.clone(), kind).map_err(Error::mistake)
    }

    /// Sends what has collected and waits for the decisions. If frames are in flight already, as after
    /// a timeout, it waits for the oldest instead.
    ///
    /// After [`Error::Rejected`], that frame's spawns, imports, exports and replans are undone, or else its plan
    /// changes. The rest of it, and all of the frames behind it, go with the next tick.
    pub async fn tick(&mut self) -> Result<(), Error> {
        if !self.session.in_flight() {
            self.send()?;
        }
        let answer = self.session.receive().await;
        self.take(answer.map(Some)).map(drop)
    }

    /// Sends what has collected as one tick, without waiting for a server. Returns false, and keeps it for later, while
    /// [`OpenOptions::max_in_flight`] frames are in flight.
    pub fn send(&mut self) -> Result<bool, Error> {
        self.session.progress()?;
        let has_room = self.session.has_room();
        if has_room {
            self.session.send_numbered(self.state.take_frame());
        }
        self.state.count_step(has_room);
        self.give_notices();
        Ok(has_room)
    }

    /// Takes the next tick's decisions, if they have come. Never waits: until they do, agents keep their last ones.
    ///
    /// Call it until it returns false, and read [`World::stopped`] and [`World::started`] each time.
    pub fn poll(&mut self) -> Result<bool, Error> {
        let answer = self.session.poll();
        self.take(answer)
    }

    /// As [`World::poll`], but waits up to this long if a frame is in flight.
    pub async fn wait(&mut self, longest: Duration) -> Result<bool, Error> {
        let answer = self.session.wait(longest).await;
        self.take(answer)
    }

    /// How many frames have been sent whose decisions the game has not taken.
    pub fn in_flight(&self) -> usize {
        self.session.frames_in_flight
    }

    fn take(&mut self, answer: Result<Option<Decisions>, Error>) -> Result<bool, Error> {
        if let Err(Error::Rejected { .. }) = answer {
            self.state.take_rejection();
        }
        let Some(decisions) = answer? else { return Ok(false) };
        if !self.state.take_decisions(decisions) {
            let error = Error::failed(out_of_turn(), "");
            self.session.end(&error);
            return Err(error);
        }
        self.give_notices();
        Ok(true)
    }

    fn give_notices(&mut self) {
        for notice in self.state.take_notices() {
            (self.notify)(&notice);
        }
    }

    /// What an agent should do in the main layer. `None` until a tick has decided it.
    pub fn decision(&self, agent: u64) -> Option<Decision<'_>> {
        self.decision_in("", agent)
    }

    /// What every agent should do.
    pub fn decisions(&self) -> impl Iterator<Item = Decision<'_>> {
        self.decisions_in("")
    }

    /// The agents whose action begins on the latest tick. Those of a resumed or loaded world are under way
    /// already, so read [`World::decisions`] once, after its first tick.
    pub fn started(&self) -> impl Iterator<Item = Decision<'_>> {
        self.started_in("")
    }

    /// The running decisions of the tick before that ended on the latest: the agent began an action, went idle or
    /// finished, or has been despawned since. Read them before [`World::started`].
    pub fn stopped(&self) -> impl Iterator<Item = Decision<'_>> {
        self.stopped_in("")
    }

    /// As [`World::decision`], for any layer. `None` too if the agent's plan has no such layer.
    pub fn decision_in(&self, layer: &str, agent: u64) -> Option<Decision<'_>> {
        self.state.decision(agent, layer)
    }

    /// As [`World::decisions`], for any layer.
    pub fn decisions_in(&self, layer: &str) -> impl Iterator<Item = Decision<'_>> {
        self.state.decisions(layer)
    }

    /// As [`World::started`], for any layer.
    pub fn started_in(&self, layer: &str) -> impl Iterator<Item = Decision<'_>> {
        self.state.started(layer)
    }

    /// As [`World::stopped`], for any layer.
    pub fn stopped_in(&self, layer: &str) -> impl Iterator<Item = Decision<'_>> {
        self.state.stopped(layer)
    }

    /// The latest tick's messages: by agent, and then in the order of their sending. Their agents may have gone since.
    pub fn emitted(&self) -> impl ExactSizeIterator<Item = Message<'_>> {
        self.state.emitted()
    }

    /// Those of a plan's actions and messages that are not among these names, sorted. Ask at start-up, and again on
    /// [`Notice::PlanChanged`](crate::Notice::PlanChanged).
    pub fn unhandled(&self, plan: &str, handled: &[impl AsRef<str>]) -> Result<Vec<&str>, Error> {
        self.state.unhandled(plan, handled).map_err(Error::mistake)
    }

    /// A plan's decisions as an array in the order of [`World::agents`]. Each indexes the behaviours of
    /// [`World::plan`], or is `u16::MAX` for an agent not yet decided.
    pub fn behaviours(&self, plan: &str) -> &[u16] {
        self.state.behaviours(plan)
    }

    /// The version of a plan that made the latest decisions.
    pub fn plan(&self, plan: &str) -> Option<&PlanInfo> {
        self.state.plan(plan)
    }

    /// The tick of the latest decisions.
    pub fn latest_tick(&self) -> u64 {
        self.state.latest_tick()
    }

    /// Ticks up to this one would survive the loss of both server and game. In-process it is 0.
    pub fn durable_tick(&self) -> u64 {
        self.state.durable_tick()
    }

    /// The world at [`World::latest_tick`], without what has collected since. It waits for a server that is away.
    ///
    /// No frame may be in flight, so first [`World::tick`] until none is.
    pub async fn save(&self) -> Result<Vec<u8>, Error> {
        let progress = self.session.progress()?;
        if self.session.in_flight() {
            return Err(frames_in_flight(&self.name));
        }
        within(self.client.deadline, self.client.save_as_seen(&self.name, progress, true)).await
    }

    /// Waits until every tick sent is durable. What has collected since the last is not sent.
    pub async fn close(mut self) -> Result<(), Error> {
        self.finish().await
    }

    /// As [`World::close`], for bindings, whose users may go on reading the world.
    #[doc(hidden)]
    pub async fn finish(&mut self) -> Result<(), Error> {
        let outcome = self.session.finish(|decisions| _ = self.state.take_decisions(decisions)).await;
        self.abandon();
        self.give_notices();
        outcome
    }

    /// As dropping it, for the same.
    #[doc(hidden)]
    pub fn abandon(&mut self) {
        self.session.abandon();
    }
}
