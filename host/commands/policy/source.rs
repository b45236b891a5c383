//! What `policy add` installs: an example, a `.wasm`, or what a crate builds.

use crate::{
    cases, files,
    runtime::{Guest, has_extension},
};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

const TARGET: &str = "wasm32-unknown-unknown";

macro_rules! examples {
    ($($name:literal),*) => {
        [$((
            $name,
            include_bytes!(concat!("../../../guests/built/examples/", $name, ".wasm")),
            include_bytes!(concat!("../../../guests/built/examples/", $name, ".cases")),
        )),*]
    };
}

static EXAMPLES: [(&str, &[u8], &[u8]); 2] = examples!("no-force-push", "protected-paths");

pub struct Source {
    pub name: String,
    pub wasm: Vec<u8>,
    pub cases: Option<Vec<u8>>,
}

impl Source {
    pub fn find(given: &Path) -> Result<Self> {
        let example =
            EXAMPLES.iter().find(|(name, ..)| given.as_os_str().eq_ignore_ascii_case(name));
        if let Some(&(name, wasm, cases)) = example {
            Ok(Self { name: name.into(), wasm: wasm.into(), cases: Some(cases.into()) })
        } else if given.join("Cargo.toml").is_file() {
            Self::read(&build(given)?, given)
        } else if has_extension(given, "wasm") {
            Self::read(given, given.parent().unwrap_or(given))
        } else {
            let names = EXAMPLES.map(|(name, ..)| name).join(", ");
            bail!("{} is no example, .wasm or crate; the examples are: {names}", given.display())
        }
    }

    fn read(file: &Path, cases_folder: &Path) -> Result<Self> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        // Cargo writes `_` for each `-` in a package's name.
        let name = stem.to_lowercase().replace('_', "-");
        ensure!(!name.starts_with('.'), "a hidden file is never loaded; rename {}", file.display());
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        let wasm = Guest::new(&name, Some(file.into())).read().with_context(|| unreadable(file))?;
        let cases = [&name, &*stem]
            .map(|stem| cases_folder.join(format!("{stem}.cases")))
            .iter()
            .find(|path| path.exists())
            .map(|path| files::read_bounded(path, cases::LARGEST_FILE).context(unreadable(path)))
            .transpose()?;
        Ok(Self { name, wasm: wasm.into(), cases })
    }
}

/// A line of cargo's JSON output that tells of something built.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

/// Cargo is asked where the result is, since settings and workspaces move its target folder.
fn build(folder: &Path) -> Result<PathBuf> {
    let built = Command::new("cargo")
        .args(["build", "--release", "--target", TARGET])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(built.status.success(), "cargo could not build {} for {TARGET}", folder.display());
    let modules: Vec<_> = String::from_utf8_lossy(&built.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<Artifact>(line).ok())
        .flat_map(|artifact| artifact.filenames)
        // A dependency that is a `cdylib` too stays in `deps`.
        .filter(|file| has_extension(file, "wasm") && !file.with_file_name("").ends_with("deps"))
        .collect();
    match modules.as_slice() {
        [module] => Ok(module.clone()),
        [] => bail!("cargo built no .wasm; set crate-type = [\"cdylib\"] under [lib]"),
        _ => bail!("cargo built {} .wasm files; name one crate's folder", modules.len()),
    }
}
