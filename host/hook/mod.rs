//! One event, from the client's payload to its answer: decode, match, judge, record, tell, encode.

mod consequences;
mod decode;
mod delivery;
mod faults;
mod identity;
pub mod input;
mod inquiry;
pub mod judge;
mod messages;
mod news;
mod register;
mod rules;
mod scene;

pub use faults::Faults;
pub use rules::Rules;
pub use scene::Scene;

use crate::{
    bus,
    debug::debug,
    environment::Environment,
    project::{self, Project},
    runtime::{
        Bridge, Runtime,
        wit::{Decision, EventKind, Outcome, Reply, Verdict, events::Event},
    },
    state::{Holding, log},
    text,
};
use anyhow::Result;
use decode::{Decoder, Decoding};
use judge::{Judge, Judgement, Ruling};
use register::Registered;
use std::{
    borrow::Cow,
    collections::HashSet,
    hash::Hash,
    io,
    sync::Arc,
    time::{Duration, Instant},
};

/// A call is judged again if another session claims one of its files meanwhile, at most this often.
const MOST_JUDGEMENTS: usize = 5;
const LONGEST_USER_TEXT: usize = 10_000;

pub struct Hook<'a> {
    pub runtime: &'a Runtime,
    pub environment: &'a Environment,
    /// The client that the hook was started for.
    pub client: Option<&'a str>,
    /// In place of the project's own guests and `svs.toml`. The run is then a rehearsal: no payload
    /// leads it out of the environment's project, and it leaves the user's cache alone.
    pub rules: Option<&'a Rules>,
}

/// What happened, for `test-policy` and the demo.
#[derive(Default)]
pub struct Report {
    /// None if the payload was ignored.
    pub scene: Option<Arc<Scene>>,
    /// Of all policies together, as the client is given it.
    pub verdict: Option<Verdict>,
    /// One for each guest that ran.
    pub rulings: Vec<Ruling>,
    pub outcome: Option<Outcome>,
    pub faults: Vec<String>,
}

impl Hook<'_> {
    /// `answer` is called at most once. Messages leave the inbox only after it has succeeded.
    pub fn run(
        &self,
        payload: &[u8],
        answer: impl FnOnce(&Reply) -> io::Result<()>,
    ) -> Result<Report> {
        let started = Instant::now();
        let mut faults = Faults::default();
        let Some((project, rules, decoding)) = self.decode(payload, &mut faults)? else {
            return Ok(Report { faults: faults.log(None, self.environment), ..Report::default() });
        };
        let Decoding { decoder, mut bridge, client, event } = decoding;
        let mut rulings = vec![Ruling::ran(&decoder.guest, bridge.usage())];
        faults.extend(rules.problems());

        let mut environment = self.environment.clone();
        if started.elapsed() > Duration::from_secs(1) {
            // A first compile can take so long that peers' records would seem to be from the future.
            environment.now = environment.now + started.elapsed();
        }
        let judge = Judge { runtime: self.runtime, rules: &rules, input: payload.len() };
        let mut scene = Scene::enter(environment, project, &rules.config, &client, event);
        rulings.extend(judge.aim(&mut scene, &mut faults));
        let scene = Arc::new(scene);

        let (judgement, registered);
        (judgement, registered, bridge) = judge_and_register(&judge, &scene, bridge, &mut faults);
        if !judgement.is_denied() {
            faults.check(publish(&scene, &registered));
        }
        if scene.event.kind == EventKind::SessionStart && self.rules.is_none() {
            self.runtime.sweep_cache(scene.state.now);
        }
        faults.extend(
            self.runtime
                .cache_fault()
                .filter(|_| self.rules.is_none())
                .map(|fault| format!("guests are compiled afresh for every event: {fault}")),
        );

        debug!("verdict: {}", judgement.verdict.name());
        let (for_user, parcel) = tell(&scene, &judgement, registered, &faults);
        let decision = match &judgement.verdict {
            Verdict::Pass | Verdict::Note(_) => Decision::NoOpinion,
            Verdict::Ask(reason) => Decision::Ask(reason.clone()),
            Verdict::Deny(reason) => Decision::Deny(reason.clone()),
        };
        let outcome = Outcome { decision, for_model: parcel.text(), for_user };
        if outcome != (Outcome { decision: Decision::NoOpinion, for_model: None, for_user: None }) {
            let reply = decoder.encode(self.runtime, &mut bridge, payload, &outcome, &mut faults);
            if let Err(error) = reply.and_then(|reply| Ok(answer(&reply)?)) {
                _ = parcel.abandon(&scene);
                return Err(error);
            }
        }
        faults.check(parcel.settle(&scene));

        if let Some(refusal) = judgement.log_line(&scene) {
            log::write(
                Some(&scene.state),
                &scene.environment,
                log::Kind::Refusal,
                scene.session.as_deref(),
                &refusal,
            );
        }
        if self.rules.is_some() {
            // It has encoded the answer since.
            rulings[0].usage = bridge.usage();
        }
        rulings.extend(judgement.rulings);
        let faults = faults.log(Some(&scene), &scene.environment);
        Ok(Report {
            scene: Some(scene),
            verdict: Some(judgement.verdict),
            rulings,
            outcome: Some(outcome),
            faults,
        })
    }

    /// The payload names the project, and the project has the bridges that read the payload. So the
    /// hook's own directory is tried first, which the clients make the right one.
    fn decode(
        &self,
        payload: &[u8],
        faults: &mut Faults,
    ) -> Result<Option<(Project, Cow<'_, Rules>, Decoding)>> {
        let load = |project: &Project| match self.rules {
            Some(rules) => Cow::Borrowed(rules),
            None => Cow::Owned(Rules::of(project, self.runtime, self.environment)),
        };
        let guess = Project::of(self.environment);
        let mut rules = load(&guess);
        let Some(mut decoding) = Decoder::find(self, &rules, payload, faults)? else {
            return Ok(None);
        };
        let project = self.project(&decoding.event, decoding.client.sets_project_dir, &guess);
        if project.checkout != guess.checkout {
            let guessed = std::mem::replace(&mut rules, load(&project));
            if guessed.has_own_bridge() || rules.has_own_bridge() {
                *faults = Faults::default();
                let Some(again) = Decoder::find(self, &rules, payload, faults)? else {
                    return Ok(None);
                };
                decoding = again;
            }
        }
        debug!("project {}, checkout {}", project.root.display(), project.checkout.display());
        Ok(Some((project, rules, decoding)))
    }

    fn project(&self, event: &Event, client_names_it: bool, guess: &Project) -> Project {
        let cwd = event.cwd.as_ref().map(|cwd| self.environment.cwd.join(cwd));
        let Some(cwd) = cwd.filter(|cwd| *cwd != guess.checkout && cwd.is_dir()) else {
            return guess.clone();
        };
        let is_named = client_names_it && project::named_directory(self.environment).is_some();
        if is_named || self.rules.is_some() {
            return guess.clone().entered_at(&guess.real(&cwd));
        }
        Project::containing(&cwd)
    }
}

/// Checking and claiming are one step, though no guest and no git runs under the lock: the claim is
/// made only if, under the lock, nobody holds anything that the policies have not seen.
fn judge_and_register(
    judge: &Judge,
    scene: &Arc<Scene>,
    mut bridge: Bridge,
    faults: &mut Faults,
) -> (Judgement, Registered, Bridge) {
    let scope = scene.impact.scope(&scene.state.project);
    let scope: Vec<_> = scope.iter().map(String::as_str).collect();
    let is_before = scene.event.kind == EventKind::BeforeTool;
    let survey = || scene.state.survey(if is_before { &scope } else { &[] });
    // Mostly no policy runs unless something is held, and then one look, under the lock, is enough.
    let looks_first = judge.runs_anyway(scene) || scene.session.is_none();
    let mut seen = if looks_first { scene.concerning(&survey()) } else { Vec::new() };
    let news = news::gather(scene);
    for round in 1.. {
        let mut own_faults = Faults::default();
        let (judgement, lent) = judge.judge(scene, seen.clone(), Some(bridge), &mut own_faults);
        bridge = lent.expect("the judge returns the bridge that it was lent");
        if scene.session.is_none() {
            debug!("nothing is recorded: the payload has no session id");
            faults.absorb(own_faults);
            return (judgement, Registered::default(), bridge);
        }
        let copies = consequences::save_copies(scene, &judgement);
        let lock = faults.check(scene.state.lock());
        // Under the lock, or a rotation could write the ledger without these lines.
        faults.check(scene.state.release(&judgement.ended));
        let survey = survey();
        if !judgement.is_denied() && round < MOST_JUDGEMENTS {
            let now = scene.concerning(&survey);
            if has_newcomer(&now, &seen) {
                seen = now;
                continue;
            }
        }
        faults.absorb(own_faults);
        let registered =
            register::register(scene, &judgement, copies, news, &survey, lock.as_ref(), faults);
        return (judgement, registered, bridge);
    }
    unreachable!("the last round returns")
}

fn publish(scene: &Scene, registered: &Registered) -> Result<()> {
    let Scene { environment, state, event, directory, session: Some(session), script, .. } = scene
    else {
        return Ok(());
    };
    let (script, has_ended) = (script.as_ref(), !registered.is_live);
    bus::Occasion { environment, state, session, event, directory, script, has_ended }.observe()
}

fn has_newcomer(now: &[Holding], seen: &[Holding]) -> bool {
    fn identity(held: &Holding) -> impl Hash + Eq {
        (&held.place, held.session_id(), &held.agent, held.at, held.in_flight)
    }
    let seen: HashSet<_> = seen.iter().map(identity).collect();
    now.iter().any(|held| !seen.contains(&identity(held)))
}

/// What the user is shown now, and what goes to the model.
fn tell(
    scene: &Scene,
    judgement: &Judgement,
    registered: Registered,
    faults: &Faults,
) -> (Option<String>, delivery::Parcel) {
    let Registered { mut notices, copies, is_locked, is_live, prolonged } = registered;
    let faults = faults.untold(scene);
    let mut for_user = None;
    if scene.event.reach.user {
        let lines: Vec<_> =
            judgement.notes.iter().chain(&copies).chain(&faults).map(String::as_str).collect();
        for_user = (!lines.is_empty()).then(|| text::clipped(&lines.join("\n"), LONGEST_USER_TEXT));
    } else {
        notices.extend(faults.into_iter().map(|fault| scene.notice(fault)));
    }
    if scene.session.is_none() {
        notices.extend(judgement.notes.iter().map(|note| scene.notice(note.clone())));
    }
    (for_user, delivery::Parcel::pack(scene, notices, is_live, is_locked, prolonged))
}
