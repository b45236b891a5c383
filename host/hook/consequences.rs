//! What a verdict means for other sessions: notices, waits, and saved copies of their files.

use super::{Scene, judge::Judgement};
use crate::{
    runtime::wit::{
        Action, Verdict,
        context::{Contact, Relation},
    },
    state::{Record, Wait},
    text,
};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};

const MOST_WAITS: usize = 20;
/// For one call, so that it stays within the hook's timeout.
const MOST_COPIES: usize = 1000;
const MOST_COPIED_BYTES: u64 = 64 << 20;
const MOST_COPIES_NAMED: usize = 5;

/// A peer's files were copied, or could not be. One line for each file, by holder.
#[derive(Default)]
pub struct Copies(BTreeMap<String, Vec<String>>);

/// Made before the lock is taken, since it may copy a lot.
pub fn save_copies(scene: &Scene, judgement: &Judgement) -> Copies {
    let (mut copies, mut seen, mut bytes) = (Copies::default(), BTreeSet::new(), 0);
    let endangered = judgement.hits.iter().filter(|hit| {
        !judgement.is_denied()
            && hit.contact == Contact::Direct
            && matches!(hit.action, Action::Replace | Action::Discard)
    });
    for file in endangered.map(|hit| &hit.file) {
        let peers = file.holdings.iter().filter(|held| scene.relation(held) == Relation::Peer);
        let holders: BTreeSet<_> = peers.map(|held| held.session_id().to_owned()).collect();
        if holders.is_empty() || !seen.insert(&file.place) {
            continue;
        }
        let name = text::quoted(&file.place.path);
        let saved = match seen.len() <= MOST_COPIES && bytes <= MOST_COPIED_BYTES {
            true => scene.state.save_copy(&file.place),
            false => Err(anyhow::anyhow!("one call has too much to copy")),
        };
        let line = match saved {
            Ok(None) => continue,
            Ok(Some(copy)) => {
                bytes += copy.metadata().map_or(0, |copy| copy.len());
                format!("{name} is saved as {}", text::shell_word(&copy.to_string_lossy()))
            }
            Err(error) => format!("{name} is NOT saved: {}", text::one_line(&format!("{error:#}"))),
        };
        holders
            .into_iter()
            .for_each(|holder| copies.0.entry(holder).or_default().push(line.clone()));
    }
    if bytes > 0 {
        scene.state.trim_copies();
    }
    copies
}

/// Needs the lock. Returns what the caller is told of the copies.
pub fn apply(
    scene: &Scene,
    judgement: &Judgement,
    copies: Copies,
    record: &mut Record,
) -> Result<Vec<String>> {
    let state = &scene.state;
    let tell = |to: &str, text: String| {
        if state.record(to).is_some() { state.tell(to, text) } else { Ok(()) }
    };
    if matches!(judgement.verdict, Verdict::Ask(_) | Verdict::Deny(_)) {
        for (holder, place, while_fresh) in judgement.requests.waits.iter().cloned() {
            let waiting = &mut record.svs.waiting;
            if waiting.len() >= MOST_WAITS
                || waiting.iter().any(|wait| wait.place == place && wait.holder == holder)
            {
                continue;
            }
            let file = text::quoted(&place.path);
            let head = state.project.repository_of(&place).and_then(|repository| repository.head());
            let release = text::shell_word(&place.absolute().to_string_lossy());
            waiting.push(Wait { place, holder: holder.clone(), while_fresh, head });
            tell(
                &holder,
                format!(
                    "svs-host: session {} is waiting for {file}. If you still hold it, commit it when done, \
                 or run `svs-host peers release {release}`.",
                    record.label()
                ),
            )?;
        }
    }
    if !judgement.is_denied() {
        for (to, notice) in &judgement.requests.notices {
            // Told once, however often the call is repeated.
            if record.is_news(Some(to), notice) {
                tell(to, notice.clone())?;
            }
        }
    }
    let mut for_caller = Vec::new();
    for (holder, mut lines) in copies.0 {
        // What was not saved matters most.
        lines.sort_by_key(|line| line.contains("\" is saved as "));
        let more = lines.len().saturating_sub(MOST_COPIES_NAMED);
        lines.truncate(MOST_COPIES_NAMED);
        lines.extend((more > 0).then(|| format!("see .claude/state/saved for {more} more")));
        let list = lines.join("; ");
        let notice = format!(
            "svs-host: session {} may overwrite or discard your uncommitted work. {list}.",
            record.label()
        );
        if record.is_news(Some(&holder), &notice) {
            tell(&holder, notice)?;
        }
        for_caller.push(format!(
            "svs-host: this puts uncommitted work of {}'s at risk. {list}.",
            text::short_id(&holder)
        ));
    }
    Ok(for_caller)
}
