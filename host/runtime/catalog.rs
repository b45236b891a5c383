//! The guests in force: the built-ins, and what a team dropped in.

use super::{Guest, Runtime, World, index::Index};
use crate::{environment::Environment, files::Dir, text};
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Kept beside guests on purpose, so not worth a report. Nor are hidden files, or folders with no guest.
const COMPANIONS: [&str; 2] = ["cases", "md"];
/// Folders of build output, which hold many `.wasm` files that are nobody's guests.
const NOT_SEARCHED: [&str; 2] = ["target", "node_modules"];
/// In the user's data: a file for each trusted bridge, named by its hash.
const TRUSTED: &str = "trusted";

/// One role, filled by a team's file, by a built-in, or by a file with the built-in behind it.
#[derive(Clone)]
pub struct Slot {
    pub first: Guest,
    /// The built-in that `first` replaces. It answers when `first` cannot.
    pub fallback: Option<Guest>,
}

impl Slot {
    pub fn guests(&self) -> impl Iterator<Item = &Guest> {
        [&self.first].into_iter().chain(&self.fallback)
    }

    /// Whether nothing stands in for it when it fails.
    pub fn is_team_policy(&self) -> bool {
        self.first.file.is_some() && self.fallback.is_none()
    }
}

#[derive(Clone, Default)]
pub struct Catalog {
    pub folder: Option<PathBuf>,
    /// Built-ins first, then the rest in name order.
    pub slots: Vec<Slot>,
    /// One sentence for each file in the folder that is not loaded.
    pub passed_over: Vec<String>,
}

impl Catalog {
    /// `folder` is a project's `.claude/hooks/policies`. New policies are compiled here.
    pub fn discover(folder: Option<PathBuf>, runtime: &Runtime, environment: &Environment) -> Self {
        let mut catalog = Self { folder, ..Self::default() };
        let files = catalog.list_folder();
        catalog.fill(files, runtime);
        for guest in catalog.slots.iter_mut().map(|slot| &mut slot.first) {
            if Self::lacks_trust(guest, environment) {
                let name = text::shell_word(&text::one_line(&guest.name));
                guest.failure = Some(format!(
                    "it is not trusted, and a bridge can approve or rewrite commands; \
                     if you have reviewed it, run `svs-host policy trust {name}`"
                ));
            }
        }
        catalog
    }

    /// Adds the built-ins and these files. A bridge among them runs without having been trusted.
    pub fn fill(&mut self, files: Vec<PathBuf>, runtime: &Runtime) {
        self.slots = Guest::built_ins().map(|first| Slot { first, fallback: None }).collect();
        for file in files {
            let name = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            let guest = Guest::new(&name, Some(file));
            match self.slots.iter_mut().find(|slot| slot.first.name == name) {
                None => self.slots.push(Slot { first: guest, fallback: None }),
                Some(slot) if slot.first.file.is_none() => {
                    slot.fallback = Some(std::mem::replace(&mut slot.first, guest));
                }
                Some(slot) => self
                    .passed_over
                    .push(format!("{guest} is not loaded: {} has its name", slot.first)),
            }
        }
        let mut index = Index::of(self.folder.as_deref(), runtime);
        let guests = self
            .slots
            .iter_mut()
            .flat_map(|slot| [&mut slot.first].into_iter().chain(&mut slot.fallback));
        for guest in guests.filter(|guest| guest.file.is_some() || guest.world == World::Policy) {
            index.examine(guest);
        }
        index.save();
    }

    fn list_folder(&mut self) -> Vec<PathBuf> {
        let Some(folder) = &self.folder else { return Vec::new() };
        let mut paths: Vec<PathBuf> = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(error) => {
                self.passed_over.push(format!("{} cannot be read: {error}", folder.display()));
                Vec::new()
            }
        };
        paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_guest = has_extension(path, "wasm") && !name.starts_with('.');
            let is_companion = || COMPANIONS.iter().any(|extension| has_extension(path, extension));
            if !(is_guest || name.starts_with('.') || is_companion()) {
                self.passed_over.extend(stray(path).map(|stray| {
                    let name = stray.strip_prefix(folder).unwrap_or(&stray).to_string_lossy();
                    let name = text::one_line(&name);
                    format!("{name} is not loaded: only .wasm files in the policies folder are")
                }));
            }
            is_guest
        });
        paths
    }

    pub fn of_world(&self, world: World) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(move |slot| slot.first.world == world)
    }

    /// Whether it is a team's bridge whose bytes the user has not trusted.
    pub fn lacks_trust(guest: &Guest, environment: &Environment) -> bool {
        let is_unknown = |hash| !environment.data.join(TRUSTED).join(hash).exists();
        guest.world == World::Bridge && guest.sha256().is_some_and(is_unknown)
    }

    /// Returns the file that records it.
    pub fn trust(bridge: &Guest, environment: &Environment) -> Result<PathBuf> {
        let folder = Dir::private(&environment.data.join(TRUSTED))?;
        folder.replace(&bridge.key, format!("{bridge}\n").as_bytes())?;
        Ok(folder.path().join(&bridge.key))
    }
}

/// The file itself or, of a folder, a guest that was put too deep. A link may lead anywhere, so it
/// is not searched.
fn stray(path: &Path) -> Option<PathBuf> {
    let mut files = Vec::new();
    if path.is_symlink() || search(path, &mut files).is_err() {
        return Some(path.to_owned());
    }
    files.into_iter().find(|file| has_extension(file, "wasm"))
}

/// Adds the files below a folder, in name order. A symlink to a folder is not followed.
pub fn search(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        if !entry.file_type()?.is_dir() {
            files.push(entry.path());
        } else if !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name) {
            search(&entry.path(), files)?;
        }
    }
    Ok(())
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
