//! One thing that a call does, to the files that it chooses.

use super::targets::{CopiedTree, Shell, Targets};
use crate::{
    files::paths,
    git::{Pathspecs, Repository},
    project::{Place, Project},
    runtime::wit::{
        Action,
        events::ToolFile,
        shell::{Cleaned, Effect, GitState, IndexChange, Target, Tracked, Word},
    },
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// As an effect's directory, the top of the working tree in which the call starts.
pub const TOP: &str = ":/";

/// Where a call starts.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub project: &'a Project,
    pub directory: &'a Path,
    pub home: &'a Path,
}

impl<'a> Origin<'a> {
    /// A path as a bridge or the matcher gives it. None if it is too long to name a file.
    pub fn real(self, path: &str) -> Option<PathBuf> {
        if path == TOP {
            return Some(Repository::containing(&self.real(".")?)?.work_tree);
        }
        (path.len() <= paths::LONGEST)
            .then(|| self.project.real(&paths::absolute(path, self.directory, self.home)))
    }

    pub fn shell(self, directory: &str) -> Option<Shell<'a>> {
        Some(Shell {
            directory: self.real(directory)?,
            home: self.home,
            known: &self.project.checkout,
        })
    }
}

pub struct Aim {
    pub action: Action,
    /// Its index among the script's effects.
    pub effect: Option<u32>,
    pub leaves_work: bool,
    pub(super) choice: Choice,
}

pub(super) enum Choice {
    Paths {
        /// By [`Project::key`].
        files: BTreeMap<Place, Place>,
        /// By [`folder_key`], as is the next.
        trees: BTreeMap<PathBuf, PathBuf>,
        copied_trees: BTreeMap<PathBuf, Vec<CopiedTree>>,
    },
    Git(Box<GitChoice>),
}

pub(super) struct GitChoice {
    pub repository: Repository,
    pub pathspecs: Pathspecs,
    pub by: GitRule,
    /// A stash starts from HEAD's files, even if it then puts the index back.
    pub is_stash: bool,
}

pub(super) enum GitRule {
    Tracked(Tracked),
    /// `git clean` is asked itself, in this directory and with these arguments.
    Cleaned {
        cleaned: Cleaned,
        directory: PathBuf,
        arguments: Vec<String>,
    },
    Indexed(IndexChange),
}

impl Aim {
    pub fn of_tool(file: &ToolFile, origin: Origin) -> Self {
        let targets =
            Targets { files: origin.real(&file.path).into_iter().collect(), ..Targets::default() };
        Self {
            action: file.action,
            effect: None,
            leaves_work: true,
            choice: Choice::paths(targets, origin.project),
        }
    }

    /// None if it can touch nothing in the project.
    pub fn of_effect(effects: &[Effect], index: usize, origin: Origin) -> Option<Self> {
        let effect = &effects[index];
        let shell = origin.shell(&effect.directory)?;
        let git = |words: &[Word], by| {
            let repository = Repository::containing(&shell.directory)?;
            origin.project.locate(&repository.work_tree)?;
            let pathspecs = Pathspecs::parse(
                &shell.expand_all(words),
                &shell.directory,
                &repository.work_tree,
            )?;
            Some(Box::new(GitChoice {
                repository,
                pathspecs,
                by,
                is_stash: effect.cause == "git stash",
            }))
        };
        let choice = match &effect.target {
            Target::Files(files) if effect.cause == "git worktree" => {
                Choice::paths(shell.worktrees(&files.paths)?, origin.project)
            }
            Target::Files(files) => {
                let mut targets = shell.files(files);
                // `mv` is a copy and then a removal, and it removes only what it has copied.
                if let [.., before] = &effects[..index]
                    && let Target::Copies(copies) = &before.target
                    && (&*before.cause, &*effect.cause) == ("mv", "mv")
                    && (&copies.sources, &before.directory) == (&files.paths, &effect.directory)
                {
                    let kept = shell.not_copied(copies);
                    targets.files.retain(|path| !kept.contains(path));
                    targets.trees.retain(|path| !kept.contains(path));
                }
                Choice::paths(targets, origin.project)
            }
            Target::Copies(copies) => Choice::paths(shell.copies(copies), origin.project),
            Target::Indexed(indexed) => {
                Choice::Git(git(&indexed.pathspecs, GitRule::Indexed(indexed.change.clone()))?)
            }
            Target::Tracked(tracked) => {
                let is_due = |choice: &GitChoice| {
                    tracked
                        .during
                        .as_deref()
                        .is_none_or(|name| choice.repository.in_progress() == Some(name))
                };
                Choice::Git(
                    git(&tracked.pathspecs, GitRule::Tracked(tracked.clone()))
                        .filter(|choice| is_due(choice))?,
                )
            }
            Target::Cleaned(cleaned) => {
                let here = [Word { text: ".".to_owned(), glob: false }];
                let words =
                    if cleaned.pathspecs.is_empty() { &here[..] } else { &cleaned.pathspecs };
                let arguments = dry_clean(cleaned, &shell);
                let rule = GitRule::Cleaned {
                    cleaned: cleaned.clone(),
                    directory: shell.directory.clone(),
                    arguments,
                };
                let mut choice = git(words, rule)?;
                // An ignored folder goes whole if a pattern might match within it.
                if cleaned.states.contains(GitState::IGNORED) {
                    choice.pathspecs.widen_patterns();
                }
                Choice::Git(choice)
            }
        };
        Some(Self {
            action: effect.action,
            effect: index.try_into().ok(),
            leaves_work: effect.leaves_work,
            choice,
        })
    }

    /// The files that it names one by one.
    pub fn named(&self) -> impl Iterator<Item = &Place> {
        let files = if let Choice::Paths { files, .. } = &self.choice { Some(files) } else { None };
        files.into_iter().flat_map(BTreeMap::values)
    }

    pub(super) fn unstages(&self) -> bool {
        let Choice::Git(git) = &self.choice else { return false };
        matches!(git.by, GitRule::Indexed(IndexChange::Unstage(_)))
    }

    /// Every file that it may touch has a path in its checkout, or a checkout, that starts with one of these.
    pub fn starts(&self, project: &Project) -> Vec<String> {
        match &self.choice {
            Choice::Paths { files, trees, copied_trees } => {
                let folders =
                    trees.values().chain(copied_trees.values().flatten().map(|copy| &copy.to));
                let start = |folder: &PathBuf| match project.locate(folder) {
                    Some(place) => place.path,
                    None if project.root.starts_with(folder) => String::new(),
                    // It may hold worktrees, whose lines name their checkout.
                    None => paths::text(folder),
                };
                files.values().map(|place| place.path.clone()).chain(folders.map(start)).collect()
            }
            Choice::Git(_) if self.unstages() => Vec::new(),
            Choice::Git(git) => {
                let nested = project
                    .locate(&git.repository.work_tree)
                    .map(|place| place.path)
                    .unwrap_or_default();
                git.pathspecs
                    .starts()
                    .into_iter()
                    .map(|start| paths::text(&Path::new(&nested).join(start)))
                    .collect()
            }
        }
    }

    /// Whether it may touch the file, as far as can be told without git.
    pub(super) fn may_touch(&self, place: &Place, project: &Project) -> bool {
        match &self.choice {
            Choice::Paths { files, trees, copied_trees } => {
                let path = place.absolute();
                let writes = |copy: &CopiedTree| {
                    project.below(&path, &copy.to).is_some_and(|rest| copy.writes(&rest))
                };
                let is_taken = |folder: &Path| {
                    trees.contains_key(folder)
                        || copied_trees.get(folder).is_some_and(|copies| copies.iter().any(writes))
                };
                files.contains_key(&project.key(place.clone()))
                    || folder_key(&path, project).ancestors().any(is_taken)
            }
            Choice::Git(git) => {
                git.path_of(place, project).is_some_and(|path| git.pathspecs.matches(&path))
            }
        }
    }
}

impl Choice {
    fn paths(targets: Targets, project: &Project) -> Self {
        let places = targets.files.iter().filter_map(|file| project.locate(file));
        let files = places
            .filter(|place| !place.path.is_empty())
            .map(|place| (project.key(place.clone()), place));
        let trees = targets.trees.into_iter().map(|tree| (folder_key(&tree, project), tree));
        let mut copied_trees = BTreeMap::<_, Vec<_>>::new();
        for copy in targets.copied_trees {
            copied_trees.entry(folder_key(&copy.to, project)).or_default().push(copy);
        }
        Self::Paths { files: files.collect(), trees: trees.collect(), copied_trees }
    }
}

/// Equal for every spelling of one real path.
fn folder_key(path: &Path, project: &Project) -> PathBuf {
    if project.ignores_case() { paths::text(path).to_lowercase().into() } else { path.to_owned() }
}

impl GitChoice {
    /// The file's path in this working tree. A worktree that lies inside it is no part of it.
    pub fn path_of(&self, place: &Place, project: &Project) -> Option<String> {
        if place.checkout == self.repository.work_tree {
            return Some(place.path.clone());
        }
        let below = project.below(&place.absolute(), &self.repository.work_tree)?;
        (self.repository.work_tree.starts_with(&place.checkout) || self.takes_repositories())
            .then(|| paths::text(&below))
    }

    pub fn takes_repositories(&self) -> bool {
        matches!(&self.by, GitRule::Cleaned { cleaned, .. } if cleaned.repositories)
    }
}

fn dry_clean(cleaned: &Cleaned, shell: &Shell) -> Vec<String> {
    let ignored = if cleaned.states.contains(GitState::UNTRACKED) { "-x" } else { "-X" };
    let flags = [
        (cleaned.directories, "-d"),
        (cleaned.repositories, "-ff"),
        (cleaned.states.contains(GitState::IGNORED), ignored),
    ];
    let flags = flags.into_iter().filter(|(wanted, _)| *wanted).map(|(_, flag)| flag);
    let fixed = ["-c", "core.quotePath=false", "clean", "--dry-run"]
        .into_iter()
        .chain(flags)
        .map(str::to_owned);
    let excludes = cleaned.excludes.iter().map(|pattern| format!("--exclude={pattern}"));
    fixed
        .chain(excludes)
        .chain(["--".to_owned()])
        .chain(shell.expand_all(&cleaned.pathspecs))
        .collect()
}
