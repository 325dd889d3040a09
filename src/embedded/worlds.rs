//! The plans and worlds, which calls and streams share.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use ergo_proto::v1::WorldInfo;

use super::errors::CallError;
use crate::engine::{Catalog, World};
use crate::protocol::{FrameLimits, reply};

/// Locks are taken in this order: the worlds, one world, the catalog.
pub(super) struct Shared {
    pub worlds: Mutex<BTreeMap<String, Place>>,
    pub catalog: RwLock<Catalog>,
    pub limits: FrameLimits,
}

pub(super) struct Kept {
    pub world: World,
    /// It goes when its stream ends.
    pub ephemeral: bool,
    pub connected: bool,
}

/// Where one stream finds its world. Whoever supersedes that stream takes the world out.
#[derive(Clone)]
pub(super) struct Place(pub Arc<Mutex<Option<Kept>>>);

impl Place {
    pub fn new(kept: Kept) -> Place {
        Place(Arc::new(Mutex::new(Some(kept))))
    }

    /// A world that a fault left half ticked is not handed on.
    pub fn take(&self) -> Option<Kept> {
        let is_whole = !self.0.is_poisoned();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take().filter(|_| is_whole)
    }
}

impl Shared {
    /// Looks at a world between two ticks.
    pub fn visit<T>(&self, name: &str, look: impl FnOnce(&World) -> T) -> Result<T, CallError> {
        loop {
            let place = self.worlds.lock()?.get(name).cloned().ok_or_else(|| CallError::NoWorld(name.to_owned()))?;
            // If it has just moved to another place, look again.
            if let Some(kept) = &*place.0.lock()? {
                return Ok(look(&kept.world));
            }
        }
    }

    /// By name.
    pub fn list(&self) -> Result<Vec<WorldInfo>, CallError> {
        let worlds = self.worlds.lock()?;
        Ok(worlds.iter().filter_map(|(name, place)| Some(place.0.lock().ok()?.as_ref()?.info(name))).collect())
    }
}

impl Kept {
    pub fn info(&self, name: &str) -> WorldInfo {
        WorldInfo {
            name: name.to_owned(),
            tick: self.world.latest_tick(),
            agent_count: self.world.agent_count() as u64,
            tick_rate: self.world.tick_rate(),
            ephemeral: self.ephemeral,
            connected: self.connected,
            plans: reply::versions(self.world.plans().map(|used| (used.plan.name().to_owned(), used.version))),
            ..WorldInfo::default()
        }
    }
}
