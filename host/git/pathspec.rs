//! Pathspecs as git reads them, so that git need not run to learn that a command spares a file.

use crate::files::paths;
use glob::{MatchOptions, Pattern};
use std::{collections::HashMap, path::Path};

const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];

#[derive(Clone, Debug, Default)]
struct Pathspec {
    /// Relative to the working tree. It names itself and all that is below it.
    path: String,
    /// The same, if it has wildcards.
    pattern: Option<Pattern>,
    only_directories: bool,
    exclude: bool,
    top: bool,
    literal: bool,
    glob: bool,
    icase: bool,
}

/// With none that includes, everything is included.
#[derive(Clone, Debug, Default)]
pub struct Pathspecs {
    including: Set,
    excluding: Set,
}

/// A shell's glob may give thousands of plain names, so those are looked up rather than tried in turn.
#[derive(Clone, Debug, Default)]
struct Set {
    /// Each with whether it names only a directory.
    plain: HashMap<String, bool>,
    others: Vec<Pathspec>,
}

impl Set {
    fn add(&mut self, spec: Pathspec) {
        if spec.pattern.is_some() || spec.icase {
            self.others.push(spec);
        } else {
            *self.plain.entry(spec.path).or_insert(true) &= spec.only_directories;
        }
    }

    fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.others.is_empty()
    }

    fn matches(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]).chain([""]);
        self.plain.get(path) == Some(&false)
            || folders.any(|folder| self.plain.contains_key(folder))
            || self.others.iter().any(|spec| spec.matches(path))
    }
}

impl Pathspec {
    /// Returns what follows the magic. None for magic that needs more than a path, such as `attr`.
    fn read_magic<'a>(&mut self, word: &'a str) -> Option<&'a str> {
        if let Some(long) = word.strip_prefix(":(") {
            let (names, rest) = long.split_once(')')?;
            for name in names.split(',').filter(|name| !name.is_empty()) {
                *match name {
                    "top" => &mut self.top,
                    "exclude" => &mut self.exclude,
                    "literal" => &mut self.literal,
                    "glob" => &mut self.glob,
                    "icase" => &mut self.icase,
                    _ => return None,
                } = true;
            }
            return Some(rest);
        }
        let Some(short) = word.strip_prefix(':') else { return Some(word) };
        let rest = short.trim_start_matches(['/', '!', '^']);
        let signs = &short[..short.len() - rest.len()];
        (self.top, self.exclude) = (signs.contains('/'), signs.contains(['!', '^']));
        Some(rest.strip_prefix(':').unwrap_or(rest))
    }

    fn parse(word: &str, directory: &Path, work_tree: &Path) -> Option<Self> {
        let mut spec = Self::default();
        let text = spec.read_magic(word).filter(|_| !word.is_empty())?;
        let base = if spec.top { work_tree } else { directory };
        let mut absolute = paths::normal(&base.join(text));
        if !absolute.starts_with(work_tree) {
            absolute = paths::real(&absolute);
        }
        spec.path = paths::text(absolute.strip_prefix(work_tree).ok()?);
        spec.only_directories = text.ends_with('/');
        if !spec.literal && text.contains(WILDCARDS) {
            // The directory that git runs in is never a pattern.
            let fixed = base
                .ancestors()
                .find(|folder| absolute.starts_with(folder) && folder.starts_with(work_tree))?;
            let start = paths::text(fixed.strip_prefix(work_tree).ok()?);
            let rest = translate(&spec.path[start.len()..], spec.glob);
            spec.pattern = Pattern::new(&(Pattern::escape(&start) + &rest)).ok();
        }
        Some(spec)
    }

    fn start(&self) -> &str {
        self.path.split(WILDCARDS).next().filter(|_| !self.icase).unwrap_or_default()
    }

    fn matches(&self, path: &str) -> bool {
        let start = path.get(..self.path.len());
        let starts_alike = start.is_some_and(|start| {
            start == self.path || self.icase && start.eq_ignore_ascii_case(&self.path)
        });
        let names_it = starts_alike
            && match &path[self.path.len()..] {
                "" => !self.only_directories,
                rest => self.path.is_empty() || rest.starts_with('/'),
            };
        let options = MatchOptions {
            case_sensitive: !self.icase,
            require_literal_separator: self.glob,
            require_literal_leading_dot: false,
        };
        names_it
            || !self.only_directories
                && self.pattern.as_ref().is_some_and(|pattern| pattern.matches_with(path, options))
    }
}

/// From git's and the shell's wildcards to those of the `glob` crate. `**` as a whole component
/// crosses directories only if `deep`.
pub fn translate(pattern: &str, deep: bool) -> String {
    let component = |part: &str| {
        if deep && part == "**" {
            return part.to_owned();
        }
        let (mut translated, mut chars) = (String::new(), part.chars());
        while let Some(c) = chars.next() {
            match c {
                '\\' => {
                    translated +=
                        &Pattern::escape(chars.next().unwrap_or(c).encode_utf8(&mut [0; 4]))
                }
                '*' if translated.ends_with('*') => {}
                '^' if translated.ends_with('[') => translated.push('!'),
                _ => translated.push(c),
            }
        }
        translated
    };
    pattern.split('/').map(component).collect::<Vec<_>>().join("/")
}

impl Pathspecs {
    /// None if git would refuse one of them, or it cannot be judged by path alone.
    pub fn parse(words: &[String], directory: &Path, work_tree: &Path) -> Option<Self> {
        let mut all = Self::default();
        for word in words {
            let spec = Pathspec::parse(word, directory, work_tree)?;
            if spec.exclude { all.excluding.add(spec) } else { all.including.add(spec) }
        }
        Some(all)
    }

    /// `path` is relative to the working tree.
    pub fn matches(&self, path: &str) -> bool {
        (self.including.is_empty() || self.including.matches(path)) && !self.excluding.matches(path)
    }

    /// Makes each pattern stand for all of the folder in which its wildcards start.
    pub fn widen_patterns(&mut self) {
        for spec in std::mem::take(&mut self.including.others) {
            let folder = spec.start().rsplit_once('/').map_or("", |(folder, _)| folder);
            self.including.add(Pathspec { path: folder.to_owned(), ..Pathspec::default() });
        }
        self.excluding = Set::default();
    }

    /// Every path that matches starts with one of these.
    pub fn starts(&self) -> Vec<&str> {
        if self.including.is_empty() {
            return vec![""];
        }
        let others = self.including.others.iter().map(Pathspec::start);
        self.including.plain.keys().map(String::as_str).chain(others).collect()
    }

    /// The paths that are spelt out, with no wildcard.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.including.plain.keys().map(String::as_str).filter(|path| self.matches(path))
    }
}
