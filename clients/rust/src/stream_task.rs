//! The task that drives one world's `ResumableStream`: it feeds it events and the time, and carries out its effects.

use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use ergo_client_core::ResumableStream;
use ergo_client_core::stream::{Effect, Event};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

use crate::Error;
use crate::connection::{Connection, Connector};
use crate::error::refusal;
use crate::options::Handler;
use crate::progress::Progress;
use crate::proto::{Decisions, GetPlanRequest, Opened, PlanVersion, RunRequest, RunResponse};

/// `Ok(None)` says that the world has closed.
pub(crate) type News = Result<Option<Decisions>, Error>;

type Later<T> = Pin<Box<dyn Future<Output = T> + Send>>;

pub(crate) struct StreamTask {
    pub connector: Arc<Connector>,
    pub opened: Option<oneshot::Sender<Opened>>,
    pub news: mpsc::UnboundedSender<News>,
    pub progress: Weak<Progress>,
    pub notify: Handler,
    pub on_ready: Option<Arc<dyn Fn() + Send + Sync>>,
    pub traffic: Option<Arc<[AtomicUsize; 2]>>,
}

/// One call of Run.
struct Call {
    connection: Connection,
    requests: Option<mpsc::UnboundedSender<RunRequest>>,
    responses: Responses,
    fetch: Option<Later<Event>>,
}

enum Responses {
    Dialling(Later<Result<Streaming<RunResponse>, tonic::Status>>),
    Streaming(Box<Streaming<RunResponse>>),
}

impl StreamTask {
    pub async fn run(mut self, mut stream: ResumableStream, mut from_game: mpsc::UnboundedReceiver<Event>) {
        let (began, mut call) = (Instant::now(), None);
        let mut timer = pin!(tokio::time::sleep_until(began));
        loop {
            while let Some(effect) = stream.poll(began.elapsed()) {
                let is_over = matches!(effect, Effect::Over(_));
                self.carry_out(effect, &mut call);
                if is_over {
                    return;
                }
            }
            // Each frame moves the deadline on. The timer is left to go off early, which costs less than setting it.
            let deadline = stream.deadline().and_then(|deadline| began.checked_add(deadline));
            if let Some(deadline) = deadline.filter(|deadline| timer.is_elapsed() || *deadline < timer.deadline()) {
                timer.as_mut().reset(deadline);
            }
            let event = tokio::select! {
                biased;
                event = from_game.recv() => match event {
                    Some(event) => event,
                    None => return,
                },
                Some(event) = async { Some(call.as_mut()?.next_event().await) } => event,
                () = &mut timer, if deadline.is_some() => continue,
            };
            if let (Some([_, received]), Event::Response(response)) = (self.traffic.as_deref(), &event) {
                received.fetch_add(response.encoded_len(), Ordering::Relaxed);
            }
            stream.handle(event, began.elapsed());
        }
    }

    fn carry_out(&mut self, effect: Effect, present: &mut Option<Call>) {
        match (effect, present.as_mut()) {
            (Effect::Dial, _) => *present = Some(Call::new(self.connector.connection())),
            // If the call has broken, reading it says why.
            (Effect::Send(request), Some(Call { requests: Some(requests), .. })) => {
                if let Some([sent, _]) = self.traffic.as_deref() {
                    sent.fetch_add(request.encoded_len(), Ordering::Relaxed);
                }
                _ = requests.send(RunRequest { request: Some(request) });
            }
            (Effect::Finish, Some(call)) => call.requests = None,
            (Effect::Fetch(plan), Some(call)) => call.fetch = Some(Box::pin(fetch(call.connection.clone(), plan))),
            (Effect::HangUp, Some(call)) => {
                self.connector.distrust(&call.connection);
                *present = None;
            }
            (Effect::Send(_) | Effect::Finish | Effect::Fetch(_) | Effect::HangUp, _) => {}
            (Effect::Opened(opened), _) => _ = self.opened.take().map(|game| game.send(opened)),
            (Effect::Notice(notice), _) => (self.notify)(&notice),
            (Effect::Answer(answer), _) => self.tell(answer.map(Some).map_err(Error::rejected)),
            (Effect::Over(Ok(())), _) => self.tell(Ok(None)),
            (Effect::Over(Err(failure)), _) => {
                let error = Error::failed(failure, &self.connector.address);
                if let Some(progress) = self.progress.upgrade() {
                    _ = progress.ending.set(error.clone());
                }
                self.tell(Err(error));
            }
        }
    }

    fn tell(&self, news: News) {
        _ = self.news.send(news);
        if let Some(wake) = &self.on_ready {
            wake();
        }
    }
}

impl Call {
    fn new(connection: Connection) -> Call {
        let ((requests, outgoing), mut stub) = (mpsc::unbounded_channel(), connection.clone().stub());
        let dial = async move { Ok(stub.run(UnboundedReceiverStream::new(outgoing)).await?.into_inner()) };
        Call { connection, requests: Some(requests), responses: Responses::Dialling(Box::pin(dial)), fetch: None }
    }

    /// Safe to cancel.
    async fn next_event(&mut self) -> Event {
        if let Some(fetch) = &mut self.fetch {
            let event = fetch.await;
            self.fetch = None;
            return event;
        }
        loop {
            match &mut self.responses {
                Responses::Dialling(dial) => match dial.await {
                    Ok(responses) => self.responses = Responses::Streaming(Box::new(responses)),
                    Err(status) => return Event::Ended(Err(refusal(&status))),
                },
                Responses::Streaming(responses) => {
                    return match responses.message().await {
                        Ok(Some(RunResponse { response: Some(response) })) => Event::Response(response),
                        Ok(Some(_)) => {
                            Event::Ended(Err(refusal(&tonic::Status::unimplemented("a response is of no known kind"))))
                        }
                        Ok(None) => Event::Ended(Ok(())),
                        Err(status) => Event::Ended(Err(refusal(&status))),
                    };
                }
            }
        }
    }
}

async fn fetch(connection: Connection, name: String) -> Event {
    let found =
        connection.stub().get_plan(GetPlanRequest { plan: Some(PlanVersion { name, ..PlanVersion::default() }) }).await;
    Event::Fetched(found.map(|it| it.into_inner().plan.unwrap_or_default()).map_err(|status| refusal(&status)))
}
