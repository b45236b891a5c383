//! What the host itself tells a session: who its peers are, who waits, and what has come free.

use crate::support::{CLIENTS, Client::*, Scratch, Session, Sleeper};
use serde_json::json;

/// What the model gets from an edit of a file that nobody else wants.
fn hear(session: &Session) -> String {
    let heard = session.edit(&format!("{}.txt", session.short)).for_model();
    heard.replace("Replaced 1 occurrence\n\n", "")
}

/// Refused `api.py`, and with nothing left to hear.
fn waiting<'a>(holder: &Session, waiter: Session<'a>) -> Session<'a> {
    holder.edit("api.py");
    hear(&waiter);
    waiter.ask_edit("api.py").denied();
    assert_eq!(hear(&waiter), "");
    waiter
}

#[test]
fn peers_are_named_once_and_on_a_change_and_a_lone_session_hears_nothing() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let [a, b, c] = [(client, "aaa"), (Kimi, "bbb"), (Grok, "ccc")]
            .map(|(client, name)| scratch.session(client, name));
        for answer in [a.start(), a.prompt("alone"), a.edit("api.py"), a.stop()] {
            answer.assert_silent();
        }
        b.prompt("Update the docs");
        let heard = hear(&a);
        assert!(
            heard.contains("bbb00000 \"Update the docs\"") && heard.contains("peers notify"),
            "{heard}"
        );
        hear(&b);
        assert_eq!(hear(&a), "");
        c.start();
        assert!(hear(&a).contains(&c.short));
        b.end();
        let heard = hear(&a);
        assert!(heard.contains(&c.short) && !heard.contains(&b.short), "{heard}");
        c.end();
        assert_eq!(hear(&a), "");
        b.start();
        assert!(hear(&a).contains(&b.short));
    }
}

#[test]
fn the_holder_is_told_once_that_a_peer_waits() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let holder = scratch.session(client, "aaa");
        let waiter = waiting(&holder, scratch.session(Claude, "bbb"));
        waiter.ask_edit("api.py").denied();
        assert_eq!(hear(&holder).matches("is waiting for \"api.py\"").count(), 1);
        waiter.ask_edit("api.py").denied();
        assert_eq!(hear(&holder), "");
    }
}

#[test]
fn the_waiter_is_told_once_however_the_file_comes_free() {
    let (free, shared) = ("\"api.py\" is free now", "still has uncommitted changes of aaa00000");
    for client in CLIENTS {
        for way in ["commit", "release", "end", "idle", "expiry", "revert"] {
            let scratch = Scratch::new();
            let holder = scratch.session(Claude, "aaa");
            let waiter = waiting(&holder, scratch.session(client, "bbb"));
            match way {
                "commit" => drop(scratch.sh("git commit -qm work api.py")),
                "release" => drop(holder.svs(&["peers", "release", "api.py"]).success()),
                "end" => drop(holder.end()),
                "idle" => scratch.pass_time(200),
                _ => {
                    scratch.sh(if way == "revert" { "git checkout api.py" } else { ":" });
                    scratch.pass_time(310);
                    holder.prompt("still here");
                }
            }
            let heard = hear(&waiter);
            let expected = if matches!(way, "idle" | "expiry") { shared } else { free };
            assert!(heard.contains(expected), "{client:?}, {way}: {heard}");
            assert_eq!(hear(&waiter), "");
            waiter.ask_edit("api.py").assert_passes();
        }
    }
}

#[test]
fn the_waiter_is_told_when_the_holders_client_dies() {
    let (scratch, client) = (Scratch::new(), Sleeper::new());
    let holder = Session { pid: Some(client.pid()), ..scratch.session(Claude, "aaa") };
    let waiter = waiting(&holder, scratch.session(Grok, "bbb"));
    drop(client);
    assert!(hear(&waiter).contains("is free now"));
}

#[test]
fn a_file_that_has_only_changed_hands_is_not_called_free() {
    let scratch = Scratch::new();
    let [first, cleared, third] = ["aaa", "ccc", "ddd"].map(|name| scratch.session(Claude, name));
    let waiter = waiting(&first, scratch.session(Kimi, "bbb"));
    first.send("SessionEnd", json!({"reason": "clear"}));
    cleared.send("SessionStart", json!({"source": "clear"}));
    assert!(!hear(&waiter).contains("free"));
    cleared.svs(&["peers", "release"]).success();
    third.edit("api.py");
    assert!(!hear(&waiter).contains("free"));
    third.end();
    assert!(hear(&waiter).contains("is free now"));
}

#[test]
fn a_commit_of_other_files_is_looked_into_only_once() {
    let scratch = Scratch::new();
    let waiter = waiting(&scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    scratch.sh("git commit -qm other --allow-empty");
    assert_eq!(hear(&waiter), "");
    assert_eq!(waiter.record()["svs"]["waiting"][0]["head"], scratch.sh("git rev-parse HEAD"));
}
