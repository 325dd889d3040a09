//! An undisturbed run of one game's frames, to hold its answers and its saves against.

use std::convert::Infallible;

use ergo_proto::v1::{self as proto, Decisions, RunRequest, run_request::Request, run_response::Response};
use prost::Message;

use super::stage::Stage;
use crate::engine::{VersionedPlan, World, seal};
use crate::protocol::{StreamState, inspection, read_frame};

pub struct Witness {
    world: World,
    stream: StreamState,
}

impl Witness {
    pub fn new(found: &[u8]) -> Witness {
        Witness { world: World::load(found).unwrap(), stream: StreamState::default() }
    }

    /// It takes each plan to be the text that the game was told of.
    pub fn check_answer(&mut self, frame: &proto::Frame, answer: &Decisions, stage: &Stage) {
        let find = |name: &str, version| {
            let named = frame.plans.iter().find(|plan| plan.name == name)?;
            Some(VersionedPlan { plan: stage.texts[&named.digest].clone(), version })
        };
        let request = RunRequest { request: Some(Request::Frame(frame.clone())) }.encode_to_vec();
        let frame = read_frame(&request, &[], usize::MAX).unwrap();
        let Ok(expected) = self.stream.answer::<Infallible>(&mut self.world, &frame, find, |_, _| Ok(()));
        let Response::Decisions(expected) = expected else { panic!("an undisturbed run has {expected:?}") };
        let substance = |it: &Decisions| (it.tick, it.batches.clone(), it.agents.clone(), it.problems.clone());
        assert_eq!(substance(answer), substance(&expected), "the game saw another run than an undisturbed one");
    }

    /// A save that claims the witness's tick must hold it. Returns whether it did claim it.
    pub fn check_save(&self, (mut saved, next_tick): (Vec<u8>, u64)) -> bool {
        seal(&mut saved);
        let saved = World::load(&saved).unwrap();
        assert_eq!(saved.latest_tick() + 1, next_tick, "a save claims another tick than it holds");
        let everyone = |world: &World| {
            let mut agents = Vec::from_iter(world.agents_by_plan().flat_map(|(_, agents)| agents));
            agents.sort_unstable();
            Vec::from_iter(agents.into_iter().map(|it| inspection::explanation(it, &world.explain(it).unwrap())))
        };
        let is_of_this_tick = saved.latest_tick() == self.world.latest_tick();
        assert!(!is_of_this_tick || everyone(&saved) == everyone(&self.world), "a save is of another run");
        is_of_this_tick
    }
}
