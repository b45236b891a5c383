//! The collision rule: no session overwrites, discards or commits another's work unawares.

mod context;
mod notes;
mod offer;
mod operations;
mod refusal;
mod table;
#[cfg(test)]
mod tests;
mod text;

use context::{Context, Host};
use svs_sdk::policy::{self, Contact, Globs, Place, Relation, Request, Verdict};
use table::{Conflict, Ruling};

svs_sdk::policy!(check, on: BEFORE_HIT | BEFORE_OPERATION, settings: { "shared": Texts });

/// Each wait ends in two notices, and a refused `git reset --hard` may concern thousands of files.
const MOST_WAITS: usize = 5;

struct Decision {
    verdict: Verdict,
    notices: Vec<Notice>,
    waits: Vec<Wait>,
}

struct Notice {
    session: String,
    text: String,
}

struct Wait {
    holder: String,
    file: Place,
    while_fresh: bool,
}

fn check(request: &Request) -> Verdict {
    let decision = decide(request, &Host);
    for notice in &decision.notices {
        policy::tell(&notice.session, &notice.text);
    }
    for wait in &decision.waits {
        policy::wait_for(&wait.holder, &wait.file, wait.while_fresh);
    }
    decision.verdict
}

fn decide(request: &Request, context: &dyn Context) -> Decision {
    let limit = request.reason_limit as usize;
    let script = context.script();
    let operations = script.as_ref().map_or(&[][..], |script| &script.operations);
    if let Some(author) = operations::amended_peer(operations, context) {
        let verdict = Verdict::Deny(refusal::amend(&author, limit));
        return Decision { verdict, notices: Vec::new(), waits: Vec::new() };
    }

    let hits = context.hits();
    let shared = Globs::new(&context.shared());
    let conflicts = table::conflicts(&hits, script.as_ref(), shared.as_ref().ok());
    let (refused, noted): (Vec<_>, Vec<_>) =
        conflicts.into_iter().partition(|conflict| conflict.ruling > Ruling::Note);

    let caller = request.session.as_deref();
    let (mut notes, mut notices) = operations::switches(operations, caller, context);
    notes.extend(notes::for_caller(&noted));
    notices.extend(notes::for_holders(&noted));

    let verdict = match refused.first() {
        None if notes.is_empty() => Verdict::Pass,
        None => Verdict::Note(notes.join("\n")),
        Some(gravest) => {
            let offers = script.as_ref().map(|script| offer::all(script, &refused, &hits, context));
            let mut reason = refusal::held(&refused, &offers.unwrap_or_default(), limit);
            if let Err(mistake) = &shared {
                reason.add(&format!("The setting \"shared\" in svs.toml is ignored: {mistake}"));
            }
            if gravest.ruling == Ruling::Deny {
                Verdict::Deny(reason.into())
            } else {
                notes.iter().for_each(|note| reason.add(note));
                Verdict::Ask(reason.into())
            }
        }
    };
    Decision { verdict, notices, waits: waits(&refused) }
}

/// A wait ends when the holder goes idle, so there is none for one that is idle already.
fn waits(refused: &[Conflict]) -> Vec<Wait> {
    let awaited = refused.iter().filter(|conflict| {
        conflict.ruling == Ruling::Deny
            && conflict.holding.relation == Relation::Peer
            && conflict.hit.contact == Contact::Direct
    });
    let wait = |conflict: &Conflict| Wait {
        holder: conflict.holding.holder.id.clone(),
        file: conflict.hit.file.place.clone(),
        while_fresh: conflict.ends_with_freshness(),
    };
    awaited.take(MOST_WAITS).map(wait).collect()
}
