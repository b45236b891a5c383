//! Turns operands into pathspecs that never choose more than the command would.

use svs_sdk::matcher::Word;

use super::Git;
use crate::argument::{Argument, START, TOP};
use crate::options::Options;
use crate::paths;

fn is_exclusion(pathspec: &str) -> bool {
    match pathspec.strip_prefix(":(") {
        Some(long) => long
            .split(')')
            .next()
            .is_some_and(|magic| magic.split(',').any(|word| word == "exclude")),
        None => pathspec
            .strip_prefix(':')
            .is_some_and(|short| short.trim_start_matches('/').starts_with(['!', '^'])),
    }
}

pub fn plain(text: impl Into<String>) -> Word {
    Word { text: text.into(), glob: false }
}

impl Git<'_> {
    /// The pathspecs that are known. None if those are too few to choose any file; empty if there are no operands.
    pub(super) fn pathspecs(
        &mut self,
        options: &Options,
        operands: &[Argument],
    ) -> Option<Vec<Word>> {
        if options.has("pathspec-from-file") {
            self.shell.mark_opaque();
            return None;
        }
        // Git refuses an empty pathspec.
        if operands.iter().any(|operand| operand.text.is_empty()) {
            return None;
        }
        let magic = self.magic();
        let (mut known, mut lost_some, mut lost_magic) = (Vec::new(), false, false);
        for operand in operands {
            match self.pathspec(operand, &magic) {
                Some(word) => known.push(word),
                None => {
                    (lost_some, lost_magic) = (true, lost_magic || operand.text.starts_with(':'))
                }
            }
        }
        self.shell.script.opaque |= lost_some;
        // Exclusions alone mean everything else, and a lost one would have spared files.
        let widens = lost_magic || (lost_some && known.iter().all(|word| is_exclusion(&word.text)));
        (!widens).then_some(known)
    }

    /// As [`Self::pathspecs`], for a command that does nothing without one.
    pub(super) fn required_pathspecs(
        &mut self,
        options: &Options,
        operands: &[Argument],
    ) -> Option<Vec<Word>> {
        self.pathspecs(options, operands).filter(|pathspecs| !pathspecs.is_empty())
    }

    /// The magic that git's own options and variables give every pathspec.
    fn magic(&self) -> Vec<&'static str> {
        let modes = [
            ("literal-pathspecs", "GIT_LITERAL_PATHSPECS", "literal"),
            ("noglob-pathspecs", "GIT_NOGLOB_PATHSPECS", "noglob"),
            ("glob-pathspecs", "GIT_GLOB_PATHSPECS", "glob"),
            ("icase-pathspecs", "GIT_ICASE_PATHSPECS", "icase"),
        ];
        let is_set = |variable| {
            self.shell
                .state
                .exported(variable)
                .is_some_and(|value| matches!(&*value.text, "1" | "true"))
        };
        modes
            .into_iter()
            .filter(|(option, variable, _)| self.global.has(option) || is_set(variable))
            .map(|mode| mode.2)
            .collect()
    }

    fn pathspec(&self, operand: &Argument, modes: &[&str]) -> Option<Word> {
        let mut operand = operand.clone();
        for text in operand
            .glob
            .iter_mut()
            .chain([&mut operand.text])
            .filter(|text| text.starts_with(START))
        {
            *text = paths::seen_from(&self.directory, text);
        }
        let word = paths::word(&operand)?;
        let from_top = self.directory.starts_with(TOP) && !paths::is_rooted(&operand.text);
        // The shell would match nothing with a leading colon, and hand it to git as written.
        let has_magic = operand.text.starts_with(':') && !modes.contains(&"literal");
        if word.glob && !has_magic {
            return (!from_top).then_some(word);
        }
        let text = if has_magic { operand.text } else { word.text };
        if modes.is_empty() && !from_top {
            return Some(plain(text));
        }
        let (mut magic, path) =
            if has_magic { split_magic(&text)? } else { (Vec::new(), text.as_str()) };
        for mode in modes {
            let overridden = (*mode == "noglob" && magic.contains(&"glob"))
                || (*mode == "glob" && magic.contains(&"literal"));
            magic.extend((!overridden).then_some(if *mode == "noglob" { "literal" } else { mode }));
        }
        magic.extend(from_top.then_some("top"));
        let path = if from_top && path == "." {
            ""
        } else if from_top {
            path.trim_start_matches("./")
        } else {
            path
        };
        let needs_magic = has_magic
            || magic != ["literal"]
            || path.starts_with(':')
            || path.contains(['*', '?', '[', '\\']);
        Some(if needs_magic { plain(format!(":({}){path}", magic.join(","))) } else { plain(path) })
    }
}

fn split_magic(pathspec: &str) -> Option<(Vec<&str>, &str)> {
    if let Some(long) = pathspec.strip_prefix(":(") {
        return long.split_once(')').map(|(magic, path)| (magic.split(',').collect(), path));
    }
    let path = pathspec[1..].trim_start_matches(['/', '!', '^']);
    let marks = pathspec[1..pathspec.len() - path.len()].chars();
    Some((
        marks.map(|mark| if mark == '/' { "top" } else { "exclude" }).collect(),
        path.strip_prefix(':').unwrap_or(path),
    ))
}
