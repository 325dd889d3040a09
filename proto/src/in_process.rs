//! The service as function calls. `ergo-arbiter` implements it and `ergo-client` calls it, so neither needs the other.
//! Not a stable interface.

use crate::refusal::Refusal;
use crate::v1::RunResponse;

/// Answers in the caller's own process.
pub trait Service: Send + Sync {
    /// Any call but Run and Watch, by its name in the protocol, from one encoded request to one encoded response.
    fn call(&self, method: &str, request: &[u8]) -> Result<Vec<u8>, Refusal>;

    /// Begins a call of Run. Dropping it ends the call.
    fn run(&self) -> Result<Box<dyn Run>, Refusal>;
}

/// One call of Run.
pub trait Run: Send + Sync {
    /// Answers an encoded `RunRequest`. A refusal ends the call.
    fn answer(&mut self, request: &[u8]) -> Result<RunResponse, Refusal>;
}
