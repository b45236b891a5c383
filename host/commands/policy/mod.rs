//! `svs-host policy`

mod add;
mod list;
mod new;
mod source;
mod trust;

use crate::environment::Environment;
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the guests in force: their origin, world, events and state
    List,
    /// Install an example, a .wasm or a crate, with its cases
    Add(add::Arguments),
    /// Write a Rust crate with one rule and its cases
    New(new::Arguments),
    /// Let a bridge in the policies folder run, as its bytes are now
    Trust(trust::Arguments),
}

pub fn run(arguments: &Arguments, environment: &Environment) -> Result<ExitCode> {
    let json = arguments.json;
    match &arguments.command {
        Command::List => list::run(json, environment),
        Command::Add(arguments) => add::run(arguments, json, environment),
        Command::New(arguments) => new::run(arguments, json, environment),
        Command::Trust(arguments) => trust::run(arguments, json, environment),
    }?;
    Ok(ExitCode::SUCCESS)
}
