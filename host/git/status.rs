//! `git status`, as a table.

use super::Repository;
use crate::runtime::wit::shell::GitState;
use anyhow::Result;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileStatus {
    pub state: GitState,
    /// In the index, but not in HEAD.
    pub added: bool,
    /// Tracked, but gone from the working tree.
    pub deleted: bool,
}

impl FileStatus {
    pub fn of(state: GitState) -> Self {
        Self { state, added: false, deleted: false }
    }

    /// What it becomes once `git reset` has taken it out of the index.
    pub fn unstaged(self) -> Self {
        match self.state.contains(GitState::STAGED) {
            false => self,
            true if self.added => Self::of(GitState::UNTRACKED),
            true => Self { state: GitState::UNSTAGED, ..self },
        }
    }
}

/// By path in the working tree. A directory that is ignored as a whole ends in `/`.
pub struct Status(BTreeMap<String, FileStatus>);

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
            file.added |= index == b'A';
            file.deleted = tree == b'D' || index == b'D' && tree == b' ';
        }
        Ok(Self(files))
    }

    /// A file that git has never heard of and that does not exist counts as clean.
    pub fn of(&self, path: &str) -> FileStatus {
        let folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
        let found = [path].into_iter().chain(folders).find_map(|name| self.0.get(name));
        found.copied().unwrap_or(FileStatus::of(GitState::CLEAN))
    }

    /// For a file system that ignores letter case, where git may spell the path differently.
    pub fn of_any_case(&self, path: &str) -> FileStatus {
        let wanted = path.to_lowercase();
        let respelt = || self.0.keys().find(|known| known.to_lowercase() == wanted);
        self.of(if self.0.contains_key(path) {
            path
        } else {
            respelt().map_or(path, String::as_str)
        })
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, FileStatus)> {
        self.0
            .iter()
            .filter(|(path, _)| !path.ends_with('/'))
            .map(|(path, file)| (path.as_str(), *file))
    }
}
