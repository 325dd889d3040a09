//! Waiting without the GIL.

use std::time::Duration;

use ergo_client::{Error, blocking};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// Python runs its handlers of signals only when it is asked to.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

fn check_interruptions(py: Python) -> PyResult<()> {
    py.check_signals()?;
    py.import("ergo_client._cancelling")?.call_method0("raise_if_cancelled").map(drop)
}

/// Runs a call on the client's runtime, and drops it if a signal's handler raises or its coroutine is cancelled.
pub fn wait_for<T: Send>(
    py: Python,
    runtime: &blocking::Client,
    call: impl Future<Output = Result<T, Error>> + Send,
) -> PyResult<T> {
    let interruptible = async {
        let mut call = std::pin::pin!(call);
        loop {
            match tokio::time::timeout(SIGNAL_INTERVAL, &mut call).await {
                Ok(outcome) => return PyResult::Ok(outcome),
                Err(_) => Python::try_attach(check_interruptions).transpose()?,
            };
        }
    };
    py.detach(|| runtime.call(|_| interruptible))?.or_raise(py)
}
