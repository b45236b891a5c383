//! Which case files run against which guests.

use crate::{
    files::paths,
    runtime::{has_extension, search},
};
use anyhow::{Context, Result, bail};
use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(Clone, PartialEq)]
pub enum Guests {
    /// The project's policies folder and its `svs.toml`.
    OfProject,
    /// These beside the built-ins, with no `svs.toml`.
    Files(Vec<PathBuf>),
}

/// With no cases, the guests are only loaded.
pub struct Pairing {
    pub guests: Guests,
    pub cases: Option<PathBuf>,
}

/// `policies` is the project's folder of them, if it has one.
pub fn plan(named: &[PathBuf], policies: Option<&Path>) -> Result<Vec<Pairing>> {
    let real_policies = policies.map(paths::real);
    let is_of_project = |path: &Path| {
        let folder = if path.is_dir() { Some(path) } else { path.parent() };
        let folder = folder.and_then(|folder| Path::new(".").join(folder).canonicalize().ok());
        folder.zip(real_policies.as_ref()).is_some_and(|(folder, ours)| folder.starts_with(ours))
    };
    let (mut guests, mut cases, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    for path in named {
        match fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))? {
            found if found.is_dir() => folders.push(path.as_path()),
            _ if has_extension(path, "wasm") => guests.push(path.clone()),
            _ if has_extension(path, "cases") => cases.push(path.clone()),
            _ => bail!("{} is not a .wasm file, a .cases file or a folder", path.display()),
        }
    }
    folders.extend(policies.filter(|_| named.is_empty()));

    let mut plan = Vec::new();
    let beside = |file: &PathBuf| Pairing {
        guests: match sibling(file, "wasm") {
            Some(guest) if !is_of_project(file) => Guests::Files(vec![guest]),
            _ => Guests::OfProject,
        },
        cases: Some(file.clone()),
    };
    for file in &cases {
        let against = |guests| Pairing { guests: Guests::Files(guests), cases: Some(file.clone()) };
        let namesakes: Vec<_> = guests.iter().filter(|guest| are_namesakes(guest, file)).collect();
        match (&guests[..], &namesakes[..]) {
            ([], _) => plan.push(beside(file)),
            (_, []) => plan.push(against(guests.clone())),
            _ => plan.extend(namesakes.into_iter().map(|guest| against(vec![guest.clone()]))),
        }
    }
    for guest in guests {
        if !plan.iter().any(|pairing| pairing.tests(&guest)) {
            plan.push(Pairing {
                cases: sibling(&guest, "cases"),
                guests: Guests::Files(vec![guest]),
            });
        }
    }
    for folder in folders {
        let mut files = Vec::new();
        search(folder, &mut files)?;
        plan.extend(files.iter().filter(|file| has_extension(file, "cases")).map(beside));
        for guest in files.into_iter().filter(|file| has_extension(file, "wasm")) {
            if !is_of_project(&guest) && !plan.iter().any(|pairing| pairing.tests(&guest)) {
                plan.push(Pairing { guests: Guests::Files(vec![guest]), cases: None });
            }
        }
        if is_of_project(folder) && !plan.iter().any(|pairing| pairing.guests == Guests::OfProject)
        {
            plan.push(Pairing { guests: Guests::OfProject, cases: None });
        }
    }
    if named.is_empty() && plan.is_empty() {
        plan.push(Pairing { guests: Guests::OfProject, cases: None });
    }
    Ok(plan)
}

impl Pairing {
    fn tests(&self, guest: &PathBuf) -> bool {
        matches!(&self.guests, Guests::Files(files) if files.contains(guest))
    }
}

fn are_namesakes(one: &Path, other: &Path) -> bool {
    one.file_stem()
        .zip(other.file_stem())
        .is_some_and(|(one, other)| one.eq_ignore_ascii_case(other))
}

/// The file of the same name with this extension, in any letter case.
fn sibling(file: &Path, extension: &str) -> Option<PathBuf> {
    let folder = file.parent()?;
    let entries = Path::new(".").join(folder).read_dir().ok()?.flatten();
    let mut paths = entries.map(|entry| folder.join(entry.file_name()));
    paths.find(|path| has_extension(path, extension) && are_namesakes(path, file))
}
