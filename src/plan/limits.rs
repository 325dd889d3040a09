//! How large a plan may be, and what may be a name.

use super::wording::quoted;

/// The language itself sets this limit on scopes within scopes.
pub(crate) const DEEPEST_SCOPE: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct PlanLimits {
    /// Of all its files together, and again of the text that its defines stand for.
    pub bytes: usize,
    /// Those that it uses.
    pub files: usize,
    /// For one agent, in samples, cooldowns and scopes.
    pub state_bytes: usize,
    pub senses: usize,
    pub drives: usize,
    pub behaviours: usize,
    pub nesting: usize,
    pub name_bytes: usize,
}

impl PlanLimits {
    /// The most that a setting may allow. Stored plans load under these, so that lowering a
    /// setting never locks a world out.
    pub const HIGHEST: PlanLimits = PlanLimits {
        bytes: 16 << 20,
        // Gathering them recurses.
        files: 256,
        state_bytes: 1 << 20,
        // Senses, drives and behaviours are numbered in 16 bits.
        senses: 65_535,
        drives: 4_096,
        behaviours: 65_535,
        // The condition parser recurses, and this fits a 2 MiB stack in a debug build.
        nesting: 128,
        name_bytes: 1_024,
    };

    /// The longest file that could hold a plan within the limit: UTF-16 doubles ASCII.
    pub fn file_bytes(&self) -> usize {
        self.bytes * 2 + 2
    }
}

impl Default for PlanLimits {
    fn default() -> Self {
        PlanLimits {
            bytes: 1 << 20,
            files: 64,
            state_bytes: 16 << 10,
            senses: 1_024,
            drives: 256,
            behaviours: 65_535,
            nesting: 64,
            name_bytes: 128,
        }
    }
}

/// Why a text cannot name this `kind` of thing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NameFault {
    #[error("the {kind} name is empty")]
    Empty { kind: &'static str },
    #[error("the {kind} name {} is longer than the limit of {limit} bytes (max_name_bytes)", quoted(name))]
    TooLong { kind: &'static str, name: String, limit: usize },
    #[error("the {kind} name {} holds a control character", quoted(name))]
    ControlCharacter { kind: &'static str, name: String },
}

pub(crate) fn check_name(kind: &'static str, name: &str, limit: usize) -> Result<(), NameFault> {
    if name.is_empty() {
        Err(NameFault::Empty { kind })
    } else if name.len() > limit {
        Err(NameFault::TooLong { kind, name: name.to_owned(), limit })
    } else if name.chars().any(char::is_control) {
        Err(NameFault::ControlCharacter { kind, name: name.to_owned() })
    } else {
        Ok(())
    }
}
