//! The worlds that have a task: how to reach each, and what can be known of it without waiting for its tick.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dashmap::DashMap;
use ergo_proto::v1::{self as proto, WorldInfo};
use tokio::sync::{mpsc, oneshot};

use super::pulse::Pulse;
use super::run_stream::RunStream;
use super::watch::Watcher;
use crate::engine::Directory;
use crate::hindsight::Stretch;
use crate::server::allowance::Allowance;
use crate::server::error::Result;
use crate::server::host::{Call, Event, HostedWorld, Uptime};

pub enum Command {
    Open(proto::Open, Allowance, Box<RunStream>),
    /// What has befallen the whole server.
    Tell(fn() -> Event),
    Call(Call, oneshot::Sender<Result<()>>),
    /// Runs between two ticks, with the world if it is in memory.
    Visit(Visitor),
    /// Asks for its history.
    Recall(oneshot::Sender<Result<Stretch>>),
    /// The answer is whether the world is in memory, and so can be watched.
    Watch(Watcher, oneshot::Sender<Result<bool>>),
}

type Visitor = Box<dyn FnOnce(Option<&HostedWorld>) + Send>;

/// `None` while the world is not in memory.
#[derive(Default)]
pub struct PublishedStatus(Mutex<Option<Status>>);

pub struct Status {
    pub info: WorldInfo,
    pub directory: Arc<Directory>,
    pub pulse: Arc<Pulse>,
    pub unsaved_since: Option<Uptime>,
}

impl PublishedStatus {
    pub fn lock(&self) -> MutexGuard<'_, Option<Status>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Handle {
    pub commands: mpsc::UnboundedSender<Command>,
    pub status: Arc<PublishedStatus>,
}

#[derive(Default)]
pub struct Registry {
    pub(super) tasks: DashMap<String, Handle>,
}

impl Registry {
    fn status<T>(&self, name: &str, look: impl FnOnce(&Status) -> T) -> Option<T> {
        let status = self.tasks.get(name)?.status.clone();
        status.lock().as_ref().map(look)
    }

    pub fn info(&self, name: &str) -> Option<WorldInfo> {
        self.status(name, |status| WorldInfo { pulse: Some(status.pulse.report()), ..status.info.clone() })
    }

    pub fn directory(&self, name: &str) -> Option<Arc<Directory>> {
        self.status(name, |status| status.directory.clone())
    }

    pub fn tell_all(&self, event: fn() -> Event) {
        self.tasks.iter().for_each(|task| _ = task.commands.send(Command::Tell(event)));
    }

    /// When the oldest tick that is not durable was applied, in any world.
    pub fn unsaved_since(&self) -> Option<Uptime> {
        self.tasks.iter().filter_map(|task| task.status.lock().as_ref()?.unsaved_since).min()
    }

    /// A world in memory that uses the plan.
    pub fn user_of(&self, plan: &str) -> Option<String> {
        let uses = |status: &Status| status.info.plans.iter().any(|used| used.name == plan);
        let users = self.tasks.iter().filter(|task| task.status.lock().as_ref().is_some_and(uses));
        users.map(|task| task.key().clone()).min()
    }
}
