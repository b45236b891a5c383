//! The files that a call names and is certain to write, remove or rename, in git or out of it.

use crate::{
    files::paths,
    git::Repository,
    hook::Scene,
    impact::{TOP, Witness, targets::Shell},
    runtime::wit::{
        Action,
        shell::{Effect, GitState, Target, Tracked, Word},
    },
};
use std::{collections::BTreeSet, path::Path};

/// Sorted, and relative to where the call starts. A path from the root to elsewhere stays absolute.
pub fn of(scene: &Scene) -> Vec<String> {
    let home = &scene.environment.home;
    let edited = scene.event.tool.iter().flat_map(|tool| &tool.files);
    let mut named: Vec<_> =
        edited.map(|file| paths::absolute(&file.path, Path::new(""), home)).collect();
    for effect in scene.script.iter().flat_map(|script| &script.effects) {
        let Some(shell) = scene.origin().shell(&effect.directory) else { continue };
        let directory = match effect.directory.as_str() {
            TOP => shell.directory.clone(),
            named => paths::absolute(named, Path::new(""), home),
        };
        named.extend(names(effect, &shell).iter().map(|name| directory.join(name)));
    }
    let shown = |name: &Path| {
        let path = paths::normal(&scene.directory.join(name));
        let is_elsewhere = name.is_absolute() && !path.starts_with(&scene.state.project.checkout);
        let path = if is_elsewhere { path } else { paths::relative(&path, &scene.directory) };
        if path.as_os_str().is_empty() { ".".to_owned() } else { paths::text(&path) }
    };
    named.iter().map(|name| shown(name)).collect::<BTreeSet<_>>().into_iter().collect()
}

fn names(effect: &Effect, shell: &Shell) -> Vec<String> {
    let exists = |name: &str| shell.directory.join(name).symlink_metadata().is_ok();
    let expand = |words: &[Word]| -> Vec<String> {
        let matches = |word: &Word| {
            let is_glob = word.glob;
            shell.expand(word).into_iter().filter(move |name| !is_glob || exists(name))
        };
        words.iter().flat_map(matches).collect()
    };
    let mut names = match &effect.target {
        Target::Files(files) => expand(&files.paths),
        Target::Copies(copies) => {
            let is_attempted =
                |to: &String| copies.overwrites || effect.cause == "git mv" || !exists(to);
            let pairs = shell.pairs(copies, expand(&copies.sources)).into_iter();
            return pairs.map(|(_, to)| to).filter(is_attempted).collect();
        }
        // A stash takes only what has changed, which the line does not tell.
        Target::Tracked(tracked)
            if effect.action != Action::Absorb
                && effect.cause != "git stash"
                && tracked.unless_revision.as_ref().is_none_or(|word| is_path(word, shell)) =>
        {
            let is_plain = |name: &String| !name.starts_with(':') && !name.contains(['*', '?']);
            let is_spelt_out = |name: &String| !name.contains('[') || exists(name);
            expand(&tracked.pathspecs).into_iter().filter(is_plain).filter(is_spelt_out).collect()
        }
        _ => Vec::new(),
    };
    let takes_directories = match &effect.target {
        Target::Files(files) => files.recursive,
        Target::Tracked(Tracked { states, .. }) => states.contains(GitState::CLEAN),
        _ => false,
    };
    let is_directory = |name: &String| name.ends_with('/') || shell.directory.join(name).is_dir();
    names.retain(|name| takes_directories || !is_directory(name));
    names
}

/// Whether `git checkout WORD` means a file. Where neither git nor the disk knows it, its extension tells.
fn is_path(word: &str, shell: &Shell) -> bool {
    let is_revision = Repository::containing(&shell.directory)
        .is_some_and(|repository| Witness::default().is_revision(&repository, word));
    let path = shell.directory.join(word);
    let extension = Path::new(word).extension().and_then(|extension| extension.to_str());
    let names_a_type = |it: &str| it != "x" && it.starts_with(|c: char| c.is_ascii_alphabetic());
    !is_revision && (path.exists() || extension.is_some_and(names_a_type))
}
