//! Error codes, and the guard that keeps a panic from the caller.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ergo_client::Error;
use ergo_proto::refusal::Refusal;

use crate::arena::{Arena, ErgoText};

/// How a call went. After one that is marked final, release the world and open it again.
/// cbindgen:rename-all=None
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(non_camel_case_types, reason = "these are C's names")]
pub enum ErgoCode {
    ERGO_OK = 0,
    /// The call names an agent, sense, value, drive, plan or file that there is not. Nothing changed.
    ERGO_MISTAKE = 1,
    /// The server cannot be reached.
    ERGO_UNREACHABLE = 2,
    /// A call was refused. See ErgoError.grpc_code.
    ERGO_REFUSED = 3,
    /// No answer came by the deadline. Frames stay in flight, and agents keep their behaviour.
    ERGO_TIMEOUT = 4,
    /// A frame could not be used, and none of it was applied. See ErgoError.reason.
    ERGO_REJECTED = 5,
    /// Another client opened the world, or it was deleted or replaced. Final.
    ERGO_TAKEN_OVER = 6,
    /// The server lost ticks that the replay log no longer holds. See ErgoError.tick. Final.
    ERGO_WENT_BACK = 7,
    /// The world is closed, or its stream ended for a reason that reconnecting cannot mend. Final.
    ERGO_ENDED = 8,
    /// A null pointer, text that is not UTF-8, a number that no constant has, or a wrong or released handle.
    ERGO_MISUSE = 9,
    /// A fault in the library. Final.
    ERGO_FAULT = 10,
}

/// Why a call failed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoError {
    pub code: ErgoCode,
    /// For a person.
    pub message: ErgoText,
    /// The gRPC status.
    pub grpc_code: i32,
    /// The protocol's RejectReason.
    pub reason: i32,
    /// The tick that the world went back to.
    pub tick: u64,
}

const NO_ERROR: ErgoError =
    ErgoError { code: ErgoCode::ERGO_OK, message: ErgoText::EMPTY, grpc_code: 0, reason: 0, tick: 0 };

pub(crate) enum Failure {
    Client(Error),
    Misuse(String),
    Fault(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Client(error)
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal { code, message }: Refusal) -> Failure {
        Failure::Client(Error::Refused { code: code.into(), message })
    }
}

impl<T> From<std::sync::PoisonError<T>> for Failure {
    fn from(_: std::sync::PoisonError<T>) -> Failure {
        Failure::Fault("an earlier call with this handle met one".to_owned())
    }
}

thread_local!(static LAST_ERROR: RefCell<(ErgoError, Arena)> = RefCell::new((NO_ERROR, Arena::default())));

/// The last failure on this thread. It and its message last until the next one.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_last_error() -> *const ErgoError {
    // A game's own destructors may run after this thread's.
    LAST_ERROR.try_with(|last| std::ptr::from_ref(&last.borrow().0)).unwrap_or(&NO_ERROR)
}

pub(crate) fn guarded(body: impl FnOnce() -> Outcome) -> ErgoCode {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return ErgoCode::ERGO_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Failure::Fault(message.unwrap_or("a panic").to_owned())
        }
    };
    let mut arena = Arena::default();
    let error = describe(&failure, &mut arena);
    _ = LAST_ERROR.try_with(|last| last.replace((error, arena)));
    error.code
}

fn describe(failure: &Failure, arena: &mut Arena) -> ErgoError {
    use ErgoCode::*;

    let mut plain = |code, message: &str| ErgoError { code, message: arena.text(message), ..NO_ERROR };
    let error = match failure {
        Failure::Misuse(message) => return plain(ERGO_MISUSE, message),
        Failure::Fault(message) => return plain(ERGO_FAULT, &format!("a fault in ERGO: {message}")),
        Failure::Client(error) => error,
    };
    let mut with = |code| plain(code, &error.to_string());
    match *error {
        Error::Mistake(_) => with(ERGO_MISTAKE),
        Error::Unreachable { .. } => with(ERGO_UNREACHABLE),
        Error::Refused { code, .. } => ErgoError { grpc_code: code.into(), ..with(ERGO_REFUSED) },
        Error::Timeout(_) => with(ERGO_TIMEOUT),
        Error::Rejected { reason, .. } => ErgoError { reason: reason.into(), ..with(ERGO_REJECTED) },
        Error::TakenOver(_) => with(ERGO_TAKEN_OVER),
        Error::WentBack { tick, .. } => ErgoError { tick, ..with(ERGO_WENT_BACK) },
        _ => with(ERGO_ENDED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        assert_eq!(guarded(|| panic!("number {}", std::hint::black_box(7))), ErgoCode::ERGO_FAULT);
        let message = LAST_ERROR.with_borrow(|(error, _)| error.message);
        assert_eq!(message.as_c_str(), Some(c"a fault in ERGO: number 7"));
    }
}
