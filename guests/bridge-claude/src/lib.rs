//! Claude Code's hook protocol.

use bridge_kit::text::take_exit_line;
use bridge_kit::{Adapter, Answer, Asked, Dialect, Sender, TEXT_LIMIT, folders, json::Json};
use svs_sdk::bridge::{Client, Ending, Event, EventKind, FinishedTask, Outcome, Status, ToolKind};

pub struct Claude;
pub type ClaudeBridge = Adapter<Claude>;
svs_sdk::bridge!(ClaudeBridge);

impl Dialect for Claude {
    const SENDER: Sender = Sender::Claude;

    fn describe() -> Client {
        Client {
            name: "claude".into(),
            session_variables: vec!["CLAUDE_CODE_SESSION_ID".into(), "CLAUDE_SESSION_ID".into()],
            pid_variable: Some("CLAUDE_PID".into()),
            process_names: Vec::new(),
            daemon_arguments: Vec::new(),
            sets_project_dir: true,
            home: ".claude".into(),
            home_variable: Some("CLAUDE_CONFIG_DIR".into()),
            extra: Vec::new(),
        }
    }

    fn refine(payload: &Json, event: &mut Event) {
        event.folders.transcript.extend(folders::transcript(payload));
        match event.kind {
            EventKind::SessionStart => event.hands_over = payload.get("source").is("clear"),
            EventKind::SessionEnd => event.hands_over = payload.get("reason").is("clear"),
            EventKind::Prompt if event.subagent.is_some() => event.prompt = None,
            EventKind::Prompt if event.prompt.is_none() => {
                event.finished_tasks =
                    finished_tasks(&payload.get("prompt").text().unwrap_or_default());
            }
            _ => {}
        }
        let shell = event.tool.as_mut().filter(|call| call.kind == ToolKind::Shell);
        if let Some(ending) = shell.and_then(|call| call.ending.as_mut()) {
            refine_shell(payload, ending, event.subagent.is_none());
        }
        set_reach(payload, event);
    }

    fn answer(asked: &Asked, outcome: Outcome) -> Answer {
        Answer::new(asked, &outcome.decision, outcome.for_model.as_deref())
            .top("systemMessage", outcome.for_user.as_deref())
    }
}

fn refine_shell(payload: &Json, ending: &mut Ending, main_agent: bool) {
    if ending.status == Status::Failed {
        take_exit_line(&mut ending.output, "Exit code ");
    }
    // An exit code such as grep's 1 is reported as a success, with a note. In `a && grep` it may be a's.
    if payload.get("tool_response").get("returnCodeInterpretation").exists() {
        ending.status = Status::Failed;
    }
    let exited_with_zero = ending.status == Status::Succeeded;
    let last_line = ending.output.rsplit_once('\n');
    match last_line.filter(|(_, line)| line.starts_with("Shell cwd was reset to ")) {
        Some((printed, _)) => ending.output.truncate(printed.len()),
        // The client follows a `cd` only in the main agent's foreground commands that exit with 0.
        None => ending.cwd_is_final = main_agent && exited_with_zero,
    }
}

fn set_reach(payload: &Json, event: &mut Event) {
    let main_agent = event.subagent.is_none();
    let carries_text = match event.name.as_str() {
        "PreToolUse" | "PostToolUse" | "PostToolBatch" => true,
        "PostToolUseFailure" => !payload.get("is_interrupt").is_true(),
        "SessionStart" | "UserPromptSubmit" | "Stop" => main_agent,
        _ => false,
    };
    if !carries_text {
        return;
    }
    let reach = &mut event.reach;
    reach.user = true;
    reach.agent = TEXT_LIMIT;
    reach.prolongs_turn = event.kind == EventKind::TurnEnd;
    if event.kind == EventKind::BeforeTool {
        // Text is lost if the user rejects the call, so none is sure to reach the model.
        reach.can_ask = !payload.get("permission_mode").is("dontAsk");
    } else if main_agent {
        reach.model = TEXT_LIMIT;
    }
}

/// The client reports background work as a prompt of `<task-notification>` elements.
fn finished_tasks(prompt: &str) -> Vec<FinishedTask> {
    let Some(notifications) = prompt.trim_start().strip_prefix("<task-notification>") else {
        return Vec::new();
    };
    notifications.split("<task-notification>").filter_map(finished_task).collect()
}

fn finished_task(notification: &str) -> Option<FinishedTask> {
    let element = |open| Some(notification.split_once(open)?.1.split_once('<')?.0.trim());
    let status = match element("<status>")? {
        "running" | "pending" => return None,
        "completed" => Status::Succeeded,
        "failed" | "killed" | "stopped" => Status::Failed,
        _ => Status::Unknown,
    };
    let id = element("<task-id>").or_else(|| element("<tool-use-id>"))?;
    Some(FinishedTask { id: id.into(), status, output: None })
}
