//! Repositories that a line makes and then works in, as `git clone URL x && cd x && git stash` does.
//! Before it runs, such a folder looks like a part of the checkout around it.

use super::Origin;
use crate::runtime::wit::shell::{Script, Target};
use std::fs;

/// Whether `directory` has nothing in it yet, and the line makes a repository or a worktree.
pub fn is_unborn(directory: &str, script: &Script, origin: Origin) -> bool {
    makes_repository(script) && is_vacant(directory, origin)
}

/// Drops git's effects in such a folder, where nobody has any work.
pub fn forget_unborn(script: &mut Script, origin: Origin) {
    if !makes_repository(script) {
        return;
    }
    script.effects.retain(|effect| {
        matches!(effect.target, Target::Files(_) | Target::Copies(_))
            || !is_vacant(&effect.directory, origin)
    });
}

fn is_vacant(directory: &str, origin: Origin) -> bool {
    let has_entries = |path| fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some());
    !origin.real(directory).is_some_and(has_entries)
}

fn makes_repository(script: &Script) -> bool {
    script.commands.iter().any(|command| {
        let mut words = command.argv.iter().map(String::as_str);
        let program = words.next().and_then(|program| program.rsplit('/').next());
        let verb = loop {
            match words.next() {
                Some("-C" | "-c") => _ = words.next(),
                Some(option) if option.starts_with('-') => {}
                verb => break verb,
            }
        };
        matches!(
            (program, verb, words.next()),
            (Some("git"), Some("clone" | "init"), _)
                | (Some("git"), Some("worktree"), Some("add"))
                | (Some("gh"), Some("repo"), Some("clone"))
        )
    })
}
