//! What can go wrong.

use std::time::Duration;

use ergo_client_core::Mistake;
use ergo_client_core::stream::Failure;
use ergo_proto::refusal::Refusal;
use tonic::Code;

use crate::proto::{RejectReason, Rejected};

/// A call that failed. Unless [`Error::is_final`] says so, the world can go on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call names an agent, sense, value, drive or plan that there is not, or a file that cannot be read.
    /// Nothing was sent.
    #[error("{0}")]
    Mistake(String),
    /// The server cannot be reached.
    #[error("cannot reach the server at {address}: {cause}")]
    Unreachable {
        /// Where it was sought.
        address: String,
        /// What the network said.
        cause: String,
    },
    /// The server refused a call.
    #[error("{message}")]
    Refused {
        /// The gRPC status.
        code: Code,
        /// The server's reason.
        message: String,
    },
    /// No answer came by the deadline. A frame is still in flight, and agents keep their behaviour.
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    /// The server could not use a frame, and applied none of it.
    #[error("the frame was rejected: {message}")]
    Rejected {
        /// Why.
        reason: RejectReason,
        /// The same, for a person.
        message: String,
    },
    /// Another client opened the world, or it was deleted or replaced. Final.
    #[error("{0}")]
    TakenOver(String),
    /// The server lost ticks that the client's log no longer holds. Final.
    #[error("the world went back to tick {tick}, and the frames from there to tick {answered} were not kept")]
    WentBack {
        /// Where the world is now.
        tick: u64,
        /// The last tick that this client saw.
        answered: u64,
    },
    /// The stream ended for a reason that reconnecting cannot mend. Final.
    #[error("{0}")]
    Ended(String),
}

impl Error {
    /// Whether the world or session that gave it is over.
    pub fn is_final(&self) -> bool {
        matches!(self, Error::TakenOver(_) | Error::WentBack { .. } | Error::Ended(_))
    }

    pub(crate) fn rejected(rejected: Rejected) -> Error {
        Error::Rejected { reason: rejected.reason(), message: rejected.message }
    }

    pub(crate) fn refused(Refusal { code, message }: Refusal) -> Error {
        Error::Refused { code: code.into(), message }
    }

    pub(crate) fn mistake(mistake: Mistake) -> Error {
        Error::Mistake(mistake.0)
    }

    pub(crate) fn failed(failure: Failure, address: &str) -> Error {
        match failure {
            Failure::Unreachable(cause) => Error::Unreachable { address: address.to_owned(), cause },
            Failure::NotOpened(refusal) => Error::refused(refusal),
            Failure::Ended(Refusal { code: Refusal::ABORTED, message }) => Error::TakenOver(message),
            Failure::Ended(refusal) => Error::Ended(refusal.message),
            Failure::WentBack { tick, answered } => Error::WentBack { tick, answered },
        }
    }
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Error {
        Error::refused(refusal(&status))
    }
}

pub(crate) fn refusal(status: &tonic::Status) -> Refusal {
    match status.code() {
        code if !is_from_transport(status) => Refusal::new(code.into(), status.message()),
        // Which of these a broken connection gives depends on the moment that it broke.
        Code::Unknown | Code::Cancelled => Refusal::new(Refusal::UNAVAILABLE, root_cause(status)),
        code => Refusal::new(code.into(), root_cause(status)),
    }
}

/// The connection failed, so no server chose this status.
pub(crate) fn is_from_transport(status: &tonic::Status) -> bool {
    std::error::Error::source(status).is_some()
}

/// A deadline for any call.
pub(crate) async fn within<T>(deadline: Duration, call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    tokio::time::timeout(deadline, call).await.unwrap_or(Err(Error::Timeout(deadline)))
}

/// Transport errors wrap the one useful sentence in several layers that say nothing.
pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
