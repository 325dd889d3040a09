//! A *word* is 64 bits that hold an id, or else a number or a text. Arguments are worked out and kept as words.

use std::hash::Hasher;
use std::sync::Arc;

use foldhash::HashMap;

use crate::plan::sense::position_in;

/// In a word that is not an id: it is the hash of a text, and not the bits of an `f32`.
const IS_TEXT: u64 = 1 << 63;

/// What an expression gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ValueKind {
    Number,
    Id,
    /// Or a number, from a sense whose value is outside its list of names.
    Text,
}

/// 64-bit FNV-1a.
pub(crate) fn hash(text: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// Processors differ in the NaNs that they make, so all have one word.
pub(crate) fn number_word(number: f32) -> u64 {
    if number.is_nan() { 0x7fc0_0000 } else { number.to_bits().into() }
}

/// The texts that a plan can pass. A text has the same word in every plan, so that a new version can keep it.
#[derive(Debug, Default)]
pub(crate) struct TextTable {
    by_word: HashMap<u64, Arc<str>>,
    /// By sense, for those whose values are passed by name.
    value_words: HashMap<u16, Vec<u64>>,
}

impl TextTable {
    /// `None` if another text has its word.
    pub(super) fn add(&mut self, text: &str) -> Option<u64> {
        let word = hash(text) | IS_TEXT;
        (**self.by_word.entry(word).or_insert_with(|| text.into()) == *text).then_some(word)
    }

    pub(super) fn add_values(&mut self, sense: u16, names: &[String]) -> Option<()> {
        if !self.value_words.contains_key(&sense) {
            let words = names.iter().map(|name| self.add(name)).collect::<Option<_>>()?;
            self.value_words.insert(sense, words);
        }
        Some(())
    }

    pub fn get(&self, word: u64) -> Option<&Arc<str>> {
        self.by_word.get(&word)
    }

    /// Whether a word that is not an id means anything in this plan.
    pub fn knows(&self, word: u64) -> bool {
        word <= u32::MAX.into() || self.by_word.contains_key(&word)
    }

    /// From a sense's value to the word for its name, or for the number if it has none.
    pub fn naming(&self, sense: u16) -> impl Fn(f32) -> u64 {
        let words = self.value_words.get(&sense).map_or(&[][..], Vec::as_slice);
        |value| position_in(words, value).map_or_else(|| number_word(value), |position| words[position])
    }

    #[cfg(feature = "server")]
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.by_word.values().map(|text| &**text)
    }

    #[cfg(feature = "protocol")]
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.by_word.values().map(|text| text.len())
    }
}
