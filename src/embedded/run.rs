//! One call of Run.

use std::sync::Arc;

use ergo_proto::in_process::Run;
use ergo_proto::refusal::Refusal;
use ergo_proto::v1::{Open, Opened, RunResponse, run_response::Response};

use super::errors::CallError;
use super::worlds::{Kept, Place, Shared};
use crate::engine::World;
use crate::plan::{PlanLimits, check_name};
use crate::protocol::{OpenMode, StreamState, open_mode, read_open, reply};

pub(super) struct LeanRun {
    pub shared: Arc<Shared>,
    pub opened: Option<(StreamState, Place)>,
}

impl LeanRun {
    fn open(&mut self, open: Open) -> Result<Opened, CallError> {
        check_name("world", &open.world, PlanLimits::default().name_bytes)?;
        let (mode, mut worlds) = (open_mode(&open)?, self.shared.worlds.lock()?);
        let found = worlds.remove(&open.world).and_then(|place| place.take());
        let kept = match (found, mode) {
            (Some(kept), OpenMode::Resume | OpenMode::ResumeOrCreate) => Kept { connected: true, ..kept },
            (None, OpenMode::Resume) => return Err(CallError::NoWorld(open.world)),
            _ => Kept { world: World::new(open.seed, open.tick_rate), ephemeral: open.ephemeral, connected: true },
        };
        // To its client every world here is ephemeral: keeping frames would gain it nothing.
        let opened = Opened { ephemeral: true, ..reply::opened(&kept.world, &open) };
        let place = Place::new(kept);
        worlds.insert(open.world.clone(), place.clone());
        self.opened = Some((StreamState::new(open, self.shared.limits), place));
        Ok(opened)
    }

    fn respond(&mut self, request: &[u8], lent: &[&[u8]]) -> Result<Response, CallError> {
        let Some((stream, place)) = &mut self.opened else {
            return self.open(read_open(request)?).map(Response::Opened);
        };
        let mut kept = place.0.lock()?;
        let kept = kept.as_mut().ok_or_else(|| CallError::Superseded(stream.open.world.clone()))?;
        Ok(stream.answer_from(&*self.shared.catalog.read()?, &mut kept.world, request, lent)?)
    }
}

impl Run for LeanRun {
    fn answer(&mut self, request: &[u8], lent: &[&[u8]]) -> Result<RunResponse, Refusal> {
        Ok(RunResponse { response: Some(self.respond(request, lent)?) })
    }
}

impl Drop for LeanRun {
    fn drop(&mut self) {
        if let (Some((stream, place)), Ok(mut worlds)) = (&self.opened, self.shared.worlds.lock())
            && let Ok(mut kept) = place.0.lock()
            && let Some(Kept { ephemeral, connected, .. }) = &mut *kept
        {
            *connected = false;
            if *ephemeral {
                worlds.remove(&stream.open.world);
            }
        }
    }
}
