//! Runs a recording's frames on an engine of its own.

use std::io::{Read, Seek};
use std::sync::Arc;

use ergo_proto::v1::{RunRequest, run_request};
use prost::Message;

use super::reader::{Recording, RecordingError};
use super::record::PastTick;
use super::renumber::renumber_values;
use crate::engine::{Frame, LoadError, Rejected, VersionedPlan, World, agents_of};
use crate::plan::{Plan, SenseKind};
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
    let mut replay = Replay::new(&saved)?;
    while replay.world.latest_tick() < from - 1 {
        let tick = recording.next_tick()?.ok_or(ReplayError::TooShort(replay.world.latest_tick()))?;
        replay.tick(&tick.input)?;
    }
    Ok((recording, replay.world.save()))
}

/// Stands in for every version of the plan of its name.
#[derive(Clone)]
pub(crate) struct Substitute {
    pub plan: Arc<Plan>,
    /// Whether agents come over to it as they do in a reload.
    pub keeps_running: bool,
    pub sense: Option<Override>,
}

/// One of the substitute's senses has this value on every tick, whatever the game sent.
#[derive(Clone)]
pub(crate) struct Override {
    pub name: String,
    /// Whichever the sense holds.
    pub number: f32,
    pub id: u64,
    /// `None` for all of the plan's.
    pub agent: Option<u64>,
}

pub(crate) struct Replay {
    pub world: World,
    /// With the version that it goes by.
    substitute: Option<(Substitute, u64)>,
}

impl Replay {
    pub fn new(saved: &[u8]) -> Result<Replay, ReplayError> {
        Ok(Replay { world: World::load(saved)?, substitute: None })
    }

    /// From the next tick on.
    pub fn with(self, substitute: Substitute) -> Replay {
        // Changing version rewinds every drive, which the same text must not cause.
        let same = self.world.plans().find(|used| used.plan.source.has_texts_of(&substitute.plan.source));
        let version = same.map_or(u64::MAX, |same| same.version);
        Replay { substitute: Some((substitute, version)), ..self }
    }

    pub fn tick(&mut self, tick: &PastTick) -> Result<(), ReplayError> {
        let frame = frame_in(&tick.request, &self.world)?;
        apply(&mut self.world, &frame, tick, None)
    }

    /// With the substitute, for a tick that `original` has just had.
    pub fn follow(&mut self, tick: &PastTick, original: &World) -> Result<(), ReplayError> {
        let Some((Substitute { plan, keeps_running, sense }, version)) = &self.substitute else {
            return self.tick(tick);
        };
        let mut request =
            RunRequest::decode(tick.request.clone()).map_err(|_| ReplayError::NoFrame(original.latest_tick()))?;
        if let Some(run_request::Request::Frame(frame)) = &mut request.request {
            renumber_values(frame, original, plan);
        }
        let request = request.encode_to_vec();
        let mut frame = frame_in(&request, &self.world)?;
        if self.world.plans().any(|used| used.plan.name() == plan.name()) {
            if *keeps_running {
                frame.reload(plan.name(), *version)
            } else {
                frame.use_plan(plan.name(), *version)
            };
        }
        if let Some(sense) = sense {
            sense.add_to(&mut frame, plan, original);
        }
        apply(&mut self.world, &frame, tick, Some(VersionedPlan { plan: plan.clone(), version: *version }))
    }
}

impl Override {
    /// Rows come after all else that sets a sense, and later ones win.
    fn add_to<'a>(&'a self, frame: &mut Frame<'a>, plan: &Plan, original: &World) {
        let kind = plan.sense_number(&self.name).map(|number| plan.senses()[usize::from(number)].kind);
        let agents = match self.agent {
            _ if kind == Some(SenseKind::World) => {
                frame.world(&self.name, self.number);
                return;
            }
            Some(agent) => vec![agent],
            None => agents_of(&original.directory(), |it| it.name() == plan.name()),
        };
        for agent in agents {
            frame.row(
                agent,
                kind.map(|_| (&*self.name, self.number)),
                kind.is_none().then_some((&*self.name, self.id)),
            );
        }
    }
}

impl PastTick {
    /// The agents that its frame takes out of the world, and whether it moves any to another plan.
    pub fn moves(&self) -> (Vec<u64>, bool) {
        let Ok(Ok(frame)) = read_frame(&self.request, &[], usize::MAX) else { return Default::default() };
        (
            frame.despawn.iter().chain(&frame.export).flat_map(|agents| agents.iter().copied()).collect(),
            !frame.replan.is_empty(),
        )
    }
}

fn frame_in<'a>(request: &'a [u8], world: &World) -> Result<Frame<'a>, ReplayError> {
    read_frame(request, &[], usize::MAX).ok().and_then(Result::ok).ok_or(ReplayError::NoFrame(world.latest_tick() + 1))
}

fn apply(
    world: &mut World,
    frame: &Frame,
    tick: &PastTick,
    substitute: Option<VersionedPlan>,
) -> Result<(), ReplayError> {
    let find = |name: &str, version| {
        let recorded =
            || tick.plans.iter().find(|(asked, it)| it.plan.name() == name && *asked == version).map(|(_, it)| it);
        substitute.as_ref().filter(|it| it.plan.name() == name).or_else(recorded).cloned()
    };
    let checked =
        world.check(frame, find).map_err(|rejected| ReplayError::Rejected(world.latest_tick() + 1, rejected))?;
    world.apply(frame, checked);
    Ok(())
}
