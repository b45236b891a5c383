//! `svs-host test-policy`

use super::output::{self, BAD, DOUBTFUL, GOOD, STRONG};
use crate::{
    cases::{
        self, junit,
        results::{GuestUsage, LoadedGuest, Results, SuiteResult},
    },
    environment::Environment,
    text::{one_line, plain},
};
use anyhow::Result;
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    process::ExitCode,
};

const STARTER: &str = "\
case: an ordinary edit passes
  alice edits src/api.py
  expect pass

case: a peer's fresh work is not overwritten
  alice edits src/api.py
  bob runs echo > src/api.py
  expect deny \"api.py\"";

#[derive(clap::Args)]
pub struct Arguments {
    /// .wasm files, .cases files, or folders to search for both [default: the project's policies]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Print the results as JUnit XML
    #[arg(long, conflicts_with = "json")]
    junit: bool,
}

pub fn run(arguments: &Arguments, environment: &Environment) -> Result<ExitCode> {
    let results = cases::test(&arguments.paths, environment)?;
    if arguments.junit {
        output::print(&junit::xml(&results)?)?;
    } else {
        output::report(&results, arguments.json, describe)?;
    }
    Ok(if results.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(results: &Results) -> String {
    // Several case files may share their guests, and each guest needs only one of them to run it.
    let mut accounted_for = HashSet::new();
    for suite in &results.suites {
        let run = suite.guests.iter().filter(|guest| peak(suite, guest).is_some());
        accounted_for.extend(run.map(|guest| guest.file.as_str()));
    }
    let mut parts: Vec<_> =
        results.suites.iter().map(|suite| describe_suite(suite, &mut accounted_for)).collect();
    let failures: Vec<_> = results.suites.iter().flat_map(describe_failures).collect();
    if !failures.is_empty() {
        parts.push(format!("failures:\n\n{}", failures.join("\n")));
    }
    if results.lacks_cases() {
        parts.push(advice(results));
    }
    let Results { passed, failed, errors, seconds, .. } = results;
    let errors =
        if *errors > 0 { format!("; {}", counted(*errors, "error")) } else { String::new() };
    parts.push(format!(
        "test result: {}. {passed} passed; {failed} failed{errors}; finished in {seconds:.2}s",
        outcome(results.ok)
    ));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn peak(suite: &SuiteResult, guest: &LoadedGuest) -> Option<String> {
    let runs = suite.cases.iter().flat_map(|case| &case.guests);
    GuestUsage::peak(runs.filter(|run| run.guest == guest.guest))
}

fn describe_suite<'a>(suite: &'a SuiteResult, accounted_for: &mut HashSet<&'a str>) -> String {
    let mut lines = Vec::new();
    if let Some(file) = suite.file.as_ref().filter(|_| !suite.cases.is_empty()) {
        let alone = if suite.guests.is_empty() { ", against the built-ins alone" } else { "" };
        let cases = counted(suite.cases.len(), "case");
        lines.push(format!("running {cases} in {STRONG}{}{STRONG:#}{alone}", one_line(file)));
    }
    lines.extend(
        suite.cases.iter().map(|case| format!("test {} ... {}", case.name, outcome(case.passed))),
    );
    for guest in &suite.guests {
        let used = match peak(suite, guest) {
            Some(peak) => peak,
            None if !accounted_for.insert(&guest.file) => continue,
            None => format!("loads, but {DOUBTFUL}no case ran it{DOUBTFUL:#}"),
        };
        let caveat = match guest {
            LoadedGuest { untrusted: true, .. } => "; the hook runs it only after `policy trust`",
            LoadedGuest { disabled: true, .. } => "; svs.toml switches it off in the hook",
            _ => "",
        };
        lines.push(format!("{} {}: {used}{caveat}", guest.world, one_line(&guest.file)));
    }
    lines
        .extend(suite.errors.iter().map(|error| format!("{BAD}error{BAD:#}: {}", one_line(error))));
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn describe_failures(suite: &SuiteResult) -> impl Iterator<Item = String> {
    suite.cases.iter().filter_map(|case| {
        let lines = case.failure.as_ref()?.lines(suite.file.as_ref()?);
        Some(plain(&format!("---- {} ----\n{lines}{}", case.name, case.details())))
    })
}

fn advice(results: &Results) -> String {
    let (lack, file) = match results.suites.iter().flat_map(|suite| &suite.guests).next() {
        Some(guest) => ("", Path::new(&guest.file).with_extension("cases")),
        None => {
            (", and only the built-ins loaded", ".claude/hooks/policies/collision.cases".into())
        }
    };
    let file = one_line(&file.to_string_lossy());
    format!("{BAD}error{BAD:#}: no case ran{lack}. To start, save this as {file}:\n\n{STARTER}\n")
}

fn outcome(is_ok: bool) -> String {
    if is_ok { format!("{GOOD}ok{GOOD:#}") } else { format!("{BAD}FAILED{BAD:#}") }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
