//! The task that drives one world's host: it feeds it events and the time, and carries out its effects.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ergo_proto::outbound::Outbound;
use ergo_proto::v1::run_response::Response;
use foldhash::HashMap;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinError, JoinSet};

use super::context::Context;
use super::long_work::run_long;
use super::onlookers::Onlookers;
use super::registry::{Command, Handle, PublishedStatus, Status};
use super::run_stream::RunStream;
use super::store_calls::call_store;
use crate::protocol::recording::PastTick;
use crate::server::error::{Result, ServerError};
use crate::server::host::{CallId, Effect, Event, Host, StoreAnswer, StreamId};
use crate::store::Start;

/// A world that takes longer than this for an event has it handled where that holds up no other world or connection.
const SLOW: Duration = Duration::from_micros(500);

/// Fields drop in this order, so after a panic the metrics are right before any client hears of it.
struct Task {
    context: Arc<Context>,
    name: String,
    status: Arc<PublishedStatus>,
    host: Host,
    /// While the world is in memory.
    onlookers: Option<Onlookers>,
    /// The open one, and those that wait to open.
    streams: HashMap<StreamId, Box<RunStream>>,
    callers: HashMap<CallId, oneshot::Sender<Result<()>>>,
    last_id: u64,
    /// Store calls and plan fetches, each of which ends in an event.
    in_flight: JoinSet<Event>,
    request_came: std::time::Instant,
    /// The longest that an event has taken lately. No count of agents could tell, since plans differ so much.
    recent_cost: Duration,
}

pub fn spawn(context: &Arc<Context>, name: &str) -> Handle {
    let ((commands, inbox), status) = (mpsc::unbounded_channel(), Arc::<PublishedStatus>::default());
    let task = Task {
        context: context.clone(),
        name: name.to_owned(),
        status: status.clone(),
        host: Host::new(name.to_owned(), context.hosts.clone()),
        onlookers: None,
        streams: HashMap::default(),
        callers: HashMap::default(),
        last_id: 0,
        in_flight: JoinSet::new(),
        request_came: std::time::Instant::now(),
        recent_cost: Duration::ZERO,
    };
    context.tasks.spawn(task.run(inbox));
    Handle { commands, status }
}

/// A panic ends up here: the stream ends with INTERNAL, and the world in memory is never saved.
impl Drop for Task {
    fn drop(&mut self) {
        if std::thread::panicking() {
            tracing::error!(world = ?self.name, "a fault ended this world's stream; it will go on from its last checkpoint");
            self.context.metrics.panics.inc();
        }
        self.context.worlds.tasks.remove_if(&self.name, |_, handle| Arc::ptr_eq(&handle.status, &self.status));
    }
}

impl Task {
    async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Command>) {
        let (mut draining, mut has_drained) = (pin!(self.context.draining.clone().cancelled_owned()), false);
        let mut timer = pin!(tokio::time::sleep_until(self.context.started));
        loop {
            let deadline = self.host.deadline().map(|uptime| self.context.started + uptime);
            if let Some(deadline) = deadline.filter(|deadline| *deadline != timer.deadline()) {
                timer.as_mut().reset(deadline);
            }
            let event = tokio::select! {
                biased;
                () = &mut draining, if !has_drained => Some(Event::Drain),
                Some(done) = self.in_flight.join_next() => match done.map_err(JoinError::try_into_panic) {
                    Ok(event) => Some(event),
                    Err(Ok(panic)) => std::panic::resume_unwind(panic),
                    // Only the end of the whole runtime cancels one.
                    Err(Err(_)) => return,
                },
                Some(command) = inbox.recv() => self.obey(command),
                () = &mut timer, if deadline.is_some() => None,
                Some(event) = read_stream(&self.host, &mut self.streams) => Some(event),
            };
            has_drained |= matches!(event, Some(Event::Drain));
            if self.recent_cost > SLOW {
                run_long(|| self.advance(event));
            } else {
                self.advance(event);
            }
            // Commands are sent under the map's lock, so none can arrive once this has seen the inbox empty.
            if self.host.is_finished()
                && self.context.worlds.tasks.remove_if(&self.name, |_, _| inbox.is_empty()).is_some()
            {
                return;
            }
        }
    }

    /// Looking at the world is done here. All else is the host's to decide.
    fn obey(&mut self, command: Command) -> Option<Event> {
        self.last_id += 1;
        let hosted = self.host.hosted();
        match command {
            Command::Tell(event) => return Some(event()),
            Command::Open(open, allowance, stream) => {
                self.streams.insert(StreamId(self.last_id), stream);
                return Some(Event::Open(StreamId(self.last_id), open, allowance));
            }
            Command::Call(call, caller) => {
                self.callers.insert(CallId(self.last_id), caller);
                return Some(Event::Call(CallId(self.last_id), call));
            }
            Command::Visit(look) => {
                self.context.hosts.run(hosted.is_some_and(|it| it.is_large()), || look(hosted));
            }
            Command::Recall(caller) => {
                let history = self.onlookers.as_ref().and_then(|onlookers| onlookers.history.as_ref());
                _ = caller.send(history.map_or(Err(ServerError::NoHistoryYet), |history| history.stretch()));
            }
            Command::Watch(watcher, caller) => {
                let limit = self.context.settings.max_watchers.0;
                let added =
                    self.onlookers.as_mut().zip(hosted).map(|(it, hosted)| it.add_watcher(hosted, watcher, limit));
                _ = caller.send(added.transpose().map(|added| added.is_some()));
            }
        }
        None
    }

    fn advance(&mut self, event: Option<Event>) {
        let (began, is_request) = (std::time::Instant::now(), matches!(event, Some(Event::Request(_))));
        if is_request {
            self.request_came = began;
        }
        // The status keeps the old copy's agents alive, and they must go before the new copy is loaded.
        if matches!(&event, Some(Event::Stored(StoreAnswer::Opened(Ok((_, start))))) if *start != Start::Memory) {
            *self.status.lock() = None;
        }
        let now = self.context.started.elapsed();
        if let Some(event) = event {
            self.host.handle(event, now);
        }
        // Only the open stream is read, so the others must be asked whether their clients are still there.
        let open = self.host.open_stream();
        for (id, _) in self.streams.iter().filter(|(id, stream)| Some(**id) != open && stream.is_abandoned()) {
            self.host.handle(Event::Broken(*id, ServerError::ClientGone), now);
        }
        while let Some(effect) = self.host.poll(now) {
            self.carry_out(effect);
        }
        if !is_request {
            self.publish();
        }
        self.recent_cost = began.elapsed().max(self.recent_cost - self.recent_cost / 16);
        // A short tick finds a core that the back room leaves free.
        if let Some(hosted) = self.host.hosted().filter(|_| is_request && self.recent_cost > SLOW) {
            let period = Duration::from_secs(1) / hosted.world.tick_rate();
            self.context.back_room.timetable.note_tick(began, self.recent_cost, period);
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Loaded => {
                // The old history's share of memory goes first.
                self.onlookers = None;
                self.onlookers = self.host.hosted().map(|hosted| Onlookers::new(&self.context, hosted));
            }
            Effect::Ticked { request, plans } => {
                if let (Some(onlookers), Some(hosted)) = (&mut self.onlookers, self.host.hosted()) {
                    onlookers.note_tick(&self.context, hosted, PastTick { request, plans });
                }
            }
            Effect::Reply(id, response, rows) => self.reply(id, response, rows),
            Effect::End(id, ending) => {
                if let Err(error @ (ServerError::OutOfMemory(_) | ServerError::TooManyAgents(_))) = &ending {
                    tracing::warn!(world = ?self.name, %error, "a game must wait for room");
                    self.context.metrics.waits_for_room.inc();
                }
                self.publish();
                if let Some(stream) = self.streams.remove(&id) {
                    stream.end(ending);
                }
            }
            Effect::Answer(id, outcome) => {
                self.publish();
                if let Some(caller) = self.callers.remove(&id) {
                    _ = caller.send(outcome);
                }
            }
            Effect::Store(call) => {
                let (context, name) = (self.context.clone(), self.name.clone());
                self.in_flight.spawn(async move {
                    let save = |checkpoint| context.checkpointer.write(checkpoint);
                    Event::Stored(call_store(&context.store, &context.hosts, &name, call, save).await)
                });
            }
            Effect::Fetch(id, wanted, versions) => {
                let plans = self.context.plans.clone();
                self.in_flight.spawn(async move { Event::Fetched(id, plans.get_each(wanted, versions).await) });
            }
            Effect::LeftUnsaved(error) => {
                tracing::error!(world = ?self.name, %error, "cannot write a last checkpoint");
                self.context.unsaved_worlds.fetch_add(1, Ordering::Relaxed);
            }
        }
    }

    fn reply(&mut self, id: StreamId, response: Response, rows: Vec<u8>) {
        let has_ticked = matches!(&response, Response::Decisions(decisions) if !decisions.retry);
        match &response {
            Response::Decisions(decisions) if decisions.plans.is_empty() => self.publish_tick(),
            _ => self.publish(),
        }
        if let (Some(onlookers), Some(hosted), Some(stream)) =
            (&mut self.onlookers, self.host.hosted(), self.streams.get(&id))
        {
            onlookers.note_reply(&self.context, hosted, &response, self.request_came);
            stream.reply(Outbound::new(response, rows));
            if has_ticked {
                onlookers.follow_up(&self.context, hosted);
            }
        }
    }

    /// Also lets the onlookers go, if the world has left memory.
    fn publish(&mut self) {
        let hosted = self.host.hosted();
        self.onlookers.take_if(|_| hosted.is_none());
        *self.status.lock() = hosted.zip(self.onlookers.as_ref()).map(|(hosted, onlookers)| Status {
            info: hosted.info(self.host.open_stream().is_some()),
            directory: hosted.world.directory(),
            pulse: onlookers.pulse.clone(),
            unsaved_since: hosted.unsaved_since(),
        });
    }

    /// As `publish`, with no allocation, for a tick that changed no plan.
    fn publish_tick(&self) {
        if let (Some(Status { info, unsaved_since, .. }), Some(hosted)) = (&mut *self.status.lock(), self.host.hosted())
        {
            (info.tick, info.agent_count) = (hosted.world.latest_tick(), hosted.world.agent_count() as u64);
            *unsaved_since = hosted.unsaved_since();
        }
    }
}

/// The open stream's next event, if there is such a stream. Safe to cancel.
async fn read_stream(host: &Host, streams: &mut HashMap<StreamId, Box<RunStream>>) -> Option<Event> {
    let id = host.open_stream()?;
    let stream = streams.get_mut(&id)?;
    if !host.takes_requests() {
        stream.abandoned().await;
        return Some(Event::Broken(id, ServerError::ClientGone));
    }
    Some(match stream.next_request().await {
        Ok(Some(request)) => Event::Request(request),
        Ok(None) => Event::Closing,
        Err(error) => Event::Broken(id, error),
    })
}
