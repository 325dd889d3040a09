//! The task that owns one world.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use ergo_client::proto::{self, run_response::Response};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, Sleep};
use tonic::Status;

use super::checkpoints::Written;
use super::loaded::Loaded;
use super::stream::{Event, Stream};
use super::{Command, Handle, LARGE_WORLD, View, Window, sized};
use crate::server::{Context, shutting_down};
use crate::store::{self, OpenMode, OpenRequest, Saved, Start, StoreError, WorldRecord};

/// A snapshot is best taken just after a reply, while the game is busy. This is how long one waits for that.
const WAIT_FOR_A_FRAME: Duration = Duration::from_millis(100);

struct Task {
    context: Arc<Context>,
    name: String,
    window: Arc<Window>,
    loaded: Option<Loaded>,
    stream: Option<Box<Stream>>,
    /// The checkpoint on its way, and its tick.
    saving: Option<(oneshot::Receiver<Written>, u64)>,
    /// When the next checkpoint is due, if anything is unsaved.
    save_due: Option<Instant>,
    idle_since: Instant,
    timer: Pin<Box<Sleep>>,
}

pub(super) fn spawn(context: &Arc<Context>, name: &str) -> Handle {
    let (commands, inbox) = mpsc::unbounded_channel();
    let (window, now) = (Arc::new(Window::default()), Instant::now());
    let task = Task {
        context: context.clone(),
        name: name.to_owned(),
        window: window.clone(),
        loaded: None,
        stream: None,
        saving: None,
        save_due: None,
        idle_since: now,
        timer: Box::pin(tokio::time::sleep_until(now)),
    };
    context.tasks.spawn(task.run(inbox));
    Handle { commands, window }
}

/// A panic ends up here: the stream ends with INTERNAL, and the world in memory is never saved.
impl Drop for Task {
    fn drop(&mut self) {
        if std::thread::panicking() {
            tracing::error!(world = ?self.name, "a fault ended this world's stream; it will go on from its last checkpoint");
            self.context.metrics.panics.inc();
        }
        self.context.worlds.tasks.remove_if(&self.name, |_, handle| Arc::ptr_eq(&handle.window, &self.window));
    }
}

async fn or_never<T>(future: Option<impl Future<Output = T>>) -> T {
    match future {
        Some(future) => future.await,
        None => std::future::pending().await,
    }
}

impl Task {
    async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Command>) {
        let mut draining = pin!(self.context.draining.clone().cancelled_owned());
        loop {
            let has_alarm = self.set_alarm();
            tokio::select! {
                biased;
                () = &mut draining => return self.drain(inbox).await,
                outcome = or_never(self.saving.as_mut().map(|(outcome, _)| outcome)) => self.note_saved(outcome).unwrap_or_default(),
                Some(command) = inbox.recv() => self.obey(command).await,
                () = &mut self.timer, if has_alarm => self.wake().await,
                event = or_never(self.stream.as_mut().map(|stream| stream.next())) => self.handle(event).await,
            }
            if self.loaded.is_none()
                && self.context.worlds.tasks.remove_if(&self.name, |_, _| inbox.is_empty()).is_some()
            {
                return;
            }
        }
    }

    /// Sets the timer for the next checkpoint, or else for leaving memory.
    fn set_alarm(&mut self) -> bool {
        let idle_until = || {
            (self.stream.is_none() && self.loaded.is_some())
                .then(|| self.idle_since + self.context.settings.idle_timeout.0)
        };
        let patience = WAIT_FOR_A_FRAME.min(self.context.settings.checkpoint_interval.0);
        let alarm = self.save_due.map(|due| due + patience).or_else(idle_until).filter(|_| self.saving.is_none());
        if let Some(alarm) = alarm.filter(|alarm| *alarm != self.timer.deadline()) {
            self.timer.as_mut().reset(alarm);
        }
        alarm.is_some()
    }

    async fn wake(&mut self) {
        if self.save_due.is_some() {
            return self.start_saving();
        }
        if let Some(loaded) = self.loaded.as_ref().filter(|loaded| loaded.record.ephemeral)
            && self.context.store.expire_world(&self.name, loaded.record.epoch).await.is_err()
        {
            self.idle_since = self.context.checkpointer.next_due();
            return;
        }
        tracing::debug!(world = ?self.name, "an idle world left memory");
        self.unload(shutting_down());
    }

    async fn handle(&mut self, event: Event) {
        let (Some(stream), Some(loaded)) = (&mut self.stream, &mut self.loaded) else { return };
        match event {
            Event::Request(request) => match loaded.answer(&self.context, &request, &mut stream.told).await {
                Ok(response) => {
                    let has_new_plans =
                        matches!(&response, Response::Decisions(decisions) if !decisions.plans.is_empty());
                    self.publish_tick(has_new_plans);
                    self.stream.iter().zip([response]).for_each(|(stream, response)| stream.reply(response));
                    self.loaded.iter_mut().for_each(Loaded::tell_watchers);
                    self.schedule_saving();
                    if self.save_due.is_some_and(|due| due <= Instant::now()) {
                        self.start_saving();
                    }
                }
                Err(status) => self.end_stream(Err(status)),
            },
            Event::Closing => {
                stream.closing = true;
                self.start_saving();
                self.finish_closing();
            }
            Event::Broken(status) => {
                self.end_stream(Err(status));
                self.start_saving();
            }
        }
    }

    async fn obey(&mut self, command: Command) {
        match command {
            Command::Open(open, mut stream) => match self.open(&open, &mut stream).await {
                Ok(opened) => {
                    tracing::debug!(world = ?self.name, tick = opened.tick, "opened a world");
                    stream.reply(Response::Opened(opened));
                    stream.told.open = open;
                    self.stream = Some(stream);
                    self.publish();
                }
                Err(status) => stream.end(Err(status)),
            },
            Command::Delete { lease, reply } => {
                let deleted = self.context.store.delete_world(&self.name, lease).await;
                _ = reply.send(self.discard_if(deleted));
            }
            Command::Import { checkpoint, replace, reply } => {
                let imported =
                    self.context.store.import_world(checkpoint, replace, self.context.settings.max_worlds.0).await;
                _ = reply.send(self.discard_if(imported));
            }
            Command::Verify(done) => {
                if let Ok(stored) = self.context.store.world(&self.name).await
                    && self
                        .loaded
                        .as_ref()
                        .is_some_and(|loaded| stored.as_ref().is_none_or(|it| it.epoch != loaded.record.epoch))
                {
                    self.unload(self.ending_for(stored.map(|stored| stored.lease)));
                }
                _ = done.send(());
            }
            Command::Visit(look) => sized(self.is_large(), || look(self.loaded.as_mut())),
        }
    }

    fn discard_if(&mut self, replaced: store::Result<()>) -> Result<(), Status> {
        replaced?;
        self.unload(StoreError::superseded(&self.name).into());
        Ok(())
    }

    async fn open(&mut self, open: &proto::Open, stream: &mut Stream) -> Result<proto::Opened, Status> {
        let mode = match proto::OpenMode::try_from(open.mode) {
            Ok(proto::OpenMode::Unspecified) => OpenMode::ResumeOrCreate,
            Ok(proto::OpenMode::Resume) => OpenMode::Resume,
            Ok(proto::OpenMode::Fresh) => OpenMode::Fresh,
            Err(_) => return Err(Status::invalid_argument(format!("{} is no known OpenMode", open.mode))),
        };
        let lease = if open.lease == 0 { fastrand::u64(1..) } else { open.lease };
        let is_takeover = self.loaded.as_ref().is_some_and(|loaded| loaded.record.lease != lease);
        if is_takeover && mode != OpenMode::Fresh {
            self.save_now().await?;
        } else {
            _ = self.finish_saving().await;
        }
        // An Open that its client has given up on must not end the stream that it opened next.
        if stream.is_abandoned() {
            return Err(Status::cancelled("the client has gone"));
        }
        let (name, owner) = (self.name.clone(), self.context.own_address().to_owned());
        let tick_rate = crate::engine::tick_rate_or_default(open.tick_rate);
        let wanted = WorldRecord {
            name,
            lease,
            owner,
            seed: open.seed,
            tick_rate,
            ephemeral: open.ephemeral,
            ..WorldRecord::default()
        };
        let held_epoch = self.loaded.as_ref().map(|loaded| loaded.record.epoch);
        let (record, start) = self
            .context
            .store
            .open_world(OpenRequest { wanted, mode, held_epoch, max_worlds: self.context.settings.max_worlds.0 })
            .await?;

        let ending = self.ending_for(Some(lease));
        let loaded = match self.loaded.take().filter(|_| start == Start::Memory) {
            Some(mut loaded) => {
                self.end_stream(Err(ending));
                loaded.record = record;
                loaded
            }
            None => {
                self.unload(ending);
                sized(start != Start::Empty, || Loaded::new(&self.context, record, &start))?
            }
        };
        let opened =
            sized(open.list_agents && loaded.world.agent_count() > LARGE_WORLD, || loaded.opened(open.list_agents));
        self.loaded = Some(loaded);
        self.schedule_saving();
        Ok(opened)
    }

    /// How the present stream ends, now that the world is under this lease or is gone.
    fn ending_for(&self, lease: Option<u64>) -> Status {
        if self.loaded.as_ref().is_some_and(|loaded| Some(loaded.record.lease) == lease) {
            Status::unavailable("the world was opened again under the same lease")
        } else {
            StoreError::superseded(&self.name).into()
        }
    }

    fn is_large(&self) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.world.agent_count() > LARGE_WORLD)
    }

    fn schedule_saving(&mut self) {
        let saved_or_on_its_way = |loaded: &Loaded| {
            loaded.is_saved() || self.saving.as_ref().is_some_and(|(_, tick)| *tick == loaded.world.latest_tick())
        };
        if self.save_due.is_none() && !self.loaded.as_ref().is_none_or(saved_or_on_its_way) {
            self.save_due = Some(self.context.checkpointer.next_due());
        }
    }

    fn start_saving(&mut self) {
        if self.saving.is_some() {
            return;
        }
        self.save_due = None;
        let is_large = self.is_large();
        if let Some(loaded) = self.loaded.as_mut().filter(|loaded| !loaded.is_saved()) {
            let checkpoint = sized(is_large && !loaded.record.ephemeral, || loaded.checkpoint());
            self.saving = Some((self.context.checkpointer.submit(checkpoint), loaded.world.latest_tick()));
        }
    }

    fn note_saved(&mut self, outcome: Result<Written, oneshot::error::RecvError>) -> store::Result<()> {
        let (Some((_, tick)), Some(loaded)) = (self.saving.take(), &mut self.loaded) else { return Ok(()) };
        let stopped = |_| (Err(StoreError::Down("its writer has stopped".to_owned())), Vec::new());
        let (saved, buffer) = outcome.unwrap_or_else(stopped);
        if self.stream.is_some() {
            loaded.spare_buffer = buffer;
        }
        match saved {
            Ok(Saved::Durable) => {
                loaded.record.tick = tick;
                self.publish_tick(false);
                if self.stream.as_ref().is_some_and(|stream| stream.closing) {
                    self.start_saving();
                    self.finish_closing();
                }
            }
            Ok(Saved::Fenced { lease }) => {
                tracing::info!(world = ?self.name, "a checkpoint was refused: the world has been opened elsewhere, or deleted");
                self.unload(self.ending_for(lease));
            }
            Err(error) => {
                self.save_due = None;
                self.schedule_saving();
                return Err(error);
            }
        }
        Ok(())
    }

    async fn finish_saving(&mut self) -> store::Result<()> {
        while let Some((outcome, _)) = &mut self.saving {
            let outcome = outcome.await;
            self.note_saved(outcome)?;
        }
        Ok(())
    }

    async fn save_now(&mut self) -> store::Result<()> {
        _ = self.finish_saving().await;
        self.start_saving();
        self.finish_saving().await
    }

    fn finish_closing(&mut self) {
        if self.loaded.as_ref().is_some_and(|loaded| loaded.is_saved() || loaded.record.ephemeral) {
            self.end_stream(Ok(()));
        }
    }

    fn end_stream(&mut self, ending: Result<(), Status>) {
        if let Some(stream) = self.stream.take() {
            tracing::debug!(world = ?self.name, reason = ?ending.as_ref().map_or_else(Status::message, |()| "closed"), "a stream ended");
            self.idle_since = Instant::now();
            self.loaded.iter_mut().for_each(|loaded| loaded.spare_buffer = Vec::new());
            self.publish();
            stream.end(ending);
        }
    }

    fn unload(&mut self, ending: Status) {
        (self.loaded, self.saving, self.save_due) = (None, None, None);
        self.publish();
        self.end_stream(Err(ending));
    }

    fn publish(&self) {
        let view = self.loaded.as_ref().map(|loaded| View {
            info: loaded.info(self.stream.is_some()),
            directory: loaded.world.directory(),
            pulse: loaded.pulse.clone(),
        });
        *self.window.lock() = view;
    }

    fn publish_tick(&self, has_new_plans: bool) {
        if has_new_plans {
            self.publish();
        } else if let (Some(View { info, .. }), Some(loaded)) = (&mut *self.window.lock(), &self.loaded) {
            (info.tick, info.durable_tick, info.agent_count) =
                (loaded.world.latest_tick(), loaded.durable_tick(), loaded.world.agent_count() as u64);
        }
    }

    async fn drain(mut self, mut inbox: mpsc::UnboundedReceiver<Command>) {
        let outcome = match &self.loaded {
            Some(loaded) if loaded.record.ephemeral => {
                self.context.store.expire_world(&self.name, loaded.record.epoch).await.or(Ok(()))
            }
            _ => self.save_now().await,
        };
        if let Err(error) = outcome {
            tracing::error!(world = ?self.name, %error, "cannot write a last checkpoint");
            self.context.note_unsaved_world();
        }
        self.unload(shutting_down());
        self.context.worlds.tasks.remove(&self.name);
        while let Ok(command) = inbox.try_recv() {
            if let Command::Open(_, stream) = command {
                stream.end(Err(shutting_down()));
            }
        }
    }
}
