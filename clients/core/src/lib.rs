//! What every ERGO client does, apart from I/O. Games use `ergo-client`; this crate is not a stable interface.
//!
//! It has two halves, which may be on different threads. [`WorldState`] is the game's: it turns calls into frames, and
//! answers into decisions. [`ResumableStream`] is the network's: it gets each frame answered, whatever breaks.
//!
//! Invariants:
//! - What a game sees depends only on its own calls and their order, and never on breaks or on when answers come.
//! - Each frame gets one answer, in order, unless one before it is rejected.
//! - It knows no socket, thread, clock or ambient randomness.

mod agent_table;
mod answers;
mod arguments;
mod array;
mod calls;
mod decided;
mod decision;
mod frame_builder;
mod log;
mod lost_steps;
mod mistake;
mod moves;
mod notice;
mod outgoing;
mod passed;
mod reading;
mod rejection;
mod senses;
pub mod stream;
mod thinning;
mod trouble;
mod world_state;

pub use arguments::{Argument, Arguments, Message};
pub use decision::{Decision, Ticket};
pub use mistake::Mistake;
pub use notice::Notice;
pub use senses::Value;
pub use stream::ResumableStream;
pub use world_state::WorldState;
