use super::{around, head, record, run, with_remote};
use crate::support::{CLIENTS, Client, Scratch, Session};
use serde_json::{Value, json};

/// Starts a call that the client moves to the background, with its output going to `../task.log`.
fn start_task(session: &Session, line: &str) {
    let (call, log) = (session.shell_call(line), session.scratch.home.join("task.log"));
    session.before(&call).assert_passes();
    let result = match session.client {
        Client::Grok => {
            json!({"toolResult": {"type": "BackgroundTaskStarted", "task_id": "t1", "output_file": log}})
        }
        _ => {
            json!({"tool_response": {"stdout": "", "backgroundTaskId": "t1", "backgroundOutputPath": log}})
        }
    };
    session.after_with("PostToolUse", &call, result);
}

fn finish_task(session: &Session, status: &str) {
    session.prompt(&format!(
        "<task-notification>\n<task-id>t1</task-id>\n<status>{status}</status>\n</task-notification>"
    ));
}

fn is_pending(session: &Session) -> bool {
    session.scratch.state(&format!("bus/{}.open.json", session.id)).exists()
}

#[test]
fn a_background_command_is_settled_step_by_step_at_later_events() {
    for client in [Client::Claude, Client::Grok] {
        let scratch = with_remote();
        let session = scratch.session(client, "a");
        start_task(
            &session,
            "git commit -q --allow-empty -m slow && git push -q && gh pr create -f",
        );
        scratch.sh("git commit -q --allow-empty -m 'not ours'");
        session.stop();
        assert_eq!(record(&session)["last_commit"], Value::Null);

        scratch.sh("git commit -q --allow-empty -m slow && git push -q");
        session.shell("true");
        assert_eq!(record(&session)["last_commit"], head(&scratch));
        assert_eq!(record(&session)["last_push"]["ref"], head(&scratch)["sha"]);

        scratch.write("../task.log", "\u{1b}[1mhttps://github.com/o/r/pull/3\u{1b}[0m\r\n");
        session.end();
        assert_eq!(record(&session)["last_pr"]["number"], 3);
        assert_eq!(record(&session)["status"], "completed");
        assert!(!is_pending(&session));
    }
}

#[test]
fn a_tasks_exit_status_counts_when_the_client_reports_it() {
    for (status, is_ours) in [("completed", true), ("failed", false)] {
        let scratch = Scratch::new();
        let session = scratch.session(Client::Claude, "a");
        start_task(&session, "git commit -q --allow-empty -F ui.py");
        scratch.sh("git commit -q --allow-empty -F ui.py");
        finish_task(&session, status);
        assert_eq!(record(&session)["last_commit"] == head(&scratch), is_ours);
        assert!(!is_pending(&session));
    }
}

#[test]
fn a_command_started_with_an_ampersand_is_settled_later() {
    for client in CLIENTS {
        let scratch = with_remote();
        let session = scratch.session(client, "a");
        let commit = "git commit -q --allow-empty -m first";
        around(&session, &format!("{commit}; (sleep 1; git push -q) &"), || run(&session, commit));
        session.stop();
        scratch.sh("git push -q");
        session.prompt("go on");
        assert_eq!(record(&session)["last_push"]["ref"], head(&scratch)["sha"]);
        assert!(!is_pending(&session));
    }
}

#[test]
fn an_unsettled_command_expires() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    around(&session, "git commit -qm late &", || (0, String::new()));
    assert!(is_pending(&session));
    scratch.pass_time(700);
    scratch.sh("git commit -q --allow-empty -m late");
    session.stop();
    assert_eq!(record(&session)["last_commit"], Value::Null);
    assert!(!is_pending(&session));
}

#[test]
fn kimi_closes_a_background_call_after_the_turn() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Kimi, "a");
    let line = "git commit -q --allow-empty -m late";
    around(&session, line, || {
        session.stop();
        run(&session, line)
    });
    assert_eq!(record(&session)["last_commit"], head(&scratch));
}
