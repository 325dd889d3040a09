//! Names the likely cause of a TOML syntax error, where the parser would only say what it expected.
//!
//! No message quotes the text, since a settings file may hold secrets.

/// The first slip on the line of a syntax error, with its offset in the file.
pub(super) fn find(text: &str, error_at: usize) -> Option<(usize, &'static str)> {
    let start = text.get(..error_at)?.rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next()?;
    let (mut quote, mut is_escaped, mut brackets) = (None, false, Vec::new());
    let mut is_in_key = true;
    for (at, character) in line.char_indices() {
        let (before, rest) = line.split_at(at);
        if let Some(open) = quote {
            if open == '"'
                && character == '\\'
                && !is_escaped
                && !rest[1..].starts_with(|c| "btnfre\"\\uUx ".contains(c))
            {
                return Some((
                    start + at,
                    "in double quotes a backslash begins an escape; write / or use 'single quotes'",
                ));
            }
            quote = quote.filter(|_| character != open || is_escaped);
            is_escaped = open == '"' && character == '\\' && !is_escaped;
            continue;
        }
        if let Some(message) = slip_at(character, before, rest, is_in_key, brackets.last().copied()) {
            return Some((start + at, message));
        }
        match character {
            '#' => break,
            '"' | '\'' => quote = Some(character),
            '[' | '{' => brackets.push(character),
            ']' | '}' => _ = brackets.pop(),
            _ => {}
        }
        match character {
            '=' => is_in_key = false,
            '{' | ',' => is_in_key = brackets.last() == Some(&'{'),
            _ => {}
        }
    }
    // A word processor may have changed only the closing quote.
    let curly = quote.and(line.rfind(['”', '’']))?;
    Some((start + curly, CURLY_QUOTE))
}

const CURLY_QUOTE: &str = "this is a curly quote, as a word processor makes; TOML needs a straight \" or '";

/// For a character outside any string. `bracket` is the innermost one that is open on this line.
fn slip_at(character: char, before: &str, rest: &str, is_in_key: bool, bracket: Option<char>) -> Option<&'static str> {
    let after = &rest[character.len_utf8()..];
    let is_digit = |c: char| c.is_ascii_digit();
    let is_between_digits = before.ends_with(is_digit) && after.starts_with(is_digit);
    let ends_a_word = |after: &str| !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_word =
        |word: &str| !before.ends_with(char::is_alphanumeric) && rest.strip_prefix(word).is_some_and(ends_a_word);
    Some(match character {
        '“' | '”' | '„' | '‘' | '’' => CURLY_QUOTE,
        '\r' => "this line ends with a carriage return alone; save the file with LF or CRLF line endings",
        '\u{a0}' => "this is a no-break space, as a web page has; type an ordinary space",
        '\u{200b}' | '\u{feff}' => "there is an invisible character here; delete it",
        _ if character.is_whitespace() && !character.is_ascii() => {
            "this is not an ordinary space; type one in its place"
        }
        '−' | '–' | '—' => "this is a dash; a minus sign is -",
        '`' if rest.starts_with("```") => "this is a Markdown fence; remove the line",
        '/' if after.starts_with(['/', '*']) => "a comment begins with #, not with // or /*",
        ';' if before.trim().is_empty() => "a comment begins with #, not with ;",
        ';' => "TOML has no semicolons; remove it, and give each key a line of its own",
        ':' if is_in_key => "a key is followed by =, not by a colon",
        '=' if after.starts_with('=') && is_in_key => "a key is followed by one =, and a condition goes in quotes",
        _ if is_in_key && character.is_alphabetic() && !character.is_ascii() => {
            "a key with letters beyond A to Z must be in quotes"
        }
        _ if is_in_key => return None,
        ',' if is_between_digits && bracket != Some('[') => {
            "a number cannot hold a comma; write decimals as 1.5, and thousands as 1500 or 1_500"
        }
        ',' if bracket.is_none() && after.trim().is_empty() && !before.trim_end().ends_with(['}', ']']) => {
            "a line of its own takes no comma at its end"
        }
        'f' | 'F' | 'd' if before.ends_with(is_digit) && ends_a_word(after) => {
            "a number takes no suffix; write 0.5 for 0.5f"
        }
        'm' | 's' | 'h' if before.trim_end().ends_with(is_digit) => "a number with a unit goes in quotes, as in \"2s\"",
        '.' if !before.ends_with(char::is_alphanumeric) && after.starts_with(is_digit) => {
            "a number needs a digit before its point, as in 0.5"
        }
        _ if ["True", "False", "TRUE", "FALSE"].into_iter().any(is_word) => "true and false are written in lower case",
        _ => return None,
    })
}
