//! redb panics on most kinds of damage to its file.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });

/// From now on the process prints nothing for a panic that `survive` catches, since an error will say what is wrong.
pub fn quieten() {
    static QUIETENED: Once = Once::new();
    QUIETENED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match IS_EXPECTED.get() {
            true => tracing::debug!(%panic, "a part of the store's file cannot be read"),
            false => print(panic),
        }));
    });
}

/// `None` if it panicked.
pub fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    let was_expected = IS_EXPECTED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_EXPECTED.set(was_expected);
    outcome.ok()
}
