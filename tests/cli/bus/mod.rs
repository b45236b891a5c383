//! The state bus, with real git and a local remote.

mod background;
mod captured;
mod commits;
mod pull_requests;
mod pushes;
mod records;

use crate::support::{CLIENTS, Scratch, Session};
use serde_json::{Value, json};
use std::path::PathBuf;

fn tree(scratch: &Scratch) -> PathBuf {
    scratch.home.join(".claude/state/orchestkit")
}

fn path_in(session: &Session, repo: &str) -> PathBuf {
    tree(session.scratch).join(repo).join(format!("{}.json", session.id))
}

/// Null if there is no record.
fn record_in(session: &Session, repo: &str) -> Value {
    let text = session.scratch.read(path_in(session, repo));
    if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() }
}

fn record(session: &Session) -> Value {
    record_in(session, "my app")
}

/// A commit as git itself describes it.
fn commit(scratch: &Scratch, directory: &str, revision: &str) -> Value {
    let show =
        |format| scratch.sh(&format!("git -C {directory} log -1 --format={format} {revision}"));
    json!({"sha": show("%h"), "msg": show("%s")})
}

fn head(scratch: &Scratch) -> Value {
    commit(scratch, ".", "HEAD")
}

fn with_remote() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh("git init -q --bare ../remote.git && git remote add origin ~/remote.git");
    scratch.sh("git push -qu origin main");
    scratch
}

/// A call during which something else happens. `run` gives the call's status and output.
fn around(session: &Session, line: &str, run: impl FnOnce() -> (i32, String)) {
    let call = session.shell_call(line);
    session.before(&call).assert_passes();
    let (status, output) = run();
    session.after(&call, status, &output);
}

fn run(session: &Session, line: &str) -> (i32, String) {
    let ran = session.scratch.try_sh(&session.cwd, line);
    (ran.status, ran.stdout)
}

/// A call of which the hook sees only the end.
fn unannounced(session: &Session, line: &str) {
    let (status, output) = run(session, line);
    session.after(&session.shell_call(line), status, &output);
}

/// Runs `test` in each client's dialect, with the hook before tools and without it.
fn in_every_setup(scratch: fn() -> Scratch, test: impl Fn(&Session, &dyn Fn(&str))) {
    for client in CLIENTS {
        for is_announced in [true, false] {
            println!("{client:?}, with the hook before tools: {is_announced}");
            let scratch = scratch();
            let session = scratch.session(client, "a");
            test(&session, &|line| {
                if is_announced { _ = session.shell(line) } else { unannounced(&session, line) }
            });
        }
    }
}
