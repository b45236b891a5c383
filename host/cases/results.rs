//! What a run of cases found. This is also the shape of `--json`.

use crate::{
    config::Config,
    environment::Environment,
    runtime::{Catalog, Guest, Usage},
};
use serde::Serialize;
use std::time::Duration;

#[derive(Serialize)]
pub struct Results {
    /// Some case ran, none failed, and there was no error.
    pub ok: bool,
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub seconds: f64,
    pub suites: Vec<SuiteResult>,
}

#[derive(Serialize)]
pub struct SuiteResult {
    /// None for guests that have no cases.
    pub file: Option<String>,
    /// The files that loaded, which run beside the built-ins.
    pub guests: Vec<LoadedGuest>,
    /// Guests that do not load, and mistakes in the case file or in `svs.toml`.
    pub errors: Vec<String>,
    pub cases: Vec<CaseResult>,
}

#[derive(Serialize)]
pub struct LoadedGuest {
    pub file: String,
    pub world: &'static str,
    /// What [`GuestUsage`] calls it.
    pub guest: String,
    /// A bridge that cases run, but that the hook would not.
    pub untrusted: bool,
    /// A policy that `svs.toml` switches off, though a case's own settings may run it.
    pub disabled: bool,
}

#[derive(Serialize)]
pub struct CaseResult {
    pub name: String,
    pub line: usize,
    pub passed: bool,
    pub failure: Option<Failure>,
    pub guests: Vec<GuestUsage>,
    pub seconds: f64,
}

#[derive(Serialize)]
pub struct Failure {
    pub line: usize,
    /// The step that did not go as expected.
    pub step: String,
    pub expected: String,
    pub actual: String,
}

/// The most that any one call of a guest used, and all that it logged.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GuestUsage {
    pub guest: String,
    pub fuel: u64,
    pub fuel_limit: u64,
    pub memory: usize,
    pub memory_limit: usize,
    pub log: String,
}

impl Results {
    pub fn new(suites: Vec<SuiteResult>, time: Duration) -> Self {
        let cases = || suites.iter().flat_map(|suite| &suite.cases);
        let passed = cases().filter(|case| case.passed).count();
        let failed = cases().count() - passed;
        let errors = suites.iter().map(|suite| suite.errors.len()).sum();
        let ok = passed > 0 && failed + errors == 0;
        Self { ok, passed, failed, errors, seconds: time.as_secs_f64(), suites }
    }

    /// Nothing is wrong, except that nothing was tested.
    pub fn lacks_cases(&self) -> bool {
        self.passed + self.failed + self.errors == 0
    }
}

impl LoadedGuest {
    pub fn new(guest: &Guest, file: String, config: &Config, environment: &Environment) -> Self {
        let untrusted = Catalog::lacks_trust(guest, environment);
        let disabled = config.policy(&guest.name).disabled;
        Self { file, world: guest.world.name(), guest: guest.to_string(), untrusted, disabled }
    }
}

impl Failure {
    pub fn lines(&self, file: &str) -> String {
        let actual = self.actual.trim_end().replace('\n', "\n            ");
        format!(
            "{file}:{}: {}\n  expected: {}\n    actual: {actual}\n",
            self.line, self.step, self.expected
        )
    }
}

impl GuestUsage {
    pub fn note(all: &mut Vec<Self>, guest: &str, usage: &Usage) {
        let Usage { fuel, fuel_limit, memory, memory_limit, log } = usage.clone();
        let Some(known) = all.iter_mut().find(|known| known.guest == guest) else {
            return all.push(Self {
                guest: guest.to_owned(),
                fuel,
                fuel_limit,
                memory,
                memory_limit,
                log,
            });
        };
        (known.fuel, known.fuel_limit) = (known.fuel, known.fuel_limit).max((fuel, fuel_limit));
        (known.memory, known.memory_limit) =
            (known.memory, known.memory_limit).max((memory, memory_limit));
        known.log += &log;
    }

    /// One line for all of these runs of one guest. None if there are none.
    pub fn peak<'a>(runs: impl Iterator<Item = &'a Self> + Clone) -> Option<String> {
        let (fuel, fuel_limit) = runs.clone().map(|run| (run.fuel, run.fuel_limit)).max()?;
        let (memory, memory_limit) = runs.map(|run| (run.memory, run.memory_limit)).max()?;
        let (millions, mebibytes) = (|fuel| fuel as f64 / 1e6, |bytes| bytes as f64 / 1_048_576.0);
        Some(format!(
            "fuel {:.3}M of {:.0}M, memory {:.1} MiB of {:.0} MiB",
            millions(fuel),
            millions(fuel_limit),
            mebibytes(memory),
            mebibytes(memory_limit)
        ))
    }
}

impl CaseResult {
    /// What each guest used and logged.
    pub fn details(&self) -> String {
        let describe = |usage: &GuestUsage| {
            let peak = GuestUsage::peak([usage].into_iter()).unwrap_or_default();
            let log: String = usage.log.lines().map(|line| format!("    log: {line}\n")).collect();
            format!("  {}: {peak}\n{log}", usage.guest)
        };
        self.guests.iter().map(describe).collect()
    }
}
