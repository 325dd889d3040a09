//! ERGO in a game's own process, behind the same client as a server.
//!
//! ```
//! use ergo_client::{OpenOptions, blocking::Client};
//!
//! // With a server, this line is `Client::connect("127.0.0.1:50051")?`.
//! let client = Client::embedded(ergo::embedded::Options::new().start()?)?;
//! let mut world = client.open("warehouse", OpenOptions::new().plan("guard"))?;
//! world.spawn("guard", [1])?;
//! world.tick()?;
//! assert_eq!(world.decision(1).map(|decision| decision.action), Some("patrol"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Invariants:
//! - The same calls give the same decisions, plan versions and saves as a new server's.
//! - Nothing is stored. With no folder to watch and no inspector, it has no socket, file, clock or thread of its own.

mod calls;
mod errors;
mod run;
mod worlds;

use std::path::PathBuf;
use std::sync::Arc;

use ergo_proto::in_process::{Run, Service};
use ergo_proto::refusal::Refusal;
pub use errors::StartError;

use crate::protocol::FrameLimits;

/// What to run besides the worlds.
#[derive(Clone, Debug, Default)]
pub struct Options {
    plans: Option<PathBuf>,
    inspector: Option<String>,
    max_agents: Option<usize>,
}

/// What `ergo_client::Client::embedded` takes. Its plans and worlds last as long as it, or any of its clients or worlds.
#[derive(Clone)]
pub struct Embedded {
    service: Arc<dyn Service>,
    inspector_url: Option<String>,
}

impl Options {
    /// The built-in plans, and nothing else.
    pub fn new() -> Options {
        Options::default()
    }

    /// Loads the plans in a folder, and again when they change. Mistakes go to standard error. Needs the feature `server`.
    pub fn watch_plans(mut self, folder: impl Into<PathBuf>) -> Self {
        self.plans = Some(folder.into());
        self
    }

    /// Serves the inspector on a loopback address, such as `127.0.0.1:50052`. Needs the feature `server`.
    pub fn inspector(mut self, address: &str) -> Self {
        self.inspector = Some(address.to_owned());
        self
    }

    /// The most agents in a world, as the server's setting of this name.
    pub fn max_agents(mut self, agents: usize) -> Self {
        self.max_agents = Some(agents);
        self
    }

    /// Fails only for a folder or an inspector.
    pub fn start(self) -> Result<Embedded, StartError> {
        let defaults = FrameLimits::default();
        let limits = FrameLimits { max_agents: self.max_agents.unwrap_or(defaults.max_agents), ..defaults };
        match (self.plans, self.inspector) {
            (None, None) => Ok(Embedded { service: Arc::new(calls::Lean::new(limits)), inspector_url: None }),
            #[cfg(feature = "server")]
            (plans, inspector) => {
                let (server, inspector_url) = crate::server::InProcess::start(plans, inspector, limits.max_agents)
                    .map_err(|error| StartError::Failed(format!("{error:#}")))?;
                Ok(Embedded { service: Arc::new(server), inspector_url })
            }
            #[cfg(not(feature = "server"))]
            _ => Err(StartError::NotBuilt),
        }
    }
}

impl Embedded {
    /// Where the inspector is, if it was asked for.
    pub fn inspector_url(&self) -> Option<&str> {
        self.inspector_url.as_deref()
    }
}

impl Service for Embedded {
    fn call(&self, method: &str, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        self.service.call(method, request)
    }

    fn run(&self) -> Result<Box<dyn Run>, Refusal> {
        self.service.run()
    }
}
