//! The demo's zone as a load: five plans with arguments, layers, events, messages and slots.

use std::collections::VecDeque;

use anyhow::ensure;
use bytes::Bytes;
use ergo_client::proto::{Batch, Decisions, Frame};
use ergo_client::{Client, OpenOptions, Session, World};

use crate::engine::little_endian;
use crate::lab::zone::{PLANS, Zone};

/// How many of its latest frames the baseline goes over.
const FRAMES_KEPT: usize = 8;

pub(super) struct ZoneGame {
    zone: Zone,
    /// It only makes frames and reads decisions.
    world: World,
    /// Oldest first.
    recent: VecDeque<Frame>,
}

impl ZoneGame {
    /// Until then its characters have hardly left their homes.
    pub const OPENING_TICKS: u32 = 10 * Zone::TICK_RATE;

    pub async fn open(
        client: &Client,
        name: &str,
        options: OpenOptions,
        zone: Zone,
    ) -> anyhow::Result<(Session, ZoneGame)> {
        let options = PLANS.into_iter().fold(options.tick_rate(Zone::TICK_RATE), OpenOptions::plan);
        let mut world = client.open(name, options).await?;
        zone.populate(&mut world)?;
        Ok((world.take_session(), ZoneGame { zone, world, recent: VecDeque::new() }))
    }

    pub fn frame(&mut self) -> anyhow::Result<Frame> {
        self.zone.sense(&mut self.world)?;
        let frame = Frame::clone(&self.world.state().take_frame());
        self.recent.push_back(frame.clone());
        self.recent.drain(..self.recent.len().saturating_sub(FRAMES_KEPT));
        Ok(frame)
    }

    pub fn take(&mut self, decisions: &Decisions) -> anyhow::Result<()> {
        ensure!(self.world.state().take_decisions(decisions.clone()), "the server's decisions do not fit the frame");
        self.world.state().take_notices();
        Ok(self.zone.act(&mut self.world)?)
    }

    pub fn rerun(&self) -> Rerun {
        Rerun { frames: self.recent.clone().into(), sent: 0 }
    }

    pub fn last_orders(&self) -> Vec<Batch> {
        let agents = |plan| Bytes::copy_from_slice(&little_endian(self.world.agents(plan)));
        PLANS.map(|plan| Batch { plan: plan.to_owned(), agents: agents(plan), ..Batch::default() }).into()
    }
}

/// A zone's latest frames, forwards and then backwards, so that each differs from the last as much as it did.
#[derive(Clone)]
pub(super) struct Rerun {
    frames: Vec<Frame>,
    sent: usize,
}

impl Rerun {
    pub fn frame(&mut self) -> Frame {
        let last = self.frames.len().saturating_sub(1);
        self.sent += 1;
        self.frames.get((self.sent % (2 * last).max(1)).abs_diff(last)).cloned().unwrap_or_default()
    }
}
