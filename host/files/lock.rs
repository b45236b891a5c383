//! A kernel lock on an open file, so a killed process leaves nothing stale.

use std::{
    fs::File,
    thread,
    time::{Duration, Instant},
};

const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

/// Released when dropped.
pub struct Lock(File);

impl Lock {
    /// None if it is not had within `patience`. It polls, because a blocking lock has no deadline.
    pub fn acquire(file: File, patience: Duration) -> Option<Self> {
        let deadline = Instant::now() + patience;
        let mut pause = FIRST_PAUSE;
        loop {
            match file.try_lock() {
                Ok(()) => return Some(Self(file)),
                Err(std::fs::TryLockError::WouldBlock) if Instant::now() < deadline => {}
                Err(_) => return None,
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}
