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
            News { roster: roster(scene, id), waits: changed_waits(scene) }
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

/// One search and at most one round of git serve all of them. Any peer's holding counts: a file may
/// have changed hands.
fn changed_waits(scene: &Scene) -> Vec<(Wait, Progress)> {
    let (state, project) = (&scene.state, &scene.state.project);
    let paths: Vec<_> = scene.known.waiting.iter().map(|wait| wait.place.path.as_str()).collect();
    let mut holdings = state.holdings(&paths);
    holdings.retain(|held| scene.relation(held) == Relation::Peer);
    let is_of = |wait: &Wait, held: &Holding| project.same_place(&held.place, &wait.place);

    let heads = scene.known.waiting.iter().map(|wait| {
        (wait, project.repository_of(&wait.place).and_then(|repository| repository.head()))
    });
    let mut changed: Vec<_> = heads.collect();
    changed.retain(|(wait, head)| {
        *head != wait.head || !holdings.iter().any(|held| is_of(wait, held) && blocks(held, wait))
    });
    holdings.retain(|held| changed.iter().any(|(wait, _)| is_of(wait, held)));

    let mut witness = Witness::default();
    let files = witness.confirm(state, holdings);
    _ = state.release(&witness.ended);
    let progress = |(wait, head): (&Wait, _)| {
        let standing = files.iter().flat_map(|file| &file.holdings);
        let standing: Vec<_> = standing.filter(|held| is_of(wait, held)).collect();
        (wait.clone(), progress(wait, &standing, head))
    };
    changed.into_iter().map(progress).collect()
}

fn blocks(held: &Holding, wait: &Wait) -> bool {
    held.holder.presence != Presence::Idle && (held.fresh_for.is_some() || !wait.while_fresh)
}

fn progress(wait: &Wait, holdings: &[&Holding], head: Option<String>) -> Progress {
    let file = text::quoted(&wait.place.path);
    match holdings.first() {
        None => Progress::Over(format!("svs-host: {file} is free now.")),
        Some(_) if holdings.iter().any(|held| blocks(held, wait)) => Progress::Outlasts(head),
        Some(held) => Progress::Over(format!(
            "svs-host: {file} is free to edit now, but it still has uncommitted changes of {}'s. Keep them.",
            held.holder.record.short_id()
        )),
    }
}
