//! Which held files a call would hit.

use super::{
    Aim, HeldFile, Witness,
    aim::{Choice, GitRule},
    trial::Trial,
};
use crate::{
    git::FileStatus,
    project::{Place, Project},
    runtime::wit::{Action, context::Contact, shell::GitState},
    state::{Holding, State},
};
use std::{collections::HashSet, sync::Arc};

/// Past this many hits, a file that several commands of a line hit alike is listed only once.
const MOST_REPEATS: usize = 10_000;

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
                GitRule::Cleaned { cleaned, .. } => cleaned.states.contains(GitState::IGNORED),
                GitRule::Indexed(_) => false,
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
        let (mut hits, mut seen) = (Vec::new(), HashSet::new());
        for aim in self.aims.iter().filter(|_| !files.is_empty()) {
            let mut trial = Trial::new(aim, project, witness);
            let ignored = FileStatus::of(GitState::IGNORED);
            let removes_state =
                aim.may_remove_state(project) && trial.takes(&state_file(project), ignored);
            for (file, status) in files.iter().zip(&mut statuses) {
                let is_chosen = aim.may_touch(&file.place, project) && trial.is_in_reach(file);
                let is_taken = is_chosen && trial.takes(&file.place, *status);
                if is_chosen {
                    *status = trial.leaves(&file.place, *status);
                }
                let contact = if is_taken {
                    Contact::Direct
                } else if removes_state {
                    Contact::StateDirectory
                } else if aim.is_twin_of(&file.place, project) {
                    Contact::OtherWorktree
                } else {
                    continue;
                };
                let Aim { action, effect, .. } = *aim;
                let is_new = seen.insert((&file.place, action as u8, contact as u8));
                if is_new || hits.len() < MOST_REPEATS {
                    hits.push(Hit { file: Arc::clone(file), action, contact, effect });
                }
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
