//! A repository in which sessions have been at work, built through the hook that is being timed.

use crate::{
    measure::{Run, respawn},
    support::{Answer, CLIENTS, Client, Scratch, Session, Sleeper},
};
use serde_json::{Value, json};
use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

const PAYLOAD_BYTES: usize = 2048;

#[derive(Clone, Copy)]
pub struct Size {
    pub sessions: usize,
    touches: usize,
    holdings: usize,
}

impl Size {
    /// A few touches short of a rotation, so the log is as long as it gets. The large one has rotated.
    pub const USUAL: Self = Self { sessions: 8, touches: 990, holdings: 200 };
    pub const CROWDED: Self = Self { sessions: 100, touches: 100, holdings: 100 };
    pub const LARGE: Self = Self { sessions: 80, touches: 10_590, holdings: 2000 };
}

pub struct Project {
    pub scratch: Scratch,
    pub binary: PathBuf,
    clients: Vec<Sleeper>,
    log: String,
}

/// Fills the tool's input up to the usual size of a payload.
pub fn padded(mut payload: Value) -> Value {
    let filler = "let total = items.len();\n"
        .repeat(PAYLOAD_BYTES.saturating_sub(payload.to_string().len()) / 26);
    let input = ["tool_input", "toolInput"].into_iter().find(|key| payload.get(key).is_some());
    match input {
        Some(key) => payload[key]["description"] = json!(filler),
        None => payload["description"] = json!(filler),
    }
    payload
}

/// Outside the home, whose name needs quoting: `init` would then have to register a shell.
fn bin_folder(scratch: &Scratch) -> PathBuf {
    scratch.home.with_file_name("bin")
}

impl Project {
    pub fn new(binary: &Path, size: Size) -> Self {
        let scratch = Scratch::new().with_cold_cache();
        fs::create_dir(bin_folder(&scratch)).unwrap();
        symlink(binary, bin_folder(&scratch).join("svs-host")).unwrap();
        let file = |index: usize| format!("src/module{}/file{index}.rs", index % 20);
        (0..size.holdings).for_each(|index| scratch.write(file(index), "a\n"));
        scratch.sh("git add -A && git commit -qm files");
        (0..size.holdings).for_each(|index| scratch.write(file(index), "changed\n"));
        let clients = (0..size.sessions).map(|_| Sleeper::new()).collect();
        let mut project = Self { scratch, binary: binary.to_owned(), clients, log: String::new() };
        let clients = CLIENTS.map(|client| format!("--client={}", client.name()));
        Answer::of(project.svs(&["init"]).args(clients), b"").success();
        for touch in 0..size.touches {
            let index = touch % size.holdings;
            let session = project.session(index % size.sessions);
            project
                .send(&session, session.after_payload(&session.edit_call(&file(index)), 0, "ok"));
        }
        project.log = project.scratch.read(project.log_file());
        project
    }

    /// The first three are of the three clients.
    pub fn session(&self, index: usize) -> Session<'_> {
        let mut session = self.scratch.session(CLIENTS[index % 3], &format!("s{index}x"));
        session.pid = (session.client == Client::Claude).then(|| self.clients[index].pid());
        session
    }

    pub fn svs(&self, arguments: &[&str]) -> Command {
        let mut command = self.scratch.command(&self.binary);
        let path = [bin_folder(&self.scratch)].into_iter();
        let path = path.chain(env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>());
        command.args(arguments).env("PATH", env::join_paths(path).unwrap());
        command
    }

    pub fn hook(&self, session: &Session) -> Command {
        let like = session.hook();
        respawn(&like, &self.binary, like.get_args())
    }

    pub fn send(&self, session: &Session, payload: Value) -> Answer {
        Answer::of(&mut self.hook(session), payload.to_string().as_bytes()).success()
    }

    pub fn timed<'a>(
        &'a self,
        session: &Session,
        payload: Value,
        check: impl FnOnce(Answer) + 'a,
    ) -> Run<'a> {
        Run::new(self.hook(session), padded(payload), |answer: Answer| check(answer.success()))
    }

    /// So that one row's refusal does not change what other rows do.
    pub fn forget_waits(&self, session: &Session) {
        let mut record = session.record();
        record["svs"].as_object_mut().unwrap().remove("waiting");
        let file = self.scratch.state(&format!("sessions/{}.json", session.id));
        self.scratch.write(file, format!("{record:#}"));
    }

    fn log_file(&self) -> PathBuf {
        self.scratch.state("file-touches.jsonl")
    }

    /// Returns what has been added.
    pub fn restore_log(&self) -> String {
        let log = self.scratch.read(self.log_file());
        match log.strip_prefix(&self.log) {
            Some(added) => {
                fs::File::options()
                    .write(true)
                    .open(self.log_file())
                    .unwrap()
                    .set_len(self.log.len() as u64)
                    .unwrap();
                added.to_owned()
            }
            None => {
                self.scratch.write(self.log_file(), &self.log);
                log
            }
        }
    }

    /// So that the next touch rotates it.
    pub fn fill_log(&self) {
        let last = self.log.lines().last().unwrap();
        let missing = 999 - self.log.lines().count();
        self.scratch
            .write(self.log_file(), format!("{}{}", self.log, format!("{last}\n").repeat(missing)));
    }
}
