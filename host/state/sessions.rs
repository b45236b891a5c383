//! The registry of sessions, and whether each is still there.

use super::{Record, State, Tracking};
use crate::{clock, files::Dir, text};
use anyhow::Result;
use std::{cmp::Reverse, time::Duration};

pub(super) const LIVE: &str = "sessions";
pub(super) const ARCHIVE: &str = "sessions/_archive";
pub(super) const PARENTS: &str = "subagents";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    /// For this much longer, if it does nothing more.
    Active(Duration),
    Idle,
    Gone,
}

impl Presence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active(_) => "active",
            Self::Idle => "idle",
            Self::Gone => "gone",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Session {
    pub record: Record,
    pub presence: Presence,
}

fn file_name(id: &str) -> String {
    format!("{}.json", text::stem(id))
}

pub(super) fn read_record(folder: &Dir, name: &str) -> Option<Record> {
    let stem = name.strip_suffix(".json")?;
    Record::parse(&folder.read(name)?, stem)
}

impl State {
    /// The record, and whether it is in the archive.
    pub fn record(&self, id: &str) -> Option<(Record, bool)> {
        self.find(id, read_record)
    }

    /// Only this part of the record, which spares reading its list of files.
    pub fn tracking(&self, id: &str) -> Option<Tracking> {
        Some(self.find(id, |folder, name| Tracking::parse(&folder.read(name)?))?.0)
    }

    fn find<T>(&self, id: &str, read: impl Fn(&Dir, &str) -> Option<T>) -> Option<(T, bool)> {
        let read = |folder| read(&self.folder(folder)?, &file_name(id));
        read(LIVE).map(|found| (found, false)).or_else(|| Some((read(ARCHIVE)?, true)))
    }

    pub fn session(&self, id: &str) -> Option<Session> {
        self.record(id).map(|(record, archived)| self.judged(record, archived))
    }

    /// Every session in `sessions/`, gone or not, the most recently seen first.
    pub fn sessions(&self) -> Vec<Session> {
        self.sessions_in(LIVE)
    }

    pub fn archived_sessions(&self) -> Vec<Session> {
        self.sessions_in(ARCHIVE)
    }

    fn sessions_in(&self, path: &str) -> Vec<Session> {
        let Some(folder) = self.folder(path) else { return Vec::new() };
        let records = folder.names().into_iter().filter_map(|name| read_record(&folder, &name));
        let mut sessions: Vec<_> =
            records.map(|record| self.judged(record, path == ARCHIVE)).collect();
        sessions.sort_by_key(|session| Reverse(session.record.last_seen_at));
        sessions
    }

    /// The sessions in `sessions/` that are not gone, other than `id`.
    pub fn peers_of(&self, id: Option<&str>) -> Vec<Session> {
        let mut sessions = self.sessions();
        sessions.retain(|peer| {
            peer.presence != Presence::Gone && Some(peer.record.session_id.as_str()) != id
        });
        sessions
    }

    /// Changes when a session other than `id` comes or goes. Reads no record.
    pub fn listing(&self, id: &str) -> String {
        let mut names = self.folder(LIVE).map(|folder| folder.names()).unwrap_or_default();
        let own = file_name(id);
        names.retain(|name| name.ends_with(".json") && *name != own);
        names.sort_unstable();
        if names.is_empty() { String::new() } else { text::fingerprint(names) }
    }

    pub(super) fn judged(&self, record: Record, archived: bool) -> Session {
        let age = self.now.since(record.last_seen_at);
        let is_stale = archived || age > self.thresholds.archive;
        // An interrupt can end a subagent with no event, so its calls do not count for ever.
        let is_calling = record.svs.calls.iter().any(|call| call.agent.is_none() || !is_stale);
        let has_left =
            archived && !record.svs.dormant || record.last_seen_at.is_future_dated(self.now);
        let presence = match if has_left { Some(false) } else { record.is_running() } {
            Some(false) => Presence::Gone,
            Some(true) if is_calling && !archived => Presence::Active(self.thresholds.active),
            None if is_stale => Presence::Gone,
            _ if is_stale || age >= self.thresholds.active => Presence::Idle,
            _ => Presence::Active(self.thresholds.active - age),
        };
        Session { record, presence }
    }

    /// One line, as `peers list` shows it.
    pub fn describe(&self, session: &Session) -> String {
        let record = &session.record;
        let marked = |mark, value: &Option<String>| {
            let shown =
                |value: &String| format!(" {mark}{}", text::clipped(&text::one_line(value), 80));
            value.as_ref().map(shown).unwrap_or_default()
        };
        format!(
            "[{}] {}{}{} idle={}",
            session.presence.name(),
            record.label(),
            marked('@', &record.git_branch),
            marked('·', &record.target),
            clock::rounded(self.now.since(record.last_seen_at))
        )
    }

    /// Writes a live record.
    pub fn save(&self, record: &Record) -> Result<()> {
        self.save_in(LIVE, &file_name(&record.session_id), record)
    }

    /// Writes the record to the archive, in place of the live one.
    pub fn archive(&self, record: &Record) -> Result<()> {
        self.archive_as(&file_name(&record.session_id), record)
    }

    pub(super) fn archive_as(&self, name: &str, record: &Record) -> Result<()> {
        self.save_in(ARCHIVE, name, record)?;
        self.folder(LIVE).map(|live| live.remove(name));
        Ok(())
    }

    /// Writes a live record, in place of the archived one.
    pub fn revive(&self, record: &Record) -> Result<()> {
        self.save(record)?;
        self.folder(ARCHIVE).map(|archive| archive.remove(&file_name(&record.session_id)));
        Ok(())
    }

    fn save_in(&self, folder: &str, name: &str, record: &Record) -> Result<()> {
        self.ensure_folder(folder)?.replace(name, &serde_json::to_vec_pretty(record)?)
    }

    /// The session of a subagent that has an id of its own.
    pub fn parent_of(&self, subagent: &str) -> Option<String> {
        serde_json::from_slice(&self.folder(PARENTS)?.read(&file_name(subagent))?).ok()
    }

    pub fn set_parent(&self, subagent: &str, parent: &str) -> Result<()> {
        self.ensure_folder(PARENTS)?.replace(&file_name(subagent), &serde_json::to_vec(parent)?)
    }
}
