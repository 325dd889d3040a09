//! Goes through a world's ticks, as they come, until an agent comes onto a breakpoint.

use std::sync::Arc;

use super::error::{HindsightError, Result};
use super::playback::{IsWanted, Playback};
use super::stretch::Stretch;
use crate::engine::{Breakpoint, Lookout};

pub(crate) struct Hunt {
    run: u64,
    playback: Playback,
    lookout: Arc<Lookout>,
}

pub(crate) struct Hit {
    /// Its position among those given.
    pub breakpoint: usize,
    pub agent: u64,
    pub tick: u64,
}

impl Hunt {
    /// Agents that are on a breakpoint on this tick count only once they have left it and come back.
    pub fn after(stretch: &Stretch, tick: u64, breakpoints: &[Breakpoint], is_wanted: IsWanted) -> Result<Hunt> {
        let mut playback = Playback::before(stretch, tick, is_wanted)?;
        let lookout = playback.world().post_lookout(breakpoints.to_vec());
        playback.step(stretch, is_wanted)?;
        lookout.take_hit();
        for breakpoint in breakpoints {
            let used = playback.world().plans().find(|used| used.plan.name() == breakpoint.plan);
            breakpoint.check(&used.ok_or_else(|| HindsightError::PlanNotUsed(breakpoint.plan.clone()))?.plan)?;
        }
        Ok(Hunt { run: stretch.run, playback, lookout })
    }

    pub fn tick(&self) -> u64 {
        self.playback.tick()
    }

    /// False if the world has begun again, or has dropped ticks that this has yet to see.
    pub fn can_go_on_in(&self, stretch: &Stretch) -> bool {
        self.run == stretch.run && stretch.first() <= self.tick() + 1
    }

    pub fn go_through(&mut self, stretch: &Stretch, is_wanted: IsWanted) -> Result<Option<Hit>> {
        while self.playback.step(stretch, is_wanted)?.is_some() {
            if let Some((breakpoint, agent)) = self.lookout.take_hit() {
                return Ok(Some(Hit { breakpoint, agent, tick: self.tick() }));
            }
        }
        Ok(None)
    }
}
