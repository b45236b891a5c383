//! `.claude/hooks/svs.toml`: thresholds, and each policy's switches and settings.

use crate::{
    files,
    runtime::{
        Catalog, World,
        wit::{SettingKind, context::Setting},
    },
    text,
};
use anyhow::Context;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    time::Duration,
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

const LARGEST_FILE: u64 = 1 << 20;
const LONGEST_THRESHOLD: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds {
    /// A session is active for this long after it last did something...
    pub active: Duration,
    /// ...is archived after this long...
    pub archive: Duration,
    /// ...and is deleted after this long, as are rotated logs and saved copies.
    pub delete: Duration,
    /// A holding is fresh for this long after the write.
    pub fresh: Duration,
}

impl Default for Thresholds {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            active: seconds(180),
            archive: seconds(1800),
            delete: seconds(86_400),
            fresh: seconds(300),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolicyConfig {
    pub disabled: bool,
    pub passes_on_error: bool,
    pub settings: BTreeMap<String, Setting>,
    /// The first mistake in its table.
    pub mistake: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub thresholds: Thresholds,
    policies: BTreeMap<String, PolicyConfig>,
    /// Every mistake, each with its line. What was right still counts.
    pub mistakes: Vec<String>,
    /// Nothing could be read, so no policy has its settings.
    unreadable: bool,
}

impl Config {
    pub fn read(path: Option<&Path>, catalog: &Catalog) -> Self {
        let read = |path| {
            let text = String::from_utf8(files::read_bounded(path, LARGEST_FILE)?);
            text.ok().context("it is not UTF-8; save it in that encoding")
        };
        match path.map(read) {
            None => Self::default(),
            Some(Ok(source)) => Self::parse(&source, catalog),
            Some(Err(error)) => Self::unreadable(format!("svs.toml cannot be read: {error:#}")),
        }
    }

    /// `catalog` tells which policies there are, and which settings each takes.
    pub fn parse(source: &str, catalog: &Catalog) -> Self {
        let mut reader = Reader { source, catalog, config: Self::default(), seen: BTreeSet::new() };
        match DeTable::parse(source) {
            Ok(table) => reader.read_top(table.get_ref()),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                return Self::unreadable(reader.located(offset, error.message()));
            }
        }
        reader.config
    }

    fn unreadable(mistake: String) -> Self {
        Self { mistakes: vec![mistake], unreadable: true, ..Self::default() }
    }

    pub fn policy(&self, name: &str) -> PolicyConfig {
        let mistake = self.mistakes.first().filter(|_| self.unreadable).cloned();
        self.policies
            .get(name)
            .cloned()
            .unwrap_or(PolicyConfig { mistake, ..PolicyConfig::default() })
    }
}

struct Reader<'a> {
    source: &'a str,
    catalog: &'a Catalog,
    config: Config,
    /// Each key that has a value, after the name of its table.
    seen: BTreeSet<(String, String)>,
}

type Value<'a> = Spanned<DeValue<'a>>;

impl Reader<'_> {
    fn located(&self, offset: usize, message: &str) -> String {
        let line = 1 + self.source.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        format!("svs.toml line {line}: {}", text::one_line(message))
    }

    fn mistake(&mut self, offset: usize, message: &str) {
        self.config.mistakes.push(self.located(offset, message));
    }

    /// Calls `read` with each key in lower case, and notes what it objects to. Tables whose names
    /// differ only in letter case are parts of one.
    fn each(
        &mut self,
        table_name: &str,
        table: &DeTable,
        mut read: impl FnMut(&mut Self, &str, &Value) -> Result<(), String>,
    ) {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in entries {
            let name = key.get_ref().to_lowercase();
            let is_table = value.get_ref().as_table().is_some();
            let result = if is_table || self.seen.insert((table_name.to_owned(), name.clone())) {
                read(self, &name, value)
            } else {
                Err("is given twice; letter case does not count".to_owned())
            };
            if let Err(problem) = result {
                self.mistake(key.span().start, &format!("`{}` {problem}", key.get_ref()));
            }
        }
    }

    fn read_top(&mut self, top: &DeTable) {
        self.each("", top, |reader, key, value| {
            match key {
                "thresholds" => reader.each(key, table(value)?, Self::read_threshold),
                "policy" => reader.each(key, table(value)?, Self::read_policy),
                _ => {
                    return Err(
                        "is unknown; the tables are [thresholds] and [policy.NAME]".to_owned()
                    );
                }
            }
            Ok(())
        });
    }

    fn read_threshold(&mut self, key: &str, value: &Value) -> Result<(), String> {
        let thresholds = &mut self.config.thresholds;
        let threshold = match key {
            "active_seconds" => &mut thresholds.active,
            "archive_seconds" => &mut thresholds.archive,
            "delete_seconds" => &mut thresholds.delete,
            "fresh_seconds" => &mut thresholds.fresh,
            _ => return Err("is unknown; the thresholds are active_seconds, archive_seconds, delete_seconds and fresh_seconds".to_owned()),
        };
        let duration = number(value).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        *threshold = duration
            .filter(|duration| !duration.is_zero() && *duration <= LONGEST_THRESHOLD)
            .ok_or("must be a number of seconds, above 0 and at most a year")?;
        Ok(())
    }

    fn read_policy(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let policies = || self.catalog.of_world(World::Policy);
        let slot = policies().find(|slot| slot.first.name == name).ok_or_else(|| {
            let names: Vec<_> = policies().map(|slot| slot.first.name.as_str()).collect();
            format!("is no policy here; there are: {}", names.join(", "))
        })?;
        let declarations = || slot.guests().filter_map(|guest| guest.declaration.as_ref());
        let declared: Vec<_> =
            declarations().flat_map(|declaration| &declaration.settings).collect();
        let (mut policy, earlier) = (self.config.policy(name), self.config.mistakes.len());
        let entries = table(value).inspect_err(|problem| {
            let mistake = Some(self.located(value.span().start, &format!("`{name}` {problem}")));
            self.config
                .policies
                .insert(name.to_owned(), PolicyConfig { mistake, ..policy.clone() });
        })?;
        self.each(&format!("policy.{name}"), entries, |_, key, value| {
            let choice = value.get_ref().as_str().map(str::to_lowercase);
            match (key, declared.iter().find(|(known, _)| known.to_lowercase() == key)) {
                ("enabled", _) => {
                    policy.disabled = !value.get_ref().as_bool().ok_or("must be true or false")?
                }
                ("on_error", _) => match choice.as_deref() {
                    Some(choice @ ("ask" | "pass")) => policy.passes_on_error = choice == "pass",
                    _ => return Err("must be \"ask\" or \"pass\"".to_owned()),
                },
                (_, Some((key, kind))) => {
                    let setting =
                        setting(value, *kind).ok_or(format!("must be {}", kind.description()))?;
                    policy.settings.insert(key.clone(), setting);
                }
                // A policy that does not load cannot say which settings it takes.
                (_, None) if declarations().next().is_none() => {}
                (_, None) => {
                    let keys: String = declared.iter().map(|(key, _)| format!(", {key}")).collect();
                    return Err(format!("is unknown; {name} takes enabled, on_error{keys}"));
                }
            }
            Ok(())
        });
        policy.mistake = policy.mistake.or(self.config.mistakes.get(earlier).cloned());
        self.config.policies.insert(name.to_owned(), policy);
        Ok(())
    }
}

fn table<'a, 'i>(value: &'a Value<'i>) -> Result<&'a DeTable<'i>, &'static str> {
    value.get_ref().as_table().ok_or("must be a table, written in single brackets")
}

fn number(value: &Value) -> Option<f64> {
    match value.get_ref() {
        DeValue::Integer(integer) => {
            i64::from_str_radix(integer.as_str(), integer.radix()).ok().map(|n| n as f64)
        }
        DeValue::Float(float) => float.as_str().parse().ok(),
        _ => None,
    }
}

fn setting(value: &Value, kind: SettingKind) -> Option<Setting> {
    let text = |value: &Value| value.get_ref().as_str().map(str::to_owned);
    Some(match (kind, value.get_ref()) {
        (SettingKind::Flag, flag) => Setting::Flag(flag.as_bool()?),
        (SettingKind::Number, _) => Setting::Number(number(value)?),
        (SettingKind::Text, _) => Setting::Text(text(value)?),
        (SettingKind::Texts, DeValue::Array(items)) => {
            Setting::Texts(items.iter().map(text).collect::<Option<_>>()?)
        }
        (SettingKind::Texts, _) => Setting::Texts(vec![text(value)?]),
    })
}
