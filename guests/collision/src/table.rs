//! What may be done to a file that someone else holds.

use std::{cmp::Reverse, collections::BTreeSet};
use svs_sdk::policy::{Action, Contact, Globs, Hit, Holding, Relation, shell::Script};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    Pass,
    Note,
    Ask,
    Deny,
}

/// One holding that stands in the call's way, or deserves a mention.
#[derive(Clone, Copy)]
pub struct Conflict<'a> {
    pub hit: &'a Hit,
    pub holding: &'a Holding,
    /// The shell command behind it, such as `git add`.
    pub cause: Option<&'a str>,
    pub ruling: Ruling,
}

impl<'a> Conflict<'a> {
    pub fn path(&self) -> &'a str {
        &self.hit.file.place.path
    }

    pub fn ends_with_freshness(&self) -> bool {
        self.hit.action == Action::Edit || self.hit.contact == Contact::PathLost
    }
}

/// Each holding once, the gravest first, and otherwise in the order of the command line.
pub fn conflicts<'a>(
    hits: &'a [Hit],
    script: Option<&'a Script>,
    shared: Option<&Globs>,
) -> Vec<Conflict<'a>> {
    let mut conflicts = Vec::new();
    for hit in hits {
        let effect = hit.effect.and_then(|index| script?.effects.get(index as usize));
        let cause = effect.map(|effect| effect.cause.as_str());
        let is_shared = hit.action == Action::Edit
            && shared.is_some_and(|globs| globs.covers(&hit.file.place.path));
        for holding in &hit.file.holdings {
            let ruling = rule(hit, holding, cause, is_shared);
            if ruling != Ruling::Pass {
                conflicts.push(Conflict { hit, holding, cause, ruling });
            }
        }
    }
    conflicts.sort_by_key(|conflict| {
        let indirect = conflict.hit.contact != Contact::Direct;
        (Reverse(conflict.ruling), indirect, conflict.hit.effect, conflict.path())
    });
    let mut seen = BTreeSet::new();
    conflicts.retain(|Conflict { hit, holding, ruling, .. }| {
        // A line that edits a file and then stages it earns a note for each.
        let action = (*ruling == Ruling::Note).then_some(hit.action as u8);
        seen.insert((&hit.file.place.path, &hit.file.place.checkout, &holding.holder.id, action))
    });
    conflicts
}

/// A holding of the file by the caller's own session, subagents included.
pub fn own_holding(hit: &Hit) -> Option<&Holding> {
    hit.file.holdings.iter().find(|holding| holding.relation != Relation::Peer)
}

fn rule(hit: &Hit, holding: &Holding, cause: Option<&str>, is_shared: bool) -> Ruling {
    let active = holding.holder.active_for_ms.is_some();
    let fresh = holding.fresh_for_ms.is_some() || holding.in_flight;
    let action = if hit.contact == Contact::StateDirectory { Action::Discard } else { hit.action };
    let ruling = match (holding.relation, hit.contact, action) {
        (Relation::Caller, ..) => Ruling::Pass,

        // Git commands in a worktree of one's own are what worktrees are for.
        (_, Contact::OtherWorktree, _) if cause.is_some_and(|cause| cause.starts_with("git ")) => {
            Ruling::Pass
        }
        (Relation::Peer, Contact::OtherWorktree, _) => Ruling::Note,
        (Relation::Peer, Contact::PathLost, _) if active && fresh && !is_shared => Ruling::Deny,
        (_, Contact::OtherWorktree | Contact::PathLost, _) => Ruling::Pass,

        (Relation::Sibling, _, Action::Discard) => Ruling::Deny,
        (Relation::Sibling, _, Action::Edit | Action::Replace) if holding.in_flight => Ruling::Deny,
        (Relation::Sibling, ..) => Ruling::Pass,

        (Relation::Peer, _, Action::Edit) if active && fresh => Ruling::Deny,
        (Relation::Peer, _, Action::Replace) if active => Ruling::Deny,
        (Relation::Peer, _, Action::Edit | Action::Replace) => Ruling::Note,
        // Otherwise neither of the two could ever commit it.
        (Relation::Peer, _, Action::Absorb) if own_holding(hit).is_some() => Ruling::Note,
        (Relation::Peer, ..) if active => Ruling::Deny,
        (Relation::Peer, ..) => Ruling::Ask,
    };
    if is_shared { ruling.min(Ruling::Note) } else { ruling }
}
