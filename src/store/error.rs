//! Why a call to the store failed.

use crate::plan::quoted;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("the store is not working: {0}")]
    Down(String),
    #[error("{0}")]
    Damaged(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Exists(String),
    #[error("{0}")]
    InUse(String),
    #[error("{0}")]
    Full(String),
    #[error("the world {0} is ephemeral, and is in another replica's memory; try again")]
    Elsewhere(String),
    /// The lease is not the world's current one.
    #[error("{0}")]
    Superseded(String),
}

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

impl StoreError {
    pub fn no_world(name: &str) -> StoreError {
        StoreError::NotFound(format!("there is no world {}", quoted(name)))
    }

    pub fn world_exists(name: &str) -> StoreError {
        StoreError::Exists(format!("there is already a world {}; ask for it to be replaced", quoted(name)))
    }

    pub fn superseded(name: &str) -> StoreError {
        StoreError::Superseded(format!(
            "the world {} was taken over by another client, or deleted or replaced",
            quoted(name)
        ))
    }

    pub(super) fn later_format(found: u64, known: u64) -> StoreError {
        StoreError::Damaged(format!("a later release wrote it in format {found}; this one reads format {known}"))
    }

    pub fn plan_in_use(plan: &str, world: &str) -> StoreError {
        StoreError::InUse(format!("the world {} uses the plan {}", quoted(world), quoted(plan)))
    }
}
