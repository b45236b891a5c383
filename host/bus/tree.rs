//! `~/.claude/state/orchestkit/`, which other programs write to as well.

use super::record::{Commit, RUNNING, Record};
use crate::{
    environment::Environment,
    files::{self, Dir, Lock},
    text,
};
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
    time::Duration,
};

const LARGEST_RECORD: u64 = 1 << 20;
const LONGEST_SILENCE: Duration = Duration::from_secs(7 * 24 * 3600);
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

pub(super) type Fields = Map<String, Value>;

pub struct Bus<'a> {
    environment: &'a Environment,
    root: PathBuf,
}

/// Unaltered, since scripts find the folder by `basename`.
pub(super) fn folder_name(repository: &Path) -> String {
    repository.file_name().map_or("_".into(), |name| name.to_string_lossy().into_owned())
}

/// `*.json` would pass over a name with a leading dot.
fn file_name(session: &str) -> String {
    let stem = text::stem(session);
    stem.strip_prefix('.').map(|rest| format!("_{rest}")).unwrap_or(stem) + ".json"
}

fn read(path: &Path) -> Option<Vec<u8>> {
    files::read_bounded(path, LARGEST_RECORD).ok()
}

/// The folder itself is locked, so no lock file is left in it.
pub(super) fn lock(folder: &Dir) -> Result<Lock> {
    let lock = folder.file(".").and_then(|file| Lock::acquire(file, LOCK_PATIENCE));
    lock.with_context(|| format!("cannot lock {} within a second", folder.path().display()))
}

impl<'a> Bus<'a> {
    /// Touches no file.
    pub fn of(environment: &'a Environment) -> Self {
        Self { environment, root: environment.home.join(".claude/state/orchestkit") }
    }

    /// What a session has shipped from the repository whose main checkout this is.
    pub fn record(&self, repository: &Path, session: &str) -> Option<Record> {
        let record = self.record_in(&folder_name(repository), session)?;
        record.repo_path.as_ref().is_none_or(|path| path == repository).then_some(record)
    }

    pub(super) fn record_in(&self, folder: &str, session: &str) -> Option<Record> {
        Record::parse(&read(&self.root.join(folder).join(file_name(session)))?)
    }

    /// Every record, whoever wrote it, the most recently heard first.
    pub fn records(&self) -> Vec<Record> {
        let mut records = Vec::new();
        for folder in self.folders() {
            records.extend(folder.names().iter().filter_map(|name| record_named(&folder, name)));
        }
        records.sort_by_key(|record| Reverse(record.last_heartbeat));
        records
    }

    /// The last commit of each session that has a record in a repository's folder.
    pub(super) fn last_commits(&self, repository: &Path) -> Vec<Commit> {
        let Ok(folder) = Dir::open(&self.root.join(folder_name(repository))) else {
            return Vec::new();
        };
        folder.names().iter().filter_map(|name| record_named(&folder, name)?.last_commit).collect()
    }

    /// Sets top-level fields of a session's record, and creates it if need be.
    pub(super) fn publish(&self, repository: &Path, session: &str, fields: Fields) -> Result<()> {
        let (name, path) = (folder_name(repository), json!(files::paths::text(repository)));
        // One at a time, so that a symlink in place of either is refused.
        Dir::create(&self.root)?;
        let folder = Dir::create(&self.root.join(&name))?;
        self.rewrite(&folder, session, |record| {
            let is_namesake = record.get("repo_path").is_some_and(|known| *known != path);
            record.insert("repo".into(), json!(name));
            record.insert("repo_path".into(), path);
            record.insert("session_id".into(), json!(session));
            record.entry("started_at").or_insert(json!(self.environment.now));
            record.entry("last_heartbeat").or_insert(Value::Null);
            record.insert("status".into(), json!(RUNNING));
            for field in ["last_commit", "last_push", "last_pr"] {
                if is_namesake || !record.get(field).is_some_and(Value::is_object) {
                    record.insert(field.into(), Value::Null);
                }
            }
            record.extend(fields);
            true
        })
    }

    /// Advances the heartbeat of a record that exists, and sets its status if one is given.
    pub(super) fn touch(&self, folder: &str, session: &str, status: Option<&str>) -> Result<()> {
        let Some(folder) = Dir::open(&self.root).ok().and_then(|root| root.child(folder)) else {
            return Ok(());
        };
        self.rewrite(&folder, session, |record| {
            let exists = !record.is_empty();
            record.extend(status.map(|status| ("status".into(), json!(status))));
            exists
        })
    }

    /// `change` says whether to write.
    fn rewrite(
        &self,
        folder: &Dir,
        session: &str,
        change: impl FnOnce(&mut Fields) -> bool,
    ) -> Result<()> {
        let (_lock, name) = (lock(folder)?, file_name(session));
        let bytes = folder.read(&name).unwrap_or_default();
        let mut record = serde_json::from_slice(text::without_bom(&bytes)).unwrap_or_default();
        if !change(&mut record) {
            return Ok(());
        }
        record.insert("last_heartbeat".into(), json!(self.environment.now));
        folder.replace(&name, format!("{:#}\n", Value::Object(record)).as_bytes())
    }

    /// Deletes our records that are 7 days silent, and what our killed writers left.
    /// Returns the number of records.
    pub fn sweep(&self) -> usize {
        let now = self.environment.now;
        let mut removed = 0;
        for folder in self.folders() {
            let is_silent = |name: &str| {
                record_named(&folder, name).is_some_and(|record| {
                    record.repo_path.is_some() && now.since(record.last_heartbeat) > LONGEST_SILENCE
                })
            };
            for name in folder.names() {
                if is_staged_by_us(&name) {
                    // A writer that is alive holds the lock.
                    if let Ok(_lock) = lock(&folder) {
                        folder.remove(&name);
                    }
                } else if is_silent(&name)
                    // Its session may be resuming at this moment.
                    && let Ok(_lock) = lock(&folder)
                    && is_silent(&name)
                {
                    removed += usize::from(folder.remove(&name));
                }
            }
        }
        removed
    }

    pub(super) fn folder_names(&self) -> Vec<String> {
        Dir::open(&self.root).map(|root| root.names()).unwrap_or_default()
    }

    fn folders(&self) -> impl Iterator<Item = Dir> {
        Dir::open(&self.root)
            .into_iter()
            .flat_map(|root| root.names().into_iter().filter_map(move |name| root.child(&name)))
    }
}

fn record_named(folder: &Dir, name: &str) -> Option<Record> {
    name.ends_with(".json").then(|| Record::parse(&read(&folder.path().join(name))?))?
}

/// Ours are `<id>.json.<pid>.tmp`; OrchestKit's have no pid.
fn is_staged_by_us(name: &str) -> bool {
    let parts = name.strip_suffix(".tmp").and_then(|rest| rest.rsplit_once(".json."));
    parts.is_some_and(|(_, pid)| pid.parse::<u32>().is_ok())
}
