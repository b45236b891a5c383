//! JSON's string escapes, both ways.

use crate::text::lossy;
use memchr::memchr;

const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;

/// Whether the body of a string stands for `text`.
pub(super) fn spells(body: &[u8], text: &str) -> bool {
    // An escape spends at most six bytes on one.
    let may_be_escaped = body.len() > text.len() && body.len() <= 6 * text.len();
    body == text.as_bytes() || (may_be_escaped && body.contains(&b'\\') && decode(body) == text)
}

pub(super) fn decode(body: &[u8]) -> String {
    rewrite_escapes(body, |out, character, _| {
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    })
}

/// Leaves JSON as it is, but for invalid escapes and invalid UTF-8.
pub(super) fn mend(source: &[u8]) -> String {
    rewrite_escapes(source, |out, character, escape| {
        out.extend_from_slice(if character == REPLACEMENT { br"\ufffd" } else { escape });
    })
}

fn rewrite_escapes(mut rest: &[u8], write: impl Fn(&mut Vec<u8>, char, &[u8])) -> String {
    let mut out = Vec::with_capacity(rest.len());
    while let Some(at) = memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..at]);
        let (character, length) = escape(&rest[at..]);
        write(&mut out, character, &rest[at..at + length]);
        rest = &rest[at + length..];
    }
    out.extend_from_slice(rest);
    lossy(out)
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
fn escape(bytes: &[u8]) -> (char, usize) {
    if let Some(first) = code_unit(bytes) {
        let units = [first, code_unit(&bytes[6..]).unwrap_or(0)];
        let character =
            char::decode_utf16(units).next().and_then(Result::ok).unwrap_or(REPLACEMENT);
        return (character, 6 * character.len_utf16());
    }
    let character = match bytes.get(1) {
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
        _ => return (REPLACEMENT, 1),
    };
    (character, 2)
}

fn code_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.strip_prefix(br"\u")?.get(..4)?;
    digits
        .iter()
        .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str(r"\n"),
            ..' ' => out.push_str(&format!(r"\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
    }
    out + "\""
}
