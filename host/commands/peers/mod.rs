//! `svs-host peers`

mod blocking;
mod caller;
mod cleanup;
mod list;
mod locks;
mod notify;
mod recipient;
mod release;
mod shipped;

use super::output;
use crate::{
    environment::Environment,
    hook::Rules,
    project::Project,
    runtime::Runtime,
    state::{Presence, Session, State},
};
use anyhow::Result;
use clap::{Args, Subcommand};
use std::process::ExitCode;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

#[derive(Args, Clone)]
pub(super) struct Options {
    /// The session that is calling [default: from the client's session variable]
    #[arg(long, global = true, value_name = "ID")]
    session: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show the sessions in this project, what each holds and what it has shipped
    List(list::Arguments),
    /// Queue a message for another session
    Notify(notify::Arguments),
    /// Show the files that were written lately, and which of them block other sessions
    Locks(locks::Arguments),
    /// Let other sessions have files that you hold
    Release(release::Arguments),
    /// Archive sessions that have gone, and delete old state
    Cleanup,
}

/// What every subcommand works with. Opening it creates no state.
pub(super) struct Context<'a> {
    environment: &'a Environment,
    pub runtime: Runtime,
    pub rules: Rules,
    pub state: State,
    options: Options,
}

impl<'a> Context<'a> {
    pub fn open(project: Project, options: Options, environment: &'a Environment) -> Result<Self> {
        let runtime = Runtime::new(environment)?;
        let rules = Rules::of(&project, &runtime, environment);
        let state = State::open(project, environment.now, rules.config.thresholds);
        Ok(Self { environment, runtime, rules, state, options })
    }

    fn state_of(&self, project: Project) -> State {
        State::open(project, self.state.now, self.state.thresholds)
    }
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<ExitCode> {
    let Arguments { command, mut options } = arguments;
    let Some(mut command) = command else {
        let mut usage = Arguments::augment_args(clap::Command::new("svs-host peers"));
        output::print(&usage.render_help().ansi().to_string())?;
        return Ok(ExitCode::SUCCESS);
    };
    if let Command::Notify(arguments) = &mut command {
        arguments.take_options(&mut options)?;
    }
    let context = Context::open(project_around(environment), options, environment)?;
    match &command {
        Command::List(arguments) => list::run(arguments, &context),
        Command::Notify(arguments) => notify::run(arguments, &context),
        Command::Locks(arguments) => locks::run(arguments, &context),
        Command::Release(arguments) => release::run(arguments, &context),
        Command::Cleanup => cleanup::run(&context),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Outside git, and in a nested repository, only the sessions' own folder marks the project.
pub(super) fn project_around(environment: &Environment) -> Project {
    let nearest = Project::of(environment);
    let has_sessions = |folder: &&std::path::Path| folder.join(".claude/state/sessions").is_dir();
    match nearest.root.ancestors().find(has_sessions) {
        Some(outer) if outer != nearest.root => Project::containing(outer),
        _ => nearest,
    }
}

/// The most recently seen first. One that was archived for idleness counts while its client runs.
fn present_sessions(state: &State) -> Vec<Session> {
    let mut sessions = state.peers_of(None);
    let mut dormant = state.archived_sessions();
    dormant.retain(|old| {
        old.presence != Presence::Gone
            && sessions.iter().all(|live| live.record.session_id != old.record.session_id)
    });
    sessions.extend(dormant);
    sessions
}
