//! A client for the ERGO behaviour selection service. It reconnects and replays by itself, so a
//! server's restart costs a game a pause and nothing else.
//!
//! ```no_run
//! use ergo_client::{Client, OpenOptions, SignalKind};
//!
//! # async fn play() -> Result<(), ergo_client::Error> {
//! let client = Client::connect("127.0.0.1:50051").await?;
//! let mut world = client.open("warehouse", OpenOptions::new().plan("guard")).await?;
//! world.spawn("guard", [1, 2])?;
//! world.set(1, "sees_fire", true)?;
//! world.tick().await?;
//! for decision in world.started() {
//!     println!("{} begins to {}", decision.agent, decision.action);
//! }
//! world.signal(1, SignalKind::GoalReached)?;
//! world.tick().await?;
//! world.close().await
//! # }
//! ```
//!
//! A game with no async runtime uses [`blocking`]. One that builds its own frames uses [`Session`].

pub mod blocking;
mod client;
mod connection;
mod error;
mod link;
mod opening;
mod options;
mod plan_files;
mod progress;
mod saving;
mod session;
mod stream_task;
mod world;

pub use client::Client;
pub use connection::ConnectOptions;
#[doc(inline)]
pub use ergo_client_core::{Argument, Arguments, Decision, Message, Notice, Ticket, Value};
#[doc(inline)]
pub use ergo_proto::v1 as proto;
pub use error::Error;
pub use options::OpenOptions;
#[doc(hidden)]
pub use plan_files::read_plan_files;
pub use proto::{SignalKind, Status};
pub use session::Session;
pub use world::World;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeCompiles;
