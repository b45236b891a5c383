//! Which commands are refused, and which pass in silence.

use super::holders;
use crate::support::{CLIENTS, Client::Claude, Scratch};

const HARMFUL: [&str; 8] = [
    "cd src && sed -i s/a/b/ ../api.py",
    "echo x | tee api.py",
    "rm -rf .",
    "git reset --hard",
    "git checkout -- .",
    "git stash",
    "git add -A",
    "git commit -am x",
];

const MORE_HARMFUL: [&str; 17] = [
    "cd \"$(git rev-parse --show-toplevel)\" && rm api.py",
    "echo x >> api.py",
    "perl -pi -e s/a/b/ *.py",
    "cp ui.py api.py",
    "mv api.py src",
    "touch api.py",
    "f=api; truncate -s 0 $f.py",
    "dd if=ui.py of=api.py",
    "install ui.py api.py",
    "ln -sf ui.py api.py",
    "bash <<'EOF'\nrm api.py\nEOF",
    "git -C src restore :/",
    "git rm -f '*.py'",
    "git mv api.py old.py",
    "git switch --discard-changes main",
    "git pull --rebase --autostash",
    "git clean -fdx",
];

const HARMLESS: [&str; 18] = [
    "mv -n api.py ui.py",
    "git worktree remove --force .",
    "sed -n 1p api.py",
    "cp api.py /tmp/x",
    "git diff",
    "git stash list",
    "git restore ui.py",
    "git commit -m \"undo git reset --hard\" -- ui.py",
    "git commit -m 'only what is staged'",
    "git add -A --dry-run",
    "git clean -fd",
    "git clean -ndx",
    "git rebase --abort",
    "git stash -- ui.py",
    "cd src && git checkout -- .",
    "rm -rf src",
    "rm \"$unknown\"",
    "cat > notes.md <<'EOF'\nrm api.py\nEOF",
];

#[test]
fn a_command_that_would_hit_a_peer_is_denied_and_says_whose_work_it_is() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(client, "bbb"));
        a.edit("api.py");
        b.edit("ui.py");
        for line in HARMFUL.iter().chain(&MORE_HARMFUL) {
            let (decision, reason) = b.ask_shell(line).decision().expect(line);
            let essentials: String = reason.chars().take(256).collect();
            assert_eq!(decision, "deny", "{line}");
            assert!(essentials.contains(&a.short) && essentials.contains("api.py"), "{reason}");
        }
    }
}

#[test]
fn a_command_that_spares_the_peer_passes_in_silence() {
    let scratch = Scratch::new();
    let (_, b) = holders(&scratch);
    for line in HARMLESS {
        assert_eq!(b.ask_shell(line).stdout, "", "{line}");
    }
}

#[test]
fn nothing_is_refused_once_the_peer_has_committed_or_gone() {
    for has_committed in [true, false] {
        let scratch = Scratch::new();
        let (a, b) = holders(&scratch);
        _ = if has_committed { a.shell("git commit -qm work api.py") } else { a.end() };
        for line in HARMFUL.iter().chain(&MORE_HARMFUL) {
            assert_eq!(b.ask_shell(line).stdout, "", "{line}");
        }
    }
}

#[test]
fn an_agent_alone_is_never_refused() {
    for client in CLIENTS {
        let scratch = Scratch::new();
        let alone = scratch.session(client, "aaa");
        alone.shell("git commit --allow-empty -m own");
        alone.edit("api.py");
        alone.shell("echo b >> ui.py");
        let moves = ["git commit --amend --no-edit", "git switch -c other"];
        for line in HARMFUL.iter().chain(&MORE_HARMFUL).chain(&moves) {
            assert_eq!(alone.ask_shell(line).stdout, "", "{line}");
        }
    }
}

#[test]
fn a_session_holds_what_it_writes_by_shell_unless_git_ignores_it() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "*.log\n");
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    a.shell("cp -r src copy && mv ui.py view.py && echo x > build.log");
    a.shell("sed -i s/a/b/ api.py && false");
    for file in ["api.py", "copy/lib.py", "ui.py", "view.py"] {
        assert!(b.ask_edit(file).denied().contains(&a.short), "{file}");
    }
    b.ask_edit("src/lib.py").assert_silent();
    b.ask_shell("echo y > build.log").assert_silent();
}

#[test]
fn a_new_file_is_spared_by_the_commands_that_leave_untracked_files_alone() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    a.edit("new.py");
    for line in ["git reset --hard", "git stash", "git commit -am x", "git add -u"] {
        assert_eq!(b.ask_shell(line).stdout, "", "{line}");
    }
    for line in ["git clean -f", "git stash -u", "git add ."] {
        assert!(b.ask_shell(line).denied().contains("new.py"), "{line}");
    }
}

#[test]
fn a_commit_takes_what_a_peer_has_staged() {
    let scratch = Scratch::new();
    let (a, b) = holders(&scratch);
    a.shell("git add api.py");
    b.ask_shell("git reset -q && git add ui.py && git commit -m x").assert_silent();
    b.ask_shell("git add ui.py && git commit -m x").denied();
}

#[test]
fn a_file_that_has_left_the_index_is_judged_by_what_git_then_does() {
    let scratch = Scratch::new();
    let (_, b) = holders(&scratch);
    scratch.sh("echo api.py >> .git/info/exclude");
    b.ask_shell("git rm -r --cached . && git add -A").assert_silent();
    scratch.sh("git rm -q --cached api.py");
    b.ask_shell("git checkout -- .").assert_silent();
    b.ask_shell("git stash --keep-index").denied();
}

#[test]
fn removing_the_state_directory_discards_every_holding() {
    let scratch = Scratch::new();
    let (_, b) = holders(&scratch);
    for line in [
        "git clean -fdx",
        "git clean -fdX",
        "git clean -fdX -e .claude '*.md'",
        "rm -rf .claude",
        "rm -r .claude/state",
    ] {
        let reason = b.ask_shell(line).denied();
        assert!(reason.contains(".claude/state") && reason.contains("api.py"), "{reason}");
    }
    for line in ["git clean -fdx src", "git clean -fdx -e .claude"] {
        b.ask_shell(line).assert_passes();
        scratch.sh(line);
        assert!(scratch.state("file-touches.jsonl").exists(), "{line}");
    }
}

#[test]
fn git_commands_are_scoped_to_their_worktree() {
    for place in [".claude/worktrees/own", "../own"] {
        let scratch = Scratch::new();
        scratch.sh(&format!("git worktree add -q {place}"));
        let (a, mut b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
        b.cwd = scratch.root.join(place).canonicalize().unwrap();
        a.edit("api.py");
        b.edit("ui.py");
        for line in HARMFUL[2..].iter().chain(&["git clean -fdx", "git restore api.py"]) {
            assert_eq!(b.ask_shell(line).stdout, "", "{line}");
        }
        b.ask_shell("git -C ~/'my app' reset --hard").denied();
        b.ask_shell("cd ~/'my app' && git stash").denied();

        a.ask_shell("git reset --hard").assert_silent();
        a.ask_shell(&format!("git worktree remove {place}")).assert_silent();
        for name in [place, "own"] {
            let reason = a.ask_shell(&format!("git worktree remove --force {name}")).denied();
            assert!(reason.contains(&b.short) && reason.contains("ui.py"), "{reason}");
        }
    }
}

#[test]
fn protected_paths_covers_shell_writes() {
    let scratch = Scratch::new();
    scratch.write(".env", "KEY=1\n");
    scratch.write("certs/site.pem", "x\n");
    scratch.svs(&["policy", "add", "protected-paths"]).success();
    let alone = scratch.session(Claude, "aaa");
    let writes = ["echo x >> .env", "cd src; sed -i d ../.env", "rm -r certs", "git clean -f"];
    for line in writes {
        assert!(alone.ask_shell(line).denied().contains("is protected"), "{line}");
    }
    for line in ["cat .env", "cp .env env.txt", "git reset --hard", "rm -r src"] {
        assert_eq!(alone.ask_shell(line).stdout, "", "{line}");
    }
}
