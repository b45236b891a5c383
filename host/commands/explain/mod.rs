//! `svs-host explain`

mod effects;
mod writes;

use super::{
    output::{self, BAD, DOUBTFUL, GOOD, STRONG},
    peers::{Context, Options, project_around},
};
use crate::{
    environment::Environment,
    files::paths,
    hook::{
        Faults, Rules, Scene,
        judge::{Judge, Judgement, Ruling},
    },
    runtime::{
        Bridge, Guest, Runtime, World,
        wit::{
            Decoded, Verdict,
            context::{Contact, Relation},
            shell::{Operation, OperationKind},
        },
    },
    state::State,
    text,
};
use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use serde_json::json;
use std::{fmt::Write, process::ExitCode, sync::Arc};

#[derive(clap::Args)]
pub struct Arguments {
    /// A shell command line, quoted as one argument
    #[arg(required_unless_present = "file", allow_hyphen_values = true)]
    command: Option<String>,
    /// Explain an edit of this file instead
    #[arg(long, value_name = "PATH", conflicts_with = "command")]
    file: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Explanation {
    session: Option<String>,
    commands: Vec<Command>,
    opaque: bool,
    ops: Vec<&'static str>,
    writes: Vec<String>,
    effects: Vec<effects::Described>,
    holdings: Vec<Held>,
    policies: Vec<Opinion>,
    verdict: &'static str,
    reason: String,
}

#[derive(Serialize)]
struct Command {
    argv: Vec<String>,
    directory: Option<String>,
}

/// A holding of someone else's that the call concerns.
#[derive(Serialize)]
struct Held {
    path: String,
    session: String,
    state: &'static str,
    action: &'static str,
    contact: &'static str,
}

#[derive(Serialize)]
struct Opinion {
    name: String,
    /// Also `off`, and `error` if the policy failed.
    verdict: &'static str,
    reason: String,
    /// A policy that does not want this call passes it without running.
    ran: bool,
}

pub fn run(arguments: &Arguments, environment: &Environment) -> Result<ExitCode> {
    let project = project_around(environment);
    let project = project.clone().entered_at(&project.real(&environment.cwd));
    let context = Context::open(project, arguments.options.clone(), environment)?;
    let session = context.caller()?;
    let Context { runtime, rules, state, .. } = context;

    let payload = payload(arguments, session.as_deref(), environment);
    let (mut scene, bridge) = stage(&payload, &runtime, state, environment)?;
    let judge = Judge { runtime: &runtime, rules: &rules, input: payload.len() };
    let mut faults = Faults::default();
    let matchers = judge.aim(&mut scene, &mut faults);
    let scope = scene.impact.scope(&scene.state.project);
    let scope: Vec<_> = scope.iter().map(String::as_str).collect();
    let holdings = scene.concerning(&scene.state.survey(&scope));
    let scene = Arc::new(scene);
    let (judgement, _) = judge.judge(&scene, holdings, Some(bridge), &mut faults);

    let failed = matchers.iter().filter_map(|ruling| {
        Some(format!("{} failed: {}", ruling.guest, ruling.verdict.as_ref().err()?))
    });
    for problem in rules.problems().chain(failed) {
        eprintln!("warning: {}", text::one_line(&problem));
    }
    output::report(&explain(&scene, &judgement, &rules), arguments.options.json, describe)?;
    Ok(ExitCode::SUCCESS)
}

/// The call as Claude Code would send it, so that policies find the raw input that they expect.
fn payload(arguments: &Arguments, session: Option<&str>, environment: &Environment) -> String {
    let (tool, input) = match &arguments.file {
        Some(file) => ("Edit", json!({"file_path": file})),
        None => ("Bash", json!({"command": arguments.command})),
    };
    let call = json!({
        "hook_event_name": "PreToolUse",
        "session_id": session,
        "cwd": paths::text(&environment.cwd),
        "tool_name": tool,
        "tool_input": input,
    });
    call.to_string()
}

pub(super) fn stage(
    payload: &str,
    runtime: &Runtime,
    state: State,
    environment: &Environment,
) -> Result<(Scene, Bridge)> {
    let guest = Guest::new("bridge-claude", None);
    let failed = |fault| anyhow!("{guest} failed: {fault}");
    let mut bridge = runtime.bridge(&guest, payload.len()).map_err(failed)?;
    let Decoded::Event(event) = bridge.decode(payload.as_bytes(), true).map_err(failed)? else {
        bail!("there is nothing to explain");
    };
    let client = bridge.describe().map_err(failed)?;
    let mut scene = Scene::new(environment.clone(), state, client, event);
    let record = scene.session.as_ref().and_then(|id| scene.state.record(id));
    scene.process = record.and_then(|(record, _)| record.svs.processes.last().copied());
    Ok((scene, bridge))
}

fn explain(scene: &Scene, judgement: &Judgement, rules: &Rules) -> Explanation {
    let script = scene.script.as_ref();
    let commands = script.iter().flat_map(|script| &script.commands).map(|command| Command {
        argv: command.argv.clone(),
        directory: command.directory.clone(),
    });
    let operations = script.iter().flat_map(|script| &script.operations);
    Explanation {
        session: scene.session.clone(),
        commands: commands.collect(),
        opaque: script.is_some_and(|script| script.opaque),
        ops: operations.filter_map(shipping).collect(),
        writes: writes::of(scene),
        effects: effects::of(scene),
        holdings: holdings(scene, judgement),
        policies: opinions(&judgement.rulings, rules),
        verdict: judgement.verdict.name(),
        reason: judgement.verdict.text().to_owned(),
    }
}

fn shipping(operation: &Operation) -> Option<&'static str> {
    match operation.kind {
        OperationKind::Commit(_) => Some("git-commit"),
        OperationKind::Push(_) => Some("git-push"),
        OperationKind::PrCreate(_) => Some("pr-create"),
        OperationKind::PrMerge(_) => Some("pr-merge"),
        OperationKind::PrReady(_) => Some("pr-ready"),
        OperationKind::Switch(_) | OperationKind::Other(_) => None,
    }
}

fn holdings(scene: &Scene, judgement: &Judgement) -> Vec<Held> {
    let mut holdings = Vec::new();
    for hit in &judgement.hits {
        let others = hit.file.holdings.iter();
        let others = others.filter(|held| scene.relation(held) != Relation::Caller);
        holdings.extend(others.map(|held| Held {
            path: paths::text(&paths::relative(&hit.file.place.absolute(), &scene.directory)),
            session: held.session_id().to_owned(),
            state: held.holder.presence.name(),
            action: hit.action.name(),
            contact: match hit.contact {
                Contact::Direct => "direct",
                Contact::OtherWorktree => "other-worktree",
                Contact::StateDirectory => "state-directory",
                Contact::PathLost => "path-lost",
            },
        }));
    }
    holdings
}

fn opinions(rulings: &[Ruling], rules: &Rules) -> Vec<Opinion> {
    let mut opinions = Vec::new();
    for name in rules.catalog.of_world(World::Policy).map(|slot| &slot.first.name) {
        let opinion = |verdict, reason, ran| Opinion { name: name.clone(), verdict, reason, ran };
        let first = opinions.len();
        let own = rulings.iter().filter(|ruling| ruling.guest.name == *name);
        opinions.extend(own.map(|ruling| match &ruling.verdict {
            Ok(verdict) => opinion(verdict.name(), verdict.text().to_owned(), true),
            Err(fault) => opinion("error", fault.to_string(), true),
        }));
        if opinions.len() == first {
            let is_off = rules.config.policy(name).disabled;
            let verdict = if is_off { "off" } else { Verdict::Pass.name() };
            opinions.push(opinion(verdict, String::new(), false));
        }
    }
    opinions
}

fn describe(explanation: &Explanation) -> String {
    let mut page = String::new();
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            _ = writeln!(page, "{STRONG}{title}{STRONG:#}\n  {}", lines.join("\n  "));
        }
    };
    let commands = explanation.commands.iter().map(|command| {
        let place = match command.directory.as_deref() {
            Some(".") => String::new(),
            Some(directory) => format!(" (in {})", word(directory)),
            None => " (in an unknown directory)".to_owned(),
        };
        command.argv.iter().map(|it| word(it)).collect::<Vec<_>>().join(" ") + &place
    });
    let unread = explanation.opaque.then(|| "(a part is opaque, and is not checked)".to_owned());
    section("Commands", commands.chain(unread).collect());
    section("Operations", explanation.ops.iter().map(|op| (*op).to_owned()).collect());
    section("Effects", explanation.effects.iter().map(ToString::to_string).collect());
    section("Writes", explanation.writes.iter().map(|path| word(path)).collect());
    let held = explanation.holdings.iter().map(|held| {
        format!("{}: {} ({})", word(&held.path), text::short_id(&held.session), held.state)
    });
    let mut held: Vec<_> = held.collect();
    held.sort_unstable();
    held.dedup();
    section("Held by others", held);
    let opinions = explanation.policies.iter().map(|Opinion { name, verdict, reason, .. }| {
        let line = format!("{}: {}", text::one_line(name), coloured(verdict));
        if reason.is_empty() { line } else { format!("{line}. {}", text::one_line(reason)) }
    });
    section("Policies", opinions.collect());
    let asker = explanation.session.as_deref().map_or("a new session".to_owned(), text::short_id);
    page + &format!("{STRONG}Verdict{STRONG:#} for {asker}: {}", coloured(explanation.verdict))
}

/// Quoted as for a shell, on one line, and cut if it is long.
fn word(text: &str) -> String {
    text::shell_word(&text::clipped(&text::plain(text).replace('\n', " "), 200))
}

fn coloured(verdict: &str) -> String {
    let style = match verdict {
        "pass" => GOOD,
        "deny" | "error" => BAD,
        _ => DOUBTFUL,
    };
    format!("{style}{verdict}{style:#}")
}
