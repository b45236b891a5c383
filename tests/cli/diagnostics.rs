//! The trace and the log: what they say, and what they never keep.

use crate::support::{Answer, BINARY, CLIENTS, Client::*, Scratch, Session, files_below};

#[test]
fn the_trace_says_why_on_stderr_and_leaves_the_answer_alone() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    a.edit("api.py");
    let trace =
        |session: &Session, file| session.ask_through(session.hook().env("SVS_DEBUG", "1"), file);
    let denied = trace(&b, "src/../api.py");
    denied.denied();
    let root = scratch.root.display();
    let (project, path) = (format!("project {root}"), format!("edit {root}/api.py"));
    for fact in [&project, "bridge-claude", &path, "held by aaa00000 (active", "collision: deny"] {
        assert!(denied.stderr.contains(fact), "{fact}: {}", denied.stderr);
    }
    let nameless = Session { id: String::new(), ..b.clone() };
    for (passed, why) in [
        (trace(&b, "ui.py"), "verdict: pass"),
        (trace(&b, "../notes.txt"), "outside the project"),
        (trace(&nameless, "new.py"), "no session id"),
        (Answer::of(b.hook().env("SVS_DEBUG", "1"), b"{"), "not one JSON object"),
    ] {
        assert!(passed.stdout.is_empty() && passed.stderr.contains(why), "{passed:#?}");
    }
}

#[test]
fn the_log_keeps_two_files_of_bounded_size() {
    let scratch = Scratch::plain();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    a.edit("api.py");
    for _ in 0..2 {
        scratch.write(scratch.state("log.jsonl"), "{}\n".repeat((128 << 10) / 3));
        b.ask_edit("api.py").denied();
    }
    b.ask_edit("api.py").denied();
    assert!(scratch.logged().len() < 130 << 10);
    let [entry] = scratch.lines("log.jsonl").try_into().unwrap();
    assert_eq!([&entry["kind"], &entry["sessionId"]], ["refusal", &b.id]);
    assert_eq!(entry["text"], "deny Edit of api.py (built-in collision)");
}

#[test]
fn no_variable_command_line_or_content_is_kept() {
    const SECRET: &str = "hunter2-swordfish";
    for client in CLIENTS {
        let scratch = Scratch::new();
        let (a, b) = (scratch.session(client, "aaa"), scratch.session(client, "bbb"));
        let lines = [
            format!("TOKEN={SECRET} curl -u {SECRET} x > api.py"),
            format!("git commit -qam work && echo {SECRET}"),
            format!("echo '{SECRET}"),
        ];
        let mut calls: Vec<_> = lines.iter().map(|line| a.shell_call(line)).collect();
        calls.push(a.write_call("api.py", SECRET));
        let assert_kept_nowhere = || {
            let logs = [scratch.cache.join("svs-host/log.jsonl")];
            for file in files_below(&scratch.home).into_iter().chain(logs) {
                assert!(!scratch.read(&file).contains(SECRET), "{}", file.display());
            }
        };
        for (session, call) in
            [&a, &b].into_iter().flat_map(|s| calls.iter().map(move |call| (s, call)))
        {
            for payload in [session.before_payload(call), session.after_payload(call, 0, SECRET)] {
                Answer::of(session.hook().env("TOKEN", SECRET), payload.to_string().as_bytes())
                    .success();
                assert_kept_nowhere();
            }
        }
        assert!(scratch.logged().contains("deny Bash of api.py"), "{}", scratch.logged());
    }
}

#[test]
fn a_command_that_is_suggested_works_whatever_the_files_name() {
    let scratch = Scratch::plain();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    let file = "-it's $(touch ran) *.py";
    a.edit(file);
    b.ask_edit(file).denied();
    let told = a.prompt("go on").for_model();
    let (arguments, _) = told.split_once("`svs-host ").unwrap().1.split_once('`').unwrap();
    let mut shell = scratch.command("bash");
    shell.args(["-c", &format!("\"$0\" {arguments}"), BINARY]);
    Answer::of(shell.env(Claude.session_variable(), &a.id), b"").success();
    b.ask_edit(file).assert_passes();
    assert!(!scratch.root.join("ran").exists());
}
