//! Hand-written payloads, in every spelling that the predecessor accepted.

use crate::{CLAUDE, CLIENTS, GROK, KIMI, files, takers};
use serde_json::{Value, json};
use svs_sdk::bridge::{Action, Decoded, EventKind, Status, ToolKind};

fn before(tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input})
}

#[test]
fn ids_and_event_names() {
    let ids = [
        ("session_id", json!("s")),
        ("sessionId", json!("s")),
        ("id", json!("s")),
        ("session", json!({"id": "s"})),
    ];
    for (key, id) in &ids {
        for event_key in ["hook_event_name", "hookEventName"] {
            for name in ["SessionStart", "session_start", "SESSION_START"] {
                let payload = json!({*key: id, event_key: name});
                let as_grok = event_key == "hookEventName" && name == "session_start";
                for client in CLIENTS.iter().skip(usize::from(as_grok)) {
                    let event = client.event(&payload);
                    assert_eq!(event.session.as_deref(), Some("s"));
                    assert_eq!(
                        (event.kind, &*event.name),
                        (EventKind::SessionStart, "SessionStart")
                    );
                }
            }
        }
    }
}

#[test]
fn tool_names_in_any_case() {
    let tools = [
        ("Edit", ToolKind::Edit, "edit search_replace strreplace StrReplaceFile"),
        ("Write", ToolKind::Edit, "write write_file WriteFile"),
        ("MultiEdit", ToolKind::Edit, "MultiEdit multi_edit"),
        ("NotebookEdit", ToolKind::Edit, "notebookedit edit_notebook"),
        ("Bash", ToolKind::Shell, "bash Shell run_terminal_command run_terminal_cmd monitor"),
        ("Read", ToolKind::Read, "read read_file hashline_read"),
    ];
    for client in CLIENTS {
        for (name, kind, spellings) in tools {
            for spelled in format!("{spellings} {}", spellings.to_uppercase()).split(' ') {
                let call = client.call(&before(spelled, json!({"path": "a", "command": "ls"})));
                assert_eq!((&*call.name, call.kind), (name, kind), "{spelled}");
                assert_eq!(call.files.len(), usize::from(kind == ToolKind::Edit));
                assert_eq!(call.command.is_some(), kind == ToolKind::Shell);
            }
        }
        let other = client.call(&before("PowerShell", json!({"command": "ls"})));
        assert_eq!(
            (&*other.name, other.kind, other.command),
            ("PowerShell", ToolKind::Other, None)
        );
    }
}

#[test]
fn path_keys() {
    let keys =
        "file_path path target_file filePath targetFile notebook_path target_notebook notebookPath";
    for client in CLIENTS {
        for key in keys.split(' ') {
            for tool in ["Edit", "NotebookEdit"] {
                let payload = json!({"hookEventName": "PreToolUse", "toolName": tool, "toolInput": {key: "a"}});
                assert_eq!(files(&client.call(&payload)), [("a", Action::Edit)], "{key}");
            }
        }
    }
}

#[test]
fn results() {
    let cases = [
        ("unrelated", json!(0), Status::Succeeded, ""),
        ("tool_response", json!(null), Status::Succeeded, ""),
        ("tool_response", json!({"success": false}), Status::Failed, ""),
        ("toolResponse", json!({"success": false}), Status::Failed, ""),
        ("tool_response", json!({"success": true}), Status::Succeeded, ""),
        ("tool_response", json!({"stdout": "a", "stderr": "b"}), Status::Succeeded, "a\nb"),
        ("tool_response", json!({"output": "a", "exit_code": 1}), Status::Failed, "a"),
        ("tool_output", json!("\u{1b}[1;32ma\u{1b}[m"), Status::Succeeded, "a"),
        ("tool_response", json!(r#"{"success":false}"#), Status::Succeeded, r#"{"success":false}"#),
    ];
    for client in CLIENTS {
        for (key, result, status, output) in &cases {
            let payload =
                json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", *key: result});
            let ending = client.call(&payload).ending.unwrap();
            assert_eq!((ending.status, &*ending.output), (*status, *output), "{payload}");
        }
    }
}

#[test]
fn prompts() {
    for client in CLIENTS {
        for key in ["user_prompt", "prompt", "userPrompt"] {
            let prompt = |text: &str| {
                client.event(&json!({"hook_event_name": "UserPromptSubmit", key: text})).prompt
            };
            assert_eq!(prompt(" <b>hi</b>\n").as_deref(), Some("<b>hi</b>"));
            assert_eq!(prompt(" \n"), None);
            assert_eq!(prompt(&"😀".repeat(9000)), Some("😀".repeat(400)));
        }
    }
}

#[test]
fn the_client_is_told_from_the_payload_unless_it_was_named() {
    let cases = [
        (json!({"session_id": "a"}), "claude"),
        (json!({"session_id": "session_a"}), "kimi"),
        (json!({"session_id": "session_a", "svs_target": "Claude"}), "claude"),
        (json!({"svsTarget": "KIMI"}), "kimi"),
        (json!({"svs_target": "grok"}), "grok"),
        (json!({"svs_target": "another"}), "claude"),
        (json!({"hookEventName": "Stop"}), "claude"),
    ];
    for (payload, sender) in cases {
        let payload = payload.to_string().into_bytes();
        assert_eq!(takers(&payload), [sender]);
        for client in CLIENTS {
            assert_ne!((client.decode)(payload.clone(), true), Decoded::NotMine);
        }
    }
    let groks = br#"{"hookEventName":"stop"}"#;
    assert_eq!(takers(groks), ["grok"]);
    assert_eq!((CLAUDE.decode)(groks.into(), true), Decoded::NotMine);
    assert_eq!(KIMI.event_from(groks).kind, EventKind::TurnEnd);
    assert!(GROK.event_from(groks).reach.prolongs_turn);
}

#[test]
fn what_is_no_event_is_ignored_with_a_reason() {
    let not_an_object = "the input is not one JSON object";
    let cases = [
        ("", not_an_object),
        ("[]", not_an_object),
        ("\"Stop\"", not_an_object),
        ("hello", not_an_object),
        (r#"{"hook_event_name":"Stop""#, not_an_object),
        (r#"{"hook_event_name":"Stop",}"#, not_an_object),
        (r#"{"hook_event_name":"Stop","a":nope}"#, not_an_object),
        (r#"{"hook_event_name":"Stop"} x"#, not_an_object),
        ("{}", "the input has no hook_event_name"),
        (r#"{"hook_event_name":"Lunch\u001b"}"#, "unknown event Lunch"),
    ];
    for (payload, why) in cases {
        assert_eq!(takers(payload.as_bytes()), ["claude"]);
        for client in CLIENTS {
            assert_eq!((client.decode)(payload.into(), true), Decoded::Ignored(why.into()));
        }
    }
}

#[test]
fn untidy_input_keeps_its_event() {
    let deep = format!("\"x\":{}1{}", "[{\"a\":".repeat(200_000), "}]".repeat(200_000));
    let crowded = format!("\"x\":{{{}\"b\":0}}", "\"a\":0,".repeat(250_000));
    let members: [&[u8]; 8] = [
        b"\"x\":\"\xff\xc0\"",
        br#""x":"\ud83d","\udc00":"\\""#,
        br#""session_id":"earlier""#,
        br#""cwd":7,"agent_id":null,"tool_use_id":[],"duration_ms":"x""#,
        br#""tool_input":null,"tool_name":{}"#,
        b"\r\n\t\"x\" : [ \"]\" ] ",
        deep.as_bytes(),
        crowded.as_bytes(),
    ];
    let rest = br#","session_id":"s","session_id":null,"hook_event_name":"PreToolUse",
        "tool_n\u0061me":"Write"}"#;
    for client in CLIENTS {
        for member in members {
            let start = "\u{feff}{\"tool_input\":{\"path\":\"a\"},".as_bytes();
            let event = client.event_from([start, member, rest, b"\r\n"].concat());
            assert_eq!(event.session.as_deref(), Some("s"));
            assert_eq!(files(&event.tool.unwrap()), [("a", Action::Replace)]);
        }
    }
}

#[test]
fn written_text() {
    let patch = "*** Begin Patch\n*** Update File: a\n@@\n-old\n+new\n same\n*** End Patch";
    let cases = [
        ("Write", json!({"content": "a\n\"é"}), Some("a\n\"é")),
        ("Write", json!({"contents": ""}), Some("")),
        ("Edit", json!({"old_string": "a", "new_string": "b"}), Some("b")),
        ("edit", json!({"newString": "b"}), Some("b")),
        ("NotebookEdit", json!({"new_source": "b"}), Some("b")),
        ("MultiEdit", json!({"edits": [{"new_string": "a"}, {"new_string": "b"}]}), Some("a\nb")),
        ("hashline_edit", json!({"edits": [{"op": "write", "content": "a"}]}), Some("a")),
        ("apply_patch", json!({"patch": patch}), Some("new\n")),
        ("SendMessage", json!({"content": "a"}), None),
    ];
    for client in CLIENTS {
        for (tool, input, text) in &cases {
            client.event(&before(tool, input.clone()));
            assert_eq!((client.written_text)().as_deref(), *text, "{tool}");
        }
    }
}
