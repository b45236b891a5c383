use svs_sdk::matcher::{Operation, OperationKind, PullRequest};

use super::compare;
use crate::analyse;

fn check(cases: &[(&str, &str)]) {
    compare(cases, |line| {
        analyse(line).operations.into_iter().map(describe).collect::<Vec<_>>().join("; ")
    });
}

fn describe(operation: Operation) -> String {
    let flag = |name: &str, set: bool| set.then(|| name.to_owned());
    let request = |name, request: PullRequest| {
        let repository = request.repository.map(|name| format!("in {name}"));
        (
            name,
            vec![
                request.selector,
                repository,
                flag("draft", request.draft),
                flag("deferred", request.deferred),
            ],
        )
    };
    let (name, mut parts) = match operation.kind {
        OperationKind::Commit(commit) => {
            ("commit", vec![commit.message, flag("amend", commit.amend)])
        }
        OperationKind::Push(push) => {
            let flags = [
                ("?", !push.literal),
                ("delete", push.delete),
                ("force", push.force),
                ("all", push.all_branches),
                ("tags", push.tags),
            ];
            let words = [push.remote].into_iter().chain(push.refspecs.into_iter().map(Some));
            ("push", words.chain(flags.map(|(name, set)| flag(name, set))).collect())
        }
        OperationKind::PrCreate(created) => request("create", created),
        OperationKind::PrMerge(merged) => request("merge", merged),
        OperationKind::PrReady(readied) => request("ready", readied),
        OperationKind::Switch(switch) => {
            ("switch", vec![switch.to, flag("or path", switch.may_be_path)])
        }
        OperationKind::Other(name) => ("other", vec![Some(name)]),
    };
    let directory = operation.directory.unwrap_or("?".into());
    parts.extend([flag(&format!("@{directory}"), directory != "."), flag("&", operation.detached)]);
    parts.into_iter().flatten().fold(name.into(), |text, part| text + " " + &part)
}

#[test]
fn commits() {
    check(&[
        ("git commit -ma --message=b --amen", "commit a\n\nb amend"),
        ("git commit -m \"$(cat <<'E'\na $b\n\nc\nE\n)\"", "commit a $b\n\nc"),
        ("v=1; git commit -F - <<E\na $v\nE", "commit a 1"),
        (r"printf 'a\n\n%s\n' b | git commit -F-", "commit a\n\nb"),
        (
            r#"git commit -m "a $(date)"; git commit -F f; git commit -F -; git commit --fixup a -m b"#,
            "commit; commit; commit; commit",
        ),
        ("git commit --later-option -m a", "commit a"),
        (
            "git commit --dry; git commit --porcelain; git commit --help; git --help commit; git help commit",
            "",
        ),
    ]);
}

#[test]
fn pushes() {
    check(&[
        ("git push; git push -fu -o x o a b:c", "push; push o a b:c force"),
        ("git push o +a; git push --force-with-lease=a:b o", "push o +a force; push o force"),
        ("git push o -d a; git push o :a", "push o a delete; push o :a delete"),
        (
            "git push --repo o --all; git push o --tags tag v1",
            "push o all; push o refs/tags/v1 tags",
        ),
        (r#"git push o "$b""#, "push o $b ?"),
        ("git push -vn; git push --dry-r; git subtree push", ""),
        ("for r in a b; do git push $r; done", "push a; push b"),
    ]);
}

#[test]
fn pull_requests() {
    check(&[
        ("gh pr create -d -t --help; gh pr new --draft=false", "create draft; create"),
        (
            "GH_REPO=a/b gh pr merge -ds 1; GH_REPO=a/b gh pr merge -Rc/d",
            "merge 1 in a/b; merge in c/d deferred",
        ),
        (
            "gh --repo a/b pr merge --auto -b x y; gh pr merge --disable-auto",
            "merge y in a/b deferred; merge deferred",
        ),
        (r#"gh pr ready --undo 1; gh pr ready "$n""#, "ready 1 draft; ready"),
        ("gh pr create -w; gh pr ready -h; gh pr view 1; gh help pr merge", ""),
    ]);
}

#[test]
fn switches() {
    check(&[
        (
            "git switch a; git switch -c b a; git checkout -B c; git checkout -",
            "switch a; switch b; switch c; switch -",
        ),
        (
            "git checkout a; git checkout a --; gh pr checkout 1",
            "switch a or path; switch a; switch",
        ),
        (
            "git checkout .; git checkout -- a; git checkout *.py; git checkout a b; git checkout HEAD",
            "",
        ),
    ]);
}

#[test]
fn places_and_background() {
    check(&[
        ("git -C a push; cd ~/b; git push; cd $c; git push", "push @a; push @~/b; push @?"),
        ("git --git-dir=a/.git push", "push @a"),
        ("git push a; git push b && git push c & git push d", "push a; push b &; push c &; push d"),
        ("nohup sh -c 'git push' &\ngit push a", "push &; push a"),
    ]);
}

#[test]
fn what_the_exit_status_says() {
    let statuses = |line: &str| {
        let operations = analyse(&line.replace('P', "git push")).operations;
        let status = |operation: &Operation| match &operation.extra[..] {
            [(key, value)] if key == "exit-status" => value.clone(),
            _ => "-".into(),
        };
        operations.iter().map(status).collect::<Vec<_>>().join(" ")
    };
    let cases = [
        ("P; P\nP;\n\n# done", "- - own"),
        ("P && P && P 2>&1", "implied implied own"),
        ("P && P || P && P && P", "- - - implied own"),
        ("(P; P) && { P; }", "- implied own"),
        ("P | P", "- own"),
        ("P && git log | tail", "implied"),
        ("git commit -m 'a; b || c | d' && echo 'e & f'", "implied"),
        ("git commit -F - <<E && P\nfi\nE", "implied own"),
        ("f() { P; }; f; timeout 9 bash -c 'P && P'", "- implied own"),
        ("echo $(P) <(P) && ! P", "- - -"),
        ("if P; then P; fi", "- -"),
        ("for r in a b; do P; done", "- -"),
        ("while P; do P; done", "- -"),
        ("case $a in b) P;; esac", "-"),
        ("P &", "-"),
        ("setsid -f P", "-"),
        ("[ -f a ] && exit 0; P", "-"),
        ("f() { test a || return 0; P; }; f", "-"),
        ("P && exit", "implied"),
    ];
    compare(&cases, statuses);
}
