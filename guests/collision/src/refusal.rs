//! Words a refusal for the agent that reads it: the file, its holder, how long, and what to do.

use crate::table::{Conflict, Ruling};
use crate::text::{self, width};
use svs_sdk::policy::{Action, Contact, Peer, Relation};

/// All that some clients show of a reason.
const ESSENTIALS: usize = 256;

/// Sentences in order of importance. One that would be cut off is left out whole.
pub struct Reason {
    text: String,
    limit: usize,
}

impl Reason {
    pub fn add(&mut self, sentence: &str) {
        self.add_within(sentence, self.limit);
    }

    fn add_within(&mut self, sentence: &str, limit: usize) -> bool {
        let fits = width(&self.text) + 1 + width(sentence) <= limit.min(self.limit);
        if fits {
            self.text.push(' ');
            self.text.push_str(sentence);
        }
        fits
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> Self {
        reason.text
    }
}

pub fn amend(author: &Peer, limit: usize) -> String {
    let text = format!(
        "HEAD is a commit by session {}, which is still live, and --amend would rewrite it. \
         Make a new commit instead, without --amend.",
        text::id(author)
    );
    let mut reason = Reason { text, limit };
    reason.add(&format!("To ask them: {}.", notify(author)));
    introduce(&mut reason, author);
    reason.into()
}

/// `refused` starts with the gravest conflict. `offers` are commands to run instead, best first.
pub fn held(refused: &[Conflict], offers: &[String], limit: usize) -> Reason {
    let first = &refused[0];
    let mut reason = Reason { text: situation(first), limit };
    let offer = |reason: &mut Reason, limit| {
        let sentence = |command| format!("Run this instead: `{command}`.");
        offers.iter().any(|command| reason.add_within(&sentence(command), limit))
    };

    let offered = offer(&mut reason, ESSENTIALS);
    let steps = next_steps(first, offered);
    let stepped = steps.iter().any(|step| reason.add_within(step, ESSENTIALS));
    if !stepped {
        reason.add(&steps[0]);
    }
    if !offered {
        offer(&mut reason, limit);
    }

    let mut others: Vec<_> = refused.iter().map(Conflict::path).collect();
    others.retain(|path| *path != first.path());
    others.dedup();
    if !others.is_empty() {
        reason.add(&format!("Also held: {}.", text::paths(others.into_iter())));
    }
    if first.holding.relation == Relation::Peer {
        introduce(&mut reason, &first.holding.holder);
    }
    reason
}

fn situation(conflict: &Conflict) -> String {
    let Conflict { hit, holding, cause, ruling } = conflict;
    let file = text::path(conflict.path());
    let id = text::id(&holding.holder);
    let cause = cause.filter(|cause| !cause.starts_with('>')).unwrap_or("this");

    if hit.contact == Contact::PathLost {
        let term = term(conflict);
        return format!("This write's path was cut off, and session {id} holds {file} {term}.");
    }
    let harm = match hit.action {
        _ if hit.contact == Contact::StateDirectory => {
            format!("; {cause} would delete .claude/state, which records that")
        }
        Action::Edit => String::new(),
        Action::Replace => format!("; {cause} would overwrite it"),
        Action::Absorb => format!("; {cause} would take it in"),
        Action::Discard => format!("; {cause} would remove it"),
    };
    match (holding.relation, ruling) {
        (Relation::Sibling, _) if holding.in_flight => {
            format!("Another subagent of your session {id} is writing {file} right now{harm}.")
        }
        (Relation::Sibling, _) => format!(
            "Another subagent of your session {id} has uncommitted work in {file} until it finishes{harm}."
        ),
        (_, Ruling::Ask) => {
            format!("Session {id} is idle but has uncommitted work in {file}{harm}.")
        }
        _ if conflict.ends_with_freshness() => {
            format!("Session {id} is editing {file} and holds it {}{harm}.", term(conflict))
        }
        _ => format!("Session {id} has uncommitted work in {file} {}{harm}.", term(conflict)),
    }
}

fn term(conflict: &Conflict) -> String {
    match conflict.holding.fresh_for_ms {
        Some(left) if conflict.ends_with_freshness() => {
            format!("for {} more, or until they go idle", text::duration(left))
        }
        _ => "until they commit or go idle".into(),
    }
}

/// What the agent can do, in the fullest wording and then in shorter ones.
fn next_steps(conflict: &Conflict, offered: bool) -> Vec<String> {
    let notify = notify(&conflict.holding.holder);
    let step = match conflict.hit.contact {
        Contact::PathLost => {
            return vec!["Put the path before the content, or write in smaller pieces.".into()];
        }
        Contact::StateDirectory if offered => "Or leave that folder out",
        Contact::StateDirectory => "Leave that folder out",
        _ if offered => "Or do other work first",
        _ if conflict.ruling == Ruling::Ask => "Check with the user",
        _ => "Do other work first",
    };
    let mut steps = vec![format!("{step}.")];
    if conflict.holding.relation == Relation::Peer {
        steps.insert(0, format!("{step}, or ask them: {notify}."));
    }
    steps
}

fn notify(peer: &Peer) -> String {
    let id = text::shell_word(&peer.short_id).unwrap_or_else(|| "ID".into());
    format!("`svs-host peers notify {id} \"...\"`")
}

fn introduce(reason: &mut Reason, peer: &Peer) {
    if !peer.title.trim().is_empty() {
        reason.add(&format!("Session {} is titled {}.", text::id(peer), text::label(&peer.title)));
    }
}
