//! A temporary home and repository, in which stand-ins for two clients run the real hook.

use crate::text;
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use std::{
    env, fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

const GIT_CONFIG: &str =
    "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n";

/// A session, and the names that its client uses.
pub struct Agent {
    pub client: &'static str,
    pub id: &'static str,
    pub task: &'static str,
    pub session_variable: &'static str,
    pub edit_tool: &'static str,
    pub shell_tool: &'static str,
}

/// One tool call, and all that came of it.
#[derive(Serialize)]
pub struct Step {
    pub client: &'static str,
    pub session_id: &'static str,
    pub action: String,
    /// The hook's reason, if it refused the call.
    pub refusal: Option<String>,
    /// What a command printed.
    pub output: String,
    /// What the hook gave the model.
    pub told: String,
}

pub struct Stage {
    home: tempfile::TempDir,
    root: PathBuf,
    pub steps: Vec<Step>,
}

impl Stage {
    pub fn new(files: &[&str]) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("svs-").tempdir();
        let home = home.context("cannot make a temporary directory")?;
        let (root, bin) = (home.path().join("shop"), home.path().join("bin"));
        [&root, &bin].into_iter().try_for_each(fs::create_dir)?;
        std::os::unix::fs::symlink(env::current_exe()?, bin.join("svs-host"))?;
        fs::write(home.path().join(".gitconfig"), GIT_CONFIG)?;
        files.iter().try_for_each(|file| fs::write(root.join(file), "first line\n"))?;
        let stage = Self { home, root, steps: Vec::new() };
        stage.sh(None, "git init -q && git add -A && git commit -qm Start", "")?;
        Ok(stage)
    }

    pub fn read(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(self.root.join(file))?)
    }

    /// Runs a line that must succeed. Of the user's environment it gets only `PATH`.
    pub fn sh(&self, agent: Option<&Agent>, line: &str, stdin: &str) -> Result<String> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = [self.home.path().join("bin")].into_iter().chain(env::split_paths(&inherited));
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line]).current_dir(&self.root).env_clear();
        shell.env("PATH", env::join_paths(path)?).env("HOME", self.home.path());
        shell.env("GIT_CONFIG_NOSYSTEM", "1");
        shell.envs(agent.map(|agent| (agent.session_variable, agent.id)));
        let piped = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().context("cannot start /bin/sh")?;
        // If it leaves without reading, its status says more than a broken pipe would.
        child.stdin.take().map(|mut pipe| pipe.write_all(stdin.as_bytes()));
        let ran = child.wait_with_output()?;
        let complaint = String::from_utf8_lossy(&ran.stderr);
        ensure!(ran.status.success(), "`{line}` failed: {}", text::one_line(&complaint));
        Ok(String::from_utf8_lossy(&ran.stdout).trim_end().to_owned())
    }

    /// The `hookSpecificOutput` of the answer.
    fn send(&self, agent: &Agent, event: &str, mut payload: Value) -> Result<Value> {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(agent.id);
        payload["cwd"] = json!(self.root.to_string_lossy());
        let line = format!("svs-host hook {}", agent.client);
        Ok(match self.sh(Some(agent), &line, &payload.to_string())?.as_str() {
            "" => Value::Null,
            answer => serde_json::from_str::<Value>(answer)?["hookSpecificOutput"].take(),
        })
    }

    pub fn prompt(&self, agent: &Agent) -> Result<()> {
        self.send(agent, "UserPromptSubmit", json!({"prompt": agent.task})).map(drop)
    }

    pub fn edit(&mut self, agent: &Agent, file: &str) -> Result<&Step> {
        let call = json!({"tool_name": agent.edit_tool, "tool_input": {"file_path": file}});
        self.call(agent, format!("edits {file}"), call, |stage| {
            fs::write(stage.root.join(file), stage.read(file)? + agent.task + "\n")?;
            Ok(String::new())
        })
    }

    pub fn shell(&mut self, agent: &Agent, line: &str) -> Result<&Step> {
        let call = json!({"tool_name": agent.shell_tool, "tool_input": {"command": line}});
        self.call(agent, format!("$ {line}"), call, |stage| stage.sh(Some(agent), line, ""))
    }

    /// As a client does it: ask the hook, do the work unless refused, and report to the hook.
    fn call(
        &mut self,
        agent: &Agent,
        action: String,
        mut call: Value,
        work: impl FnOnce(&Self) -> Result<String>,
    ) -> Result<&Step> {
        let text = |answer: &Value, key: &str| answer[key].as_str().map(str::to_owned);
        let before = self.send(agent, "PreToolUse", call.clone())?;
        let refusal = text(&before, "permissionDecisionReason");
        let (mut output, mut after) = Default::default();
        if refusal.is_none() {
            output = work(self)?;
            call["tool_response"] = json!({"stdout": output});
            after = self.send(agent, "PostToolUse", call)?;
        }
        let told = [before, after].map(|answer| text(&answer, "additionalContext"));
        let told = told.into_iter().flatten().collect::<Vec<_>>().join("\n");
        let (client, session_id) = (agent.client, agent.id);
        Ok(self.steps.push_mut(Step { client, session_id, action, refusal, output, told }))
    }
}
