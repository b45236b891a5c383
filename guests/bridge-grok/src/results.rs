//! Grok's tool results. PostToolUse comes for failures too, and only the result tells them apart.

use bridge_kit::text::{take_exit_line, without_colour};
use bridge_kit::{json::Json, result_of};
use svs_sdk::bridge::{EventKind, FinishedTask, Status, ToolCall, ToolKind};

pub fn refine(payload: &Json, call: &mut ToolCall) {
    let Some(ending) = &mut call.ending else { return };
    result_of(payload, |result| {
        let mut status = status(result, call.kind);
        // The text for the model stands in when the bytes are missing.
        if call.kind == ToolKind::Shell && !result.any(&["output", "stdout"]).exists() {
            if let Some(text) = result.get("output_for_prompt").text() {
                ending.output = without_colour(text);
            }
            if let Some(code) = take_exit_line(&mut ending.output, "exit: ") {
                status = of_exit_code(Some(code));
            }
        }
        if ending.status == Status::Succeeded {
            ending.status = status;
        }
    });
}

fn status(result: &Json, kind: ToolKind) -> Status {
    let succeeded_if = |good| if good { Status::Succeeded } else { Status::Failed };
    match result.string(&["type"]).as_deref() {
        Some("SearchReplace") => succeeded_if(result.get("EditsApplied").exists()),
        Some("ApplyPatch") => succeeded_if(result.get("Success").exists()),
        Some("ReadFile") => succeeded_if(!result.get("FileNotFound").exists()),
        Some("Bash") if result.get("signal").exists() => Status::Failed,
        // The exit code follows the output, so a cut result has none.
        Some("Bash") if !result.is_whole() => of_exit_code(result.get("exit_code").integer()),
        // Delete and EditNotebook answer in prose, whether they worked or not.
        Some("Text") if kind == ToolKind::Edit => {
            let text = result.get("text").text().unwrap_or_default();
            let worked = text.starts_with("Successfully ") || text.ends_with(" has been updated.");
            if worked { Status::Succeeded } else { Status::Unknown }
        }
        _ => Status::Succeeded,
    }
}

fn of_exit_code(code: Option<i64>) -> Status {
    match code {
        Some(0) => Status::Succeeded,
        Some(_) => Status::Failed,
        None => Status::Unknown,
    }
}

pub fn finished_tasks(payload: &Json, kind: EventKind, prompt_id: &str) -> Vec<FinishedTask> {
    let task = match kind {
        EventKind::AfterTool => return result_of(payload, fetched_tasks),
        EventKind::Notification => announced_task(payload),
        EventKind::Prompt => waking_task(payload, prompt_id),
        _ => None,
    };
    task.into_iter().collect()
}

fn announced_task(payload: &Json) -> Option<FinishedTask> {
    let complete = payload.get("notificationType").is("task_complete");
    let message = payload.string(&["message"]).filter(|_| complete)?;
    let id = message.split_ascii_whitespace().next_back()?;
    Some(FinishedTask { id: id.into(), status: Status::Unknown, output: None })
}

/// The prompt with which a finished task wakes an idle session has the exit code.
fn waking_task(payload: &Json, prompt_id: &str) -> Option<FinishedTask> {
    let id = prompt_id.strip_prefix("task-completed-")?;
    let prompt = payload.get("prompt").text().unwrap_or_default();
    let code = prompt.split_once("(exit code: ").and_then(|(_, rest)| rest.split_once(')'));
    let status = of_exit_code(code.and_then(|(code, _)| code.parse().ok()));
    Some(FinishedTask { id: id.into(), status, output: None })
}

/// What the model got by asking for the output of one task or several.
fn fetched_tasks(result: &Json) -> Vec<FinishedTask> {
    if !result.get("type").is("TaskOutput") {
        return Vec::new();
    }
    let several = result.get("MultiResult").get("results").items();
    let one = fetched_task(result.get("Result"));
    one.into_iter().chain(several.filter_map(|task| fetched_task(&task))).collect()
}

fn fetched_task(task: &Json) -> Option<FinishedTask> {
    let code = task.get("exit_code").integer();
    let status = match task.string(&["status"])?.as_str() {
        "completed" => of_exit_code(code),
        "failed" | "cancelled" | "timed_out" => Status::Failed,
        _ => of_exit_code(Some(code?)),
    };
    let output = task.get("output").text().map(without_colour);
    Some(FinishedTask { id: task.string(&["task_id"])?, status, output })
}
