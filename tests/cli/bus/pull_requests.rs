//! The outputs are those of gh's `pr create`, `pr ready` and `pr merge`.

use super::{around, record};
use crate::support::{CLIENTS, Client, Scratch, Session};
use serde_json::{Value, json};

const URL: &str = "https://github.com/example/app/pull";

/// The recorded pull request afterwards.
fn gh(session: &Session, line: &str, status: i32, output: &str) -> Value {
    around(session, line, || (status, output.to_owned()));
    record(session)["last_pr"].clone()
}

fn request(number: u32, state: &str) -> Value {
    json!({"number": number, "url": format!("{URL}/{number}"), "state": state})
}

#[test]
fn a_pull_request_is_followed_from_draft_to_merged_without_a_terminal() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let session = scratch.session(client, "a");
        let said = |words| format!("✓ Pull request example/app#7 is {words}\n");
        for (line, status, output, state) in [
            (
                "gh pr create -d --fill",
                0,
                format!("Warning: 1 uncommitted change\n{URL}/7\n"),
                "draft",
            ),
            ("gh pr ready | tail -1", 0, said("marked as \"ready for review\""), "open"),
            ("gh pr ready 7 --undo", 0, said("converted to \"draft\""), "draft"),
            ("gh pr ready 2>/dev/null", 0, String::new(), "open"),
            ("gh pr merge --auto --squash", 0, String::new(), "open"),
            (
                "gh pr merge --squash",
                1,
                "X Pull request example/app#7 is not mergeable: x.\n".into(),
                "open",
            ),
            ("gh pr merge --squash 2>/dev/null | tail", 0, String::new(), "open"),
            (
                "gh pr merge -s && grep x y",
                0,
                "GraphQL: Base branch was modified.\n".into(),
                "open",
            ),
            ("echo $(gh pr merge -s 2>/dev/null)", 0, String::new(), "open"),
            ("gh pr merge --squash || true", 0, String::new(), "open"),
            ("if gh pr checks; then gh pr merge -s; fi", 0, String::new(), "open"),
            ("gh pr merge \"$n\" --squash", 0, String::new(), "open"),
            ("gh pr merge other-branch --squash", 0, String::new(), "open"),
            ("git switch -c other && gh pr merge --squash", 0, String::new(), "open"),
            (
                "gh pr merge",
                0,
                "! Pull request example/app#7 is already queued to merge\n".into(),
                "open",
            ),
            ("gh pr merge 7", 0, String::new(), "open"),
            (
                "gh pr merge 7 --squash",
                0,
                "! The merge strategy for main is set by the merge queue\n".into(),
                "open",
            ),
            ("gh pr checks || exit 0; gh pr merge -s", 0, String::new(), "open"),
            ("gh pr merge --squash -b 'a; b' -d && git pull", 0, String::new(), "merged"),
        ] {
            assert_eq!(
                gh(&session, line, status, &output),
                request(7, state),
                "{client:?}: {line}"
            );
        }
    }
}

#[test]
fn what_gh_says_on_a_terminal_decides() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    let created = format!("\nCreating pull request for x into main in example/app\n\n{URL}/7\n");
    assert_eq!(
        gh(&session, "gh pr create -t 'Closed draft' -b x", 0, &created),
        request(7, "open")
    );
    for words in [
        "automatically merged when all requirements are met",
        "added to the merge queue for main when ready",
    ] {
        let output = format!("✓ Pull request example/app#7 will be {words}\n");
        assert_eq!(gh(&session, "gh pr merge 7 -s", 0, &output), request(7, "open"));
    }
    for (output, number) in [
        ("✓ Merged pull request #7 (Title)", 7),
        ("\u{1b}[35m✓\u{1b}[0m Squashed and merged pull request example/app#8 (Fix #3)", 8),
        ("! Pull request example/app#9 was already merged", 9),
    ] {
        assert_eq!(gh(&session, "gh pr merge -s; false", 1, output), request(number, "merged"));
    }
}

#[test]
fn a_url_that_is_not_a_new_pull_requests_is_passed_over() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    let exists =
        format!("a pull request for branch \"x\" into branch \"main\" already exists:\n{URL}/7\n");
    for (line, output) in [
        ("gh pr create --fill 2>&1 | tail", exists),
        ("gh pr create --fill; gh pr comment -b x", format!("{URL}/7#issuecomment-1\n")),
        ("gh pr create --dry-run --fill", format!("body:\n{URL}/7\n")),
        ("gh pr view --json url -q .url", format!("{URL}/7\n")),
    ] {
        assert_eq!(gh(&session, line, 0, &output), Value::Null, "{line}");
    }
}

#[test]
fn a_silent_merge_takes_its_url_from_the_command_or_the_remotes() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    let url = |line| gh(&session, line, 0, "")["url"].clone();
    assert_eq!(
        gh(&session, "gh pr merge 1 -s", 0, ""),
        json!({"number": 1, "url": null, "state": "merged"})
    );
    assert_eq!(
        url("gh pr merge -R git.example.com/o/r 2 -s"),
        "https://git.example.com/o/r/pull/2"
    );
    assert_eq!(
        url("gh pr merge https://github.com/o/r/pull/3/files -s"),
        "https://github.com/o/r/pull/3"
    );
    scratch.sh("git remote add origin git@github.com-work:me/fork.git");
    assert_eq!(url("gh pr merge '#4' -s"), "https://github.com/me/fork/pull/4");
    scratch.sh("git remote add upstream https://me:secret@github.com/example/app");
    assert_eq!(url("gh pr merge 5 -s"), "https://github.com/example/app/pull/5");
    scratch.sh("git config remote.origin.gh-resolved base");
    assert_eq!(url("gh pr merge 6 -s"), "https://github.com/me/fork/pull/6");
}

#[test]
fn a_url_that_another_command_of_the_line_printed_is_not_taken_for_the_new_one() {
    let scratch = Scratch::new();
    let session = scratch.session(Client::Claude, "a");
    for (line, printed, recorded) in [
        ("gh pr edit 5 --add-label x && gh pr create -f", &[5, 6][..], 6),
        ("gh pr list --json url -q '.[].url'; gh pr create -f", &[2, 1, 7], 7),
        ("gh pr create -f; gh pr edit 3 -b x", &[8, 3], 8),
        ("gh pr view --json url -q .url || gh pr create -f", &[2], 8),
        ("gh pr edit 5 -b x && gh pr create -f && gh pr edit 3 -b x", &[5, 9, 3], 8),
        ("git config remote.x.url; gh pr list; gh pr create -f | tail -1", &[10], 10),
    ] {
        let output: String = printed.iter().map(|number| format!("{URL}/{number}\n")).collect();
        assert_eq!(gh(&session, line, 0, &output), request(recorded, "open"), "{line}");
    }
}
