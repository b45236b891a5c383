//! `svs-host policy add`

use super::source::Source;
use crate::{
    clients,
    commands::output::{self, DOUBTFUL, GOOD},
    environment::Environment,
    files::{self, paths},
    project::Project,
    runtime::{Catalog, Guest, Runtime},
    text,
};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// An example (protected-paths, no-force-push), a .wasm, or the folder of a crate to build with cargo
    #[arg(value_name = "EXAMPLE|PATH")]
    source: PathBuf,
    /// Overwrite installed files of the same name that differ
    #[arg(long)]
    replace: bool,
}

#[derive(Serialize)]
struct Report {
    name: String,
    files: Vec<Installed>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Installed {
    path: PathBuf,
    action: &'static str,
}

const UNCHANGED: &str = "unchanged";

pub fn run(arguments: &Arguments, json: bool, environment: &Environment) -> Result<()> {
    let project = Project::of(environment);
    let shown = |path: &Path| clients::shown(path, &project, environment);
    // A second folder in a worktree would hide the main checkout's policies, so the one in force is used.
    let own = || project.checkout.join(".claude/hooks/policies");
    let folder = project.hooks_entry("policies").unwrap_or_else(own);
    let is_inside = project.locate(&paths::real(&folder)).is_some();
    ensure!(is_inside, "{} leads out of the project; copy the files yourself", shown(&folder));

    let source = Source::find(&arguments.source)?;
    let guest = compile(&source, environment)
        .with_context(|| format!("{} was not installed", arguments.source.display()))?;
    let mut planned = Vec::new();
    for (extension, bytes) in [("cases", source.cases.as_ref()), ("wasm", Some(&source.wasm))] {
        let Some(bytes) = bytes else { continue };
        let path = place(&folder, &format!("{}.{extension}", source.name));
        let action = action(&path, bytes, arguments.replace)
            .with_context(|| format!("{} differs; --replace overwrites it", shown(&path)))?;
        planned.push((Installed { path, action }, bytes));
    }
    for (Installed { path, .. }, bytes) in planned.iter().filter(|it| it.0.action != UNCHANGED) {
        // A cloned repository may have put a link there, to anywhere.
        if path.is_symlink() {
            fs::remove_file(path).with_context(|| format!("cannot replace {}", shown(path)))?;
        }
        files::rewrite(path, bytes)?;
    }

    let files = planned.into_iter().map(|(installed, _)| installed).collect();
    let report = Report { name: source.name, files, notes: notes(&guest, environment) };
    output::report(&report, json, |Report { files, notes, .. }| {
        let files =
            files.iter().map(|it| format!("{GOOD}{}{GOOD:#} {}\n", it.action, shown(&it.path)));
        let notes = notes.iter().map(|note| format!("{DOUBTFUL}note:{DOUBTFUL:#} {note}\n"));
        files.chain(notes).collect()
    })
}

/// Before it is installed: a policy that does not load would hold up every session, and the first
/// hook would wait for the compiler.
fn compile(source: &Source, environment: &Environment) -> Result<Guest> {
    let mut copy = tempfile::NamedTempFile::new()?;
    copy.write_all(&source.wasm)?;
    let key = text::sha256(&source.wasm);
    let guest = Guest { key, ..Guest::new(&source.name, Some(copy.path().into())) };
    Runtime::new(environment)?.warm(&guest)?;
    Ok(guest)
}

/// Letter case does not count in a guest's name, so a second spelling would not be loaded.
fn place(folder: &Path, name: &str) -> PathBuf {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let installed = names.filter(|known| known.to_string_lossy().to_lowercase() == name).min();
    folder.join(installed.unwrap_or_else(|| name.into()))
}

/// None if a different file is in the way.
fn action(path: &Path, bytes: &[u8], may_replace: bool) -> Option<&'static str> {
    if path.symlink_metadata().is_err() {
        Some("added")
    } else if files::holds(path, bytes) {
        Some(UNCHANGED)
    } else {
        may_replace.then_some("replaced")
    }
}

fn notes(guest: &Guest, environment: &Environment) -> Vec<String> {
    let name = text::shell_word(&text::one_line(&guest.name));
    let replaces = Guest::built_ins().any(|built_in| built_in.name == guest.name);
    let notes = [
        replaces.then(|| format!("It takes the place of the built-in {name}.")),
        Catalog::lacks_trust(guest, environment)
            .then(|| format!("A bridge runs only after `svs-host policy trust {name}`.")),
    ];
    notes.into_iter().flatten().collect()
}
