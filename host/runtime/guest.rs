//! One guest: built in, or a team's file.

use super::wit::Declaration;
use crate::{files, text};
use anyhow::{Result, ensure};
use std::{borrow::Cow, fmt, path::PathBuf};

/// Neither fuel nor memory limits cover compilation, so the input is bounded instead.
pub const LARGEST_FILE: u64 = 32 << 20;

macro_rules! built_ins {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../guests/built/", $name, ".wasm")))),*]
    };
}

/// Bridges are tried in this order.
static BUILT_INS: [(&str, &[u8]); 5] =
    built_ins!("bridge-claude", "bridge-kimi", "bridge-grok", "matcher", "collision");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum World {
    Bridge,
    Matcher,
    Policy,
}

impl World {
    /// A guest's name decides its world.
    pub fn of(name: &str) -> Self {
        match name {
            "matcher" => Self::Matcher,
            _ if name.starts_with("bridge-") => Self::Bridge,
            _ => Self::Policy,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bridge => "bridge",
            Self::Matcher => "matcher",
            Self::Policy => "policy",
        }
    }
}

#[derive(Clone)]
pub struct Guest {
    pub name: String,
    pub world: World,
    /// None for a built-in.
    pub file: Option<PathBuf>,
    /// Names its content: a file's SHA-256.
    pub key: String,
    /// A policy's, if it loads.
    pub declaration: Option<Declaration>,
    /// Why it is known not to run.
    pub failure: Option<String>,
}

impl Guest {
    pub fn built_ins() -> impl Iterator<Item = Self> {
        BUILT_INS.iter().map(|(name, _)| Self::new(name, None))
    }

    pub fn new(name: &str, file: Option<PathBuf>) -> Self {
        let key = file.is_none().then(|| format!("{name}-{}", env!("BUILT_INS_KEY")));
        let (name, world) = (name.to_owned(), World::of(name));
        Self { name, world, file, key: key.unwrap_or_default(), declaration: None, failure: None }
    }

    /// None for a built-in, and for a file that could not be read.
    pub fn sha256(&self) -> Option<&str> {
        (self.file.is_some() && !self.key.is_empty()).then_some(&self.key)
    }

    pub fn read(&self) -> Result<Cow<'static, [u8]>> {
        let built_in = BUILT_INS.iter().find(|(name, _)| *name == self.name);
        Ok(match &self.file {
            Some(file) => files::read_bounded(file, LARGEST_FILE)?.into(),
            None => built_in.map_or(&[][..], |(_, bytes)| bytes).into(),
        })
    }

    /// The bytes that `key` names, and no others: a bridge is trusted by its key.
    pub fn read_unchanged(&self) -> Result<Cow<'static, [u8]>> {
        let bytes = self.read()?;
        ensure!(
            self.file.is_none() || text::sha256(&bytes) == self.key,
            "it changed while it was being read"
        );
        Ok(bytes)
    }
}

impl fmt::Display for Guest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.file.as_ref().and_then(|file| file.file_name()) {
            Some(file) => formatter.write_str(&text::one_line(&file.to_string_lossy())),
            None => write!(formatter, "built-in {}", self.name),
        }
    }
}
