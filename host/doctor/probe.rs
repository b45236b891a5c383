//! Has a registered program stop a collision, in a temporary project and home.

use crate::{clients::Client, environment::Environment};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_secs(30);

pub fn run(program: &Path, client: Client, environment: &Environment) -> Result<()> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let home = folder.path();
    let (project, input, output) = (home.join("project"), home.join("in"), home.join("out"));
    fs::create_dir_all(project.join(".git"))?;
    let ask = |session: &str| -> Result<Value> {
        let payload = json!({
            "hook_event_name": "PreToolUse",
            "session_id": session,
            "cwd": project,
            "tool_name": "Write",
            "tool_input": {"file_path": "probe.txt"},
        });
        fs::write(&input, payload.to_string())?;
        let mut hook = Command::new(program);
        hook.args(["hook", client.name()]).current_dir(&project).env_clear().env("HOME", home);
        hook.envs(environment.variable("PATH").map(|path| ("PATH", path)));
        hook.envs(environment.cache.parent().map(|cache| ("XDG_CACHE_HOME", cache)));
        hook.stdin(File::open(&input)?).stdout(File::create(&output)?).stderr(Stdio::null());
        run_in_time(&mut hook)?;
        let answer = fs::read(&output)?;
        if answer.is_empty() {
            return Ok(Value::Null);
        }
        let answer: Value = serde_json::from_slice(&answer).context("its answer is not JSON")?;
        Ok(answer["hookSpecificOutput"]["permissionDecision"].clone())
    };
    ensure!(ask("first")?.is_null(), "it objects to a write of a free file");
    ensure!(ask("second")? == "deny", "it lets two sessions write one file");
    Ok(())
}

fn run_in_time(command: &mut Command) -> Result<()> {
    let (mut child, started) = (command.spawn().context("it does not start")?, Instant::now());
    while started.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "it ends with {status}");
            return Ok(());
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait()?;
    bail!("it gives no answer within {} s", PATIENCE.as_secs())
}
