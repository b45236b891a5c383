//! Which held files a call would hit.

use super::{
    Aim, HeldFile, Witness,
    aim::{Choice, GitChoice, GitRule},
};
use crate::{
    files::paths,
    git::FileStatus,
    project::{Place, Project},
    runtime::wit::{Action, context::Contact, shell::GitState},
    state::{Holding, State},
};
use std::{
    cell::OnceCell,
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Clone, Debug)]
pub struct Hit {
    pub file: Arc<HeldFile>,
    pub action: Action,
    pub contact: Contact,
    pub effect: Option<u32>,
}

/// All that one call aims at.
#[derive(Default)]
pub struct Impact {
    pub aims: Vec<Aim>,
    /// The client cut a written path off.
    pub path_lost: bool,
}

/// Stands for the state directory when asking whether that would be removed.
fn state_file(project: &Project) -> Place {
    Place { checkout: project.root.clone(), path: ".claude/state/file-touches.jsonl".to_owned() }
}

impl Aim {
    fn may_remove_state(&self, project: &Project) -> bool {
        let takes_ignored = match &self.choice {
            Choice::Paths { .. } => true,
            Choice::Git(git) => match &git.by {
                GitRule::Tracked(tracked) => tracked.states.contains(GitState::IGNORED),
                GitRule::Cleaned { states, .. } => states.contains(GitState::IGNORED),
                GitRule::Unstaged => false,
            },
        };
        self.action == Action::Discard
            && takes_ignored
            && self.may_touch(&state_file(project), project)
    }

    /// Whether it writes the same path in another worktree.
    fn is_twin_of(&self, place: &Place, project: &Project) -> bool {
        matches!(self.action, Action::Edit | Action::Replace)
            && self.named().any(|named| {
                named.checkout != place.checkout && project.same_name(&named.path, &place.path)
            })
    }

    fn unstages(&self) -> bool {
        matches!(&self.choice, Choice::Git(git) if matches!(git.by, GitRule::Unstaged))
    }
}

impl Impact {
    fn concerns_all(&self, project: &Project) -> bool {
        self.path_lost || self.aims.iter().any(|aim| aim.may_remove_state(project))
    }

    /// For [`State::survey`].
    pub fn scope(&self, project: &Project) -> Vec<String> {
        if self.concerns_all(project) {
            return vec![String::new()];
        }
        let mut starts: Vec<_> = self.aims.iter().flat_map(|aim| aim.starts(project)).collect();
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// Keeps the holdings that the call may concern. It runs no git.
    pub fn narrow(&self, mut holdings: Vec<Holding>, project: &Project) -> Vec<Holding> {
        if !self.concerns_all(project) {
            let harming = || self.aims.iter().filter(|aim| !aim.unstages());
            holdings.retain(|held| {
                harming().any(|aim| {
                    aim.may_touch(&held.place, project) || aim.is_twin_of(&held.place, project)
                })
            });
        }
        holdings
    }

    /// `holdings` have been narrowed. Git decides which still stand, and which files its own commands take.
    pub fn hits(&self, holdings: Vec<Holding>, state: &State, witness: &mut Witness) -> Vec<Hit> {
        let project = &state.project;
        for aim in &self.aims {
            // One status of the whole tree then serves for the holdings and for the policies.
            if let Choice::Git(git) = &aim.choice
                && holdings.iter().any(|held| aim.may_touch(&held.place, project))
            {
                witness.status(&git.repository);
            }
        }
        let files: Vec<_> = witness.confirm(state, holdings).into_iter().map(Arc::new).collect();
        let mut statuses: Vec<_> = files.iter().map(|file| expected_status(file)).collect();
        let mut hits = Vec::new();
        for aim in self.aims.iter().filter(|_| !files.is_empty()) {
            let mut trial = Trial::new(aim, project, witness);
            let ignored = FileStatus::of(GitState::IGNORED);
            let removes_state =
                aim.may_remove_state(project) && trial.takes(&state_file(project), ignored);
            for (file, status) in files.iter().zip(&mut statuses) {
                let is_chosen = aim.may_touch(&file.place, project) && trial.is_in_reach(file);
                let contact = if is_chosen && aim.unstages() {
                    *status = status.unstaged();
                    continue;
                } else if is_chosen && trial.takes(&file.place, *status) {
                    Contact::Direct
                } else if removes_state {
                    Contact::StateDirectory
                } else if aim.is_twin_of(&file.place, project) {
                    Contact::OtherWorktree
                } else {
                    continue;
                };
                hits.push(Hit {
                    file: Arc::clone(file),
                    action: aim.action,
                    contact,
                    effect: aim.effect,
                });
            }
        }
        let lost =
            |file| Hit { file, action: Action::Replace, contact: Contact::PathLost, effect: None };
        hits.extend(files.into_iter().filter(|_| self.path_lost).map(lost));
        hits
    }
}

/// A write in flight is about to change its file. If git did not answer, the holding says that it has changed.
fn expected_status(file: &HeldFile) -> FileStatus {
    let mut status = file.status.unwrap_or(FileStatus::of(GitState::UNSTAGED));
    if status.state == GitState::CLEAN && file.holdings.iter().any(|held| held.in_flight) {
        status.state =
            if file.place.absolute().exists() { GitState::UNSTAGED } else { GitState::UNTRACKED };
    }
    status
}

/// Decides, for files that an aim may touch, whether it does.
pub(super) struct Trial<'a> {
    aim: &'a Aim,
    project: &'a Project,
    witness: &'a mut Witness,
    in_source: OnceCell<HashSet<String>>,
    cleaned: OnceCell<HashSet<PathBuf>>,
}

impl<'a> Trial<'a> {
    pub fn new(aim: &'a Aim, project: &'a Project, witness: &'a mut Witness) -> Self {
        Self { aim, project, witness, in_source: OnceCell::new(), cleaned: OnceCell::new() }
    }

    /// Git leaves the files of a nested repository alone.
    fn is_in_reach(&self, file: &HeldFile) -> bool {
        match &self.aim.choice {
            Choice::Paths { .. } => true,
            Choice::Git(git) => file.work_tree.as_ref() == Some(&git.repository.work_tree),
        }
    }

    pub fn takes(&mut self, place: &Place, status: FileStatus) -> bool {
        let Choice::Git(git) = &self.aim.choice else {
            return !(self.aim.action == Action::Discard && status.deleted);
        };
        let ask = |witness: &mut Witness, arguments: &[&str]| {
            witness.ask(&git.repository, &git.repository.work_tree, arguments)
        };
        match &git.by {
            GitRule::Unstaged => false,
            GitRule::Cleaned { states, .. } => {
                // With `-e`, git's own idea of what is ignored differs from the status.
                status.state.intersects(*states | GitState::UNTRACKED) && {
                    let cleaned = self
                        .cleaned
                        .get_or_init(|| cleaned_paths(git, self.witness).into_iter().collect());
                    place.absolute().ancestors().any(|path| cleaned.contains(path))
                }
            }
            GitRule::Tracked(tracked) => {
                let is_in = |source: &String| {
                    let listed = self.in_source.get_or_init(|| {
                        let names = ask(
                            self.witness,
                            &["ls-tree", "-rz", "--name-only", "--end-of-options", source],
                        );
                        names
                            .unwrap_or_default()
                            .split_terminator('\0')
                            .map(str::to_owned)
                            .collect()
                    });
                    git.path_of(place, self.project).is_some_and(|path| listed.contains(&path))
                };
                (status.state.intersects(tracked.states)
                    || tracked.source.as_ref().is_some_and(is_in))
                    && tracked.unless_revision.as_ref().is_none_or(|word| {
                        ask(
                            self.witness,
                            &[
                                "rev-parse",
                                "--verify",
                                "--quiet",
                                "--end-of-options",
                                &format!("{word}^{{commit}}"),
                            ],
                        )
                        .is_none()
                    })
            }
        }
    }
}

/// The files and directories that `git clean` says it would remove.
pub(super) fn cleaned_paths(git: &GitChoice, witness: &mut Witness) -> Vec<PathBuf> {
    let GitRule::Cleaned { directory, arguments, .. } = &git.by else { return Vec::new() };
    let answer = witness.ask(&git.repository, directory, arguments).unwrap_or_default();
    let names = answer.lines().filter_map(|line| line.strip_prefix("Would remove "));
    // For the characters that people put in names, git quotes as JSON does.
    let unquoted =
        |name: &str| serde_json::from_str::<String>(name).unwrap_or_else(|_| name.to_owned());
    names.map(|name| paths::normal(&Path::new(directory).join(unquoted(name)))).collect()
}
