//! The files of released versions, which users keep through an upgrade.

use crate::support::{Client::Claude, Scratch, Session, files_below, fixture};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::{fs, path::Path};

const FORMER_ROOT: &str = "/home/dev/shop";
const LAST_WRITTEN: &str = "2027-01-04T12:07:11.199Z";
const HOLDER: &str = "7d1e42aa-5b0c-4f6e-9a31-0c2f8e6b1d55";
const WAITER: &str = "c90b77f3-2e14-4d08-8b6a-55aa01f2e9c4";
const ENDED: &str = "3fa85f64-5717-4562-b3fc-2c963f66afa6";
const BUS: &str = ".claude/state/orchestkit/my app";

fn restore(scratch: &Scratch, folder: &str, to: &Path) {
    let from = fixture("v1").join(folder);
    for file in files_below(&from) {
        let mut bytes = fs::read(&file).unwrap();
        if folder != "hooks" {
            let text = String::from_utf8(bytes).unwrap();
            bytes = text.replace(FORMER_ROOT, scratch.root.to_str().unwrap()).into();
        }
        scratch.write(to.join(file.strip_prefix(&from).unwrap()), bytes);
    }
}

fn with_hooks() -> Scratch {
    let scratch = Scratch::new();
    restore(&scratch, "hooks", Path::new(".claude/hooks"));
    scratch
}

/// As if the sessions had acted a moment ago.
fn with_state(scratch: Scratch) -> Scratch {
    // Compiling may take long, and the sessions must not go idle meanwhile.
    scratch.svs(&["explain", "ls"]).success();
    restore(&scratch, "state", &scratch.state(""));
    restore(&scratch, "bus", &scratch.home.join(BUS));
    scratch.sh("mv .claude/state/{,.}gitignore && chmod -R go= .claude/state ~/.claude");
    // A commit that came after the edits would have ended their holdings.
    scratch.sh("GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --amend --no-edit");
    scratch.sh("echo b | tee -a api.py ui.py notes.md");
    let age = jiff::Timestamp::now().duration_since(LAST_WRITTEN.parse().unwrap()).as_secs();
    for folder in [scratch.state(""), scratch.home.join(BUS)] {
        scratch.shift_times(&folder, -age);
    }
    scratch
}

fn session<'a>(scratch: &'a Scratch, id: &str) -> Session<'a> {
    Session { id: id.to_owned(), ..scratch.session(Claude, &id[..8]) }
}

#[track_caller]
fn assert_no_fault(scratch: &Scratch) {
    let log = scratch.lines("log.jsonl");
    assert!(log.iter().all(|line| line["kind"] == "refusal"), "{log:#?}");
}

#[test]
fn the_policies_were_never_rebuilt() {
    for (name, sha256) in [
        ("collision", "ae0f0cbe060792f5e179342fb8465c3faad7395228c6e411679ae1d35570d7cc"),
        ("protected-paths", "35db671b7d845c9aa0a1cb69bea065a8fe49954b93ed2561f0cd0281a926061e"),
    ] {
        let wasm = fs::read(fixture(&format!("v1/hooks/policies/{name}.wasm"))).unwrap();
        let hash: String = Sha256::digest(wasm).iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hash, sha256);
    }
}

#[test]
fn the_policies_load_and_the_settings_count() {
    let scratch = with_state(with_hooks());
    assert_eq!(scratch.svs(&["policy", "list", "--json"]).json()["problems"], json!([]));
    for name in ["collision", "protected-paths"] {
        let row = scratch.listed(name);
        assert_eq!([&row["origin"], &row["state"]], [&format!("{name}.wasm"), "on"]);
    }
    let waiter = session(&scratch, WAITER);
    assert!(waiter.ask_edit("migrations/001.sql").denied().contains("protected"));
    waiter.ask_edit(".env").assert_passes();
    // Past the default thresholds, and within the file's.
    scratch.pass_time(400);
    assert!(waiter.ask_edit("api.py").denied().contains(&HOLDER[..8]));
    // Had collision.wasm failed, the built-in would have given the same answer.
    assert_no_fault(&scratch);
}

#[test]
fn the_cases_pass() {
    let report = with_hooks().svs(&["test-policy", "--json"]).json();
    assert!(report["ok"] == true && report["passed"] == 8, "{report:#}");
}

#[test]
fn holdings_and_claims_block_and_what_was_given_up_does_not() {
    let scratch = with_state(Scratch::new());
    let newcomer = scratch.session(Claude, "new");
    for held in ["api.py", "db.py"] {
        assert!(newcomer.ask_edit(held).denied().contains(&HOLDER[..8]), "{held}");
    }
    for free in ["ui.py", "notes.md"] {
        newcomer.ask_edit(free).assert_passes();
    }
    assert_no_fault(&scratch);
}

#[test]
fn queued_texts_arrive_and_a_wait_is_answered() {
    let scratch = with_state(Scratch::new());
    let (holder, waiter) = (session(&scratch, HOLDER), session(&scratch, WAITER));
    let told = waiter.prompt("go on").for_model();
    assert!(told.contains("\"Retry failed uploads\": api.py is nearly done"), "{told}");
    assert!(holder.prompt("go on").for_model().contains("is waiting for \"api.py\""));
    holder.svs(&["peers", "release", "api.py"]).success();
    let told = waiter.prompt("go on").for_model();
    assert!(told.contains("\"api.py\"") && !told.contains("nearly done"), "{told}");
    assert_no_fault(&scratch);
}

#[test]
fn an_archived_session_resumes_with_its_record() {
    let scratch = with_state(Scratch::new());
    let ended = session(&scratch, ENDED);
    ended.send("SessionStart", json!({"source": "resume"}));
    let record = ended.record();
    assert_eq!(record["title"], "Tidy the tests");
    assert_eq!(record["filesTouched"], json!(["notes.md"]));
    assert_no_fault(&scratch);
}

#[test]
fn the_bus_is_read_and_its_working_files_are_carried_on() {
    let scratch = with_state(Scratch::new());
    let last_commit = || {
        let report = scratch.svs(&["peers", "list", "--all", "--json"]).success().json();
        report["bus"][0]["last_commit"]["msg"].clone()
    };
    assert_eq!(last_commit(), "Add the uploader");

    // A working file that was not understood would be started afresh.
    let working = |kind| scratch.read(scratch.state(&format!("bus/{HOLDER}.{kind}.json")));
    session(&scratch, HOLDER).shell("git commit --allow-empty -m 'Log each retry'");
    assert_eq!(last_commit(), "Log each retry");
    assert!(working("open").contains("Retry on timeout"), "{}", working("open"));
    let made: Value = serde_json::from_str(&working("made")).unwrap();
    assert_eq!(made["commits"].as_array().unwrap().len(), 2);
    assert_no_fault(&scratch);
}
