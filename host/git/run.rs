//! Runs git: read-only, and with a deadline.

use super::Repository;
use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::{
    ffi::OsStr,
    io::Read,
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

const DEADLINE: Duration = Duration::from_secs(3);

/// These would point git at another repository, or change how it reads our pathspecs.
const MISLEADING_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

impl Repository {
    /// Git's output without its last newline. An error if git fails or takes too long.
    pub fn ask(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        self.ask_in(&self.work_tree, arguments)
    }

    /// The same, from a directory of the working tree.
    pub fn ask_in(
        &self,
        directory: &Path,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<String> {
        let mut git = Command::new("git");
        git.arg("-C").arg(directory).args(arguments);
        git.env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C");
        for variable in MISLEADING_VARIABLES {
            git.env_remove(variable);
        }
        // A child that kept the hook's streams would make the client wait for it.
        git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn().context("cannot run git")?;
        let output = read_in_time(&mut child).inspect_err(|_| _ = child.kill());
        let status = child.wait()?;
        let output = output?;
        ensure!(status.success(), "git failed in {} ({status})", directory.display());
        Ok(String::from_utf8_lossy(output.strip_suffix(b"\n").unwrap_or(&output)).into_owned())
    }
}

fn read_in_time(child: &mut Child) -> Result<Vec<u8>> {
    let mut stdout = child.stdout.take().context("git has no output")?;
    let deadline = Instant::now() + DEADLINE;
    let (mut output, mut chunk) = (Vec::new(), [0; 16 << 10]);
    loop {
        let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now()))?;
        if poll(&mut [PollFd::new(&stdout, PollFlags::IN)], Some(&left))? == 0 {
            bail!("git did not answer within {} s", DEADLINE.as_secs());
        }
        match stdout.read(&mut chunk)? {
            0 => return Ok(output),
            length => output.extend_from_slice(&chunk[..length]),
        }
    }
}
