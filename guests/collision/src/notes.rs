//! Words what both sides hear of a call that goes on. The host shows a text only once, so these
//! hold no time or count that would make an old note look new.

use crate::Notice;
use crate::table::{Conflict, own_holding};
use crate::text;
use std::collections::BTreeMap;
use svs_sdk::policy::{Action, Contact, Relation};

const MOST_NOTES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Overwrites,
    TakesIn,
    Edits,
    OtherWorktree,
}

pub fn for_caller(noted: &[Conflict]) -> Vec<String> {
    let note = |((kind, _), group): ((Kind, &str), Vec<&Conflict>)| {
        let holding = group[0].holding;
        let who = match holding.relation {
            Relation::Sibling => "Another subagent of your session".into(),
            _ => format!("Session {}", text::titled(&holding.holder)),
        };
        let advice = match kind {
            Kind::Overwrites => ", which this overwrites.",
            Kind::TakesIn => " as you do, so this takes in their changes too. They are told.",
            Kind::Edits => ". Keep their changes.",
            Kind::OtherWorktree => " in another worktree, so the two may conflict when merged.",
        };
        format!("{who} has uncommitted work in {}{advice}", files(&group))
    };
    groups(noted).into_iter().take(MOST_NOTES).map(note).collect()
}

pub fn for_holders(noted: &[Conflict]) -> Vec<Notice> {
    let notice = |((kind, holder), group): ((Kind, &str), Vec<&Conflict>)| {
        let caller = own_holding(group[0].hit).filter(|_| kind == Kind::TakesIn)?;
        let text = format!(
            "Session {} is staging or committing {}, which you both changed. \
             Your uncommitted changes there go in with theirs.",
            text::id(&caller.holder),
            files(&group)
        );
        Some(Notice { session: holder.into(), text })
    };
    groups(noted).into_iter().filter_map(notice).collect()
}

/// By kind and holder.
fn groups<'a>(noted: &'a [Conflict]) -> BTreeMap<(Kind, &'a str), Vec<&'a Conflict<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for conflict in noted {
        let kind = match conflict.hit.action {
            _ if conflict.hit.contact == Contact::OtherWorktree => Kind::OtherWorktree,
            Action::Edit => Kind::Edits,
            Action::Absorb => Kind::TakesIn,
            Action::Replace | Action::Discard => Kind::Overwrites,
        };
        groups.entry((kind, conflict.holding.holder.id.as_str())).or_default().push(conflict);
    }
    groups
}

fn files(group: &[&Conflict]) -> String {
    text::paths(group.iter().map(|conflict| conflict.path()))
}
