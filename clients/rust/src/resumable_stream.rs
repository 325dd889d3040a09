//! One world's stream, mended whenever it breaks.

use std::time::Duration;

use foldhash::HashSet;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Streaming};

use crate::log::Log;
use crate::options::Handler;
use crate::proto::run_request::Request;
use crate::proto::run_response::Response;
use crate::proto::{Decisions, Frame, Open, OpenMode, Opened, PlanVersion, RejectReason, RunRequest, RunResponse};
use crate::{Client, Error, Notice, OpenOptions};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// INTERNAL may be a proxy's reset or a fault in the server. The second would come back on every replay.
const INTERNAL_ERRORS_IN_A_ROW: u32 = 5;

pub(crate) struct ResumableStream {
    client: Client,
    open: Open,
    stream: Option<Stream>,
    answered: u64,
    /// A frame after `answered` has been sent, so the world may be one tick further.
    in_doubt: bool,
    /// `None` for an ephemeral world, which a crash ends anyway.
    log: Option<Log>,
    plans_in_use: HashSet<String>,
    patience: Duration,
    notify: Handler,
    trouble: Trouble,
}

#[derive(Default)]
struct Trouble {
    attempts: u32,
    internal_errors: u32,
    cause: Option<String>,
}

struct Stream {
    requests: Option<mpsc::UnboundedSender<RunRequest>>,
    responses: Streaming<RunResponse>,
    patience: Duration,
}

impl Stream {
    fn send(&self, request: Request) {
        // If the stream has broken, reading it says why.
        if let Some(requests) = &self.requests {
            _ = requests.send(RunRequest { request: Some(request) });
        }
    }

    async fn receive(&mut self) -> Result<Response, Error> {
        let response = within(self.patience, self.responses.message()).await?;
        response.and_then(|it| it.response).ok_or_else(|| broken("the server ended the stream"))
    }
}

async fn within<T, E: Into<Error>>(patience: Duration, call: impl Future<Output = Result<T, E>>) -> Result<T, Error> {
    match tokio::time::timeout(patience, call).await {
        Ok(result) => result.map_err(Into::into),
        Err(_) => Err(broken(&format!("the server has not answered for {patience:?}"))),
    }
}

fn broken(message: &str) -> Error {
    Error::Refused { code: Code::Unavailable, message: message.to_owned() }
}

fn out_of_turn() -> Error {
    Error::Ended("the server answered out of turn".to_owned())
}

impl ResumableStream {
    pub fn new(client: &Client, world: &str, options: &OpenOptions) -> ResumableStream {
        // The generator's seed comes from the clock and the thread, which two processes can share.
        let lease = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), fastrand::u64(..)).max(1);
        ResumableStream {
            client: client.clone(),
            open: Open { world: world.to_owned(), lease, ..options.open.clone() },
            stream: None,
            answered: 0,
            in_doubt: false,
            log: Some(Log::new(options.log_bytes)),
            plans_in_use: HashSet::default(),
            patience: options.patience,
            notify: options.handler(world),
            trouble: Trouble::default(),
        }
    }

    pub fn last_trouble(&self) -> Option<&str> {
        self.trouble.cause.as_deref()
    }

    /// Tries again under the same lease for as long as that could help.
    pub async fn open_world(&mut self) -> Result<Opened, Error> {
        let (stream, opened) = loop {
            match self.dial().await {
                Ok(done) => break done,
                Err(error @ Error::Refused { code: Code::ResourceExhausted, .. }) if self.trouble.attempts >= 3 => {
                    return Err(error);
                }
                Err(error) if self.could_pass(&error) => self.pause(&error).await,
                Err(error) => return Err(error),
            }
        };
        self.stream = Some(stream);
        self.trouble = Trouble::default();
        self.answered = opened.tick;
        self.log.take_if(|_| opened.ephemeral);
        self.plans_in_use = opened.populations.iter().filter_map(|it| Some(it.plan.as_ref()?.name.clone())).collect();
        self.open.set_mode(OpenMode::Resume);
        self.open.list_agents = false;
        Ok(opened)
    }

    async fn dial(&self) -> Result<(Stream, Opened), Error> {
        let (requests, outgoing) = mpsc::unbounded_channel();
        _ = requests.send(RunRequest { request: Some(Request::Open(self.open.clone())) });
        let responses =
            within(self.patience, self.client.stub().run(UnboundedReceiverStream::new(outgoing))).await?.into_inner();
        let mut stream = Stream { requests: Some(requests), responses, patience: self.patience };
        match stream.receive().await? {
            Response::Opened(opened) => Ok((stream, opened)),
            _ => Err(out_of_turn()),
        }
    }

    /// The stream, opened again if it broke, with the world brought back to the last tick answered.
    async fn mended(&mut self) -> Result<&mut Stream, Error> {
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => {
                let (mut stream, opened) = self.dial().await?;
                self.replay(&mut stream, opened.tick).await?;
                stream
            }
        };
        Ok(self.stream.insert(stream))
    }

    async fn replay(&self, stream: &mut Stream, tick: u64) -> Result<(), Error> {
        if tick > self.answered + u64::from(self.in_doubt) {
            return Err(Error::TakenOver(format!("the world is at tick {tick}, which this client never sent")));
        }
        if tick < self.answered {
            let frames = self
                .log
                .as_ref()
                .and_then(|log| log.after(tick))
                .ok_or(Error::WentBack { tick, answered: self.answered })?;
            frames.for_each(|frame| stream.send(Request::Frame(frame.clone())));
        }
        for _ in tick..self.answered {
            match stream.receive().await? {
                Response::Decisions(_) => {}
                Response::Rejected(rejected) => {
                    return Err(Error::Ended(format!("a replayed frame was rejected: {}", rejected.message)));
                }
                Response::Opened(_) => return Err(out_of_turn()),
            }
        }
        Ok(())
    }

    /// Leaves `frame` as it was sent, unless it was applied.
    pub async fn exchange(&mut self, frame: &mut Frame) -> Result<Decisions, Error> {
        frame.tick = self.answered + 1;
        let response = loop {
            match self.try_exchange(frame).await {
                Err(error @ Error::Rejected { .. }) => return Err(error),
                Err(error) => self.recover(error).await?,
                Ok(response) => break response,
            }
        };
        self.in_doubt = false;
        self.note_progress();
        match response {
            Response::Decisions(decisions) => {
                self.answered = frame.tick;
                self.plans_in_use.extend(frame.plans.iter().map(|plan| plan.name.clone()));
                if self.log.as_mut().is_some_and(|log| log.keep(std::mem::take(frame), decisions.durable_tick)) {
                    (self.notify)(&Notice::LogFull);
                }
                Ok(decisions)
            }
            Response::Rejected(rejected) => {
                Err(Error::Rejected { reason: rejected.reason(), message: rejected.message })
            }
            Response::Opened(_) => Err(out_of_turn()),
        }
    }

    async fn try_exchange(&mut self, frame: &mut Frame) -> Result<Response, Error> {
        self.pin_plans(frame).await?;
        self.mended().await?.send(Request::Frame(frame.clone()));
        self.in_doubt = true;
        self.mended().await?.receive().await
    }

    /// Names exact versions, since "the latest" could mean another when the frame is sent again.
    async fn pin_plans(&self, frame: &mut Frame) -> Result<(), Error> {
        for name in frame.spawn.iter().map(|spawn| &spawn.plan).chain(frame.batches.iter().map(|batch| &batch.plan)) {
            if !self.plans_in_use.contains(name) && !frame.plans.iter().any(|plan| plan.name == *name) {
                frame.plans.push(PlanVersion { name: name.clone(), version: 0 });
            }
        }
        for plan in frame.plans.iter_mut().filter(|plan| plan.version == 0) {
            plan.version = match within(self.patience, self.client.get_plan(&plan.name, 0)).await {
                Err(Error::Refused { code: Code::NotFound, message }) => {
                    return Err(Error::Rejected { reason: RejectReason::NoSuchPlan, message });
                }
                found => found?.plan.unwrap_or_default().version,
            };
        }
        Ok(())
    }

    /// Keeps the stream open between frames, and returns only a final error. Safe to cancel.
    pub async fn keep_alive(&mut self) -> Error {
        loop {
            let error = match self.mended().await.err() {
                Some(error) => error,
                None => {
                    self.note_progress();
                    self.wait_for_break().await
                }
            };
            if let Err(error) = self.recover(error).await {
                return error;
            }
        }
    }

    async fn wait_for_break(&mut self) -> Error {
        let Some(stream) = &mut self.stream else { return broken("there is no stream") };
        match stream.responses.message().await {
            Ok(Some(_)) => out_of_turn(),
            Ok(None) => broken("the server ended the stream"),
            Err(status) => status.into(),
        }
    }

    /// Returns once the last tick is durable.
    pub async fn close(&mut self) -> Result<(), Error> {
        loop {
            let ending = async {
                let stream = self.mended().await?;
                stream.requests = None;
                within(stream.patience, stream.responses.message()).await
            };
            match ending.await {
                Ok(None) => return Ok(()),
                Ok(Some(_)) => return Err(out_of_turn()),
                Err(error) => self.recover(error).await?,
            }
        }
    }

    fn note_progress(&mut self) {
        if std::mem::take(&mut self.trouble).cause.is_some() {
            (self.notify)(&Notice::Reconnected);
        }
    }

    /// Waits to try again, or gives the final error.
    async fn recover(&mut self, error: Error) -> Result<(), Error> {
        self.stream = None;
        if !self.could_pass(&error) {
            return Err(match error {
                Error::Refused { code: Code::Aborted, message } => Error::TakenOver(message),
                Error::Refused { message, .. } => Error::Ended(message),
                other => other,
            });
        }
        if self.trouble.cause.is_none() {
            (self.notify)(&Notice::Disconnected(error.to_string()));
        }
        self.pause(&error).await;
        Ok(())
    }

    fn could_pass(&self, error: &Error) -> bool {
        match error {
            Error::Refused { code: Code::Internal, .. } => self.trouble.internal_errors < INTERNAL_ERRORS_IN_A_ROW,
            Error::Refused { code, .. } => {
                matches!(
                    code,
                    Code::Unavailable
                        | Code::Unknown
                        | Code::Cancelled
                        | Code::DeadlineExceeded
                        | Code::ResourceExhausted
                )
            }
            _ => false,
        }
    }

    async fn pause(&mut self, error: &Error) {
        let is_internal = matches!(error, Error::Refused { code: Code::Internal, .. });
        self.trouble.internal_errors = if is_internal { self.trouble.internal_errors + 1 } else { 0 };
        self.trouble.cause = Some(error.to_string());
        self.trouble.attempts += 1;
        // The old connection may be the trouble, and a new one lets a balancer pick another replica.
        self.client = self.client.reconnected();
        if self.trouble.attempts > 1 {
            let longest = FIRST_PAUSE.saturating_mul(1 << (self.trouble.attempts - 2).min(16)).min(LONGEST_PAUSE);
            tokio::time::sleep(longest.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        }
    }
}
