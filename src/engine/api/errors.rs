//! Why a frame or a saved world was refused.

/// A frame that could not be used. Nothing of it was applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Rejected {
    /// Why.
    pub reason: RejectReason,
    /// The same, for a person.
    pub message: String,
}

impl Rejected {
    pub(crate) fn new(reason: RejectReason, message: String) -> Rejected {
        Rejected { reason, message }
    }
}

/// Why a frame could not be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RejectReason {
    /// It is for neither the next tick nor the latest.
    WrongTick,
    /// It names a plan or a version that there is not.
    NoSuchPlan,
    /// An array has the wrong length, or a plan has two batches, or `same_agents` has no earlier batch.
    Malformed,
    /// It is past one of a server's limits. A world used as a library has none.
    OverLimit,
}

/// Why bytes could not be loaded as a world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// They do not begin as a saved world does.
    #[error("this is not a saved world")]
    NotAWorld,
    /// A later release wrote them, in this format.
    #[error("it was saved in format {0} by a later release; this one reads formats 1 and 2")]
    NewerFormat(u32),
    /// They were cut short or changed.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// The world would take more memory than a server has room for.
    #[error("it is too large")]
    TooLarge,
}
