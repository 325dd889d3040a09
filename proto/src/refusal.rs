//! A gRPC status other than OK, for code that has no gRPC library. Not a stable interface.

/// How a call or a stream ended, if not well.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// gRPC's number for it.
    pub code: i32,
    /// For a person.
    pub message: String,
}

#[allow(missing_docs, reason = "gRPC's own names")]
impl Refusal {
    pub const CANCELLED: i32 = 1;
    pub const UNKNOWN: i32 = 2;
    pub const INVALID_ARGUMENT: i32 = 3;
    pub const DEADLINE_EXCEEDED: i32 = 4;
    pub const NOT_FOUND: i32 = 5;
    pub const ALREADY_EXISTS: i32 = 6;
    pub const RESOURCE_EXHAUSTED: i32 = 8;
    pub const FAILED_PRECONDITION: i32 = 9;
    pub const ABORTED: i32 = 10;
    pub const UNIMPLEMENTED: i32 = 12;
    pub const INTERNAL: i32 = 13;
    pub const UNAVAILABLE: i32 = 14;

    pub fn new(code: i32, message: impl ToString) -> Refusal {
        Refusal { code, message: message.to_string() }
    }
}
