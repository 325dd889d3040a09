//! Where a session's frames go: to a task that talks to a server, or straight to ERGO in this process.

use std::collections::VecDeque;
use std::sync::Arc;

use ergo_client_core::ResumableStream;
use ergo_client_core::stream::{Event, Failure, out_of_turn};
use ergo_proto::in_process::{Run, Service, floats_in};
use prost::Message;
use tokio::sync::{mpsc, oneshot};

use crate::client::Backend;
use crate::progress::Progress;
use crate::proto::run_request::Request;
use crate::proto::run_response::Response;
use crate::proto::{Frame, Open, Opened, RunRequest};
use crate::stream_task::{News, StreamTask};
use crate::{Error, OpenOptions};

pub(crate) enum Link {
    /// The task ends when this is dropped.
    Remote {
        events: mpsc::UnboundedSender<Event>,
        news: mpsc::UnboundedReceiver<News>,
    },
    InProcess {
        run: Box<dyn Run>,
        request: Vec<u8>,
        news: VecDeque<News>,
    },
    Over,
}

impl Link {
    pub async fn open(
        backend: &Backend,
        world: &str,
        options: &OpenOptions,
        progress: &Arc<Progress>,
    ) -> Result<(Link, Opened), Error> {
        let open = Open { world: world.to_owned(), lease: progress.lease, ..options.open.clone() };
        let connector = match backend {
            Backend::InProcess(service) => return Link::open_in_process(&**service, open),
            Backend::Remote(connector) => connector.clone(),
        };
        let ((events, from_game), (to_game, news)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let (tell_opened, opened) = oneshot::channel();
        let task = StreamTask {
            connector,
            opened: Some(tell_opened),
            news: to_game,
            progress: Arc::downgrade(progress),
            notify: options.handler(world),
            on_ready: options.on_ready.clone(),
            traffic: options.traffic.clone(),
        };
        tokio::spawn(task.run(ResumableStream::new(open, options.limits), from_game));
        let mut link = Link::Remote { events, news };
        match opened.await {
            Ok(opened) => Ok((link, opened)),
            Err(_) => Err(link.next().await.err().unwrap_or_else(task_gone)),
        }
    }

    fn open_in_process(service: &dyn Service, open: Open) -> Result<(Link, Opened), Error> {
        let mut run = service.run().map_err(Error::refused)?;
        let request =
            RunRequest { request: Some(Request::Open(Open { sparse_decisions: false, ..open })) }.encode_to_vec();
        match run.answer(&request, &[]).map_err(Error::refused)?.response {
            Some(Response::Opened(opened)) => Ok((Link::InProcess { run, request, news: VecDeque::new() }, opened)),
            _ => Err(Error::failed(out_of_turn(), "")),
        }
    }

    pub fn send(&mut self, frame: Arc<Frame>) {
        match self {
            // A task that has ended has left its reason among the news.
            Link::Remote { events, .. } => _ = events.send(Event::Frame(frame)),
            // Frames behind a rejected one get no answer, as with a server.
            Link::InProcess { news, .. } if matches!(news.back(), Some(Err(_))) => {}
            Link::InProcess { run, request, news } => {
                request.clear();
                let mut frame = Arc::unwrap_or_clone(frame);
                let floats = Vec::from_iter(floats_in(&mut frame).map(std::mem::take));
                Request::Frame(frame).encode(request);
                let lent = Vec::from_iter(floats.iter().map(|floats| &floats[..]));
                news.push_back(match run.answer(request, &lent).map(|reply| reply.response) {
                    Ok(Some(Response::Decisions(decisions))) => Ok(Some(decisions)),
                    Ok(Some(Response::Rejected(rejected))) => Err(Error::rejected(rejected)),
                    Ok(_) => Err(Error::failed(out_of_turn(), "")),
                    Err(refusal) => Err(Error::failed(Failure::Ended(refusal), "")),
                });
            }
            Link::Over => {}
        }
    }

    pub fn begin_closing(&mut self) {
        match self {
            Link::Remote { events, .. } => _ = events.send(Event::Close),
            Link::InProcess { news, .. } => news.push_back(Ok(None)),
            Link::Over => {}
        }
    }

    /// Never waits.
    pub fn poll(&mut self) -> Option<News> {
        match self {
            Link::Remote { news, .. } => match news.try_recv() {
                Err(mpsc::error::TryRecvError::Empty) => None,
                taken => Some(taken.unwrap_or_else(|_| Err(task_gone()))),
            },
            Link::InProcess { news, .. } => news.pop_front(),
            Link::Over => None,
        }
    }

    /// Only when news is due. Safe to cancel.
    pub async fn next(&mut self) -> News {
        match self {
            Link::Remote { news, .. } => news.recv().await,
            Link::InProcess { news, .. } => news.pop_front(),
            Link::Over => None,
        }
        .unwrap_or_else(|| Err(task_gone()))
    }
}

fn task_gone() -> Error {
    Error::Ended("the runtime that ran this world's stream has shut down".to_owned())
}
