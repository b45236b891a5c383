//! Pieces for the patterns in an event's `folders`.

use crate::json::Json;

/// `name`, if it can stand in a pattern as exactly one folder.
pub fn component(name: &str) -> Option<&str> {
    let special = matches!(name, "" | "." | "..") || name.contains(['/', '*', '\0']);
    (!special && name.len() <= 255).then_some(name)
}

/// The transcript that the payload names. A relative path would be read as a pattern.
pub fn transcript(payload: &Json) -> Option<String> {
    payload.string(&["transcript_path", "transcriptPath"]).filter(|path| path.starts_with('/'))
}
