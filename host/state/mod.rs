//! `.claude/state/`: what the sessions of one project know of each other. `docs/state.md` has the formats.

mod holdings;
pub mod log;
mod queue;
mod record;
mod saved;
mod sessions;
mod sweep;
mod touches;

pub use holdings::{Holding, Survey};
pub use queue::{Message, Notice, Queue, Taken};
pub use record::{Call, Claim, Receipt, Record, Tracking, Wait, keep_newest, lenient};
pub use sessions::{Presence, Session};
pub use touches::Touch;

use crate::{
    clock::Time,
    config::Thresholds,
    files::{Dir, Lock, paths},
    project::Project,
};
use anyhow::{Context, Result, anyhow, ensure};
use std::{path::PathBuf, time::Duration};

/// The folder of marks for the faults that sessions have been told of.
pub const TOLD: &str = "told";
const LOCK: &str = "lock";
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// Reading needs no lock and never fails: what cannot be read is not there. Whoever reads in order
/// to write holds [`State::lock`] meanwhile.
pub struct State {
    dir: Result<Dir, String>,
    pub project: Project,
    pub now: Time,
    pub thresholds: Thresholds,
}

impl State {
    /// Creates nothing.
    pub fn open(project: Project, now: Time, thresholds: Thresholds) -> Self {
        let dir = Self::location(&project).and_then(|path| {
            Dir::open(&path).with_context(|| format!("cannot open {}", path.display()))
        });
        Self { dir: dir.map_err(|error| format!("{error:#}")), project, now, thresholds }
    }

    pub fn create(project: Project, now: Time, thresholds: Thresholds) -> Self {
        let dir = Self::location(&project).and_then(|path| Dir::create(&path));
        Self { dir: dir.map_err(|error| format!("{error:#}")), project, now, thresholds }
    }

    fn location(project: &Project) -> Result<PathBuf> {
        let named = project.root.join(".claude");
        let parent = paths::real_below(&project.root, &named);
        ensure!(
            parent.starts_with(&project.root),
            "{} leads out of the project through a symlink; remove the link",
            named.display()
        );
        let state = parent.join("state");
        ensure!(!state.is_symlink(), "{} is a symlink; remove the link", state.display());
        Ok(state)
    }

    pub fn dir(&self) -> Result<&Dir> {
        self.dir.as_ref().map_err(|error| anyhow!("{error}"))
    }

    /// A subdirectory such as `sessions/_archive`, if it exists.
    pub fn folder(&self, path: &str) -> Option<Dir> {
        let (first, second) = path.split_once('/').map_or((path, None), |(a, b)| (a, Some(b)));
        let folder = self.dir.as_ref().ok()?.child(first)?;
        match second {
            Some(name) => folder.child(name),
            None => Some(folder),
        }
    }

    pub fn ensure_folder(&self, path: &str) -> Result<Dir> {
        match path.split_once('/') {
            Some((first, second)) => self.dir()?.ensure_child(first)?.ensure_child(second),
            None => self.dir()?.ensure_child(path),
        }
    }

    /// Hold it only for reading and writing state: never while a guest or git runs.
    pub fn lock(&self) -> Result<Lock> {
        let dir = self.dir()?;
        Lock::acquire(dir.ensure_file(LOCK)?, LOCK_PATIENCE).with_context(|| {
            format!(
                "another process has held {} for over a second",
                dir.path().join(LOCK).display()
            )
        })
    }
}

fn json_line(value: &impl serde::Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).unwrap_or_default();
    line.push(b'\n');
    line
}
