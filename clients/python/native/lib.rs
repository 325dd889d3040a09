//! `ergo_client._native`: the Rust client, for the Python beside it to wrap. `_native.pyi` gives its types.
//!
//! Invariants:
//! - No call waits, or ticks a world, while it holds the GIL; and Ctrl-C or cancelling ends any wait.
//! - No handler of notices runs here, so none can find its world locked.

mod client;
mod errors;
mod records;
mod waiting;
mod world;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{client::Client, world::World};
}
