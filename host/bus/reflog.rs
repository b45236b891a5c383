//! Git's own account of what happened to HEAD and to the remote-tracking branches.

use super::attempt::Attempt;
use crate::{
    clock::Time,
    files::{self, Stamp},
    git::Repository,
    text,
};
use std::{cmp::Reverse, fs, path::Path};

const TAIL_BYTES: u64 = 32 << 10;
const MOST_MARKED_LOGS: usize = 16;
/// File times may be this coarse.
const FILE_TIME_STEP_MS: i64 = 2000;
pub const BY_PUSH: &str = "update by push";

#[derive(Clone, Debug)]
pub struct Entry {
    /// `HEAD`, or `<remote>/<branch>`.
    pub name: String,
    pub commit: String,
    /// In whole seconds, and whatever `GIT_COMMITTER_DATE` said.
    pub time: Time,
    pub message: String,
}

impl Entry {
    pub fn key(&self) -> String {
        text::fingerprint((&self.name, &self.commit, self.time, &self.message))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Logs {
    Head,
    Tracking,
}

impl Logs {
    /// Names the last entry of each log, so that later ones are known even within the same second.
    pub fn marks(self, git: &Repository) -> Vec<String> {
        let logs = self.read(git, Time::default(), MOST_MARKED_LOGS);
        let mark = |log: &Vec<Entry>| log.last().map_or_else(|| empty_mark(git), Entry::key);
        logs.iter().take(MOST_MARKED_LOGS).map(mark).collect()
    }

    /// The entries that fall within an attempt, oldest first.
    pub fn during(self, git: &Repository, attempt: &Attempt) -> Vec<Entry> {
        let marks = attempt.marks.as_deref().unwrap_or_default();
        let first_second = Time::from_millis(attempt.started.millis() / 1000 * 1000);
        let mut entries = Vec::new();
        for mut log in self.read(git, attempt.started, usize::MAX) {
            match log.iter().rposition(|entry| marks.contains(&entry.key())) {
                Some(mark) => _ = log.drain(..=mark),
                None if self == Self::Head && marks.contains(&empty_mark(git)) => {}
                None => log.retain(|entry| entry.time >= first_second),
            }
            if attempt.background.is_some() {
                log.retain(|entry| entry.time <= attempt.until);
            }
            entries.extend(log);
        }
        if self == Self::Tracking {
            entries.sort_by_key(|entry| entry.time);
        }
        entries
    }

    /// The end of each log that may have changed since `since`, the last changed first.
    fn read(self, git: &Repository, since: Time, most: usize) -> Vec<Vec<Entry>> {
        if self == Self::Head {
            return vec![head(git)];
        }
        if git.common_dir.join("reftable").exists() {
            let mut entries = asked(git, "--glob=refs/remotes");
            entries.sort_by(|one, other| one.name.cmp(&other.name));
            let mut logs: Vec<_> =
                entries.chunk_by(|one, other| one.name == other.name).map(<[_]>::to_vec).collect();
            logs.sort_by_key(|log| Reverse(log.last().map(|entry| entry.time)));
            return logs;
        }
        let mut names = Vec::new();
        list(&git.common_dir.join("logs/refs/remotes"), "", &mut names);
        names.retain(|(changed, _)| changed.millis() + FILE_TIME_STEP_MS >= since.millis());
        names.sort_unstable_by(|one, other| other.cmp(one));
        names.iter().take(most).map(|(_, name)| tracking(git, name)).collect()
    }
}

fn empty_mark(git: &Repository) -> String {
    text::fingerprint(&git.git_dir)
}

/// The end of HEAD's log. Where git keeps none, the history stands in for it.
pub fn head(git: &Repository) -> Vec<Entry> {
    let logged = parsed(&git.git_dir.join("logs/HEAD"), "HEAD");
    if !logged.is_empty() {
        logged
    } else if git.common_dir.join("reftable").exists() {
        asked(git, "HEAD")
    } else if git.head().is_some() {
        from_log(git, &["--first-parent", "--format=HEAD@{%ct} %H commit (unlogged): %s"])
    } else {
        Vec::new()
    }
}

pub fn tracking(git: &Repository, name: &str) -> Vec<Entry> {
    parsed(&git.common_dir.join("logs/refs/remotes").join(name), name)
}

fn list(folder: &Path, prefix: &str, names: &mut Vec<(Time, String)>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            list(&entry.path(), &format!("{name}/"), names);
        } else if let Some(file) = Stamp::of(&entry.path()) {
            names.push((file.modified(), name));
        }
    }
}

/// Lines are `<old> <new> <name> <email> <seconds> <zone>`, a tab and the message.
fn parsed(path: &Path, name: &str) -> Vec<Entry> {
    let line = |line: &str| {
        let (fields, message) = line.split_once('\t').unwrap_or((line, ""));
        entry(name, fields.split(' ').nth(1)?, fields.rsplit(' ').nth(1)?, message)
    };
    files::last_lines(path, TAIL_BYTES).unwrap_or_default().lines().filter_map(line).collect()
}

/// Reftables are not plain text, so git reads them.
fn asked(git: &Repository, refs: &str) -> Vec<Entry> {
    from_log(git, &["--walk-reflogs", "--date=unix", "--format=%gD %H %gs", refs])
}

fn from_log(git: &Repository, arguments: &[&str]) -> Vec<Entry> {
    let line = |line: &str| {
        let (name, rest) = line.split_once("@{")?;
        let (seconds, rest) = rest.split_once("} ")?;
        let (commit, message) = rest.split_once(' ')?;
        entry(name.strip_prefix("refs/remotes/").unwrap_or(name), commit, seconds, message)
    };
    let output = git.ask([&["log", "-100", "--no-show-signature"], arguments, &["--"]].concat());
    output.unwrap_or_default().lines().rev().filter_map(line).collect()
}

fn entry(name: &str, commit: &str, seconds: &str, message: &str) -> Option<Entry> {
    let time = Time::from_millis(seconds.parse::<i64>().ok()?.checked_mul(1000)?);
    let entry = Entry { name: name.into(), commit: commit.into(), time, message: message.into() };
    (commit.len() >= 40 && is_commit_id(commit)).then_some(entry)
}

/// Whole or abbreviated.
pub fn is_commit_id(word: &str) -> bool {
    (4..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Git's usual abbreviation, for when git cannot be asked for it.
pub fn short(commit: &str) -> String {
    text::fitting(commit, 7).to_owned()
}
