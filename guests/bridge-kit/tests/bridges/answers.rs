//! What the bridges print.

use crate::{CLAUDE, CLIENTS, Client, GROK, KIMI};
use serde_json::{Value, json};
use svs_sdk::bridge::{Decision, Decoded, EventKind, Outcome};

/// The answer to the last event; `null` stands for silence.
pub fn answer(
    client: &Client,
    decision: Decision,
    model: Option<&str>,
    user: Option<&str>,
) -> Value {
    let (for_model, for_user) = (model.map(Into::into), user.map(Into::into));
    let reply = (client.encode)(Outcome { decision, for_model, for_user });
    assert_eq!((reply.status, &*reply.stderr), (0, ""));
    if reply.stdout.is_empty() { Value::Null } else { serde_json::from_str(&reply.stdout).unwrap() }
}

fn decided(event: &str, decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput":
        {"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason}})
}

#[test]
fn refusals() {
    let reason = "no\n\"\\\u{1}😀";
    let (ask, deny) = (decided("PreToolUse", "ask", reason), decided("PreToolUse", "deny", reason));
    let mut groks_deny = deny.clone();
    groks_deny["decision"] = json!("deny");
    groks_deny["reason"] = json!(reason);
    let cases = [
        (CLAUDE, "default", &ask, &deny),
        (CLAUDE, "dontAsk", &deny, &deny),
        (KIMI, "default", &deny, &deny),
        (GROK, "default", &ask, &groks_deny),
        (GROK, "auto", &ask, &groks_deny),
        (GROK, "bypassPermissions", &groks_deny, &groks_deny),
        (GROK, "", &groks_deny, &groks_deny),
    ];
    for (client, mode, asked, denied) in cases {
        client.event(&json!({"hook_event_name": "PreToolUse", "permission_mode": mode}));
        assert_eq!(&answer(&client, Decision::Ask(reason.into()), None, None), asked);
        assert_eq!(&answer(&client, Decision::Deny(reason.into()), None, None), denied);
    }
}

#[test]
fn text_goes_exactly_where_the_reach_says() {
    for client in CLIENTS {
        for (name, payload) in client.payloads() {
            let Decoded::Event(event) = (client.decode)(payload.clone(), true) else { continue };
            let mut expected = match (client.name, event.kind) {
                _ if event.reach.agent == 0 => Value::Null,
                ("kimi", EventKind::TurnEnd) => decided("Stop", "deny", "M"),
                ("kimi", EventKind::AfterTool) => {
                    let sent: Value = serde_json::from_slice(&payload).unwrap();
                    let output = format!("{}\n\nM", sent["tool_output"].as_str().unwrap());
                    json!({"hookSpecificOutput": {"hookEventName": event.name, "updatedToolOutput": output}})
                }
                _ => {
                    json!({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": "M"}})
                }
            };
            if event.reach.user {
                expected["systemMessage"] = json!("U");
            }
            assert_eq!(
                answer(&client, Decision::NoOpinion, Some("M"), Some("U")),
                expected,
                "{name}"
            );
            assert_eq!(answer(&client, Decision::NoOpinion, None, None), Value::Null, "{name}");
            for refusal in [Decision::Ask("R".into()), Decision::Deny("R".into())] {
                let refused = !answer(&client, refusal, None, None).is_null();
                assert_eq!(refused, event.kind == EventKind::BeforeTool, "{name}");
            }
        }
    }
}

#[test]
fn claude_takes_a_refusal_and_texts_together() {
    CLAUDE.event_from(CLAUDE.payload("PreToolUse.Edit"));
    let mut expected = decided("PreToolUse", "deny", "R");
    expected["hookSpecificOutput"]["additionalContext"] = json!("M");
    expected["systemMessage"] = json!("U");
    assert_eq!(answer(&CLAUDE, Decision::Deny("R".into()), Some("M"), Some("U")), expected);
}

#[test]
fn an_interrupted_call_carries_no_messages() {
    let interrupted = || json!({"is_interrupt": true, "isInterrupt": true});
    for (client, name) in
        [(CLAUDE, "PostToolUseFailure.Bash.exit-3"), (GROK, "post_tool_use_failure.write")]
    {
        assert_eq!(client.event(&client.altered(name, interrupted())).reach.model, 0);
    }
}

#[test]
fn kimis_output_is_replaced_only_when_it_is_all_there() {
    let cases =
        [(json!("a".repeat(1999)), 10_000), (json!("😀".repeat(1000)), 0), (json!(null), 0)];
    for (output, room) in cases {
        let payload = KIMI.altered("post-tool-edit", json!({"tool_output": output}));
        assert_eq!(KIMI.event(&payload).reach.model, room);
        assert_eq!(answer(&KIMI, Decision::NoOpinion, Some("M"), None).is_null(), room == 0);
    }
}

#[test]
fn no_text_makes_kimis_tag_and_its_receipt_is_the_text() {
    let pieces =
        ["<", "</", "&", "amp;", "lt;", "&lt;", " ", "hook_result", "HOOK_Result", ">", "é"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..8).map(|_| random.choice(pieces).unwrap()).collect();
        let delivered = |event: &str, key: &str| {
            KIMI.event(&json!({"hook_event_name": event}));
            answer(&KIMI, Decision::NoOpinion, Some(&text), None)["hookSpecificOutput"][key].clone()
        };
        let prompt = delivered("Stop", "permissionDecisionReason");
        assert_eq!(prompt, delivered("SessionStart", "additionalContext"));
        let bare = prompt.as_str().unwrap().to_lowercase().replace([' ', '/'], "");
        assert!(!bare.contains("<hook_result"), "{prompt}");
        assert!(bare.contains("hook_result") || prompt == text);
        let echo =
            json!({"hook_event_name": "TurnStarted", "origin_name": "stop_hook", "prompt": prompt});
        assert_eq!(KIMI.event(&echo).receipt, Some(text));
    }
}
