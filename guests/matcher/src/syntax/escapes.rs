//! The backslash escapes of `$'...'`, `echo -e` and `printf`.

use crate::argument::UNKNOWN;

pub fn decode_escapes(text: &str) -> String {
    let mut decoded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let (character, length) = escape(after);
        decoded.push_str(before);
        decoded.push(character);
        rest = &after[length..];
    }
    decoded + rest
}

/// The character that a backslash before `text` gives, and how much of `text` that takes.
fn escape(text: &str) -> (char, usize) {
    let number = |skip: usize, most: usize, radix: u32, highest: u32| {
        let digits =
            text[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&text[skip..skip + digits], radix).ok();
        (
            code.filter(|code| (1..=highest).contains(code))
                .and_then(char::from_u32)
                .unwrap_or(UNKNOWN),
            skip + digits,
        )
    };
    match text.chars().next() {
        Some('a') => ('\x07', 1),
        Some('b') => ('\x08', 1),
        Some('e' | 'E') => ('\x1b', 1),
        Some('f') => ('\x0c', 1),
        Some('n') => ('\n', 1),
        Some('r') => ('\r', 1),
        Some('t') => ('\t', 1),
        Some('v') => ('\x0b', 1),
        Some('c') => (UNKNOWN, 1),
        Some('x') => number(1, 2, 16, 0x7f),
        Some('u') => number(1, 4, 16, u32::MAX),
        Some('U') => number(1, 8, 16, u32::MAX),
        Some('0'..='7') => number(0, 3, 8, 0x7f),
        Some(itself @ ('\\' | '\'' | '"' | '?')) => (itself, 1),
        _ => ('\\', 0),
    }
}
