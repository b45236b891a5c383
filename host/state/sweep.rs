//! Archives and deletes what has grown old, so that the directory stays small.

use super::{
    Message, Notice, Presence, Queue, State,
    sessions::{self, read_record},
    touches,
};
use crate::{
    clock::Time,
    files::{Dir, Lock, Stamp},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    io::Write,
    time::{Duration, SystemTime},
};

const INTERVAL: Duration = Duration::from_secs(60);
const FEW_RECORDS: usize = 24;
/// How long unread messages outlive their session's record.
const ORPHANED_INBOX: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_ARCHIVED_LOG_BYTES: u64 = 64 << 20;

#[derive(Debug, Default, Serialize)]
pub struct Swept {
    pub archived: usize,
    pub removed: usize,
}

impl State {
    /// The lock file's modification time is that of the last sweep. It is empty before the first.
    pub fn is_due_for_sweep(&self, lock: &Lock) -> bool {
        Stamp::of_open(lock.file()).is_ok_and(|file| {
            file.size == 0
                || self.now.since(file.modified()) > INTERVAL
                || file.modified().is_future_dated(self.now)
        })
    }

    /// A sweep reads every record, so with many it waits until it is due.
    pub fn is_quick_to_sweep(&self) -> bool {
        let count = |path| self.folder(path).map_or(0, |folder| folder.count(FEW_RECORDS + 1));
        count(sessions::LIVE) + count(sessions::ARCHIVE) <= FEW_RECORDS
    }

    pub fn sweep(&self, lock: &Lock) -> Result<Swept> {
        self.keep_to_ourselves(lock)?;
        let mut swept = Swept::default();
        self.sweep_live(&mut swept)?;
        self.sweep_archive(&mut swept);
        self.sweep_queues::<Message>(ORPHANED_INBOX);
        self.sweep_queues::<Notice>(Duration::ZERO);
        self.sweep_marks(sessions::PARENTS);
        self.sweep_marks(super::TOLD);
        self.sweep_bus_ledgers();
        self.sweep_rotated_logs();
        self.trim_copies();
        if swept.removed > 0 {
            self.compact_ledger()?;
        }
        Ok(swept)
    }

    fn keep_to_ourselves(&self, lock: &Lock) -> Result<()> {
        let dir = self.dir()?;
        if !dir.names_after_tidying(self.now).iter().any(|name| name == ".gitignore") {
            dir.replace(".gitignore", b"*\n")?;
            dir.make_private()?;
        }
        if Stamp::of_open(lock.file())?.size == 0 {
            lock.file().write_all(b"\n")?;
        }
        let now = Duration::from_millis(self.now.millis().try_into().unwrap_or(0));
        Ok(lock.file().set_modified(SystemTime::UNIX_EPOCH + now)?)
    }

    fn each_file(&self, path: &str, suffix: &str, mut visit: impl FnMut(&Dir, &str, &str)) {
        let Some(folder) = self.folder(path) else { return };
        for name in folder.names_after_tidying(self.now) {
            if let Some(stem) = name.strip_suffix(suffix) {
                visit(&folder, &name, stem);
            }
        }
    }

    /// A time far in the future is as useless as one far in the past.
    pub(super) fn has_expired(&self, time: Time) -> bool {
        self.now.distance(time) > self.thresholds.delete
    }

    fn sweep_live(&self, swept: &mut Swept) -> Result<()> {
        let mut leaving = Vec::new();
        self.each_file(sessions::LIVE, ".json", |folder, name, _| {
            let Some(session) = read_record(folder, name).map(|record| self.judged(record, false))
            else {
                return swept.removed += usize::from(folder.remove(name));
            };
            let (seen, is_gone) = (session.record.last_seen_at, session.presence == Presence::Gone);
            if is_gone && self.has_expired(seen) && session.record.is_running() != Some(true) {
                swept.removed += usize::from(folder.remove(name));
            } else if is_gone && !seen.is_future_dated(self.now)
                || session.presence == Presence::Idle
                    && self.now.since(seen) > self.thresholds.archive
            {
                leaving.push((name.to_owned(), session.record));
            }
        });
        for (name, mut record) in leaving {
            record.svs.dormant = record.is_running() != Some(false);
            // Not under its id: a copy of a record must not take the original with it.
            self.archive_as(&name, &record)?;
            swept.archived += 1;
        }
        Ok(())
    }

    fn sweep_archive(&self, swept: &mut Swept) {
        #[derive(Deserialize)]
        struct Heartbeat {
            #[serde(rename = "lastSeenAt")]
            at: Time,
        }
        self.each_file(sessions::ARCHIVE, ".json", |folder, name, _| {
            let heartbeat = folder
                .read(name)
                .and_then(|bytes| serde_json::from_slice::<Heartbeat>(&bytes).ok());
            let is_wanted = |record| {
                let session = self.judged(record, true);
                session.presence != Presence::Gone || !self.has_expired(session.record.last_seen_at)
            };
            if heartbeat.is_none_or(|seen| self.has_expired(seen.at))
                && !read_record(folder, name).is_some_and(is_wanted)
            {
                swept.removed += usize::from(folder.remove(name));
            }
        });
    }

    fn sweep_queues<Q: Queue>(&self, grace: Duration) {
        self.each_file(Q::FOLDER, ".jsonl", |folder, name, stem| {
            let Some(file) = folder.stamp(name) else { return };
            let is_old = self.now.since(file.modified()) >= grace;
            let is_blank = || folder.read(name).is_some_and(|bytes| bytes.trim_ascii().is_empty());
            let is_orphaned = || self.record(stem).is_none();
            if is_old && (file.size == 0 || is_orphaned())
                || (1..64).contains(&file.size) && is_blank()
            {
                folder.remove(name);
            }
        });
    }

    fn sweep_marks(&self, path: &str) {
        self.each_file(path, ".json", |folder, name, _| {
            if folder.stamp(name).is_some_and(|file| self.has_expired(file.modified())) {
                folder.remove(name);
            }
        });
    }

    fn sweep_bus_ledgers(&self) {
        self.each_file(crate::bus::LEDGERS, ".json", |folder, name, stem| {
            if stem.rsplit_once('.').is_none_or(|(session, _)| self.record(session).is_none()) {
                folder.remove(name);
            }
        });
    }

    fn sweep_rotated_logs(&self) {
        self.each_file(touches::ARCHIVE, ".jsonl", |folder, name, stem| {
            let rotated = stem.strip_prefix("file-touches-").and_then(|millis| millis.parse().ok());
            if rotated.is_some_and(|millis| self.has_expired(Time::from_millis(millis))) {
                folder.remove(name);
            }
        });
        if let Some(folder) = self.folder(touches::ARCHIVE) {
            folder.trim(self.now, self.thresholds.delete, MOST_ARCHIVED_LOG_BYTES, Stamp::modified);
        }
    }
}
