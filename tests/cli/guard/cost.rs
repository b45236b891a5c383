//! How often the hook runs git.

use super::holders;
use crate::support::{Answer, Scratch, Session, time_ago};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::PermissionsExt};

/// The hook's answer and its runs of git. A logging wrapper is the only program on its `PATH`.
fn traced(session: &Session, payload: &Value) -> (Answer, Vec<String>) {
    let scratch = session.scratch;
    let (bin, log) = (scratch.home.join("bin"), scratch.home.join("git.log"));
    let script = "#!/bin/sh\necho \"$*\" >> \"$HOME/git.log\"\nexec \"$REAL_GIT\" \"$@\"\n";
    scratch.write(bin.join("git"), script);
    scratch.write(&log, "");
    fs::set_permissions(bin.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut hook = session.hook();
    hook.env("PATH", bin).env("REAL_GIT", which::which("git").unwrap());
    let answer = Answer::of(&mut hook, payload.to_string().as_bytes());
    (answer, scratch.read(log).lines().map(String::from).collect())
}

#[test]
fn a_command_that_touches_no_peers_holding_runs_no_git() {
    let scratch = Scratch::new();
    let (_, b) = holders(&scratch);
    for line in [
        "ls -l",
        "git status",
        "cat api.py > notes.txt",
        "sed -i s/a/b/ ui.py",
        "rm -rf src",
        "git add ui.py src",
        "git add -A -- . ':!api.py'",
        "git restore ui.py",
        "git clean -fdx src",
    ] {
        let call = b.shell_call(line);
        for payload in [b.before_payload(&call), b.after_payload(&call, 0, "")] {
            let (answer, runs) = traced(&b, &payload);
            answer.assert_silent();
            assert_eq!(runs, [""; 0], "{line}");
        }
    }
    let (answer, runs) = traced(&b, &b.before_payload(&b.shell_call("rm api.py")));
    answer.denied();
    assert_eq!(runs.len(), 1, "{runs:?}");
}

#[test]
fn staging_over_ten_thousand_holdings_takes_at_most_two_runs_of_git() {
    let scratch = Scratch::new();
    let (a, b) = holders(&scratch);
    let files = || (0..10_000).map(|index| format!("src/{}/{index}.py", index % 100));
    files().for_each(|file| scratch.write(file, "a\n"));
    let log = scratch.state("file-touches.jsonl");
    let touch = |file| json!({"ts": time_ago(0), "sessionId": a.id, "tool": "Write", "file": file});
    let touches: String = files().map(|file| format!("{}\n", touch(file))).collect();
    scratch.write(&log, scratch.read(&log) + &touches);
    a.prompt("go on");

    let (answer, runs) = traced(&b, &b.before_payload(&b.shell_call("git add -A")));
    assert!(answer.denied().contains("src/0/0.py"), "{answer:?}");
    assert!((1..=2).contains(&runs.len()), "{runs:?}");
}

#[test]
fn git_is_asked_once_about_all_the_files_that_a_session_waits_for() {
    let scratch = Scratch::new();
    let (a, b) = holders(&scratch);
    let files = ["api.py", "one.py", "two.py", "three.py"];
    for file in files {
        a.edit(file);
        b.ask_edit(file).denied();
    }
    scratch.sh("git add one.py two.py && git commit -qm two");

    let (answer, runs) = traced(&b, &b.after_payload(&b.shell_call("ls"), 0, ""));
    let freed = files.map(|file| answer.for_model().contains(&format!("\"{file}\" is free")));
    assert_eq!(freed, [false, true, true, false], "{answer:?}");
    assert_eq!(runs.iter().filter(|run| run.contains(" status ")).count(), 1, "{runs:?}");
}
