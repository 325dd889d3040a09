//! One `Run` call, answered in the caller's own process.

use ergo_proto::v1::{self as proto, run_response::Response};
use prost::Message;

use super::errors::StreamError;
use super::limits::FrameLimits;
use super::reply;
use super::request::{OpenMode, open_mode, read_open};
use super::stream::StreamState;
use crate::engine::{Catalog, World};

/// Answers a stream's requests as a server with default settings would, with no socket or thread.
///
/// Its world is ephemeral: nothing is stored unless the game saves it. The messages are in the `ergo-proto` crate.
///
/// ```
/// use ergo::engine::Catalog;
/// use ergo::plan::Plan;
/// use ergo::protocol::Session;
/// use ergo_proto::v1::{Frame, Open, RunRequest, RunResponse, Spawn, run_request::Request, run_response::Response};
/// use prost::Message;
///
/// let mut catalog = Catalog::new();
/// catalog.add(Plan::parse("name = 'villager'\ndrive = [{ name = 'wander' }]", "villager.toml")?);
/// let bytes = |request| RunRequest { request: Some(request) }.encode_to_vec();
///
/// let mut session = Session::new();
/// session.answer(&bytes(Request::Open(Open::default())), &catalog)?;
/// let spawn = vec![Spawn { plan: "villager".into(), agents: vec![1] }];
/// let reply = session.answer(&bytes(Request::Frame(Frame { spawn, ..Frame::default() })), &catalog)?;
///
/// let Some(Response::Decisions(decisions)) = RunResponse::decode(&reply[..])?.response else { panic!() };
/// assert_eq!(decisions.agents[0].action, "wander");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Session {
    world: Option<World>,
    stream: Option<StreamState>,
}

impl Session {
    /// A session whose `Open` creates its world.
    pub fn new() -> Session {
        Session::default()
    }

    /// A session whose `Open` resumes this world, unless it asks for a fresh one.
    pub fn resuming(world: World) -> Session {
        Session { world: Some(world), stream: None }
    }

    /// Its world, to save or to explain. A new session has none until it is opened.
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// From an encoded `RunRequest` to an encoded `RunResponse`. An error changes nothing.
    pub fn answer(&mut self, request: &[u8], catalog: &Catalog) -> Result<Vec<u8>, StreamError> {
        let response = match (&mut self.world, &mut self.stream) {
            (Some(world), Some(stream)) => stream.answer_from(catalog, world, request, &[])?,
            _ => Response::Opened(self.open(read_open(request)?)?),
        };
        Ok(proto::RunResponse { response: Some(response) }.encode_to_vec())
    }

    fn open(&mut self, open: proto::Open) -> Result<proto::Opened, StreamError> {
        match open_mode(&open)? {
            OpenMode::Fresh => self.world = None,
            OpenMode::Resume if self.world.is_none() => return Err(StreamError::NothingToResume),
            OpenMode::Resume | OpenMode::ResumeOrCreate => {}
        }
        let world = self.world.get_or_insert_with(|| World::new(open.seed, open.tick_rate));
        // There is only ever one copy of the world.
        let opened = proto::Opened { ephemeral: true, epoch: 1, ..reply::opened(world, &open) };
        self.stream = Some(StreamState::new(open, FrameLimits::default()));
        Ok(opened)
    }
}
