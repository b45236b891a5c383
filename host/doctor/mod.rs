//! Checks that the guard is really on. Nothing here changes the project.

mod probe;
mod registration;
mod storage;

use crate::{
    clients::{self, Client},
    config::Config,
    environment::Environment,
    project::Project,
    runtime::{Catalog, Guest, Runtime},
    state::{State, log},
};
use anyhow::Result;
use serde::Serialize;
use std::{collections::HashSet, time::Duration};

const RECENT: Duration = Duration::from_secs(24 * 3600);
const MOST_SHOWN_OF_A_KIND: usize = 10;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Skipped,
    Warning,
    Failure,
}

#[derive(Serialize)]
pub struct Finding {
    pub status: Status,
    pub subject: &'static str,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    pub checks: Vec<Finding>,
    /// Faults and refusals, oldest first.
    pub recent: Vec<log::Entry>,
}

/// The findings on one subject.
pub struct Findings {
    subject: &'static str,
    pub list: Vec<Finding>,
}

impl Findings {
    fn on(subject: &'static str) -> Self {
        Self { subject, list: Vec::new() }
    }

    fn add(&mut self, status: Status, text: String, fix: Option<String>) {
        if self.list.iter().all(|earlier| earlier.text != text) {
            self.list.push(Finding { status, subject: self.subject, text, fix });
        }
    }

    fn fail(&mut self, text: impl Into<String>, fix: impl Into<String>) {
        self.add(Status::Failure, text.into(), Some(fix.into()));
    }

    fn warn(&mut self, text: impl Into<String>, fix: impl Into<String>) {
        self.add(Status::Warning, text.into(), Some(fix.into()));
    }

    /// Says `text` unless something has failed.
    fn or_ok(mut self, text: impl Into<String>) -> Self {
        if self.list.iter().all(|finding| finding.status != Status::Failure) {
            self.add(Status::Ok, text.into(), None);
            self.list.rotate_right(1);
        }
        self
    }
}

/// With no `named` clients, those that this user has.
pub fn examine(named: &[Client], project: &Project, environment: &Environment) -> Result<Report> {
    let check = |client| registration::check(client, !named.is_empty(), project, environment);
    let mut all: Vec<_> = Client::chosen(named).into_iter().map(check).collect();
    if all.iter().flat_map(|found| &found.list).all(|finding| finding.status == Status::Skipped) {
        let mut findings = Findings::on("clients");
        findings.fail("no client runs the hook here", "run `svs-host init`");
        all.push(findings);
    }
    all.push(path(environment)?);
    let (catalog, [guests, cache]) = load_guests(project, environment)?;
    let config = Config::read(project.hooks_entry("svs.toml").as_deref(), &catalog);
    let state = State::open(project.clone(), environment.now, config.thresholds);
    all.extend([guests, settings(&config, &catalog), cache, storage::check(&state, environment)]);

    let checks: Vec<_> = all.into_iter().flat_map(|findings| findings.list).collect();
    let ok = checks.iter().all(|finding| finding.status != Status::Failure);
    Ok(Report { ok, checks, recent: recent(&state, environment) })
}

fn path(environment: &Environment) -> Result<Findings> {
    let mut findings = Findings::on("PATH");
    if clients::on_path(clients::PROGRAM, environment).is_none() {
        findings.fail(
            "svs-host is not on PATH, so agents cannot run `svs-host peers`",
            format!("link {} into a folder on PATH", clients::this_program(environment)?),
        );
    }
    Ok(findings.or_ok("agents can run svs-host"))
}

/// Compiles whatever the cache lacks. The findings are on the guests and on the cache.
pub fn load_guests(
    project: &Project,
    environment: &Environment,
) -> Result<(Catalog, [Findings; 2])> {
    let runtime = Runtime::new(environment)?;
    let catalog = Catalog::discover(project.hooks_entry("policies"), &runtime, environment);
    let (mut guests, mut cache) = (Findings::on("guests"), Findings::on("cache"));
    for guest in catalog.slots.iter().flat_map(|slot| slot.guests()) {
        let fault = || runtime.warm(guest).err().map(|fault| fault.to_string());
        if let Some(fault) = guest.failure.clone().or_else(fault) {
            let fix = match &guest.file {
                Some(file) => {
                    format!("mend or remove {}", clients::shown(file, project, environment))
                }
                None => "install svs-host again".into(),
            };
            guests.fail(format!("{guest} does not run: {fault}"), fix);
        }
    }
    for sentence in &catalog.passed_over {
        guests.warn(sentence, "rename it, or move it out of .claude/hooks/policies");
    }
    if let Some(fault) = runtime.cache_fault() {
        cache.fail(
            format!("every hook has to compile its guests: {fault}"),
            "make that folder yours and writable, or set XDG_CACHE_HOME",
        );
    }
    let names: Vec<_> = catalog.slots.iter().map(|slot| &slot.first).map(file_or_name).collect();
    let cache = cache.or_ok(clients::shown(&environment.cache, project, environment));
    let guests = guests.or_ok(names.join(", "));
    Ok((catalog, [guests, cache]))
}

fn file_or_name(guest: &Guest) -> String {
    if guest.file.is_some() { guest.to_string() } else { guest.name.clone() }
}

fn settings(config: &Config, catalog: &Catalog) -> Findings {
    let mut findings = Findings::on("config");
    for mistake in &config.mistakes {
        findings.fail(mistake, "correct .claude/hooks/svs.toml");
    }
    let names = catalog.slots.iter().map(|slot| &slot.first.name);
    for name in names.filter(|name| config.policy(name).disabled) {
        let fix =
            format!("take `enabled = false` out of [policy.{name}] in .claude/hooks/svs.toml");
        findings.warn(format!("the policy {name} is off"), fix);
    }
    findings.or_ok("no mistakes")
}

/// Counted by kind and without repeats, so that a flood of one thing cannot hide a fault.
fn recent(state: &State, environment: &Environment) -> Vec<log::Entry> {
    let (mut entries, mut counts) = (log::read(state, environment), [0; 2]);
    entries.reverse();
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert((entry.session_id.clone(), entry.text.clone())));
    entries.retain(|entry| {
        counts[entry.kind as usize] += 1;
        counts[entry.kind as usize] <= MOST_SHOWN_OF_A_KIND && state.now.since(entry.ts) < RECENT
    });
    entries.reverse();
    entries
}
