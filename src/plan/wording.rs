//! How messages show a user's words.

const QUOTED_CHARS: usize = 48;

pub(super) fn shortened(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A user's word as messages show it: short, in backticks, and on one line.
pub(crate) fn quoted(word: &str) -> String {
    let shown: String = shortened(word, QUOTED_CHARS)
        .chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect();
    format!("`{shown}`")
}

/// The known word that `word` is most likely a slip for.
pub(super) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>, most_edits: usize) -> Option<&'a str> {
    // These bounds keep the search cheap on a file of nothing but long names.
    const LONGEST_WORD: usize = 64;
    const MOST_CANDIDATES: usize = 1_024;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let fold = |text: &str| text.to_lowercase().replace(['-', ' '], "_");
    let folded = fold(word);
    known
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= most_edits)
        .map(|candidate| (strsim::osa_distance(&folded, &fold(candidate)), candidate))
        .filter(|(edits, _)| *edits <= most_edits)
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown word: a suggestion, or nothing.
pub(crate) fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(word, known, word.len().div_ceil(3).min(3)) {
        Some(meant) => format!("; did you mean {}?", quoted(meant)),
        None => String::new(),
    }
}

/// Version 0 means any.
pub(crate) fn no_such_plan(name: &str, version: u64) -> String {
    let which = if version == 0 { String::new() } else { format!("version {version} of the ") };
    format!("there is no {which}plan {}", quoted(name))
}

/// A warning, if a whole number is not the same once it is in a sense's 32 bits.
pub(super) fn lost_precision(number: i64) -> Option<String> {
    let kept = number as f32 as i128;
    (kept != number.into()).then(|| {
        format!(
            "{number} becomes {kept}, since 32 bits hold every whole number only up to 16777216; \
             for a time, count from the start of the match and not from 1970"
        )
    })
}
