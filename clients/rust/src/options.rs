//! How a world is opened.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use ergo_client_core::stream::Limits;

use crate::connection::DEFAULT_DEADLINE;
use crate::proto::{Open, OpenMode};
use crate::{Error, Notice};

pub(crate) type Handler = Arc<dyn Fn(&Notice) + Send + Sync>;

/// The most that a server takes.
const MOST_IN_FLIGHT: usize = 64;

/// How to open a world. By default it is resumed, or created if there is none.
#[derive(Clone)]
pub struct OpenOptions {
    pub(crate) open: Open,
    pub(crate) plans: Vec<(String, u64)>,
    pub(crate) keep_running: bool,
    pub(crate) limits: Limits,
    on_notice: Option<Handler>,
    pub(crate) on_ready: Option<Arc<dyn Fn() + Send + Sync>>,
    pub(crate) traffic: Option<Arc<[AtomicUsize; 2]>>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        OpenOptions {
            open: Open { list_agents: true, describe_newer_plans: true, ..Open::default() },
            plans: Vec::new(),
            keep_running: true,
            limits: Limits {
                deadline: DEFAULT_DEADLINE,
                patience: Duration::from_secs(10),
                // Seven seconds of 100,000 agents with three senses at 30 Hz.
                log_bytes: 256 << 20,
                max_in_flight: 1,
            },
            on_notice: None,
            on_ready: None,
            traffic: None,
        }
    }
}

impl OpenOptions {
    /// The defaults.
    pub fn new() -> OpenOptions {
        OpenOptions::default()
    }

    /// Fetches a plan, so that agents can be spawned with it.
    pub fn plan(self, name: &str) -> Self {
        self.plan_version(name, 0)
    }

    /// As [`OpenOptions::plan`], and keeps to this version of it.
    pub fn plan_version(mut self, name: &str, version: u64) -> Self {
        self.plans.push((name.to_owned(), version));
        self
    }

    /// Whether to move to each new version of a plan as it appears. The default is true.
    pub fn follow_plans(mut self, follow: bool) -> Self {
        self.open.describe_newer_plans = follow;
        self
    }

    /// Whether a drive whose steps are unchanged goes on through a new version. The default is true. With false, every
    /// action starts again.
    pub fn keep_running(mut self, keep: bool) -> Self {
        self.keep_running = keep;
        self
    }

    /// Discards any world of this name.
    pub fn fresh(mut self) -> Self {
        self.open.set_mode(OpenMode::Fresh);
        self
    }

    /// Fails if there is no world of this name.
    pub fn existing(mut self) -> Self {
        self.open.set_mode(OpenMode::Resume);
        self
    }

    /// For a new world: the seed that settles ties.
    pub fn seed(mut self, seed: u64) -> Self {
        self.open.seed = seed;
        self
    }

    /// For a new world: the ticks per second that turn a plan's durations into ticks. The default is 30.
    pub fn tick_rate(mut self, tick_rate: u32) -> Self {
        self.open.tick_rate = tick_rate;
        self
    }

    /// For a new world: never stored, so it does not outlive its server.
    pub fn ephemeral(mut self) -> Self {
        self.open.ephemeral = true;
        self
    }

    /// For a [`Session`](crate::Session): rows list only the agents whose action starts or whose status changes.
    pub fn changes_only(mut self) -> Self {
        self.open.changes_only = true;
        self
    }

    /// For a [`Session`](crate::Session): only what has changed crosses the network, as for a [`World`](crate::World).
    ///
    /// Frames are still given whole, and decisions come whole. Each batch must name only agents of its plan, each once, and
    /// have one column at most for each sense.
    pub fn sparse(mut self) -> Self {
        self.open.sparse_decisions = true;
        self
    }

    /// For load tests: adds up the bytes of requests, and those of responses.
    #[doc(hidden)]
    pub fn count_bytes(mut self, traffic: Arc<[AtomicUsize; 2]>) -> Self {
        self.traffic = Some(traffic);
        self
    }

    /// How many frames may await their answers at once, from 1 to 64. The default is 1.
    ///
    /// A loop of `send` and `poll` needs enough for the steps of a round trip, and for those that come in a burst. 16 suits
    /// 60 steps a second.
    pub fn max_in_flight(mut self, frames: usize) -> Self {
        self.limits.max_in_flight = frames;
        self
    }

    /// How long opening, a tick, saving or closing waits, reconnecting included. The default is 30 s.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.limits.deadline = deadline;
        self
    }

    /// How long a server may leave a request unanswered before the client reconnects. The default is 10 s.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.limits.patience = patience;
        self
    }

    /// The most bytes of frames to keep for a replay. The default is 256 MiB.
    pub fn log_bytes(mut self, bytes: usize) -> Self {
        self.limits.log_bytes = bytes;
        self
    }

    /// Where notices go, in place of standard error. It may be called on any thread.
    pub fn on_notice(mut self, handler: impl Fn(&Notice) + Send + Sync + 'static) -> Self {
        self.on_notice = Some(Arc::new(handler));
        self
    }

    /// For an event loop: called on another thread when an answer or a final error has come from a server.
    pub fn on_ready(mut self, wake: impl Fn() + Send + Sync + 'static) -> Self {
        self.on_ready = Some(Arc::new(wake));
        self
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.limits.max_in_flight {
            1..=MOST_IN_FLIGHT => Ok(()),
            frames => Err(Error::Mistake(format!("max_in_flight must be from 1 to {MOST_IN_FLIGHT}, not {frames}"))),
        }
    }

    pub(crate) fn handler(&self, world: &str) -> Handler {
        let world = world.to_owned();
        self.on_notice.clone().unwrap_or_else(|| Arc::new(move |notice| eprintln!("ergo: world {world:?}: {notice}")))
    }
}
