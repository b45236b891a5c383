//! Weighs the evidence of what came of an attempt.

use super::{
    Occasion,
    attempt::{Aim, Attempt, Step},
    commits, github,
    ledger::Others,
    pushes,
    record::{Commit, PullRequest, Push},
};
use crate::{debug::debug, runtime::wit::events::Status};
use std::{cell::OnceCell, path::PathBuf};

pub struct Inquiry<'a> {
    pub occasion: &'a Occasion<'a>,
    pub attempt: &'a Attempt,
    pub output: &'a str,
    /// The whole line's.
    pub status: Status,
    pub others: OnceCell<Others>,
}

pub struct Finding {
    /// The index of the step that made it.
    pub step: usize,
    /// The same each time that this is found. For a commit it is the id.
    pub key: String,
    pub root: PathBuf,
    pub shipped: Shipped,
}

pub enum Shipped {
    Commit(Commit),
    Push(Push),
    PullRequest(PullRequest),
}

impl Inquiry<'_> {
    /// What is not on the bus yet, in the order in which it was done.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = commits::find(self);
        findings.extend(pushes::find(self));
        findings.extend(github::find(self));
        findings.retain(|finding| self.is_new(&finding.key));
        findings.sort_by_key(|finding| finding.step);
        findings
    }

    pub fn is_new(&self, key: &str) -> bool {
        !self.attempt.published.iter().any(|known| known == key)
    }

    pub fn steps(&self, is_wanted: fn(&Aim) -> bool) -> Vec<(usize, &Step)> {
        self.attempt.steps.iter().enumerate().filter(|(_, step)| is_wanted(&step.aim)).collect()
    }

    pub fn succeeded(&self, step: &Step) -> Option<bool> {
        step.link.succeeded(self.status)
    }

    pub fn others(&self) -> &Others {
        self.others.get_or_init(|| Others::read(self.occasion.state, self.occasion.session))
    }

    /// Whether another call, of any session, is recorded to have done this.
    pub fn is_taken(&self, key: &str) -> bool {
        self.is_new(key) && self.others().keys.iter().any(|known| known == key)
    }

    pub fn lines_with(&self, phrases: &[&str]) -> usize {
        self.output.lines().filter(|line| phrases.iter().any(|words| line.contains(words))).count()
    }

    pub fn pass_over(&self, what: &str, why: &str) {
        debug!("bus: {what} not recorded: {why}");
    }
}
