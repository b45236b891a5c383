//! Gathers expanded text into arguments, keeping track of which characters are wildcards.

use std::ops::Range;

use crate::argument::{Argument, UNKNOWN, escape_glob};

#[derive(Default)]
pub struct Fields {
    done: Vec<Argument>,
    current: Option<Field>,
    pub no_glob: bool,
    pub globstar: bool,
}

#[derive(Default)]
struct Field {
    argument: Argument,
    /// The stretches of the text that were not quoted and hold a character of a pattern.
    unquoted: Vec<Range<usize>>,
    /// The glob of a loop variable that begins the field, and where its text ends.
    matched: Option<(String, usize)>,
}

impl Fields {
    pub fn new(no_glob: bool, globstar: bool) -> Self {
        Self { no_glob, globstar, ..Self::default() }
    }

    pub fn push(&mut self, text: &str, quoted: bool) {
        let field = self.current.get_or_insert_default();
        let start = field.argument.text.len();
        if !quoted && !self.no_glob && text.contains(['*', '?', '[', ']']) {
            field.unquoted.push(start..start + text.len());
        }
        field.argument.text.push_str(text);
        if let Some(written) = &mut field.argument.written {
            written.push_str(text);
        }
    }

    pub fn push_unknown(&mut self, source: &str) {
        let Argument { text, written, .. } = &mut self.current.get_or_insert_default().argument;
        written.get_or_insert_with(|| text.clone()).push_str(source);
        text.push(UNKNOWN);
    }

    /// Adds a value that stands for each match of a glob. After other text it would match other files.
    pub fn push_matches(&mut self, text: &str, glob: &str, source: &str) {
        let field = self.current.get_or_insert_default();
        if !matches!(field.argument.text.as_str(), "" | "./") {
            return self.push_unknown(source);
        }
        let glob = field.argument.text.clone() + glob;
        field.argument.text.push_str(text);
        field.matched = Some((glob, field.argument.text.len()));
    }

    pub fn end_field(&mut self) {
        if let Some(field) = self.current.take() {
            self.done.push(field.finish(self.globstar));
        }
    }

    pub fn finish(mut self) -> Vec<Argument> {
        self.end_field();
        self.done
    }
}

impl Field {
    fn finish(self, globstar: bool) -> Argument {
        let Self { mut argument, unquoted, matched } = self;
        let text = &argument.text;
        let has = |mark: &[char]| unquoted.iter().any(|range| text[range.clone()].contains(mark));
        if matched.is_none() && !has(&['*', '?']) && !(has(&['[']) && has(&[']'])) {
            return argument;
        }
        let (mut glob, mut at) = matched.unwrap_or_default();
        // `$f/x` names files below the matches, but `$f.bak` names files that no pattern gives exactly.
        if at > 0 && at < text.len() && !glob.ends_with('/') && !text[at..].starts_with('/') {
            return Argument { written: Some(argument.text), ..Argument::unknown() };
        }
        for range in unquoted {
            glob += &escape_glob(&text[at..range.start]);
            at = range.end;
            let mut previous = ' ';
            for character in text[range].chars() {
                match (previous, character) {
                    ('*', '*') if !globstar => {}
                    ('[', '^') => glob.push('!'),
                    _ => glob.push(character),
                }
                previous = character;
            }
        }
        argument.glob = Some(glob + &escape_glob(&text[at..]));
        argument
    }
}
