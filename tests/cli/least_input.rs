//! Payloads and state files as a person, a script or the predecessor writes them.

use crate::support::{Answer, BINARY, CLIENTS, Client::*, Scratch, files_below, time_ago};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::symlink};

fn bare(scratch: &Scratch, payload: &Value) -> Answer {
    Answer::of(&mut scratch.command(BINARY), payload.to_string().as_bytes()).success()
}

fn edit(event: &str, id: &str, file: &str) -> Value {
    json!({"hook_event_name": event, "session_id": id, "tool_name": "Edit", "tool_input": {"file_path": file}})
}

fn record(scratch: &Scratch, id: &str) -> Value {
    serde_json::from_str(&scratch.read(scratch.state(&format!("sessions/{id}.json")))).unwrap()
}

/// Each row: the tool as it is spelled, its key for the path, and its name in the log.
const TOOLS: [[&str; 3]; 14] = [
    ["Edit", "file_path", "Edit"],
    ["Write", "path", "Write"],
    ["MultiEdit", "target_file", "MultiEdit"],
    ["NotebookEdit", "notebook_path", "NotebookEdit"],
    ["WriteFile", "filePath", "Write"],
    ["StrReplaceFile", "targetFile", "Edit"],
    ["StrReplace", "path", "Edit"],
    ["search_replace", "file_path", "Edit"],
    ["write_file", "path", "Write"],
    ["write", "file_path", "Write"],
    ["multi_edit", "file_path", "MultiEdit"],
    ["edit_notebook", "target_notebook", "NotebookEdit"],
    ["notebookedit", "notebookPath", "NotebookEdit"],
    ["EDIT", "filePath", "Edit"],
];

fn spelled(style: usize, is_before: bool, id: &str, tool: &str, input: Value) -> Value {
    let (pascal, snake) =
        if is_before { ("PreToolUse", "pre_tool_use") } else { ("PostToolUse", "post_tool_use") };
    match style % 4 {
        0 => {
            json!({"hook_event_name": pascal, "session_id": id, "tool_name": tool, "tool_input": input})
        }
        1 => json!({"hookEventName": snake, "sessionId": id, "toolName": tool, "toolInput": input}),
        2 => json!({"hook_event_name": snake, "id": id, "toolName": tool, "tool_input": input}),
        _ => {
            json!({"hookEventName": pascal, "session": {"id": id}, "tool_name": tool, "toolInput": input})
        }
    }
}

#[test]
fn an_id_an_event_a_tool_and_a_path_are_enough_in_any_spelling() {
    for (turn, scratch) in [Scratch::plain(), Scratch::new()].iter().enumerate() {
        for (client, (row, [tool, key, logged])) in CLIENTS
            .into_iter()
            .flat_map(|client| TOOLS.into_iter().enumerate().map(move |row| (client, row)))
        {
            let file = format!("{}-{row}.txt", client.name());
            let send = |is_before, id| {
                let payload = spelled(row + turn, is_before, id, tool, json!({key: file}));
                let mut hook = scratch.command(BINARY);
                Answer::of(hook.args(["hook", client.name()]), payload.to_string().as_bytes())
            };
            scratch.write(&file, "new\n");
            send(false, "first").assert_passes();
            let touch = scratch.lines("file-touches.jsonl").pop().unwrap();
            assert_eq!(
                [&touch["sessionId"], &touch["tool"], &touch["file"]],
                ["first", logged, &file]
            );
            assert!(send(true, "second").denied().contains(&file));
        }
    }
}

#[test]
fn the_client_is_told_from_the_variable_the_payload_or_the_id() {
    let scratch = Scratch::plain();
    let cases = [
        (None, json!({"session_id": "a"}), "claude"),
        (None, json!({"session_id": "session_b"}), "kimi"),
        (None, json!({"session_id": "c", "svs_target": "grok"}), "grok"),
        (None, json!({"session_id": "d", "svsTarget": "Kimi"}), "kimi"),
        (Some("Grok"), json!({"session_id": "session_e", "svs_target": "kimi"}), "grok"),
        (Some("unheard-of"), json!({"session_id": "f"}), "claude"),
    ];
    for (variable, mut payload, target) in cases {
        payload["hook_event_name"] = json!("SessionStart");
        let mut hook = scratch.command(BINARY);
        hook.envs(variable.map(|name| ("SVS_TARGET", name)));
        Answer::of(&mut hook, format!("\u{feff}{payload:#}\r\n").as_bytes()).success();
        assert_eq!(record(&scratch, payload["session_id"].as_str().unwrap())["target"], target);
    }
}

#[test]
fn the_project_comes_from_the_variable_then_the_payload_then_the_process() {
    let scratch = Scratch::plain();
    let [named, sent, own] = ["named", "sent", "own"].map(|name| scratch.root.join(name));
    [&named, &sent, &own].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    let cases =
        [(Some(&named), Some(&sent), &named), (None, Some(&sent), &sent), (None, None, &own)];
    for (variable, cwd, project) in cases {
        let mut hook = scratch.command(BINARY);
        hook.current_dir(&own).envs(variable.map(|folder| ("CLAUDE_PROJECT_DIR", folder)));
        let payload = json!({"hook_event_name": "SessionStart", "session_id": "a", "cwd": cwd});
        Answer::of(&mut hook, payload.to_string().as_bytes()).assert_silent();
        fs::remove_dir_all(project.join(".claude/state")).unwrap();
        assert!(files_below(&scratch.root).is_empty());
    }
}

#[test]
fn a_call_without_an_id_is_checked_but_not_recorded() {
    let scratch = Scratch::plain();
    bare(&scratch, &edit("PostToolUse", "", "api.py")).assert_silent();
    assert!(files_below(&scratch.root).is_empty());
    bare(&scratch, &edit("PostToolUse", "first", "api.py"));
    bare(&scratch, &edit("PreToolUse", "", "api.py")).denied();
    assert_eq!(files_below(&scratch.state("sessions")).len(), 1);
}

#[test]
fn hand_written_touches_count_like_ours() {
    let scratch = Scratch::plain();
    symlink(&scratch.root, scratch.home.join("link")).unwrap();
    let (now, root, home) = (time_ago(1), scratch.root.display(), scratch.home.display());
    let line = |file: &str| {
        format!(r#"{{"ts":"{now}","sessionId":"hand","tool":"Edit","file":"{file}"}}"#)
    };
    let in_paris = jiff::Timestamp::now().display_with_offset(jiff::tz::offset(2));
    let cases = [
        ("api.py", line("api.py")),
        ("api.py", format!("\u{feff}{}\r\n\r\n", line("api.py"))),
        (
            "api.py",
            format!(
                r#" {{ "file" : "api.py", "more": [1], "sessionId": "hand", "ts": "{in_paris}" }} "#
            ),
        ),
        ("src/café 😀.py", line(r"src/caf\u00e9 \ud83d\ude00.py")),
        ("文件", line(r"\u6587\u4ef6")),
        ("a\"b&c.py", line(r#"a\"b\u0026c.py"#)),
        ("src/lib.py", line(r"src\/lib.py")),
        ("src/lib.py", line("./src/lib.py")),
        ("api.py", line("src/../api.py")),
        ("api.py", line("api.py").replace(r#""Edit""#, "null")),
        ("src/lib.py", line(&format!("{root}/src/lib.py"))),
        ("src/lib.py", line(&format!("{home}/link/src/lib.py"))),
        ("api.py", format!("{}\n{}\n", "api.py ".repeat(20_000), line("api.py"))),
    ];
    scratch.write(scratch.state("sessions/hand.json"), json!({"lastSeenAt": now}).to_string());
    let b = scratch.session(Claude, "bbb");
    for (file, log) in cases {
        scratch.write(scratch.state("file-touches.jsonl"), &log);
        assert!(b.ask_edit(file).decision().is_some(), "{log:.200}");
    }
    scratch.write(scratch.state("file-touches.jsonl"), line("api.py"));
    b.edit("ui.py");
    b.ask_edit("api.p").assert_passes();
    assert_eq!(scratch.all_touches().len(), 2);
}

#[test]
fn a_touch_that_names_no_commit_holds_for_as_long_as_the_file_is_dirty() {
    let scratch = Scratch::new();
    scratch.write("api.py", "changed\n");
    let touch = json!({"ts": time_ago(200), "sessionId": "hand", "tool": "Edit", "file": "api.py"});
    scratch.write(scratch.state("file-touches.jsonl"), touch.to_string());
    let record = json!({"lastSeenAt": time_ago(0)});
    scratch.write(scratch.state("sessions/hand.json"), record.to_string());
    let b = scratch.session(Claude, "bbb");
    b.ask_edit("api.py").denied();
    scratch.sh("git commit -qam done");
    b.ask_edit("api.py").assert_silent();
}

#[test]
fn hand_written_records_count_like_ours() {
    let scratch = Scratch::plain();
    bare(&scratch, &edit("PostToolUse", "hand", "api.py"));
    let now = time_ago(1);
    let whole = json!({"lastSeenAt": now, "title": "Caf\u{e9}", "sessionId": "hand", "ppid": 1, "filesTouched": []});
    let records = [
        format!("\u{feff}{whole:#}\n").replace('\n', "\r\n"),
        whole.to_string().replace('é', r"\u00e9"),
        json!({"lastSeenAt": now, "title": "Café", "ppid": "x", "gitBranch": null, "svs": 7})
            .to_string(),
    ];
    for text in records {
        scratch.write(scratch.state("sessions/hand.json"), &text);
        let reason = bare(&scratch, &edit("PreToolUse", "second", "api.py")).denied();
        assert!(reason.contains("hand") && reason.contains("Café"), "{text}: {reason}");
    }
}

#[test]
fn a_copied_record_belongs_to_the_session_that_it_is_named_for() {
    let scratch = Scratch::plain();
    bare(&scratch, &edit("PostToolUse", "first", "api.py"));
    fs::copy(scratch.state("sessions/first.json"), scratch.state("sessions/second.json")).unwrap();
    bare(&scratch, &edit("PostToolUse", "second", "ui.py"));
    assert_eq!(record(&scratch, "first")["filesTouched"], json!(["api.py"]));
    assert!(bare(&scratch, &edit("PreToolUse", "first", "ui.py")).denied().contains("second"));
}

#[test]
fn no_id_leads_out_of_the_state_directory() {
    let scratch = Scratch::plain();
    let (absolute, long) = (format!("{}/x", scratch.home.display()), "é".repeat(300));
    let before = files_below(&scratch.home);
    let ids = ["../../x", "../../../../x", "..", ".", "_archive", "a\0b", "a\nb", &absolute, &long];
    for (index, id) in ids.into_iter().enumerate() {
        let file = format!("{index}.py");
        bare(&scratch, &edit("PostToolUse", id, &file));
        bare(&scratch, &edit("PreToolUse", id, &file)).assert_passes();
        bare(&scratch, &edit("PreToolUse", "peer", &file)).denied();
        bare(
            &scratch,
            &json!({"hook_event_name": "SubagentStart", "session_id": "peer", "agent_id": id}),
        );
        bare(&scratch, &json!({"hook_event_name": "SessionEnd", "session_id": id}));
        bare(&scratch, &edit("PreToolUse", "peer", &file)).assert_passes();
    }
    assert_eq!(scratch.archived(".._.._x")["sessionId"], "../../x");
    assert!(!scratch.logged().contains("fault"), "{}", scratch.logged());
    let mut outside = files_below(&scratch.home);
    outside.retain(|file| !file.starts_with(scratch.state("")));
    assert_eq!(outside, before);
}

#[test]
fn letter_case_counts_only_where_the_file_system_heeds_it() {
    let scratch = Scratch::plain();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    a.edit("src/Été.py");
    let ignores_case = scratch.root.join("SRC").exists();
    assert_eq!(b.ask_edit("SRC/Été.PY").decision().is_some(), ignores_case);
    b.stop();
    // This is how the host tells, so the link stands in for such a file system.
    _ = symlink(".claude", scratch.root.join(".CLAUDE"));
    b.ask_edit("SRC/éTÉ.PY").denied();
}
