//! What a token may touch, and how much of a server it may use.

use prometheus_client::metrics::gauge::Gauge;
use wildmatch::WildMatch;

use super::error::{Result, ServerError};
use super::share::Share;

/// Patterns with `*` and `?`. `None` is every name.
#[derive(Clone, Debug, Default)]
pub struct Names(pub Option<Vec<WildMatch>>);

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| pattern.matches(name)))
    }
}

/// By default, everything. Copies share their count of agents.
#[derive(Clone, Debug, Default)]
pub struct Allowance {
    pub worlds: Names,
    pub plans: Names,
    /// In all the worlds that it has open on this server.
    pub max_agents: Option<usize>,
    agents: Gauge,
}

impl Allowance {
    pub fn check_world(&self, name: &str) -> Result<()> {
        if self.worlds.has(name) { Ok(()) } else { Err(ServerError::NotAllowed("world", name.to_owned())) }
    }

    pub fn check_plan(&self, name: &str) -> Result<()> {
        if self.plans.has(name) { Ok(()) } else { Err(ServerError::NotAllowed("plan", name.to_owned())) }
    }

    pub fn no_agents(&self) -> Share {
        Share::new(&self.agents, 0)
    }

    /// Sets one world's share, or leaves it as it is.
    pub fn count_agents(&self, share: &mut Share, agents: usize) -> Result<()> {
        match self.max_agents {
            Some(quota) if !share.set_within(agents, quota) => Err(ServerError::TooManyAgents(quota)),
            _ => Ok(()),
        }
    }
}
