//! One call of Run, between a game and a replica.

use std::collections::VecDeque;
use std::time::Duration;

use ergo_client_core::stream::Event;
use ergo_proto::refusal::Refusal;
use ergo_proto::v1::run_request::Request;

/// In order, each with when it arrives.
pub struct Pipe<T>(VecDeque<(Duration, T)>);

impl<T> Pipe<T> {
    pub fn send(&mut self, arrival: Duration, message: T) {
        self.0.push_back((arrival, message));
    }

    pub fn receive(&mut self, now: Duration) -> Option<T> {
        self.0.front().filter(|(arrival, _)| *arrival <= now)?;
        self.0.pop_front().map(|(_, message)| message)
    }
}

pub struct Link {
    /// The name of one run of a replica.
    pub server: String,
    /// `None` closes the game's side.
    pub requests: Pipe<Option<Request>>,
    pub responses: Pipe<Event>,
    /// Once the replica has read the `Open`.
    pub world: Option<String>,
    /// The world as the replica opened it.
    pub found: Vec<u8>,
    /// When the replica learns that the game has hung up.
    pub abandoned_at: Option<Duration>,
    /// The replica has no more to do with it.
    pub is_ended: bool,
}

impl Link {
    pub fn new(server: String) -> Link {
        let (requests, responses) = (Pipe(VecDeque::new()), Pipe(VecDeque::new()));
        Link { server, requests, responses, world: None, found: Vec::new(), abandoned_at: None, is_ended: false }
    }

    /// The game hears of it at once, and loses the answers that were on their way. The replica hears later.
    pub fn reset(&mut self, now: Duration, noticed_at: Duration) {
        if self.abandoned_at.is_none() {
            self.abandoned_at = Some(noticed_at);
            self.responses.0.clear();
            self.responses.send(now, Event::Ended(Err(Refusal::new(Refusal::UNAVAILABLE, "connection reset"))));
        }
    }
}
