//! Text that waits for a session: peers' messages, and our own notices.

use super::{State, json_line, lenient};
use crate::{
    clock::Time,
    files::{Dir, Lock, Stamp},
    text,
};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{io::Read, time::Duration};

/// One line of a queue.
pub trait Queue: Serialize + DeserializeOwned {
    const FOLDER: &str;
    /// A queue of this size takes nothing more.
    const FULL: u64;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// Only shown, so it is kept as written.
    #[serde(default, deserialize_with = "lenient")]
    pub ts: String,
    #[serde(default, deserialize_with = "lenient")]
    pub from_session_id: String,
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    pub from_title: Option<String>,
    pub message: String,
}

impl Message {
    /// The sender of a message that no session sent.
    pub const NOBODY: &str = "cli";

    pub fn sender(&self) -> &str {
        if self.from_session_id.is_empty() { Self::NOBODY } else { &self.from_session_id }
    }
}

impl Queue for Message {
    const FOLDER: &str = "inbox";
    const FULL: u64 = 32 << 20;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub ts: Time,
    /// The subagent whose call it concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub text: String,
}

impl Queue for Notice {
    const FOLDER: &str = "notices";
    const FULL: u64 = 128 << 10;
}

fn file_name(id: &str) -> String {
    format!("{}.jsonl", text::stem(id))
}

/// A byte that is not UTF-8 costs a character, not the line.
fn parse<Q: Queue>(line: &[u8]) -> Option<Q> {
    serde_json::from_str(&String::from_utf8_lossy(text::without_bom(line))).ok()
}

impl State {
    /// Needs the lock.
    pub fn enqueue<Q: Queue>(&self, to: &str, line: &Q) -> Result<()> {
        let (folder, name) = (self.ensure_folder(Q::FOLDER)?, file_name(to));
        let size = folder.stamp(&name).map_or(0, |file| file.size);
        ensure!(
            size < Q::FULL,
            "{} is full: it is not being read",
            folder.path().join(&name).display()
        );
        folder.append(&name, &json_line(line)).map(drop)
    }

    /// Needs the lock.
    pub fn tell(&self, to: &str, text: String) -> Result<()> {
        self.enqueue(to, &Notice { ts: self.now, agent: None, text })
    }

    /// Needs the lock. What waited for `from` goes ahead of what waits for `to`.
    pub fn forward<Q: Queue>(&self, from: &str, to: &str) -> Result<()> {
        let Some(folder) = self.folder(Q::FOLDER) else { return Ok(()) };
        let (from, to) = (file_name(from), file_name(to));
        if let Some(newer) = folder.stamp(&from).and_then(|_| folder.read(&to)) {
            folder.append(&from, &newer)?;
        }
        folder.stamp(&from).map_or(Ok(()), |_| folder.rename(&from, &folder, &to))
    }

    /// None if nothing waits, or another hook of the session is delivering it.
    pub fn take<Q: Queue>(&self, id: &str) -> Option<Taken> {
        let (folder, name) = (self.folder(Q::FOLDER)?, file_name(id));
        let lock = Lock::acquire(folder.file(&name)?, Duration::ZERO)?;
        let mut taken = Taken { folder, name, lock, bytes: Vec::new() };
        taken.lock.file().read_to_end(&mut taken.bytes).ok()?;
        taken.is_current().then_some(taken)
    }
}

/// A queue's content, which stays on disk until [`Taken::settle`].
pub struct Taken {
    folder: Dir,
    name: String,
    /// On the queue's own file, so that only one hook delivers from it.
    lock: Lock,
    pub bytes: Vec<u8>,
}

impl Taken {
    /// Each line that can be read, with the offset of its start.
    pub fn lines<Q: Queue>(&self) -> impl Iterator<Item = (usize, Q)> {
        let mut offset = 0;
        self.bytes.split_inclusive(|&byte| byte == b'\n').filter_map(move |line| {
            offset += line.len();
            Some((offset - line.len(), parse(line)?))
        })
    }

    /// Where the last whole line ends. What follows may still be being written.
    pub fn end<Q: Queue>(&self) -> usize {
        let whole = memchr::memrchr(b'\n', &self.bytes).map_or(0, |at| at + 1);
        if parse::<Q>(&self.bytes[whole..]).is_some() { self.bytes.len() } else { whole }
    }

    fn is_current(&self) -> bool {
        let open = Stamp::of_open(self.lock.file()).ok();
        self.folder
            .stamp(&self.name)
            .is_some_and(|named| open.is_some_and(|open| open.inode == named.inode))
    }

    /// Needs the lock. Puts `kept` in the place of the first `delivered` bytes.
    pub fn settle<Q: Queue>(mut self, delivered: usize, kept: &[Q]) -> Result<()> {
        if !self.is_current() {
            return Ok(());
        }
        self.lock.file().read_to_end(&mut self.bytes)?;
        let rest: Vec<u8> =
            kept.iter().flat_map(json_line).chain(self.bytes.drain(delivered..)).collect();
        if rest.is_empty() {
            self.folder.remove(&self.name);
        } else {
            self.folder.replace(&self.name, &rest)?;
        }
        // A script appends without our lock, and may just have written to the old file.
        self.folder.append_rest(&self.name, self.lock.file())
    }
}
