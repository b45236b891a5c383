//! `svs-host doctor`, with each thing broken in turn.

use crate::{
    init::{GROK, KIMI, LOCAL, contents, json_at},
    support::{Answer, BINARY, Client, Scratch},
};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::symlink};

/// The program is a link in `~/../bin`, which is on `PATH`. No real client is.
fn installed() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh("mkdir ../../bin && ln -s \"$(command -v git)\" ../../bin");
    symlink(BINARY, scratch.root.join("../../bin/svs-host")).unwrap();
    scratch
}

fn set_up() -> Scratch {
    let scratch = installed();
    svs(&scratch, &["init"]).success();
    scratch
}

fn svs(scratch: &Scratch, arguments: &[&str]) -> Answer {
    let mut command = scratch.command(BINARY);
    Answer::of(command.env("PATH", scratch.home.with_file_name("bin")).args(arguments), b"")
}

fn edit_json(scratch: &Scratch, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = json_at(scratch, path);
    edit(&mut value);
    scratch.write(path, value.to_string());
}

fn replace(scratch: &Scratch, path: &str, old: &str, new: &str) {
    scratch.write(path, scratch.read(path).replace(old, new));
}

/// Returns the fix.
#[track_caller]
fn assert_finds(scratch: &Scratch, status: &str, subject: &str, part: &str) -> String {
    let answer = svs(scratch, &["doctor", "--json"]);
    let report = answer.json();
    let found = report["checks"].as_array().unwrap().iter().find(|check| {
        check["status"] == status
            && check["subject"] == subject
            && check["text"].as_str().unwrap().contains(part)
    });
    let fix =
        found.unwrap_or_else(|| panic!("no {status} with {part:?} in {report:#}"))["fix"].clone();
    assert_eq!(answer.status, i32::from(status == "failure"), "{report:#}");
    fix.as_str().unwrap().to_owned()
}

#[test]
fn a_sound_setup_passes_and_nothing_is_changed() {
    let scratch = set_up();
    let before = contents(&scratch);
    let printed = svs(&scratch, &["doctor"]).success().stdout;
    // Faults outside any project are logged in the cache, which the other tests share.
    let checks = printed.split("\nRecent").next().unwrap();
    insta::assert_snapshot!(checks.replace(scratch.cache.to_str().unwrap(), "CACHE"), @r"
    ok    claude  the hook runs once on each event, from .claude/settings.local.json
    ok    kimi    the hook runs once on each event, from ~/.kimi-code/config.toml
    ok    grok    the hook runs once on each event, from ~/.grok/hooks/svs-host.json
    ok    PATH    agents can run svs-host
    ok    guests  bridge-claude, bridge-kimi, bridge-grok, matcher, collision
    ok    config  no mistakes
    ok    cache   CACHE/svs-host
    ok    state   the state and the bus can be written
    ");
    assert_eq!(contents(&scratch), before);
}

#[test]
fn every_mix_of_modes_passes_in_every_checkout() {
    let modes = [&["init"][..], &["init", "--shared"], &["init", "--user"]];
    for mix in 1..8 {
        let mut scratch = installed();
        for mode in (0..3).filter(|mode| mix >> mode & 1 == 1) {
            svs(&scratch, modes[mode]).success();
        }
        svs(&scratch, &["doctor"]).success();
        scratch.sh("git add -A; git commit -qm share --allow-empty; git worktree add -q ../linked");
        scratch.root = scratch.home.join("linked/src");
        svs(&scratch, &["doctor"]).success();
    }
}

#[test]
fn a_setup_for_all_projects_can_be_made_and_checked_in_the_home() {
    let mut scratch = installed();
    scratch.root = scratch.home.clone();
    svs(&scratch, &["init", "--user"]).success();
    assert!(scratch.sh("ls -ld .kimi-code").starts_with("drwx------"));
    assert!(!svs(&scratch, &["doctor"]).success().stdout.contains("warn "));
}

#[test]
fn a_client_that_is_not_installed_is_skipped_unless_named_or_all_are() {
    let scratch = installed();
    assert_finds(&scratch, "failure", "clients", "no client");
    svs(&scratch, &["init", "--client", "claude"]).success();
    assert!(svs(&scratch, &["doctor"]).success().stdout.contains("skip  kimi"));
    assert_eq!(svs(&scratch, &["doctor", "--client", "kimi"]).status, 1);
    symlink(BINARY, scratch.root.join("../../bin/kimi")).unwrap();
    assert_finds(&scratch, "failure", "kimi", "not registered");
}

type Breakage = (&'static str, &'static str, fn(&Scratch));

#[test]
fn a_broken_registration_fails_and_the_fix_mends_it() {
    fn edit_entry(scratch: &Scratch, path: &str, key: &str, value: Value) {
        edit_json(scratch, path, |file| file["hooks"]["PreToolUse"][0]["hooks"][0][key] = value);
    }
    let breakages: [Breakage; 15] = [
        ("claude", "does not run on SessionStart", |it| {
            svs(it, &["init", "--shared"]).success();
            edit_json(it, LOCAL, |file| file["hooks"]["SessionStart"] = json!([]));
        }),
        ("claude", "matcher `[\"Edit\"]`", |it| {
            edit_json(it, LOCAL, |file| file["hooks"]["Stop"][0]["matcher"] = json!(["Edit"]));
        }),
        ("claude", "`hook claud`", |it| replace(it, LOCAL, "\"claude\"", "\"claud\"")),
        ("kimi", "`hook kimi --if-setup`", |it| replace(it, KIMI, "set-up", "setup")),
        ("claude", "does not run on Stop", |it| replace(it, LOCAL, "\"Stop\"", "\"PreCompact\"")),
        ("claude", "timeout", |it| edit_entry(it, LOCAL, "timeout", json!(5))),
        ("claude", "`async`", |it| edit_entry(it, LOCAL, "async", json!(true))),
        ("claude", "missing", |it| replace(it, LOCAL, "/bin/", "/gone/")),
        ("claude", "twice", |it| {
            let entry = json!({"hooks": [{"command": "svs-host hook", "timeout": 600}]});
            it.write("../.claude/settings.json", json!({"hooks": {"Stop": [entry]}}).to_string());
        }),
        ("kimi", "not registered", |it| it.write(KIMI, "")),
        ("kimi", "matcher `*`", |it| replace(it, KIMI, "timeout", "matcher = '*'\ntimeout")),
        ("kimi", "this was not", |it| _ = it.sh("rm -r ../.local")),
        ("grok", "timeout", |it| edit_entry(it, GROK, "timeout", Value::Null)),
        ("grok", "bare program name", |it| edit_entry(it, GROK, "command", json!("svs-host"))),
        ("grok", "matcher `Edit`", |it| {
            edit_json(it, GROK, |file| file["hooks"]["PreToolUse"][0]["matcher"] = json!("Edit"));
        }),
    ];
    for (client, part, breakage) in breakages {
        let scratch = set_up();
        breakage(&scratch);
        let fix = assert_finds(&scratch, "failure", client, part);
        for command in fix.split('`').filter_map(|quoted| quoted.strip_prefix("svs-host ")) {
            svs(&scratch, &command.split(' ').collect::<Vec<_>>()).success();
        }
        svs(&scratch, &["doctor"]).success();
    }
}

#[test]
fn whatever_else_turns_the_guard_off_fails() {
    let breakages: [Breakage; 19] = [
        ("kimi", "this was not", |it| {
            replace(it, KIMI, " --if-set-up", "");
            replace(it, KIMI, "exec ", "SVS_IF_SET_UP=1 exec ");
            it.sh("rm -r ../.local");
        }),
        ("claude", "malformed", |it| replace(it, LOCAL, "\"type\"", "\"kind\"")),
        ("grok", "malformed", |it| replace(it, GROK, ": 120", ": 120.5")),
        ("grok", "off on PostToolUse", |it| {
            it.write("../.grok/disabled-hooks", "global/svs-host:post_tool_use[0].hooks[0]\r\n");
        }),
        ("claude", "line 1", |it| it.write(LOCAL, "{,")),
        ("claude", "not plain JSON", |it| it.write(LOCAL, it.read(LOCAL) + "// mine")),
        ("claude", "turns all hooks off", |it| {
            it.write("../.claude/settings.json", r#"{"disableAllHooks": true}"#);
        }),
        ("kimi", "bad `name` in hook 13", |it| {
            it.write(KIMI, it.read(KIMI) + "[[hooks]]\nevent = 'Stop'\ncommand = 'x'\nname = 'x'");
        }),
        ("grok", "not plain JSON", |it| it.write(GROK, format!("\u{feff}{}", it.read(GROK)))),
        ("grok", "does not trust", |it| _ = it.sh(&format!("rm {GROK}"))),
        ("PATH", "not on PATH", |it| _ = it.sh("rm ../../bin/svs-host")),
        ("kimi", "lets two sessions write", |it| impersonate(it, "exit 0")),
        ("kimi", "exit status: 3", |it| impersonate(it, "exit 3")),
        ("guests", "bad.wasm", |it| it.write(".claude/hooks/policies/bad.wasm", "no")),
        ("guests", "not trusted", |it| it.drop_in("bridge-toy", "bridge-toy")),
        ("config", "line 2", |it| it.write(".claude/hooks/svs.toml", "[thresholds]\nfresh = 1")),
        ("state", ".claude/state", |it| it.write(".claude/state", "a file")),
        ("state", "symlink", |it| _ = it.sh("ln -s ../../.grok .claude/state")),
        ("state", "not a folder", |it| it.write("../.claude/state", "a file")),
    ];
    for (subject, part, breakage) in breakages {
        let scratch = set_up();
        breakage(&scratch);
        assert_finds(&scratch, "failure", subject, part);
    }
}

fn impersonate(scratch: &Scratch, script: &str) {
    let program = "../../bin/svs-host";
    scratch
        .sh(&format!("rm {program}; printf '#!/bin/sh\\n{script}' >{program}; chmod +x {program}"));
}

#[test]
fn an_unsafe_cache_and_a_stuck_lock_fail() {
    let scratch = set_up().with_cold_cache();
    scratch.sh("mkdir -p ../.cache/svs-host && chmod 777 ../.cache/svs-host");
    scratch.write(".claude/state/lock", "");
    let lock = fs::File::open(scratch.state("lock")).unwrap();
    lock.lock().unwrap();
    let answer = svs(&scratch, &["doctor", "--client", "kimi"]);
    assert_eq!(answer.status, 1);
    assert!(answer.stdout.contains("FAIL  cache") && answer.stdout.contains("FAIL  state"));
}

#[test]
fn what_is_only_doubtful_warns() {
    let doubts: [Breakage; 6] = [
        ("claude", "in a subdirectory", |it| {
            svs(it, &["init", "--shared"]).success();
            svs(it, &["init", "--remove", "--client", "claude"]).success();
            it.write("../.claude/settings.json", "{}");
        }),
        ("claude", "TypeScript hooks", |it| {
            let entry =
                json!({"command": "npx tsx \"$CLAUDE_PROJECT_DIR/.claude/hooks/pre-tool-use.ts\""});
            let settings = json!({"hooks": {"PreToolUse": [{"hooks": [entry]}]}});
            it.write(".claude/settings.json", settings.to_string());
        }),
        ("kimi", "/svs-peers", |it| _ = it.sh("rm -r ../.kimi-code/skills")),
        ("guests", "rule.wat", |it| it.write(".claude/hooks/policies/rule.wat", "")),
        ("config", "collision is off", |it| {
            it.write(".claude/hooks/svs.toml", "[policy.collision]\nenabled = false");
        }),
        ("kimi", "it was not run", |it| {
            it.sh("printf '#!/bin/sh\\nexit 1' >svs-host; chmod +x svs-host");
            replace(it, KIMI, it.home.with_file_name("bin").to_str().unwrap(), ".");
        }),
    ];
    for (subject, part, doubt) in doubts {
        let scratch = set_up();
        doubt(&scratch);
        assert_finds(&scratch, "warning", subject, part);
    }
}

#[test]
fn recent_faults_and_refusals_are_shown() {
    let scratch = set_up().with_cold_cache();
    scratch.session(Client::Claude, "a").edit("api.py");
    let refused = scratch.session(Client::Kimi, "b");
    refused.ask_edit("api.py").denied();
    scratch.write(".claude/hooks/policies/bad.wasm", "no");
    refused.ask_edit("ui.py").denied();
    scratch.sh("rm -r .claude/hooks");
    for _ in 0..12 {
        Answer::of(scratch.command(BINARY).args(["hook", "claud"]), b"{}");
    }
    let printed = svs(&scratch, &["doctor"]).success().stdout;
    let has_line =
        |parts: [&str; 2]| printed.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(has_line(["refusal  b0000000", "api.py"]) && has_line([" fault ", "bad"]), "{printed}");
    assert_eq!(printed.matches("no client `claud`").count(), 1, "{printed}");
    scratch.pass_time(2 * 86_400);
    assert!(!svs(&scratch, &["doctor"]).stdout.contains("api.py"));
}
