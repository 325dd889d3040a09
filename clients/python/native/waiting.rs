//! Waiting without the GIL.

use std::time::Duration;

use ergo_client::{Error, blocking};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// Python runs its handlers of signals only when it is asked to.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs a call on the client's runtime, and drops it if a signal's handler raises.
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
                Err(_) => Python::try_attach(|py| py.check_signals()).transpose()?,
            };
        }
    };
    py.detach(|| runtime.call(|_| interruptible))?.or_raise(py)
}
