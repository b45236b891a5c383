//! Cleans what commands print.

const ESCAPE: char = '\u{1b}';

/// Copies only if something has to be replaced.
pub(crate) fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
}

/// Removes colour codes, hyperlinks' targets and other terminal sequences.
pub fn without_colour(text: String) -> String {
    if !text.contains(ESCAPE) {
        return text;
    }
    let mut pieces = text.split(ESCAPE);
    let mut plain = String::from(pieces.next().unwrap_or_default());
    plain.extend(pieces.map(after_sequence));
    plain
}

/// `piece` runs from just after one escape character to just before the next.
fn after_sequence(piece: &str) -> &str {
    if let Some(command) = piece.strip_prefix(']') {
        // Ended by a bell or by the next escape. One left open takes no more than its line.
        let rest = command.trim_start_matches(|c| c != '\u{7}' && c != '\n');
        return rest.strip_prefix('\u{7}').unwrap_or(rest);
    }
    let rest = match piece.strip_prefix('[') {
        Some(control) => control.trim_start_matches(|c| matches!(c, ' '..='?')),
        None => piece.trim_start_matches(|c| matches!(c, ' '..='/')),
    };
    rest.strip_prefix(|c| matches!(c, '0'..='~')).unwrap_or(rest)
}

/// Takes a first line of `label` and an exit code off `output`, and returns the code.
pub fn take_exit_line(output: &mut String, label: &str) -> Option<i64> {
    let line = output.split_inclusive('\n').next()?;
    let code = line.strip_prefix(label)?.split_ascii_whitespace().next()?.parse().ok()?;
    output.drain(..line.len());
    Some(code)
}
