//! All that a run takes from its process and its user, so that cases and the demo can supply their own.

use crate::{clock::Time, files::Dir};
use anyhow::{Context, Result};
use etcetera::{BaseStrategy, base_strategy::Xdg};
use std::{collections::HashMap, env, path::PathBuf};

#[derive(Clone)]
pub struct Environment {
    /// None stands for the process's own.
    pub variables: Option<HashMap<String, String>>,
    pub cwd: PathBuf,
    pub now: Time,
    pub parent_pid: u32,
    pub home: PathBuf,
    /// Compiled guests and whatever else can be rebuilt.
    pub cache: PathBuf,
    /// What the user has decided: trusted bridges, and the projects that were set up.
    pub data: PathBuf,
}

impl Environment {
    pub fn of_this_process() -> Result<Self> {
        let base = Xdg::new().context("cannot tell the home directory; set HOME")?;
        Ok(Self {
            variables: None,
            cwd: env::current_dir().unwrap_or_default(),
            now: Time::now(),
            parent_pid: std::os::unix::process::parent_id(),
            home: base.home_dir().to_owned(),
            cache: base.cache_dir().join("svs-host"),
            data: base.data_dir().join("svs-host"),
        })
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<String> {
        match &self.variables {
            Some(variables) => variables.get(name).cloned(),
            None => env::var(name).ok(),
        }
        .filter(|value| !value.is_empty())
    }

    pub fn cache_dir(&self) -> Result<Dir> {
        Dir::private(&self.cache)
    }
}
