//! The command that a refusal offers passes the hook, works in git, and spares the peer.

use super::{holders, offer};
use crate::support::{Client::*, Scratch, Session};

/// Runs what `line` is refused with, and returns git's status after it.
#[track_caller]
fn take_offer(session: &Session, line: &str) -> String {
    let reason = session.ask_shell(line).denied();
    let offered = offer(&reason).unwrap_or_else(|| panic!("{line}: {reason}"));
    session.ask_shell(offered).assert_silent();
    session.scratch.try_sh(&session.cwd, offered).success();
    session.scratch.sh("git -c core.quotePath=false status --porcelain")
}

#[test]
fn staging_takes_all_but_the_peers_files_and_a_discard_only_the_callers() {
    let cases = [
        ("git add -A", " M api.py\nM  src/lib.py\nM  ui.py\nA  uv.lock"),
        ("git add -u", " M api.py\nM  src/lib.py\nM  ui.py\n?? uv.lock"),
        ("git commit -am \"it's done\"", " M api.py\n?? uv.lock"),
        ("git reset --hard", " M api.py\n M src/lib.py\n?? uv.lock"),
        ("git checkout -- .", " M api.py\n M src/lib.py\n?? uv.lock"),
        ("git stash", " M api.py\n M src/lib.py\n?? uv.lock"),
        ("rm *.py", " M api.py\n M src/lib.py\n D ui.py\n?? uv.lock"),
    ];
    for (line, status) in cases {
        let scratch = Scratch::new();
        let (_, b) = holders(&scratch);
        scratch.write("uv.lock", "held by nobody\n");
        scratch.write("src/lib.py", "held by nobody\n");
        assert_eq!(take_offer(&b, line), status, "{line}");
    }
}

#[test]
fn odd_names_are_quoted_for_the_shell_and_for_git() {
    for name in ["it's $HOME.py", "[u]i.py", "*.py", "-n", ":x", "__init__.py", "é/a b.py"] {
        let scratch = Scratch::new();
        let (a, mut b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
        a.edit(name);
        b.edit("ui.py");
        b.cwd = scratch.root.join("src");
        take_offer(&b, "git add -A");
        assert_eq!(scratch.sh("git diff --cached --name-only"), "ui.py", "{name}");
    }
}

#[test]
fn staging_works_around_a_peers_file_that_is_tracked_in_an_ignored_folder() {
    let scratch = Scratch::new();
    scratch.sh("mkdir dist; echo dist/ | tee dist/t > .gitignore; git add -f .; git commit -qm t");
    let (a, b) = holders(&scratch);
    a.edit("dist/t");
    assert_eq!(take_offer(&b, "git add -A"), " M api.py\n M dist/t\nM  ui.py");
}

#[test]
fn staging_works_around_an_ignored_file_that_the_peer_has_taken_out_of_the_index() {
    let scratch = Scratch::new();
    let (a, b) = holders(&scratch);
    a.edit("src/lib.py");
    scratch.sh("echo api.py >> .git/info/exclude && git rm -q --cached api.py");
    let status = take_offer(&b, "git add -A && git commit -m done");
    assert_eq!(status, "D  api.py\n M src/lib.py\nM  ui.py");
    assert_eq!(offer(&b.ask_shell("git rm -r --cached src && git add -A").denied()), None);
}

#[test]
fn a_commit_leaves_the_peers_staged_file_staged() {
    let scratch = Scratch::new();
    let (a, b) = holders(&scratch);
    a.shell("git add api.py");
    assert_eq!(take_offer(&b, "git add ui.py && git commit -m done"), "M  api.py");
    assert_eq!(scratch.sh("git show --format=%s --name-only"), "done\n\nui.py");
}

#[test]
fn nothing_is_offered_that_git_would_refuse_during_a_merge() {
    let scratch = Scratch::new();
    scratch.sh("git switch -qc other && git commit -q --allow-empty -m other && git switch -q -");
    scratch.sh("git merge -q --no-ff --no-commit other");
    let (a, b) = holders(&scratch);
    a.shell("git add api.py");
    assert_eq!(offer(&b.ask_shell("git commit -am done").denied()), None);
}

#[test]
fn an_offer_is_whole_or_absent() {
    let scratch = Scratch::new();
    let (a, _) = holders(&scratch);
    (0..8).for_each(|index| _ = a.edit(&format!("a_module_with_a_long_name_{index}.py")));
    let reason = scratch.session(Grok, "ccc").ask_shell("git add -A").denied();
    assert!(reason.chars().count() <= 256 && !reason.contains("Run this"), "{reason}");
    scratch.write("uv.lock", "held by nobody\n");
    let status = take_offer(&scratch.session(Claude, "ddd"), "git add -A");
    assert_eq!(
        status.lines().filter(|line| line.starts_with('A')).collect::<Vec<_>>(),
        ["A  uv.lock"]
    );
}

#[test]
fn sparing_the_state_directory_is_an_alternative_to_the_offer() {
    let scratch = Scratch::new();
    let (_, b) = holders(&scratch);
    b.edit("new.py");
    let reason = b.ask_shell("git clean -fdx").denied();
    assert!(reason.contains("`git clean -f -- new.py`. Or leave that folder out"), "{reason}");
    b.ask_shell("git clean -fdx -e .claude/state").assert_silent();
}
