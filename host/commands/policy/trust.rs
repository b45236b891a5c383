//! `svs-host policy trust`

use crate::{
    commands::output::{self, GOOD},
    environment::Environment,
    project::Project,
    runtime::{Catalog, Guest, Runtime, World},
};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The bridge, as in bridge-acme
    name: String,
}

#[derive(Serialize)]
struct Report<'a> {
    name: &'a str,
    sha256: &'a str,
    /// Deleting this file withdraws the trust.
    record: PathBuf,
}

pub fn run(arguments: &Arguments, json: bool, environment: &Environment) -> Result<()> {
    let runtime = Runtime::new(environment)?;
    let folder = Project::of(environment).hooks_entry("policies");
    let catalog = Catalog::discover(folder, &runtime, environment);
    let given = arguments.name.to_lowercase();
    let name = given.strip_suffix(".wasm").unwrap_or(&given);
    let named = |name: &str| {
        let mut guests = catalog.slots.iter().map(|slot| &slot.first);
        guests.find(|guest| guest.file.is_some() && guest.name == name)
    };
    let guest = named(&format!("bridge-{name}")).or_else(|| named(name)).with_context(|| {
        format!("there is no {name}.wasm in .claude/hooks/policies; see `svs-host policy list`")
    })?;
    let world = guest.world;
    ensure!(world == World::Bridge, "{guest} is a {}, which needs no trust to run", world.name());

    // Without a hash it could not be read, and its failure says why.
    let failure = guest.failure.clone().filter(|_| guest.sha256().is_none());
    let trusted = Guest { failure, ..guest.clone() };
    runtime.warm(&trusted).with_context(|| format!("{guest} was not trusted"))?;
    let record = Catalog::trust(guest, environment)?;
    let report = Report { name: &guest.name, sha256: &guest.key, record };
    output::report(&report, json, |Report { sha256, .. }| {
        format!("{GOOD}trusted{GOOD:#} {guest} for as long as its SHA-256 is {sha256}")
    })
}
