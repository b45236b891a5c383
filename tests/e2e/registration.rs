//! Each event runs the hook once, however `init` was run and wherever the client starts.

use crate::{
    for_each_client,
    harness::{Lab, wait_for},
    isolated,
    support::{BINARY, Client},
};
use serde_json::Value;
use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

for_each_client!(
    by_default,
    with_every_mode_at_once,
    with_spaces_quotes_and_accents_in_every_path,
    with_committed_entries_alone,
    not_in_a_project_that_was_not_set_up,
);

/// Puts a script in the program's place, which keeps each payload and the hook's debug output.
fn record_runs(lab: &Lab) -> PathBuf {
    let runs = tempfile::tempdir_in(&lab.temporary).unwrap().keep();
    let program = lab.bin.join("svs-host");
    let script = format!(
        "#!/bin/sh\nrun={}/$$\ncat >$run.json\nSVS_DEBUG=1 exec {} \"$@\" <$run.json 2>$run.log\n",
        runs.display(),
        shlex::try_quote(BINARY).unwrap(),
    );
    fs::remove_file(&program).unwrap();
    fs::write(&program, script).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    runs
}

/// The events that the hook has handled so far, and how many more runs stood aside.
fn recorded(lab: &Lab, client: Client, runs: &Path) -> (Vec<String>, usize) {
    let (mut events, mut spare) = (Vec::new(), 0);
    for log in fs::read_dir(runs).unwrap().map(|entry| entry.unwrap().path()) {
        let printed = lab.read(&log);
        if log.extension() != Some("log".as_ref()) || !printed.contains('\n') {
            continue;
        }
        let payload = lab.read(log.with_extension("json"));
        let payload: Value = serde_json::from_str(&payload).unwrap_or_default();
        match payload["hook_event_name"].as_str() {
            // Kimi's last Stop races its exit, and Grok sends one more as it shuts down.
            Some("Stop") if client == Client::Kimi || payload["reason"] == "shutdown" => {}
            Some(_) if printed.contains("standing aside") => spare += 1,
            event => events.extend(event.map(str::to_owned)),
        }
    }
    events.sort();
    (events, spare)
}

/// Runs a session of one write. Returns how many runs of the hook stood aside.
#[track_caller]
fn assert_handled(lab: &Lab, client: Client, directory: &Path, expected: &str) -> usize {
    let runs = record_runs(lab);
    let mut agent = lab.agent_in(client, directory, "Work.");
    agent.write("new.py", "new\n");
    // Grok does not wait for the first of these, nor Kimi for the second, even when it exits.
    for event in ["SessionStart", "TurnStarted"].iter().filter(|event| expected.contains(*event)) {
        wait_for(event, || recorded(lab, client, &runs).0.into_iter().find(|seen| seen == event));
    }
    agent.finish();
    let (events, spare) = recorded(lab, client, &runs);
    assert_eq!(events.join(" "), expected, "in {}", directory.display());
    spare
}

#[track_caller]
fn assert_once(lab: &Lab, client: Client, directory: &Path) -> usize {
    let expected = match client {
        Client::Claude => {
            "PostToolBatch PostToolUse PreToolUse SessionEnd SessionStart Stop UserPromptSubmit"
        }
        Client::Kimi => "PostToolUse PreToolUse SessionStart TurnStarted UserPromptSubmit",
        Client::Grok => "PostToolUse PreToolUse SessionEnd SessionStart Stop UserPromptSubmit",
    };
    assert_handled(lab, client, directory, expected)
}

/// The root, a subdirectory, and a worktree that is younger than the setup.
fn places(lab: &Lab) -> [PathBuf; 3] {
    lab.sh("git add -A && git commit -qm share --allow-empty && git worktree add -q ../linked");
    [lab.root.clone(), lab.root.join("src"), lab.home.join("linked")]
}

fn by_default(client: Client) {
    let lab = Lab::new();
    for place in places(&lab) {
        assert_eq!(assert_once(&lab, client, &place), 0);
    }
    assert_eq!(lab.lines("file-touches.jsonl").len(), 3);
}

fn with_every_mode_at_once(client: Client) {
    let lab = Lab::new();
    lab.init(&["--shared"]);
    lab.init(&["--user"]);
    for place in places(&lab) {
        assert_once(&lab, client, &place);
    }
}

/// The home has them in all tests.
fn with_spaces_quotes_and_accents_in_every_path(client: Client) {
    let mut lab = Lab::installed_in("my \"$bïn\"");
    lab.move_project("the \"café\" l'app");
    lab.init(&[]);
    assert_eq!(assert_once(&lab, client, &lab.root), 0);
    let (mut holder, mut other) = (lab.agent(client), lab.agent(client));
    holder.write("api.py", "held\n");
    other.write("api.py", "replaced\n");
    assert_eq!(lab.read("api.py"), "held\n");
}

/// As for a teammate who has set up some other project.
fn with_committed_entries_alone(client: Client) {
    let lab = Lab::installed_in("../bin");
    lab.init(&["--shared"]);
    lab.sh("git add -A && git commit -qm share && git clone -q . ../clone");
    let clone = lab.home.join("clone");
    match client {
        Client::Kimi => _ = assert_handled(&lab, client, &clone, ""),
        _ => _ = assert_once(&lab, client, &clone),
    }
}

fn not_in_a_project_that_was_not_set_up(client: Client) {
    let lab = Lab::new();
    lab.sh("git init -q ../other");
    let spare = assert_handled(&lab, client, &lab.home.join("other"), "");
    assert_eq!(spare > 0, client != Client::Claude);
    assert_eq!(lab.sh("ls -A ../other"), ".git\nnew.py");
}

isolated!(grok_with_claudes_entries_alone, || {
    for bin in ["../bin", "my bin"] {
        let lab = Lab::installed_in(bin);
        lab.init(&["--client", "claude"]);
        assert_eq!(assert_once(&lab, Client::Grok, &lab.root), 0);
    }
});

isolated!(committed_entries_disturb_nobody_who_lacks_the_program, || {
    let lab = Lab::installed_in("../bin");
    lab.init(&["--shared"]);
    lab.init(&["--remove"]);
    fs::remove_file(lab.bin.join("svs-host")).unwrap();
    for client in [Client::Claude, Client::Grok] {
        let (mut agent, content) = (lab.agent(client), "more than a pipe holds\n".repeat(20_000));
        agent.write(client.name(), &content);
        agent.finish();
        assert!(lab.read(client.name()) == content);
    }
    let failures =
        "grep -rlE 'hook_non_blocking_error|\"status\":\"failed\"' ../.claude ../.grok/sessions";
    assert_eq!(lab.try_sh(&lab.root, failures).stdout, "");
});
