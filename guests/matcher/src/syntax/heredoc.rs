//! Heredoc delimiters and bodies.

use super::words::Context;
use super::{Expansion, Part, Reader, Word};

pub struct Heredoc {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
}

impl Reader<'_> {
    /// Reads what follows `<<`.
    pub(super) fn heredoc(&mut self) -> Option<Heredoc> {
        let mut heredoc =
            Heredoc { delimiter: String::new(), quoted: false, strips_tabs: self.eat("-") };
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
        for part in self.word(Context::Command)? {
            heredoc.quoted |= matches!(part, Part::Quoted(_));
            heredoc.delimiter += match &part {
                Part::Bare(text) | Part::Quoted(text) => text,
                Part::Expansion { source, .. } => source.text(),
                Part::Array(_) => return None,
            };
        }
        (heredoc.quoted || !heredoc.delimiter.is_empty()).then_some(heredoc)
    }

    /// Reads up to and including the delimiter. The last newline is left off, as in a here-string.
    pub(super) fn heredoc_body(&mut self, heredoc: &Heredoc, in_substitution: bool) -> Word {
        let start = self.at;
        let mut body = String::new();
        let mut continued = false;
        while self.peek().is_some() {
            if heredoc.strips_tabs {
                self.take_while(|byte| byte == b'\t');
            }
            let line = self.rest().split_inclusive('\n').next().unwrap_or_default();
            let after = line.strip_prefix(heredoc.delimiter.as_str()).filter(|_| !continued);
            if in_substitution && after.is_some_and(|after| after.starts_with(')')) {
                self.at += heredoc.delimiter.len();
                break;
            }
            self.at += line.len();
            if matches!(after, Some("" | "\n")) {
                break;
            }
            body.push_str(line);
            continued = !heredoc.quoted
                && line.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count() % 2 == 1;
        }
        if body.ends_with('\n') {
            body.pop();
        }
        if heredoc.quoted {
            return vec![Part::Quoted(body)];
        }
        self.embedded(&body, |reader| reader.word(Context::Heredoc))
            .unwrap_or_else(|| vec![self.expansion_since(start, Expansion::Unreadable, true)])
    }
}
