//! A peer's uncommitted work, against shell commands and real git.

mod commands;
mod copies;
mod cost;
mod differential;
mod history;
mod offers;
mod remedies;

use crate::support::{Client, Scratch, Session};

/// A holds `api.py`, and B holds `ui.py`.
fn holders(scratch: &Scratch) -> (Session<'_>, Session<'_>) {
    let (a, b) = (scratch.session(Client::Claude, "aaa"), scratch.session(Client::Claude, "bbb"));
    a.edit("api.py");
    b.edit("ui.py");
    (a, b)
}

/// The command that a refusal offers.
fn offer(reason: &str) -> Option<&str> {
    Some(reason.split_once("Run this instead: `")?.1.split_once("`.")?.0)
}
