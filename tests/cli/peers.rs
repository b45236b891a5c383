//! `svs-host peers`

use crate::support::{Answer, BINARY, CLIENTS, Client::*, Scratch, Session, Sleeper, time_ago};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::PermissionsExt};

/// Two sessions that have each edited a file: `aaa` holds `api.py`, and `bbb` holds `ui.py`.
fn working(scratch: &Scratch) -> (Session<'_>, Session<'_>) {
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Kimi, "bbb"));
    for (session, title, file) in [(&a, "Add retry", "api.py"), (&b, "Update the docs", "ui.py")] {
        session.prompt(title);
        session.edit(file);
    }
    (a, b)
}

fn peers(scratch: &Scratch, line: &str) -> Answer {
    scratch.svs(&["peers"].into_iter().chain(line.split_whitespace()).collect::<Vec<_>>())
}

fn inbox(session: &Session) -> Vec<Value> {
    session.scratch.lines(&format!("inbox/{}.jsonl", session.id))
}

#[track_caller]
fn assert_fails(answer: Answer, cause: &str) {
    assert!(answer.status == 1 && answer.stdout.is_empty(), "{answer:?}");
    assert!(answer.stderr.contains(cause), "{answer:?}");
}

/// Without the seconds, which depend on the machine.
fn timeless(answer: Answer) -> String {
    let blank = |word: &str| match word.strip_suffix('s').or(word.strip_suffix("s\n")) {
        Some(rest) if rest.trim_start_matches("idle=").parse::<u32>().is_ok() => {
            word.replace(|c: char| c.is_ascii_digit(), "")
        }
        _ => word.to_owned(),
    };
    let line = |line: &str| line.split(' ').map(blank).collect::<Vec<_>>().join(" ") + "\n";
    answer.success().stdout.lines().map(line).collect()
}

fn publish(scratch: &Scratch, repo: &str, id: &str, silent_for: i64) {
    let record = json!({
        "repo": repo, "repo_path": scratch.home.join(repo), "session_id": id, "status": "running",
        "last_heartbeat": time_ago(silent_for),
        "last_commit": {"sha": "9be01c7", "msg": "Retry\u{1b}[2J uploads"},
        "last_push": {"branch": "retry", "ref": "9be01c7"},
        "last_pr": {"number": 58, "url": "https://example.com/pull/58", "state": "open"},
    });
    let file = format!(".claude/state/orchestkit/{repo}/{id}.json");
    scratch.write(scratch.home.join(file), record.to_string());
}

/// What a command printed, and how many times it started git.
fn counting_git(scratch: &Scratch, arguments: &[&str]) -> (Answer, usize) {
    let (shim, git) = (scratch.home.join("bin/git"), scratch.sh("command -v git"));
    scratch.write(&shim, format!("#!/bin/sh\necho >>\"$HOME/runs\"\nexec {git} \"$@\"\n"));
    fs::set_permissions(&shim, fs::Permissions::from_mode(0o755)).unwrap();
    scratch.write(scratch.home.join("runs"), "");
    let mut command = scratch.command(BINARY);
    let answer = Answer::of(command.env("PATH", shim.parent().unwrap()).args(arguments), b"");
    (answer.success(), scratch.read(scratch.home.join("runs")).len())
}

#[test]
fn an_empty_project_is_no_error_and_gets_no_state() {
    let scratch = Scratch::new();
    for (line, said) in [
        ("list", "No peer sessions in this project.\n"),
        ("locks", "No file touches in the last 10min.\n"),
        ("locks --minutes=0.5", "No file touches in the last 0.5min.\n"),
        ("locks --json", "[]\n"),
        ("cleanup", "Cleanup done. Archived: 0. Removed: 0.\n"),
    ] {
        assert_eq!(peers(&scratch, line).success().stdout, said);
    }
    for line in ["", "help", "-h", "--session x"] {
        assert!(peers(&scratch, line).success().stdout.contains("Usage: svs-host peers"));
    }
    for minutes in ["0", "-1", "nan", "inf", "ten"] {
        assert_fails(peers(&scratch, &format!("locks --minutes {minutes}")), "positive number");
    }
    assert_fails(peers(&scratch, "lsit"), "Usage");
    assert_fails(peers(&scratch, "notify aaa hi"), "no session matches");
    assert!(!scratch.root.join(".claude").exists() && !scratch.home.join(".claude").exists());
}

#[test]
fn list_shows_what_is_still_held_and_what_was_shipped() {
    let scratch = Scratch::new();
    let (a, b) = working(&scratch);
    scratch.pass_time(420);
    a.edit("src/lib.py");
    scratch.sh("git commit -qm work api.py");
    publish(&scratch, "my app", &b.id, 0);
    assert_eq!(
        timeless(a.svs(&["peers", "list"])).replace(scratch.root.to_str().unwrap(), "ROOT"),
        r#"Sessions registered for ROOT:
  [active] aaa00000 "Add retry" @main ·claude idle=s (you)
    holds   src/lib.py
  [idle] bbb00000 "Update the docs" @main ·kimi idle=7min
    holds   ui.py
    commit  9be01c7 "Retry[2J uploads"
    push    retry 9be01c7
    PR      #58 open https://example.com/pull/58
"#
    );
    let row = &peers(&scratch, "list --json").json()["sessions"][1];
    assert_eq!((&row["holds"], &row["last_pr"]["number"]), (&json!(["ui.py"]), &json!(58)));
}

#[test]
fn the_commands_work_from_subdirectories_and_worktrees_in_and_out_of_git() {
    let (in_git, plain) = (Scratch::new(), Scratch::plain());
    in_git.sh("git worktree add -q ../tree && git init -q nested");
    plain.sh("mkdir src");
    for (scratch, folders) in [(&in_git, &["src", "../tree/src", "nested"][..]), (&plain, &["src"])]
    {
        let (a, _) = working(scratch);
        for folder in folders {
            let there = Session { cwd: scratch.root.join(folder), ..a.clone() };
            assert!(there.svs(&["peers", "list"]).stdout.contains("bbb00000"), "{folder}");
        }
        let there = Session { cwd: scratch.root.join("src"), ..a };
        assert_eq!(there.svs(&["peers", "release", "../api.py"]).stdout, "Released \"api.py\".\n");
    }
}

#[test]
fn list_all_marks_silent_and_dead_sessions_as_stopped() {
    let scratch = Scratch::new();
    let (alive, dead) = (scratch.session(Kimi, "alive"), scratch.session(Kimi, "dead"));
    let _running = Sleeper::client_of(&alive, &alive.payload("SessionStart", json!({})));
    drop(Sleeper::client_of(&dead, &dead.payload("SessionStart", json!({}))));
    publish(&scratch, "my app", &dead.id, 0);
    publish(&scratch, "shop", "recent", 60);
    publish(&scratch, "shop", "silent", 3600);
    publish(&scratch, "my app", &alive.id, 7200);
    let bus = peers(&scratch, "list --all --json").json()["bus"].clone();
    let statuses: Vec<_> = bus.as_array().unwrap().iter().map(|row| &row["status"]).collect();
    assert_eq!(statuses, ["stopped", "running", "stopped", "running"]);
    let shown = peers(&scratch, "list --all").stdout;
    assert!(shown.contains("[stopped] silent in ") && !shown.contains("[active] dead"), "{shown}");
}

#[test]
fn notify_takes_every_displayed_id_a_prefix_or_part_of_a_title() {
    let scratch = Scratch::new();
    let (a, b) = working(&scratch);
    let names = [&b.id, &b.short, "bb", "session_b", "THE DOCS", "--all"];
    for name in names {
        let answer = a.svs(&["peers", "notify", name, "-x", "--all", "is", "--json", "bad"]);
        assert_eq!(answer.success().stdout, "Queued message for bbb00000 \"Update the docs\".\n");
    }
    assert_eq!((inbox(&a).len(), inbox(&b).len()), (0, names.len()));
    for mut line in inbox(&b) {
        line["ts"].take().as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        let text = "-x --all is --json bad";
        assert_eq!(
            line,
            json!({"ts": null, "fromSessionId": a.id, "fromTitle": "Add retry", "message": text})
        );
    }
    let answer = peers(&scratch, "notify aaa hello there --session bbb00000 --json");
    assert_eq!(answer.json(), json!({"from": b.id, "queued": [a.id]}));
    assert_eq!(inbox(&a)[0]["message"], "hello there");
    let answer = peers(&scratch, "notify aaa --session bbb00000 --json hello again");
    assert_eq!(answer.json()["from"], b.id);
    assert_eq!(inbox(&a)[1]["message"], "hello again");
    peers(&scratch, "notify aaa -- --json --all").success();
    assert_eq!(inbox(&a)[2]["message"], "--json --all");
}

#[test]
fn notify_reaches_a_session_of_another_project_that_the_bus_shows() {
    let scratch = Scratch::new();
    scratch.sh("git init -q ../shop");
    let far = Session { cwd: scratch.home.join("shop"), ..scratch.session(Claude, "far") };
    far.start();
    publish(&scratch, "shop", &far.id, 0);
    peers(&scratch, "notify far00000 over here").success();
    assert!(far.prompt("go").for_model().contains("from cli: over here"));

    // This one is on the bus only under a repository that is not its project.
    let guest = Session { cwd: far.cwd.clone(), ..scratch.session(Claude, "guest") };
    guest.shell("git init -q ../lib && git -C ../lib commit -q --allow-empty -m root");
    peers(&scratch, "notify guest000 you too").success();
    assert!(guest.prompt("go").for_model().contains("from cli: you too"));

    publish(&scratch, "shop", "swept", 0);
    assert_fails(peers(&scratch, "notify swept hi"), "known only from the bus");
}

#[test]
fn a_message_that_cannot_be_delivered_is_refused_with_the_cause() {
    let scratch = Scratch::new();
    let (a, _) = working(&scratch);
    let (twin, ended) = (scratch.session(Grok, "bbc"), scratch.session(Claude, "eee"));
    twin.start();
    ended.start();
    ended.end();
    let long = "😀".repeat(8001);
    for (words, cause) in [
        (&["zzz", "hi"][..], "no session matches \"zzz\""),
        (&["eee", "hi"], "has ended"),
        (&["bb", "hi"], &twin.id),
        (&["", "hi"], "recipient is blank"),
        (&["bbb"], "message is blank"),
        (&["bbb", " \n"], "message is blank"),
        (&["bbb", &long], "8001 characters"),
        (&["docs", "--all"], "--all goes right after"),
        (&["docs", "are", "done", "--all", "--json"], "--all goes right after"),
        (&["bbb", "--help"], "--help goes right after"),
        (&["bbb", "--json"], "message is blank"),
        (&[], "required"),
    ] {
        assert_fails(a.svs(&[&["peers", "notify"], words].concat()), cause);
    }
    assert!(!scratch.state("inbox").exists());
}

#[test]
fn the_caller_comes_from_each_clients_variable_and_is_never_guessed() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let a = scratch.session(client, "aaa");
        a.start();
        assert_eq!(peers(&scratch, "notify aaa hi --json").json()["from"], "cli");
        assert_eq!(a.svs(&["peers", "--json", "notify", "aaa", "hi"]).json()["from"], a.id);
    }
}

#[test]
fn a_grok_subagent_acts_for_its_parent() {
    let scratch = Scratch::new();
    let parent = scratch.session(Grok, "aaa");
    parent.send("SubagentStart", json!({"subagentId": "child", "subagentType": "general"}));
    parent.as_subagent("child").edit("api.py");
    let child = Session { id: "child".into(), ..parent.clone() };
    assert_eq!(child.svs(&["peers", "release", "--json"]).json()[0]["session_id"], parent.id);
}

#[test]
fn among_inherited_variables_only_evidence_decides() {
    let scratch = Scratch::new();
    let (outer, inner) = (scratch.session(Claude, "aaa"), scratch.session(Kimi, "bbb"));
    let notify = || {
        let mut command = scratch.command(BINARY);
        command.envs([&outer, &inner].map(|one| (one.client.session_variable(), &one.id)));
        Answer::of(command.args(["peers", "notify", "bbb", "hi", "--json"]), b"")
    };
    inner.start();
    assert_eq!(notify().json()["from"], inner.id);
    outer.start();
    assert_fails(notify(), "ambiguous");

    // Each client registers its own process, and the outer one starts the inner one.
    std::os::unix::fs::symlink("/bin/bash", scratch.home.join("kimi-code")).unwrap();
    let start = |session: &Session| session.payload("SessionStart", json!({})).to_string();
    let mut nested = scratch.command("bash");
    nested.envs([("SVS", BINARY), ("OUTER", &start(&outer)), ("INNER", &start(&inner))]);
    nested.envs([&outer, &inner].map(|one| (one.client.session_variable(), &one.id)));
    let script = r#"export CLAUDE_PID=$$; "$SVS" hook claude <<<"$OUTER" >/dev/null
        ~/kimi-code -c '"$SVS" hook kimi <<<"$INNER" >/dev/null; ("$SVS" peers notify aaa hi --json; :); :'; :"#;
    assert_eq!(Answer::of(nested.args(["-c", script]), b"").json()["from"], inner.id);
}

#[test]
fn locks_marks_the_rows_that_the_policies_would_refuse() {
    let scratch = Scratch::new();
    let (a, b) = working(&scratch);
    scratch.pass_time(400);
    a.edit("src/lib.py");
    a.edit("done.py");
    scratch.sh("git add done.py && git commit -qm done");
    let stranger = json!({"ts": time_ago(500), "sessionId": "5f00c1de", "tool": "Write", "file": "a\u{1b}[2J\nb"});
    let log = scratch.state("file-touches.jsonl");
    scratch.write(&log, format!("{}{stranger}\n", scratch.read(&log)));
    assert_eq!(
        timeless(b.svs(&["peers", "locks"])),
        r#"File touches in the last 10min (most-recent first):
  done.py  <-  aaa00000 "Add retry" [active] via Edit, s ago
  src/lib.py  <-  aaa00000 "Add retry" [active] via Edit, s ago  (blocks edits)
  ui.py  <-  bbb00000 "Update the docs" [idle] via Edit, s ago
  api.py  <-  aaa00000 "Add retry" [active] via Edit, s ago  (blocks overwrites)
  a[2J b  <-  5f00c1de(gone) [gone] via Write, s ago
"#
    );
    assert_eq!(peers(&scratch, "locks --minutes=5 --json").json()[1]["blocks"], "edit");
    scratch.write(".claude/hooks/svs.toml", "[policy.collision]\nshared = [\"src/*\"]\n");
    assert_eq!(peers(&scratch, "locks --json").json()[1]["blocks"], "replace");
    scratch.drop_in("pass-all", "collision");
    assert!(!peers(&scratch, "locks").success().stdout.contains("blocks"));
}

#[test]
fn git_runs_do_not_grow_with_the_files_held() {
    let scratch = Scratch::new();
    let a = scratch.session(Claude, "aaa");
    a.start();
    assert_eq!(counting_git(&scratch, &["peers", "list"]).1, 0);
    a.shell("for n in {1..60}; do echo a > f$n; done");
    scratch.sh("git commit -qm other --allow-empty && touch f*");
    let (answer, runs) = counting_git(&scratch, &["peers", "locks"]);
    assert_eq!(answer.stdout.matches("(blocks edits)").count(), 60);
    assert!((1..=2).contains(&runs), "{runs}");
    assert!(peers(&scratch, "list").stdout.contains(" and 50 more"));
}

#[test]
fn a_session_releases_only_its_own_holdings_and_claims() {
    let scratch = Scratch::new();
    let (a, b) = working(&scratch);
    a.ask_edit("src/lib.py").assert_passes();
    assert_fails(a.svs(&["peers", "release", "api.py", "ui.py"]), "held by bbb00000");
    assert_fails(a.svs(&["peers", "release", "../x"]), "outside the project");
    assert_fails(peers(&scratch, "release api.py"), "stdin is not a terminal");
    assert_fails(peers(&scratch, "release --session zzz"), "not known");
    b.ask_edit("api.py").denied();
    b.ask_edit("src/lib.py").denied();
    assert_eq!(a.svs(&["peers", "release", "src"]).stdout, "Released \"src/lib.py\".\n");
    b.ask_edit("src/lib.py").assert_passes();
    assert_eq!(a.svs(&["peers", "release"]).stdout, "Released \"api.py\".\n");
    assert_eq!(a.svs(&["peers", "release"]).success().stdout, "Nothing to release.\n");
    b.ask_edit("api.py").assert_passes();
    a.ask_edit("ui.py").denied();
}

#[test]
fn a_person_at_a_terminal_releases_anyones_and_that_session_is_told() {
    let scratch = Scratch::new();
    let (a, b) = working(&scratch);
    // The controlling side of a new pseudo-terminal is a terminal too.
    let typed =
        |words| scratch.try_sh(&scratch.root, &format!("'{BINARY}' peers {words} </dev/ptmx"));
    assert!(typed("release").stdout.contains("name the files"));
    assert_eq!(typed("release api.py").success().stdout, "Released \"api.py\" from aaa00000.\n");
    b.ask_edit("api.py").assert_passes();
    assert!(a.prompt("go").for_model().contains("released your hold on \"api.py\""));
}

#[test]
fn a_session_is_told_when_another_releases_its_files_in_its_name() {
    let scratch = Scratch::new();
    let (a, b) = working(&scratch);
    let line = format!("'{BINARY}' peers release --session aaa00000 </dev/ptmx");
    scratch.try_sh(&scratch.root, &line).success();
    assert!(a.prompt("go").for_model().contains("a person has released your hold on \"api.py\""));
    a.svs(&["peers", "release", "--session", &b.id]).success();
    assert!(b.prompt("go").for_model().contains("session aaa00000 has released your hold"));
    a.edit("api.py");
    a.svs(&["peers", "release", "--session", &a.id]).success();
    assert!(!a.prompt("go").stdout.contains("released"));
}

#[test]
fn cleanup_sweeps_the_project_and_the_bus() {
    let scratch = Scratch::new();
    let (a, _) = working(&scratch);
    scratch.pass_time(2000);
    publish(&scratch, "shop", "old", 8 * 24 * 3600);
    publish(&scratch, "shop", "new", 60);
    assert_eq!(peers(&scratch, "cleanup").stdout, "Cleanup done. Archived: 2. Removed: 1.\n");
    assert!(peers(&scratch, "notify aaa hi").success().stdout.contains("fallen silent"));
    assert!(a.prompt("back").for_model().contains("from cli: hi"));
    scratch.pass_time(25 * 3600);
    assert_eq!(peers(&scratch, "cleanup --json").json(), json!({"archived": 0, "removed": 2}));
}
