//! The state bus: what each session has shipped, in files that anyone can read. See `docs/bus.md`.
//!
//! The matcher says what a call attempts (`attempt`). When the call is over, git and the output say
//! what happened (`inquiry`), and `publisher` writes that to the session's records (`tree`).

mod attempt;
mod commits;
mod github;
mod inquiry;
mod ledger;
mod publisher;
mod pushes;
mod record;
mod reflog;
mod status;
mod tree;

pub use ledger::FOLDER as LEDGERS;
pub use record::{Commit, PullRequest, Push, Record};
pub use tree::Bus;

use crate::{
    environment::Environment,
    git::Repository,
    runtime::wit::{events::Event, shell::Script},
    state::{Session, State},
};
use ledger::{Ledger, Made};
use std::path::Path;

/// One event of one session. The state lock must not be held, since git may run.
pub struct Occasion<'a> {
    pub environment: &'a Environment,
    pub state: &'a State,
    pub session: &'a str,
    pub event: &'a Event,
    /// Where a shell call starts.
    pub directory: &'a Path,
    /// Needed before a shell call, and after one whose start was not seen.
    pub script: Option<&'a Script>,
    /// The session is over, by this event or an earlier one.
    pub has_ended: bool,
}

/// The peer that is recorded to have made the commit at HEAD.
pub fn head_author<'a>(
    environment: &Environment,
    state: &State,
    git: &Repository,
    peers: &'a [Session],
) -> Option<&'a Session> {
    let bus = Bus::of(environment);
    let head = std::cell::LazyCell::new(|| {
        git.head().or_else(|| git.ask(["rev-parse", "--verify", "--quiet", "HEAD"]).ok())
    });
    peers.iter().find(|peer| {
        let id = &peer.record.session_id;
        // OrchestKit files a worktree's work under the worktree's own name.
        let records = [git.main_checkout(), &git.work_tree].map(|root| bus.record(root, id));
        let last = records.into_iter().filter_map(|record| Some(record?.last_commit?.sha));
        let mut commits = Made::read(state, id).commits.into_iter().chain(last);
        commits.any(|sha| {
            reflog::is_commit_id(&sha) && head.as_ref().is_some_and(|head| head.starts_with(&sha))
        })
    })
}
