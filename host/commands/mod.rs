//! The command line: one file for each subcommand.

mod completions;
mod init;
mod output;

use crate::environment::Environment;
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Stops coding agents in one repository from overwriting, discarding or committing each other's work.
#[derive(Parser)]
#[command(name = "svs-host", version)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Register the hook and /svs-peers with Claude Code, Kimi Code and Grok
    Init(init::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<ExitCode> {
    match arguments.command {
        Command::Init(arguments) => init::run(&arguments, environment),
        Command::Completions(arguments) => completions::run(&arguments),
    }
}
