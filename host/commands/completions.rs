//! `svs-host completions`

use anyhow::Result;
use clap::CommandFactory;
use std::{io::Write, process::ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut super::Arguments::command(),
        "svs-host",
        &mut script,
    );
    // The Bash script spells a hyphenated program in two ways, and then matches no subcommand.
    let script = String::from_utf8(script)?.replace("svs__subcmd__host", "svs__host");
    std::io::stdout().write_all(script.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
