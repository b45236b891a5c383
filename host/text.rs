//! Other people's text, made fit for a terminal, a prompt or a file name.

use sha2::{Digest, Sha256};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Characters that move the cursor, start an escape sequence or reorder what follows.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Keeps line breaks and tabs, and nothing else that a terminal would obey.
pub fn plain(text: &str) -> String {
    let keep = |c| match c {
        '\n' | '\t' => Some(c),
        '\u{2028}' | '\u{2029}' | '\u{85}' => Some('\n'),
        _ => (!is_unsafe(c)).then_some(c),
    };
    text.chars().filter_map(keep).collect()
}

pub fn one_line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line in double quotes, which the text cannot close.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text).replace('"', "'"))
}

/// Length as the clients count it, in UTF-16 units.
pub fn width(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// The longest start of `text` that is at most `limit` wide.
pub fn fitting(text: &str, limit: usize) -> &str {
    let mut used = 0;
    let cut = text.find(|c: char| {
        used += c.len_utf16();
        used > limit
    });
    &text[..cut.unwrap_or(text.len())]
}

/// At most `limit` wide, ending in `…` if it was cut.
pub fn clipped(text: &str, limit: usize) -> String {
    if fitting(text, limit).len() == text.len() {
        return text.to_owned();
    }
    format!("{}…", fitting(text, limit.saturating_sub(1)))
}

/// A session id as people see it.
pub fn short_id(id: &str) -> String {
    one_line(id.strip_prefix("session_").unwrap_or(id)).chars().take(8).collect()
}

/// An id as the start of a file name. It needs a suffix, since it may be `..`.
pub fn stem(id: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
    if id.is_empty() { "unknown".to_owned() } else { id.chars().take(200).map(safe).collect() }
}

/// One word for a POSIX shell.
pub fn shell_word(text: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into_owned()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A short key for recognising a value again. Another build may give another key.
pub fn fingerprint(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_utf16_units_and_keeps_characters_whole() {
        assert_eq!(clipped("ab😀", 4), "ab😀");
        assert_eq!(clipped("ab😀c", 4), "ab…");
    }

    #[test]
    fn quoted_text_cannot_leave_its_quotes_or_drive_a_terminal() {
        assert_eq!(quoted("a\" b\n\u{1b}[2J\u{202e}c"), "\"a' b [2Jc\"");
    }
}
