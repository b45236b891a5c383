//! A call's effects as the matcher names them, before any file is looked at.

use super::word;
use crate::{
    hook::Scene,
    runtime::wit::shell::{Effect, GitState, IndexChange, Target, Word},
};
use serde::Serialize;
use std::fmt;

const STATES: [(GitState, &str); 5] = [
    (GitState::CLEAN, "clean"),
    (GitState::STAGED, "staged"),
    (GitState::UNSTAGED, "unstaged"),
    (GitState::UNTRACKED, "untracked"),
    (GitState::IGNORED, "ignored"),
];

#[derive(Default, Serialize)]
pub struct Described {
    action: &'static str,
    cause: String,
    directory: String,
    /// Paths, globs or pathspecs. For git, none means all.
    paths: Vec<String>,
    /// Git takes only the files in these states, and those that `source` has.
    states: Vec<&'static str>,
    source: Option<String>,
}

pub fn of(scene: &Scene) -> Vec<Described> {
    let edits = scene.event.tool.iter().flat_map(|tool| {
        tool.files.iter().map(|file| Described {
            action: file.action.name(),
            cause: tool.name.clone(),
            directory: ".".to_owned(),
            paths: vec![file.path.clone()],
            ..Described::default()
        })
    });
    edits.chain(scene.script.iter().flat_map(|script| &script.effects).map(described)).collect()
}

fn described(effect: &Effect) -> Described {
    let none = GitState::empty();
    let (words, states, source): (&[Word], _, _) = match &effect.target {
        Target::Files(files) => (&files.paths, none, None),
        Target::Copies(copies) => (std::slice::from_ref(&copies.destination), none, None),
        Target::Tracked(tracked) => (&tracked.pathspecs, tracked.states, tracked.source.clone()),
        Target::Cleaned(cleaned) => (&cleaned.pathspecs, cleaned.states, None),
        Target::Indexed(indexed) => (&indexed.pathspecs, none, None),
    };
    let action = match &effect.target {
        Target::Indexed(indexed) => match indexed.change {
            IndexChange::Unstage(_) => "unstage",
            IndexChange::Untrack => "untrack",
            IndexChange::Intend => "intend",
        },
        _ => effect.action.name(),
    };
    Described {
        action,
        cause: effect.cause.clone(),
        directory: effect.directory.clone(),
        paths: words.iter().map(|word| word.text.clone()).collect(),
        states: STATES.iter().filter(|it| states.contains(it.0)).map(|it| it.1).collect(),
        source,
    }
}

impl fmt::Display for Described {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", crate::text::one_line(&self.cause), self.action)?;
        let states = (!self.states.is_empty()).then(|| format!("{} files", self.states.join(", ")));
        let source = self.source.as_ref().map(|source| format!("files of {}", word(source)));
        let kinds: Vec<_> = states.into_iter().chain(source).collect();
        if !kinds.is_empty() {
            let among = if self.paths.is_empty() { "" } else { " among" };
            write!(out, " {}{among}", kinds.join(" and "))?;
        }
        self.paths.iter().try_for_each(|path| write!(out, " {}", word(path)))?;
        if self.directory == "." { Ok(()) } else { write!(out, " (in {})", word(&self.directory)) }
    }
}
