//! A case's settings, laid over the project's `svs.toml`.

use super::{parse::Mistake, words::Line};
use crate::{config::Config, runtime::Catalog};
use anyhow::Result;
use toml::{Table, Value};

/// `source` is what follows `settings` on `line`.
pub fn parse(source: &str, line: &Line, catalog: &Catalog) -> Result<Table> {
    let Some(mistake) = Config::parse(source, catalog).mistakes.into_iter().next() else {
        return table(source);
    };
    let located = mistake.strip_prefix("svs.toml line ").and_then(|rest| rest.split_once(": "));
    let (within, message) = located.unwrap_or(("", &mistake));
    let continued =
        within.parse::<usize>().ok().and_then(|n| line.continued.get(n.checked_sub(2)?));
    let line = continued.map_or(line.number, |(number, _)| *number);
    Err(Mistake { line, message: message.to_owned() }.into())
}

/// With its keys in lower case, as `svs.toml` is read.
pub fn table(source: &str) -> Result<Table> {
    let mut lowered = Table::new();
    add(&mut lowered, &source.parse()?);
    Ok(lowered)
}

/// Key by key, the later value winning.
pub fn add(settings: &mut Table, more: &Table) {
    for (key, value) in more {
        let known = settings.entry(key.to_lowercase()).or_insert_with(|| Table::new().into());
        match (known, value) {
            (Value::Table(known), Value::Table(more)) => add(known, more),
            (known, value) => *known = value.clone(),
        }
    }
}

/// A policy's table is replaced whole, so that a case can ask for the policy's defaults.
pub fn config(of_project: &Table, of_case: &Table, catalog: &Catalog) -> Config {
    let mut all = of_project.clone();
    let policies = all.get_mut("policy").and_then(Value::as_table_mut);
    if let Some((policies, replaced)) = policies.zip(of_case.get("policy")) {
        policies.retain(|name, _| replaced.get(name).is_none());
    }
    add(&mut all, of_case);
    Config::parse(&all.to_string(), catalog)
}
