//! What a plan passes to the game besides an action's name: arguments, and messages.

use std::sync::Arc;

/// One entry of a `with`, worked out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Argument {
    /// Its key.
    pub name: Arc<str>,
    /// What it came to.
    pub value: Value,
}

/// What an [`Argument`] holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A boolean is 0 or 1.
    Number(f32),
    /// One of the game's handles, or 0 for none.
    Id(u64),
    /// A quoted constant, or the name of a sense's value.
    Text(Arc<str>),
}

/// What an `emit` sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// The agent that sent it.
    pub agent: u64,
    /// Its name in the plan.
    pub name: Arc<str>,
    /// Its own and those of the scopes around it, sorted by name.
    pub arguments: Vec<Argument>,
}

#[cfg(feature = "server")]
impl Message {
    /// Among a tick's messages, which are in order of agent.
    pub(crate) fn sent_by(all: &[Message], agent: u64) -> &[Message] {
        &all[all.partition_point(|it| it.agent < agent)..all.partition_point(|it| it.agent <= agent)]
    }
}
