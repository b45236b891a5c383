//! Git's own options, and the choice of subcommand.

mod checkout;
mod discard;
mod history;
mod index;
mod pathspec;
mod ship;

use svs_sdk::matcher::{
    Action, Effect, GitState, IndexChange, Indexed, OperationKind, Target, Tracked, Word,
};

use crate::argument::{Argument, TOP};
use crate::options::{Options, Style};
use crate::paths;
use crate::shell::Shell;

const GLOBAL: &str = "C= c= config-env= git-dir= work-tree= namespace= attr-source= p,paginate P,no-pager bare \
    no-replace-objects no-lazy-fetch no-optional-locks no-advice literal-pathspecs glob-pathspecs noglob-pathspecs \
    icase-pathspecs exec-path? v,h,html-path,man-path,info-path,list-cmds?";

const CHANGED: GitState = GitState::STAGED.union(GitState::UNSTAGED);

struct Git<'a> {
    shell: &'a mut Shell,
    global: &'a Options,
    /// What pathspecs are relative to.
    directory: String,
    /// Whether the files there are those of the repository that the command uses.
    owns_files: bool,
    cause: &'static str,
}

type Subcommand = fn(&mut Git, &[Argument]);

pub fn run(shell: &mut Shell, arguments: &[Argument]) {
    let Some(global) = shell.options(GLOBAL, Style::Leading, arguments) else { return };
    let Some((name, arguments)) =
        global.operands.split_first().filter(|_| !global.has("list-cmds"))
    else {
        return;
    };
    let (cause, subcommand): (_, Subcommand) = match name.text.as_str() {
        "add" | "stage" => ("git add", index::add),
        "rm" => ("git rm", index::rm),
        "mv" => ("git mv", index::mv),
        "commit" => ("git commit", ship::commit),
        "push" => ("git push", ship::push),
        "checkout" => ("git checkout", checkout::checkout),
        "switch" => ("git switch", checkout::switch),
        "restore" => ("git restore", checkout::restore),
        "reset" => ("git reset", discard::reset),
        "clean" => ("git clean", discard::clean),
        "stash" => ("git stash", discard::stash),
        "worktree" => ("git worktree", discard::worktree),
        "rebase" => ("git rebase", history::rebase),
        "merge" => ("git merge", history::merge),
        "pull" => ("git pull", history::pull),
        "cherry-pick" => ("git cherry-pick", history::replay),
        "revert" => ("git revert", history::replay),
        "am" => ("git am", history::replay),
        _ => return shell.script.opaque |= !name.is_known(),
    };
    let (directory, owns_files) = locate(shell, &global);
    subcommand(&mut Git { shell, global: &global, directory, owns_files, cause }, arguments);
}

fn locate(shell: &Shell, global: &Options) -> (String, bool) {
    let enter = |directory: String, path: &&Argument| paths::enter(&directory, &path.place());
    let current = global.values("C").iter().fold(shell.state.directory.to_string(), enter);
    let place = |option, variable| {
        let path = global.value(option).or(shell.state.exported(variable))?;
        Some(paths::enter(&current, &path.place()))
    };
    let repository = place("git-dir", "GIT_DIR")
        .map(|path| path.strip_suffix("/.git").unwrap_or(&path).to_owned());
    let work_tree = place("work-tree", "GIT_WORK_TREE");
    let top = work_tree.as_ref().unwrap_or(&current);
    match repository {
        Some(repository) if repository != *top => (repository, false),
        // Pathspecs start from the current directory only if it is inside the working tree.
        _ if current
            .strip_prefix(top.as_str())
            .is_some_and(|rest| rest.starts_with('/') && !rest.starts_with("/..")) =>
        {
            (current, true)
        }
        _ => (top.clone(), true),
    }
}

/// A directory from which git finds the same repository as from `directory`.
pub fn repository_directory(directory: &str) -> Option<String> {
    if directory.chars().eq([TOP]) { Some(".".into()) } else { paths::publish(directory) }
}

fn tracked(pathspecs: Vec<Word>, states: GitState) -> Tracked {
    Tracked { pathspecs, states, source: None, during: None, unless_revision: None }
}

impl Git<'_> {
    fn options(&mut self, grammar: &'static str, arguments: &[Argument]) -> Option<Options> {
        self.shell.options(grammar, Style::Git, arguments)
    }

    /// A boolean set with `-c`. `key` is in lower case.
    fn setting(&self, key: &str) -> Option<bool> {
        self.global.values("c").iter().rev().find_map(|pair| {
            let pair = pair.literal()?.to_ascii_lowercase();
            let (name, value) = pair.split_once('=').unwrap_or((&pair, "true"));
            (name == key).then_some(!matches!(value, "false" | "no" | "off" | "0" | ""))
        })
    }

    fn operate(&mut self, kind: OperationKind) {
        self.shell.operate(kind, repository_directory(&self.directory));
    }

    fn affect(&mut self, action: Action, target: Target) {
        let Some(directory) = repository_directory(&self.directory).filter(|_| self.owns_files)
        else {
            return self.shell.mark_opaque();
        };
        let leaves_work = matches!(self.cause, "git rm" | "git mv") && action == Action::Discard;
        self.shell.script.effects.push(Effect {
            action,
            target,
            directory,
            cause: self.cause.into(),
            leaves_work,
        });
    }

    fn absorb(&mut self, files: Tracked) {
        self.affect(Action::Absorb, Target::Tracked(files));
    }

    fn discard(&mut self, files: Tracked) {
        self.affect(Action::Discard, Target::Tracked(files));
    }

    fn index(&mut self, pathspecs: Vec<Word>, change: IndexChange) {
        self.affect(Action::Absorb, Target::Indexed(Indexed { pathspecs, change }));
    }

    fn unstage(&mut self, pathspecs: Vec<Word>, revision: Option<&Argument>) {
        let source = self.source(revision);
        self.index(pathspecs, IndexChange::Unstage(source));
    }

    /// The name of a revision, if it is known and is not HEAD.
    fn source(&mut self, revision: Option<&Argument>) -> Option<String> {
        self.revision(revision?).filter(|name| !is_head(name))
    }

    /// The name of a revision, if it is known.
    fn revision(&mut self, revision: &Argument) -> Option<String> {
        self.shell.script.opaque |= revision.literal().is_none();
        revision.literal().map(|name| if name == "-" { "@{-1}" } else { name }.into())
    }

    /// Discards every change, and whatever is in the way of `revision`'s files. Those of HEAD are tracked.
    fn discard_all(&mut self, revision: Option<&Argument>) {
        let source = self.source(revision);
        self.discard(Tracked { source, ..tracked(Vec::new(), CHANGED) });
    }
}

fn is_head(revision: &str) -> bool {
    matches!(revision, "HEAD" | "@")
}

/// Whether a word that git would try as a revision, and then as a path, can hardly be a path.
fn looks_like_revision(word: &str) -> bool {
    let name = word.split(['~', '^']).next().unwrap_or_default();
    is_head(name)
        || matches!(name, "-" | "ORIG_HEAD" | "FETCH_HEAD" | "MERGE_HEAD" | "main" | "master")
        || ["origin/", "upstream/", "refs/"].iter().any(|prefix| name.starts_with(prefix))
        || name.contains("@{")
        || (name.len() < word.len() && !word.ends_with('~'))
        || (name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
