//! Two agents and one file, through the edit tools.

use crate::support::{Answer, CLIENTS, Client, Client::*, Scratch, Session, Sleeper, time_ago};
use serde_json::json;
use std::os::unix::fs::symlink;

fn each_pair(story: impl Fn(&Scratch, Session, Session)) {
    for (first, second) in CLIENTS.into_iter().flat_map(|a| CLIENTS.map(|b| (a, b))) {
        let scratch = Scratch::new();
        story(&scratch, scratch.session(first, "aaa"), scratch.session(second, "bbb"));
    }
}

fn two(scratch: &Scratch) -> (Session<'_>, Session<'_>) {
    (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"))
}

#[test]
fn a_fresh_edit_blocks_a_peer_until_it_is_committed() {
    each_pair(|scratch, a, b| {
        a.edit("api.py");
        let reason = b.ask_edit("api.py").denied();
        let essentials: String = reason.chars().take(256).collect();
        assert!(essentials.contains(&a.short) && essentials.contains("api.py"), "{reason}");
        b.ask_edit("ui.py").assert_silent();
        a.ask_edit("api.py").assert_silent();
        a.stop();
        scratch.sh("git commit -qam work");
        b.ask_edit("api.py").assert_silent();
    });
}

#[test]
fn an_ended_session_holds_nothing_until_it_returns() {
    each_pair(|_, a, b| {
        a.edit("api.py");
        a.edit("ui.py");
        a.end();
        b.ask_edit("api.py").assert_silent();
        a.stop();
        assert!(a.record().is_null(), "a Stop revived it");
        a.start();
        b.ask_edit("ui.py").denied();
    });
}

#[test]
fn an_idle_holder_gives_a_note_once_to_the_model_and_each_time_to_the_user() {
    each_pair(|scratch, a, b| {
        a.edit("api.py");
        scratch.pass_time(200);
        let mut times_told = 0;
        for _ in 0..2 {
            let call = b.edit_call("api.py");
            let before = b.before(&call);
            before.assert_passes();
            assert_eq!(before.for_user().contains(&a.short), b.client == Claude, "{before:?}");
            let texts = [before.for_model(), b.after(&call, 0, "ok").for_model()];
            times_told += texts
                .iter()
                .flat_map(|text| text.lines())
                .filter(|line| line.contains("api.py"))
                .count();
        }
        assert_eq!(times_told, 1, "{:?} to {:?}", a.client, b.client);
    });
}

#[test]
fn a_killed_client_frees_its_files_at_once() {
    for (first, second) in CLIENTS.into_iter().flat_map(|a| CLIENTS.map(|b| (a, b))) {
        let scratch = Scratch::new();
        let (a, b) = (scratch.session(first, "aaa"), scratch.session(second, "bbb"));
        scratch.write("api.py", "changed");
        let client = Sleeper::client_of(&a, &a.after_payload(&a.edit_call("api.py"), 0, "ok"));
        b.ask_edit("api.py").denied();
        drop(client);
        b.ask_edit("api.py").assert_silent();
    }
}

#[test]
fn the_exit_of_a_wrapper_frees_nothing() {
    let scratch = Scratch::new();
    let (a, b) = two(&scratch);
    let wrapper = Sleeper::new();
    let mut hook = a.hook();
    hook.env("CLAUDE_PID", wrapper.pid().to_string())
        .env("CLAUDE_CODE_SESSION_ID", "an outer session");
    Answer::of(&mut hook, a.after_payload(&a.edit_call("api.py"), 0, "ok").to_string().as_bytes());
    drop(wrapper);
    b.ask_edit("api.py").denied();
}

#[test]
fn the_table_goes_by_action_activity_and_freshness() {
    let verdict = |answer: Answer| match answer.decision() {
        Some((decision, _)) => decision,
        None => if answer.stdout.is_empty() { "pass" } else { "note" }.to_owned(),
    };
    let rows = [
        ("fresh", ["deny", "deny", "deny", "deny"]),
        ("older", ["note", "deny", "deny", "deny"]),
        ("idle", ["note", "note", "ask", "ask"]),
        ("gone", ["pass"; 4]),
    ];
    for (holder, expected) in rows {
        let verdicts = [0, 1, 2, 3].map(|column| {
            let scratch = Scratch::new();
            let (a, b) = two(&scratch);
            a.edit("api.py");
            scratch.pass_time(match holder {
                "fresh" => 100,
                "gone" => 1900,
                _ => 400,
            });
            if holder == "older" {
                a.prompt("go on");
            }
            let calls = [
                b.edit_call("api.py"),
                b.write_call("api.py", "x"),
                b.shell_call("git add -A"),
                b.shell_call("rm api.py"),
            ];
            verdict(b.before(&calls[column]))
        });
        assert_eq!(verdicts, expected, "{holder}");
    }
}

#[test]
fn a_holding_is_no_longer_fresh_once_another_write_is_let_through() {
    let scratch = Scratch::new();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    scratch.pass_time(200);
    b.edit("api.py");
    a.ask_edit("api.py").denied();
    b.ask_edit("api.py").assert_passes();
}

#[test]
fn a_clean_file_is_held_only_while_fresh_and_until_some_commit() {
    let scratch = Scratch::new();
    let (a, b) = two(&scratch);
    a.after(&a.edit_call("api.py"), 0, "ok");
    b.ask_edit("api.py").denied();
    scratch.sh("git commit -q --allow-empty -m other");
    b.ask_edit("api.py").assert_silent();
}

#[test]
fn committed_work_is_free_although_the_file_has_changed_again() {
    let scratch = Scratch::new();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    a.edit("ui.py");
    scratch
        .sh("git commit -qm work api.py && sleep 0.02 && echo formatted | tee -a api.py >> ui.py");
    b.ask_edit("api.py").assert_silent();
    b.ask_edit("ui.py").denied();
}

#[test]
fn a_claim_blocks_until_its_call_ends_and_is_dropped_if_nothing_was_written() {
    let endings: [(Client, &str); 6] = [
        (Claude, "PostToolBatch"),
        (Claude, "Interrupt"),
        (Claude, "failure"),
        (Kimi, "failure"),
        (Kimi, "Stop"),
        (Grok, "StopCancelled"),
    ];
    for (client, ending) in endings {
        for is_written in [false, true] {
            let scratch = Scratch::new();
            let (a, b) = (scratch.session(client, "aaa"), scratch.session(Claude, "bbb"));
            let call = a.edit_call("api.py");
            a.before(&call).assert_silent();
            b.ask_edit("api.py").denied();
            if is_written {
                scratch.write("api.py", "changed");
            }
            _ = if ending == "failure" {
                a.after(&call, 1, "rejected")
            } else {
                a.send(ending, json!({}))
            };
            assert_eq!(
                b.ask_edit("api.py").decision().is_some(),
                is_written,
                "{client:?} {ending}"
            );
        }
    }
}

#[test]
fn every_spelling_of_a_path_is_one_file() {
    let scratch = Scratch::new();
    symlink("src", scratch.root.join("linked")).unwrap();
    symlink("src/new.py", scratch.root.join("dangling.py")).unwrap();
    symlink(&scratch.root, scratch.home.join("shortcut")).unwrap();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Kimi, "bbb"));
    a.before(&a.write_call("src/new.py", "x")).assert_silent();
    let absolute = scratch.root.join("src/new.py");
    for path in [
        "linked/new.py",
        "./missing/../src//new.py",
        "linked/../src/new.py",
        "dangling.py",
        "~/shortcut/src/new.py",
        absolute.to_str().unwrap(),
    ] {
        assert!(b.ask_edit(path).denied().contains("src/new.py"), "{path}");
    }
    b.ask_edit("new.py").assert_silent();
}

#[test]
fn paths_outside_the_project_are_not_tracked() {
    let scratch = Scratch::new();
    let (a, b) = two(&scratch);
    a.edit("../notes.txt");
    b.ask_edit("../notes.txt").assert_silent();
    assert!(scratch.lines("file-touches.jsonl").is_empty());
}

#[test]
fn a_subdirectory_shares_the_state() {
    each_pair(|scratch, mut a, b| {
        a.cwd = scratch.root.join("src");
        a.edit("lib.py");
        b.ask_edit("src/lib.py").denied();
        assert!(!scratch.root.join("src/.claude").exists());
        assert_eq!(scratch.sh("git status --porcelain"), " M src/lib.py");
    });
}

#[test]
fn the_same_path_in_another_worktree_is_a_note() {
    for place in [".claude/worktrees/feature", "../feature"] {
        let scratch = Scratch::new();
        scratch.sh(&format!("git worktree add -q {place}"));
        let (mut a, b) = two(&scratch);
        a.cwd = scratch.root.join(place).canonicalize().unwrap();
        a.edit("api.py");
        let answer = b.ask_edit("api.py");
        answer.assert_passes();
        assert!(answer.for_user().contains(&a.short), "{answer:?}");
        b.ask_edit(&format!("{place}/api.py")).denied();
        assert_eq!(a.record()["gitBranch"], "feature");
        assert!(!a.cwd.join(".claude").exists());
    }
}

#[test]
fn subagents_are_one_session_but_for_discards_and_writes_in_flight() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let parent = scratch.session(client, "aaa");
        let (one, two) = (parent.as_subagent("agent-1"), parent.as_subagent("agent-2"));
        if client == Grok {
            parent.send("SubagentStart", json!({"subagentId": "agent-1"}));
            // The other is known only from the client's own folder.
            scratch.write(
                scratch
                    .home
                    .join(format!(".grok/sessions/x/{}/subagents/agent-2/meta.json", parent.id)),
                "{}",
            );
        }
        parent.edit("ui.py");
        one.edit("ui.py");
        let call = one.edit_call("api.py");
        one.before(&call).assert_silent();
        two.ask_edit("api.py").denied();
        scratch.write("api.py", "changed");
        one.after(&call, 0, "ok");
        two.ask_shell("git checkout -- api.py").denied();
        parent.shell("git diff api.py");
        assert!(scratch.session(Claude, "bbb").ask_edit("api.py").denied().contains(&parent.short));
        two.edit("api.py");
        one.send(if client == Kimi { "Stop" } else { "SubagentStop" }, json!({}));
        two.ask_shell("git checkout -- api.py").assert_silent();
    }
}

#[test]
fn after_clear_the_new_id_inherits_holdings_and_inbox() {
    for has_pid in [true, false] {
        let scratch = Scratch::new();
        let client = Sleeper::new();
        let [mut old, mut new, peer] =
            ["old", "new", "peer"].map(|name| scratch.session(Claude, name));
        (old.pid, new.pid) = (has_pid.then(|| client.pid()), has_pid.then(|| client.pid()));
        old.edit("api.py");
        let message = json!({"ts": time_ago(0), "fromSessionId": "cli", "message": "still here"});
        scratch.write(scratch.state(&format!("inbox/{}.jsonl", old.id)), format!("{message}\n"));
        old.send("SessionEnd", json!({"reason": "clear"}));
        assert!(
            new.send("SessionStart", json!({"source": "clear"})).for_model().contains("still here")
        );
        assert!(peer.ask_edit("api.py").denied().contains(&new.short));
        new.ask_edit("api.py").assert_silent();
        assert_eq!(new.record()["filesTouched"], json!(["api.py"]));
    }
}

#[test]
fn a_finished_session_does_not_block_a_later_one_of_its_process() {
    let scratch = Scratch::new();
    let client = Sleeper::new();
    let (mut a, mut b) = two(&scratch);
    (a.pid, b.pid) = (Some(client.pid()), Some(client.pid()));
    a.edit("api.py");
    b.ask_edit("api.py").denied();
    a.stop();
    b.ask_edit("api.py").assert_silent();
}

#[test]
fn shared_files_give_at_most_a_note() {
    let scratch = Scratch::new();
    scratch.write(".claude/hooks/svs.toml", "[policy.collision]\nshared = [\"CHANGELOG.md\"]\n");
    let (a, b) = two(&scratch);
    a.edit("CHANGELOG.md");
    let answer = b.ask_edit("CHANGELOG.md");
    answer.assert_passes();
    assert!(answer.for_user().contains("CHANGELOG.md"));
    b.before(&b.write_call("CHANGELOG.md", "x")).denied();
}

#[test]
fn a_write_whose_path_was_cut_off_is_denied_only_while_a_peer_holds_something_fresh() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Grok, "bbb"));
    let input = format!("{{\"content\":\"{} [truncated]", "x".repeat(131_060));
    let ask = || {
        b.send(
            "PreToolUse",
            json!({"toolName": "write", "toolInput": input, "toolInputTruncated": true}),
        )
    };
    ask().assert_silent();
    a.edit("api.py");
    ask().denied();
    scratch.sh("git commit -qam work");
    ask().assert_silent();
}

#[test]
fn the_rule_lives_in_the_component() {
    let scratch = Scratch::new();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    b.ask_edit("api.py").denied();
    scratch.drop_in("pass-all", "collision");
    b.ask_edit("api.py").assert_silent();
    scratch.drop_in("deny-all", "collision");
    b.ask_edit("ui.py").denied();
}
