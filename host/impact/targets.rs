//! The real paths that a shell word names.

use crate::{
    files::paths,
    git,
    runtime::wit::shell::{Copies, Files, Placement, Word},
};
use glob::{MatchOptions, Pattern};
use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

/// Matches of one glob, and files of one walk, beyond this many are not seen.
pub const MOST_FILES: usize = 100_000;

#[derive(Debug, Default)]
pub struct Targets {
    pub files: Vec<PathBuf>,
    /// Directories, with all that is below them.
    pub trees: Vec<PathBuf>,
    pub copied_trees: Vec<CopiedTree>,
}

/// The files below `to` that have a counterpart below `from`.
#[derive(Debug)]
pub struct CopiedTree {
    pub from: PathBuf,
    pub to: PathBuf,
    pub overwrites: bool,
}

impl CopiedTree {
    pub fn writes(&self, below: &Path) -> bool {
        let exists = |root: &Path| root.join(below).symlink_metadata().is_ok();
        exists(&self.from) && (self.overwrites || !exists(&self.to))
    }

    pub fn files(&self, most: usize) -> impl Iterator<Item = PathBuf> {
        let below =
            walk(&self.from, most).into_iter().map(|file| paths::relative(&file, &self.from));
        below.filter(|below| self.writes(below)).map(|below| self.to.join(below))
    }
}

/// Where a command runs.
pub struct Shell<'a> {
    pub directory: PathBuf,
    pub home: &'a Path,
    /// A real path that most others start with.
    pub known: &'a Path,
}

impl Shell<'_> {
    /// As the program receives them, but for `~`, which becomes the home directory.
    pub fn expand(&self, word: &Word) -> Vec<String> {
        let (base, text) = match word.text.strip_prefix("~/") {
            Some(rest) => (self.home, rest),
            None if word.text == "~" => (self.home, ""),
            None => (Path::new(""), word.text.as_str()),
        };
        let as_written = || vec![paths::text(&base.join(text))];
        if !word.glob {
            return as_written();
        }
        let root = Pattern::escape(&paths::text(&self.directory.join(base)));
        let pattern = paths::text(
            &Path::new(&root).join(git::translate_wildcards(&text.replace('\\', "[\\\\]"), false)),
        );
        // The walk hides every dot file if told to hide any, even from a pattern that starts with a dot.
        let hiding = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let is_visible = |path: &PathBuf| {
            let mut parts = Path::new(&pattern).components().rev().zip(path.components().rev());
            parts.all(|(wanted, found)| {
                let (wanted, found) =
                    (wanted.as_os_str().to_string_lossy(), found.as_os_str().to_string_lossy());
                !found.starts_with('.')
                    || wanted == found
                    || found != ".."
                        && Pattern::new(&wanted)
                            .is_ok_and(|wanted| wanted.matches_with(&found, hiding))
            })
        };
        let is_not_itself = |path: &PathBuf| !path.as_os_str().as_encoded_bytes().ends_with(b"/.");
        let found = glob::glob(&pattern)
            .into_iter()
            .flatten()
            .flatten()
            .filter(is_visible)
            .filter(is_not_itself);
        let matches: Vec<_> = found.take(MOST_FILES).map(|path| paths::text(&path)).collect();
        if matches.is_empty() { as_written() } else { matches }
    }

    pub fn expand_all(&self, words: &[Word]) -> Vec<String> {
        words.iter().flat_map(|word| self.expand(word)).collect()
    }

    fn real(&self, name: &str, follows_links: bool) -> Option<PathBuf> {
        let path = Some(self.directory.join(name))
            .filter(|_| (1..=paths::LONGEST).contains(&name.len()))?;
        let names_a_link =
            !follows_links && !name.ends_with('/') && !name.ends_with("/.") && name != ".";
        Some(match (path.parent(), path.file_name()) {
            (Some(parent), Some(last)) if names_a_link => {
                paths::real_below(self.known, parent).join(last)
            }
            _ => paths::real_below(self.known, &path),
        })
    }

    pub fn files(&self, files: &Files) -> Targets {
        let mut targets = Targets::default();
        for name in self.expand_all(&files.paths) {
            match self.real(&name, files.follows_links) {
                Some(path) if !is_directory(&path) && !name.ends_with('/') => {
                    targets.files.push(path)
                }
                Some(path) if files.recursive => targets.trees.push(path),
                _ => {}
            }
        }
        targets
    }

    /// Git takes a name for the end of just one worktree's path, and otherwise for a path.
    pub fn worktrees(&self, names: &[Word]) -> Option<Targets> {
        let all = git::Repository::containing(&self.directory)?.linked_worktrees();
        let find = |name: &String| {
            let mut ending = all.iter().filter(|root| root.ends_with(name));
            match (ending.next(), ending.next()) {
                (Some(root), None) => Some(root.clone()),
                _ => self.real(name, true).filter(|path| all.contains(path)),
            }
        };
        let trees = self.expand_all(names).iter().filter_map(find).collect();
        Some(Targets { trees, ..Targets::default() })
    }

    /// The sources that are passed over because their destination exists.
    pub fn not_copied(&self, copies: &Copies) -> HashSet<PathBuf> {
        if copies.overwrites {
            return HashSet::new();
        }
        let pairs = self.pairs(copies, self.expand_all(&copies.sources)).into_iter();
        let blocked = pairs.filter(|(_, to)| self.directory.join(to).symlink_metadata().is_ok());
        blocked.filter_map(|(source, _)| self.real(&source, false)).collect()
    }

    /// Each source, with the name that its copy gets.
    pub fn pairs(&self, copies: &Copies, mut sources: Vec<String>) -> Vec<(String, String)> {
        sources.extend(self.expand(&copies.destination));
        let Some(destination) = sources.pop() else { return Vec::new() };
        let is_into = match copies.placement {
            Placement::IntoDirectory => true,
            Placement::AsNamed => false,
            Placement::WhicheverExists => {
                sources.len() > 1 || self.directory.join(&destination).is_dir()
            }
        };
        let pair = |source: String| {
            let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let to = if is_into { format!("{destination}/{name}") } else { destination.clone() };
            (source, to)
        };
        sources.into_iter().map(pair).collect()
    }

    pub fn copies(&self, copies: &Copies) -> Targets {
        let mut targets = Targets::default();
        for (source, to) in self.pairs(copies, self.expand_all(&copies.sources)) {
            let Some((from, to)) =
                self.real(&source, !copies.recursive).zip(self.real(&to, copies.follows_links))
            else {
                continue;
            };
            if !is_directory(&from) {
                targets
                    .files
                    .extend((from != to && (copies.overwrites || !to.exists())).then_some(to));
            } else if copies.recursive {
                targets.copied_trees.push(CopiedTree { from, to, overwrites: copies.overwrites });
            }
        }
        targets
    }
}

pub fn is_directory(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_dir())
}

/// Shallow files first. Symlinks are not followed.
pub fn walk(tree: &Path, most: usize) -> Vec<PathBuf> {
    let (mut files, mut folders) =
        (Vec::new(), std::collections::VecDeque::from([tree.to_owned()]));
    while let Some(folder) = folders.pop_front().filter(|_| files.len() < most) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(most - files.len()) {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push_back(entry.path()),
                _ => files.push(entry.path()),
            }
        }
    }
    files
}
