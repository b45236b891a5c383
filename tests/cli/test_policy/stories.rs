//! What steps do, and that every expectation can fail.

use super::{assert_ends, beside, report, run};
use crate::support::{BINARY, Scratch};
use std::{fs, path::Path};

#[test]
fn each_expectation_holds_when_true_and_fails_when_false() {
    let told = "runs note hello";
    let rows = [
        ("runs ls", "pass", "note"),
        ("runs note a b", "note \"a\" \"b\"", "note \"a\" \"c\""),
        ("runs ask why", "ask \"why\"", "deny \"why\""),
        ("runs deny no", "deny", "pass"),
        (told, "model told \"hello\"", "model told \"bye\""),
        (told, "user told \"hello\"", "user told \"bye\""),
        ("runs log hm", "log \"hm\"", "log \"ha\""),
        ("runs panic\nexpect fault", "fault \"crashed\"", "fault \"fuel\""),
        ("edits a", "event tool.name = \"Edit\"", "event tool.name = \"Write\""),
        (told, "reply systemMessage = \"hello\"", "reply systemMessage = \"hell\""),
        (told, "stdout \"hello\"", "stderr"),
        ("runs ls", "status 0", "status 2"),
        ("runs ls", "silence", "ignored"),
        ("runs ls -l", "command ls -l", "command ls"),
        ("runs git push", "operations push", "operations nothing"),
        ("runs echo >a >>b", "writes a b", "writes a"),
        ("runs echo >a >>b", "edits b", "replaces b"),
        ("runs $x", "opaque", "discards a"),
    ];
    let case = |step: &str, check: &str, passes: bool| {
        format!("case: {passes} {check}\nalice {step}\nexpect {check}\n")
    };
    let cases = rows.map(|(step, right, wrong)| {
        let (not_right, not_wrong) = (format!("not {right}"), format!("not {wrong}"));
        [(right, true), (wrong, false), (&not_right, false), (&not_wrong, true)]
            .map(|(check, passes)| case(step, check, passes))
            .concat()
    });
    let report = report(&beside("unruly", cases.concat()));
    let cases = report["suites"][0]["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 4 * rows.len(), "{report:#}");
    for case in cases {
        assert_eq!(case["passed"], case["name"].as_str().unwrap().starts_with("true"), "{case:#}");
    }
}

#[test]
fn what_was_not_checked_makes_no_pass() {
    for (story, actual) in [
        ("alice runs panic\nexpect ask", "it crashed"),
        ("alice runs panic\nexpect not fault \"fuel\"\nexpect ask", "it crashed"),
        ("alice runs deny it\nalice runs ls\nexpect pass", "deny: it"),
        ("claude sends {}\nexpect not deny", "no bridge made an event"),
        ("alice edits a\nexpect not opaque", "the matcher was given no command"),
        ("alice edits a\nexpect not event tol = 1", "there is no `tol`"),
        ("alice finishes\nexpect pass", "there is no call in flight"),
    ] {
        let report = report(&beside("unruly", format!("case: a\n{story}")));
        let failure = &report["suites"][0]["cases"][0]["failure"];
        assert!(failure["actual"].as_str().unwrap_or_default().contains(actual), "{report:#}");
    }
}

#[test]
fn the_hooks_limits_hold() {
    let cases = "case: a loop\nalice runs loop\nexpect fault \"out of fuel\"\nexpect ask \"on_error\"\n\
        case: greed\nalice runs allocate\nexpect fault \"out of memory\"\n\
        case: excused\nsettings policy.unruly.on_error = 'pass'\n\
        alice runs recurse\nexpect fault \"stack\"\nexpect pass\n";
    assert_ends(&run(&beside("unruly", cases), &["rules"]), 0, &["3 passed"]);
}

#[test]
fn a_folder_may_be_called_head_though_a_file_may_not() {
    let cases = "case: a\nfile src/Head/a.tsx\nalice writes src/Head/b.tsx\n\
        alice runs git add -A\nexpect absorbs src/Head/a.tsx src/Head/b.tsx";
    assert_ends(&run(&beside("quiet", cases), &["rules"]), 0, &["1 passed"]);
    assert_ends(&run(&beside("quiet", "file src/HEAD"), &["rules"]), 1, &["git's own files"]);
}

#[test]
fn a_policy_sees_the_fake_clock() {
    let cases = "case: a\ntime is 2030-01-01T00:00:00Z\n2 days pass\nalice runs deny request\n\
        expect deny \"now-ms: 1893628800001\"";
    assert_ends(&run(&beside("unruly", cases), &["rules"]), 0, &["1 passed"]);
}

#[test]
fn cases_share_no_state_and_are_reported_in_order() {
    let case =
        |n| format!("case: {n}\ns{n} edits a\nexpect pass\nbob edits a\nexpect deny \"s{n}\"\n");
    let report = report(&beside("quiet", (0..100).map(case).collect::<String>()));
    assert_eq!(report["passed"], 100);
    assert!((0..100).all(|n| report["suites"][0]["cases"][n]["line"] == 5 * n + 1));
}

#[test]
fn an_added_bridge_is_tested_without_being_trusted() {
    let cases = "case: a\nalice edits api.py\ntoy sends\n| toy t edit api.py\n\
        expect event client = \"toy\"\nexpect stdout \"deny \" \"api.py\"\n\
        toy sends\n| toy t\nexpect ignored\nexpect log \"ignored: expected: toy SESSION\"\n";
    let scratch = Scratch::plain();
    scratch.drop_in("bridge-toy", "bridge-toy");
    scratch.write("toy.cases", cases);
    assert_ends(&run(&scratch, &["toy.cases"]), 0, &["1 passed", "only after `policy trust`"]);
    assert_eq!(scratch.listed("bridge-toy")["state"], "untrusted");
}

#[test]
fn a_case_runs_no_command_and_changes_nothing_outside_its_folder() {
    let scratch = beside("quiet", "");
    let (root, temporary) = (scratch.root.display(), scratch.home.join("tmp"));
    let cases = format!(
        "case: a\nalice runs touch \"{root}/ran\"\nalice writes \"{root}/written\"\n\
         alice writes ../../../climbed\n\
         claude sends {{\"hook_event_name\": \"SessionStart\", \"session_id\": \"b\", \"cwd\": \"{root}\"}}\n\
         expect pass"
    );
    scratch.write("rules/quiet.cases", cases);
    fs::create_dir(&temporary).unwrap();
    let mut command = scratch.command(BINARY);
    let output = command.env("TMPDIR", &temporary).args(["test-policy", "rules"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let count = |folder: &Path| fs::read_dir(folder).unwrap().count();
    assert_eq!([count(&scratch.root), count(&temporary)], [1, 0]);
}

#[test]
fn the_example_in_the_docs_passes() {
    let scratch = Scratch::plain();
    scratch.svs(&["policy", "add", "protected-paths"]).success();
    let example = include_str!("../../../docs/cases.md").split("```").nth(1).unwrap();
    scratch.write("docs.cases", example.trim_start_matches("text"));
    assert_ends(&run(&scratch, &["docs.cases"]), 0, &["2 passed"]);
}
