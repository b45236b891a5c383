//! `svs-host policy list`

use crate::{
    commands::output::{self, BAD, DOUBTFUL},
    environment::Environment,
    hook::Rules,
    project::Project,
    runtime::{Catalog, Guest, Runtime, World, wit},
    text,
};
use anyhow::Result;
use serde::Serialize;
use std::{io::Write, path::PathBuf};
use tabwriter::TabWriter;

#[derive(Serialize)]
struct Report {
    folder: Option<PathBuf>,
    guests: Vec<Row>,
    /// Files that are not loaded, and mistakes in `svs.toml`.
    problems: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    world: &'static str,
    origin: String,
    sha256: Option<String>,
    events: Vec<&'static str>,
    state: &'static str,
    /// Why it is broken or untrusted.
    cause: Option<String>,
}

pub fn run(json: bool, environment: &Environment) -> Result<()> {
    let runtime = Runtime::new(environment)?;
    let Rules { catalog, config } = Rules::of(&Project::of(environment), &runtime, environment);
    let mut guests = Vec::new();
    for slot in &catalog.slots {
        let settings = config.policy(&slot.first.name);
        let holds_up = slot.is_team_policy() && !settings.passes_on_error;
        let mistake = settings.mistake.filter(|_| holds_up);
        let mut is_replaced = false;
        for guest in slot.guests() {
            let fault = || guest.file.as_ref().and_then(|_| runtime.warm(guest).err());
            let cause = guest.failure.clone().or_else(|| fault().map(|fault| fault.to_string()));
            let cause = cause.or_else(|| mistake.clone());
            let state = match cause {
                _ if settings.disabled => "off",
                _ if Catalog::lacks_trust(guest, environment) => "untrusted",
                Some(_) => "broken",
                None if is_replaced => "replaced",
                None => "on",
            };
            is_replaced = cause.is_none();
            guests.push(row(guest, state, cause));
        }
    }
    let problems = catalog.passed_over.iter().chain(&config.mistakes).cloned().collect();
    output::report(&Report { folder: catalog.folder, guests, problems }, json, describe)
}

fn row(guest: &Guest, state: &'static str, cause: Option<String>) -> Row {
    let events = match (guest.world, &guest.declaration) {
        (World::Bridge, _) => vec!["all"],
        (World::Matcher, _) => vec!["shell"],
        (World::Policy, None) => Vec::new(),
        (World::Policy, Some(declaration)) => {
            let wanted = wit::TOPICS.iter().filter(|topic| declaration.topics.contains(topic.0));
            wanted.map(|(_, name)| *name).collect()
        }
    };
    Row {
        name: text::one_line(&guest.name),
        world: guest.world.name(),
        origin: if guest.file.is_some() { guest.to_string() } else { "built-in".to_owned() },
        sha256: guest.sha256().map(str::to_owned),
        events,
        state,
        cause,
    }
}

fn describe(report: &Report) -> String {
    let mut rows = String::from("NAME\tWORLD\tORIGIN\tSTATE\tEVENTS\n");
    let mut remarks = String::new();
    for Row { name, world, origin, state, events, cause, .. } in &report.guests {
        let events = if events.is_empty() { "-".to_owned() } else { events.join(", ") };
        rows += &format!("{name}\t{world}\t{origin}\t{state}\t{events}\n");
        remarks.extend(cause.iter().map(|cause| format!("{BAD}{origin}:{BAD:#} {cause}\n")));
    }
    let is_cause = |problem| report.guests.iter().any(|row| row.cause.as_ref() == Some(problem));
    for problem in report.problems.iter().filter(|&problem| !is_cause(problem)) {
        remarks += &format!("{DOUBTFUL}warning:{DOUBTFUL:#} {}\n", text::one_line(problem));
    }
    let mut table = TabWriter::new(Vec::new());
    _ = table.write_all(rows.as_bytes());
    format!("{}\n{remarks}", String::from_utf8_lossy(&table.into_inner().unwrap_or_default()))
}
