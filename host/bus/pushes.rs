//! Which branch a call pushed. Git logs a push on the remote-tracking branch, where there is one.

use super::{
    attempt::{Aim, PushAim, Step},
    commits,
    inquiry::{Finding, Inquiry, Shipped},
    record::Push,
    reflog::{self, BY_PUSH, Entry, Logs},
};
use crate::{git::Repository, text};

/// Behind `| tail`, only the last of these may be left.
const SIGNS_OF_FAILURE: [&str; 3] =
    ["failed to push some refs", "Updates were rejected", "'Note about fast-forwards'"];

/// One line of the table that `git push` prints.
#[derive(Debug, PartialEq)]
struct Report<'a> {
    source: &'a str,
    branch: &'a str,
    result: Reported<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reported<'a> {
    Created,
    Moved { to: &'a str, forced: bool },
    Unmoved,
}

impl<'a> Report<'a> {
    /// `<flag> <summary> <from> -> <to> (<reason>)`, or the same in tabs with `--porcelain`.
    fn parse(line: &'a str) -> Option<Self> {
        let (summary, source, destination) = match line.split('\t').collect::<Vec<_>>()[..] {
            [_, refs, summary] => refs.split_once(':').map(|(from, to)| (summary, from, to))?,
            _ => {
                let (left, right) = line.split_once(" -> ")?;
                let (summary, source) = left.trim_end().rsplit_once(' ')?;
                (summary, source, right.split_whitespace().next()?)
            }
        };
        let summary = summary.trim_start_matches([' ', '+', '*', '!', '=']);
        let range = summary.split(' ').next()?.split_once("..");
        let result = match range {
            Some((old, new)) if reflog::is_commit_id(old) => {
                let to = Some(new.trim_start_matches('.')).filter(|to| reflog::is_commit_id(to))?;
                Reported::Moved { to, forced: new.starts_with('.') }
            }
            _ if summary.starts_with("[new branch]") => Reported::Created,
            _ if ["[rejected]", "[remote ", "[up to date]"]
                .iter()
                .any(|s| summary.starts_with(s)) =>
            {
                Reported::Unmoved
            }
            _ => return None,
        };
        let branch = destination.strip_prefix("refs/heads/").unwrap_or(destination);
        (!branch.starts_with("refs/")).then_some(Self { source, branch, result })
    }

    fn commit(&self) -> Option<&'a str> {
        match self.result {
            Reported::Moved { to, .. } => Some(to),
            _ => None,
        }
    }

    fn agrees_with(&self, entry: &Entry) -> bool {
        self.result != Reported::Unmoved
            && entry.name.strip_suffix(self.branch).is_some_and(|remote| remote.ends_with('/'))
            && entry.commit.starts_with(self.commit().unwrap_or_default())
    }
}

/// A fetch prints the same table, under `From` instead of `To`.
fn reports(output: &str) -> Vec<Report<'_>> {
    let mut is_fetch = false;
    let pushed = output.lines().filter(|line| {
        is_fetch = line.starts_with("From ") || is_fetch && !line.starts_with("To ");
        !is_fetch
    });
    let is_fetched = |report: &Report| {
        report.branch == "FETCH_HEAD"
            || report.branch.split_once('/').is_some_and(|(remote, rest)| {
                rest == report.source && matches!(remote, "origin" | "upstream")
            })
    };
    pushed.filter_map(Report::parse).filter(|report| !is_fetched(report)).collect()
}

struct Pushing<'a> {
    inquiry: &'a Inquiry<'a>,
    step: &'a Step,
    aim: &'a PushAim,
    reports: &'a [Report<'a>],
    /// Every push of the line.
    all: &'a [(usize, &'a Step)],
}

pub fn find(inquiry: &Inquiry) -> Vec<Finding> {
    let all = inquiry.steps(|aim| matches!(aim, Aim::Push(_)));
    let reports = if all.is_empty() { Vec::new() } else { reports(inquiry.output) };
    let find = |&(index, step): &(usize, &Step)| {
        let Aim::Push(aim) = &step.aim else { return None };
        if aim.branches.as_ref().is_some_and(Vec::is_empty) {
            inquiry.pass_over("push", "it only deletes, or only sends tags");
            return None;
        }
        let pushing = Pushing { inquiry, step, aim, reports: &reports, all: &all };
        let git = step.repository().filter(commits::has_commits);
        let found = git.as_ref().and_then(|git| pushing.logged(git));
        let Some((key, push)) = found.or_else(|| pushing.printed(git.as_ref())) else {
            inquiry.pass_over("push", "neither git nor the output shows that it moved a branch");
            return None;
        };
        Some(Finding { step: index, key, root: step.filed_under(), shipped: Shipped::Push(push) })
    };
    all.iter().filter_map(find).collect()
}

impl Pushing<'_> {
    fn may_name(&self, branch: &str) -> bool {
        self.aim.branches.as_ref().is_none_or(|names| names.iter().any(|name| name == branch))
    }

    fn is_current(&self, branch: &str) -> bool {
        self.step.branch.as_deref() == Some(branch)
    }

    fn logged(&self, git: &Repository) -> Option<(String, Push)> {
        let entries = Logs::Tracking.during(git, self.inquiry.attempt);
        let ours = entries.iter().filter_map(|entry| {
            let branch = match &self.aim.remote {
                Some(remote) => entry.name.strip_prefix(remote)?.strip_prefix('/')?,
                None => entry.name.split_once('/')?.1,
            };
            let is_deletion = entry.commit.bytes().all(|digit| digit == b'0');
            let report = self.reports.iter().find(|report| report.agrees_with(entry));
            let is_ours = entry.message == BY_PUSH
                && !is_deletion
                && self.may_name(branch)
                && (report.is_some() || self.made_quietly(git, entry, branch));
            is_ours.then_some((entry, branch, report))
        });
        let (entry, branch, report) = ours.max_by_key(|(_, branch, _)| self.is_current(branch))?;
        let key = entry.key();
        let commit = report
            .and_then(|report| report.commit().map(str::to_owned))
            .or_else(|| self.inquiry.is_new(&key).then(|| abbreviated(git, &entry.commit))?)
            .unwrap_or_else(|| reflog::short(&entry.commit));
        Some((key, Push { branch: branch.to_owned(), commit }))
    }

    /// Whether a push that the output does not name is this step's, and not a peer's.
    fn made_quietly(&self, git: &Repository, entry: &Entry, branch: &str) -> bool {
        let inquiry = self.inquiry;
        let unmoved = || self.reports.iter().filter(|report| report.result == Reported::Unmoved);
        let is_single = !self.aim.all_branches
            && self.aim.branches.as_ref().is_none_or(|names| names.len() == 1);
        let refusals = unmoved().filter(|report| report.branch == branch).count();
        let errors = SIGNS_OF_FAILURE.map(|sign| inquiry.lines_with(&[sign])).into_iter().max();
        let unexplained = errors.unwrap_or(0).saturating_sub(unmoved().count());
        let idle = inquiry.lines_with(&["Everything up-to-date"]);
        let failed = is_single && inquiry.succeeded(self.step) == Some(false)
            || refusals + unexplained + idle >= self.all.len();
        let is_target = || {
            self.aim.branches.is_some()
                || self.aim.all_branches
                || self.is_current(branch)
                || git.ask(["rev-parse", "--symbolic-full-name", "@{push}"]).is_ok_and(|name| {
                    name.strip_prefix("refs/remotes/") == Some(entry.name.as_str())
                })
        };
        // With no mark of the call's start, the entry may be that of an earlier push.
        let is_timely = inquiry.attempt.marks.is_some()
            || inquiry.succeeded(self.step) == Some(true)
            || git.head().as_ref() == Some(&entry.commit);
        !failed && is_timely && !inquiry.is_taken(&entry.key()) && is_target()
    }

    /// For a push that git keeps no log of, such as one to a URL.
    fn printed(&self, git: Option<&Repository>) -> Option<(String, Push)> {
        let in_one_place = self.all.iter().all(|(_, other)| other.root == self.step.root);
        if self.inquiry.attempt.rehearses_push || self.step.is_astray || !in_one_place {
            return None;
        }
        let believed = self.reports.iter().filter(|report| {
            report.result != Reported::Unmoved
                && self.may_name(report.branch)
                && !git.is_some_and(|git| self.is_refuted(git, report))
        });
        let report = believed.max_by_key(|report| self.is_current(report.branch))?;
        let key = text::fingerprint((self.inquiry.attempt.started, report.branch, report.commit()));
        let commit = (report.commit().map(str::to_owned))
            .or_else(|| abbreviated(git.filter(|_| self.inquiry.is_new(&key))?, report.source))
            .unwrap_or_else(|| report.branch.to_owned());
        Some((key, Push { branch: report.branch.to_owned(), commit }))
    }

    fn is_refuted(&self, git: &Repository, report: &Report) -> bool {
        let remote = self.aim.remote.as_deref().unwrap_or("origin");
        let log = (!remote.is_empty())
            .then(|| reflog::tracking(git, &format!("{remote}/{}", report.branch)));
        let tag = format!("refs/tags/{}", report.branch);
        log.unwrap_or_default().last().is_some_and(|last| !report.agrees_with(last))
            // A tag that is moved by force is printed just as a branch is.
            || matches!(report.result, Reported::Moved { forced: true, .. })
                && git.ask(["show-ref", "--verify", "--quiet", &tag]).is_ok()
    }
}

fn abbreviated(git: &Repository, revision: &str) -> Option<String> {
    git.ask(["rev-parse", "--verify", "--short", "--end-of-options", revision]).ok()
}
