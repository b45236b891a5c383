//! Commands that replay or join commits. They spare local changes, except to stash them or to give up.
//!
//! Their options are many and few matter, so a grammar lists those, the ones that could be mistaken for
//! them and the ones that take a value.

use svs_sdk::matcher::{GitState, Tracked};

use super::{CHANGED, Git, tracked};
use crate::argument::Argument;
use crate::options::{Options, Style};

const REBASE: &str = "abort skip continue quit edit-todo show-current-patch autostash autosquash apply signoff stat \
    onto= C= whitespace= empty= x,exec= s,strategy= X,strategy-option= S? r?";
const MERGE: &str = "abort continue quit autostash allow-unrelated-histories cleanup= s,strategy= X,strategy-option= \
    m,message= F,file= into-name= S?";
const PULL: &str = "autostash all append allow-unrelated-histories dry-run r,rebase? recurse-submodules? cleanup= \
    s,strategy= X,strategy-option= upload-pack= depth= deepen= o,server-option= S? j?";
const REPLAY: &str =
    "abort skip allow-empty signoff scissors cleanup= strategy= X,strategy-option= S?";

fn read(grammar: &'static str, arguments: &[Argument]) -> Option<Options> {
    Some(Options::parse(grammar, Style::Git, arguments)).filter(|options| !options.help)
}

fn give_up(git: &mut Git, states: GitState) {
    let during = git.cause.strip_prefix("git ").map(String::from);
    git.discard(Tracked { during, ..tracked(Vec::new(), states) });
}

fn autostash(git: &mut Git, options: &Options, key: &str) {
    let resumes =
        options.has_any(&["continue", "quit", "edit-todo", "show-current-patch", "dry-run"]);
    if !resumes && options.setting("autostash").or(git.setting(key)) == Some(true) {
        git.discard_all(None);
    }
}

pub fn rebase(git: &mut Git, arguments: &[Argument]) {
    match read(REBASE, arguments) {
        Some(options) if options.has_any(&["abort", "skip"]) => give_up(git, CHANGED),
        Some(options) => autostash(git, &options, "rebase.autostash"),
        None => {}
    }
}

pub fn merge(git: &mut Git, arguments: &[Argument]) {
    match read(MERGE, arguments) {
        // As `git reset --merge`, it keeps changes that are not staged.
        Some(options) if options.has("abort") => give_up(git, GitState::STAGED),
        Some(options) => autostash(git, &options, "merge.autostash"),
        None => {}
    }
}

pub fn pull(git: &mut Git, arguments: &[Argument]) {
    let Some(options) = read(PULL, arguments) else { return };
    let rebases = options.setting("rebase").or(git.setting("pull.rebase")) == Some(true)
        && options.value("rebase").is_none_or(|mode| mode.text != "false");
    autostash(git, &options, if rebases { "rebase.autostash" } else { "merge.autostash" });
}

/// `cherry-pick`, `revert` and `am`, which give up as `merge` does.
pub fn replay(git: &mut Git, arguments: &[Argument]) {
    if read(REPLAY, arguments).is_some_and(|options| options.has_any(&["abort", "skip"])) {
        give_up(git, GitState::STAGED);
    }
}
