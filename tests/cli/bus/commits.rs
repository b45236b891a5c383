use super::{around, commit, head, in_every_setup, record, record_in, run};
use crate::support::{Client, Scratch};
use serde_json::{Value, json};

#[test]
fn a_commit_is_recorded_however_it_is_made() {
    in_every_setup(Scratch::new, |session, shell| {
        let scratch = session.scratch;
        for line in [
            "git add -A && git commit -m 'Add it'",
            "cd src && git commit -qam quiet",
            "git commit -qam \"$(cat <<'EOF'\nFrom a heredoc: \"é\"\n\nBody.\nEOF\n)\"",
            "git commit -qa -F - <<EOF\nTwo  lines\nof subject\nEOF",
            "git commit -a --amend -m amended",
            "git commit -qa --amend --no-edit | cat",
            "git commit -am one && git commit -q --allow-empty -m two",
            "git commit -qam same; git commit -q --allow-empty -m same; true",
            "git commit -qam kept && false",
            "git commit -qam first; git commit -qm 'nothing left'",
            "git commit -qam 'then status'; git status",
            "git commit -qam 'Handle nothing to commit'; git log --oneline -1",
            "git stash -q; git commit -q --allow-empty -m 'then pop'; git stash pop",
            "git commit -am piped 2>&1 | tail -1",
            "seq 1 900; git commit -am 'Hidden by noise'",
            "git commit -qa -F ui.py && git log -1",
            "m=$(date); git commit -qam \"$m\"",
            "git commit -qam \"at $(date)\" && true",
            "git checkout -q --detach && git commit -am detached",
        ] {
            scratch.sh("echo b >> api.py");
            let before = head(scratch);
            shell(line);
            assert_ne!(head(scratch), before, "{line}");
            assert_eq!(record(session)["last_commit"], head(scratch), "{line}");
        }
    });
}

#[test]
fn a_commit_that_did_not_happen_is_not_recorded() {
    in_every_setup(Scratch::new, |session, shell| {
        for line in [
            "git commit -m start",
            "git commit -m start 2>&1 | tail -1",
            "git commit -qm start || true",
            "git commit --dry-run -m start",
            "echo 'git commit'; echo '[main abc1234] not real'",
            "git commit -qm fake; echo '[main abc1234] fake'",
            "false && git commit --allow-empty -m never",
        ] {
            shell(line);
            assert_eq!(record(session)["last_commit"], Value::Null, "{line}");
        }
    });
}

#[test]
fn work_is_filed_under_the_repository_that_it_was_done_in() {
    in_every_setup(Scratch::new, |session, shell| {
        let scratch = session.scratch;
        shell("git init -q ../lib && git -C ../lib commit -q --allow-empty -m root");
        assert_eq!(record_in(session, "lib")["last_commit"], commit(scratch, "../lib", "HEAD"));
        assert_eq!(record(session), Value::Null);

        scratch.sh("git worktree add -q ../side");
        shell(
            "(cd ../side && git commit -qm both --allow-empty); git -C ../lib commit -qm both --allow-empty",
        );
        assert_eq!(record(session)["last_commit"], commit(scratch, "../side", "HEAD"));
        assert_eq!(record(session)["repo_path"], json!(scratch.root));
        assert_eq!(record_in(session, "lib")["last_commit"], commit(scratch, "../lib", "HEAD"));
    });
}

#[test]
fn a_message_that_a_hook_rewrote_is_recorded_as_git_has_it() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    for (rewrite, line) in [
        ("[T-1] $(cat $1)", "git commit -q --allow-empty -m tagged | cat"),
        ("Other words", "git commit -q --allow-empty -m quiet"),
        ("Yet others", "git commit --allow-empty -m loud; true"),
    ] {
        scratch.write(".git/hooks/commit-msg", format!("#!/bin/sh\necho \"{rewrite}\" > $1\n"));
        scratch.sh("chmod +x .git/hooks/commit-msg");
        session.shell(line);
        assert_eq!(record(&session)["last_commit"], head(&scratch), "{line}");
    }
}

#[test]
fn repositories_with_odd_logs_or_dates_are_read_too() {
    for setup in [
        "git config core.logAllRefUpdates false && rm -r .git/logs",
        "git config core.abbrev 12 && git gc -q",
        // Git before 2.46 cannot do this, and the case is then an ordinary one.
        "git refs migrate --ref-format=reftable || true",
    ] {
        let scratch = Scratch::new();
        scratch.sh(setup);
        let session = scratch.session(Client::Claude, "a");
        for line in [
            "git commit -q --allow-empty -m now | cat",
            "GIT_COMMITTER_DATE='2001-01-01 10:00' git commit -q --allow-empty -m then",
        ] {
            session.shell(line);
            assert_eq!(record(&session)["last_commit"], head(&scratch), "{setup}: {line}");
        }
    }
}

#[test]
fn a_commit_that_someone_else_made_meanwhile_is_not_taken() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    for (ours, theirs) in [
        ("git commit -qm fix >/dev/null | cat", "'fix more'"),
        ("git commit -qm same", "same"),
        ("git commit -qm same | tail -1", "same"),
        ("git commit -q -F ui.py >/dev/null; true", "a"),
    ] {
        around(&session, ours, || {
            scratch.sh(&format!("git commit -q --allow-empty -m {theirs}"));
            run(&session, ours)
        });
        assert_eq!(record(&session)["last_commit"], Value::Null, "{ours}");
    }
}

#[test]
fn of_two_sessions_with_one_message_each_gets_only_its_own_commit() {
    let scratch = Scratch::new();
    let [a, b] = ["a", "b"].map(|name| scratch.session(Client::Claude, name));
    let (hidden, line) =
        ("git commit -qm same >/dev/null; true", "git commit -q --allow-empty -m same");
    around(&b, line, || {
        let mut ran = (1, String::new());
        around(&a, hidden, || {
            ran = run(&b, line);
            run(&a, hidden)
        });
        ran
    });
    assert_eq!(record(&a)["last_commit"], Value::Null);
    assert_eq!(record(&b)["last_commit"], head(&scratch));

    for ours in [line, "git commit -q --allow-empty -F ui.py"] {
        around(&a, ours, || {
            let ran = run(&a, ours);
            b.shell("git commit --allow-empty -m same");
            ran
        });
        assert_eq!(record(&a)["last_commit"], commit(&scratch, ".", "HEAD~"), "{ours}");
        assert_eq!(record(&b)["last_commit"], head(&scratch), "{ours}");
    }
}

#[test]
fn amending_any_recent_commit_of_a_live_peer_is_noticed() {
    let scratch = Scratch::new();
    let [a, b] = ["a", "b"].map(|name| scratch.session(Client::Claude, name));
    let names_a = || {
        b.ask_shell("git commit --amend --no-edit")
            .decision()
            .is_some_and(|(_, why)| why.contains(&a.short))
    };
    a.start();
    assert!(!names_a());

    let by_hand = json!({"repo": "my app", "session_id": a.id, "status": "running", "last_commit": head(&scratch)});
    scratch.write(super::path_in(&a, "my app"), by_hand.to_string());
    assert!(names_a());

    a.shell("git commit -q --allow-empty -m one && git commit -q --allow-empty -m two");
    scratch.sh("git reset -q HEAD~");
    assert!(names_a());
    a.end();
    assert!(!names_a());
}

#[test]
fn a_printed_commit_that_git_does_not_show_is_not_swapped_for_another() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    around(&session, "git commit -m ours", || {
        scratch.sh("git commit -q --allow-empty -m theirs");
        (0, "[main 1234567] ours\n".to_owned())
    });
    assert_eq!(record(&session)["last_commit"], Value::Null);
}

#[test]
fn a_subject_on_the_bus_cannot_drive_a_terminal() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    session.shell("git commit -q --allow-empty -m 'a\u{1b}[2J b\u{9b}2J \u{202e}é'");
    assert_eq!(record(&session)["last_commit"]["msg"], "a[2J b2J é");
}
