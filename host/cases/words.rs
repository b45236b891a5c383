//! The lines of a case file, and the words of a line.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;

/// A line that says something, with the `|` lines below it.
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub continued: Vec<(usize, &'a str)>,
}

pub fn lines(source: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    let physical = source.lines().flat_map(|line| line.split('\r'));
    for (number, text) in (1..).zip(physical) {
        // Files that were joined have a BOM at each seam.
        let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        match (text.strip_prefix('|'), lines.last_mut()) {
            (Some(more), Some(line)) => {
                line.continued.push((number, more.strip_prefix(' ').unwrap_or(more)));
            }
            _ if text.is_empty() || text.starts_with('#') => {}
            _ => lines.push(Line { number, text: text.trim_end(), continued: Vec::new() }),
        }
    }
    lines
}

/// Reads a line from left to right.
pub struct Words<'a> {
    rest: &'a str,
    continued: &'a [(usize, &'a str)],
}

impl<'a> Words<'a> {
    pub fn of(line: &'a Line) -> Self {
        Self { rest: line.text, continued: &line.continued }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with('#')
    }

    fn peek(&self) -> &'a str {
        self.rest.split(char::is_whitespace).next().filter(|_| !self.is_at_end()).unwrap_or("")
    }

    fn skip(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_start();
    }

    /// In lower case, without a final colon. Empty at the end of the line.
    pub fn keyword(&mut self) -> String {
        let word = self.peek();
        self.skip(word.len());
        word.strip_suffix(':').unwrap_or(word).to_lowercase()
    }

    /// Takes the next word if it is this one.
    pub fn takes(&mut self, keyword: &str) -> bool {
        let is_next = self.peek().trim_end_matches(':').eq_ignore_ascii_case(keyword);
        if is_next {
            self.keyword();
        }
        is_next
    }

    pub fn needs(&mut self, keyword: &str) -> Result<()> {
        ensure!(self.takes(keyword), "expected `{keyword}`, found {}", self.next_in_words());
        Ok(())
    }

    /// A bare word or quoted text. `what` names it if it is missing.
    pub fn word(&mut self, what: &str) -> Result<String> {
        ensure!(!self.is_at_end(), "{what} is missing");
        if self.rest.starts_with(['"', '\'', '“', '‘', '„']) {
            return self.quoted();
        }
        let word = self.peek();
        self.skip(word.len());
        Ok(word.to_owned())
    }

    /// One or more, up to `with` or the end of the line.
    pub fn words(&mut self, what: &str) -> Result<Vec<String>> {
        let mut words = vec![self.word(what)?];
        while !self.is_at_end() && !self.peek().eq_ignore_ascii_case("with") {
            words.push(self.word(what)?);
        }
        Ok(words)
    }

    pub fn quoted(&mut self) -> Result<String> {
        let found = self.next_in_words();
        ensure!(
            self.rest.starts_with('"'),
            "expected text in straight double quotes, found {found}"
        );
        self.json().map_err(|_| {
            anyhow!("the text is not closed, or has a bad escape; write a backslash as \\\\")
        })
    }

    pub fn all_quoted(&mut self) -> Result<Vec<String>> {
        std::iter::from_fn(|| (!self.is_at_end()).then(|| self.quoted())).collect()
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next().and_then(Result::ok);
        let value = value.context("expected a JSON value, such as \"text\", 3, true or null")?;
        self.skip(values.byte_offset());
        Ok(value)
    }

    /// Quoted text, or the `|` lines.
    pub fn text(&mut self) -> Result<String> {
        if !self.is_at_end() || self.continued.is_empty() {
            return self.quoted();
        }
        let lines = std::mem::take(&mut self.continued);
        Ok(lines.iter().flat_map(|(_, line)| [line, "\n"]).collect())
    }

    pub fn text_after_with(&mut self) -> Result<Option<String>> {
        self.takes("with").then(|| self.text()).transpose()
    }

    pub fn starts_a_block(&self) -> bool {
        self.is_at_end() || self.rest.starts_with(['{', '['])
    }

    /// The rest of the line and the `|` lines, as they stand.
    pub fn block(&mut self, what: &str) -> Result<String> {
        let first = std::mem::take(&mut self.rest);
        let more = std::mem::take(&mut self.continued).iter().map(|(_, line)| *line);
        let block = [first].into_iter().chain(more).collect::<Vec<_>>().join("\n");
        ensure!(!block.trim().is_empty(), "{what} is missing");
        Ok(block)
    }

    pub fn finish(self) -> Result<()> {
        if !self.is_at_end() {
            bail!(
                "{} is unexpected; a path with a space needs double quotes",
                self.next_in_words()
            );
        }
        ensure!(self.continued.is_empty(), "this line cannot be continued with `|`");
        Ok(())
    }

    fn next_in_words(&self) -> String {
        if self.is_at_end() { "nothing".to_owned() } else { format!("`{}`", self.peek()) }
    }
}
