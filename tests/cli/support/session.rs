//! A session that sends the payloads of one client.

use super::{Answer, BINARY, Scratch};
use serde_json::{Value, json};
use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::Command,
    sync::atomic::{AtomicU32, Ordering},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Client {
    Claude,
    Kimi,
    Grok,
}

pub const CLIENTS: [Client; 3] = [Client::Claude, Client::Kimi, Client::Grok];

impl Client {
    pub fn name(self) -> &'static str {
        ["claude", "kimi", "grok"][self as usize]
    }

    pub fn session_variable(self) -> &'static str {
        ["CLAUDE_CODE_SESSION_ID", "KIMI_CODE_SESSION_ID", "GROK_SESSION_ID"][self as usize]
    }
}

#[derive(Clone)]
pub struct Session<'a> {
    pub scratch: &'a Scratch,
    pub client: Client,
    pub id: String,
    /// The id as people see it.
    pub short: String,
    pub cwd: PathBuf,
    pub subagent: Option<String>,
    /// Claude's `CLAUDE_PID`.
    pub pid: Option<u32>,
}

/// One tool call, as the client would describe it.
pub struct Call {
    fields: Value,
}

impl Scratch {
    /// Nothing is sent yet. `name` becomes the start of the id.
    pub fn session(&self, client: Client, name: &str) -> Session<'_> {
        let short = format!("{name:0<8}");
        let prefix = if client == Client::Kimi { "session_" } else { "" };
        let id = format!("{prefix}{short}-5b0c-4f6e-9a31-0c2f8e6b1d55");
        Session {
            scratch: self,
            client,
            id,
            short,
            cwd: self.root.clone(),
            subagent: None,
            pid: None,
        }
    }
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

impl Session<'_> {
    pub fn as_subagent(&self, name: &str) -> Self {
        Self { subagent: Some(name.to_owned()), ..self.clone() }
    }

    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let mut base = json!({"hook_event_name": event, "session_id": self.id, "cwd": self.cwd});
        match (self.client, &self.subagent) {
            (Client::Claude, None) => {}
            (Client::Claude, Some(agent)) => base["agent_id"] = json!(agent),
            (Client::Kimi, agent) => {
                base["client_type"] = json!("kimi_code_cli");
                base["agent_id"] = json!(agent.as_deref().unwrap_or("main"));
            }
            (Client::Grok, agent) => {
                let snake =
                    |c: char| if c.is_uppercase() { format!("_{c}") } else { c.to_string() };
                let name: String = event.chars().map(snake).collect();
                let id = agent.as_ref().unwrap_or(&self.id);
                let own = json!({"hookEventName": name[1..].to_lowercase(), "sessionId": id, "session_id": id});
                base = merged(base, own);
                base["permissionMode"] = json!("default");
                if agent.is_some() {
                    base["subagentType"] = json!("general-purpose");
                }
            }
        }
        merged(base, fields)
    }

    /// The hook, as this client starts it.
    pub fn hook(&self) -> Command {
        let mut hook = self.scratch.command(BINARY);
        hook.args(["hook", self.client.name()]).current_dir(&self.cwd);
        if self.client != Client::Kimi {
            hook.env("CLAUDE_PROJECT_DIR", &self.cwd).env(self.client.session_variable(), &self.id);
        }
        hook.envs(self.pid.map(|pid| ("CLAUDE_PID", pid.to_string())));
        hook
    }

    pub fn send(&self, event: &str, fields: Value) -> Answer {
        Answer::of(&mut self.hook(), self.payload(event, fields).to_string().as_bytes()).success()
    }

    /// A command that the agent types in its shell.
    pub fn svs(&self, arguments: &[&str]) -> Answer {
        let mut command = self.scratch.command(BINARY);
        command.current_dir(&self.cwd).env(self.client.session_variable(), &self.id);
        Answer::of(command.args(arguments), b"")
    }

    pub fn start(&self) -> Answer {
        let source = if self.client == Client::Grok { "new" } else { "startup" };
        self.send("SessionStart", json!({"source": source}))
    }

    pub fn prompt(&self, text: &str) -> Answer {
        let parts = json!([{"type": "text", "text": text}]);
        let prompt = if self.client == Client::Kimi { parts } else { json!(text) };
        self.send("UserPromptSubmit", json!({"prompt": prompt}))
    }

    pub fn stop(&self) -> Answer {
        self.send("Stop", json!({"reason": "end_turn", "stop_hook_active": false}))
    }

    pub fn end(&self) -> Answer {
        self.send("SessionEnd", json!({"reason": "other"}))
    }

    fn call(&self, names: [&str; 3], input: Value) -> Call {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let id = format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let name = names[self.client as usize];
        let fields = match self.client {
            Client::Claude => json!({"tool_name": name, "tool_input": input, "tool_use_id": id}),
            Client::Kimi => json!({"tool_name": name, "tool_input": input, "tool_call_id": id}),
            Client::Grok => json!({"toolName": name, "toolInput": input, "toolUseId": id}),
        };
        Call { fields }
    }

    fn path_key(&self) -> &'static str {
        if self.client == Client::Kimi { "path" } else { "file_path" }
    }

    pub fn edit_call(&self, path: &str) -> Call {
        let input = json!({self.path_key(): path, "old_string": "a", "new_string": "b"});
        self.call(["Edit", "Edit", "search_replace"], input)
    }

    pub fn write_call(&self, path: &str, content: &str) -> Call {
        self.call(["Write", "Write", "write"], json!({self.path_key(): path, "content": content}))
    }

    pub fn shell_call(&self, line: &str) -> Call {
        self.call(["Bash", "Bash", "run_terminal_command"], json!({"command": line}))
    }

    pub fn before_payload(&self, call: &Call) -> Value {
        self.payload("PreToolUse", call.fields.clone())
    }

    pub fn before(&self, call: &Call) -> Answer {
        self.send("PreToolUse", call.fields.clone())
    }

    /// The event that closes a call, with `more` fields.
    pub fn after_with(&self, event: &str, call: &Call, more: Value) -> Answer {
        self.send(event, merged(call.fields.clone(), more))
    }

    /// The event that closes a call which ended with this exit status and output.
    pub fn after_payload(&self, call: &Call, status: i32, output: &str) -> Value {
        let is_shell = call.fields["toolInput"]["command"].is_string();
        let (event, more) = match (self.client, status) {
            (Client::Claude, 0) => {
                ("PostToolUse", json!({"tool_response": {"stdout": output, "stderr": ""}}))
            }
            (Client::Claude, _) => {
                ("PostToolUseFailure", json!({"error": format!("Exit code {status}\n{output}")}))
            }
            (Client::Kimi, 0) => ("PostToolUse", json!({"tool_output": output})),
            (Client::Kimi, _) => {
                let message = format!("{output}Command failed with exit code: {status}.");
                ("PostToolUseFailure", json!({"error": {"code": "internal", "message": message}}))
            }
            (Client::Grok, _) if is_shell => {
                let text = format!("exit: {status}\n{output}");
                let result = json!({"type": "Bash", "output": output.as_bytes(), "output_for_prompt": text, "exit_code": status});
                ("PostToolUse", json!({"toolResult": result}))
            }
            (Client::Grok, 0) => (
                "PostToolUse",
                json!({"toolResult": {"type": "SearchReplace", "EditsApplied": {}}}),
            ),
            (Client::Grok, _) => ("PostToolUseFailure", json!({"error": output})),
        };
        self.payload(event, merged(call.fields.clone(), more))
    }

    pub fn after(&self, call: &Call, status: i32, output: &str) -> Answer {
        let payload = self.after_payload(call, status, output).to_string();
        Answer::of(&mut self.hook(), payload.as_bytes()).success()
    }

    pub fn ask_edit(&self, path: &str) -> Answer {
        self.before(&self.edit_call(path))
    }

    /// The same, to a hook that is started in some other way.
    pub fn ask_through(&self, hook: &mut Command, path: &str) -> Answer {
        Answer::of(hook, self.before_payload(&self.edit_call(path)).to_string().as_bytes())
    }

    pub fn ask_shell(&self, line: &str) -> Answer {
        self.before(&self.shell_call(line))
    }

    /// A whole edit, which must be let through. Returns the answer to its last event.
    #[track_caller]
    pub fn edit(&self, path: &str) -> Answer {
        let call = self.edit_call(path);
        self.before(&call).assert_passes();
        let file = self.cwd.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(file).unwrap();
        writeln!(file, "by {}", self.short).unwrap();
        self.after(&call, 0, "Replaced 1 occurrence")
    }

    /// A whole shell call, which must be let through, and is really run.
    #[track_caller]
    pub fn shell(&self, line: &str) -> Answer {
        let call = self.shell_call(line);
        self.before(&call).assert_passes();
        let ran = self.scratch.try_sh(&self.cwd, line);
        self.after(&call, ran.status, &ran.stdout)
    }

    /// Null if it has no live record.
    pub fn record(&self) -> Value {
        let text = self.scratch.read(self.scratch.state(&format!("sessions/{}.json", self.id)));
        serde_json::from_str(&text).unwrap_or_default()
    }
}
