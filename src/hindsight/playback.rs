//! A copy of a world that goes through a stretch, and perhaps a second beside it with another plan.

use super::error::{HindsightError, Result};
use super::stretch::Stretch;
use crate::engine::World;
use crate::protocol::recording::{PastTick, Replay, Substitute};

pub(crate) type IsWanted<'a> = &'a dyn Fn() -> bool;

pub(crate) struct Playback {
    original: Replay,
    edited: Option<Replay>,
}

impl Playback {
    /// Its next tick is this one.
    pub fn before(stretch: &Stretch, tick: u64, is_wanted: IsWanted) -> Result<Playback> {
        let mut playback = Playback { original: Replay::new(&stretch.segment_of(tick)?.saved)?, edited: None };
        while playback.tick() + 1 < tick {
            playback.step(stretch, is_wanted)?;
        }
        Ok(playback)
    }

    /// From the next tick on, `world` is the one with the substitute.
    pub fn with(self, substitute: Substitute) -> Result<Playback> {
        let edited = Replay::new(&self.original.world.save())?.with(substitute);
        Ok(Playback { edited: Some(edited), ..self })
    }

    pub fn tick(&self) -> u64 {
        self.original.world.latest_tick()
    }

    pub fn original(&self) -> &World {
        &self.original.world
    }

    pub fn world(&self) -> &World {
        &self.edited.as_ref().unwrap_or(&self.original).world
    }

    /// As an export would give it.
    pub fn copy_agent(&mut self, agent: u64) -> Option<Vec<u8>> {
        self.original.world.copy_agent(agent)
    }

    /// Returns the tick that it has made, or `None` at the stretch's end.
    pub fn step(&mut self, stretch: &Stretch, is_wanted: IsWanted) -> Result<Option<PastTick>> {
        stretch.tick(self.tick() + 1).map(|tick| self.play(&tick, is_wanted).map(|()| tick)).transpose()
    }

    /// As `step`, for a caller that has already read the next tick.
    pub fn play(&mut self, tick: &PastTick, is_wanted: IsWanted) -> Result<()> {
        if !is_wanted() {
            return Err(HindsightError::Abandoned);
        }
        self.original.tick(tick)?;
        if let Some(edited) = &mut self.edited {
            edited.follow(tick, &self.original.world)?;
        }
        Ok(())
    }
}
