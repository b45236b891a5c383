//! `svs-host hook`

use crate::{
    clients,
    debug::debug,
    environment::Environment,
    hook::{Hook, input},
    project::Project,
    runtime::Runtime,
    state::log,
};
use anyhow::Result;
use std::{
    io::{self, Write},
    mem::ManuallyDrop,
    panic,
    process::{self, ExitCode},
};

#[derive(clap::Args, Default)]
pub struct Arguments {
    /// claude, kimi, grok, or the client of a bridge that you added [default: $SVS_TARGET, else told from the payload]
    client: Option<String>,
    /// Do nothing in a project where `svs-host init` has not been run [also: SVS_IF_SET_UP=1]
    #[arg(long)]
    if_set_up: bool,
    /// For committed entries: do nothing if the client also runs an entry of the user's own
    #[arg(long)]
    shared: bool,
}

fn reason_to_stand_aside(arguments: &Arguments, environment: &Environment) -> Option<&'static str> {
    let if_set_up =
        arguments.if_set_up || environment.variable(clients::IF_SET_UP_VARIABLE).is_some();
    if if_set_up && !Project::of(environment).set_up_mark(environment).exists() {
        return Some("`svs-host init` has not been run in this project");
    }
    (arguments.shared && clients::shared_entry_is_spare(environment))
        .then_some("the user's own entry handles this event")
}

/// Only the place is logged, since a panic's message may quote the payload.
fn exit_on_panic(environment: Environment) {
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let fault = format!("internal error at {place}, so this call is not checked");
        debug!("{panic}");
        log::write(None, &environment, log::Kind::Fault, None, &fault);
        _ = writeln!(io::stderr(), "svs-host: {fault}");
        process::exit(1);
    }));
}

pub fn run(arguments: &Arguments, environment: &Environment) -> Result<ExitCode> {
    exit_on_panic(environment.clone());
    // Read even if unwanted: a client may not survive writing to a closed pipe.
    let payload = input::read_stdin();
    if let Some(reason) = reason_to_stand_aside(arguments, environment) {
        debug!("standing aside: {reason}");
        return Ok(ExitCode::SUCCESS);
    }
    let answer = || {
        // The process is about to exit, which frees everything faster.
        let runtime = ManuallyDrop::new(Runtime::new(environment)?);
        let hook = Hook {
            runtime: &runtime,
            environment,
            client: arguments.client.as_deref(),
            rules: None,
        };
        let mut status = 0;
        let _report = ManuallyDrop::new(hook.run(&payload?, |reply| {
            status = reply.status;
            io::stderr().write_all(reply.stderr.as_bytes())?;
            io::stdout().write_all(reply.stdout.as_bytes()).and_then(|()| io::stdout().flush())
        })?);
        Ok(ExitCode::from(status))
    };
    answer().inspect_err(|error: &anyhow::Error| {
        log::write(None, environment, log::Kind::Fault, None, &format!("{error:#}"))
    })
}
