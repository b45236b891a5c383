//! What has changed around a session since it last heard: its peers, and the files that it waits for.

use super::Scene;
use crate::{
    impact::Witness,
    state::{Presence, Record, Wait},
    text,
};

const MOST_PEERS_NAMED: usize = 10;

/// Gathered before the lock is taken, since it may read many records and run git.
#[derive(Default)]
pub struct News {
    roster: Option<Roster>,
    ended_waits: Vec<(Wait, String)>,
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
            let waits = scene.known.iter().flat_map(|record| &record.svs.waiting);
            let ended_waits =
                waits.filter_map(|wait| Some((wait.clone(), end_of(wait, scene)?))).collect();
            News { roster: roster(scene, id), ended_waits }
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
        for (wait, notice) in self.ended_waits {
            notices.extend(
                record.svs.waiting.extract_if(.., |known| *known == wait).last().map(|_| notice),
            );
        }
        notices
    }
}

fn roster(scene: &Scene, id: &str) -> Option<Roster> {
    let listing = scene.state.listing(id);
    if listing == scene.known.as_ref().map_or("", |record| &record.svs.listing) {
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
        "Stage and commit only your own files. `svs-host peers list` shows what each holds, and \
         `svs-host peers notify <id> \"text\"` sends one a message."
            .to_owned(),
    );
    Some(Roster {
        listing,
        fingerprint: text::fingerprint(ids),
        text: (!peers.is_empty()).then(|| lines.join("\n")),
    })
}

/// The notice, if the wait is over.
fn end_of(wait: &Wait, scene: &Scene) -> Option<String> {
    let (state, project) = (&scene.state, &scene.state.project);
    let mut holdings = state.holdings(&[&wait.place.path]);
    holdings.retain(|held| {
        project.same_place(&held.place, &wait.place) && held.session_id() == wait.holder
    });
    if project.repository_of(&wait.place).and_then(|repository| repository.head()) != wait.head {
        let mut witness = Witness::default();
        holdings =
            witness.confirm(state, holdings).into_iter().flat_map(|file| file.holdings).collect();
        _ = state.release(&witness.ended);
    }
    let (file, holder) = (text::quoted(&wait.place.path), text::short_id(&wait.holder));
    let is_blocking = holdings.iter().any(|held| {
        held.holder.presence != Presence::Idle && (held.fresh_for.is_some() || !wait.while_fresh)
    });
    match holdings.first() {
        None => Some(format!("svs-host: {file} is free now; {holder} no longer holds it.")),
        Some(_) if is_blocking => None,
        Some(_) => Some(format!(
            "svs-host: {file} is free to edit now, but it still has uncommitted changes of {holder}'s. Keep them."
        )),
    }
}
