//! Kimi's file, and Grok's main one: `[[hooks]]` tables, or an inline `hooks = […]`.

use super::{Entry, Format, append_paragraph, json::Json, list::List, remove_paragraph};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;
use toml_edit::{Array, Document, Item};

pub struct Toml;

fn list(array: &Array) -> Option<List> {
    let items = array.iter().map(toml_edit::Value::span).collect::<Option<_>>()?;
    Some(List { span: array.span()?, items })
}

impl Format for Toml {
    fn value(&self, text: &str) -> Result<Value> {
        toml::from_str(text).or_else(|error| {
            // The parser's own message quotes the line, which may hold an API key.
            let before = text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
            bail!("{} on line {}", error.message().trim_end(), before.split('\n').count())
        })
    }

    fn entries(&self, value: &Value) -> Result<Vec<Entry>> {
        match &value["hooks"] {
            Value::Array(tables) => Ok(tables
                .iter()
                .map(|table| Entry::deserialize(table).unwrap_or_default())
                .collect()),
            // Grok's are shaped like its JSON.
            _ => Json.entries(value),
        }
    }

    fn add(&self, text: &mut String, entry: &Entry) -> Result<()> {
        let string = |text: &str| toml_edit::Value::from(text);
        // Any key that Kimi does not know would turn off every hook in the file.
        let mut keys = vec![
            format!("event = {}", string(&entry.event)),
            format!("command = {}", string(&entry.command)),
        ];
        keys.extend(entry.timeout.iter().map(|seconds| format!("timeout = {seconds}")));
        match Document::parse(text.clone())?.get("hooks") {
            None | Some(Item::ArrayOfTables(_)) => {
                append_paragraph(text, &format!("[[hooks]]\n{}", keys.join("\n")));
            }
            Some(hooks) => {
                let list = hooks.as_array().and_then(list).context("`hooks` is not an array")?;
                list.append(text, &format!("{{ {} }}", keys.join(", ")));
            }
        }
        Ok(())
    }

    fn remove(&self, text: &mut String, index: usize) -> Result<()> {
        let document = Document::parse(text.clone())?;
        let mut remove = || match document.get("hooks")? {
            Item::ArrayOfTables(tables) => {
                let table = tables.get(index)?;
                let end = table.iter().filter_map(|(_, item)| Some(item.span()?.end)).max()?;
                remove_paragraph(text, table.span()?.start..end);
                Some(())
            }
            inline => list(inline.as_array()?).map(|list| list.remove(text, index)),
        };
        remove().context("`hooks` is not an array")
    }
}
