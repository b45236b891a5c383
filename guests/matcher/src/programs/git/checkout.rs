//! `git checkout`, and the two commands that share its work: `git switch` and `git restore`.

use svs_sdk::matcher::{GitState, OperationKind, Switch, Tracked};

use super::{CHANGED, Git, is_head, looks_like_revision, tracked};
use crate::argument::Argument;
use crate::options::Options;
use crate::paths;
use crate::programs::literal;

macro_rules! grammar {
    ($($own:literal)*) => { concat!("q,quiet recurse-submodules? progress m,merge conflict= ", $($own),*) };
}
const CHECKOUT: &str = grammar!(
    "b= B= l guess overlay d,detach t,track? f,force orphan= overwrite-ignore ignore-other-worktrees 2,ours 3,theirs "
    "p,patch ignore-skip-worktree-bits pathspec-from-file= pathspec-file-nul"
);
const SWITCH: &str = grammar!(
    "c,create= C,force-create= guess discard-changes d,detach t,track? f,force orphan= overwrite-ignore "
    "ignore-other-worktrees"
);
const RESTORE: &str = grammar!(
    "s,source= S,staged W,worktree ignore-unmerged overlay 2,ours 3,theirs p,patch ignore-skip-worktree-bits "
    "pathspec-from-file= pathspec-file-nul"
);

/// Whether the word breaks the rules for a revision's name.
fn must_be_path(word: &Argument) -> bool {
    let text = &word.text;
    word.is_known()
        && !looks_like_revision(text)
        && (word.literal().is_none()
            || paths::names_directory(text)
            || text.starts_with(['.', '/', ':'])
            || text.contains(['*', '?', '[', ' '])
            || text.contains("/.")
            || text.ends_with(".lock"))
}

fn has_extension(word: &Argument) -> bool {
    word.text.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|first: char| first.is_ascii_alphabetic())
    })
}

pub fn checkout(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options(CHECKOUT, arguments).filter(|options| !options.has("patch"))
    else {
        return;
    };
    let operands = options.operands.as_slice();
    let only_switches = options.has_any(&["b", "B", "orphan", "detach", "track"]);
    match (options.separator.map(|at| operands.split_at(at)), operands) {
        _ if options.has("pathspec-from-file") => git.shell.mark_opaque(),
        (Some(([], paths @ [_, ..])), _) => restore_from_index(git, &options, paths, None),
        (Some(([revision], paths @ [_, ..])), _) => restore_from(git, &options, revision, paths),
        (Some(_), [_, _, ..]) => {}
        (Some(_), _) | (None, []) => change_branch(git, &options),
        (None, _) if only_switches => change_branch(git, &options),
        (None, [first, ..]) if must_be_path(first) => {
            restore_from_index(git, &options, operands, None)
        }
        (None, [word]) if looks_like_revision(&word.text) => change_branch(git, &options),
        (None, [word]) => branch_or_path(git, &options, word),
        (None, [first, paths @ ..]) if looks_like_revision(&first.text) => {
            restore_from(git, &options, first, paths)
        }
        (None, [first, paths @ ..]) => match git.revision(first) {
            Some(revision) => {
                restore_from_index(git, &options, operands, Some(revision));
                restore_from(git, &options, first, paths);
            }
            None => restore_from_index(git, &options, paths, None),
        },
    }
}

fn branch_or_path(git: &mut Git, options: &Options, word: &Argument) {
    let name = git.revision(word);
    git.operate(OperationKind::Switch(Switch { to: name.clone(), may_be_path: true }));
    if name.is_none() {
        return;
    }
    restore_from_index(git, options, &options.operands, name.clone());
    if options.has("force") && has_extension(word) {
        // Most likely a file. As a source it hits nothing unless it is a revision after all.
        git.discard(Tracked { source: name, ..tracked(Vec::new(), GitState::empty()) });
    } else if options.has("force") {
        git.discard_all(Some(word));
    }
}

fn restore_from_index(
    git: &mut Git,
    options: &Options,
    paths: &[Argument],
    unless_revision: Option<String>,
) {
    if let Some(pathspecs) = git.required_pathspecs(options, paths) {
        git.discard(Tracked { unless_revision, ..tracked(pathspecs, GitState::UNSTAGED) });
    }
}

fn restore_from(git: &mut Git, options: &Options, revision: &Argument, paths: &[Argument]) {
    let Some(pathspecs) = git.required_pathspecs(options, paths) else { return };
    let source = git.revision(revision);
    // In overlay mode, the default, files that the revision lacks are left alone.
    let states = if source.is_none() || options.setting("overlay") == Some(false) {
        CHANGED
    } else {
        GitState::empty()
    };
    git.discard(Tracked { source, ..tracked(pathspecs, states) });
}

pub fn switch(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options(SWITCH, arguments) else { return };
    if !options.operands.is_empty()
        || options.has_any(&["create", "force-create", "orphan", "detach"])
    {
        change_branch(git, &options);
    }
}

fn change_branch(git: &mut Git, options: &Options) {
    let start = match options.operands.as_slice() {
        [] => None,
        [start] => Some(start),
        _ => return,
    };
    let created = ["b", "B", "create", "force-create", "orphan"]
        .into_iter()
        .find_map(|option| options.value(option));
    let stays = created.is_none()
        && !options.has("detach")
        && start.is_none_or(|start| is_head(&start.text));
    if !stays {
        let to = created.or(start).map_or(Some("HEAD".into()), literal);
        git.operate(OperationKind::Switch(Switch { to, may_be_path: false }));
    }
    // A new branch with no start point changes no file, even when `git switch` is forced.
    let touches_files = start.is_some() || git.cause == "git checkout" || options.has("orphan");
    if options.has_any(&["force", "discard-changes"]) && touches_files {
        git.discard_all(start);
    }
}

pub fn restore(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options(RESTORE, arguments).filter(|options| !options.has("patch"))
    else {
        return;
    };
    let Some(pathspecs) = git.required_pathspecs(&options, &options.operands) else { return };
    let staged = options.has("staged");
    if !options.setting("worktree").unwrap_or(!staged) {
        return git.unstage(pathspecs, options.value("source"));
    }
    let named = options.value("source");
    let mut source = named.and_then(|revision| git.revision(revision));
    let states = if !staged && named.is_none() {
        GitState::UNSTAGED
    } else if options.has("overlay") && (source.is_some() || named.is_none()) {
        source.get_or_insert_with(|| "HEAD".into());
        GitState::empty()
    } else {
        CHANGED
    };
    git.discard(Tracked { source, ..tracked(pathspecs, states) });
}
