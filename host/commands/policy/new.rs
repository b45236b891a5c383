//! `svs-host policy new`

use crate::{
    commands::output::{self, GOOD, STRONG},
    environment::Environment,
    files,
    runtime::World,
};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::path::PathBuf;

/// `{name}` and `{command}` are filled in, in paths too.
const TEMPLATE: [(&str, &str); 5] = [
    (".gitignore", "/target\n"),
    ("Cargo.toml", include_str!("template/policy.toml")),
    ("src/lib.rs", include_str!("template/lib.rs")),
    ("{name}.cases", include_str!("template/policy.cases")),
    ("sdk/Cargo.toml", include_str!("template/sdk.toml")),
];

macro_rules! copies {
    ($from:literal, $to:literal: $($file:literal),*) => {
        [$((concat!($to, $file), include_str!(concat!("../../../", $from, $file)))),*]
    };
}

const SDK: [(&str, &str); 4] =
    copies!("guests/sdk/src/", "sdk/src/": "lib.rs", "bridge.rs", "matcher.rs", "policy.rs");
const WIT: [(&str, &str); 4] =
    copies!("wit/", "sdk/wit/": "common.wit", "bridge.wit", "matcher.wit", "policy.wit");

#[derive(clap::Args)]
pub struct Arguments {
    /// The policy's name, and that of its new folder
    name: String,
}

#[derive(Serialize)]
struct Report {
    folder: PathBuf,
    /// Builds, installs and tests it.
    command: String,
}

pub fn run(arguments: &Arguments, json: bool, environment: &Environment) -> Result<()> {
    let name = &arguments.name;
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')),
        "a policy's name starts with a letter and has only a-z, 0-9 and -, as in no-lock-edits"
    );
    let world = World::of(name);
    ensure!(
        world == World::Policy,
        "{name} would be loaded as a {}; choose another name",
        world.name()
    );

    let folder = environment.cwd.join(name);
    let command = format!("svs-host policy add --replace ./{name} && svs-host test-policy");
    let fill = |text: &str| text.replace("{name}", name).replace("{command}", &command);
    let copies = SDK.into_iter().chain(WIT).map(|(path, text)| (path.to_owned(), text.to_owned()));
    let filled = TEMPLATE.map(|(path, text)| (fill(path), fill(text)));
    let mut missing: Vec<_> = filled.into_iter().chain(copies).collect();
    missing.retain(|(path, text)| !files::holds(&folder.join(path), text.as_bytes()));
    for (path, _) in &missing {
        let is_free = folder.join(path).symlink_metadata().is_err();
        ensure!(is_free, "{name}/{path} exists and differs; move it, or choose another name");
    }
    for (path, text) in &missing {
        files::rewrite(&folder.join(path), text.as_bytes())?;
    }

    output::report(&Report { folder, command }, json, |Report { command, .. }| {
        format!(
            "{GOOD}created{GOOD:#} {name}: the rule is in src/lib.rs, and its cases in {name}.cases\n\
             To build, install and test it, with cargo and its wasm32-unknown-unknown target:\n\n    \
             {STRONG}{command}{STRONG:#}"
        )
    })
}
