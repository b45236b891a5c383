//! `git reset`, `git clean`, `git stash` and `git worktree remove`.

use svs_sdk::matcher::{Action, Cleaned, GitState, OperationKind, Switch, Target};

use super::{CHANGED, Git, looks_like_revision, tracked};
use crate::argument::{Argument, TOP};
use crate::programs::{Writing, literal};

const RESET: &str = "q,quiet refresh mixed soft hard merge keep recurse-submodules? p,patch N,intent-to-add \
    pathspec-from-file= pathspec-file-nul";
const CLEAN: &str = "q,quiet n,dry-run f,force i,interactive d e,exclude= x X";
const STASH: &str = "k,keep-index S,staged p,patch q,quiet u,include-untracked a,all m,message= pathspec-from-file= \
    pathspec-file-nul";

pub fn reset(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options(RESET, arguments).filter(|options| !options.has("patch"))
    else {
        return;
    };
    let mode = options.last_of(&["mixed", "soft", "hard", "merge", "keep"]);
    let starts_with_revision =
        |first: &Argument| mode.is_some() || looks_like_revision(&first.text);
    let revisions = options
        .separator
        .unwrap_or(usize::from(options.operands.first().is_some_and(starts_with_revision)));
    let (revision, paths) = options.operands.split_at(revisions);
    match mode {
        None | Some("mixed") => {
            if let Some(pathspecs) = git.pathspecs(&options, paths) {
                git.unstage(pathspecs, revision.first());
            }
        }
        // The other modes refuse paths.
        _ if !paths.is_empty() => {}
        Some("hard") => git.discard_all(revision.first()),
        Some("merge") => git.discard(tracked(Vec::new(), GitState::STAGED)),
        Some("keep") => git.unstage(Vec::new(), revision.first()),
        _ => {}
    }
}

pub fn clean(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = git.options(CLEAN, arguments) else { return };
    let forced = options.has("force") || git.setting("clean.requireforce") == Some(false);
    let states = match (options.has("x"), options.has("X")) {
        _ if !forced || options.has_any(&["dry-run", "interactive"]) => return,
        (true, true) => return,
        (true, false) => GitState::UNTRACKED | GitState::IGNORED,
        (false, true) => GitState::IGNORED,
        (false, false) => GitState::UNTRACKED,
    };
    let excludes: Option<Vec<_>> = options
        .values("exclude")
        .into_iter()
        .map(|pattern| literal(&Argument::new(&*pattern.text)))
        .collect();
    let Some(excludes) = excludes else { return git.shell.mark_opaque() };
    let Some(mut pathspecs) = git.pathspecs(&options, &options.operands) else { return };
    if pathspecs.is_empty() && git.directory.starts_with(TOP) {
        // A pathspec implies `-d`, so only then can one stand for the top.
        if !options.has("d") {
            return git.shell.mark_opaque();
        }
        pathspecs.push(super::pathspec::plain(":/"));
    }
    let (directories, repositories) = (options.has("d"), options.count("force") > 1);
    let cleaned = Cleaned { pathspecs, states, directories, repositories, excludes };
    git.affect(Action::Discard, Target::Cleaned(cleaned));
}

pub fn stash(git: &mut Git, arguments: &[Argument]) {
    let (verb, arguments) = match arguments.split_first() {
        Some((verb, rest)) if !verb.text.starts_with('-') => (Some(verb), rest),
        _ => (None, arguments),
    };
    match verb.map(|verb| verb.text.as_str()) {
        None | Some("push" | "save") => {}
        Some("branch") if arguments.first().is_some_and(|name| !name.text.starts_with('-')) => {
            return git.operate(OperationKind::Switch(Switch {
                to: literal(&arguments[0]),
                may_be_path: false,
            }));
        }
        Some(_) => return git.shell.script.opaque |= !verb.is_some_and(Argument::is_known),
    }
    let Some(options) = git.options(STASH, arguments).filter(|options| !options.has("patch"))
    else {
        return;
    };
    let paths = match verb {
        // These words are the message.
        Some(verb) if verb.text == "save" => &[],
        // Without `push`, paths are accepted only after `--`.
        None if options.separator.unwrap_or(options.operands.len()) > 0 => return,
        _ => options.operands.as_slice(),
    };
    let others =
        match options.last_of(&["include-untracked", "all"]).filter(|option| options.has(option)) {
            Some("all") => GitState::UNTRACKED | GitState::IGNORED,
            Some(_) => GitState::UNTRACKED,
            None => GitState::empty(),
        };
    let states = match (options.has("staged"), options.has("keep-index")) {
        (true, _) if !others.is_empty() => return,
        // Pathspecs do not limit `--staged`.
        (true, _) => return git.discard(tracked(Vec::new(), GitState::STAGED)),
        (false, true) => GitState::UNSTAGED | others,
        (false, false) => CHANGED | others,
    };
    if let Some(pathspecs) = git.pathspecs(&options, paths) {
        git.discard(tracked(pathspecs, states));
    }
}

pub fn worktree(git: &mut Git, arguments: &[Argument]) {
    let Some((_, arguments)) = arguments.split_first().filter(|(verb, _)| verb.text == "remove")
    else {
        return;
    };
    if let Some(options) = git
        .options("f,force", arguments)
        .filter(|options| options.has("force") && options.operands.len() == 1)
    {
        let writing = Writing {
            recursive: true,
            leaves_work: false,
            ..Writing::new(Action::Discard, git.cause)
        };
        git.shell.write_files_in(&git.directory, writing, &options.operands);
    }
}
