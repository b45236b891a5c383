//! What the real clients sent, through the whole hook.

use crate::support::{Answer, BINARY, CLIENTS, Client, Client::*, Scratch, files_below, fixture};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::symlink};

const CLAUDE_WORKTREES: [&str; 3] = ["agent-aa8e78760e242824a", "entered", "feature"];

/// The folders of the machine on which the payloads were captured.
fn as_captured() -> Scratch {
    let mut scratch = Scratch::new();
    let root = scratch.home.join("app");
    fs::rename(&scratch.root, &root).unwrap();
    scratch.root = root;
    let worktrees = CLAUDE_WORKTREES.map(|name| format!(".claude/worktrees/{name}"));
    let elsewhere = [
        "../.grok/worktrees/dev-app/subagent-01a2d74a-c301-7c23-9764-0f1d2b248a9d",
        "../.kimi-code/worktrees/wd_app_720d8948da0b/wt1",
    ];
    for path in worktrees.iter().map(String::as_str).chain(elsewhere) {
        scratch.sh(&format!("git worktree add -q --detach {path}"));
    }
    scratch.sh("mkdir sub '../no git é+~x'");
    symlink("sub", scratch.root.join("linkdir")).unwrap();
    scratch
}

/// Where the session's record is, what it says, and which files were claimed or touched.
fn outcome(scratch: &Scratch, client: Client, sent: &Value) -> String {
    let (id, cwd) = (sent["session_id"].as_str().unwrap(), sent["cwd"].as_str().unwrap());
    let root = if cwd.contains("no git") { cwd.into() } else { scratch.root.clone() };
    let state = root.join(".claude/state");
    let records = files_below(&state.join("sessions"));
    let [file] = records.as_slice() else { return format!("{} records", records.len()) };
    let record: Value = serde_json::from_str(&scratch.read(file)).unwrap();
    assert_eq!(file.file_stem().unwrap(), id);
    let identity = [&record["sessionId"], &record["target"], &record["cwd"]];
    assert_eq!(json!(identity), json!([id, client.name(), root]));

    let mut words = vec![record["lastActivity"].as_str().unwrap().to_owned()];
    words.extend(file.parent().unwrap().ends_with("_archive").then(|| "archived".to_owned()));
    words.extend((record["title"] != "(untitled)").then(|| format!("title={}", record["title"])));
    words.extend(record["svs"]["checkout"].is_string().then(|| "in-worktree".to_owned()));
    let claims = record["svs"]["calls"][0]["claims"].as_array().into_iter().flatten();
    words.extend(claims.map(|claim| format!("claims={}", claim["path"])));
    let touches = scratch.lines("file-touches.jsonl");
    words.extend(
        touches.iter().map(|line| format!("{}={}", line["tool"].as_str().unwrap(), line["file"])),
    );
    assert!(touches.iter().all(|line| line["sessionId"] == id));
    let touched: Vec<_> = touches.iter().map(|line| &line["file"]).collect();
    assert_eq!(record["filesTouched"], json!(touched));
    assert_eq!(scratch.logged(), "");
    fs::remove_dir_all(state).unwrap();
    words.join(" ")
}

fn check_captured(client: Client) {
    let scratch = as_captured();
    let mut table = String::new();
    for file in files_below(&fixture(&format!("payloads/{}", client.name()))) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let payload = scratch.read(&file).replace("/home/dev", scratch.home.to_str().unwrap());
        // Kimi cuts text in the middle of an emoji, which serde_json refuses.
        let sent: Value = serde_json::from_str(&payload.replace(r"\ud83d", "")).unwrap();
        let send = |arguments: &[&str], target: Option<String>| {
            let mut hook = scratch.command(BINARY);
            hook.args(arguments).envs(target.map(|target| ("SVS_TARGET", target)));
            let answer =
                Answer::of(hook.current_dir(sent["cwd"].as_str().unwrap()), payload.as_bytes());
            assert_eq!(
                (answer.status, answer.stdout + &answer.stderr),
                (0, String::new()),
                "{name}"
            );
            outcome(&scratch, client, &sent)
        };
        let named = send(&["hook", client.name()], None);
        assert_eq!(send(&[], None), named, "{name}, bare");
        assert_eq!(send(&[], Some(client.name().to_uppercase())), named, "{name}, by SVS_TARGET");
        table += &format!("{name}: {named}\n");
    }
    insta::assert_snapshot!(client.name(), table);
}

#[test]
fn claudes_payloads_are_recorded_in_silence() {
    check_captured(Claude);
}

#[test]
fn kimis_payloads_are_recorded_in_silence() {
    check_captured(Kimi);
}

#[test]
fn groks_payloads_are_recorded_in_silence() {
    check_captured(Grok);
}

#[test]
fn a_very_large_write_or_result_is_judged_and_recorded() {
    let content = "a \"line\" with é and 😀\n".repeat(40_000);
    for client in CLIENTS {
        let scratch = Scratch::plain();
        let (a, b) = (scratch.session(client, "aaa"), scratch.session(client, "bbb"));
        let write = a.write_call("big.txt", &content);
        a.before(&write).assert_silent();
        a.after(&write, 0, &content).assert_silent();
        a.after(&a.shell_call("cat big.txt"), 0, &content).assert_silent();
        a.prompt(&content).assert_silent();
        assert_eq!(scratch.all_touches(), [(a.id.clone(), "big.txt".to_owned())]);
        assert!(a.record().to_string().len() < 2000, "{}", a.record());
        assert!(b.before(&b.write_call("big.txt", &content)).denied().contains(&a.short));
    }
}

#[test]
fn what_grok_cuts_off_still_counts_as_far_as_it_goes() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Grok, "aaa"), scratch.session(Grok, "bbb"));
    let cut = |whole: Value| format!("{} [truncated]", &whole.to_string()[..128 << 10]);
    let long = "z".repeat(140_000);

    scratch.write("api.py", &long);
    let result = cut(json!({"type": "SearchReplace", "EditsApplied": {"new_string": long}}));
    let fields = json!({"toolResult": result, "toolResultTruncated": true});
    a.after_with("PostToolUse", &a.write_call("api.py", "z"), fields).assert_silent();
    let write = |file| {
        let input = cut(json!({"file_path": file, "content": long}));
        let fields = json!({"toolName": "write", "toolInput": input, "toolInputTruncated": true});
        b.send("PreToolUse", fields)
    };
    assert!(write("api.py").denied().contains("api.py"));
    write("new.py").assert_silent();

    let call = a.shell_call("yes > ui.py");
    a.before(&call).assert_passes();
    scratch.write("ui.py", "y\n");
    let result = cut(json!({"type": "Bash", "output": long.as_bytes()}));
    a.after_with("PostToolUse", &call, json!({"toolResult": result, "toolResultTruncated": true}));
    write("ui.py").denied();
}

/// Claude goes by the line's last command, although an earlier one may be what failed.
#[test]
fn an_exit_status_that_claude_excuses_proves_no_write_and_no_merge() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    let captured = scratch.read(fixture("payloads/claude/PostToolUse.Bash.grep-exit-1.json"));
    let excused = serde_json::from_str::<Value>(&captured).unwrap()["tool_response"].take();
    let run = |line: &str, effect: &str| {
        let call = a.shell_call(line);
        a.before(&call).assert_silent();
        scratch.sh(effect);
        a.after_with("PostToolUse", &call, json!({"tool_response": excused})).assert_silent();
    };
    run("test -e missing && echo b > api.py && grep b api.py", "true");
    run("echo b > ui.py && grep c ui.py", "echo b > ui.py");
    run("gh pr merge 7 --squash 2>/dev/null && grep b ui.py", "true");
    let bus = files_below(&scratch.home.join(".claude/state"));
    assert!(bus.iter().all(|record| !scratch.read(record).contains("merged")));
    b.ask_edit("api.py").assert_passes();
    b.ask_edit("ui.py").denied();
}
