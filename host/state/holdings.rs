//! Who holds which file, going by the log, the ledger and the records. Git has the last word: see `impact`.

use super::{
    Presence, Session, State, Touch, json_line,
    touches::{LEDGER, LOG, Mark},
};
use crate::{clock::Time, project::Place};
use anyhow::Result;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

/// Past this many, one pass over every line is cheaper than a search for each.
const MOST_SEARCHES: usize = 32;

/// Paths or starts of paths, relative to any checkout. The empty one stands for all.
pub type Scope<'a> = &'a [&'a str];

#[derive(Clone, Debug)]
pub struct Holding {
    pub place: Place,
    pub holder: Arc<Session>,
    pub agent: Option<String>,
    pub tool: String,
    pub at: Time,
    pub head: Option<String>,
    /// A claim: the write has been let through and has not ended.
    pub in_flight: bool,
    /// None once it is not fresh.
    pub fresh_for: Option<Duration>,
}

impl Holding {
    pub fn session_id(&self) -> &str {
        &self.holder.record.session_id
    }
}

/// What the lines say of one session and one file.
#[derive(Default)]
struct Trail {
    /// The newest of each agent.
    touches: Vec<Touch>,
    released: Option<Time>,
}

impl Trail {
    fn add(&mut self, line: Touch) {
        let same_agent = self.touches.iter_mut().find(|known| known.agent == line.agent);
        match (line.mark, same_agent) {
            (Some(Mark::Claim), _) => {}
            (Some(Mark::Release), _) => self.released = self.released.max(Some(line.ts)),
            (None, Some(known)) if known.ts > line.ts => {}
            (None, Some(known)) => *known = line,
            (None, None) => self.touches.push(line),
        }
    }

    fn unreleased(&self) -> impl Iterator<Item = &Touch> {
        self.touches.iter().filter(|touch| Some(touch.ts) > self.released)
    }
}

/// By [`crate::project::Project::key`], then by session.
type Trails = BTreeMap<Place, BTreeMap<String, Trail>>;

impl State {
    /// The lines within `scope`, and apart from them those that are dated in the future.
    fn trails(&self, scope: Scope) -> (Trails, Vec<Touch>) {
        let (mut trails, mut future) = (Trails::new(), Vec::new());
        if scope.is_empty() {
            return (trails, future);
        }
        let reads_all =
            scope.len() > MOST_SEARCHES || scope.contains(&"") || self.project.ignores_case();
        for name in [LOG, LEDGER] {
            self.search(name, if reads_all { &[""] } else { scope }, |line| {
                if line.ts.is_future_dated(self.now) {
                    future.push(line);
                } else if let Some(place) = line.place(&self.project) {
                    let sessions = trails.entry(self.project.key(place)).or_default();
                    sessions.entry(line.session_id.clone()).or_default().add(line);
                }
            });
        }
        (trails, future)
    }

    /// At least the holdings within `scope`, of sessions that are not gone, in order of place.
    pub fn holdings(&self, scope: Scope) -> Vec<Holding> {
        self.survey(scope).holdings(self)
    }

    pub fn survey(&self, scope: Scope) -> Survey {
        Survey(self.trails(scope).0)
    }

    /// The holdings no longer count. Claims are not affected.
    pub fn release<'a>(&self, holdings: impl IntoIterator<Item = &'a Holding>) -> Result<()> {
        let written = holdings.into_iter().filter(|held| !held.in_flight);
        let lines: Vec<_> = written
            .map(|held| self.marked(Mark::Release, &held.place, held.session_id(), held.at))
            .collect();
        self.append_to(LEDGER, &lines).map(drop)
    }

    /// Makes sure that a search for each of these files leads to the session's record.
    pub fn announce_claims<'a>(
        &self,
        survey: &Survey,
        session: &str,
        places: impl Iterator<Item = &'a Place>,
    ) -> Result<()> {
        let has_trail = |place: &Place| {
            survey
                .0
                .get(&self.project.key(place.clone()))
                .is_some_and(|trails| trails.contains_key(session))
        };
        let unknown = places.filter(|place| !has_trail(place));
        let lines: Vec<_> =
            unknown.map(|place| self.marked(Mark::Claim, place, session, self.now)).collect();
        self.append_to(LEDGER, &lines).map(drop)
    }

    /// Passes every holding of one session on to another.
    pub fn hand_over(&self, from: &str, to: &str) -> Result<()> {
        let mut lines = Vec::new();
        for (place, trails) in self.trails(&[""]).0 {
            for touch in trails.get(from).into_iter().flat_map(Trail::unreleased) {
                lines.push(Touch { session_id: to.to_owned(), ..touch.clone() });
                lines.push(self.marked(Mark::Release, &place, from, touch.ts));
            }
        }
        self.append_to(LEDGER, &lines).map(drop)
    }

    /// Needs the lock. Rewrites the ledger so that it says all that still counts, without the log.
    pub(super) fn compact_ledger(&self) -> Result<()> {
        let mut records = HashMap::new();
        let mut bytes = Vec::new();
        let (all, mut future) = self.trails(&[""]);
        for (place, trails) in all {
            for (id, trail) in trails {
                let Some((record, _)) =
                    records.entry(id.clone()).or_insert_with(|| self.record(&id))
                else {
                    continue;
                };
                let mut claims = record.svs.calls.iter().flat_map(|call| &call.claims);
                if claims.any(|claim| self.project.same_place(&claim.place, &place)) {
                    bytes.extend(json_line(&self.marked(Mark::Claim, &place, &id, self.now)));
                }
                // A release is needed for as long as the log may still have the touch.
                let hides_a_touch =
                    |released: &Time| trail.touches.iter().any(|touch| touch.ts <= *released);
                if let Some(released) = trail.released.filter(hides_a_touch) {
                    bytes.extend(json_line(&self.marked(Mark::Release, &place, &id, released)));
                }
                bytes.extend(trail.unreleased().flat_map(json_line));
            }
        }
        // They count again if it is our clock that is wrong, and it is put right.
        future.retain(|line| !self.has_expired(line.ts));
        bytes.extend(future.iter().map(json_line).collect::<BTreeSet<_>>().into_iter().flatten());
        self.dir()?.replace(LEDGER, &bytes)
    }

    fn marked(&self, mark: Mark, place: &Place, session: &str, ts: Time) -> Touch {
        Touch { mark: Some(mark), ..Touch::new(&self.project, place, session, "", ts) }
    }
}

/// The lines about some files, as they stood at one moment.
pub struct Survey(Trails);

impl Survey {
    /// Whether any line is of another session.
    pub fn has_others(&self, session: Option<&str>) -> bool {
        self.0.values().flat_map(BTreeMap::keys).any(|id| Some(id.as_str()) != session)
    }

    /// Whether a session other than this one has written the file since `time`.
    pub fn has_later_write(&self, state: &State, place: &Place, session: &str, time: Time) -> bool {
        let trails = self.0.get(&state.project.key(place.clone())).into_iter().flatten();
        let mut touches = trails.flat_map(|(_, trail)| &trail.touches);
        touches.any(|touch| touch.session_id != session && touch.ts > time)
    }

    pub fn holdings(&self, state: &State) -> Vec<Holding> {
        self.holdings_of(state, |id| state.session(id))
    }

    /// For a caller that has read the sessions already.
    pub fn holdings_of(
        &self,
        state: &State,
        session: impl Fn(&str) -> Option<Session>,
    ) -> Vec<Holding> {
        let mut sessions: HashMap<&str, Option<Arc<Session>>> = HashMap::new();
        let mut holdings = Vec::new();
        for (key, trails) in &self.0 {
            let first = holdings.len();
            for (id, trail) in trails {
                let present =
                    || session(id).filter(|found| found.presence != Presence::Gone).map(Arc::new);
                if let Some(holder) = sessions.entry(id).or_insert_with(present) {
                    holdings.extend(held_by(holder, key, trail, state));
                }
            }
            let written = trails
                .iter()
                .flat_map(|(id, trail)| trail.touches.iter().map(|touch| (id.clone(), touch.ts)));
            let claimed = holdings[first..].iter().filter(|held| held.in_flight);
            let writes: Vec<_> = written
                .chain(claimed.map(|held| (held.session_id().to_owned(), held.at)))
                .collect();
            for held in holdings[first..].iter_mut().filter(|held| !held.in_flight) {
                if writes.iter().any(|(id, at)| *at > held.at && id != held.session_id()) {
                    held.fresh_for = None;
                }
            }
        }
        holdings
    }
}

fn held_by(holder: &Arc<Session>, key: &Place, trail: &Trail, state: &State) -> Vec<Holding> {
    let holding = |place, agent: &Option<String>, tool: &String, at, head, in_flight| Holding {
        place,
        holder: Arc::clone(holder),
        agent: agent.clone(),
        tool: tool.clone(),
        at,
        head,
        in_flight,
        fresh_for: state
            .thresholds
            .fresh
            .checked_sub(state.now.since(at))
            .filter(|left| !left.is_zero()),
    };
    let written = trail.unreleased().filter_map(|touch| {
        Some(holding(
            touch.place(&state.project)?,
            &touch.agent,
            &touch.tool,
            touch.ts,
            touch.head.clone(),
            false,
        ))
    });
    let claimed = holder
        .record
        .svs
        .calls
        .iter()
        .filter(|call| !call.at.is_future_dated(state.now))
        .filter_map(|call| {
            let claim =
                call.claims.iter().find(|claim| state.project.same_place(&claim.place, key))?;
            Some(holding(claim.place.clone(), &call.agent, &call.tool, call.at, None, true))
        });
    written.chain(claimed).collect()
}
