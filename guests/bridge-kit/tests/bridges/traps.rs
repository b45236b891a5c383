//! Each client's oddities that the captured payloads do not cover, or are too large to keep.

use crate::{CLAUDE, GROK, KIMI, files};
use bridge_kit::text::without_colour;
use serde_json::{Value, json};
use svs_sdk::bridge::{Action, Ending, Event, Status, ToolCall};

/// JSON of over 128 KiB as Grok sends it.
fn cut(json: &str) -> Value {
    json!(format!("{} [truncated]", &json[..json.floor_char_boundary(131_072)]))
}

fn grok_call(tool: &str, input: Value) -> ToolCall {
    let fields =
        json!({"tool_name": tool, "toolName": tool, "tool_input": input, "toolInput": input});
    GROK.call(&GROK.altered("pre_tool_use.write", fields))
}

fn grok_result(payload: &str, result: Value) -> Event {
    let truncated = result.is_string();
    let fields =
        json!({"tool_response": result, "toolResult": result, "toolResultTruncated": truncated});
    GROK.event(&GROK.altered(payload, fields))
}

fn ending(event: Event) -> Ending {
    event.tool.unwrap().ending.unwrap()
}

#[test]
fn a_cut_write_keeps_a_path_that_came_first() {
    let text = "y".repeat(140_000);
    let call = grok_call("write", cut(&format!(r#"{{"file_path":"a","content":"{text}"}}"#)));
    assert_eq!((files(&call), call.path_lost), (vec![("a", Action::Replace)], false));
    assert_eq!((GROK.written_text)().unwrap(), text[..131_072 - 28]);

    // The cut falls in the text, then at each place in the path.
    for length in (131_040..131_050).chain([140_000]) {
        let input = format!(r#"{{"content":"{}","file_path":"a/long/path"}}"#, &text[..length]);
        let call = grok_call("write", cut(&input));
        assert_eq!((files(&call), call.path_lost), (vec![], true));
    }
    assert!(!grok_call("write", json!({"content": "no path at all"})).path_lost);
}

#[test]
fn a_cut_patch_gives_its_whole_paths_and_may_have_more() {
    let call = grok_call(
        "apply_patch",
        json!(r#"{"patch":"*** Add File: a\n+x\n*** Delete File: hal [truncated]"#),
    );
    assert_eq!((files(&call), call.path_lost), (vec![("a", Action::Replace)], true));
}

#[test]
fn a_patchs_context_names_no_files() {
    let patch = "*** Begin Patch\r\n  *** Update File: a b\r\n@@\r\n *** Delete File: c\r\n\
                 +*** Add File: d\r\n*** Delete File: e";
    let call = grok_call("apply_patch", json!({"patch": patch}));
    assert_eq!(files(&call), [("a b", Action::Edit), ("e", Action::Discard)]);
}

#[test]
fn a_cut_command_is_no_command() {
    let long = "y".repeat(140_000);
    let call = grok_call("bash", cut(&format!(r#"{{"command":"rm -r a{long}"}}"#)));
    assert_eq!((call.command, call.path_lost), (None, false));
    let call = grok_call("bash", cut(&format!(r#"{{"command":"ls","description":"{long}"}}"#)));
    assert_eq!(call.command.as_deref(), Some("ls"));
}

#[test]
fn cut_and_long_results() {
    let edit =
        format!(r#"{{"type":"SearchReplace","EditsApplied":{{"a":"{}"}}}}"#, "z".repeat(140_000));
    assert_eq!(ending(grok_result("post_tool_use.write", cut(&edit))).status, Status::Succeeded);

    let shell = "post_tool_use.shell.git_commit";
    let printed = "漢".repeat(30_000);
    let bytes = json!(printed.as_bytes());
    let whole =
        ending(grok_result(shell, json!({"type": "Bash", "output": bytes, "exit_code": 0})));
    assert_eq!((whole.status, &whole.output), (Status::Succeeded, &printed));
    let part = ending(grok_result(shell, cut(&format!(r#"{{"type":"Bash","output":{bytes}}}"#))));
    assert_eq!(part.status, Status::Unknown);
    assert_eq!(part.output.trim_end_matches('\u{fffd}'), "漢".repeat(10_920));
}

#[test]
fn other_grok_results() {
    let shell = "post_tool_use.shell.git_commit";
    let cases = [
        (shell, json!({"type": "Bash", "output": [], "signal": "KILL"}), Status::Failed, ""),
        (shell, json!({"type": "Bash", "exit_code": 0, "timed_out": true}), Status::Failed, ""),
        (shell, json!({"output_for_prompt": "exit: 2\nno"}), Status::Failed, "no"),
        (shell, json!({"type": "Bash", "output": b"exit: 2"}), Status::Succeeded, "exit: 2"),
        ("post_tool_use.codex.apply_patch", json!({"type": "ApplyPatch"}), Status::Failed, ""),
        ("post_tool_use.cursor.Delete", json!({"type": "Text", "text": "No"}), Status::Unknown, ""),
    ];
    for (payload, result, status, output) in cases {
        let ending = ending(grok_result(payload, result));
        assert_eq!((ending.status, &*ending.output), (status, output));
    }
}

#[test]
fn only_tasks_that_are_over_have_finished() {
    let finished = |event: Event| -> Vec<_> {
        event.finished_tasks.into_iter().map(|task| (task.id, task.status)).collect()
    };
    let expected = [("b".to_string(), Status::Failed), ("c".to_string(), Status::Succeeded)];
    let results = json!([
        {"task_id": "a", "status": "running", "exit_code": null},
        {"task_id": "b", "status": "completed", "exit_code": 1},
        {"task_id": "c", "status": "completed", "exit_code": 0},
    ]);
    let result = json!({"type": "TaskOutput", "MultiResult": {"results": results}});
    assert_eq!(finished(grok_result("post_tool_use.task_output.git_commit", result)), expected);

    let prompt = [("a", "running"), ("b", "failed"), ("c", "completed")].map(|(id, status)| {
        format!("<task-notification><task-id>{id}</task-id><status>{status}</status></task-notification>")
    });
    let payload = CLAUDE.altered("UserPromptSubmit.typed", json!({"prompt": prompt.join("\n")}));
    assert_eq!(finished(CLAUDE.event(&payload)), expected);
}

#[test]
fn groks_paths_are_read_as_grok_opens_them() {
    let cases = [
        (" ' a b ' \n", "a b"),
        (r#""a\n""#, "a"),
        (r"a\n", r"a\n"),
        ("home/dev/app/a", "/home/dev/app/a"),
        ("home/dev/apple/a", "home/dev/apple/a"),
    ];
    for (raw, path) in cases {
        assert_eq!(
            files(&grok_call("write", json!({"file_path": raw}))),
            [(path, Action::Replace)]
        );
    }
    assert_eq!(files(&grok_call("write", json!({"file_path": " '' "}))), []);
}

#[test]
fn folders() {
    let start = |id: &str, more: &str| {
        format!(r#"{{"hook_event_name":"Stop","session_id":"{id}","cwd":"/a b+*.é"{more}}}"#)
    };
    let cwd = "%2Fa%20b%2B%2A.%C3%A9";
    let child = r#","subagentType":"x""#;

    let folders = GROK.event_from(start("s", r#","transcriptPath":"*/t""#)).folders;
    assert_eq!(folders.session, [&format!("sessions/{cwd}/s"), "sessions/*/s"]);
    assert_eq!(folders.transcript, ["updates.jsonl", "chat_history.jsonl"]);
    let folders = GROK.event_from(start("s", r#","transcriptPath":"/g/s/t""#)).folders;
    assert_eq!([folders.session, folders.transcript], [["/g/s"], ["/g/s/t"]]);
    let folders = GROK.event_from(start("s", child)).folders;
    assert_eq!(
        folders.parent,
        [&format!("sessions/{cwd}/*/subagents/s"), "sessions/*/*/subagents/s"]
    );
    assert!(folders.session.is_empty() && folders.transcript.is_empty());
    let folders = KIMI.event_from(start("s", r#","agent_id":"a","transcript_path":"/t""#)).folders;
    assert_eq!(
        [folders.session, folders.transcript],
        [["sessions/*/s"], ["agents/main/wire.jsonl"]]
    );

    for id in ["..", ".", "*", "a/b", "../../x", r"a\u0000"] {
        for (client, more) in [(KIMI, ""), (GROK, ""), (GROK, child)] {
            let folders = client.event_from(start(id, more)).folders;
            assert!(folders.session.is_empty() && folders.parent.is_empty(), "{id}");
        }
    }
}

#[test]
fn a_claude_subagents_cd_does_not_move_cwd() {
    let payload = CLAUDE.altered("PostToolUse.Bash.cd-subdir", json!({"agent_id": "a"}));
    assert!(!ending(CLAUDE.event(&payload)).cwd_is_final);
}

#[test]
fn kimis_placeholder_is_no_title() {
    let payload = KIMI.altered("stop", json!({"session_title": "New Session"}));
    assert_eq!(KIMI.event(&payload).title, None);
}

#[test]
fn terminal_sequences_are_removed() {
    let cases = [
        ("\x1b[38;5;1ma\x1b[0m\x1b[K é", "a é"),
        ("\x1b]8;;https://x\x1b\\a\x1b]8;;\x07b", "ab"),
        ("\x1b(Ba\x1b]open\nb\x1b", "a\nb"),
    ];
    for (text, plain) in cases {
        assert_eq!(without_colour(text.into()), plain);
    }
}
