//! The command line: one file for each subcommand.

mod completions;
mod demo;
mod doctor;
mod explain;
mod hook;
mod init;
mod output;
mod peers;
mod policy;
mod test_policy;

use crate::environment::Environment;
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::{
    env,
    io::{self, IsTerminal},
    process::ExitCode,
};

/// Stops coding agents in one repository from overwriting, discarding or committing each other's work.
#[derive(Parser)]
#[command(name = "svs-host", version)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Answer one hook event from stdin; this is what the clients run
    Hook(hook::Arguments),
    /// Register the hook and /svs-peers with Claude Code, Kimi Code and Grok
    Init(init::Arguments),
    /// Check that the guard is really on, and say how to fix what is not
    Doctor(doctor::Arguments),
    /// Show what a command or an edit would do, and what each policy says now; changes nothing
    Explain(explain::Arguments),
    /// List, add, write and trust the guests that hold the rules
    Policy(policy::Arguments),
    /// See, message and make way for the other sessions in this project
    Peers(peers::Arguments),
    /// Run cases against policies, bridges and matchers
    TestPolicy(test_policy::Arguments),
    /// Watch two sessions meet in a temporary repository, through the real hook
    Demo(demo::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

/// The hook's arguments alone, so that a hook does not pay for describing every other command.
#[derive(Parser)]
#[command(
    name = "svs-host hook",
    bin_name = "svs-host hook",
    about = "Answer one hook event from stdin; this is what the clients run"
)]
struct HookAlone {
    #[command(flatten)]
    arguments: hook::Arguments,
}

fn parse() -> Result<Command, clap::Error> {
    match env::args_os().nth(1) {
        None if !io::stdin().is_terminal() => Ok(Command::Hook(hook::Arguments::default())),
        None => Arguments::try_parse_from(["svs-host", "--help"]).map(|parsed| parsed.command),
        Some(word) if word == "hook" => {
            Ok(Command::Hook(HookAlone::try_parse_from(env::args_os().skip(1))?.arguments))
        }
        Some(_) => Ok(Arguments::try_parse()?.command),
    }
}

pub fn run(environment: &Environment) -> Result<ExitCode> {
    match parse()? {
        Command::Hook(arguments) => hook::run(&arguments, environment),
        Command::Init(arguments) => init::run(&arguments, environment),
        Command::Doctor(arguments) => doctor::run(&arguments, environment),
        Command::Explain(arguments) => explain::run(&arguments, environment),
        Command::Policy(arguments) => policy::run(&arguments, environment),
        Command::Peers(arguments) => peers::run(arguments, environment),
        Command::TestPolicy(arguments) => test_policy::run(&arguments, environment),
        Command::Demo(arguments) => demo::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    }
}
