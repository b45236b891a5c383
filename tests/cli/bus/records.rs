//! The life of a record, and the tree that it shares with other programs.

use super::{head, path_in, record, record_in, tree};
use crate::support::{Answer, CLIENTS, Client, Scratch, Session, time_ago};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::symlink, thread};

const COMMIT: &str = "git commit -q --allow-empty -m work";

fn set(session: &Session, repo: &str, field: &str, value: Value) {
    let mut record = record_in(session, repo);
    record[field] = value;
    session.scratch.write(path_in(session, repo), record.to_string());
}

#[test]
fn a_record_begins_with_a_structural_command_and_follows_the_session() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let session = scratch.session(client, "a");
        session.start();
        session.shell("git status; git switch -qc topic");
        session.end();
        assert!(!tree(&scratch).exists());

        session.start();
        session.shell(&format!("{COMMIT}; git init -q ../lib; cd ../lib; {COMMIT}"));
        let first = record(&session);
        let expected = json!({
            "repo": "my app", "repo_path": scratch.root, "session_id": session.id,
            "started_at": first["started_at"], "last_heartbeat": first["started_at"], "status": "running",
            "last_commit": head(&scratch), "last_push": null, "last_pr": null,
        });
        assert_eq!(scratch.read(path_in(&session, "my app")), format!("{expected:#}\n"));

        let statuses = || ["my app", "lib"].map(|repo| record_in(&session, repo)["status"].clone());
        fs::remove_dir_all(scratch.state("")).unwrap();
        session.end();
        session.stop();
        assert_eq!(statuses(), ["completed"; 2]);
        session.start();
        assert_eq!(statuses(), ["running"; 2]);

        for repo in ["my app", "lib"] {
            for (age, is_refreshed) in [(5, false), (40, true), (-3600, true)] {
                let beat = json!(time_ago(age));
                set(&session, repo, "last_heartbeat", beat.clone());
                session.ask_shell("ls");
                assert_eq!(record_in(&session, repo)["last_heartbeat"] != beat, is_refreshed);
            }
        }
    }
}

#[test]
fn unknown_fields_are_kept_and_a_torn_record_is_mended() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    scratch.write(path_in(&session, "my app"), "{\"repo\": \"my");
    session.shell(COMMIT);
    set(&session, "my app", "shell_cwd", json!("/x"));
    session.shell(COMMIT);
    session.end();
    assert_eq!(record(&session)["shell_cwd"], "/x");
    assert_eq!(record(&session)["last_commit"], head(&scratch));
}

/// Commits in a new repository for each name, and runs the manual's nth block of shell.
fn documented_lines(block: usize, repos: &[&str]) -> Vec<Value> {
    let scratch = Scratch::new();
    for repo in repos {
        let mut session = scratch.session(Client::Claude, "a");
        session.cwd = scratch.home.join(repo);
        session.id = "../../b c".into();
        fs::create_dir(&session.cwd).unwrap();
        session.shell(&format!("git init -q && {COMMIT}"));
        assert!(tree(&scratch).join(repo).is_dir(), "{repo}");
    }
    // `xargs` cannot take the quote in the scratch home's name.
    let plain_home = scratch.home.with_file_name("home");
    symlink(&scratch.home, &plain_home).unwrap();
    let manual = include_str!("../../../docs/bus.md");
    let lines = manual.split("```sh\n").nth(block).unwrap().split("```").next().unwrap();
    let mut shell = scratch.command("bash");
    let output = Answer::of(shell.env("HOME", plain_home).args(["-ec", lines]), b"").success();
    serde_json::Deserializer::from_str(&output.stdout).into_iter().map(Result::unwrap).collect()
}

#[test]
#[ignore = "needs jq"]
fn the_documented_lines_work_as_printed() {
    let values = documented_lines(1, &["lib", "shop"]);
    let row =
        |repo| json!({"repo": repo, "status": "running", "last_pr": null, "last_commit": "work"});
    assert_eq!(values[0]["repo"], "shop");
    assert_eq!(values[1], json!([row("lib"), row("shop")]));
}

#[test]
#[ignore = "needs jq"]
fn a_repositorys_name_is_not_altered() {
    let longest = "x".repeat(255);
    let repos = [".dotfiles", "a shop", "it's \"odd\"", &longest];
    let values = documented_lines(2, &repos);
    let mut found: Vec<_> =
        values[0].as_array().unwrap().iter().map(|row| row["repo"].as_str().unwrap()).collect();
    found.sort_unstable();
    assert_eq!(found, repos);
}

#[test]
fn parallel_hooks_lose_nothing_and_a_reader_never_sees_half_a_file() {
    let scratch = Scratch::plain();
    let session = &scratch.session(Client::Claude, "a");
    let report = |line: &str, output: &str| _ = session.after(&session.shell_call(line), 0, output);
    report("git commit -m work", "[main 0000000] work");
    let repeat =
        |line, output: fn(u32) -> String| move || (1..=30).for_each(|n| report(line, &output(n)));
    thread::scope(|scope| {
        let writers = [
            scope.spawn(repeat("git commit -m work", |n| format!("[main {n:07}] work"))),
            scope.spawn(repeat("git push", |n| format!("   0000000..{n:07}  main -> main"))),
            scope.spawn(repeat("gh pr create", |n| format!("https://github.com/o/r/pull/{n}"))),
        ];
        while !writers.iter().all(|writer| writer.is_finished()) {
            assert_eq!(record(session)["status"], "running");
        }
    });
    let last = record(session);
    assert_eq!([&last["last_commit"]["sha"], &last["last_push"]["ref"]], ["0000030"; 2]);
    assert_eq!(last["last_pr"]["number"], 30);
}

#[test]
fn the_sweep_deletes_only_our_own_silent_records_and_leftovers() {
    let scratch = Scratch::new();
    let folder = tree(&scratch).join("shop");
    let record = |days: i64, path: Option<&str>| {
        let beat = time_ago(days * 24 * 3600);
        json!({"repo": "shop", "repo_path": path, "session_id": "x", "status": "running", "last_heartbeat": beat})
    };
    for (name, content) in [
        ("silent.json", record(8, Some("/shop"))),
        ("recent.json", record(6, Some("/shop"))),
        ("theirs.json", record(8, None)),
        ("theirs.json.tmp", json!({})),
        ("overrides.json", json!({"repo_path": "/shop"})),
        ("killed.json.12.tmp", json!({})),
    ] {
        scratch.write(folder.join(name), content.to_string());
    }
    scratch.sh("touch -t 202001010000 ~/.claude/state/orchestkit/shop/*");
    scratch.write(".claude/state/bus/gone.made.json", "{}");
    scratch.session(Client::Claude, "a").start();
    assert_eq!(
        scratch.sh("ls ~/.claude/state/orchestkit/shop | xargs"),
        "overrides.json recent.json theirs.json theirs.json.tmp"
    );
    assert!(!scratch.state("bus/gone.made.json").exists());
}

#[test]
fn a_symlink_in_the_tree_leads_no_write_elsewhere() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    let (folder, outside) = (tree(&scratch).join("my app"), scratch.home.join("outside"));
    scratch.write(outside.join("file"), "precious");
    fs::create_dir_all(tree(&scratch)).unwrap();
    symlink(&outside, &folder).unwrap();
    assert!(session.shell(COMMIT).for_user().contains("orchestkit/my app"));

    fs::remove_file(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    symlink(outside.join("file"), path_in(&session, "my app")).unwrap();
    session.shell(COMMIT);
    assert_eq!(super::record(&session)["last_commit"], head(&scratch));
    assert_eq!(scratch.sh("cat ../outside/*"), "precious");
}

#[test]
fn a_home_that_cannot_be_written_is_reported_and_blocks_nothing() {
    let scratch = Scratch::new();
    scratch.write(scratch.home.join(".claude"), "a file");
    let session = scratch.session(Client::Claude, "a");
    session.shell("ls").assert_silent();
    let answer = session.shell(COMMIT);
    answer.assert_passes();
    assert!(answer.for_user().contains(".claude/state/orchestkit"), "{answer:?}");
}

#[test]
fn a_denied_call_leaves_nothing() {
    let scratch = Scratch::new();
    scratch.session(Client::Claude, "b").edit("api.py");
    scratch.session(Client::Claude, "a").ask_shell("git commit -am work").denied();
    assert!(!scratch.state("bus").exists() && !tree(&scratch).exists());
}

#[test]
fn the_trace_says_why_something_was_not_recorded() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    let payload = session.after_payload(&session.shell_call("git commit -m x"), 1, "");
    let answer = Answer::of(session.hook().env("SVS_DEBUG", "1"), payload.to_string().as_bytes());
    assert!(answer.stderr.contains("commit not recorded: the command failed"), "{answer:?}");
}
