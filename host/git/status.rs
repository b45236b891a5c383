//! `git status`, as a table.

use super::Repository;
use crate::runtime::wit::shell::GitState;
use anyhow::Result;
use std::{
    collections::{BTreeMap, HashMap},
    sync::OnceLock,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileStatus {
    pub state: GitState,
    /// In the index, but not in HEAD.
    pub added: bool,
    /// In HEAD, but not in the index.
    pub removed: bool,
    /// In HEAD or the index, but gone from the working tree.
    pub deleted: bool,
}

impl FileStatus {
    pub fn of(state: GitState) -> Self {
        Self { state, added: false, removed: false, deleted: false }
    }

    pub fn is_in_index(self) -> bool {
        !self.removed && !self.state.intersects(GitState::UNTRACKED | GitState::IGNORED)
    }

    pub fn is_in_head(self) -> bool {
        self.removed || self.is_in_index() && !self.added
    }

    /// After `git reset` to a revision that has the file, or lacks it.
    pub fn unstaged(self, revision_has_it: bool) -> Self {
        let state = match revision_has_it {
            true if self.state == GitState::CLEAN => return self,
            true => GitState::UNSTAGED,
            false if self.deleted => GitState::empty(),
            false if self.state == GitState::IGNORED => return self,
            false => GitState::UNTRACKED,
        };
        Self { deleted: self.deleted, ..Self::of(state) }
    }

    /// After `git rm --cached`.
    pub fn untracked(self) -> Self {
        let mut untracked = self.unstaged(false);
        if self.is_in_head() {
            untracked.state |= GitState::STAGED;
            untracked.removed = true;
        }
        untracked
    }

    /// After `git add --intent-to-add`.
    pub fn intended(self) -> Self {
        match self.state.contains(GitState::UNTRACKED) {
            true => Self { added: !self.removed, ..Self::of(GitState::UNSTAGED) },
            false => self,
        }
    }
}

/// By path in the working tree. A directory that is ignored as a whole ends in `/`.
pub struct Status {
    files: BTreeMap<String, FileStatus>,
    by_lower_case: OnceLock<HashMap<String, String>>,
}

impl Status {
    /// Of these paths, or of the whole working tree if there are none.
    pub fn read(repository: &Repository, paths: &[&str]) -> Result<Self> {
        const ARGUMENTS: [&str; 9] = [
            "--literal-pathspecs",
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--ignored=matching",
            "--ignore-submodules=all",
            "--no-renames",
            "--",
        ];
        let mut files = BTreeMap::new();
        for line in repository.ask(ARGUMENTS.iter().chain(paths))?.split_terminator('\0') {
            let (&[index, tree, ..], Some(path)) = (line.as_bytes(), line.get(3..)) else {
                continue;
            };
            let file = files.entry(path.to_owned()).or_insert(FileStatus::of(GitState::empty()));
            let facts = [
                (index == b'?', GitState::UNTRACKED),
                (index == b'!', GitState::IGNORED),
                (index.is_ascii_alphabetic(), GitState::STAGED),
                (tree.is_ascii_alphabetic(), GitState::UNSTAGED),
            ];
            facts
                .into_iter()
                .filter(|(holds, _)| *holds)
                .for_each(|(_, state)| file.state |= state);
            file.added |= index == b'A' || tree == b'A';
            file.removed |= index == b'D' && tree == b' ';
            file.deleted = tree == b'D' || index == b'D' && tree == b' ';
        }
        Ok(Self { files, by_lower_case: OnceLock::new() })
    }

    /// A file that git has never heard of and that does not exist counts as clean.
    pub fn of(&self, path: &str) -> FileStatus {
        let folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
        let found = [path].into_iter().chain(folders).find_map(|name| self.files.get(name));
        found.copied().unwrap_or(FileStatus::of(GitState::CLEAN))
    }

    /// For a file system that ignores letter case, where git may spell the path differently.
    pub fn of_any_case(&self, path: &str) -> FileStatus {
        let spell = || self.files.keys().map(|name| (name.to_lowercase(), name.clone())).collect();
        let respelt = self.by_lower_case.get_or_init(spell).get(&path.to_lowercase());
        self.of(respelt.filter(|_| !self.files.contains_key(path)).map_or(path, String::as_str))
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, FileStatus)> {
        self.files
            .iter()
            .filter(|(path, _)| !path.ends_with('/'))
            .map(|(path, file)| (path.as_str(), *file))
    }
}
