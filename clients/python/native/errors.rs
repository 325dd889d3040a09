//! The client's errors, as the exceptions in `_errors.py`.

use ergo_client::Error;
use pyo3::prelude::*;

pub fn exception(py: Python, error: Error) -> PyErr {
    let (kind, number) = match error {
        Error::Mistake(_) => ("mistake", 0),
        Error::Unreachable { .. } => ("unreachable", 0),
        Error::Refused { code, .. } => ("refused", code as u64),
        Error::Timeout(_) => ("timeout", 0),
        Error::Rejected { reason, .. } => ("rejected", reason as u64),
        Error::TakenOver(_) => ("taken over", 0),
        Error::WentBack { tick, .. } => ("went back", tick),
        _ => ("ended", 0),
    };
    let made = py
        .import("ergo_client._errors")
        .and_then(|it| it.call_method1("error_from", (kind, error.to_string(), number)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self, py: Python) -> PyResult<T> {
        self.map_err(|error| exception(py, error))
    }
}

/// An agent's id, for which a number out of range is a mistake like any other.
pub struct Id(pub u64);

impl FromPyObject<'_, '_> for Id {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Id> {
        given.extract().map(Id).map_err(|error: PyErr| {
            if !error.is_instance_of::<pyo3::exceptions::PyOverflowError>(given.py()) {
                return error;
            }
            exception(given.py(), Error::Mistake(format!("an agent's id is from 0 to 2**64 - 1, not {}", &*given)))
        })
    }
}
