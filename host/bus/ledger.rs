//! What the publisher remembers between a session's events, in `bus/` of the state directory.

use super::{
    attempt::{Aim, Attempt},
    github::Opened,
    tree,
};
use crate::{git::Repository, state::State, text};
use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub const FOLDER: &str = "bus";
const MOST_ATTEMPTS: usize = 32;
const MOST_REMEMBERED: usize = 64;

/// One file per session. It exists only while it holds something.
pub trait Ledger: Default + Serialize + DeserializeOwned {
    const SUFFIX: &str;

    /// Drops the oldest of whatever there is too much of, and says whether anything is left.
    fn trim(&mut self) -> bool;

    fn read(state: &State, session: &str) -> Self {
        let bytes = state.folder(FOLDER).and_then(|folder| folder.read(&Self::name(session)));
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    fn change(state: &State, session: &str, change: impl FnOnce(&mut Self)) -> Result<()> {
        let folder = state.ensure_folder(FOLDER)?;
        let _lock = tree::lock(&folder)?;
        let mut ledger = Self::read(state, session);
        change(&mut ledger);
        if ledger.trim() {
            return folder.replace(&Self::name(session), &serde_json::to_vec(&ledger)?);
        }
        folder.remove(&Self::name(session));
        Ok(())
    }

    fn name(session: &str) -> String {
        text::stem(session) + Self::SUFFIX
    }
}

/// What every event must look at.
#[derive(Default, Serialize, Deserialize)]
pub struct Open {
    pub attempts: Vec<Attempt>,
    /// The folders of the bus, other than the project's, in which the session has a record.
    pub elsewhere: Vec<String>,
}

impl Ledger for Open {
    const SUFFIX: &str = ".open.json";

    fn trim(&mut self) -> bool {
        keep_newest(&mut self.attempts, MOST_ATTEMPTS)
            | keep_newest(&mut self.elsewhere, MOST_REMEMBERED)
    }
}

/// What the session has shipped lately.
#[derive(Default, Serialize, Deserialize)]
pub struct Made {
    pub commits: Vec<String>,
    /// The keys of their reflog entries.
    pub pushes: Vec<String>,
    pub pull_requests: Vec<Opened>,
}

impl Ledger for Made {
    const SUFFIX: &str = ".made.json";

    fn trim(&mut self) -> bool {
        keep_newest(&mut self.commits, MOST_REMEMBERED)
            | keep_newest(&mut self.pushes, MOST_REMEMBERED)
            | keep_newest(&mut self.pull_requests, MOST_REMEMBERED)
    }
}

fn keep_newest<T>(items: &mut Vec<T>, most: usize) -> bool {
    crate::state::keep_newest(items, most);
    !items.is_empty()
}

/// What other calls in the project have shipped, or are shipping.
#[derive(Default)]
pub struct Others {
    pub keys: Vec<String>,
    /// Those of other sessions.
    attempts: Vec<Attempt>,
}

impl Others {
    pub fn read(state: &State, session: &str) -> Self {
        let mut others = Self::default();
        for name in state.folder(FOLDER).map(|folder| folder.names()).unwrap_or_default() {
            if let Some(stem) = name.strip_suffix(Made::SUFFIX) {
                let made = Made::read(state, stem);
                others.keys.extend(made.commits.into_iter().chain(made.pushes));
            } else if let Some(stem) = name.strip_suffix(Open::SUFFIX)
                && name != Open::name(session)
            {
                others.attempts.extend(Open::read(state, stem).attempts);
            }
        }
        others.attempts.retain(|attempt| attempt.until >= state.now);
        others
    }

    /// Whether a peer's command that is not settled yet could make a commit with this subject here.
    pub fn may_commit(&self, git: &Repository, wording: &str) -> bool {
        let steps = self.attempts.iter().flat_map(|attempt| &attempt.steps);
        let mut here = steps.filter(|step| step.work_tree.as_ref() == Some(&git.work_tree));
        here.any(|step| match &step.aim {
            Aim::Commit { subject, amend } => subject.as_ref().map_or(*amend, |it| it == wording),
            _ => false,
        })
    }
}
