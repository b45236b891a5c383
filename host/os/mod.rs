//! All that depends on the operating system.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

pub use system::{arguments, parent, tune_engine};

use rustix::{
    fs::{RenameFlags, renameat, renameat_with},
    io::Errno,
    process::{Pid, test_kill_process},
};
use serde::{Deserialize, Serialize};
use std::{io, os::fd::BorrowedFd};

/// One process, told apart from any other that has had or will have its pid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// In the system's own units.
    pub started: u64,
    pub namespace: u64,
}

impl Process {
    /// The running process with this pid, and its name.
    pub fn find(pid: u32) -> Option<(Self, String)> {
        let (started, name) = system::start_and_name(pid)?;
        Some((Self { pid, started, namespace: system::pid_namespace()? }, name))
    }

    /// None if it cannot be seen from here.
    pub fn is_running(self) -> Option<bool> {
        if system::pid_namespace()? != self.namespace {
            return None;
        }
        match system::start_and_name(self.pid) {
            Some((started, _)) => Some(started == self.started),
            None => (!system::is_hidden(self.pid)).then_some(false),
        }
    }
}

pub fn exists(pid: u32) -> bool {
    let pid = pid.try_into().ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

/// Puts `staged` in the place of `name` atomically. The old file may be left under the name `staged`.
pub fn move_over(dir: BorrowedFd, staged: &str, name: &str) -> io::Result<()> {
    // ext4 flushes a file that is renamed over another, which doubles the cost; an exchange it does not.
    renameat_with(dir, staged, dir, name, RenameFlags::EXCHANGE)
        .or_else(|_| renameat(dir, staged, dir, name))
        .map_err(Into::into)
}
