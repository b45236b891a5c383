//! What the hook has left on disk.

use super::Scratch;
use serde_json::Value;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

/// Symlinks are listed, not followed.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let expand = |entry: fs::DirEntry| match entry.file_type().unwrap().is_dir() {
        true => files_below(&entry.path()),
        false => vec![entry.path()],
    };
    let mut files: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().flat_map(expand).collect();
    files.sort();
    files
}

impl Scratch {
    /// The project's log of faults and refusals.
    pub fn logged(&self) -> String {
        self.read(self.state("log.1.jsonl")) + &self.read(self.state("log.jsonl"))
    }

    /// Null if the session is not in the archive.
    pub fn archived(&self, id: &str) -> Value {
        let text = self.read(self.state(&format!("sessions/_archive/{id}.json")));
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// The session and file of each line in the rotated logs and the live one.
    pub fn all_touches(&self) -> Vec<(String, String)> {
        let mut logs = files_below(&self.state("file-touches"));
        logs.push(self.state("file-touches.jsonl"));
        let lines = logs.iter().flat_map(|log| self.lines(log.to_str().unwrap()));
        let field = |line: &Value, key| line[key].as_str().unwrap().to_owned();
        lines.map(|line| (field(&line, "sessionId"), field(&line, "file"))).collect()
    }

    /// Appends touches by a session that is long gone, until the log has this many lines.
    pub fn fill_log(&self, lines: usize) {
        let log = self.read(self.state("file-touches.jsonl"));
        let line =
            r#"{"ts":"2020-03-04T10:15:30.123Z","sessionId":"gone","tool":"Edit","file":"old.py"}"#;
        let more = format!("{line}\n").repeat(lines - log.lines().count());
        self.write(self.state("file-touches.jsonl"), log + &more);
    }

    /// As if the clock had jumped forward, or back if `seconds` is negative: times in the state and
    /// the bus move the other way, and so do their files' dates.
    pub fn turn_clock(&self, seconds: i64) {
        let jump = Duration::from_secs(seconds.unsigned_abs());
        for folder in [self.state(""), self.home.join(".claude/state")] {
            let dated = |file: PathBuf| (file.metadata().unwrap().modified().unwrap(), file);
            let files: Vec<_> = files_below(&folder).into_iter().map(dated).collect();
            self.shift_times(&folder, seconds);
            for (date, file) in files {
                let date = if seconds < 0 { date + jump } else { date - jump };
                File::open(file).unwrap().set_modified(date).unwrap();
            }
        }
    }
}
