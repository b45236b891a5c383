//! `git add`, `git rm` and `git mv`.

use svs_sdk::matcher::{GitState, IndexChange, Word};

use super::pathspec::plain;
use super::{CHANGED, Git, tracked};
use crate::argument::Argument;
use crate::paths;
use crate::programs::copies::{Transfer, replacing};

const ADD: &str = "n,dry-run v,verbose i,interactive p,patch e,edit f,force u,update renormalize N,intent-to-add \
    A,all ignore-removal refresh ignore-errors ignore-missing warn-embedded-repo sparse chmod= pathspec-from-file= pathspec-file-nul";
const RM: &str = "n,dry-run q,quiet cached f,force r ignore-unmatch sparse pathspec-from-file= pathspec-file-nul";

pub fn add(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options(ADD, arguments) else { return };
    let inert = options.has_any(&["dry-run", "interactive", "patch", "edit", "refresh"]);
    let tracked_only = options.has_any(&["update", "renormalize"]);
    let everything = options.has("all") || options.setting("ignore-removal") == Some(false);
    // An index of the caller's own is no way into the next commit.
    if inert
        || (everything && options.has("update"))
        || git.shell.state.exported("GIT_INDEX_FILE").is_some()
    {
        return;
    }
    let mut states = GitState::UNSTAGED;
    states.set(GitState::UNTRACKED, !tracked_only);
    states.set(GitState::IGNORED, !tracked_only && options.has("force"));
    let pathspecs = git.pathspecs(&options, &options.operands);
    match pathspecs.filter(|pathspecs| everything || tracked_only || !pathspecs.is_empty()) {
        Some(pathspecs) if options.has("intent-to-add") => {
            git.index(pathspecs, IndexChange::Intend)
        }
        Some(pathspecs) => git.absorb(tracked(pathspecs, states)),
        None => {}
    }
}

/// The pathspec for all that is below `path`, if `path` is a plain name.
fn below(path: &Word, magic: &str) -> Option<Word> {
    let is_plain = !path.text.starts_with([':', '~']) && !path.text.contains(['*', '?', '[', '\\']);
    is_plain.then(|| plain(format!("{magic}{}/*", path.text.trim_end_matches('/'))))
}

pub fn rm(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options(RM, arguments).filter(|options| !options.has("dry-run")) else {
        return;
    };
    let recursive = options.has("r");
    if !recursive && options.operands.iter().any(|path| paths::names_directory(&path.text)) {
        return;
    }
    let Some(mut pathspecs) = git.required_pathspecs(&options, &options.operands) else { return };
    if options.has("cached") {
        return git.index(pathspecs, IndexChange::Untrack);
    }
    if !options.has("force") {
        return git.discard(tracked(pathspecs, GitState::CLEAN));
    }
    // Without `-r` a name that turns out to be a directory removes nothing.
    let spared: Vec<_> =
        pathspecs.iter().filter(|_| !recursive).filter_map(|path| below(path, ":!")).collect();
    pathspecs.extend(spared);
    git.discard(tracked(pathspecs, GitState::CLEAN | CHANGED));
}

pub fn mv(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options("v,verbose n,dry-run f,force k sparse", arguments) else {
        return;
    };
    let Some(mut transfer) = Transfer::read(&options).filter(|_| !options.has("dry-run")) else {
        return;
    };
    if !git.owns_files {
        return git.shell.mark_opaque();
    }
    transfer.overwrites = options.has("force");
    transfer.record(git.shell, &git.directory, replacing("git mv", true));
    let Some(mut sources) = git.required_pathspecs(&options, transfer.sources) else { return };
    // A directory is renamed whole, with the files in it that git does not track.
    let contents: Vec<_> = sources.iter().filter_map(|source| below(source, "")).collect();
    for source in sources.iter_mut().filter(|source| !source.glob && !source.text.starts_with(':'))
    {
        if source.text.contains(['*', '?', '[', '\\']) {
            source.text.insert_str(0, ":(literal)");
        }
    }
    git.discard(tracked(sources, GitState::CLEAN | CHANGED));
    if !contents.is_empty() {
        git.discard(tracked(contents, GitState::UNTRACKED | GitState::IGNORED));
    }
}
