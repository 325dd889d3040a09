//! The store in one redb file, or in memory.
//!
//! Invariants:
//! - The file comes into being whole, so an empty one is damage and never a new store.
//! - A damaged file is never written to again, nor removed. What can be read of it goes into a new one.

mod database;
mod panics;
mod queries;
mod salvage;
