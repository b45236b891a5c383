//! A client's config file. Parsers say where things are, and the text is spliced there, so that
//! taking our entries out again gives back every byte.

mod json;
mod list;
mod toml;

use super::{Client, Entry};
use crate::files;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    ops::Range,
    path::{Path, PathBuf},
};

const BOM: &str = "\u{feff}";
const LARGEST: u64 = 8 << 20;

/// Empty if there is no such file.
pub fn read_text(path: &Path) -> Result<String> {
    let text = match files::read_bounded(path, LARGEST) {
        Err(error) if files::is_not_found(&error) => Ok(String::new()),
        bytes => bytes.and_then(|bytes| String::from_utf8(bytes).context("it is not UTF-8")),
    };
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// One syntax. An entry is known by its place among `entries`.
trait Format {
    fn value(&self, text: &str) -> Result<Value>;
    fn entries(&self, value: &Value) -> Result<Vec<Entry>>;
    fn add(&self, text: &mut String, entry: &Entry) -> Result<()>;
    fn remove(&self, text: &mut String, index: usize) -> Result<()>;
}

pub struct Config {
    pub path: PathBuf,
    pub text: String,
    /// All of the file.
    pub value: Value,
    /// Every hook, ours or not.
    pub entries: Vec<Entry>,
}

fn is_toml(path: &Path) -> bool {
    path.extension() == Some("toml".as_ref())
}

fn format_of(path: &Path) -> &'static dyn Format {
    if is_toml(path) { &toml::Toml } else { &json::Json }
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, read_text(path)?)
    }

    fn parse(path: &Path, text: String) -> Result<Self> {
        let format = format_of(path);
        let parse = || -> Result<_> {
            let value = format.value(text.trim_start_matches(BOM))?;
            Ok((format.entries(&value)?, value))
        };
        let (entries, value) =
            parse().with_context(|| format!("cannot parse {}", path.display()))?;
        Ok(Self { path: path.to_owned(), text, value, entries })
    }

    /// Claude and Grok skip a JSON file with a comment or a trailing comma, and Grok one with a BOM.
    pub fn suits(&self, client: Client) -> bool {
        let text =
            if client == Client::Grok { &self.text } else { self.text.trim_start_matches(BOM) };
        is_toml(&self.path) || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
    }

    pub fn ours(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.launch().is_some())
    }

    /// For one of `entries` in Claude's layout: its group's place in the event, and its own in that.
    pub fn place_of(&self, entry: &Entry) -> Option<(usize, usize)> {
        let index = self.entries.iter().position(|own| std::ptr::eq(own, entry))?;
        json::handlers(&self.value).nth(index).map(|(_, group, at, _)| (group, at))
    }

    /// The text in which `wanted` are our only entries. Empty if nothing is left of the file.
    pub fn text_with(&self, wanted: &[Entry]) -> Result<String> {
        let format = format_of(&self.path);
        let mut text = self.text.trim_start_matches(BOM).to_owned();
        let bom = &self.text[..self.text.len() - text.len()];
        let mut missing = wanted.to_vec();
        let mut edit = || -> Result<String> {
            for (index, entry) in self.entries.iter().enumerate().rev() {
                match missing.iter().position(|wanted| entry.serves_as(wanted)) {
                    Some(found) => _ = missing.remove(found),
                    None if entry.launch().is_some() => format.remove(&mut text, index)?,
                    None => {}
                }
            }
            missing.iter().try_for_each(|entry| format.add(&mut text, entry))?;
            let edited = Self::parse(&self.path, format!("{bom}{text}"))?;
            let others = |config: &Self| config.entries.len() - config.ours().count();
            ensure!(others(&edited) == others(self), "another hook would be lost");
            Ok(edited.text)
        };
        edit().with_context(|| format!("cannot edit {} as it is laid out", self.path.display()))
    }
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Adds a blank line and `lines`. A text that lacks its last newline goes on lacking it.
pub fn append_paragraph(text: &mut String, lines: &str) {
    let added = match text.chars().last() {
        None => format!("{lines}\n"),
        Some('\n') => format!("\n{lines}\n"),
        Some(_) => format!("\n\n{lines}"),
    };
    *text += &added.replace('\n', newline(text));
}

/// Undoes `append_paragraph` for the lines that `span` touches.
pub fn remove_paragraph(text: &mut String, span: Range<usize>) {
    let newline = newline(text);
    let mut start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
    let end = text[span.end..].find('\n').map(|end| span.end + end + 1);
    if text[..start].strip_suffix(newline).is_some_and(|before| before.ends_with('\n')) {
        start -= newline.len();
    }
    if end.is_none() && text[..start].ends_with(newline) {
        start -= newline.len();
    }
    text.drain(start..end.unwrap_or(text.len()));
}

#[cfg(test)]
mod tests;
