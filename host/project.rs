//! The project that a session works in, and where a file lies in it.

use crate::{
    environment::Environment,
    files::{Stamp, paths},
    git::Repository,
    text,
};
use serde::{Deserialize, Serialize};
use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::OnceLock,
};

#[derive(Clone, Debug)]
pub struct Project {
    /// The main checkout, which holds the state that all worktrees share.
    pub root: PathBuf,
    /// The session's own checkout.
    pub checkout: PathBuf,
    /// The repository at `checkout`.
    pub repository: Option<Repository>,
    ignores_case: OnceLock<bool>,
}

/// A real path in one of the project's checkouts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    /// Relative to `checkout`; empty for its root. First, since it mostly settles a comparison.
    pub path: String,
    pub checkout: PathBuf,
}

impl Place {
    pub fn absolute(&self) -> PathBuf {
        self.checkout.join(&self.path)
    }
}

impl Project {
    pub fn containing(directory: &Path) -> Self {
        let start = paths::real(directory);
        let repository = Repository::containing(&start);
        let (root, checkout) = match &repository {
            Some(git) => (git.main_checkout().to_owned(), git.work_tree.clone()),
            None => (start.clone(), start),
        };
        Self { root, checkout, repository, ignores_case: OnceLock::new() }
    }

    /// The project of a process that has no payload to go by.
    pub fn of(environment: &Environment) -> Self {
        Self::containing(&named_directory(environment).unwrap_or_else(|| environment.cwd.clone()))
    }

    /// The same project, seen from the worktree around `directory` if that is one of its own.
    pub fn entered_at(mut self, directory: &Path) -> Self {
        if let Some(place) = self.locate(directory).filter(|place| place.checkout != self.checkout)
        {
            self.repository = Repository::at(&place.checkout);
            self.checkout = place.checkout;
        }
        self
    }

    pub fn real(&self, path: &Path) -> PathBuf {
        paths::real_below(&self.checkout, path)
    }

    /// Where a real path lies. A nested repository counts as part of the checkout around it.
    pub fn locate(&self, real: &Path) -> Option<Place> {
        let is_ours = |folder: &Path| {
            let shares_history = |ours: &Repository| {
                Repository::at(folder).is_some_and(|other| other.common_dir == ours.common_dir)
            };
            folder == self.checkout
                || folder == self.root
                || self.repository.as_ref().is_some_and(shares_history)
        };
        let (checkout, rest) = match real.ancestors().find(|folder| is_ours(folder)) {
            Some(checkout) => (checkout, real.strip_prefix(checkout).ok()?.to_owned()),
            None => (self.checkout.as_path(), self.below(real, &self.checkout)?),
        };
        Some(Place { checkout: checkout.to_owned(), path: paths::text(&rest) })
    }

    /// What is left of `path` below `folder`, in any letter case where the file system ignores it.
    pub fn below(&self, path: &Path, folder: &Path) -> Option<PathBuf> {
        let mut rest = path.components();
        let same = |wanted: std::path::Component| {
            rest.next().is_some_and(|found| {
                found == wanted
                    || self.same_name(
                        &found.as_os_str().to_string_lossy(),
                        &wanted.as_os_str().to_string_lossy(),
                    )
            })
        };
        folder.components().all(same).then(|| rest.as_path().to_owned())
    }

    pub fn same_name(&self, one: &str, other: &str) -> bool {
        one == other || self.ignores_case() && one.to_lowercase() == other.to_lowercase()
    }

    pub fn same_place(&self, one: &Place, other: &Place) -> bool {
        self.same_name(&one.path, &other.path) && one.checkout == other.checkout
    }

    /// Equal for every spelling of one file.
    pub fn key(&self, place: Place) -> Place {
        if self.ignores_case() { Place { path: place.path.to_lowercase(), ..place } } else { place }
    }

    /// The repository that tracks a file: its checkout's, or one nested in that.
    pub fn repository_of(&self, place: &Place) -> Option<Repository> {
        let path = place.absolute();
        path.ancestors().skip(1).find_map(|folder| match &self.repository {
            Some(ours) if ours.work_tree == folder => Some(ours.clone()),
            _ => Repository::at(folder),
        })
    }

    pub fn ignores_case(&self) -> bool {
        *self.ignores_case.get_or_init(|| {
            let inode = |name| Stamp::of(&self.root.join(name)).map(|stamp| stamp.inode);
            inode(".CLAUDE").is_some_and(|upper| Some(upper) == inode(".claude"))
        })
    }

    /// `.claude/hooks/<name>` of the session's checkout, else of the main one, if either may exist.
    pub fn hooks_entry(&self, name: &str) -> Option<PathBuf> {
        let main = (self.root != self.checkout).then_some(&self.root);
        let candidates = [&self.checkout].into_iter().chain(main);
        // Whoever reads it reports what stands in the way, so that a team's rules do not vanish.
        let may_exist = |hooks: &PathBuf| match hooks.join(name).symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                hooks.is_symlink() && !hooks.exists()
            }
            Err(error) => error.kind() != ErrorKind::NotADirectory,
            Ok(_) => true,
        };
        Some(candidates.map(|checkout| checkout.join(".claude/hooks")).find(may_exist)?.join(name))
    }

    /// A file that exists once `init` has run here, and holds the project's root. It is kept with
    /// the user's data, so that neither `git clean` nor a clone can change it.
    pub fn set_up_mark(&self, environment: &Environment) -> PathBuf {
        let name = text::sha256(self.root.as_os_str().as_encoded_bytes());
        environment.data.join("projects").join(name)
    }
}

/// The directory that the client names as the project's.
pub fn named_directory(environment: &Environment) -> Option<PathBuf> {
    let named = environment.cwd.join(environment.variable("CLAUDE_PROJECT_DIR")?);
    named.is_dir().then_some(named)
}
