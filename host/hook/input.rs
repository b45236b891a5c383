//! Reads the payload, without waiting for a client that leaves stdin open.

use anyhow::{Context, Result, ensure};
use rustix::{
    buffer::spare_capacity,
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
};
use serde::de::IgnoredAny;
use std::{io, time::Duration};

const LARGEST: usize = 64 << 20;
const FIRST_READ: usize = 64 << 10;
/// A pause this long is worth a look at whether the JSON is complete.
const PAUSE: Duration = Duration::from_millis(5);
/// After this long without a byte, what has come is all there is.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn read_stdin() -> Result<Vec<u8>> {
    let mut payload = Vec::with_capacity(FIRST_READ);
    loop {
        if !is_readable(PAUSE)? && (is_complete(&payload) || !is_readable(PATIENCE)?) {
            return Ok(payload);
        }
        if payload.len() == payload.capacity() {
            payload
                .try_reserve_exact(payload.len().min(LARGEST + 1 - payload.len()))
                .context("there is no memory for the payload, so this call is not checked")?;
        }
        match rustix::io::read(io::stdin(), spare_capacity(&mut payload)) {
            Ok(0) => return Ok(payload),
            Ok(_) | Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(anyhow::Error::new(error).context("cannot read stdin")),
        }
        ensure!(
            payload.len() <= LARGEST,
            "the payload is over {} MiB, so this call is not checked",
            LARGEST >> 20
        );
    }
}

fn is_readable(within: Duration) -> Result<bool> {
    let timeout = Timespec::try_from(within)?;
    Ok(rustix::io::retry_on_intr(|| {
        poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&timeout))
    })? > 0)
}

fn is_complete(payload: &[u8]) -> bool {
    payload.trim_ascii_end().ends_with(b"}")
        && serde_json::from_slice::<IgnoredAny>(crate::text::without_bom(payload)).is_ok()
}
