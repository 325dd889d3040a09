//! A `RunResponse` on its way out of a server. Not a stable interface.

use prost::bytes::{Buf, BufMut};
use prost::encoding::{self, DecodeContext, WireType};
use prost::{DecodeError, Message};

use crate::v1::RunResponse;
use crate::v1::run_response::Response;

/// The number of `RunResponse.decisions`.
const DECISIONS: u32 = 2;

/// As messages, a reply's rows would cost the server as much as all the rest of a tick, so they are encoded already.
#[derive(Clone, Debug, Default)]
pub struct Outbound {
    rest: RunResponse,
    /// More fields of its `Decisions`.
    rows: Vec<u8>,
}

impl Outbound {
    /// Only decisions can have rows.
    pub fn new(response: Response, rows: Vec<u8>) -> Outbound {
        Outbound { rest: RunResponse { response: Some(response) }, rows }
    }

    /// For a client in the same process.
    pub fn into_message(mut self) -> Result<RunResponse, DecodeError> {
        if let Some(Response::Decisions(decisions)) = &mut self.rest.response {
            decisions.merge(&self.rows[..])?;
        }
        Ok(self.rest)
    }
}

impl Message for Outbound {
    fn encode_raw(&self, out: &mut impl BufMut) {
        let Some(Response::Decisions(decisions)) = &self.rest.response else { return self.rest.encode_raw(out) };
        encoding::encode_key(DECISIONS, WireType::LengthDelimited, out);
        encoding::encode_varint((decisions.encoded_len() + self.rows.len()) as u64, out);
        decisions.encode_raw(out);
        out.put_slice(&self.rows);
    }

    fn encoded_len(&self) -> usize {
        let Some(Response::Decisions(decisions)) = &self.rest.response else { return self.rest.encoded_len() };
        let length = decisions.encoded_len() + self.rows.len();
        encoding::key_len(DECISIONS) + encoding::encoded_len_varint(length as u64) + length
    }

    fn merge_field(
        &mut self,
        tag: u32,
        kind: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        self.rest.merge_field(tag, kind, input, context)
    }

    fn clear(&mut self) {
        *self = Outbound::default();
    }
}
