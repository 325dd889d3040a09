//! The tick rules as the docs word them, one agent at a time. It shares no code with the engine.

mod agent;
mod drives;
mod happening;
mod migrate;
mod results;
mod search;
mod select;
mod state;
mod steps;
mod tick;
mod values;
mod version;

pub use agent::{Agent, Signal};
pub use happening::Tally;
pub use state::Decision;
pub use version::Version;
