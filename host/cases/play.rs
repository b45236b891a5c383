//! Plays one case through the hook.

use super::{
    Suite,
    observed::Observed,
    results::{CaseResult, Failure, GuestUsage},
    settings,
    speech::Speaker,
    stage::Stage,
    story::{Actor, Case, Channel, Check, Deed, Dialect, Kind, Setup, Step, Tool},
};
use crate::{
    clock::Time,
    environment::Environment,
    hook::{Hook, Report, Rules, judge::Ruling},
    runtime::{
        Runtime, World,
        wit::{Decoded, Verdict},
    },
};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    path::PathBuf,
    time::{Duration, Instant},
};

/// Monday, 2026-01-05, at noon UTC.
const START_MILLIS: i64 = 1_767_614_400_000;
const TICK: Duration = Duration::from_millis(1);

struct Play<'a> {
    runtime: &'a Runtime,
    suite: &'a Suite,
    rules: Cow<'a, Rules>,
    settings: toml::Table,
    stage: Stage,
    now: Time,
    former_project: Option<&'a str>,
    dialects: HashMap<&'a str, Dialect>,
    checkouts: HashMap<&'a str, PathBuf>,
    /// Those that the hook has heard of.
    known: HashSet<&'a Actor>,
    in_flight: HashMap<&'a Actor, Vec<(&'a Tool, Value)>>,
    /// Of the last step that reached the hook.
    observed: Observed,
    has_begun: bool,
    usage: Vec<GuestUsage>,
}

/// `home` is a folder that does not exist yet.
pub fn play(runtime: &Runtime, suite: &Suite, case: &Case, home: PathBuf) -> Result<CaseResult> {
    let started = Instant::now();
    let mut play = Play {
        runtime,
        suite,
        rules: Cow::Borrowed(&suite.rules),
        settings: toml::Table::new(),
        stage: Stage::create(home).context("cannot make a temporary project")?,
        now: Time::from_millis(START_MILLIS),
        former_project: None,
        dialects: HashMap::new(),
        checkouts: HashMap::new(),
        known: HashSet::new(),
        in_flight: HashMap::new(),
        observed: Observed::default(),
        has_begun: false,
        usage: Vec::new(),
    };
    let steps: Vec<_> = suite.stories.opening.iter().chain(&case.steps).collect();
    // Outside a repository `git reset --hard` hits nothing, and would pass any policy.
    if steps.iter().any(|step| step.mentions_git()) {
        play.stage.ensure_repository()?;
    }
    let mut deed = None;
    let failure = steps.iter().enumerate().find_map(|(index, step)| {
        let (expected, actual) = play.step(step, &steps[index + 1..]).err().or_else(|| {
            deed = step.reaches_the_hook().then_some(step).or(deed);
            None
        })?;
        let step_text = deed.filter(|_| step.is_expectation()).unwrap_or(step).text.clone();
        Some(Failure { line: step.line, step: step_text, expected, actual })
    });
    Ok(CaseResult {
        name: case.name.clone(),
        line: case.line,
        passed: failure.is_none(),
        failure,
        guests: play.usage,
        seconds: started.elapsed().as_secs_f64(),
    })
}

impl<'a> Play<'a> {
    /// An error says what was expected, and what happened instead.
    fn step(&mut self, step: &'a Step, later: &[&Step]) -> Result<(), (String, String)> {
        let impossible = |error| ("a step that can be played".to_owned(), format!("{error:#}"));
        let checks = || {
            later.iter().take_while(|step| !step.reaches_the_hook()).filter_map(|step| {
                let Kind::Expect { check, negated } = &step.kind else { return None };
                Some((check, *negated))
            })
        };
        if step.reaches_the_hook() {
            self.observed =
                Observed::new(checks().any(|check| matches!(check, (Check::Files(..), _))));
            self.has_begun = true;
        }
        match &step.kind {
            Kind::Setup(setup) => return self.set_up(setup).map_err(impossible),
            Kind::Expect { negated, check } => {
                let expected = step.text.split_once(char::is_whitespace).unwrap_or_default().1;
                let judged = self.observed.meets(check, *negated);
                return judged.map_err(|actual| (expected.trim().to_owned(), actual));
            }
            Kind::Deed(actor, deed) => self.act(actor, deed, step.line).map_err(impossible)?,
            Kind::Payload { client, text } => {
                let payload = self.stage.place_payload(text, self.former_project);
                self.send(client.as_deref(), self.stage.project.clone(), &payload);
            }
        }
        // The fallback, or the `ask` for a broken policy, may happen to be what the case expects.
        let faults = self.observed.said(Channel::Fault);
        if !faults.is_empty()
            && !checks().any(|check| matches!(check, (Check::Says(Channel::Fault, _), false)))
        {
            return Err(("no fault".to_owned(), faults));
        }
        match self.observed.refusal() {
            Some(refusal) if checks().next().is_none() => {
                Err(("that it goes through, since no `expect` follows".to_owned(), refusal))
            }
            _ => Ok(()),
        }
    }

    fn set_up(&mut self, setup: &'a Setup) -> Result<()> {
        let stage = &self.stage;
        match setup {
            Setup::Settings(more) => {
                settings::add(&mut self.settings, more);
                let rules = self.rules.to_mut();
                rules.config =
                    settings::config(&self.suite.settings, &self.settings, &rules.catalog);
            }
            Setup::File { path, text } => {
                stage.write(&stage.project, path, text.as_deref().unwrap_or(""), text.is_none())?;
            }
            Setup::Branch(name) => stage.switch_to(name)?,
            Setup::Staged(paths) => stage.stage(paths, self.now)?,
            Setup::Committed { paths, message } => {
                stage.commit(paths, message.as_deref().unwrap_or("Work"), self.now)?;
            }
            Setup::Uses { session, dialect } => _ = self.dialects.insert(session, *dialect),
            Setup::Worktree { session, name } => {
                self.checkouts.insert(session, stage.worktree(name, self.now)?);
            }
            Setup::Wait(duration) => self.now = self.now + *duration,
            Setup::TimeIs(time) => {
                ensure!(!self.has_begun || *time >= self.now, "it is {} already", self.now);
                self.now = *time;
            }
            Setup::ProjectWas(folder) => self.former_project = Some(folder),
        }
        Ok(())
    }

    fn act(&mut self, actor: &'a Actor, deed: &'a Deed, line: usize) -> Result<()> {
        let session = actor.session.as_str();
        let speaker = Speaker {
            actor,
            dialect: self.dialects.get(session).copied().unwrap_or_default(),
            checkout: self.checkouts.get(session).unwrap_or(&self.stage.project).clone(),
        };
        if actor.subagent.is_some() && self.known.insert(actor) && *deed != Deed::Start {
            self.say(&speaker, &speaker.start());
            self.observed.forget_all_but_faults();
        }
        let payload = match deed {
            Deed::Call { tool, stays_in_flight } => {
                let call = speaker.call(tool, &format!("call_{line}"), &self.stage.home);
                self.say(&speaker, &speaker.before(&call));
                match self.observed.verdict {
                    Some(Verdict::Deny(_)) => return Ok(()),
                    // The user declines, which frees what the call had claimed.
                    Some(Verdict::Ask(_)) => speaker.failure(call, true),
                    _ if *stays_in_flight => {
                        self.in_flight.entry(actor).or_default().push((tool, call));
                        return Ok(());
                    }
                    _ => self.carry_out(&speaker, tool, call)?,
                }
            }
            Deed::Finish { succeeds } => {
                let latest = self.in_flight.get_mut(actor).and_then(Vec::pop);
                let (tool, call) = latest.context("there is no call in flight")?;
                if *succeeds {
                    self.carry_out(&speaker, tool, call)?
                } else {
                    speaker.failure(call, false)
                }
            }
            Deed::Prompt(text) => speaker.prompt(text),
            Deed::Start => speaker.start(),
            Deed::Stop => speaker.stop(),
            Deed::End => speaker.end(),
        };
        self.say(&speaker, &payload);
        Ok(())
    }

    /// Returns the payload that reports it. A command is never run: the case may be a stranger's.
    fn carry_out(&self, speaker: &Speaker, tool: &Tool, call: Value) -> Result<Value> {
        if let Tool::Edit { path, text } | Tool::Write { path, text } = tool {
            self.stage.write(&speaker.checkout, path, text, matches!(tool, Tool::Edit { .. }))?;
        }
        Ok(speaker.success(call, tool))
    }

    fn say(&mut self, speaker: &Speaker, payload: &Value) {
        self.send(Some(speaker.dialect.name()), speaker.checkout.clone(), &payload.to_string());
    }

    fn send(&mut self, client: Option<&str>, cwd: PathBuf, payload: &str) {
        self.now = self.now + TICK;
        let home = &self.stage.home;
        let environment = Environment {
            variables: Some(HashMap::new()),
            cwd,
            now: self.now,
            parent_pid: 0,
            home: home.clone(),
            cache: home.join(".cache"),
            data: home.join(".data"),
        };
        let rules = Some(self.rules.as_ref());
        let hook = Hook { runtime: self.runtime, environment: &environment, client, rules };
        let mut reply = None;
        let report = hook.run(payload.as_bytes(), |answer| {
            reply = Some(answer.clone());
            Ok(())
        });
        let mut report = report.unwrap_or_else(|error| Report {
            faults: vec![format!("{error:#}")],
            ..Report::default()
        });
        if report.scene.is_none() || !report.faults.is_empty() {
            self.hear_other_bridges(client, payload, &mut report.rulings);
        }
        for ruling in &report.rulings {
            GuestUsage::note(&mut self.usage, &ruling.guest.to_string(), &ruling.usage);
        }
        self.observed.add(report, reply, &self.stage);
    }

    /// The hook keeps only the bridge that made the event. The others under test decode the payload
    /// again, so that their authors see why they did not.
    fn hear_other_bridges(&self, client: Option<&str>, payload: &str, rulings: &mut Vec<Ruling>) {
        let bridges = self.rules.catalog.of_world(World::Bridge).map(|slot| &slot.first);
        for guest in bridges.filter(|guest| guest.file.is_some()) {
            if rulings.iter().any(|ruling| ruling.guest.file == guest.file) {
                continue;
            }
            let Ok(mut bridge) = self.runtime.bridge(guest, payload.len()) else { continue };
            let is_named = guest.name.strip_prefix("bridge-") == client;
            let decoded = bridge.decode(payload.as_bytes(), is_named);
            let mut usage = bridge.usage();
            if let Ok(Decoded::Ignored(why)) = decoded {
                usage.log += &format!("ignored: {why}\n");
            }
            rulings.push(Ruling::ran(guest, usage));
        }
    }
}
