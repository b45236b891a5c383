//! What svs-host is timed beside: starting a process, a stateless hook, and a stateful one.

use crate::{
    measure::{Row, Run},
    project::padded,
    support::{Answer, Client, Scratch, Session},
};
use serde_json::Value;
use std::{
    cell::Cell,
    path::{Path, PathBuf},
    process::Command,
};

pub const CAT: &str = "/bin/cat";
pub const HCOM: &str = "hcom pre (records the edit in SQLite)";

pub struct Peers {
    pub folder: PathBuf,
    pub scratch: Scratch,
    edits: Cell<usize>,
}

impl Peers {
    pub fn new(folder: &Path, sessions: usize) -> Self {
        let peers =
            Self { folder: folder.to_owned(), scratch: Scratch::new(), edits: Cell::new(0) };
        peers.scratch.write("agent.lock", "protect:\n  - secret.txt\n");
        let refusal = Answer::of(
            &mut peers.ralon(),
            edit(&peers.session(0), "secret.txt").to_string().as_bytes(),
        );
        assert!(refusal.stdout.contains("protected"), "{refusal:?}");

        // A fresh flag keeps it from looking for updates.
        peers.scratch.write(peers.scratch.home.join(".hcom/.tmp/flags/update_check"), "");
        Answer::of(&mut hcom(&peers.scratch, folder, &["hooks", "add", "claude"]), b"").success();
        for session in (0..sessions).map(|index| peers.session(index)) {
            let mut start = hcom(&peers.scratch, folder, &["start"]);
            let greeting = Answer::of(start.env("HCOM_CLAUDE_UNIX_SESSION_ID", &session.id), b"")
                .success()
                .stdout;
            let marker = greeting.lines().find(|line| line.starts_with("[hcom:")).unwrap();
            let binding = session.after_payload(&session.shell_call("hcom start"), 0, marker);
            Answer::of(
                &mut hcom(&peers.scratch, folder, &["post"]),
                binding.to_string().as_bytes(),
            )
            .success();
        }
        peers
    }

    pub fn session(&self, index: usize) -> Session<'_> {
        self.scratch.session(Client::Claude, &format!("s{index}x"))
    }

    fn ralon(&self) -> Command {
        let mut ralon = self.scratch.command(self.folder.join("ralon"));
        ralon.args(["hook", "check"]);
        ralon
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        let payload = || edit(&self.session(0), "api.py");
        let echo = move |program: &str, arguments: &[&str]| {
            let (mut command, sent) = (self.scratch.command(program), payload().to_string());
            command.args(arguments);
            Run::new(command, sent.clone(), move |answer| assert_eq!(answer.stdout, sent))
        };
        vec![
            Row::new(CAT, move || echo(CAT, &[])),
            Row::new("sh -c cat", move || echo("/bin/sh", &["-c", "exec /bin/cat"])),
            Row::new("ralon hook check (keeps no state)", move || {
                Run::new(self.ralon(), payload(), |answer| answer.assert_silent())
            }),
            Row::new(HCOM, move || {
                self.edits.set(self.edits.get() + 1);
                let payload = edit(&self.session(0), &format!("timed{}.py", self.edits.get()));
                Run::new(hcom(&self.scratch, &self.folder, &["pre"]), payload, |answer| {
                    _ = answer.success()
                })
            }),
        ]
    }

    /// How many edits of such files hcom has in its database.
    pub fn recorded(&self, prefix: &str) -> usize {
        let events = Answer::of(
            &mut hcom(&self.scratch, &self.folder, &["events", "--last", "1000000"]),
            b"",
        )
        .success();
        let detail = |line: &str| {
            serde_json::from_str::<Value>(line).ok()?["data"]["detail"].as_str().map(str::to_owned)
        };
        events.stdout.lines().filter_map(detail).filter(|path| path.contains(prefix)).count()
    }

    /// Unregistered, hcom does no work. The run that finds peak memory may have been left out.
    pub fn check_work_was_done(&self) {
        assert!(self.recorded("/timed") + 1 >= self.edits.get(), "hcom did not record the edits");
    }
}

pub fn hcom(scratch: &Scratch, folder: &Path, arguments: &[&str]) -> Command {
    let mut hcom = scratch.command(folder.join("hcom"));
    hcom.args(arguments).env("CLAUDECODE", "1");
    hcom
}

pub fn edit(session: &Session, file: &str) -> Value {
    padded(session.before_payload(&session.edit_call(session.cwd.join(file).to_str().unwrap())))
}
