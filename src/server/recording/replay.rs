//! Runs a recording's frames on an engine of its own.

use std::sync::Arc;

use anyhow::{Context, bail};
use ergo_client::proto::{RunRequest, run_request};
use prost::Message;

use super::{RecordedTick, renumber_values};
use crate::engine::{Decisions, VersionedPlan, World};
use crate::plan::Plan;
use crate::server::wire::{self, Request};

pub(crate) struct Replay {
    pub world: World,
    /// Stands in for every version of the plan of its name.
    substitute: Option<VersionedPlan>,
}

impl Replay {
    pub fn new(saved: &[u8], substitute: Option<Arc<Plan>>) -> anyhow::Result<Replay> {
        let world = World::load(saved).context("the world that it begins with cannot be loaded")?;
        // Changing version rewinds every drive, which the same text must not cause.
        let substitute = substitute.map(|plan| {
            let same = world.plans().find(|used| used.plan.source() == plan.source());
            VersionedPlan { version: same.map_or(u64::MAX, |same| same.version), plan }
        });
        Ok(Replay { world, substitute })
    }

    pub fn tick(&mut self, tick: &RecordedTick) -> anyhow::Result<Decisions<'_>> {
        self.apply(tick, tick.request)
    }

    /// With the substitute, for a tick that `original` has just had.
    pub fn follow(&mut self, tick: &RecordedTick, original: &World) -> anyhow::Result<Decisions<'_>> {
        let mut request = RunRequest::decode(tick.request)?;
        if let (Some(run_request::Request::Frame(frame)), Some(substitute)) = (&mut request.request, &self.substitute) {
            renumber_values(frame, original, &substitute.plan);
        }
        self.apply(tick, &request.encode_to_vec())
    }

    fn apply(&mut self, tick: &RecordedTick, request: &[u8]) -> anyhow::Result<Decisions<'_>> {
        let Ok(Request::Frame(mut frame)) = wire::decode(request, usize::MAX) else {
            bail!("tick {} holds no frame", tick.outcome.tick)
        };
        let substitute = self.substitute.as_ref();
        if let Some(VersionedPlan { plan, version }) =
            substitute.filter(|it| self.world.plans().any(|used| used.plan.name() == it.plan.name()))
        {
            frame.use_plan(plan.name(), *version);
        }
        let find = |name: &str, version| {
            let recorded =
                || tick.plans.iter().find(|(asked, plan)| plan.name == name && *asked == version)?.1.compile().ok();
            substitute.filter(|it| it.plan.name() == name).cloned().or_else(recorded)
        };
        let checked = self
            .world
            .check(&frame, find)
            .with_context(|| format!("the frame of tick {} is rejected", tick.outcome.tick))?;
        Ok(self.world.apply(&frame, checked))
    }
}
