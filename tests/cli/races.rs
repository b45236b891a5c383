//! Hooks that run at the same time, and the rotation of the log under them.

use crate::support::{
    Answer, CLIENTS, Client::*, Scratch, Session, at_once, files_below, undisturbed,
};
use serde_json::json;

fn crowd(scratch: &Scratch, size: usize) -> Vec<Session<'_>> {
    (0..size).map(|index| scratch.session(CLIENTS[index % 3], &format!("s{index}x"))).collect()
}

fn winners(answers: &[Answer]) -> usize {
    answers.iter().filter(|answer| answer.decision().is_none()).count()
}

#[test]
fn of_sixteen_sessions_that_ask_for_one_file_exactly_one_wins() {
    for (project, rounds) in [(Scratch::plain as fn() -> _, 50), (Scratch::new, 3)] {
        undisturbed(project, |scratch| {
            let sessions = crowd(scratch, 16);
            for round in 0..rounds {
                let answers =
                    at_once(&sessions, |session| session.ask_edit(&format!("{round}.py")));
                assert_eq!(winners(&answers), 1, "round {round}: {answers:#?}");
            }
        });
    }
}

#[test]
fn one_session_wins_a_file_that_its_holder_has_left_for_a_while() {
    undisturbed(Scratch::new, |scratch| {
        scratch.session(Claude, "aaa").edit("api.py");
        scratch.pass_time(400);
        assert_eq!(winners(&at_once(&crowd(scratch, 16), |session| session.ask_edit("api.py"))), 1);
    });
}

#[test]
fn parallel_hooks_lose_and_repeat_no_touch_across_rotations() {
    undisturbed(Scratch::plain, |scratch| {
        let sessions = crowd(scratch, 3);
        let mut expected = Vec::new();
        for round in 0..3 {
            scratch.fill_log(990);
            let edits: Vec<_> = (0..18)
                .map(|index| (&sessions[index % 3], format!("{round}-{index}.py")))
                .collect();
            at_once(&edits, |(session, file)| session.edit(file));
            expected.extend(edits.into_iter().map(|(session, file)| (session.id.clone(), file)));
            assert_eq!(scratch.lines("file-touches.jsonl").len(), 208);
        }
        assert_eq!(files_below(&scratch.state("file-touches/_archive")).len(), 3);
        let mut touches = scratch.all_touches();
        touches.retain(|(id, _)| id != "gone");
        let listed = |session: &Session| {
            let files = session.record()["filesTouched"].as_array().unwrap().clone();
            let id = session.id.clone();
            files.into_iter().map(move |file| (id.clone(), file.as_str().unwrap().to_owned()))
        };
        let mut recorded: Vec<_> = sessions.iter().flat_map(listed).collect();
        [&mut expected, &mut touches, &mut recorded].into_iter().for_each(|list| list.sort());
        assert_eq!(touches, expected);
        assert_eq!(recorded, expected);
    });
}

#[test]
fn rotation_drops_no_holding_or_claim_and_revives_no_released_one() {
    let scratch = Scratch::plain();
    let [a, b, c] = ["aaa", "bbb", "ccc"].map(|name| scratch.session(Claude, name));
    a.edit("held.py");
    a.edit("released-early.py");
    a.ask_edit("claimed.py");
    scratch.fill_log(997);
    a.edit("released-late.py");
    a.svs(&["peers", "release", "released-early.py", "released-late.py"]).success();
    c.edit("other.py");
    assert_eq!(scratch.lines("file-touches.jsonl").len(), 999);
    for _ in 0..3 {
        c.edit("other.py");
        assert_eq!(scratch.lines("file-touches.jsonl").len(), 200);
        b.ask_edit("held.py").denied();
        b.ask_edit("claimed.py").denied();
        b.ask_edit("released-early.py").assert_silent();
        b.ask_edit("released-late.py").assert_silent();
        b.send("PostToolBatch", json!({}));
        scratch.fill_log(999);
    }
    a.end();
    c.edit("other.py");
    a.start();
    b.ask_edit("held.py").denied();
}

#[test]
fn fifty_hooks_on_a_cold_cache_all_answer() {
    undisturbed(
        || Scratch::plain().with_cold_cache(),
        |scratch| {
            assert_eq!(
                winners(&at_once(&crowd(scratch, 50), |session| session.ask_edit("api.py"))),
                1
            );
            assert!(!scratch.logged().contains("\"fault\""), "{}", scratch.logged());
            let cached = files_below(&scratch.cache);
            let count =
                |kind: &str| cached.iter().filter(|file| file.extension().unwrap() == kind).count();
            assert_eq!([count("cwasm"), count("tmp"), count("lock")], [4, 0, 0], "{cached:?}");
        },
    );
}
