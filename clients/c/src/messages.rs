//! The protocol's own messages, for a client in another language that builds them itself.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use ergo::embedded::Embedded;
use ergo_proto::in_process::{Run, Service};
use prost::Message;

use crate::arena::ErgoText;
use crate::client;
use crate::error::{ErgoCode, Failure, Outcome, guarded};
use crate::handles::{self, ErgoHandle};
use crate::input::{list, output, text};
use crate::records::{self, ErgoBytes};

/// With the buffer of its latest response.
type OwnedRun = Mutex<(Box<dyn Run>, Vec<u8>)>;

fn embedded(client: ErgoHandle) -> Outcome<Embedded> {
    client::find(client)?
        .embedded
        .clone()
        .ok_or_else(|| Failure::Misuse("this needs a client from ergo_embed".to_owned()))
}

/// For bindings that encode the protocol themselves, with a client from ergo_embed(). Makes any call but Run and Watch,
/// by its name, such as "PutPlan". A saved world is one message. A gRPC status is ERGO_REFUSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_call(
    client: ErgoHandle,
    method: ErgoText,
    request: *const u8,
    length: usize,
    response: Option<&mut MaybeUninit<ErgoBytes>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for `length` of them.
        let request = unsafe { list(request, length, "request") }?;
        let response = output(response, "response")?;
        response.write(records::bytes(embedded(client)?.call(text(&method, "method")?, request)?));
        Ok(())
    })
}

/// For the same: begins a call of Run, which releasing it ends.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_run_begin(client: ErgoHandle, run: Option<&mut MaybeUninit<ErgoHandle>>) -> ErgoCode {
    guarded(|| {
        let run = output(run, "run")?;
        run.write(handles::add(OwnedRun::new((embedded(client)?.run()?, Vec::new()))));
        Ok(())
    })
}

/// Answers a RunRequest with a RunResponse. That lasts until the run's next call, and its `memory` is 0.
/// Each column in the request that has no values takes the next of `lent` as its floats, which spares a copy of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_run_answer(
    run: ErgoHandle,
    request: *const u8,
    length: usize,
    lent: *const ErgoBytes,
    lent_count: usize,
    response: Option<&mut MaybeUninit<ErgoBytes>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for `length` and `lent_count` of them.
        let (request, lent) = unsafe { (list(request, length, "request")?, list(lent, lent_count, "lent")?) };
        // SAFETY: and for each array's own length.
        let lent = lent.iter().map(|array| unsafe { list(array.data, array.length, "lent") });
        let lent = lent.collect::<Outcome<Vec<_>>>()?;
        let (run, response) = (handles::find::<OwnedRun>(run, "a run")?, output(response, "response")?);
        let (run, buffer) = &mut *run.lock()?;
        let answer = run.answer(request, &lent)?;
        buffer.clear();
        answer.encode(buffer).map_err(|error| Failure::Fault(error.to_string()))?;
        response.write(ErgoBytes { data: buffer.as_ptr(), length: buffer.len(), memory: 0 });
        Ok(())
    })
}
