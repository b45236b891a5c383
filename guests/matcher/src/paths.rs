//! Path arithmetic without a file system. A directory always begins with `/` or a stand-in.

use svs_sdk::matcher::Word;

use crate::argument::{Argument, HOME, START, TOP, UNKNOWN, escape_glob, has_stand_in};
use crate::limits;

/// How the contract spells [`TOP`] as the directory of an effect on files.
pub const PUBLISHED_TOP: &str = ":/";

pub fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', HOME, START, TOP, UNKNOWN])
}

pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Whether the spelling alone shows that this is a directory.
pub fn names_directory(path: &str) -> bool {
    path.ends_with(['/', HOME, START]) || matches!(base_name(path), "." | "..")
}

/// Where `cd path` leads: like the shell, it takes `..` off the text.
pub fn enter(directory: &str, path: &str) -> String {
    let whole = if is_rooted(path) { path.to_owned() } else { format!("{directory}/{path}") };
    if whole.len() > limits::PATH_BYTES || whole.contains(UNKNOWN) {
        return UNKNOWN.into();
    }
    let mut names = whole.split('/');
    let mut kept = vec![names.next().unwrap_or_default()];
    for name in names {
        match name {
            "" | "." => {}
            ".." if kept.len() > 1 && kept.last() != Some(&"..") => drop(kept.pop()),
            _ => kept.push(name),
        }
    }
    if kept == [""] { "/".into() } else { kept.join("/") }
}

/// A path as the contract spells it, if it is known.
pub fn publish(path: &str) -> Option<String> {
    let below = |root| {
        path.strip_prefix(root).filter(|rest: &&str| rest.is_empty() || rest.starts_with('/'))
    };
    let published = match (below(HOME), below(START).map(|rest| rest.trim_start_matches('/'))) {
        (Some(""), _) => "~/".into(),
        (Some(rest), _) => format!("~{rest}"),
        (_, Some("")) => ".".into(),
        (_, relative) => match relative.unwrap_or(path) {
            tilde if tilde.starts_with('~') => format!("./{tilde}"),
            plain => plain.into(),
        },
    };
    (!has_stand_in(&published)).then_some(published)
}

pub fn word(path: &Argument) -> Option<Word> {
    let text = publish(path.glob.as_ref().unwrap_or(&path.text))?;
    Some(Word { text, glob: path.glob.is_some() })
}

/// `path` with `directory` in front, unless it has a root of its own.
pub fn join(directory: &str, path: &Argument) -> Argument {
    if is_rooted(&path.text) {
        return path.clone();
    }
    let directory = directory.trim_end_matches('/');
    let glob = path.glob.as_ref().map(|glob| format!("{}/{glob}", escape_glob(directory)));
    Argument { text: format!("{directory}/{}", path.text), glob, written: None }
}

/// The path for a shell that starts at [`TOP`].
pub fn seen_from_top(mut path: Argument) -> Argument {
    for text in path.glob.iter_mut().chain([&mut path.text]) {
        if let Some(rest) = text.strip_prefix(TOP) {
            *text = format!("{START}{rest}");
        }
    }
    path
}

/// Respells a path that begins at the start of the line so that it begins at `directory`.
pub fn seen_from(directory: &str, path: &str) -> String {
    let (Some(from), Some(to)) = (directory.strip_prefix(START), path.strip_prefix(START)) else {
        return if path.starts_with(START) { UNKNOWN.into() } else { path.into() };
    };
    match to.strip_prefix(from) {
        Some("") => ".".into(),
        Some(rest) if rest.starts_with('/') => format!(".{rest}"),
        _ if from.is_empty() || from.contains("..") => UNKNOWN.into(),
        _ => vec![".."; from.matches('/').count()].join("/") + to,
    }
}
