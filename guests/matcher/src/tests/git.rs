use super::check;

#[test]
fn add() {
    check(&[
        (
            "git add -A; git add .; git add --no-ignore-removal",
            "absorb [MN]; absorb [MN] .; absorb [MN]",
        ),
        ("git add -u; git add -f a; git add --upd a", "absorb [M]; absorb [MNI] a; absorb [M] a"),
        ("git add; git add -nA; git add -p; git add -i; git add --dry .; git add -h", ""),
        ("git add --dry-run --no-dry-run --chmod +x a", "absorb [MN] a"),
        ("GIT_INDEX_FILE=i git add -A", ""),
        ("git add -N a; git rm --cached a", "intend a; untrack a"),
    ]);
}

#[test]
fn commit() {
    check(&[
        (
            "git commit -m x; git commit -am x; git commit -ma",
            "absorb [S]; absorb [SM]; absorb [S]",
        ),
        ("git commit -m 'undo git reset --hard' -- a", "absorb [SM] a"),
        ("git commit -i a -m x", "absorb [SM] a; absorb [S]"),
        ("git commit --amend --only; git commit --fixup=reword:HEAD; git commit -a --short", ""),
        ("git commit -nS -uno --no-edit --no-verify --author a -C HEAD", "absorb [S]"),
        (r#"git commit -m "$m""#, "absorb [S]"),
    ]);
}

#[test]
fn unknown_words_never_widen() {
    check(&[
        (
            r#"git add "$f"; git add -A $f; git commit -m x "$f"; git stash push -- $f; git clean -f $f; git reset $f"#,
            "?",
        ),
        (r#"git add a "$f""#, "absorb [MN] a; ?"),
        (r#"git add "$f" ':!a'; git add . ":!$f"; git clean -f -e "$f""#, "?"),
        (r#"git add -A --pathspec-from-file=f; git -C "$d" reset --hard; git $verb"#, "?"),
        (r#"git reset --hard "$r""#, "discard [SM]; ?"),
    ]);
}

#[test]
fn pathspecs() {
    check(&[
        (
            "git add :/ ':!a' :^*.b ':(glob)**/c' *.d '*.e'",
            "absorb [MN] :/,:!a,:^*.b,:(glob)**/c,<*.d>,*.e",
        ),
        ("git --literal-pathspecs add a '*' :b", "absorb [MN] a,:(literal)*,:(literal):b"),
        ("GIT_ICASE_PATHSPECS=1 git add a :!b", "absorb [MN] :(icase)a,:(exclude,icase)b"),
        ("git --noglob-pathspecs add '*' ':(glob)*'", "absorb [MN] :(literal)*,:(glob)*"),
        (r#"git -C a add "$PWD/a/x" "$PWD/y""#, "absorb [MN] ./x,../y @a"),
    ]);
}

#[test]
fn repositories() {
    check(&[
        ("cd a; git -C b -C '' -C ../c add .", "absorb [MN] . @a/c"),
        ("git --git-dir a/.git --work-tree a add .", "absorb [MN] . @a"),
        ("export GIT_DIR=../.git GIT_WORK_TREE=..; git stash", "discard [SM] @.."),
        ("cd a; git --work-tree=.. add .", "absorb [MN] . @a"),
        ("GIT_DIR=/x; git stash", "discard [SM]"),
        ("git --git-dir=$HOME/.dotfiles --work-tree=$HOME reset --hard", "?"),
        (
            r#"cd "$(git rev-parse --show-toplevel)" && git add . a && git stash"#,
            "absorb [MN] :(top),:(top)a; discard [SM]",
        ),
    ]);
}

#[test]
fn restore() {
    check(&[
        ("git restore a; git restore -W a", "discard [M] a; discard [M] a"),
        ("git restore --staged a; git restore -SW a", "unstage a; discard [SM] a"),
        (
            "git restore -s v1 a; git restore --overlay -sv1 a",
            "discard [SM] a source=v1; discard [] a source=v1",
        ),
        ("git restore; git restore -p a", ""),
    ]);
}

#[test]
fn checkout() {
    check(&[
        (
            "git checkout -- .; git checkout .; git checkout '*.py'",
            "discard [M] .; discard [M] .; discard [M] *.py",
        ),
        (
            "git checkout v1 -- a; git checkout HEAD~2 a",
            "discard [] a source=v1; discard [] a source=HEAD~2",
        ),
        ("git checkout a", "discard [M] a unless=a"),
        ("git checkout a b", "discard [M] a,b unless=a; discard [] b source=a"),
        (
            "git checkout main; git checkout -b a b; git checkout a --; git checkout -; git checkout -p .",
            "",
        ),
        (
            "git checkout -f; git checkout -f main; git checkout -fb a",
            "discard [SM]; discard [SM] source=main; discard [SM]",
        ),
        ("git checkout -f a.py", "discard [M] a.py unless=a.py; discard [] source=a.py"),
        (
            "git switch --discard a; git switch -f -",
            "discard [SM] source=a; discard [SM] source=@{-1}",
        ),
        ("git switch a; git switch -fc a", ""),
    ]);
}

#[test]
fn reset() {
    check(&[
        ("git reset --hard; git reset -q v1 --ha", "discard [SM]; discard [SM] source=v1"),
        (
            "git reset; git reset HEAD~; git reset a; git reset HEAD a; git reset v1 -- a",
            "unstage; unstage source=HEAD~; unstage a; unstage a; unstage a source=v1",
        ),
        ("git reset --merge; git reset --keep v1", "discard [S]; unstage source=v1"),
        (
            "git reset --soft HEAD~; git reset --hard --soft; git reset --hard -- a; git reset -p",
            "",
        ),
    ]);
}

#[test]
fn clean() {
    check(&[
        (
            "git clean -f; git clean -xdf -e a b; git clean -fX",
            "clean [N]; clean [NI] -d -ea b; clean [I]",
        ),
        ("git clean -d; git clean -fn; git clean -fi; git clean -fxX", ""),
        ("git clean -ffd", "clean [N] -d -ff"),
        ("git -c clean.requireForce=false clean", "clean [N]"),
    ]);
}

#[test]
fn stash() {
    check(&[
        (
            "git stash; git stash -u; git stash push --all",
            "discard [SM]; discard [SMN]; discard [SMNI]",
        ),
        ("git stash -k; git stash --staged -- a", "discard [M]; discard [S]"),
        (
            "git stash push -m x a; git stash -- a; git stash save a",
            "discard [SM] a; discard [SM] a; discard [SM]",
        ),
        ("git stash list; git stash show -p; git stash pop; git stash drop; git stash create", ""),
        ("git stash -p; git stash -u a; git stash -h", ""),
    ]);
}

#[test]
fn rm_and_mv() {
    check(&[
        ("git rm a; git rm -rf a", "discard [C] a; discard [CSM] a"),
        ("git rm -f a", "discard [CSM] a,:!a/*"),
        ("git rm -n a; git rm -f .; git mv -n a b", ""),
        ("git mv a b", "replace -r -n a to b; discard [CSM] a; discard [NI] a/*"),
        ("git mv -f '[a]' b/", "replace -r [a] into b/; discard [CSM] :(literal)[a]"),
    ]);
}

#[test]
fn history() {
    check(&[
        (
            "git rebase --abort; git rebase --skip",
            "discard [SM] during=rebase; discard [SM] during=rebase",
        ),
        ("git merge --abort; git am --abo", "discard [S] during=merge; discard [S] during=am"),
        (
            "git cherry-pick --abort; git revert --abort",
            "discard [S] during=cherry-pick; discard [S] during=revert",
        ),
        ("git rebase -i --autostash a; git pull --autostash", "discard [SM]; discard [SM]"),
        (
            "git -c rebase.autoStash=true pull -r; git -c merge.autostash merge a",
            "discard [SM]; discard [SM]",
        ),
        (
            "git -c rebase.autoStash=true rebase --no-autostash; git -c rebase.autoStash=true rebase --continue",
            "",
        ),
        ("git rebase --autosquash a; git merge -m --abort a; git pull --rebase; git diff", ""),
        ("git worktree remove --force ../a; git worktree remove b", "discard -r ../a"),
    ]);
}
