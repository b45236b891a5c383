//! The fields that every client's events have.

use crate::{TEXT_LIMIT, ending, json::Json, tool};
use svs_sdk::bridge::{Event, EventKind, Folders, Reach};

const EVENTS: &[(&str, EventKind)] = &[
    ("PreToolUse", EventKind::BeforeTool),
    ("PostToolUse", EventKind::AfterTool),
    ("PostToolUseFailure", EventKind::AfterTool),
    ("PermissionDenied", EventKind::AfterTool),
    ("PostToolBatch", EventKind::BatchEnd),
    ("SessionStart", EventKind::SessionStart),
    ("SessionEnd", EventKind::SessionEnd),
    ("UserPromptSubmit", EventKind::Prompt),
    ("TurnStarted", EventKind::TurnStart),
    ("Stop", EventKind::TurnEnd),
    ("StopFailure", EventKind::TurnEnd),
    ("StopCancelled", EventKind::TurnEnd),
    ("Interrupt", EventKind::TurnEnd),
    ("SubagentStart", EventKind::SubagentStart),
    ("SubagentStop", EventKind::SubagentEnd),
    ("Notification", EventKind::Notification),
    ("SessionHeartbeat", EventKind::Notification),
    ("ConfigChange", EventKind::Notification),
    ("FileChanged", EventKind::Notification),
    ("PermissionRequest", EventKind::Other),
    ("PermissionResult", EventKind::Other),
    ("UserPromptExpansion", EventKind::Other),
    ("UserPromptQueued", EventKind::Other),
    ("TaskStarted", EventKind::Other),
    ("CwdChanged", EventKind::Other),
    ("PreCompact", EventKind::Other),
    ("PostCompact", EventKind::Other),
];

/// How the prompts begin that a client submits by itself.
const AUTOMATIC_PROMPTS: &[&str] =
    &["<task-notification", "<cross-session-message", "<system-reminder", "<monitor-event"];
const PROMPT_CHARACTERS: usize = 400;

/// The error says why there is no event.
pub(crate) fn read(payload: &Json) -> Result<Event, String> {
    if !(payload.is_object() && payload.is_whole()) {
        return Err("the input is not one JSON object".into());
    }
    let spelled = payload.string(&["hook_event_name", "hookEventName"]);
    let spelled = spelled.ok_or("the input has no hook_event_name")?;
    let Some(&(name, kind)) = EVENTS.iter().find(|(name, _)| same_name(name, &spelled)) else {
        let shown: String = spelled.chars().filter(char::is_ascii_graphic).take(64).collect();
        return Err(format!("unknown event {shown}"));
    };
    let mut tool = match kind {
        EventKind::BeforeTool | EventKind::AfterTool => tool::read(payload),
        _ => None,
    };
    if let (EventKind::AfterTool, Some(call)) = (kind, &mut tool) {
        call.ending = Some(ending::read(payload, call.kind, name != "PostToolUse"));
    }
    let prompt = payload.any(&["user_prompt", "prompt", "userPrompt"]);
    Ok(Event {
        kind,
        name: name.into(),
        session: session(payload),
        subagent: payload.string(&["agent_id"]).filter(|agent| agent != "main"),
        cwd: payload.string(&["cwd", "workspaceRoot", "workspace_root"]),
        title: payload.string(&["session_title"]),
        prompt: if kind == EventKind::Prompt { typed_prompt(prompt) } else { None },
        hands_over: false,
        tool,
        finished_tasks: Vec::new(),
        receipt: None,
        reach: Reach {
            model: 0,
            agent: 0,
            user: false,
            reason: TEXT_LIMIT,
            can_ask: false,
            prolongs_turn: false,
            needs_receipt: false,
        },
        folders: Folders { session: Vec::new(), transcript: Vec::new(), parent: Vec::new() },
        extra: Vec::new(),
    })
}

pub(crate) fn session(payload: &Json) -> Option<String> {
    payload
        .string(&["session_id", "sessionId", "id"])
        .or_else(|| payload.get("session").string(&["id", "session_id", "sessionId"]))
}

/// Compares without regard to letter case and word separators: `pre_tool_use` is `PreToolUse`.
pub(crate) fn same_name(known: &str, spelled: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-')).map(|b| b.to_ascii_lowercase())
    }
    letters(known).eq(letters(spelled))
}

/// The start of a prompt, a string or a list of parts, unless the client wrote it.
pub fn typed_prompt(prompt: &Json) -> Option<String> {
    // A character takes up to twelve bytes when escaped.
    let start = |text: &Json| text.text_start(16 * PROMPT_CHARACTERS);
    // A part with `meta` is the client's own, such as the body of a skill.
    let mut parts = prompt.items().filter(|part| !part.get("meta").exists());
    let text = start(prompt).or_else(|| parts.find_map(|part| start(part.get("text"))))?;
    let text = text.trim();
    let typed = !text.is_empty() && !AUTOMATIC_PROMPTS.iter().any(|tag| text.starts_with(tag));
    typed.then(|| text.chars().take(PROMPT_CHARACTERS).collect())
}
