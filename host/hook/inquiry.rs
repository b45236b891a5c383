//! Answers what a policy asks about the event.

use super::Scene;
use crate::{
    files::paths,
    git::Repository,
    impact::{self, HeldFile, Hit, Witness},
    project::Place,
    runtime::{
        Bridge, Context,
        wit::{
            context as wit,
            shell::{GitState, Script},
        },
    },
    state::{Presence, Session},
    text,
};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

/// Of each kind, for one event. Later ones are dropped.
const MOST_REQUESTS: usize = 100;
const LONGEST_NOTICE: usize = 2000;

/// What the policies want done once the verdict is known.
#[derive(Clone, Default)]
pub struct Requests {
    /// Each with the session that it is for.
    pub notices: Vec<(String, String)>,
    /// The holder, the file, and whether the wait ends when the holding is no longer fresh.
    pub waits: Vec<(String, Place, bool)>,
}

pub struct Inquiry {
    scene: Arc<Scene>,
    pub hits: Vec<Hit>,
    pub witness: Witness,
    pub bridge: Option<Bridge>,
    /// Of the policy that is running.
    pub settings: BTreeMap<String, wit::Setting>,
    pub requests: Requests,
    changes: Option<Vec<wit::Change>>,
    held_files: Option<Vec<wit::HeldFile>>,
    peers: Option<Vec<Session>>,
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

impl From<&Place> for wit::Place {
    fn from(place: &Place) -> Self {
        Self { checkout: paths::text(&place.checkout), path: place.path.clone() }
    }
}

impl Inquiry {
    pub fn new(
        scene: Arc<Scene>,
        hits: Vec<Hit>,
        witness: Witness,
        bridge: Option<Bridge>,
    ) -> Self {
        let (settings, requests, changes, held_files, peers) = Default::default();
        Self { scene, hits, witness, bridge, settings, requests, changes, held_files, peers }
    }

    fn live_peers(&mut self) -> &[Session] {
        self.peers.get_or_insert_with(|| self.scene.state.peers_of(self.scene.session.as_deref()))
    }

    fn repository(&self, directory: &str) -> Option<Repository> {
        let (script, origin) = (self.scene.script.as_ref(), self.scene.origin());
        if script.is_some_and(|script| impact::is_unborn(directory, script, origin)) {
            return None;
        }
        Repository::containing(&origin.real(directory)?)
    }
}

fn peer(scene: &Scene, session: &Session) -> wit::Peer {
    let record = &session.record;
    wit::Peer {
        id: record.session_id.clone(),
        short_id: record.short_id(),
        title: text::clipped(&text::one_line(record.given_title().unwrap_or_default()), 80),
        client: record.target.clone(),
        branch: record.git_branch.clone(),
        checkout: paths::text(record.checkout(&scene.state.project.root)),
        active_for_ms: if let Presence::Active(left) = session.presence {
            Some(millis(left))
        } else {
            None
        },
    }
}

fn held_file(scene: &Scene, file: &HeldFile) -> wit::HeldFile {
    let holdings = file.holdings.iter().map(|held| wit::Holding {
        holder: peer(scene, &held.holder),
        relation: scene.relation(held),
        fresh_for_ms: held.fresh_for.map(millis),
        in_flight: held.in_flight,
    });
    let state = file.status.map_or(GitState::empty(), |status| status.state);
    wit::HeldFile { place: (&file.place).into(), state, holdings: holdings.collect() }
}

impl Context for Inquiry {
    fn get_setting(&mut self, key: String) -> Option<wit::Setting> {
        self.settings.get(&key).cloned()
    }

    fn command_line(&mut self) -> Option<String> {
        self.scene.event.tool.as_ref()?.command.clone()
    }

    fn get_script(&mut self) -> Option<Script> {
        self.scene.script.clone()
    }

    fn raw_input(&mut self) -> Option<String> {
        self.bridge.as_mut()?.raw_input().ok()?
    }

    fn written_text(&mut self) -> Option<String> {
        self.bridge.as_mut()?.written_text().ok()?
    }

    fn changes(&mut self) -> Vec<wit::Change> {
        let find = || {
            let changes =
                impact::changes(&self.scene.impact, &self.scene.state.project, &mut self.witness);
            changes
                .iter()
                .map(|(place, action)| wit::Change { place: place.into(), action: *action })
                .collect()
        };
        self.changes.get_or_insert_with(find).clone()
    }

    fn hits(&mut self) -> Vec<wit::Hit> {
        let convert = |hit: &Hit| wit::Hit {
            file: held_file(&self.scene, &hit.file),
            action: hit.action,
            contact: hit.contact,
            effect: hit.effect,
        };
        self.hits.iter().map(convert).collect()
    }

    fn held_files(&mut self) -> Vec<wit::HeldFile> {
        let find = || {
            let files = self.witness.confirm(&self.scene.state, self.scene.state.holdings(&[""]));
            files.iter().map(|file| held_file(&self.scene, file)).collect()
        };
        self.held_files.get_or_insert_with(find).clone()
    }

    fn peers(&mut self) -> Vec<wit::Peer> {
        let scene = Arc::clone(&self.scene);
        self.live_peers()
            .iter()
            .filter(|session| !scene.is_finished_self(session))
            .map(|session| peer(&scene, session))
            .collect()
    }

    fn locate(&mut self, path: String) -> Option<wit::Place> {
        Some((&self.scene.state.project.locate(&self.scene.origin().real(&path)?)?).into())
    }

    fn branch(&mut self, directory: String) -> Option<String> {
        self.repository(&directory)?.branch()
    }

    fn head_author(&mut self, directory: String) -> Option<wit::Peer> {
        let (scene, git) = (Arc::clone(&self.scene), self.repository(&directory)?);
        let author =
            crate::bus::head_author(&scene.environment, &scene.state, &git, self.live_peers())?;
        (!scene.is_finished_self(author)).then(|| peer(&scene, author))
    }

    fn get_work_tree(&mut self, directory: String) -> Option<wit::WorkTree> {
        let repository = self.repository(&directory)?;
        let root = self.scene.state.project.locate(&repository.work_tree)?;
        let status = self.witness.status(&repository)?;
        let changed = status.files().filter(|(_, file)| file.state != GitState::IGNORED).map(
            |(path, file)| {
                let path = paths::text(&std::path::Path::new(&root.path).join(path));
                wit::ChangedFile {
                    place: wit::Place { checkout: paths::text(&root.checkout), path },
                    state: file.state,
                }
            },
        );
        let has_commits =
            repository.head().is_some() || self.witness.is_revision(&repository, "HEAD");
        Some(wit::WorkTree {
            changed: changed.collect(),
            has_commits,
            in_progress: repository.in_progress().map(str::to_owned),
        })
    }

    fn tell(&mut self, session: String, text: String) {
        if self.requests.notices.len() < MOST_REQUESTS {
            self.requests
                .notices
                .push((session, text::clipped(&text::plain(&text), LONGEST_NOTICE)));
        }
    }

    fn wait_for(&mut self, holder: String, file: wit::Place, while_fresh: bool) {
        if self.requests.waits.len() < MOST_REQUESTS
            && file.path.len() + file.checkout.len() <= paths::LONGEST
        {
            self.requests.waits.push((
                holder,
                Place { checkout: file.checkout.into(), path: file.path },
                while_fresh,
            ));
        }
    }
}
