//! What the real clients sent.

use crate::{CLAUDE, CLIENTS, GROK, KIMI, takers};
use serde_json::Value;
use std::fmt::Debug;
use svs_sdk::bridge::{Decoded, Event, ToolCall};

#[test]
fn each_payload_decodes_as_recorded() {
    for client in CLIENTS {
        let row = |(name, payload)| match (client.decode)(payload, true) {
            Decoded::Event(event) => format!("{name}: {}\n", describe(&event)),
            other => format!("{name}: {other:?}\n"),
        };
        let table: String = client.payloads().into_iter().map(row).collect();
        insta::assert_snapshot!(client.name, table);
    }
}

#[test]
fn only_its_own_bridge_takes_a_payload() {
    for client in CLIENTS {
        for (name, payload) in client.payloads() {
            assert_eq!(takers(&payload), [client.name], "{name}");
        }
    }
}

#[test]
fn a_hook_registered_for_another_client_passes_on_kimi_and_grok() {
    for (sender, named) in [(GROK, CLAUDE), (GROK, KIMI), (KIMI, CLAUDE), (KIMI, GROK)] {
        for (name, payload) in sender.payloads() {
            assert_eq!((named.decode)(payload, true), Decoded::NotMine, "{name}");
        }
    }
}

/// The fields that the table leaves out, since they are copied unchanged.
#[test]
fn ids_and_input_are_the_payloads_own() {
    for client in CLIENTS {
        for (name, payload) in client.payloads() {
            let strict = String::from_utf8_lossy(&payload).replace(r"\ud83d", "");
            let sent: Value = serde_json::from_str(&strict).unwrap();
            let Decoded::Event(event) = (client.decode)(payload, true) else { continue };
            assert_eq!(event.name, sent["hook_event_name"], "{name}");
            assert_eq!(event.session.as_deref(), sent["session_id"].as_str(), "{name}");
            assert_eq!(event.cwd.as_deref(), sent["cwd"].as_str(), "{name}");
            assert_eq!(event.title.as_deref(), sent["session_title"].as_str(), "{name}");
            assert_eq!(event.reach.reason, if client.name == "grok" { 256 } else { 10_000 });
            if client.name == "claude" {
                assert_eq!(event.folders.transcript, [sent["transcript_path"].as_str().unwrap()]);
            }
            let Some(call) = event.tool else { continue };
            let id = sent["tool_use_id"].as_str().or(sent["tool_call_id"].as_str());
            assert_eq!(call.id.as_deref(), id, "{name}");
            assert_eq!(call.command.as_deref(), sent["tool_input"]["command"].as_str(), "{name}");
            let duration = call.ending.and_then(|ending| ending.duration_ms);
            assert_eq!(duration, sent["duration_ms"].as_u64(), "{name}");
            let input: Value = serde_json::from_str(&(client.raw_input)().unwrap()).unwrap();
            assert_eq!(input, sent["tool_input"], "{name}");
        }
    }
}

fn describe(event: &Event) -> String {
    let mut words = vec![variant(event.kind)];
    words.extend(field("subagent", &event.subagent));
    words.extend(field("prompt", &event.prompt));
    words.extend(field("receipt", &event.receipt));
    if let Some(call) = &event.tool {
        describe_call(call, &mut words);
    }
    for task in &event.finished_tasks {
        words.push(format!("finished={}:{}", task.id, variant(task.status)));
        words.extend(field("printed", &task.output));
    }
    let reach = event.reach;
    words.extend((reach.model > 0).then(|| format!("+model={}", reach.model)));
    words.extend((reach.agent != reach.model).then(|| format!("+agent={}", reach.agent)));
    let flags = [
        ("+user", reach.user),
        ("+ask", reach.can_ask),
        ("+prolongs", reach.prolongs_turn),
        ("+receipt", reach.needs_receipt),
        ("hands-over", event.hands_over),
        ("seeks-parent", !event.folders.parent.is_empty()),
    ];
    words.extend(flags.iter().filter(|(_, set)| *set).map(|(flag, _)| flag.to_string()));
    words.join(" ")
}

fn describe_call(call: &ToolCall, words: &mut Vec<String>) {
    words.push(format!("{}/{}", call.name, variant(call.kind)));
    words.extend(call.files.iter().map(|file| format!("{}={:?}", variant(file.action), file.path)));
    words.extend(call.path_lost.then(|| "path-lost".into()));
    words.extend(field("in", &call.directory));
    if let Some(ending) = &call.ending {
        words.push(variant(ending.status));
        words.extend(field("printed", &Some(ending.output.clone()).filter(|it| !it.is_empty())));
        let file = ending.output_file.as_ref().map(|path| path.rsplit('/').next().unwrap().into());
        words.extend(field("file", &file));
        words.extend(field("task", &ending.task));
        words.extend(ending.cwd_is_final.then(|| "final-cwd".into()));
    }
}

fn variant(value: impl Debug) -> String {
    format!("{value:?}").rsplit("::").next().unwrap().into()
}

/// A long text is shown by its two ends.
fn field(name: &str, text: &Option<String>) -> Option<String> {
    let mut text: Vec<char> = text.as_ref()?.chars().collect();
    if text.len() > 44 {
        text.splice(24..text.len() - 16, ['…']);
    }
    Some(format!("{name}={:?}", String::from_iter(text)))
}
