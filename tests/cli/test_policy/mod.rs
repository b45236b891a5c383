//! `svs-host test-policy`

mod format;
mod reports;
mod selection;
mod stories;

use crate::support::{Answer, Scratch, guest};
use serde_json::Value;

const DENIED: &str = "case: denied\nalice edits api.py\nexpect deny \"every edit\"\n";

/// A project outside git, with a test guest and its cases in the folder `rules`.
fn beside(name: &str, cases: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::plain();
    scratch.write(format!("rules/{name}.wasm"), guest(name));
    scratch.write(format!("rules/{name}.cases"), cases);
    scratch
}

fn run(scratch: &Scratch, arguments: &[&str]) -> Answer {
    scratch.svs(&[&["test-policy"], arguments].concat())
}

/// The report on `rules`, whose `ok` must agree with the exit status.
#[track_caller]
fn report(scratch: &Scratch) -> Value {
    let answer = run(scratch, &["--json", "rules"]);
    let report = answer.json();
    assert_eq!(answer.status, i32::from(report["ok"] != true), "{answer:#?}");
    report
}

#[track_caller]
fn assert_ends(answer: &Answer, status: i32, parts: &[&str]) {
    let has_all = parts.iter().all(|part| answer.stdout.contains(part));
    assert!(answer.status == status && has_all, "{}{}", answer.stdout, answer.stderr);
}
