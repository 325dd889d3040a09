//! Request bytes in, reply bytes out: the `Run` call of `arbiter.proto`, with no transport.
//!
//! The server runs its streams through this code, and a game can run it in-process with a [`Session`].
//!
//! Invariants:
//! - Each request gets exactly one reply, or else ends its stream with a [`StreamError`].
//! - A frame is held against every limit before any of it is applied.
//! - It knows no tokio, tonic, clock, file or ambient randomness.

mod buffer;
mod errors;
mod fields;
pub(crate) mod inspection;
mod limits;
mod packing;
#[cfg(feature = "server")]
pub(crate) mod recording;
pub(crate) mod reply;
mod request;
mod row_shape;
mod rows;
mod session;
mod stream;

pub use errors::StreamError;
pub use session::Session;
#[cfg(feature = "server")]
pub(crate) use {buffer::ReusedBuffer, limits::MAX_IN_FLIGHT, request::read_frame, rows::whole_reply, stream::Refusal};
pub(crate) use {
    limits::FrameLimits,
    request::{OpenMode, open_mode, read_open},
    stream::StreamState,
};
