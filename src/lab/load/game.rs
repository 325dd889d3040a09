//! Where a world's frames come from.

use ergo_client::proto::{Batch, Decisions, Frame};

use super::made_up::MadeUp;
use super::zone::{Rerun, ZoneGame};

pub(super) enum Game {
    MadeUp(Box<MadeUp>),
    Zone(Box<ZoneGame>),
    Rerun(Rerun),
}

impl Game {
    pub fn frame(&mut self) -> anyhow::Result<Frame> {
        match self {
            Game::MadeUp(game) => Ok(game.frame()),
            Game::Zone(game) => game.frame(),
            Game::Rerun(frames) => Ok(frames.frame()),
        }
    }

    /// Returns how many actions began.
    pub fn take(&mut self, decisions: &Decisions) -> anyhow::Result<usize> {
        match self {
            Game::MadeUp(game) => game.take(decisions),
            Game::Zone(game) => game.take(decisions)?,
            Game::Rerun(_) => {}
        }
        let batches = decisions.batches.iter().flat_map(|batch| batch.layers.iter().chain([batch]));
        let in_batches: u32 = batches.map(|it| it.started.iter().map(|started| u32::from(*started)).sum::<u32>()).sum();
        Ok(in_batches as usize + decisions.agents.iter().chain(&decisions.layers).filter(|row| row.started).count())
    }

    /// One that sends much the same, to a server whose decisions never change. With it, the agents that its batches with
    /// `same_agents` are for.
    pub fn for_the_baseline(&self) -> (Game, Vec<Batch>) {
        match self {
            Game::MadeUp(game) => (Game::MadeUp(game.looping_copy().into()), vec![game.last_order()]),
            Game::Zone(game) => (Game::Rerun(game.rerun()), game.last_orders()),
            Game::Rerun(frames) => (Game::Rerun(frames.clone()), Vec::new()),
        }
    }
}
