//! The service as function calls. `ergo-arbiter` implements it and `ergo-client` calls it, so neither needs the other.
//! Not a stable interface.

use prost::bytes::Bytes;

use crate::refusal::Refusal;
use crate::v1::{Frame, RunResponse};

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
    ///
    /// Each column in it that has no values takes the next of `lent` as its floats, which spares a copy of them.
    fn answer(&mut self, request: &[u8], lent: &[&[u8]]) -> Result<RunResponse, Refusal>;
}

/// The floats of each column that has no booleans or ids, in order.
pub fn floats_in(frame: &mut Frame) -> impl Iterator<Item = &mut Bytes> {
    let columns = frame.batches.iter_mut().flat_map(|batch| &mut batch.columns);
    columns.filter(|column| column.bools.is_empty() && column.ids.is_empty()).map(|column| &mut column.floats)
}
