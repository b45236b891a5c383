//! The bounded log of faults and refusals. It holds no command line, reason or file content.

use super::{State, json_line};
use crate::{clock::Time, environment::Environment, files::Dir, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};

const CURRENT: &str = "log.jsonl";
const PREVIOUS: &str = "log.1.jsonl";
const ROTATE_AT_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Fault,
    Refusal,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub ts: Time,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    pub text: String,
}

/// To the project's log, or to the user's if that cannot be written.
pub fn write(
    state: Option<&State>,
    environment: &Environment,
    kind: Kind,
    session: Option<&str>,
    text: &str,
) {
    let (session_id, text) = (session.map(text::stem), text::clipped(&text::one_line(text), 1000));
    let line = json_line(&Entry { ts: environment.now, kind, session_id, text });
    let append = |dir: &Dir| -> Result<()> {
        if dir.append(CURRENT, &line)? > ROTATE_AT_BYTES {
            dir.rename(CURRENT, dir, PREVIOUS)?;
        }
        Ok(())
    };
    if state.is_none_or(|state| state.dir().and_then(append).is_err()) {
        _ = environment.cache_dir().and_then(|cache| append(&cache));
    }
}

/// Both logs, oldest first.
pub fn read(state: &State, environment: &Environment) -> Vec<Entry> {
    let cache = Dir::open(&environment.cache).ok();
    let dirs = state.dir().into_iter().chain(&cache);
    let files = dirs.flat_map(|dir| [dir.read(PREVIOUS), dir.read(CURRENT)]).flatten();
    let parse = |bytes: Vec<u8>| -> Vec<Entry> {
        bytes
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    };
    let mut entries: Vec<_> = files.flat_map(parse).collect();
    entries.sort_by_key(|entry| entry.ts);
    entries
}
