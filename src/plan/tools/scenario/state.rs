//! An exported agent as a line of text, for a test that begins in the middle of its life.

use base64::prelude::{BASE64_STANDARD, Engine};

/// Far above what any plan's agent takes.
const MOST_BYTES: usize = 64 << 20;

/// An export names each of its values in full, so it shrinks to a fraction.
pub(crate) fn pack_state(agent: &[u8]) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(agent, 9))
}

pub fn unpack_state(text: &str) -> Option<Vec<u8>> {
    let packed = BASE64_STANDARD.decode(String::from_iter(text.split_whitespace())).ok()?;
    miniz_oxide::inflate::decompress_to_vec_with_limit(&packed, MOST_BYTES).ok()
}
