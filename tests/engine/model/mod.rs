//! The tick rules as the docs word them, one agent at a time. It shares no code with the engine.

mod agent;
mod arguments;
mod drives;
mod happening;
mod keep;
mod migrate;
mod pause;
mod results;
mod run;
mod search;
mod select;
mod state;
mod steps;
mod tick;
mod tickets;
mod travel;
mod values;
mod version;
mod world;

pub use agent::{Agent, Signal};
pub use arguments::{Arguments, Message, Value};
pub use happening::Tally;
pub use state::Decision;
pub use version::Version;
pub use world::World;
