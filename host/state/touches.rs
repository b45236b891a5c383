//! The touch log, and the ledger beside it. Both are searched as bytes; only lines that match are parsed.
//!
//! The ledger holds what the log's format cannot: touches that rotation moved out and that still
//! count, releases, and which sessions to ask about claims.

use super::{State, json_line, lenient};
use crate::{
    clock::Time,
    project::{Place, Project},
    text,
};
use anyhow::Result;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use std::{io::Read, iter, path::PathBuf};

pub(super) const LOG: &str = "file-touches.jsonl";
pub(super) const LEDGER: &str = "holdings.jsonl";
pub(super) const ARCHIVE: &str = "file-touches/_archive";

const ROTATE_AT_LINES: usize = 1000;
const LINES_KEPT: usize = 200;
/// Lines are counted only once the log could have enough of them.
const SHORTEST_LINE: u64 = 64;
const CHUNK: usize = 24 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// The session's record may list a call that claims the file.
    Claim,
    /// The session's touches of the file up to `ts` no longer count.
    Release,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Touch {
    pub ts: Time,
    pub session_id: String,
    #[serde(default, deserialize_with = "lenient")]
    pub tool: String,
    pub file: String,
    /// Set in a linked worktree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The start of the commit id at HEAD, which shows later whether a commit has been made since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// Only in the ledger.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
}

impl Touch {
    pub fn new(project: &Project, place: &Place, session: &str, tool: &str, ts: Time) -> Self {
        Self {
            ts,
            session_id: session.to_owned(),
            tool: tool.to_owned(),
            file: place.path.clone(),
            checkout: (place.checkout != project.root).then(|| place.checkout.clone()),
            agent: None,
            head: None,
            mark: None,
        }
    }

    pub fn place(&self, project: &Project) -> Option<Place> {
        let checkout = self.checkout.as_ref().unwrap_or(&project.root);
        let is_plain = self.file.split('/').all(|part| !matches!(part, "" | "." | ".."));
        if is_plain && !self.file.starts_with(".claude/worktrees/") {
            return Some(Place { checkout: checkout.clone(), path: self.file.clone() });
        }
        project.locate(&project.real(&checkout.join(&self.file)))
    }
}

/// The longest part of a path that every JSON writer leaves as it is.
fn needle(path: &str) -> &str {
    let may_be_escaped = |c: char| !c.is_ascii() || c.is_ascii_control() || "\"\\<>&'".contains(c);
    path.split(may_be_escaped).max_by_key(|part| part.len()).unwrap_or_default()
}

/// Some writers escape slashes too, but a needle cut at those would match too many lines.
fn spellings(needle: &str) -> impl Iterator<Item = String> {
    iter::once(needle.to_owned()).chain(needle.contains('/').then(|| needle.replace('/', r"\/")))
}

impl State {
    /// Every line of the live log, oldest first.
    pub fn touches(&self) -> Vec<Touch> {
        let mut touches = Vec::new();
        self.search(LOG, &[""], |touch| touches.push(touch));
        touches.retain(|touch| !touch.ts.is_future_dated(self.now));
        touches
    }

    /// Visits at least the lines that mention one of `paths`.
    pub(super) fn search(&self, name: &str, paths: &[&str], mut visit: impl FnMut(Touch)) {
        let needles: Vec<_> = paths.iter().flat_map(|path| spellings(needle(path))).collect();
        let finders: Vec<_> = needles.iter().map(Finder::new).collect();
        self.each_chunk(name, |chunk| {
            for finder in &finders {
                let mut from = 0;
                while let Some(found) = chunk.get(from..).and_then(|rest| finder.find(rest)) {
                    let start =
                        memchr::memrchr(b'\n', &chunk[..from + found]).map_or(0, |at| at + 1);
                    let end =
                        memchr::memchr(b'\n', &chunk[start..]).map_or(chunk.len(), |at| start + at);
                    let line =
                        serde_json::from_slice::<Touch>(text::without_bom(&chunk[start..end]));
                    line.into_iter().for_each(&mut visit);
                    from = end + 1;
                }
            }
        });
    }

    /// Whole lines, through a buffer on the stack: fresh memory would cost more than the reading.
    fn each_chunk(&self, name: &str, mut visit: impl FnMut(&[u8])) {
        let Some(mut file) = self.dir().ok().and_then(|dir| dir.file(name)) else { return };
        let (mut buffer, mut kept) = ([0; CHUNK], 0);
        while let Ok(read @ 1..) = file.read(&mut buffer[kept..]) {
            let filled = kept + read;
            let overlong = if filled == CHUNK { CHUNK } else { 0 };
            let whole = memchr::memrchr(b'\n', &buffer[..filled]).map_or(overlong, |at| at + 1);
            visit(&buffer[..whole]);
            buffer.copy_within(whole..filled, 0);
            kept = filled - whole;
        }
        visit(&buffer[..kept]);
    }

    /// Returns whether the log is due for [`State::rotate`].
    pub fn log_touches(&self, touches: &[Touch]) -> Result<bool> {
        let mut lines = 0;
        if self.append_to(LOG, touches)? >= ROTATE_AT_LINES as u64 * SHORTEST_LINE {
            self.each_chunk(LOG, |chunk| lines += memchr::memchr_iter(b'\n', chunk).count());
        }
        Ok(lines >= ROTATE_AT_LINES)
    }

    pub(super) fn append_to(&self, name: &str, lines: &[Touch]) -> Result<u64> {
        if lines.is_empty() {
            return Ok(0);
        }
        self.dir()?.append(name, &lines.iter().flat_map(json_line).collect::<Vec<_>>())
    }

    /// Needs the lock. The ledger is written before the log is cut, and readers go the other way,
    /// so no holding is ever in neither. A kill in between repeats lines in the archive.
    pub fn rotate(&self) -> Result<()> {
        let Some(mut old) = self.dir()?.file(LOG) else { return Ok(()) };
        let mut log = Vec::new();
        old.read_to_end(&mut log)?;
        let Some(cut) = memchr::memrchr_iter(b'\n', &log).nth(LINES_KEPT) else { return Ok(()) };
        self.compact_ledger()?;
        let archive = self.ensure_folder(ARCHIVE)?;
        let mut names = (self.now.millis()..).map(|millis| format!("file-touches-{millis}.jsonl"));
        let name = names.find(|name| archive.stamp(name).is_none()).unwrap_or_default();
        archive.replace(&name, &log[..=cut])?;
        self.dir()?.replace(LOG, &log[cut + 1..])?;
        self.dir()?.append_rest(LOG, &old)
    }
}
