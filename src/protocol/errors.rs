//! What ends a stream. A frame that cannot be used does not: it gets a `Rejected` reply.

/// A request after which a stream cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StreamError {
    /// The bytes are not protobuf, or not of the right message.
    #[error("a request is not a valid RunRequest")]
    NotARequest,
    /// Something else came before the `Open`.
    #[error("a stream's first request must be an Open")]
    NotOpened,
    /// The `Open` has a mode from a later release.
    #[error("{0} is no known OpenMode")]
    UnknownMode(i32),
    /// The `Open` asks to resume, and the session was given no world.
    #[error("there is no world to resume")]
    NothingToResume,
}
