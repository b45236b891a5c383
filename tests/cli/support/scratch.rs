//! A temporary home with a project in it.

use serde_json::Value;
use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_svs-host");

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

pub fn time_ago(seconds: i64) -> String {
    format!("{:.3}", jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds))
}

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub root: PathBuf,
    /// `XDG_CACHE_HOME`. All tests share one, so that each guest is compiled once.
    pub cache: PathBuf,
}

impl Scratch {
    /// A project outside git. The names hold a space, a quote and an accent, as users' may.
    pub fn plain() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().join("zoë's home");
        let root = home.join("my app");
        fs::create_dir_all(&root).unwrap();
        let config =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(home.join(".gitconfig"), config).unwrap();
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        Self { _folder: folder, home, root, cache }
    }

    /// A repository in which `api.py`, `ui.py` and `src/lib.py` are committed.
    pub fn new() -> Self {
        let scratch = Self::plain();
        for file in ["api.py", "ui.py", "src/lib.py"] {
            scratch.write(file, "a\n");
        }
        scratch.sh("git init -q && git add -A && git commit -qm start");
        scratch
    }

    pub fn with_cold_cache(mut self) -> Self {
        self.cache = self.home.join(".cache");
        self
    }

    /// Any program, in the project, with nothing of the real environment but `PATH`.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root);
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", &self.home).env("XDG_CACHE_HOME", &self.cache);
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn svs(&self, arguments: &[&str]) -> Answer {
        Answer::of(self.command(BINARY).args(arguments), b"")
    }

    /// Runs a shell line that may fail, with stderr merged into stdout.
    pub fn try_sh(&self, directory: &Path, line: &str) -> Answer {
        let script = format!("exec 2>&1\n{line}");
        Answer::of(self.command("bash").current_dir(directory).args(["-c", &script]), b"")
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let answer = self.try_sh(&self.root, line);
        assert_eq!(answer.status, 0, "{line}: {}", answer.stdout);
        answer.stdout.trim_end().to_owned()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    pub fn state(&self, path: &str) -> PathBuf {
        self.root.join(".claude/state").join(path)
    }

    /// The lines of a JSONL file in the state directory.
    pub fn lines(&self, path: &str) -> Vec<Value> {
        self.read(self.state(path))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Moves every time in the state's records and logs into the past.
    pub fn pass_time(&self, seconds: i64) {
        self.shift_times(&self.state(""), seconds);
    }

    pub fn shift_times(&self, folder: &Path, seconds: i64) {
        let shift = |part: &str| match part.parse::<jiff::Timestamp>() {
            Ok(time) => format!("{:.3}", time - jiff::SignedDuration::from_secs(seconds)),
            Err(_) => part.to_owned(),
        };
        let pattern = format!("{}/**/*.json*", glob::Pattern::escape(folder.to_str().unwrap()));
        for file in glob::glob(&pattern).unwrap().flatten() {
            let shifted: Vec<_> = self.read(&file).split('"').map(shift).collect();
            fs::write(file, shifted.join("\"")).unwrap();
        }
    }
}

/// What a process printed.
#[derive(Debug)]
pub struct Answer {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Answer {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        // The program may rightly leave before it has read everything.
        _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.status, 0, "{self:#?}");
        self
    }

    /// Null if nothing was printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        if self.stdout.is_empty() {
            return Value::Null;
        }
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert!(self.status == 0 && self.stdout.is_empty() && self.stderr.is_empty(), "{self:#?}");
    }

    /// The decision and its reason, in the form that all three clients obey.
    #[track_caller]
    pub fn decision(&self) -> Option<(String, String)> {
        assert_eq!(self.status, 0, "{self:#?}");
        let json = self.json();
        let (decision, reason) = match &json["hookSpecificOutput"]["permissionDecision"] {
            Value::Null => (&json["decision"], &json["reason"]),
            decision => (decision, &json["hookSpecificOutput"]["permissionDecisionReason"]),
        };
        Some((decision.as_str()?.to_owned(), reason.as_str()?.to_owned()))
    }

    #[track_caller]
    pub fn assert_passes(&self) {
        assert_eq!(self.decision(), None);
    }

    /// The reason.
    #[track_caller]
    pub fn denied(&self) -> String {
        self.decided("deny")
    }

    #[track_caller]
    pub fn decided(&self, wanted: &str) -> String {
        match self.decision() {
            Some((decision, reason)) if decision == wanted => reason,
            _ => panic!("expected {wanted}: {self:#?}"),
        }
    }

    /// Text for the model, on any client's channel. For use on events other than PreToolUse, too.
    pub fn for_model(&self) -> String {
        let output = &self.json()["hookSpecificOutput"];
        let text = output["additionalContext"].as_str().or(output["updatedToolOutput"].as_str());
        text.map(str::to_owned).or(self.decision().map(|(_, reason)| reason)).unwrap_or_default()
    }

    pub fn for_user(&self) -> String {
        self.json()["systemMessage"].as_str().unwrap_or_default().to_owned()
    }
}
