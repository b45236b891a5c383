//! Commands that move HEAD under a peer.

use super::holders;
use crate::support::{Client::Claude, Scratch};

const AMEND: &str = "git commit --amend --no-edit";

#[test]
fn a_live_peers_commit_cannot_be_amended() {
    let scratch = Scratch::new();
    let (a, b) = holders(&scratch);
    b.ask_shell(AMEND).assert_silent();
    a.shell("git commit -qm 'Fix the API' api.py");
    let reason = b.ask_shell(AMEND).denied();
    assert!(reason.contains(&a.short) && reason.contains("--amend"), "{reason}");
    a.ask_shell(AMEND).assert_silent();
    b.ask_shell(&format!("git commit -m own ui.py && {AMEND}")).assert_silent();
    a.end();
    b.ask_shell(AMEND).assert_silent();
}

#[test]
fn a_branch_switch_is_a_note_to_the_caller_and_a_notice_to_those_in_the_checkout() {
    let scratch = Scratch::new();
    scratch.sh("git branch feature && git worktree add -q ../apart");
    let (a, b) = holders(&scratch);
    let mut apart = scratch.session(Claude, "ccc");
    apart.cwd = scratch.home.join("apart");
    apart.start();
    for line in ["git checkout main", "git checkout ui.py", "git branch other"] {
        assert_eq!(b.ask_shell(line).stdout, "", "{line}");
    }
    apart.ask_shell("git switch -c elsewhere").assert_silent();
    assert!(!a.prompt("go on").for_model().contains("switching"));

    let answer = b.ask_shell("git checkout feature");
    answer.assert_passes();
    let note = answer.for_model();
    assert!(note.contains(&a.short) && !note.contains(&apart.short), "{note}");
    let notice = a.prompt("go on").for_model();
    assert!(notice.contains(&b.short) && notice.contains("feature"), "{notice}");
    assert!(!apart.prompt("go on").for_model().contains("switching"));
}

#[test]
fn a_repository_that_the_line_makes_is_not_the_checkout_around_it() {
    let scratch = Scratch::new();
    let (a, b) = holders(&scratch);
    a.shell("git commit -qm 'Fix the API' api.py");
    a.edit("api.py");
    scratch.sh("mkdir empty");
    for line in [
        "git worktree add .worktrees/x && cd .worktrees/x && git reset --hard && git switch -c y",
        "git -C . worktree add x && git -C x commit -am done",
        "git clone . copy && cd copy && git stash && git commit --amend --no-edit",
        "gh repo clone shop/api && git -C api clean -fdx :/",
        "mkdir new && cd new && git init && git add -A",
        "cd empty && git init && git add -A",
    ] {
        assert_eq!(b.ask_shell(line).stdout, "", "{line}");
    }
    for line in [
        "mkdir new && cd new && git add -A && git commit -m init",
        "git worktree add x && git reset --hard",
        "git clone . copy && cd copy && rm ../api.py",
    ] {
        b.ask_shell(line).denied();
    }
}
