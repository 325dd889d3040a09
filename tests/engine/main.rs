//! The library, through its public interface.

mod arguments;
mod batches;
mod diagnostics;
mod golden;
mod golden_moves;
mod language;
mod lap;
mod model;
mod property;
mod random_plan;
mod reloading;
mod reuse;
mod saved;
mod slips;
mod surprises;
