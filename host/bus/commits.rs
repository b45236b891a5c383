//! Which commits a call made. A peer may have committed in the same checkout meanwhile.

use super::{
    Bus,
    attempt::{self, Aim, Step},
    inquiry::{Finding, Inquiry, Shipped},
    ledger::{self, Ledger},
    record::Commit,
    reflog::{self, Entry, Logs},
};
use crate::git::Repository;

/// A commit that finds nothing to do starts a line with one of these, even with `-q`.
const NOTHING_COMMITTED: [&str; 3] =
    ["nothing to commit", "nothing added to commit", "no changes added to commit"];

/// A commit that the line attempts.
struct Wanted<'a> {
    index: usize,
    step: &'a Step,
    subject: Option<&'a str>,
    amend: bool,
}

/// A commit that the reflog shows.
struct Made {
    position: usize,
    id: String,
    subject: String,
    /// Unknown where there is no reflog.
    amend: Option<bool>,
}

pub fn find(inquiry: &Inquiry) -> Vec<Finding> {
    let mut groups: Vec<(Option<Repository>, Vec<Wanted>)> = Vec::new();
    for (index, step) in inquiry.attempt.steps.iter().enumerate() {
        let Aim::Commit { subject, amend } = &step.aim else { continue };
        let wanted = Wanted { index, step, subject: subject.as_deref(), amend: *amend };
        let git = step.repository();
        match groups.iter_mut().find(|(known, _)| *known == git) {
            Some((_, group)) => group.push(wanted),
            None => groups.push((git, vec![wanted])),
        }
    }
    let printed: Vec<_> = inquiry.output.lines().filter_map(summary).collect();
    let mut findings = Vec::new();
    for (git, wanted) in groups {
        findings.extend(match git.filter(has_commits) {
            Some(git) => by_git(inquiry, &git, wanted, &printed),
            None => by_output(inquiry, &wanted, &printed),
        });
    }
    findings
}

pub fn has_commits(git: &Repository) -> bool {
    git.head().is_some() || !reflog::head(git).is_empty()
}

/// `[main 9be01c7] Subject`, with `(root-commit)` or `detached HEAD` in the brackets at times.
fn summary(line: &str) -> Option<Commit> {
    let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (_, sha) = place.rsplit_once(' ')?;
    let commit = Commit { sha: sha.to_owned(), msg: subject.trim_end().to_owned() };
    (sha.len() >= 7 && reflog::is_commit_id(sha)).then_some(commit)
}

fn made((position, entry): (usize, &Entry)) -> Option<Made> {
    let (action, subject) = entry.message.split_once(':')?;
    let amend = match action.strip_prefix("commit")? {
        " (unlogged)" => None,
        kind => Some(kind == " (amend)"),
    };
    Some(Made { position, id: entry.commit.clone(), subject: attempt::subject(subject), amend })
}

impl Wanted<'_> {
    /// A `commit-msg` hook may have put a ticket before the subject, or a bracket after it.
    fn fits(&self, subject: &str) -> bool {
        self.subject.is_some_and(|ours| {
            let is_tagged = subject.strip_suffix(ours).is_some_and(|tag| {
                tag.ends_with("] ")
                    || tag.ends_with(' ') && tag.contains(|c: char| c.is_ascii_digit())
            });
            let rest = subject.strip_prefix(ours);
            is_tagged
                || rest.is_some_and(|rest| {
                    rest.is_empty() || rest.starts_with(" (#") || rest.starts_with(" [")
                })
        })
    }

    fn could_be(&self, made: &Made) -> bool {
        made.amend.is_none_or(|amend| amend == self.amend)
    }
}

fn by_output(inquiry: &Inquiry, wanted: &[Wanted], printed: &[Commit]) -> Vec<Finding> {
    let attempted = inquiry.steps(|aim| matches!(aim, Aim::Commit { .. }));
    let mut findings = Vec::new();
    for one in wanted.iter().filter(|one| !one.step.is_astray) {
        let fitting = printed.iter().rfind(|commit| one.fits(&attempt::subject(&commit.msg)));
        let in_its_turn = || {
            let turn = attempted.iter().position(|(index, _)| *index == one.index)?;
            let is_plausible = one.subject.is_none() || inquiry.succeeded(one.step) == Some(true);
            printed.get(turn).filter(|_| is_plausible && printed.len() == attempted.len())
        };
        match fitting.or_else(in_its_turn) {
            Some(commit) => findings.push(Finding {
                step: one.index,
                key: commit.sha.clone(),
                root: one.step.filed_under(),
                shipped: Shipped::Commit(commit.clone()),
            }),
            None => inquiry.pass_over("commit", "git cannot be asked, and the output shows none"),
        }
    }
    findings
}

fn by_git(
    inquiry: &Inquiry,
    git: &Repository,
    mut wanted: Vec<Wanted>,
    printed: &[Commit],
) -> Vec<Finding> {
    let shown = |id: &str| printed.iter().find(|commit| id.starts_with(&commit.sha));
    let mut entries = Logs::Head.during(git, inquiry.attempt);
    if inquiry.attempt.marks.is_none()
        && !entries.iter().any(|entry| shown(&entry.commit).is_some())
    {
        // The call's start was a guess, and a commit that it printed is better evidence.
        let earlier = reflog::head(git).into_iter().filter(|entry| shown(&entry.commit).is_some());
        entries.splice(..0, earlier);
    }
    let (confirmed, mut unclaimed): (Vec<_>, Vec<_>) =
        entries.iter().enumerate().filter_map(made).partition(|made| shown(&made.id).is_some());
    let mut steps: Vec<_> = wanted.iter().map(|one| one.index).collect();
    for made in &confirmed {
        let fitting = wanted.iter().position(|one| one.fits(&made.subject));
        if let Some(at) = fitting.or((!wanted.is_empty()).then_some(0)) {
            wanted.remove(at);
        }
    }
    let mut ours = confirmed;
    if !wanted.is_empty() {
        if inquiry.attempt.marks.is_none() {
            // The call began after the session's last recorded commit.
            let earlier =
                ledger::Made::read(inquiry.occasion.state, inquiry.occasion.session).commits;
            let is_earlier = |made: &Made| earlier.contains(&made.id) && inquiry.is_new(&made.id);
            unclaimed.drain(..unclaimed.iter().rposition(is_earlier).unwrap_or(0));
        }
        let recorded = Bus::of(inquiry.occasion.environment).last_commits(git.main_checkout());
        unclaimed.retain(|made| {
            let is_recorded = recorded.iter().any(|commit| commit.is(&made.id));
            !(inquiry.is_taken(&made.id) || is_recorded && inquiry.is_new(&made.id))
        });
    }
    // Known messages first, so that what is left over can only belong to the other steps.
    wanted.sort_by_key(|one| !unclaimed.iter().any(|made| one.fits(&made.subject)));
    for (turn, one) in wanted.iter().enumerate() {
        match quiet_commit(inquiry, git, &wanted[turn..], &unclaimed, printed) {
            Ok(at) => ours.push(unclaimed.remove(at)),
            Err(why) => {
                steps.retain(|index| *index != one.index);
                inquiry.pass_over("commit", why);
            }
        }
    }
    ours.sort_by_key(|made| made.position);
    ours.retain(|made| inquiry.is_new(&made.id));
    let last = ours.len().saturating_sub(1);
    let finding = |(turn, made): (usize, Made)| {
        // A client may have cut the output in the middle of the subject.
        let whole =
            shown(&made.id).filter(|it| attempt::subject(&it.msg).starts_with(&made.subject));
        let commit = whole.cloned().or_else(|| (turn == last).then(|| described(git, &made.id))?);
        Finding {
            step: steps.last().copied().unwrap_or_default(),
            root: git.main_checkout().to_owned(),
            shipped: Shipped::Commit(
                commit.unwrap_or(Commit { sha: reflog::short(&made.id), msg: made.subject }),
            ),
            key: made.id,
        }
    };
    ours.into_iter().enumerate().map(finding).collect()
}

/// Which of `candidates` the first of `wanted` made, though the output does not name it.
fn quiet_commit(
    inquiry: &Inquiry,
    git: &Repository,
    wanted: &[Wanted],
    candidates: &[Made],
    printed: &[Commit],
) -> Result<usize, &'static str> {
    let one = &wanted[0];
    let succeeded = inquiry.succeeded(one.step);
    let is_proven = succeeded == Some(true) && !one.step.is_astray;
    let attempted = inquiry.steps(|aim| matches!(aim, Aim::Commit { .. })).len();
    let is_refusal = |line: &&str| NOTHING_COMMITTED.iter().any(|words| line.starts_with(words));
    let refusals = inquiry.output.lines().filter(is_refusal).count();
    let came_to_nothing =
        !inquiry.attempt.shows_status && refusals >= attempted.saturating_sub(printed.len()).max(1);
    if succeeded == Some(false) || came_to_nothing && !is_proven {
        return Err("the command failed");
    }
    let those = |is_wanted: &dyn Fn(&Made) -> bool| -> Vec<usize> {
        let is_wanted = |at: &usize| one.could_be(&candidates[*at]) && is_wanted(&candidates[*at]);
        (0..candidates.len()).filter(is_wanted).collect()
    };
    let mut fitting = those(&|made| one.fits(&made.subject));
    let mut alike = wanted.iter().filter(|other| other.subject == one.subject).count();
    if fitting.is_empty() {
        if printed.len() >= attempted
            && printed.iter().any(|it| one.fits(&attempt::subject(&it.msg)))
        {
            return Err("the output names a commit that this repository does not show");
        }
        // Only success, or the rarity of an amend, ties a commit of unknown wording to this call.
        fitting = those(&|made| is_proven || one.subject.is_none() && made.amend == Some(true));
        let is_made = |other: &&Wanted| inquiry.succeeded(other.step) == Some(true);
        alike = wanted.iter().filter(is_made).filter(|it| it.amend == one.amend).count().max(1);
    }
    match fitting.first() {
        None if candidates.is_empty() => Err("git shows no new commit that is not another call's"),
        None => Err("no new commit fits the command's message or output"),
        Some(_) if fitting.len() > alike => Err("more commits fit than the command made"),
        Some(&at) if !is_proven && inquiry.others().may_commit(git, &candidates[at].subject) => {
            Err("a peer's command may have made the same commit")
        }
        Some(&at) => Ok(at),
    }
}

fn described(git: &Repository, id: &str) -> Option<Commit> {
    let line = git.ask(["log", "-1", "--no-show-signature", "--format=%h %s", id, "--"]).ok()?;
    line.split_once(' ').map(|(sha, msg)| Commit { sha: sha.to_owned(), msg: msg.to_owned() })
}
