//! A process that stands in for a client, and is killed when dropped.

use super::{BINARY, Client, Session};
use serde_json::Value;
use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

pub struct Sleeper(Child);

impl Sleeper {
    pub fn new() -> Self {
        Self(Command::new("cat").stdin(Stdio::piped()).spawn().unwrap())
    }

    /// A process that the host takes for the session's client, and that has sent one payload.
    pub fn client_of(session: &Session, payload: &Value) -> Self {
        let name = if session.client == Client::Kimi { "kimi-code" } else { session.client.name() };
        let program = session.scratch.home.join(name);
        _ = std::os::unix::fs::symlink("/bin/bash", &program);
        let script = r#"export CLAUDE_PID=$$; "$1" hook "$2" <<<"$3" >/dev/null; echo sent; read"#;
        let mut client = session.scratch.command(program);
        client.env(session.client.session_variable(), &session.id).current_dir(&session.cwd);
        client.args(["-c", script, name, BINARY, session.client.name(), &payload.to_string()]);
        let mut child = client.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        Self(child)
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Sleeper {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
