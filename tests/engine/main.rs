//! The library, through its public interface.

mod batches;
mod diagnostics;
mod lap;
mod model;
mod property;
mod random_plan;
mod saved;
