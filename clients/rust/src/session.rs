//! A world driven with frames of one's own.

use std::sync::Arc;
use std::time::Duration;

use ergo_client_core::stream::Limits;

use crate::error::within;
use crate::link::Link;
use crate::progress::Progress;
use crate::proto::{Decisions, Frame, Opened};
use crate::stream_task::News;
use crate::{Client, Error, OpenOptions};

/// An open world that takes protocol frames, rows or batches.
///
/// It numbers the frames, pins their plan versions, and reconnects and replays. Problems and newer
/// plans are left in the [`Decisions`] for the caller. After [`Error::Rejected`] no frame is in flight: those behind the
/// rejected one are dropped too.
pub struct Session {
    pub(crate) opened: Opened,
    link: Link,
    limits: Limits,
    pub(crate) frames_in_flight: usize,
    /// Once the game has been given a final error, that instead.
    progress: Result<Arc<Progress>, Error>,
}

// As released. A panic in an in-process tick ends its world, so nothing half done can be seen.
impl std::panic::UnwindSafe for Session {}
impl std::panic::RefUnwindSafe for Session {}

impl Session {
    pub(crate) async fn open(client: &Client, world: &str, options: &OpenOptions) -> Result<Session, Error> {
        let progress = Arc::new(Progress::new());
        let (link, opened) = Link::open(&client.backend, world, options, &progress).await?;
        progress.note_seen(opened.tick);
        client.open_worlds.add(world, &progress);
        Ok(Session { opened, link, limits: options.limits, frames_in_flight: 0, progress: Ok(progress) })
    }

    /// The world as it was found.
    pub fn opened(&self) -> &Opened {
        &self.opened
    }

    /// Whether a frame has been sent and its answer not yet taken.
    pub fn in_flight(&self) -> bool {
        self.frames_in_flight > 0
    }

    /// Sends a frame and waits for the oldest answer, which is its own unless others are in flight.
    pub async fn tick(&mut self, frame: Frame) -> Result<Decisions, Error> {
        self.send(frame)?;
        self.receive().await
    }

    /// Sends a frame without waiting. Fewer than [`OpenOptions::max_in_flight`] may be in flight.
    pub fn send(&mut self, frame: Frame) -> Result<(), Error> {
        let tick = self.progress()?.seen_tick() + self.frames_in_flight as u64 + 1;
        if !self.has_room() {
            return Err(Error::Mistake("a frame is in flight; take its answer first".to_owned()));
        }
        self.send_numbered(Arc::new(Frame { tick, ..frame }));
        Ok(())
    }

    pub(crate) fn has_room(&self) -> bool {
        self.frames_in_flight < self.limits.max_in_flight
    }

    pub(crate) fn send_numbered(&mut self, frame: Arc<Frame>) {
        self.frames_in_flight += 1;
        self.link.send(frame);
    }

    /// Waits for the oldest frame in flight. After [`Error::Timeout`] it is still in flight.
    pub async fn receive(&mut self) -> Result<Decisions, Error> {
        self.progress()?;
        if !self.in_flight() {
            return Err(Error::Mistake("no frame is in flight".to_owned()));
        }
        self.wait(self.limits.deadline).await?.ok_or(Error::Timeout(self.limits.deadline))
    }

    pub(crate) async fn wait(&mut self, longest: Duration) -> Result<Option<Decisions>, Error> {
        match self.poll()? {
            None if self.in_flight() => match tokio::time::timeout(longest, self.link.next()).await {
                Ok(news) => self.take(news),
                Err(_) => Ok(None),
            },
            answer => Ok(answer),
        }
    }

    /// The answer to the oldest frame in flight, if it has come. Never waits.
    pub fn poll(&mut self) -> Result<Option<Decisions>, Error> {
        self.progress()?;
        self.link.poll().map_or(Ok(None), |news| self.take(news))
    }

    /// Waits until every frame sent is durable. Dropping a session instead waits for nothing.
    pub async fn close(mut self) -> Result<(), Error> {
        self.finish(drop).await
    }

    /// As `close`, and hands over the answers that come meanwhile. A rejection is returned once the rest is durable.
    pub(crate) async fn finish(&mut self, mut on_answer: impl FnMut(Decisions)) -> Result<(), Error> {
        self.progress()?;
        self.link.begin_closing();
        within(self.limits.deadline, async {
            let mut outcome = Ok(());
            loop {
                match self.link.next().await {
                    Ok(Some(decisions)) => on_answer(decisions),
                    Ok(None) => return outcome,
                    Err(error) if error.is_final() => return Err(error),
                    Err(rejection) => outcome = Err(rejection),
                }
            }
        })
        .await
    }

    /// Fails once the world is over.
    pub(crate) fn progress(&self) -> Result<&Arc<Progress>, Error> {
        self.progress.as_ref().map_err(Error::clone)
    }

    pub(crate) fn end(&mut self, error: &Error) {
        (self.link, self.frames_in_flight, self.progress) = (Link::Over, 0, Err(error.clone()));
    }

    /// Leaves one that has ended in its place.
    pub(crate) fn hand_over(&mut self) -> Session {
        let progress = Err(Error::Ended("the world's session has been taken".to_owned()));
        let ended =
            Session { opened: Opened::default(), link: Link::Over, limits: self.limits, frames_in_flight: 0, progress };
        std::mem::replace(self, ended)
    }

    pub(crate) fn abandon(&mut self) {
        if self.progress.is_ok() {
            self.end(&Error::Ended("the world has been closed".to_owned()));
        }
    }

    fn take(&mut self, news: News) -> Result<Option<Decisions>, Error> {
        match &news {
            Ok(Some(decisions)) => {
                self.frames_in_flight -= 1;
                self.progress()?.note_seen(decisions.tick);
            }
            Err(error) if error.is_final() => self.end(error),
            Ok(None) | Err(_) => self.frames_in_flight = 0,
        }
        news
    }
}
