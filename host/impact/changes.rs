//! The files that a call changes, whoever holds them.

use super::{
    Aim, Impact, Witness,
    aim::{Choice, GitChoice, GitRule},
    targets::{self, MOST_FILES},
    trial::{Trial, cleaned_paths},
};
use crate::{
    project::{Place, Project},
    runtime::wit::{Action, shell::GitState},
};
use std::{collections::BTreeSet, path::PathBuf};

/// Of the files that one call writes, this many are claimed and held.
const MOST_CLAIMS: usize = 1000;

/// The files in which the call leaves work of the caller's. It runs no git.
pub fn claims(impact: &Impact, project: &Project) -> Vec<Place> {
    let mut claims = BTreeSet::new();
    for aim in impact.aims.iter().filter(|aim| aim.leaves_work) {
        let more: Vec<PathBuf> = match &aim.choice {
            Choice::Paths { copied_trees, .. } => {
                copied_trees.values().flatten().flat_map(|copy| copy.files(MOST_CLAIMS)).collect()
            }
            Choice::Git(git) => {
                git.pathspecs.named().map(|path| git.repository.work_tree.join(path)).collect()
            }
        };
        let files = more.iter().filter(|path| !targets::is_directory(path));
        claims.extend(aim.named().cloned().chain(files.filter_map(|path| project.locate(path))));
    }
    let is_work = |place: &Place| {
        !place.path.starts_with(".git/") && !place.path.starts_with(".claude/state/")
    };
    claims.into_iter().filter(is_work).take(MOST_CLAIMS).collect()
}

pub fn changes(impact: &Impact, project: &Project, witness: &mut Witness) -> Vec<(Place, Action)> {
    let mut changes = Vec::new();
    for aim in &impact.aims {
        let files: Vec<PathBuf> = match &aim.choice {
            Choice::Paths { trees, copied_trees, .. } => {
                let within = |tree: &PathBuf| match project.locate(tree) {
                    Some(_) => targets::walk(tree, MOST_FILES),
                    None if project.root.starts_with(tree) => {
                        targets::walk(&project.root, MOST_FILES)
                    }
                    None => Vec::new(),
                };
                trees
                    .values()
                    .flat_map(within)
                    .chain(copied_trees.values().flatten().flat_map(|copy| copy.files(MOST_FILES)))
                    .collect()
            }
            Choice::Git(git) => chosen_by_git(aim, git, project, witness),
        };
        let places =
            aim.named().cloned().chain(files.iter().filter_map(|file| project.locate(file)));
        changes.extend(places.map(|place| (place, aim.action)));
    }
    changes
}

fn chosen_by_git(
    aim: &Aim,
    git: &GitChoice,
    project: &Project,
    witness: &mut Witness,
) -> Vec<PathBuf> {
    let whole = |path: PathBuf| {
        if targets::is_directory(&path) { targets::walk(&path, MOST_FILES) } else { vec![path] }
    };
    let tracked = match &git.by {
        GitRule::Indexed(_) => return Vec::new(),
        GitRule::Cleaned { .. } => {
            return cleaned_paths(git, witness).into_iter().flat_map(whole).collect();
        }
        GitRule::Tracked(tracked) => tracked,
    };
    let Some(status) = witness.status(&git.repository) else { return Vec::new() };
    let root = &git.repository.work_tree;
    let listing = match &tracked.source {
        _ if tracked.states.contains(GitState::CLEAN) => {
            witness.ask(&git.repository, root, &["ls-files", "-z"])
        }
        Some(source) => witness.ask(
            &git.repository,
            root,
            &["diff", "-z", "--name-only", "--no-renames", "--end-of-options", source, "--"],
        ),
        None => None,
    }
    .unwrap_or_default();
    let candidates: BTreeSet<_> =
        status.files().map(|(path, _)| path).chain(listing.split_terminator('\0')).collect();
    let mut trial = Trial::new(aim, project, witness);
    let is_taken = |path: &&str| {
        git.pathspecs.matches(path)
            && trial
                .takes(&Place { checkout: root.clone(), path: (*path).to_owned() }, status.of(path))
    };
    candidates.into_iter().filter(is_taken).map(|path| root.join(path)).collect()
}
