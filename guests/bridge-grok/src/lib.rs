//! Grok's hook protocol.

mod paths;
mod results;

use bridge_kit::{Adapter, Answer, Asked, Dialect, Sender, TEXT_LIMIT, json::Json};
use svs_sdk::bridge::{Client, Decision, Event, EventKind, Outcome};

pub struct Grok;
pub type GrokBridge = Adapter<Grok>;
svs_sdk::bridge!(GrokBridge);

const REASON_LIMIT: u32 = 256;

impl Dialect for Grok {
    const SENDER: Sender = Sender::Grok;

    fn describe() -> Client {
        Client {
            name: "grok".into(),
            session_variables: vec!["GROK_SESSION_ID".into()],
            pid_variable: None,
            process_names: vec!["grok".into(), "grok-native".into()],
            // The daemon is `grok agent leader`.
            daemon_arguments: vec!["leader".into()],
            sets_project_dir: true,
            home: ".grok".into(),
            home_variable: Some("GROK_HOME".into()),
            extra: Vec::new(),
        }
    }

    fn refine(payload: &Json, event: &mut Event) {
        set_subagent(payload, event);
        let reason = payload.get("reason");
        if event.name == "Stop" && (reason.is("shutdown") || reason.is("channel_closed")) {
            event.kind = EventKind::Notification;
        }
        let prompt_id = payload.string(&["promptId"]).unwrap_or_default();
        let wake_up =
            ["task-completed-", "notifications-"].iter().any(|id| prompt_id.starts_with(id));
        if wake_up || event.subagent.is_some() {
            event.prompt = None;
        }
        if let Some(call) = &mut event.tool {
            for file in &mut call.files {
                file.path = paths::as_opened(&file.path, event.cwd.as_deref());
            }
            call.files.retain(|file| !file.path.is_empty());
            results::refine(payload, call);
        }
        event.finished_tasks = results::finished_tasks(payload, event.kind, &prompt_id);
        paths::set_folders(payload, event);
        set_reach(payload, event);
    }

    fn answer(asked: &Asked, outcome: Outcome) -> Answer {
        let answer = Answer::new(asked, &outcome.decision, outcome.for_model.as_deref());
        match &outcome.decision {
            // Grok's own spelling as well, for versions that do not know Claude's.
            Decision::Deny(reason) => {
                answer.top("decision", Some("deny")).top("reason", Some(reason))
            }
            _ => answer,
        }
    }
}

/// A subagent has a session of its own. Only SubagentStart, which the parent sends, names both.
fn set_subagent(payload: &Json, event: &mut Event) {
    if let Some(child) = payload.string(&["subagentId"]) {
        event.subagent = Some(child);
    } else if event.kind != EventKind::SubagentStart && payload.get("subagentType").is_string() {
        event.subagent = event.session.clone();
    }
    if event.kind == EventKind::SessionEnd && event.subagent.is_some() {
        event.kind = EventKind::SubagentEnd;
    }
}

fn set_reach(payload: &Json, event: &mut Event) {
    let main_agent = event.subagent.is_none();
    let reason = payload.get("reason");
    let carries_text = match event.name.as_str() {
        "PostToolUse" => true,
        "PostToolUseFailure" => !payload.any(&["isInterrupt", "is_interrupt"]).is_true(),
        "Stop" => main_agent && (reason.is("end_turn") || !reason.exists()),
        _ => false,
    };
    if carries_text {
        event.reach.agent = TEXT_LIMIT;
        event.reach.model = if main_agent { TEXT_LIMIT } else { 0 };
        event.reach.prolongs_turn = event.kind == EventKind::TurnEnd;
    }
    // Under `bypassPermissions` an `ask` is approved unseen, and so it might be in an unknown mode.
    let mode = payload.any(&["permissionMode", "permission_mode"]);
    let prompts = ["default", "auto", "plan"].iter().any(|prompting| mode.is(prompting));
    event.reach.can_ask = prompts && event.kind == EventKind::BeforeTool;
    event.reach.reason = REASON_LIMIT;
}
