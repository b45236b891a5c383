//! A kernel lock on an open file, so a killed process leaves nothing stale.

use std::{
    fs::{File, TryLockError},
    sync::mpsc,
    thread,
    time::Duration,
};

/// Released when dropped.
pub struct Lock(File);

impl Lock {
    /// None if it is not had within `patience`.
    pub fn acquire(file: File, patience: Duration) -> Option<Self> {
        match file.try_lock() {
            Ok(()) => Some(Self(file)),
            Err(TryLockError::WouldBlock) => Self::wait(file, patience),
            Err(TryLockError::Error(_)) => None,
        }
    }

    /// Polling would starve some waiters, and the kernel's queue has no deadline, so a thread stands
    /// in it. If its turn comes too late, nobody receives the lock and it is dropped.
    fn wait(file: File, patience: Duration) -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        let queue = move || _ = file.lock().map(|()| sender.send(Self(file)));
        thread::Builder::new().spawn(queue).ok()?;
        receiver.recv_timeout(patience).ok()
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}
