//! One session's record in one repository, in OrchestKit's format.

use crate::{clock::Time, state::lenient, text};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub const RUNNING: &str = "running";
pub const COMPLETED: &str = "completed";

/// Other programs keep files in the same tree. Only a record has all of the required fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub repo: String,
    /// The main checkout. Only the records that svs-host has published to have it.
    #[serde(default, deserialize_with = "lenient")]
    pub repo_path: Option<PathBuf>,
    /// The session's own project, if that is not this repository.
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    project_path: Option<PathBuf>,
    pub session_id: String,
    #[serde(default, deserialize_with = "lenient")]
    pub started_at: Time,
    #[serde(default, deserialize_with = "lenient")]
    pub last_heartbeat: Time,
    /// [`RUNNING`] or [`COMPLETED`], unless another program wrote it.
    pub status: String,
    #[serde(default, deserialize_with = "lenient")]
    pub last_commit: Option<Commit>,
    #[serde(default, deserialize_with = "lenient")]
    pub last_push: Option<Push>,
    #[serde(default, deserialize_with = "lenient")]
    pub last_pr: Option<PullRequest>,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Commit {
    /// Abbreviated.
    pub sha: String,
    /// The subject.
    #[serde(default)]
    pub msg: String,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Push {
    /// As the remote names it.
    pub branch: String,
    /// The abbreviated commit, or the branch again if that is not known.
    #[serde(default, rename = "ref")]
    pub commit: String,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    #[serde(default)]
    pub url: Option<String>,
    /// `open`, `draft`, `merged` or `closed`.
    pub state: String,
}

impl Commit {
    pub fn is(&self, id: &str) -> bool {
        self.sha.len() >= 4 && id.starts_with(&self.sha)
    }
}

impl Record {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(text::without_bom(bytes)).ok()
    }

    /// Where the session's own record and inbox are.
    pub fn project(&self) -> Option<&Path> {
        self.project_path.as_deref().or(self.repo_path.as_deref())
    }

    pub fn is_running(&self) -> bool {
        self.status == RUNNING
    }
}
