//! A world driven with frames of one's own. A task in the background does the talking.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::proto::{Decisions, Frame, Opened};
use crate::resumable_stream::ResumableStream;
use crate::{Client, Error, OpenOptions};

/// An open world that takes protocol frames, rows or batches, one at a time.
///
/// It numbers the frames, pins their plan versions, and reconnects and replays. Problems and newer
/// plans are left in the [`Decisions`] for the caller.
pub struct Session {
    opened: Opened,
    commands: mpsc::UnboundedSender<Command>,
    answers: mpsc::UnboundedReceiver<Answer>,
    task: JoinHandle<()>,
    deadline: Duration,
    in_flight: bool,
    ended: Option<Error>,
    /// What the last error left unapplied.
    pub(crate) rejected: Frame,
}

enum Command {
    Exchange(Frame),
    Close(oneshot::Sender<Result<(), Error>>),
}

type Answer = Result<Decisions, (Error, Box<Frame>)>;

impl Session {
    pub(crate) async fn open(client: &Client, world: &str, options: &OpenOptions) -> Result<Session, Error> {
        let mut stream = ResumableStream::new(client, world, options);
        let Ok(opened) = tokio::time::timeout(options.deadline, stream.open_world()).await else {
            let cause = stream.last_trouble().unwrap_or("no answer").to_owned();
            return Err(Error::Unreachable { address: client.connector.address.clone(), cause });
        };
        let (commands, inbox) = mpsc::unbounded_channel();
        let (answering, answers) = mpsc::unbounded_channel();
        Ok(Session {
            opened: opened?,
            commands,
            answers,
            task: tokio::spawn(talk(stream, inbox, answering)),
            deadline: options.deadline,
            in_flight: false,
            ended: None,
            rejected: Frame::default(),
        })
    }

    /// The world as it was found.
    pub fn opened(&self) -> &Opened {
        &self.opened
    }

    pub(crate) fn opened_mut(&mut self) -> &mut Opened {
        &mut self.opened
    }

    /// Whether a frame has been sent and its answer not yet taken.
    pub fn in_flight(&self) -> bool {
        self.in_flight
    }

    /// Sends a frame and waits for its answer.
    pub async fn tick(&mut self, frame: Frame) -> Result<Decisions, Error> {
        self.send(frame)?;
        self.receive().await
    }

    /// Sends a frame without waiting. None may be in flight.
    pub fn send(&mut self, frame: Frame) -> Result<(), Error> {
        self.check_open()?;
        if std::mem::replace(&mut self.in_flight, true) {
            return Err(Error::Mistake("a frame is in flight; take its answer first".to_owned()));
        }
        // A task that has ended has left its reason among the answers.
        _ = self.commands.send(Command::Exchange(frame));
        Ok(())
    }

    /// Waits for the frame in flight. After [`Error::Timeout`] it is still in flight.
    pub async fn receive(&mut self) -> Result<Decisions, Error> {
        self.check_open()?;
        if !self.in_flight {
            return Err(Error::Mistake("no frame is in flight".to_owned()));
        }
        let answer = tokio::time::timeout(self.deadline, self.answers.recv())
            .await
            .map_err(|_| Error::Timeout(self.deadline))?;
        self.take(answer)
    }

    /// The answer to the frame in flight, if it has come. Never waits.
    pub fn poll(&mut self) -> Result<Option<Decisions>, Error> {
        self.check_open()?;
        match self.answers.try_recv() {
            Err(mpsc::error::TryRecvError::Empty) => Ok(None),
            answer => self.take(answer.ok()).map(Some),
        }
    }

    /// Waits until every frame sent is durable. Dropping a session instead waits for nothing.
    pub async fn close(mut self) -> Result<(), Error> {
        self.check_open()?;
        let (reply, closed) = oneshot::channel();
        _ = self.commands.send(Command::Close(reply));
        let closed = tokio::time::timeout(self.deadline, closed).await.map_err(|_| Error::Timeout(self.deadline))?;
        while let Ok(answer) = self.answers.try_recv() {
            self.take(Some(answer))?;
        }
        closed.unwrap_or_else(|_| Err(task_gone()))
    }

    pub(crate) fn check_open(&self) -> Result<(), Error> {
        self.ended.clone().map_or(Ok(()), Err)
    }

    fn take(&mut self, answer: Option<Answer>) -> Result<Decisions, Error> {
        self.in_flight = false;
        answer.unwrap_or_else(|| Err((task_gone(), Box::default()))).map_err(|(error, frame)| {
            self.ended = error.is_final().then(|| error.clone());
            self.rejected = *frame;
            error
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn task_gone() -> Error {
    Error::Ended("the runtime that ran this world's stream has shut down".to_owned())
}

async fn talk(
    mut stream: ResumableStream,
    mut commands: mpsc::UnboundedReceiver<Command>,
    answers: mpsc::UnboundedSender<Answer>,
) {
    loop {
        let answer = tokio::select! {
            biased;
            command = commands.recv() => match command {
                Some(Command::Exchange(mut frame)) => {
                    stream.exchange(&mut frame).await.map_err(|error| (error, Box::new(frame)))
                }
                Some(Command::Close(reply)) => return reply.send(stream.close().await).unwrap_or_default(),
                None => return,
            },
            error = stream.keep_alive() => Err((error, Box::default())),
        };
        let is_final = answer.as_ref().is_err_and(|(error, _)| error.is_final());
        if answers.send(answer).is_err() || is_final {
            return;
        }
    }
}
