//! Discards the caller's own files among those that the refused command would have.

use super::pathspec::{self, below};
use super::{Git, absolute, command};
use crate::{context::Context, table::Conflict};
use std::collections::BTreeMap;
use svs_sdk::policy::shell::{Effect, GitState, Target, Tracked};
use svs_sdk::policy::{Contact, HeldFile, Hit, Place, Relation};

/// `hits` are those of `effect`.
pub fn offer<'a>(
    effect: &Effect,
    hits: impl Iterator<Item = &'a Hit>,
    refused: &[Conflict],
    context: &dyn Context,
) -> Option<String> {
    let is_own = |hit: &&Hit| {
        hit.contact == Contact::Direct
            && hit.file.holdings.iter().all(|holding| holding.relation == Relation::Caller)
    };
    let own: BTreeMap<_, _> =
        hits.filter(is_own).map(|hit| (absolute(&hit.file.place), &hit.file)).collect();
    let mut own: Vec<_> = own.into_values().collect();
    if own.is_empty() {
        return None;
    }
    if effect.cause == "rm" {
        let start = context.locate(".");
        let paths: Vec<_> = own.iter().map(|file| relative(&file.place, start.as_ref())).collect();
        return command(&["rm", "-f"], &paths);
    }

    let git = Git::at(&effect.directory, context)?;
    own.retain(|file| file.place.checkout == git.place.checkout);
    let arguments = match (effect.cause.as_str(), &effect.target) {
        ("git clean", Target::Cleaned(_)) if any(&own, GitState::IGNORED) => vec!["clean", "-fx"],
        ("git clean", Target::Cleaned(_)) => vec!["clean", "-f"],
        (_, Target::Tracked(tracked)) => for_tracked(effect, tracked, &mut own, refused, context)?,
        _ => return None,
    };
    let pathspecs: Vec<_> =
        own.iter().map(|file| pathspec::naming(&file.place.path, &git.place)).collect();
    git.command(&arguments, &pathspecs).filter(|_| !own.is_empty())
}

/// Git's arguments. `own` is narrowed to the files that they suit.
fn for_tracked(
    effect: &Effect,
    tracked: &Tracked,
    own: &mut Vec<&HeldFile>,
    refused: &[Conflict],
    context: &dyn Context,
) -> Option<Vec<&'static str>> {
    // A command that goes to another revision, or aborts a merge, has no smaller form.
    if tracked.during.is_some() || tracked.source.as_ref().is_some_and(|source| source != "HEAD") {
        return None;
    }
    let tree = context.work_tree(&effect.directory)?;
    let settled = tree.has_commits && tree.in_progress.is_none();
    // The state does not tell a staged change from a staged removal, which is not in the index.
    let may_be_removed = |file: &&HeldFile| {
        file.state.contains(GitState::STAGED) && !file.state.contains(GitState::UNSTAGED)
    };
    own.retain(|file| file.state.intersects(tracked.states.difference(GitState::CLEAN)));
    if effect.cause != "git stash" {
        own.retain(|file| file.state.intersects(GitState::STAGED | GitState::UNSTAGED));
    }

    match effect.cause.as_str() {
        "git stash" => {
            // A stash records the whole index, so popping it would write to a peer's staged file.
            let peers_staged =
                refused.iter().any(|it| it.hit.file.state.contains(GitState::STAGED));
            let scope = if any(own, GitState::IGNORED) {
                Some("-a")
            } else {
                any(own, GitState::UNTRACKED).then_some("-u")
            };
            let works = settled && !peers_staged && !own.iter().any(may_be_removed);
            works.then(|| ["stash", "push"].into_iter().chain(scope).collect())
        }
        "git rm" if own.iter().any(may_be_removed) => Some(vec!["rm", "-f", "--ignore-unmatch"]),
        "git rm" => Some(vec!["rm", "-f"]),
        "git reset" | "git restore" | "git checkout" => {
            let resets_index = tracked.states.contains(GitState::STAGED);
            // `checkout HEAD -- .` keeps a newly added file, which `restore` would delete.
            if resets_index && effect.cause == "git checkout" && !tracked.pathspecs.is_empty() {
                own.retain(|file| !file.state.contains(GitState::STAGED));
            }
            match (any(own, GitState::STAGED), resets_index) {
                (false, _) => Some(vec!["restore"]),
                (true, true) => settled.then(|| vec!["restore", "-SW"]),
                // During a merge, a staged file may be an unmerged one.
                (true, false) => tree.in_progress.is_none().then(|| vec!["restore"]),
            }
        }
        _ => None,
    }
}

fn any(files: &[&HeldFile], state: GitState) -> bool {
    files.iter().any(|file| file.state.contains(state))
}

/// The way to `file` for a shell that is at `start`.
fn relative(file: &Place, start: Option<&Place>) -> String {
    let Some(start) = start.filter(|start| start.checkout == file.checkout) else {
        return absolute(file);
    };
    let (mut folder, mut up) = (start.path.as_str(), String::new());
    loop {
        if let Some(rest) = below(folder, &file.path) {
            return up + rest;
        }
        folder = folder.rsplit_once('/').map_or("", |(parent, _)| parent);
        up.push_str("../");
    }
}
