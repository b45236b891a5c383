//! A project's guests and their settings.

use super::{Scratch, fixture};
use serde_json::Value;
use std::{fs, path::PathBuf};

pub const POLICIES: &str = ".claude/hooks/policies";

/// The bytes of one of `tests/guests`.
pub fn guest(name: &str) -> Vec<u8> {
    fs::read(fixture(&format!("guests/{name}.wasm"))).unwrap()
}

impl Scratch {
    /// Drops the test guest `source` in as `<name>.wasm`.
    pub fn drop_in(&self, source: &str, name: &str) {
        self.write(format!("{POLICIES}/{name}.wasm"), guest(source));
    }

    pub fn configure(&self, toml: &str) {
        self.write(".claude/hooks/svs.toml", toml);
    }

    /// Its row of `policy list`, or null.
    pub fn listed(&self, name: &str) -> Value {
        let report = self.svs(&["policy", "list", "--json"]).success().json();
        let rows = report["guests"].as_array().unwrap();
        rows.iter().find(|row| row["name"] == name).cloned().unwrap_or_default()
    }

    /// The compiled guests in the cache.
    pub fn compiled(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.cache.join("svs-host")).unwrap();
        let paths = files.map(|file| file.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|end| end == "cwasm")).collect()
    }
}
