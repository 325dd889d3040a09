//! What can go wrong.

use std::time::Duration;

use tonic::Code;

use crate::proto::RejectReason;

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
    /// No answer came by the deadline. The frame is still in flight, and agents keep their behaviour.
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
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Error {
        let message = if std::error::Error::source(&status).is_some() {
            root_cause(&status)
        } else {
            status.message().to_owned()
        };
        Error::Refused { code: status.code(), message }
    }
}

/// Transport errors wrap the one useful sentence in several layers that say nothing.
pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// The error for a name that is not among `known`, with the nearest that is.
pub(crate) fn unknown<'a>(owner: &str, kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let nearest = known.map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
    let hint = nearest.filter(|(distance, _)| *distance <= name.len().div_ceil(3));
    let hint = hint.map_or_else(String::new, |(_, nearest)| format!("; did you mean {nearest:?}?"));
    Error::Mistake(format!("{owner} has no {kind} {name:?}{hint}"))
}
