//! `svs-host`: the hook that coding agents run around every tool call, and the commands beside it.

mod bus;
mod cases;
mod clients;
mod clock;
mod commands;
mod config;
mod debug;
mod doctor;
mod environment;
mod files;
mod git;
mod hook;
mod impact;
mod os;
mod project;
mod runtime;
mod state;
mod text;

use environment::Environment;
use std::{
    io::{self, Write},
    process::ExitCode,
};

fn main() -> ExitCode {
    let run = || commands::run(&Environment::of_this_process()?);
    run().unwrap_or_else(|error| fail(&error))
}

/// The one place where errors get a status. It is never 2, which makes a client block the call.
fn fail(error: &anyhow::Error) -> ExitCode {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        _ = usage.print();
        return if usage.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
    }
    let reader_left = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    if !error.downcast_ref().is_some_and(reader_left) {
        _ = writeln!(io::stderr(), "svs-host: {}", text::plain(&format!("{error:#}")));
    }
    ExitCode::FAILURE
}
