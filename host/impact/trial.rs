//! Decides, for files that an aim may touch, whether it does.

use super::{
    Aim, HeldFile, Witness,
    aim::{Choice, GitChoice, GitRule},
};
use crate::{
    files::paths,
    git::FileStatus,
    project::{Place, Project},
    runtime::wit::{
        Action,
        shell::{Cleaned, GitState, IndexChange, Tracked},
    },
};
use std::{
    cell::OnceCell,
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

pub(super) struct Trial<'a> {
    aim: &'a Aim,
    project: &'a Project,
    witness: &'a mut Witness,
    in_revision: OnceCell<BTreeSet<String>>,
    excluded: OnceCell<BTreeSet<String>>,
    cleaned: OnceCell<HashSet<PathBuf>>,
}

impl<'a> Trial<'a> {
    pub fn new(aim: &'a Aim, project: &'a Project, witness: &'a mut Witness) -> Self {
        let (in_revision, excluded, cleaned) = Default::default();
        Self { aim, project, witness, in_revision, excluded, cleaned }
    }

    /// Git leaves the files of a nested repository alone.
    pub fn is_in_reach(&self, file: &HeldFile) -> bool {
        let Choice::Git(git) = &self.aim.choice else { return true };
        file.work_tree.as_ref() == Some(&git.repository.work_tree) || git.takes_repositories()
    }

    /// `status` is the file's by the time that the line gets this far.
    pub fn takes(&mut self, place: &Place, status: FileStatus) -> bool {
        let Choice::Git(git) = &self.aim.choice else {
            return !(self.aim.action == Action::Discard && status.deleted);
        };
        let path = git.path_of(place, self.project).unwrap_or_default();
        match &git.by {
            GitRule::Indexed(IndexChange::Unstage(_)) => false,
            GitRule::Indexed(_) => status.deleted && status.is_in_index(),
            GitRule::Tracked(tracked) => {
                self.chooses(git, tracked, &path, status)
                    && tracked
                        .unless_revision
                        .as_ref()
                        .is_none_or(|word| !self.witness.is_revision(&git.repository, word))
            }
            GitRule::Cleaned { cleaned, directory, .. } => {
                let before = self.witness.status(&git.repository).map(|all| all.of(&path));
                let is_ours = self.project.repository_of(place).as_ref() == Some(&git.repository);
                if is_ours && (status.is_in_index() || status.deleted) {
                    return false;
                }
                if is_ours
                    && before.is_some_and(FileStatus::is_in_index)
                    && place.absolute().exists()
                {
                    return self.cleans_once_untracked(git, cleaned, directory, &path);
                }
                let listed = || cleaned_paths(git, self.witness).into_iter().collect();
                let listed = self.cleaned.get_or_init(listed);
                place.absolute().ancestors().any(|path| listed.contains(path))
            }
        }
    }

    /// The status that a chosen file is left with.
    pub fn leaves(&mut self, place: &Place, status: FileStatus) -> FileStatus {
        let Choice::Git(git) = &self.aim.choice else { return status };
        let GitRule::Indexed(change) = &git.by else { return status };
        let path = git.path_of(place, self.project).unwrap_or_default();
        let mut left = match change {
            IndexChange::Unstage(None) => status.unstaged(status.is_in_head()),
            IndexChange::Unstage(Some(revision)) => {
                status.unstaged(self.files_of(git, revision).contains(&path))
            }
            IndexChange::Untrack => status.untracked(),
            IndexChange::Intend => status.intended(),
        };
        let leaves_index = status.is_in_index() && left.state.contains(GitState::UNTRACKED);
        if leaves_index && self.is_excluded(git, &path, true, &[]) {
            left.state = left.state & !GitState::UNTRACKED | GitState::IGNORED;
        }
        left
    }

    fn chooses(&mut self, git: &GitChoice, rule: &Tracked, path: &str, file: FileStatus) -> bool {
        let is_in_source =
            rule.source.as_ref().map(|source| self.files_of(git, source).contains(path));
        match is_in_source {
            Some(true) => true,
            // It stays deleted.
            Some(false) if file.deleted => false,
            _ if git.is_stash && file.removed && !file.deleted => true,
            // Those that take clean files go by the index, and take a deleted file for a clean one.
            _ if rule.states.contains(GitState::CLEAN) => {
                file.is_in_index() && (file.deleted || file.state.intersects(rule.states))
            }
            _ => file.state.intersects(rule.states),
        }
    }

    /// `git clean` cannot be asked about a file that leaves the index only earlier in the line.
    fn cleans_once_untracked(
        &mut self,
        git: &GitChoice,
        cleaned: &Cleaned,
        directory: &Path,
        path: &str,
    ) -> bool {
        let with_ignored = cleaned.states.contains(GitState::UNTRACKED | GitState::IGNORED);
        let is_excluded = self.is_excluded(git, path, !with_ignored, &cleaned.excludes);
        if is_excluded == cleaned.states.contains(GitState::UNTRACKED) {
            return false;
        }
        let folder = path[..path.rfind('/').map_or(0, |end| end + 1)].to_owned();
        cleaned.directories
            || !cleaned.pathspecs.is_empty()
            || git.repository.work_tree.join(&folder) == directory
            || (self.files_of(git, "HEAD").range(folder.clone()..).next())
                .is_some_and(|tracked| tracked.starts_with(&folder))
    }

    /// Whether a file in the index matches the `standard` ignore rules or `more`. An aim has one set of rules.
    fn is_excluded(
        &mut self,
        git: &GitChoice,
        path: &str,
        standard: bool,
        more: &[String],
    ) -> bool {
        let excluded = self.excluded.get_or_init(|| {
            let patterns = more.iter().map(|pattern| format!("--exclude={pattern}"));
            let rules = if standard { "--exclude-standard" } else { "--exclude=/.git" };
            let fixed = ["ls-files", "-z", "--cached", "--ignored", rules].map(str::to_owned);
            list(self.witness, git, &fixed.into_iter().chain(patterns).collect::<Vec<_>>())
        });
        excluded.contains(path)
    }

    /// An aim asks about one revision at most.
    fn files_of(&mut self, git: &GitChoice, revision: &str) -> &BTreeSet<String> {
        let arguments = ["ls-tree", "-rz", "--name-only", "--end-of-options", revision];
        self.in_revision.get_or_init(|| list(self.witness, git, &arguments))
    }
}

fn list(witness: &mut Witness, git: &GitChoice, arguments: &[impl AsRef<str>]) -> BTreeSet<String> {
    let names = witness.ask(&git.repository, &git.repository.work_tree, arguments);
    names.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
}

/// The files and directories that `git clean` says it would remove.
pub(super) fn cleaned_paths(git: &GitChoice, witness: &mut Witness) -> Vec<PathBuf> {
    let GitRule::Cleaned { directory, arguments, .. } = &git.by else { return Vec::new() };
    let answer = witness.ask(&git.repository, directory, arguments).unwrap_or_default();
    let names = answer.lines().filter_map(|line| line.strip_prefix("Would remove "));
    // For the characters that people put in names, git quotes as JSON does.
    let unquoted =
        |name: &str| serde_json::from_str::<String>(name).unwrap_or_else(|_| name.to_owned());
    names.map(|name| paths::normal(&directory.join(unquoted(name)))).collect()
}
