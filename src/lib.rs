//! Behaviour selection for game agents: POSH plans with the Extended Ramp Goal model.
//!
//! With `default-features = false` this crate is the engine alone, for a Rust game to embed. The feature
//! `protocol` adds the protocol, still with no tokio or tonic: `protocol` answers the `Run` call from bytes to bytes,
//! and `embedded` stands in for a server behind the `ergo-client` crate.
//!
//! ```
//! use ergo::engine::{Catalog, Frame, World};
//! use ergo::plan::Plan;
//!
//! let text = r#"
//!     name = "villager"
//!     senses = { water = 100 }
//!     drive = [
//!         { name = "drink", priority = 1, when = "water < 20", until = "water > 80" },
//!         { name = "wander", arbiter = "none" },
//!     ]
//! "#;
//! let mut catalog = Catalog::new();
//! catalog.add(Plan::parse(text, "villager.toml")?);
//!
//! let mut world = World::new(7, 30);
//! let mut frame = Frame::new();
//! frame.spawn("villager", &[1, 2]).senses(2, [("water", 5.0)]);
//! let decisions = world.tick(&frame, &catalog)?.agents();
//!
//! assert_eq!(decisions[0].behaviour.action, "wander");
//! assert_eq!(decisions[1].behaviour.action, "drink");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "server")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "protocol")]
pub mod embedded;
pub mod engine;
#[cfg(any(feature = "fuzzing", all(test, feature = "server")))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "server")]
mod hindsight;
#[cfg(feature = "server")]
mod lab;
pub mod plan;
#[cfg(feature = "protocol")]
pub mod protocol;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod store;
