//! Claude's and Grok's files: `{"hooks": {EVENT: [{"matcher": …, "hooks": [ENTRY]}]}}`.

use super::{
    Entry, Format,
    list::{List, indent_step},
    newline,
};
use anyhow::{Context, Result, ensure};
use jsonc_parser::{
    CollectOptions, ParseOptions,
    ast::{self, Object, ObjectProp},
    common::Ranged,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::ops::Range;

pub struct Json;

/// Comments and trailing commas, and none of the other liberties.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn parse(text: &str) -> Result<Option<ast::Value<'_>>> {
    Ok(jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &DIALECT)?.value)
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn list(node: &impl Ranged, items: &[impl Ranged]) -> List {
    List { span: span(node), items: items.iter().map(span).collect() }
}

/// Of two properties with one name the last counts, as in the clients.
fn property<'a>(object: &'a Object, name: &str) -> Option<(usize, &'a ObjectProp<'a>)> {
    object.properties.iter().enumerate().rfind(|(_, found)| found.name.as_str() == name)
}

fn pretty(value: &Value, text: &str) -> String {
    let step = indent_step(text);
    let indented = |line: &str| {
        let content = line.trim_start();
        step.repeat((line.len() - content.len()) / 2) + content
    };
    format!("{value:#}").lines().map(indented).collect::<Vec<_>>().join("\n")
}

/// Each entry with its event, its group's place in the event and its own place in the group.
pub fn handlers(value: &Value) -> impl Iterator<Item = (&str, usize, usize, &Value)> {
    fn elements(array: &Value) -> impl Iterator<Item = (usize, &Value)> {
        array.as_array().into_iter().flatten().enumerate()
    }
    value["hooks"].as_object().into_iter().flatten().flat_map(|(event, groups)| {
        elements(groups).flat_map(move |(group, content)| {
            elements(&content["hooks"]).map(move |(at, entry)| (event.as_str(), group, at, entry))
        })
    })
}

/// The lists around an entry, innermost first, each with the place of the item that holds it.
fn lists_around(root: &Object, event: &str, group: usize, at: usize) -> Option<[(List, usize); 4]> {
    let (hooks_at, hooks) = property(root, "hooks")?;
    let events = hooks.value.as_object()?;
    let (event_at, groups) = property(events, event)?;
    let groups = groups.value.as_array()?;
    let entries =
        property(groups.elements.get(group)?.as_object()?, "hooks")?.1.value.as_array()?;
    Some([
        (list(entries, &entries.elements), at),
        (list(groups, &groups.elements), group),
        (list(events, &events.properties), event_at),
        (list(root, &root.properties), hooks_at),
    ])
}

impl Format for Json {
    fn value(&self, text: &str) -> Result<Value> {
        Ok(parse(text)?.map_or_else(|| json!({}), Value::from))
    }

    fn entries(&self, value: &Value) -> Result<Vec<Entry>> {
        ensure!(value.is_object(), "it is not a JSON object");
        ensure!(value.get("hooks").is_none_or(Value::is_object), "`hooks` is not an object");
        let entry = |(event, group, _, entry): (&str, usize, usize, &Value)| Entry {
            event: event.into(),
            matcher: match &value["hooks"][event][group]["matcher"] {
                Value::Null => String::new(),
                Value::String(matcher) => matcher.clone(),
                other => other.to_string(),
            },
            ..Entry::deserialize(entry).unwrap_or_default()
        };
        Ok(handlers(value).map(entry).collect())
    }

    fn add(&self, text: &mut String, entry: &Entry) -> Result<()> {
        let event = entry.event.as_str();
        let group = match entry.matcher.as_str() {
            "" => json!({"hooks": [entry]}),
            matcher => json!({"matcher": matcher, "hooks": [entry]}),
        };
        let Some(ast::Value::Object(root)) = parse(text)? else {
            let whole = pretty(&json!({"hooks": {event: [group]}}), text) + "\n";
            text.insert_str(0, &whole.replace('\n', newline(text)));
            return Ok(());
        };
        let named = |name: &str, value| format!("\"{name}\": {}", pretty(&value, text));
        let events = property(&root, "hooks").and_then(|(_, hooks)| hooks.value.as_object());
        let (list, item) = match events.map(|events| (events, property(events, event))) {
            None => (list(&root, &root.properties), named("hooks", json!({event: [group]}))),
            Some((events, None)) => {
                (list(events, &events.properties), named(event, json!([group])))
            }
            Some((_, Some((_, groups)))) => {
                let groups = groups.value.as_array();
                let groups = groups.with_context(|| format!("`hooks.{event}` is not an array"))?;
                (list(groups, &groups.elements), pretty(&group, text))
            }
        };
        list.append(text, &item);
        Ok(())
    }

    fn remove(&self, text: &mut String, index: usize) -> Result<()> {
        let (value, root) = (self.value(text)?, parse(text)?);
        let find = || {
            let (event, group, at, _) = handlers(&value).nth(index)?;
            lists_around(root.as_ref()?.as_object()?, event, group, at)
        };
        let lists = find().context("an entry is not where it should be")?;
        match lists.iter().find(|(list, _)| !list.goes_with_its_item(text)) {
            Some((list, at)) => list.remove(text, *at),
            None => {
                let [.., (root, _)] = lists;
                let ending =
                    Some(newline(text)).filter(|end| text[root.span.end..].starts_with(end));
                text.drain(root.span.start..root.span.end + ending.map_or(0, str::len));
            }
        }
        Ok(())
    }
}
