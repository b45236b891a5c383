//! Reads the pathspecs of a refused command, and writes those of an offer.
//! Paths here are relative to the checkout's root.

use crate::context::Context;
use glob::{MatchOptions, Pattern};
use svs_sdk::policy::{Place, shell::Word};

const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];

/// The files that a command's pathspecs choose.
pub struct Selection {
    pub included: Vec<Pathspec>,
    pub excluded: Vec<Pathspec>,
}

pub struct Pathspec {
    pub path: String,
    wildcard: Option<(Pattern, MatchOptions)>,
}

impl Selection {
    /// None if a word has magic that is not understood here, or leads out of the checkout.
    pub fn read(
        words: &[Word],
        directory: &str,
        checkout: &str,
        context: &dyn Context,
    ) -> Option<Self> {
        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for word in words {
            let (magic, name) = split_magic(&word.text)?;
            let path = if magic.top {
                name.trim_end_matches('/').into()
            } else {
                let rooted = name.starts_with('/') || name.starts_with("~/");
                let path = if rooted { name.into() } else { format!("{directory}/{name}") };
                let place = context.locate(&path).filter(|place| place.checkout == checkout)?;
                // Git stages a symlink itself, where `locate` gives its target.
                let last = name.rsplit('/').next().filter(|last| !matches!(*last, "" | "." | ".."));
                last.is_none_or(|last| place.path.rsplit('/').next() == Some(last))
                    .then_some(place.path)?
            };
            let wildcard = if magic.literal || !name.contains(WILDCARDS) {
                None
            } else {
                // The shell's wildcards stop at a slash and skip dotfiles. Git's do neither.
                let options = MatchOptions {
                    case_sensitive: true,
                    require_literal_separator: word.glob,
                    require_literal_leading_dot: word.glob,
                };
                Some((Pattern::new(&path).ok()?, options))
            };
            let list = if magic.exclude { &mut excluded } else { &mut included };
            list.push(Pathspec { path, wildcard });
        }
        if included.is_empty() {
            included.push(Pathspec { path: String::new(), wildcard: None });
        }
        Some(Self { included, excluded })
    }
}

impl Pathspec {
    pub fn is_wildcard(&self) -> bool {
        self.wildcard.is_some()
    }

    pub fn covers(&self, file: &str) -> bool {
        let matches = |(pattern, options): &(Pattern, MatchOptions)| {
            let by_shell = options.require_literal_separator;
            let folders = file.match_indices('/').filter(|_| by_shell).map(|(end, _)| &file[..end]);
            folders.chain([file]).any(|name| pattern.matches_with(name, *options))
        };
        below(&self.path, file).is_some() || self.wildcard.as_ref().is_some_and(matches)
    }
}

#[derive(Default)]
struct Magic {
    top: bool,
    exclude: bool,
    literal: bool,
}

fn split_magic(word: &str) -> Option<(Magic, &str)> {
    let mut magic = Magic::default();
    if let Some(long) = word.strip_prefix(":(") {
        let (keywords, name) = long.split_once(')')?;
        for keyword in keywords.split(',') {
            match keyword {
                "top" => magic.top = true,
                "exclude" => magic.exclude = true,
                "literal" => magic.literal = true,
                _ => return None,
            }
        }
        return Some((magic, name));
    }
    let Some(short) = word.strip_prefix(':') else { return Some((magic, word)) };
    let name = short.trim_start_matches(['/', '!', '^']);
    let signs = &short[..short.len() - name.len()];
    magic.top = signs.contains('/');
    magic.exclude = signs.contains(['!', '^']);
    Some((magic, name.strip_prefix(':').unwrap_or(name)))
}

/// What is left of `path` inside `folder`. Empty if they are the same.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// Names exactly `path` to a git that runs in `from`.
pub fn naming(path: &str, from: &Place) -> String {
    match below(&from.path, path) {
        _ if path.is_empty() => ":/".into(),
        Some("") => ".".into(),
        Some(name) if !path.contains(WILDCARDS) && !name.starts_with(':') => name.into(),
        _ if suits_short_magic(path) => format!(":/{path}"),
        _ => format!(":(top,literal){path}"),
    }
}

/// Leaves exactly `path` out, wherever git runs.
pub fn excluding(path: &str) -> String {
    if suits_short_magic(path) {
        format!(":/!{path}")
    } else {
        format!(":(top,exclude,literal){path}")
    }
}

/// The same, as a pattern that matches nothing else and has no fixed start.
pub fn excluding_by_pattern(path: &str) -> String {
    let spell = |(at, character): (usize, char)| match character {
        _ if at == 0 && character.is_ascii_alphanumeric() => format!("[{character}]"),
        _ if at == 0 || WILDCARDS.contains(&character) => format!("\\{character}"),
        _ => character.into(),
    };
    format!(":/!{}", path.char_indices().map(spell).collect::<String>())
}

/// Git would read leading punctuation, even the `_` of `__init__.py`, as more magic.
fn suits_short_magic(path: &str) -> bool {
    path.starts_with(|first: char| first.is_alphanumeric() || first == '.')
        && !path.contains(WILDCARDS)
}
