//! How a tool call ended, as far as the clients agree on saying it.

use crate::text::{lossy, without_colour};
use crate::{json::Json, tool::with_object};
use svs_sdk::bridge::{Ending, Status, ToolKind};

fn result<'p>(payload: &'p Json) -> &'p Json<'p> {
    payload.any(&["tool_response", "toolResult", "toolResponse", "tool_result", "tool_output"])
}

/// Hands `read` the tool's result, or what is left of it if the client cut it off.
pub fn result_of<T>(payload: &Json, read: impl FnOnce(&Json) -> T) -> T {
    if payload.get("toolResultTruncated").is_true() {
        with_object(result(payload), read)
    } else {
        read(result(payload))
    }
}

pub(crate) fn read(payload: &Json, kind: ToolKind, failure_event: bool) -> Ending {
    result_of(payload, |result| {
        let exit_code = |holder: &Json| holder.any(&["exit_code", "exitCode"]).integer();
        let failed = failure_event
            || result.get("success").is_false()
            || result.any(&["interrupted", "timed_out"]).is_true()
            || exit_code(result).or(exit_code(payload)).is_some_and(|code| code != 0);
        let duration = payload.any(&["duration_ms", "durationMs"]).integer();
        let mut ending = Ending {
            status: if failed { Status::Failed } else { Status::Succeeded },
            output: String::new(),
            output_file: None,
            task: None,
            duration_ms: duration.and_then(|duration| duration.try_into().ok()),
            cwd_is_final: false,
        };
        if kind == ToolKind::Shell {
            let source = if result.exists() { result } else { payload.get("error") };
            ending.output = without_colour(output(source));
            ending.output_file =
                result.string(&["output_file", "persistedOutputPath", "backgroundOutputPath"]);
            ending.task = result.string(&["backgroundTaskId", "task_id", "taskId"]);
            if ending.task.is_some() && !failure_event {
                ending.status = Status::Backgrounded;
            }
        }
        ending
    })
}

fn output(source: &Json) -> String {
    let printed =
        if source.is_object() { source.any(&["stdout", "output", "message"]) } else { source };
    let mut output = if printed.is_array() {
        lossy(printed.items().filter_map(|byte| byte.integer()?.try_into().ok()).collect())
    } else {
        printed.text().unwrap_or_default()
    };
    if let Some(errors) = source.string(&["stderr"]) {
        if !(output.is_empty() || output.ends_with('\n') || errors.starts_with('\n')) {
            output.push('\n');
        }
        output.push_str(&errors);
    }
    output
}
