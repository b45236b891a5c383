//! The registry: what a record says, and how a session ages, leaves and returns.

use crate::support::{
    Answer, BINARY, CLIENTS, Client::*, Scratch, Session, Sleeper, files_below, time_ago,
};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::PermissionsExt};

const MINUTE: i64 = 60;
const HOUR: i64 = 3600;

/// A prompt from someone else, which always sweeps.
fn sweep(scratch: &Scratch) {
    scratch.session(Claude, "sweeper").prompt("go");
}

/// How a peer that is about to replace `api.py` finds its holder.
fn presence(scratch: &Scratch) -> &'static str {
    let peer = scratch.session(Claude, "peer");
    let answer = peer.before(&peer.write_call("api.py", ""));
    peer.end();
    match answer.decision() {
        Some(_) => "active",
        None if answer.for_user().is_empty() => "gone",
        None => "idle",
    }
}

fn run_by<'a>(session: &Session<'a>, process: &Sleeper) -> Session<'a> {
    Session { pid: Some(process.pid()), ..session.clone() }
}

#[test]
fn a_record_has_the_predecessors_fields() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let a = scratch.session(client, "aaa");
        let earliest = time_ago(1);
        a.start();
        assert_eq!(a.record()["title"], "(untitled)");
        let started = a.record()["startedAt"].as_str().unwrap().to_owned();
        scratch.sh("git switch -qc topic");
        a.prompt("  Add retry\n\tto the uploader ");
        a.prompt("Something else");
        for file in ["api.py", "src/lib.py", "api.py"] {
            a.edit(file);
        }
        let mut record = a.record();
        let seen = record["lastSeenAt"].as_str().unwrap().to_owned();
        assert!(earliest <= started && started < seen && seen.len() == earliest.len(), "{record}");
        record.as_object_mut().unwrap().remove("svs");
        let expected = json!({
            "sessionId": a.id, "title": "Add retry to the uploader", "cwd": scratch.root,
            "ppid": std::process::id(), "gitBranch": "topic", "target": client.name(),
            "startedAt": started, "lastSeenAt": seen, "lastActivity": "PostToolUse:Edit",
            "filesTouched": ["src/lib.py", "api.py"],
        });
        assert_eq!(record, expected);
        let text = scratch.read(scratch.state(&format!("sessions/{}.json", a.id)));
        assert!(text.starts_with("{\n  \"sessionId\": ") && text.ends_with('}'), "{text}");

        scratch.sh("git switch -q --detach");
        a.prompt("go on");
        assert_eq!(a.record()["gitBranch"], "HEAD");
        assert_eq!(scratch.sh("git status --porcelain .claude"), "");
        assert_eq!(scratch.state("").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_title_is_the_clients_own_or_the_first_prompt_and_stays_plain() {
    let scratch = Scratch::plain();
    let [named, fresh, long] = ["a", "b", "c"].map(|name| scratch.session(Kimi, name));
    named.send("SessionStart", json!({"session_title": "Fix\u{1b}[2J it"}));
    fresh.send("SessionStart", json!({"session_title": "New Session"}));
    named.prompt("other");
    fresh.prompt(" \n");
    fresh.prompt("first words");
    long.prompt(&"é".repeat(81));
    assert_eq!(named.record()["title"], "Fix[2J it");
    assert_eq!(fresh.record()["title"], "first words");
    assert_eq!(long.record()["title"], "é".repeat(79) + "…");
    assert_eq!(long.record().get("gitBranch"), None);
}

#[test]
fn each_clients_own_files_are_found() {
    let scratch = Scratch::plain();
    let [claude, kimi, grok] = CLIENTS.map(|client| scratch.session(client, client.name()));
    let found = |session: &Session| {
        json!([session.record()["nativeSessionDir"], session.record()["transcriptPath"]])
    };
    claude.send("SessionStart", json!({"transcript_path": scratch.home.join("t.jsonl")}));
    claude.stop();
    assert_eq!(found(&claude), json!([null, scratch.home.join("t.jsonl")]));

    let places = [
        (&kimi, ".kimi-code/sessions/wd_app_720d", "agents/main/wire.jsonl"),
        (&grok, ".grok/sessions/%2Fapp", "chat_history.jsonl"),
    ];
    for (session, project, transcript) in places {
        session.start();
        assert_eq!(found(session), json!([null, null]));
        let folder = scratch.home.join(project).join(&session.id);
        scratch.write(folder.join(transcript), "");
        session.prompt("go");
        assert_eq!(found(session), json!([folder, folder.join(transcript)]));
    }
    let folder = scratch.home.join(".grok/sessions/%2Fapp").join(&grok.id);
    grok.send("Stop", json!({"transcriptPath": folder.join("updates.jsonl")}));
    assert_eq!(found(&grok), json!([folder, folder.join("updates.jsonl")]));

    let moved = scratch.session(Kimi, "moved");
    let folder = scratch.home.join("elsewhere/sessions/wd").join(&moved.id);
    fs::create_dir_all(&folder).unwrap();
    let start = moved.payload("SessionStart", json!({})).to_string();
    Answer::of(
        moved.hook().env("KIMI_CODE_HOME", scratch.home.join("elsewhere")),
        start.as_bytes(),
    );
    assert_eq!(found(&moved), json!([folder, null]));
}

#[test]
fn a_record_keeps_unknown_fields_and_its_newest_files_through_an_end_and_a_return() {
    let scratch = Scratch::plain();
    let a = scratch.session(Claude, "aaa");
    let files: Vec<_> = (0..200).map(|index| format!("{index}.py")).collect();
    let kept = json!({"title": "Old", "startedAt": time_ago(500), "finalizeBlockCount": 2, "mine": {"x": [null]}});
    let mut old = kept.clone();
    (old["lastSeenAt"], old["filesTouched"]) = (json!(time_ago(5)), json!(files));
    scratch.write(scratch.state(&format!("sessions/{}.json", a.id)), old.to_string());
    a.edit("api.py");
    a.end();
    assert!(a.record().is_null() && scratch.archived(&a.id).is_object());
    a.prompt("New");
    assert!(scratch.archived(&a.id).is_null());
    for (key, value) in kept.as_object().unwrap() {
        assert_eq!(&a.record()[key], value, "{key}");
    }
    assert_eq!(a.record()["filesTouched"], json!([&files[1..], &["api.py".to_owned()]].concat()));
}

#[test]
fn a_silent_session_goes_idle_is_archived_and_is_deleted() {
    let scratch = Scratch::new();
    let a = scratch.session(Claude, "aaa");
    a.edit("api.py");
    let mut age = 0;
    let mut at = |seconds| {
        scratch.turn_clock(seconds - age);
        age = seconds;
        sweep(&scratch);
        (presence(&scratch), a.record().is_object(), scratch.archived(&a.id).is_object())
    };
    assert_eq!(at(2 * MINUTE), ("active", true, false));
    assert_eq!(at(3 * MINUTE), ("idle", true, false));
    assert_eq!(at(28 * MINUTE), ("idle", true, false));
    assert_eq!(at(30 * MINUTE + 1), ("gone", false, true));
    assert_eq!(at(23 * HOUR), ("gone", false, true));
    assert_eq!(at(24 * HOUR + 1), ("gone", false, false));
}

#[test]
fn a_session_that_returns_from_the_archive_holds_what_is_still_uncommitted() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    a.edit("api.py");
    a.edit("ui.py");
    scratch.turn_clock(2 * HOUR);
    sweep(&scratch);
    scratch.sh("git commit -qm work ui.py");
    a.stop();
    assert_eq!(a.record()["filesTouched"], json!(["api.py", "ui.py"]));
    assert_eq!(presence(&scratch), "active");
    b.before(&b.write_call("ui.py", "")).assert_silent();
}

#[test]
fn a_line_that_writes_and_commits_holds_only_what_it_leaves_uncommitted() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    a.shell("echo b | tee api.py ui.py && git commit -qam work && echo c > ui.py");
    b.ask_edit("api.py").assert_silent();
    b.ask_edit("ui.py").denied();
}

#[test]
fn a_call_in_flight_is_activity_only_in_a_client_known_to_run() {
    for (is_known, expected) in [(true, ["active", "active"]), (false, ["idle", "gone"])] {
        let (scratch, process) = (Scratch::new(), Sleeper::new());
        let a =
            Session { pid: is_known.then_some(process.pid()), ..scratch.session(Claude, "aaa") };
        a.edit("api.py");
        a.ask_shell("make test");
        for (wait, expected) in [10 * MINUTE, HOUR].into_iter().zip(expected) {
            scratch.turn_clock(wait);
            sweep(&scratch);
            assert_eq!(presence(&scratch), expected);
        }
    }
}

#[test]
fn kimis_heartbeat_is_no_activity() {
    let scratch = Scratch::new();
    let a = scratch.session(Kimi, "aaa");
    a.edit("api.py");
    scratch.turn_clock(4 * MINUTE);
    a.send("SessionHeartbeat", json!({})).assert_silent();
    assert_eq!(presence(&scratch), "idle");
    scratch.turn_clock(HOUR);
    for _ in 0..2 {
        a.send("SessionHeartbeat", json!({})).assert_silent();
        assert!(a.record().is_null());
    }
}

#[test]
fn an_archived_session_is_idle_at_any_age_while_its_client_runs() {
    let (scratch, process) = (Scratch::new(), Sleeper::new());
    let a = run_by(&scratch.session(Claude, "aaa"), &process);
    a.edit("api.py");
    for wait in [HOUR, 72 * HOUR] {
        scratch.turn_clock(wait);
        sweep(&scratch);
        assert!(a.record().is_null());
        assert_eq!(presence(&scratch), "idle");
    }
    drop(process);
    assert_eq!(presence(&scratch), "gone");
    sweep(&scratch);
    assert!(scratch.archived(&a.id).is_null());
}

#[test]
fn one_id_in_two_processes_lasts_as_long_as_either() {
    for says_goodbye in [true, false] {
        let (scratch, first, second) = (Scratch::new(), Sleeper::new(), Sleeper::new());
        let a = scratch.session(Claude, "aaa");
        run_by(&a, &first).edit("api.py");
        run_by(&a, &second).start();
        for (process, expected) in [(first, "active"), (second, "gone")] {
            if says_goodbye {
                run_by(&a, &process).end();
            } else {
                drop(process);
            }
            assert_eq!(presence(&scratch), expected);
        }
    }
}

#[test]
fn a_hook_that_outlives_its_client_does_not_bring_the_session_back() {
    for event in ["Stop", "SessionHeartbeat"] {
        let scratch = Scratch::new();
        let a = scratch.session(Kimi, "aaa");
        a.edit("api.py");
        drop(Sleeper::client_of(&a, &a.payload("SessionStart", json!({}))));
        a.send(event, json!({}));
        assert_eq!(presence(&scratch), "gone", "{event}");
        a.prompt("go on");
        assert_eq!(presence(&scratch), "active", "{event}");
    }
}

#[test]
fn a_call_that_never_ran_does_not_take_a_peers_later_write_for_its_own() {
    for is_killed in [true, false] {
        let (scratch, process) = (Scratch::new(), Sleeper::new());
        let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Grok, "bbb"));
        if is_killed { run_by(&a, &process) } else { a.clone() }.ask_edit("api.py").assert_passes();
        drop(process);
        scratch.pass_time(4 * MINUTE);
        b.edit("api.py");
        if is_killed {
            a.start()
        } else {
            a.send("Interrupt", json!({}))
        };
        assert_eq!(a.record()["filesTouched"], json!([]));
        b.edit("api.py");
        assert!(a.ask_edit("api.py").denied().contains(&b.short));
    }
}

#[test]
fn the_claim_of_a_subagent_that_ended_unseen_does_not_block_for_ever() {
    let scratch = Scratch::new();
    let a = scratch.session(Claude, "aaa");
    let (interrupted, later) = (a.as_subagent("one"), a.as_subagent("two"));
    interrupted.edit("ui.py");
    interrupted.ask_edit("api.py").assert_passes();
    a.send("Interrupt", json!({}));
    // It might be running in the background.
    later.ask_edit("api.py").denied();
    scratch.pass_time(6 * MINUTE);
    a.prompt("go on");
    assert_eq!(presence(&scratch), "gone");
    later.edit("api.py");
    later.ask_shell("git restore ui.py").assert_passes();
}

#[test]
fn archiving_an_old_copy_of_a_record_leaves_the_original() {
    let scratch = Scratch::new();
    let a = scratch.session(Claude, "aaa");
    a.edit("api.py");
    let mut copy = a.record();
    copy["lastSeenAt"] = json!(time_ago(HOUR));
    scratch.write(scratch.state("sessions/backup.json"), copy.to_string());
    sweep(&scratch);
    assert!(scratch.state("sessions/_archive/backup.json").exists());
    assert_eq!(presence(&scratch), "active");
}

#[test]
fn a_pid_counts_only_with_its_start_time_and_namespace() {
    let (scratch, process) = (Scratch::new(), Sleeper::new());
    let a = run_by(&scratch.session(Claude, "aaa"), &process);
    a.edit("api.py");
    for (field, expected) in [("started", "gone"), ("namespace", "active")] {
        let mut record = if a.record().is_null() { scratch.archived(&a.id) } else { a.record() };
        record["svs"]["processes"][0][field] = json!(1);
        scratch.write(scratch.state(&format!("sessions/{}.json", a.id)), record.to_string());
        assert_eq!(presence(&scratch), expected);
    }
}

#[test]
fn the_exit_of_groks_leader_frees_nothing() {
    for (role, expected) in [("leader", "active"), ("stdio", "gone")] {
        let scratch = Scratch::new();
        let a = scratch.session(Grok, "aaa");
        scratch.write("api.py", "b\n");
        scratch.sh("ln -s /bin/bash ../grok");
        let mut grok = scratch.command(scratch.home.join("grok"));
        grok.args(["-c", r#""$0" hook grok; true"#, BINARY, "agent", role]);
        let payload = a.after_payload(&a.edit_call("api.py"), 0, "").to_string();
        Answer::of(&mut grok, payload.as_bytes()).assert_silent();
        assert_eq!(presence(&scratch), expected);
    }
}

#[test]
fn a_stop_or_a_notification_registers_a_session_but_never_revives_one() {
    let events =
        [("Stop", json!({})), ("Stop", json!({"reason": "shutdown"})), ("Notification", json!({}))];
    for (client, (event, fields)) in
        CLIENTS.into_iter().flat_map(|c| events.iter().map(move |e| (c, e)))
    {
        let scratch = Scratch::plain();
        let a = scratch.session(client, "aaa");
        a.send(event, fields.clone());
        assert!(a.record().is_object());
        a.end();
        let ended = scratch.archived(&a.id);
        a.send(event, fields.clone()).assert_silent();
        assert_eq!((a.record(), scratch.archived(&a.id)), (Value::Null, ended));
    }
}

#[test]
fn the_sweep_deletes_what_is_old_or_useless_and_nothing_else() {
    let scratch = Scratch::plain();
    let seen = |seconds| json!({"lastSeenAt": time_ago(seconds)}).to_string();
    let log = |hours: i64| {
        let millis = jiff::Timestamp::now().as_millisecond() - hours * HOUR * 1000;
        format!("file-touches/_archive/file-touches-{millis}.jsonl")
    };
    let (old_log, new_log, message) = (log(25), log(1), r#"{"message":"hi"}"#.to_owned());
    let files = [
        ("sessions/old.json", seen(25 * HOUR), false),
        ("sessions/broken.json", "{".to_owned(), false),
        ("sessions/notes.txt", String::new(), true),
        ("sessions/a.json.2147483000.tmp", String::new(), false),
        ("sessions/_archive/old.json", seen(25 * HOUR), false),
        ("sessions/_archive/future.json", seen(-25 * HOUR), false),
        ("sessions/_archive/recent.json", format!("\u{feff}{}", seen(HOUR)), true),
        ("inbox/recent.jsonl", message.clone(), true),
        ("inbox/old.jsonl", message, true),
        ("inbox/blank.jsonl", "\n\n".to_owned(), false),
        (&old_log, String::new(), false),
        (&new_log, String::new(), true),
    ];
    files.iter().for_each(|(path, content, _)| scratch.write(scratch.state(path), content));
    sweep(&scratch);
    for (path, _, is_kept) in &files {
        assert_eq!(scratch.state(path).exists(), *is_kept, "{path}");
    }
    scratch.turn_clock(8 * 24 * HOUR);
    sweep(&scratch);
    for folder in ["inbox", "file-touches", "sessions/_archive"] {
        assert!(files_below(&scratch.state(folder)).is_empty(), "{folder}");
    }
}
