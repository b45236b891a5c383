//! One working tree of a repository, read from git's own files with no child process.

use crate::files::{self, paths};
use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub work_tree: PathBuf,
    /// Holds this working tree's HEAD and index.
    pub git_dir: PathBuf,
    /// Holds what all worktrees share.
    pub common_dir: PathBuf,
}

fn read_text(path: &Path) -> Option<String> {
    let bytes = files::read_bounded(path, 64 << 20).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

impl Repository {
    /// The innermost working tree around a real path.
    pub fn containing(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The working tree whose root this is.
    pub fn at(work_tree: &Path) -> Option<Self> {
        let dot_git = work_tree.join(".git");
        if fs::metadata(&dot_git).ok()?.is_dir() {
            let common_dir = paths::real_below(work_tree, &dot_git);
            return Some(Self { work_tree: work_tree.to_owned(), git_dir: dot_git, common_dir });
        }
        let git_dir = paths::real(&work_tree.join(read_text(&dot_git)?.strip_prefix("gitdir: ")?));
        let common = read_text(&git_dir.join("commondir")).unwrap_or_default();
        let common_dir = paths::real_below(&git_dir, &git_dir.join(common));
        Some(Self { work_tree: work_tree.to_owned(), git_dir, common_dir })
    }

    /// The worktrees of a bare repository have no main checkout, so the repository stands in.
    pub fn main_checkout(&self) -> &Path {
        if !self.git_dir.starts_with(self.common_dir.join("worktrees")) {
            return &self.work_tree;
        }
        match self.common_dir.parent() {
            Some(parent) if self.common_dir.ends_with(".git") => parent,
            _ => &self.common_dir,
        }
    }

    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        let root = |entry: fs::DirEntry| {
            let dot_git = entry.path().join(read_text(&entry.path().join("gitdir"))?);
            Some(paths::real(dot_git.parent()?))
        };
        let entries = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten();
        entries.flatten().filter_map(root).collect()
    }

    /// None if HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        let head = read_text(&self.git_dir.join("HEAD"))?;
        match head.strip_prefix("ref: refs/heads/")? {
            // What a repository with reftables keeps in this file.
            ".invalid" => self.ask(["symbolic-ref", "--quiet", "--short", "HEAD"]).ok(),
            branch => Some(branch.to_owned()),
        }
    }

    /// The commit at HEAD. None before the first one, and where refs are kept in reftables.
    pub fn head(&self) -> Option<String> {
        let head = read_text(&self.git_dir.join("HEAD"))?;
        let commit = match head.strip_prefix("ref: ") {
            None => head,
            Some(name) => read_text(&self.common_dir.join(name)).or_else(|| self.packed(name))?,
        };
        let is_id =
            (40..=64).contains(&commit.len()) && commit.bytes().all(|b| b.is_ascii_hexdigit());
        is_id.then_some(commit)
    }

    pub fn has_branch(&self, name: &str) -> bool {
        let name = format!("refs/heads/{name}");
        self.common_dir.join(&name).is_file() || self.packed(&name).is_some()
    }

    fn packed(&self, name: &str) -> Option<String> {
        let refs = read_text(&self.common_dir.join("packed-refs"))?;
        refs.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix(' ')).map(str::to_owned)
    }

    /// The command that has stopped half way, if any.
    pub fn in_progress(&self) -> Option<&'static str> {
        const MARKS: [(&str, &str); 6] = [
            ("rebase-apply/applying", "am"),
            ("rebase-apply", "rebase"),
            ("rebase-merge", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        MARKS.into_iter().find(|(mark, _)| self.git_dir.join(mark).exists()).map(|(_, name)| name)
    }
}
