//! Work that takes too long for a thread that serves connections.

use std::cell::Cell;

thread_local!(static STAYS: Cell<bool> = const { Cell::new(false) });

/// Hands this thread's other tasks to another, and does the work.
///
/// The runtime can then shut down before the calling task next waits, and a timer that it sets would panic. So a task that
/// is not waited for when the server stops yields before it sets one.
pub fn run_long<T>(work: impl FnOnce() -> T) -> T {
    if STAYS.get() { work() } else { tokio::task::block_in_place(work) }
}

/// For the threads of a runtime that may be shut down at any moment: from now on, this one hands nothing over.
pub fn keep_long_work_here() {
    STAYS.set(true);
}
