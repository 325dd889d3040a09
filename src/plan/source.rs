//! The one place where bytes become text, for plans and for every other file that people write.

use std::borrow::Cow;
use std::collections::BTreeMap;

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

/// The texts that a plan `use`s, by their paths from its folder.
pub(crate) type UsedFiles = BTreeMap<String, String>;

/// A plan's texts as they were given, which is how they are stored, and the name of its own file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub file_name: String,
    pub text: String,
    pub files: UsedFiles,
}

impl Source {
    /// What is parsed of the plan's own file.
    #[cfg(feature = "server")]
    pub fn body(&self) -> &str {
        body(&self.text)
    }

    /// Without the folders that a caller may have put before it.
    #[cfg(feature = "server")]
    pub fn bare_file_name(&self) -> &str {
        self.file_name.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// A version is the whole bundle of texts, whatever its own file is called.
    pub fn has_texts_of(&self, other: &Source) -> bool {
        self.text == other.text && self.files == other.files
    }

    /// The same for the same texts, in every release. Never 0.
    #[cfg(feature = "protocol")]
    pub fn digest(&self) -> u64 {
        use std::hash::Hasher;

        let mut hasher = fnv::FnvHasher::default();
        for text in self.files.iter().flat_map(|(path, text)| [path, text]).chain([&self.text]) {
            hasher.write(text.as_bytes());
            // No text holds this byte.
            hasher.write_u8(0xff);
        }
        hasher.finish().max(1)
    }
}

/// A client that read a file for itself may have left the byte-order mark in.
pub(crate) fn body(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A value, and the byte offset at which it is written. Offsets count on through all of a plan's files, its own first.
#[derive(Clone, Debug, Default)]
pub(crate) struct At<T> {
    pub value: T,
    pub at: usize,
}

pub(crate) type Text = At<String>;

/// Whether a file's name selects the POSH format.
pub(crate) fn is_lap(file_name: &str) -> bool {
    file_name.to_ascii_lowercase().ends_with(".lap")
}
