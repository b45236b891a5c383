//! The payloads that each client would send for what a session does.

use super::story::{Actor, Dialect, Tool};
use crate::files::paths;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub struct Speaker<'a> {
    pub actor: &'a Actor,
    pub dialect: Dialect,
    pub checkout: PathBuf,
}

fn joined(mut fields: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (fields.as_object_mut(), more) {
        fields.extend(more);
    }
    fields
}

/// The words of `CamelCase`, in lower case.
pub fn separated(name: &str, separator: char) -> String {
    let letters = name.chars().flat_map(|c| [c.is_uppercase().then_some(separator), Some(c)]);
    letters.flatten().skip(1).collect::<String>().to_lowercase()
}

impl Speaker<'_> {
    fn payload(&self, event: &str, fields: Value) -> Value {
        let (session, subagent) = (&self.actor.session, self.actor.subagent.as_deref());
        let own = match (self.dialect, subagent) {
            (Dialect::Claude, None) => json!({"permission_mode": "default"}),
            (Dialect::Claude, Some(agent)) => {
                json!({"permission_mode": "default", "agent_id": agent})
            }
            (Dialect::Kimi, _) => {
                json!({"client_type": "kimi_code_cli", "agent_id": subagent.unwrap_or("main")})
            }
            (Dialect::Grok, _) => self.grok_fields(event),
        };
        let cwd = paths::text(&self.checkout);
        let common = json!({"hook_event_name": event, "session_id": session, "cwd": cwd});
        joined(joined(common, own), fields)
    }

    /// A subagent has a session of its own, which its parent announces.
    fn grok_fields(&self, event: &str) -> Value {
        let name = separated(event, '_');
        let session = &self.actor.session;
        let fields =
            json!({"hookEventName": name, "sessionId": session, "permissionMode": "default"});
        let Some(agent) = &self.actor.subagent else { return fields };
        let id = format!("{session}.{agent}");
        let subagent = match event {
            "SubagentStart" => json!({"subagentId": id}),
            _ => json!({"sessionId": id, "session_id": id, "subagentType": "general-purpose"}),
        };
        joined(fields, subagent)
    }

    pub fn start(&self) -> Value {
        match (self.dialect, &self.actor.subagent) {
            (_, Some(_)) => self.payload("SubagentStart", json!({})),
            (Dialect::Grok, _) => self.payload("SessionStart", json!({"source": "new"})),
            _ => self.payload("SessionStart", json!({"source": "startup"})),
        }
    }

    pub fn prompt(&self, text: &str) -> Value {
        let parts = json!([{"type": "text", "text": text}]);
        let prompt = if self.dialect == Dialect::Kimi { parts } else { json!(text) };
        self.payload("UserPromptSubmit", json!({"prompt": prompt}))
    }

    pub fn stop(&self) -> Value {
        let has_own_event = self.actor.subagent.is_some() && self.dialect != Dialect::Kimi;
        let event = if has_own_event { "SubagentStop" } else { "Stop" };
        self.payload(event, json!({"reason": "end_turn", "stop_hook_active": false}))
    }

    pub fn end(&self) -> Value {
        match self.actor.subagent {
            Some(_) => self.stop(),
            None => self.payload("SessionEnd", json!({"reason": "other"})),
        }
    }

    /// The fields that the events before and after a call share.
    pub fn call(&self, tool: &Tool, id: &str, home: &Path) -> Value {
        let key = if self.dialect == Dialect::Kimi { "path" } else { "file_path" };
        let full = |path| paths::text(&paths::absolute(path, &self.checkout, home));
        let (name, in_grok, input) = match tool {
            Tool::Edit { path, text } => (
                "Edit",
                "search_replace",
                json!({key: full(path), "old_string": "", "new_string": text}),
            ),
            Tool::Write { path, text } => {
                ("Write", "write", json!({key: full(path), "content": text}))
            }
            Tool::Read { path } => {
                let key = if self.dialect == Dialect::Grok { "target_file" } else { key };
                ("Read", "read_file", json!({key: full(path)}))
            }
            Tool::Shell { command } => {
                ("Bash", "run_terminal_command", json!({"command": command}))
            }
        };
        match self.dialect {
            Dialect::Claude => json!({"tool_name": name, "tool_input": input, "tool_use_id": id}),
            Dialect::Kimi => json!({"tool_name": name, "tool_input": input, "tool_call_id": id}),
            Dialect::Grok => json!({"toolName": in_grok, "toolInput": input, "toolUseId": id}),
        }
    }

    pub fn before(&self, call: &Value) -> Value {
        self.payload("PreToolUse", call.clone())
    }

    pub fn success(&self, call: Value, tool: &Tool) -> Value {
        let result = match (self.dialect, tool) {
            (Dialect::Claude, _) => json!({"tool_response": {"stdout": "", "stderr": ""}}),
            (Dialect::Kimi, _) => json!({"tool_output": "Command executed successfully."}),
            (Dialect::Grok, Tool::Shell { .. }) => {
                json!({"toolResult": {"type": "Bash", "output": [], "exit_code": 0}})
            }
            (Dialect::Grok, Tool::Read { .. }) => {
                json!({"toolResult": {"type": "ReadFile", "FileContent": {}}})
            }
            (Dialect::Grok, _) => {
                json!({"toolResult": {"type": "SearchReplace", "EditsApplied": {}}})
            }
        };
        self.payload("PostToolUse", joined(call, result))
    }

    /// The answer to an interrupted call reaches nobody.
    pub fn failure(&self, call: Value, is_interrupt: bool) -> Value {
        let error = match self.dialect {
            Dialect::Kimi => json!({"code": "internal", "message": "It failed."}),
            _ => json!("It failed."),
        };
        let result = json!({"error": error, "is_interrupt": is_interrupt});
        self.payload("PostToolUseFailure", joined(call, result))
    }
}
