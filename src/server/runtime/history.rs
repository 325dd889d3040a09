//! A world's last minute, kept for the inspector within a share of `max_history_bytes`.

use super::context::Context;
use crate::hindsight::{SpareBlocks, Stretch};
use crate::protocol::recording::PastTick;
use crate::server::error::{Result, ServerError};
use crate::server::host::HostedWorld;
use crate::server::share::Share;

/// Of the game's time. Going to a tick plays half as long on average.
const SECONDS_BETWEEN_KEY_FRAMES: u64 = 10;
/// A key frame costs as much as a few ticks, so they never come closer than this.
const FEWEST_TICKS_BETWEEN: u64 = 32;

pub struct History {
    stretch: Stretch,
    /// Made, and not yet copied into the stretch.
    noted: Vec<PastTick>,
    spare: SpareBlocks,
    wanted_ticks: u64,
    /// A world that has outgrown its share keeps nothing until this tick.
    resting_until: u64,
    has_met_the_limit: bool,
    bytes: Share,
}

impl History {
    /// `None` if the settings ask for none.
    pub fn start(context: &Context, hosted: &HostedWorld) -> Option<History> {
        let seconds = Some(context.settings.history().as_secs_f64()).filter(|seconds| *seconds > 0.0)?;
        let mut history = History {
            stretch: Stretch::empty(fastrand::u64(..)),
            noted: Vec::new(),
            spare: SpareBlocks::default(),
            wanted_ticks: (seconds * f64::from(hosted.world.tick_rate())).ceil() as u64,
            resting_until: 0,
            has_met_the_limit: false,
            bytes: Share::new(&context.metrics.history_bytes, 0),
        };
        history.tidy(context, hosted);
        Some(history)
    }

    pub fn stretch(&self) -> Result<Stretch> {
        match self.stretch.first() <= self.stretch.last() {
            true => Ok(self.stretch.clone()),
            false if self.resting_until > 0 => Err(ServerError::HistoryDoesNotFit),
            false => Err(ServerError::NoHistoryYet),
        }
    }

    /// The work waits for `tidy`, so that the game does not.
    pub fn note_tick(&mut self, tick: PastTick) {
        self.noted.push(tick);
    }

    /// For after a tick's reply has gone out: keeps the tick, takes a key frame if one is due, and drops what is too old or
    /// too much.
    pub fn tidy(&mut self, context: &Context, hosted: &HostedWorld) {
        for tick in self.noted.drain(..) {
            context.hosts.run(self.stretch.is_slow_to_add(&tick), || self.stretch.add_tick(tick, &mut self.spare));
        }
        let (world, limit) = (&hosted.world, context.settings.max_history_bytes.0);
        let share = limit / (context.metrics.worlds.get().max(1) as usize);
        let is_due = self.stretch.newest().map_or(world.latest_tick() >= self.resting_until, |newest| {
            let is_long = newest.length() >= SECONDS_BETWEEN_KEY_FRAMES * u64::from(world.tick_rate());
            newest.length() >= FEWEST_TICKS_BETWEEN && (is_long || newest.bytes() > share / 2)
        });
        if is_due {
            context.hosts.run(hosted.is_large(), || self.stretch.add_key_frame(world));
        }
        while self.stretch.length_without_oldest().is_some_and(|ticks| ticks >= self.wanted_ticks) {
            self.spare = self.stretch.drop_oldest();
        }
        self.shrink_to_fit(share, limit, hosted);
    }

    /// Spare blocks count too, and are the first to go.
    fn shrink_to_fit(&mut self, share: usize, limit: usize, hosted: &HostedWorld) {
        loop {
            let kept = self.stretch.bytes();
            self.spare.cut_to(share.saturating_sub(kept));
            // Worlds that stand still keep their shares of when there were fewer, so the total is checked too.
            if kept <= share && self.bytes.set_within(kept + self.spare.bytes(), limit) {
                return;
            }
            if self.spare.bytes() > 0 {
                self.spare.cut_to(0);
                continue;
            }
            if !std::mem::replace(&mut self.has_met_the_limit, true) {
                tracing::info!(world = ?hosted.record.name, share, "max_history_bytes cuts this world's past short");
            }
            if self.stretch.length_without_oldest().is_some() {
                self.spare = self.stretch.drop_oldest();
            } else {
                self.stretch.drop_oldest();
                self.resting_until = hosted.world.latest_tick() + self.wanted_ticks.max(FEWEST_TICKS_BETWEEN);
            }
        }
    }
}
