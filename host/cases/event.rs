//! A decoded event as JSON, with the names that it has in the WIT.

use crate::{
    hook::Scene,
    runtime::wit::events::{Ending, FinishedTask, ToolCall, ToolFile},
};
use serde_json::{Value, json};
use std::fmt::Debug;

/// `EventKind::BeforeTool` is `before-tool`.
fn wit_name(case: impl Debug) -> String {
    let name = format!("{case:?}");
    super::speech::separated(name.rsplit("::").next().unwrap_or_default(), '-')
}

pub fn as_json(scene: &Scene) -> Value {
    let (event, reach, folders) = (&scene.event, &scene.event.reach, &scene.event.folders);
    let task = |task: &FinishedTask| json!({"id": task.id, "status": wit_name(task.status), "output": task.output});
    json!({
        "client": scene.client.name,
        "kind": wit_name(event.kind),
        "name": event.name,
        "session": event.session,
        "subagent": event.subagent,
        "cwd": event.cwd,
        "title": event.title,
        "prompt": event.prompt,
        "hands-over": event.hands_over,
        "tool": event.tool.as_ref().map(tool),
        "finished-tasks": event.finished_tasks.iter().map(task).collect::<Value>(),
        "receipt": event.receipt,
        "reach": {
            "model": reach.model,
            "agent": reach.agent,
            "user": reach.user,
            "reason": reach.reason,
            "can-ask": reach.can_ask,
            "prolongs-turn": reach.prolongs_turn,
            "needs-receipt": reach.needs_receipt,
        },
        "folders": {
            "session": folders.session,
            "transcript": folders.transcript,
            "parent": folders.parent,
        },
        "extra": event.extra,
    })
}

fn tool(call: &ToolCall) -> Value {
    let file = |file: &ToolFile| json!({"path": file.path, "action": file.action.name()});
    json!({
        "id": call.id,
        "name": call.name,
        "kind": wit_name(call.kind),
        "files": call.files.iter().map(file).collect::<Value>(),
        "path-lost": call.path_lost,
        "command": call.command,
        "directory": call.directory,
        "ending": call.ending.as_ref().map(ending),
    })
}

fn ending(ending: &Ending) -> Value {
    json!({
        "status": wit_name(ending.status),
        "output": ending.output,
        "output-file": ending.output_file,
        "task": ending.task,
        "duration-ms": ending.duration_ms,
        "cwd-is-final": ending.cwd_is_final,
    })
}
