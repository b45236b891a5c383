//! One row of the table, and how it is timed.

use crate::support::Answer;
use std::{
    ffi::OsStr,
    io::{Read, Write},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// One process to time.
pub struct Run<'a> {
    pub command: Command,
    pub stdin: Vec<u8>,
    /// Panics unless the process really did its work, and puts the state back as it was.
    pub check: Box<dyn FnOnce(Answer) + 'a>,
}

impl<'a> Run<'a> {
    pub fn new(command: Command, stdin: impl ToString, check: impl FnOnce(Answer) + 'a) -> Self {
        Self { command, stdin: stdin.to_string().into_bytes(), check: Box::new(check) }
    }

    /// From spawn to exit, with the payload on a pipe.
    pub fn time(mut self) -> Duration {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut stdout, mut stderr) = (String::new(), String::new());
        let start = Instant::now();
        let mut child = self.command.spawn().unwrap();
        _ = child.stdin.take().unwrap().write_all(&self.stdin);
        child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        let status = child.wait().unwrap();
        let elapsed = start.elapsed();
        child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        (self.check)(Answer { status: status.code().unwrap_or(-1), stdout, stderr });
        elapsed
    }

    /// Through GNU time, because a child's peak starts from that of the process that spawned it.
    fn peak_kilobytes(mut self) -> Option<u64> {
        let report = tempfile::NamedTempFile::new().unwrap();
        let time = which::which("time").ok()?;
        let options = [
            "-f".as_ref(),
            "%M".as_ref(),
            "-o".as_ref(),
            report.path().as_os_str(),
            self.command.get_program(),
        ];
        self.command =
            respawn(&self.command, time, options.into_iter().chain(self.command.get_args()));
        self.time();
        std::fs::read_to_string(report).unwrap().lines().last()?.parse().ok()
    }
}

/// Another program, in the same directory and environment.
pub fn respawn(
    like: &Command,
    program: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().current_dir(like.get_current_dir().unwrap());
    command.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

pub struct Row<'a> {
    pub name: String,
    pub is_hook: bool,
    pub peak_kilobytes: Option<u64>,
    /// It is timed in one round out of this many.
    every: usize,
    prepare: Box<dyn Fn() -> Run<'a> + 'a>,
    times: Vec<Duration>,
}

impl<'a> Row<'a> {
    /// `prepare` is not timed.
    pub fn new(name: impl Into<String>, prepare: impl Fn() -> Run<'a> + 'a) -> Self {
        Self {
            name: name.into(),
            is_hook: true,
            peak_kilobytes: None,
            every: 1,
            prepare: Box::new(prepare),
            times: Vec::new(),
        }
    }

    pub fn every(self, every: usize) -> Self {
        Self { every, ..self }
    }

    pub fn of_a_command(self) -> Self {
        Self { is_hook: false, ..self }
    }

    pub fn samples(&self) -> usize {
        self.times.len()
    }

    pub fn quantile(&self, share: f64) -> Duration {
        self.times[((self.times.len() - 1) as f64 * share).round() as usize]
    }
}

/// Each round takes the rows in a new order. A row runs twice and the second run counts, so that
/// every program starts with equally warm CPU caches, whatever its preparation ran.
pub fn interleave(rows: &mut [Row], rounds: usize) {
    let mut order: Vec<_> = (0..rows.len()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..rounds {
        random.shuffle(&mut order);
        for &index in &order {
            let row = &mut rows[index];
            if round % row.every == 0 {
                (row.prepare)().time();
                row.times.push((row.prepare)().time());
            }
        }
    }
    for row in rows {
        row.times.sort();
        row.peak_kilobytes = (row.prepare)().peak_kilobytes();
    }
}
