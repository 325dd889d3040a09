//! ERGO's nodes for Godot 4, over the Rust client.
//!
//! Invariants:
//! - Godot is called only on its main thread. Whatever waits for a server runs in `worker`, apart from a save.
//! - A script may call back from any signal, so nothing is borrowed while one is emitted.
//! - The nodes work through notifications, which a script that extends them cannot override.

mod action;
mod agent;
mod crowd;
mod export;
mod handle;
mod member;
mod plan_files;
mod roster;
#[path = "../../c/src/sigpipe.rs"]
mod sigpipe;
mod values;
mod worker;
mod world;

use godot::prelude::*;

struct Ergo;

// SAFETY: this is the library's only entry point, and it keeps to the main thread as the `godot` crate requires.
#[gdextension]
unsafe impl ExtensionLibrary for Ergo {}
