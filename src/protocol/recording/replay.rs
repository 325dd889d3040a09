//! Runs a recording's frames on an engine of its own.

use std::io::{Read, Seek};
use std::sync::Arc;

use ergo_proto::v1::{RunRequest, run_request};
use prost::Message;

use super::reader::{Recording, RecordingError};
use super::record::RecordedTick;
use super::renumber::renumber_values;
use crate::engine::{Decisions, LoadError, Rejected, VersionedPlan, World};
use crate::plan::Plan;
use crate::protocol::request::read_frame;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReplayError {
    #[error("the world that it begins with cannot be loaded")]
    BadWorld(#[from] LoadError),
    #[error("tick {0} holds no frame")]
    NoFrame(u64),
    #[error("the frame of tick {0} is rejected")]
    Rejected(u64, #[source] Rejected),
    #[error("it ends at tick {0}")]
    TooShort(u64),
    #[error(transparent)]
    Unreadable(#[from] RecordingError),
}

/// A recording whose next tick is `from`, or its first if that is later, and the world before that tick, saved.
pub(crate) fn open_at<R: Read + Seek>(input: R, from: u64) -> Result<(Recording<R>, Vec<u8>), ReplayError> {
    let (mut recording, saved) = Recording::open(input, from)?;
    if from == 0 {
        return Ok((recording, saved));
    }
    let mut replay = Replay::new(&saved, None)?;
    while replay.world.latest_tick() < from - 1 {
        let tick = recording.next_tick()?.ok_or(ReplayError::TooShort(replay.world.latest_tick()))?;
        replay.tick(&tick)?;
    }
    Ok((recording, replay.world.save()))
}

pub(crate) struct Replay {
    pub world: World,
    /// Stands in for every version of the plan of its name.
    substitute: Option<VersionedPlan>,
}

impl Replay {
    pub fn new(saved: &[u8], substitute: Option<Arc<Plan>>) -> Result<Replay, ReplayError> {
        let world = World::load(saved)?;
        // Changing version rewinds every drive, which the same text must not cause.
        let substitute = substitute.map(|plan| {
            let same = world.plans().find(|used| used.plan.source.has_texts_of(&plan.source));
            VersionedPlan { version: same.map_or(u64::MAX, |same| same.version), plan }
        });
        Ok(Replay { world, substitute })
    }

    pub fn tick(&mut self, tick: &RecordedTick) -> Result<Decisions<'_>, ReplayError> {
        self.apply(tick, tick.request)
    }

    /// With the substitute, for a tick that `original` has just had.
    pub fn follow(&mut self, tick: &RecordedTick, original: &World) -> Result<Decisions<'_>, ReplayError> {
        let mut request = RunRequest::decode(tick.request).map_err(|_| ReplayError::NoFrame(tick.outcome.tick))?;
        if let (Some(run_request::Request::Frame(frame)), Some(substitute)) = (&mut request.request, &self.substitute) {
            renumber_values(frame, original, &substitute.plan);
        }
        self.apply(tick, &request.encode_to_vec())
    }

    fn apply(&mut self, tick: &RecordedTick, request: &[u8]) -> Result<Decisions<'_>, ReplayError> {
        let Ok(Ok(mut frame)) = read_frame(request, &[], usize::MAX) else {
            return Err(ReplayError::NoFrame(tick.outcome.tick));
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
        let checked =
            self.world.check(&frame, find).map_err(|rejected| ReplayError::Rejected(tick.outcome.tick, rejected))?;
        Ok(self.world.apply(&frame, checked))
    }
}
