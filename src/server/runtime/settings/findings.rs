//! What was wrong with the settings, and with the files that they name.

use std::error::Error;

/// Only faults stop the server.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub faults: Vec<Box<dyn Error + Send + Sync>>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn fault(&mut self, fault: impl Into<Box<dyn Error + Send + Sync>>) {
        self.faults.push(fault.into());
    }

    /// Notes a fault and carries on, so that the checks after this one run too.
    pub fn passed<T>(&mut self, outcome: Result<T, impl Into<Box<dyn Error + Send + Sync>>>) -> Option<T> {
        outcome.map_err(|fault| self.fault(fault)).ok()
    }

    pub fn list_faults(&self, separator: &str) -> String {
        self.faults.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
    }
}
