//! Kimi puts a hook's text between `<hook_result>` tags without escaping it, so we do.
//! All other text is left alone, and the change can be undone, since a receipt must match exactly.

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        match character {
            '<' if names_tag(&text[at + 1..]) => escaped.push_str("&lt;"),
            '&' if is_escaped_tag(&text[at + 1..]) => escaped.push_str("&amp;"),
            _ => escaped.push(character),
        }
    }
    escaped
}

pub fn unescape(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        plain.extend(match piece.split_once(';').filter(|_| is_escaped_tag(piece)) {
            Some(("lt", rest)) => ["<", rest],
            Some((_, rest)) => ["&", rest],
            None => ["&", piece],
        });
    }
    plain
}

fn names_tag(after_bracket: &str) -> bool {
    const TAG: &str = "hook_result";
    let name = after_bracket.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
    name.get(..TAG.len()).is_some_and(|name| name.eq_ignore_ascii_case(TAG))
}

fn is_escaped_tag(after_ampersand: &str) -> bool {
    let mut rest = after_ampersand;
    while let Some(inner) = rest.strip_prefix("amp;") {
        rest = inner;
    }
    rest.strip_prefix("lt;").is_some_and(names_tag)
}
