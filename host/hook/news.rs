//! What has changed around a session since it last heard: its peers, and the files that it waits for.

use super::Scene;
use crate::{
    impact::Witness,
    runtime::wit::context::Relation,
    state::{Holding, Presence, Record, Wait},
    text,
};

const MOST_PEERS_NAMED: usize = 10;

/// Gathered before the lock is taken, since it may read many records and run git.
#[derive(Default)]
pub struct News {
    roster: Option<Roster>,
    waits: Vec<(Wait, Progress)>,
}

enum Progress {
    /// With the notice.
    Over(String),
    /// The file is still held, though HEAD has moved here.
    Outlasts(Option<String>),
}

struct Roster {
    listing: String,
    fingerprint: String,
    /// None if the session is alone.
    text: Option<String>,
}

pub fn gather(scene: &Scene) -> News {
    let reach = &scene.event.reach;
    match &scene.session {
        Some(id) if reach.model > 0 && !reach.prolongs_turn => {
            let waits = scene.known.waiting.iter();
            let waits = waits.filter_map(|wait| Some((wait.clone(), progress(wait, scene)?)));
            News { roster: roster(scene, id), waits: waits.collect() }
        }
        _ => News::default(),
    }
}

impl News {
    /// The notices that no parallel hook of the session has given meanwhile.
    pub fn enter(self, record: &mut Record) -> Vec<String> {
        let mut notices = Vec::new();
        if let Some(Roster { listing, fingerprint, text }) = self.roster {
            notices.extend(text.filter(|_| fingerprint != record.svs.roster));
            (record.svs.listing, record.svs.roster) = (listing, fingerprint);
        }
        for (wait, progress) in self.waits {
            let waiting = &mut record.svs.waiting;
            match (waiting.iter().position(|known| *known == wait), progress) {
                (None, _) => {}
                (Some(index), Progress::Outlasts(head)) => waiting[index].head = head,
                (Some(index), Progress::Over(notice)) => {
                    waiting.remove(index);
                    if !notices.contains(&notice) {
                        notices.push(notice);
                    }
                }
            }
        }
        notices
    }
}

fn roster(scene: &Scene, id: &str) -> Option<Roster> {
    let listing = scene.state.listing(id);
    if listing == scene.known.listing {
        return None;
    }
    let mut peers = scene.state.peers_of(Some(id));
    peers.retain(|peer| !scene.is_finished_self(peer));
    let mut ids: Vec<_> = peers.iter().map(|peer| &peer.record.session_id).collect();
    ids.sort_unstable();
    let mut lines = vec!["svs-host: other agent sessions are working in this project:".to_owned()];
    lines.extend(
        peers.iter().take(MOST_PEERS_NAMED).map(|peer| format!("  {}", scene.state.describe(peer))),
    );
    lines.extend(
        peers
            .len()
            .checked_sub(MOST_PEERS_NAMED + 1)
            .map(|more| format!("  and {} more", more + 1)),
    );
    lines.push(
        "Commit only your own files. Use `svs-host peers list` and `svs-host peers notify ID TEXT`."
            .to_owned(),
    );
    Some(Roster {
        listing,
        fingerprint: text::fingerprint(ids),
        text: (!peers.is_empty()).then(|| lines.join("\n")),
    })
}

/// None if nothing has changed. Any peer's holding counts: the file may have changed hands.
fn progress(wait: &Wait, scene: &Scene) -> Option<Progress> {
    let (state, project) = (&scene.state, &scene.state.project);
    let mut holdings = state.holdings(&[&wait.place.path]);
    holdings.retain(|held| {
        project.same_place(&held.place, &wait.place) && scene.relation(held) == Relation::Peer
    });
    let blocks = |held: &Holding| {
        held.holder.presence != Presence::Idle && (held.fresh_for.is_some() || !wait.while_fresh)
    };
    let head = project.repository_of(&wait.place).and_then(|repository| repository.head());
    if head == wait.head && holdings.iter().any(blocks) {
        return None;
    }
    let mut witness = Witness::default();
    let files = witness.confirm(state, holdings);
    _ = state.release(&witness.ended);
    let holdings: Vec<_> = files.iter().flat_map(|file| &file.holdings).collect();
    let file = text::quoted(&wait.place.path);
    Some(match holdings.first() {
        None => Progress::Over(format!("svs-host: {file} is free now.")),
        Some(_) if holdings.iter().copied().any(blocks) => Progress::Outlasts(head),
        Some(held) => Progress::Over(format!(
            "svs-host: {file} is free to edit now, but it still has uncommitted changes of {}'s. Keep them.",
            held.holder.record.short_id()
        )),
    })
}
