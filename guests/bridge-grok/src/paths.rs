//! How Grok reads the model's paths, and where it keeps its own files.

use bridge_kit::folders::{self, component};
use bridge_kit::json::Json;
use svs_sdk::bridge::Event;

/// The hook gets the model's raw text, which the client tidies only afterwards.
pub fn as_opened(raw: &str, cwd: Option<&str>) -> String {
    const QUOTES: [char; 2] = ['"', '\''];
    let raw = raw.trim();
    let mut path = raw.trim_matches(QUOTES).trim();
    // Between quotes, a written-out `\n` at the end counts as white space too.
    if raw.starts_with(QUOTES) && raw.ends_with(QUOTES) {
        while let [.., b'\\', b'n' | b'r' | b't'] = path.as_bytes() {
            path = path[..path.len() - 2].trim_end();
        }
    }
    let unrooted_cwd = cwd.unwrap_or_default().trim_matches('/');
    let lost_its_slash = !unrooted_cwd.is_empty()
        && path.strip_prefix(unrooted_cwd).is_some_and(|rest| rest.starts_with('/'));
    if lost_its_slash { format!("/{path}") } else { path.into() }
}

pub fn set_folders(payload: &Json, event: &mut Event) {
    let id = event.session.as_deref().and_then(component);
    let encoded_cwd = event.cwd.as_deref().map(percent_encoded).unwrap_or_default();
    // A long cwd gets a hashed name, and a worktree subagent's cwd is not its parent's.
    let projects = component(&encoded_cwd).into_iter().chain(["*"]);
    let folders = &mut event.folders;
    if event.subagent.is_some() && event.subagent == event.session {
        if let Some(id) = id {
            folders.parent.extend(projects.map(|cwd| format!("sessions/{cwd}/*/subagents/{id}")));
        }
        return;
    }
    let transcript = folders::transcript(payload);
    let folder = transcript.as_deref().and_then(|path| Some(path.rsplit_once('/')?.0));
    if let Some(folder) = folder.filter(|folder| folder.rsplit('/').next() == id) {
        folders.session.push(folder.into());
    } else if let Some(id) = id {
        folders.session.extend(projects.map(|cwd| format!("sessions/{cwd}/{id}")));
    }
    folders.transcript = match transcript {
        Some(transcript) => vec![transcript],
        None => vec!["updates.jsonl".into(), "chat_history.jsonl".into()],
    };
}

fn percent_encoded(path: &str) -> String {
    let mut encoded = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded.push_str(&format!("%{byte:02X}"));
        }
    }
    encoded
}
