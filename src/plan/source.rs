//! The one place where bytes become text, for plans and for every other file that people write.

use std::borrow::Cow;

/// Bytes that are not UTF-8, and have no byte-order mark to say that they are UTF-16.
#[derive(Debug, thiserror::Error)]
#[error("this is not UTF-8 text, or UTF-16 with a byte-order mark; save the file as UTF-8")]
pub(crate) struct NotText {
    /// The text before the fault.
    pub readable: String,
}

/// Decodes a file, and drops its byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 with no mark can pass for UTF-8 that is half NULs, and would get a mistake for each.
    if has_errors || text.bytes().take(2).any(|byte| byte == 0) {
        let readable = text.split([char::REPLACEMENT_CHARACTER, '\0']).next().unwrap_or_default();
        return Err(NotText { readable: readable.to_owned() });
    }
    Ok(text)
}

/// As [`decode`], for a file in which what cannot be decoded does not matter.
#[cfg(feature = "server")]
pub(crate) fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A plan's text as it was given, which is how it is stored, and the name of its file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    pub file_name: String,
    pub text: String,
}

impl Source {
    /// What is parsed. A client that read the file for itself may have left the byte-order mark in.
    pub fn body(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }
}

/// Whether a file's name selects the POSH format.
pub(crate) fn is_lap(file_name: &str) -> bool {
    file_name.to_ascii_lowercase().ends_with(".lap")
}
