use super::{around, commit, head, in_every_setup, record, run, with_remote};
use crate::support::Client;
use serde_json::{Value, json};

#[test]
fn a_push_is_recorded_however_it_is_made() {
    in_every_setup(with_remote, |session, shell| {
        let scratch = session.scratch;
        for (line, branch, revision) in [
            ("git push", "main", "HEAD"),
            ("git push -q", "main", "HEAD"),
            ("git push origin HEAD 2>&1 | tail -1", "main", "HEAD"),
            ("git push --porcelain && false", "main", "HEAD"),
            ("git push -q origin HEAD:refs/heads/feat/x", "feat/x", "HEAD"),
            ("git push -f origin HEAD~2:feat/x", "feat/x", "HEAD~2"),
            ("git push -q origin HEAD~4:feat/x main", "main", "HEAD"),
            ("git push ../remote.git HEAD:by-url", "by-url", "HEAD"),
            ("git push ../remote.git HEAD:by-url", "by-url", "HEAD"),
            ("git push -q origin \"$(git branch --show-current)\"", "main", "HEAD"),
            ("git worktree add -q wt && cd wt && git push -q origin HEAD -u", "wt", "HEAD"),
            ("git checkout -qb topic && git push -qu origin topic", "topic", "HEAD"),
            (
                "git branch -qu origin/main && git config push.default upstream && git push -q",
                "main",
                "HEAD",
            ),
        ] {
            scratch.sh("git commit -q --allow-empty -m more");
            shell(line);
            let pushed = json!({"branch": branch, "ref": commit(scratch, ".", revision)["sha"]});
            assert_eq!(record(session)["last_push"], pushed, "{line}");
        }
    });
}

#[test]
fn a_push_that_moved_no_branch_is_not_recorded() {
    in_every_setup(with_remote, |session, shell| {
        let scratch = session.scratch;
        scratch.sh("git push -q origin main:old && git tag v1");
        for line in [
            "git push",
            "git push origin --delete old",
            "git push --tags",
            "git commit -q --allow-empty -m ahead && git push --dry-run",
            "git tag -f v1 && git push -f origin v1",
            "echo \"git push\"",
            "git push nowhere main 2>&1 | tail -1",
            "git push ../remote.git -n HEAD:new; git push -q nowhere",
            "git push -q ../remote.git HEAD:main; git commit -q --amend --allow-empty -m other",
            "git push",
            "git push -q 2>&1 | tail -3",
            "git fetch 2>&1 | tail -1; git push 2>&1 | tail",
        ] {
            shell(line);
            assert_eq!(record(session)["last_push"], Value::Null, "{line}");
        }
    });
}

#[test]
fn a_push_made_meanwhile_or_just_before_is_not_taken() {
    let scratch = with_remote();
    let [a, b] = ["a", "b"].map(|name| scratch.session(Client::Claude, name));
    a.shell("git push -q");
    around(&a, "git push -q", || {
        scratch.sh("git push -q origin main:theirs");
        run(&a, "git push -q")
    });
    scratch.sh("git commit -q --allow-empty -m more");
    around(&a, "git push -q", || {
        b.shell("git push -q");
        run(&a, "git push -q")
    });
    assert_eq!(record(&a)["last_push"], Value::Null);
    assert_eq!(record(&b)["last_push"]["ref"], head(&scratch)["sha"]);
}

#[test]
fn a_quiet_push_is_found_among_reftables() {
    let scratch = with_remote();
    scratch.sh("git refs migrate --ref-format=reftable || true");
    let session = scratch.session(Client::Claude, "a");
    session.shell("git commit -q --allow-empty -m more && git push -q");
    assert_eq!(
        record(&session)["last_push"],
        json!({"branch": "main", "ref": head(&scratch)["sha"]})
    );
}

#[test]
fn a_password_in_a_url_is_kept_nowhere() {
    let scratch = with_remote();
    let session = scratch.session(Client::Claude, "a");
    session.ask_shell("git push https://me:hunter2@example.invalid/a/b main").assert_passes();
    assert!(scratch.state(&format!("bus/{}.open.json", session.id)).exists());
    assert_eq!(scratch.try_sh(&scratch.root, "grep -r hunter2 .claude").status, 1);
}
