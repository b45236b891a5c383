//! `svs-host init`

use super::output::{self, DOUBTFUL, GOOD, STRONG};
use crate::{
    clients::{self, Change, Client, Loaded, Obstacle, Plan, Request, Scope},
    doctor,
    environment::Environment,
    project::Project,
    text,
};
use anyhow::Result;
use serde::Serialize;
use std::{path::Path, process::ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this client; may be repeated [default: all three]
    #[arg(long = "client", value_name = "CLIENT", ignore_case = true, value_delimiter = ',')]
    clients: Vec<Client>,
    /// Also write entries to commit, which do nothing where svs-host is not installed
    #[arg(long, conflicts_with = "user")]
    shared: bool,
    /// For all of your projects, not only this one
    #[arg(long)]
    user: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Undo the same command
    #[arg(long)]
    remove: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    dry_run: bool,
    changes: &'a [Change],
    /// What is left to do or worth knowing.
    notes: Vec<String>,
}

pub fn run(arguments: &Arguments, environment: &Environment) -> Result<ExitCode> {
    let project = &Project::containing(&environment.cwd);
    let scope = match arguments {
        Arguments { shared: true, .. } => Scope::Shared,
        Arguments { user: true, .. } => Scope::User,
        _ => Scope::Project,
    };
    let clients = Client::chosen(&arguments.clients);
    let request = Request { clients, scope, remove: arguments.remove, project, environment };
    let plan = Plan::new(&request)?;
    if !arguments.dry_run {
        plan.apply()?;
    }
    let mut notes = match (arguments.remove, arguments.dry_run) {
        (true, true) => Vec::new(),
        (true, false) => still_running(&request),
        (false, _) => steps_left(&request, &plan),
    };
    if !arguments.remove && !arguments.dry_run {
        let (_, findings) = doctor::load_guests(project, environment)?;
        let findings = findings.into_iter().flat_map(|findings| findings.list);
        notes.extend(findings.filter_map(|found| Some(format!("{}; {}.", found.text, found.fix?))));
    }
    let report = Report { dry_run: arguments.dry_run, changes: &plan.changes, notes };
    output::report(&report, arguments.json, |report| describe(report, &request))?;
    Ok(ExitCode::SUCCESS)
}

fn steps_left(request: &Request, plan: &Plan) -> Vec<String> {
    let Request { project, environment, scope, .. } = *request;
    let shown = |path: &Path| clients::shown(path, project, environment);
    let mut notes = Vec::new();
    if !plan.changes.is_empty() {
        if request.clients.contains(&Client::Claude) {
            notes.push("Claude Code runs hooks once you have trusted the folder in it.".into());
        }
        if request.clients.contains(&Client::Grok) {
            notes.push("Restart any Grok session that is running.".into());
        }
        if scope == Scope::Shared {
            notes.push(
                "Commit the files that `git status` shows. Teammates need svs-host on PATH; with \
                 Kimi, or Claude Code in a subdirectory, they also run `svs-host init`."
                    .into(),
            );
        }
    }
    if clients::on_path(clients::PROGRAM, environment).is_none() {
        notes.push("Put svs-host on PATH: agents and /svs-peers run it by name.".into());
    }
    for path in &plan.foreign_skills {
        notes.push(format!("{} is not ours and was left. Delete it to get ours.", shown(path)));
    }
    for &client in &request.clients {
        let loaded = Loaded::by(client, project, environment);
        let note = |it: Obstacle| format!("{} {}; {}.", shown(&it.file), it.text, it.fix);
        notes.extend(clients::obstacles(&loaded).into_iter().map(note));
        for path in loaded.predecessor_files() {
            let note = format!(
                "{} still runs the TypeScript hooks. Take them out when you no longer need them.",
                shown(path)
            );
            notes.extend((!notes.contains(&note)).then_some(note));
        }
    }
    notes
}

fn still_running(request: &Request) -> Vec<String> {
    let Request { project, environment, .. } = *request;
    let note = |&client: &Client| {
        let loaded = Loaded::by(client, project, environment);
        let started = loaded.working("PreToolUse").into_iter().next()?;
        Some(format!(
            "{} still runs the hook here, from {}. `svs-host init --remove{}` ends that.",
            client.name(),
            clients::shown(started.file, project, environment),
            started.scope?.flag()
        ))
    };
    request.clients.iter().filter_map(note).collect()
}

fn describe(report: &Report, request: &Request) -> String {
    let heading = match (report.changes.is_empty(), request.remove, report.dry_run) {
        (true, true, _) => "Nothing to remove.",
        (true, false, _) => "Already set up.",
        (false, _, true) => "Would change:",
        (false, _, false) => "Changed:",
    };
    let changes = report.changes.iter().map(|Change { action, path, purpose, .. }| {
        let path = clients::shown(path, request.project, request.environment);
        format!("  {GOOD}{action}{GOOD:#} {path} ({purpose})\n")
    });
    let notes = report.notes.iter().map(|note| text::one_line(note));
    let notes = notes.map(|note| format!("{DOUBTFUL}note:{DOUBTFUL:#} {note}\n"));
    format!("{STRONG}{heading}{STRONG:#}\n") + &changes.chain(notes).collect::<String>()
}
