//! A running client, paused wherever it is waiting for the model.

use super::{Lab, model::Request, wait_for};
use crate::support::Client;
use serde_json::{Value, json};
use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc::Receiver,
    thread,
    time::{Duration, Instant},
};

pub struct Agent {
    client: Client,
    process: Child,
    directory: PathBuf,
    /// What the client has printed.
    screen: PathBuf,
    requests: Receiver<Request>,
    waiting: Option<Request>,
}

impl Lab {
    /// A headless session at the project's root, which may use its tools without asking.
    pub fn agent(&self, client: Client) -> Agent {
        self.agent_in(client, &self.root, "Work.")
    }

    pub fn agent_in(&self, client: Client, directory: &Path, prompt: &str) -> Agent {
        let approval: &[&str] = match client {
            Client::Claude => &["--allowedTools", "Bash,Write,Edit"],
            Client::Kimi => &[],
            Client::Grok => &["--always-approve"],
        };
        self.headless(client, directory, prompt, approval)
    }

    /// A session that has to ask before it runs a command. Kimi asks only on a terminal.
    pub fn unapproved_agent(&self, client: Client) -> Agent {
        match client {
            Client::Kimi => self.kimi_on_a_terminal("Work."),
            _ => self.headless(client, &self.root, "Work.", &[]),
        }
    }

    fn headless(&self, client: Client, directory: &Path, prompt: &str, flags: &[&str]) -> Agent {
        let (marker, requests) = self.model.lane();
        let mut command = self.program(client.name());
        command.args(["-p", &format!("{prompt} {marker}")]).args(flags).stdin(Stdio::null());
        match client {
            Client::Claude => command.args(["--permission-mode", "default"]),
            Client::Kimi => &mut command,
            Client::Grok => command.arg("--trust"),
        };
        let mut agent = self.spawn(client, &mut command, directory, requests);
        agent.await_request();
        agent
    }

    pub fn kimi_on_a_terminal(&self, prompt: &str) -> Agent {
        let (marker, requests) = self.model.lane();
        let mut command = self.program("script");
        command
            .args(["-qfc", "stty cols 160 rows 50; exec kimi", "/dev/null"])
            .stdin(Stdio::piped());
        let mut agent = self.spawn(Client::Kimi, &mut command, &self.root, requests);
        agent.await_screen("context:");
        agent.press(prompt);
        if prompt == "/svs-peers" {
            // Skills load after the prompt appears. Until its menu has this one, it is plain text.
            let is_offered = || agent.screen().contains("List the other").then_some(());
            agent.press_until("\x7fs", "Kimi to offer the skill", is_offered);
        }
        agent.press(&format!(" {marker}"));
        agent.await_screen(&marker);
        // An Enter that comes soon after the text counts as part of a paste.
        let request = || agent.requests.try_recv().ok();
        agent.waiting = Some(agent.press_until("\r", "Kimi to take the prompt", request));
        agent
    }

    fn spawn(
        &self,
        client: Client,
        command: &mut Command,
        directory: &Path,
        requests: Receiver<Request>,
    ) -> Agent {
        let (file, screen) =
            tempfile::NamedTempFile::new_in(&self.temporary).unwrap().keep().unwrap();
        command.current_dir(directory).stdout(File::try_clone(&file).unwrap()).stderr(file);
        let (process, directory) = (command.spawn().unwrap(), directory.to_owned());
        Agent { client, process, directory, screen, requests, waiting: None }
    }
}

impl Agent {
    fn screen(&self) -> String {
        let bytes = fs::read(&self.screen).unwrap_or_default();
        anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string()
    }

    #[track_caller]
    pub fn await_screen(&self, text: &str) {
        wait_for(text, || self.screen().contains(text).then_some(()));
    }

    fn press(&self, keys: &str) {
        self.process.stdin.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// Presses the keys once a second.
    #[track_caller]
    fn press_until<T>(&self, keys: &str, what: &str, look: impl Fn() -> Option<T>) -> T {
        let mut pressed = Instant::now();
        wait_for(what, || {
            let found = look();
            if found.is_none() && pressed.elapsed() > Duration::from_secs(1) {
                self.press(keys);
                pressed = Instant::now();
            }
            found
        })
    }

    /// Waits until the client turns to the model again, and returns what it has to tell it.
    #[track_caller]
    pub fn await_request(&mut self) -> String {
        let request = wait_for("the client's next request", || {
            assert_eq!(self.process.try_wait().unwrap(), None, "the client has left");
            self.requests.try_recv().ok()
        });
        self.waiting.insert(request).news()
    }

    /// All that the model is shown now.
    pub fn conversation(&self) -> String {
        self.waiting.as_ref().unwrap().conversation()
    }

    fn begin(&mut self, names: [&str; 3], input: &Value) {
        self.waiting.take().unwrap().call(names[self.client as usize], input);
    }

    fn file_input(&self, path: &str, mut input: Value) -> Value {
        let key = if self.client == Client::Kimi { "path" } else { "file_path" };
        input[key] = json!(self.directory.join(path));
        input
    }

    pub fn begin_write(&mut self, path: &str, content: &str) {
        let input = self.file_input(path, json!({"content": content}));
        self.begin(["Write", "Write", "write"], &input);
    }

    /// This and the other tools return what the model is told of the call.
    #[track_caller]
    pub fn write(&mut self, path: &str, content: &str) -> String {
        self.begin_write(path, content);
        self.await_request()
    }

    #[track_caller]
    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> String {
        let input = self.file_input(path, json!({"old_string": old, "new_string": new}));
        self.begin(["Edit", "Edit", "search_replace"], &input);
        self.await_request()
    }

    pub fn begin_shell(&mut self, line: &str) {
        let input = json!({"command": line, "description": "A step"});
        self.begin(["Bash", "Bash", "run_terminal_command"], &input);
    }

    #[track_caller]
    pub fn shell(&mut self, line: &str) -> String {
        self.begin_shell(line);
        self.await_request()
    }

    /// Starts a subagent, which `work` drives. `input` is added to the tool's own.
    pub fn delegate(&mut self, lab: &Lab, mut input: Value, work: impl FnOnce(&mut Self)) {
        let (marker, requests) = lab.model.lane();
        input["prompt"] = json!(format!("Help. {marker}"));
        input["description"] = json!("Help");
        input[["run_in_background", "run_in_background", "background"][self.client as usize]] =
            json!(false);
        self.begin(["Agent", "Agent", "spawn_subagent"], &input);
        let own = std::mem::replace(&mut self.requests, requests);
        self.await_request();
        work(self);
        self.requests = own;
        self.waiting.take().unwrap().finish();
        self.await_request();
    }

    /// What the agent's shell makes of a word.
    pub fn echo(&mut self, word: &str) -> String {
        let told = self.shell(&format!("echo \"=={word}==\""));
        told.split("==").nth(1).unwrap().to_owned()
    }

    pub fn id(&mut self) -> String {
        self.echo(&format!("${}", self.client.session_variable()))
    }

    /// Ends the turn, and waits for the client to leave. Returns all that the model was shown last.
    pub fn finish(mut self) -> String {
        let mut conversation = String::new();
        wait_for("the client to leave", || {
            if let Some(request) = self.waiting.take().or_else(|| self.requests.try_recv().ok()) {
                conversation = request.conversation();
                request.finish();
            }
            self.process.try_wait().unwrap()
        });
        conversation
    }
}

/// SIGKILL, so that no hook is told.
impl Drop for Agent {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        if thread::panicking() {
            eprintln!("{} printed:\n{}", self.client.name(), self.screen());
        }
    }
}
