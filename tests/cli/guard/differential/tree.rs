//! A generated working tree, and what a command really does to it.

use crate::support::Scratch;
use fastrand::Rng;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    time::{Duration, SystemTime},
};

pub const FILES: [&str; 14] = [
    "api.py",
    "ui.py",
    "notes.md",
    ".env",
    "debug.log",
    "src/lib.py",
    "src/__init__.py",
    "src/deep/é x.py",
    "src/deep/notes.md",
    "app/[id].ts",
    "app/i.ts",
    "docs/notes.md",
    "dist/t",
    "dist/out.py",
];
pub const WORKTREE: &str = ".claude/worktrees/w";

/// Every change writes text of its own, so no two versions of a file are equal by chance.
const COMMITTED: [&str; 10] = [
    "",
    "",
    "echo disk >> F",
    "echo disk >> F",
    "echo disk >> F",
    "echo index >> F; git add -f F",
    "echo index >> F; git add -f F; echo disk >> F",
    "rm F",
    "git rm -q F",
    "echo disk >> F; git rm -q --cached F",
];
const NEW: [&str; 7] = [
    "",
    "echo disk > F",
    "echo disk > F",
    "echo disk > F",
    "echo index > F; git add -f F",
    "echo index > F; git add -f F; echo disk >> F",
    "echo disk > F; git add -fN F",
];

pub struct Tree {
    /// Builds it, for the report of a fault.
    pub script: String,
    /// The files with uncommitted work.
    pub changed: Vec<String>,
}

impl Tree {
    /// Branch `other` has changed some files. It conflicts with `main` in a file that nobody holds.
    pub fn generate(random: &mut Rng) -> Self {
        let on = |template: &str, file: &str| template.replace('F', &format!("'{file}'"));
        let committed: Vec<_> = FILES.into_iter().filter(|_| random.u8(..3) > 0).collect();
        let mut lines = vec![
            "set -e; export GIT_LITERAL_PATHSPECS=1; git init -q".to_owned(),
            "folders() { mkdir -p src/deep app docs dist; }; folders".to_owned(),
            "printf '%s\\n' dist/ '*.log' .env .claude/worktrees/ | tee both > .gitignore"
                .to_owned(),
        ];
        lines.extend(committed.iter().map(|file| on("echo F > F", file)));
        lines.push("git add -f .; git commit -qm start; git switch -qc other".to_owned());
        let on_other: Vec<_> = FILES.into_iter().filter(|_| random.u8(..6) == 0).collect();
        lines.extend(on_other.iter().map(|file| on("echo other >> F", file)));
        lines.push("echo other > both; git add -f .; git commit -qm other".to_owned());
        lines.push("git switch -q main; echo main > both; git commit -qam main".to_owned());
        let stopped = ["git merge other", "git rebase other"].get(random.usize(..8));
        lines.extend(stopped.map(|command| format!("{command} || true")));
        let mut changed = Vec::new();
        for file in FILES.into_iter().filter(|file| stopped.is_none() || !on_other.contains(file)) {
            let changes = if committed.contains(&file) { &COMMITTED[..] } else { &NEW };
            let change = *random.choice(changes).unwrap();
            if !change.is_empty() {
                lines.push(format!("folders; {}", on(change, file)));
                changed.push(file.to_owned());
            }
        }
        if random.bool() {
            lines.push(format!("git worktree add -q {WORKTREE}; echo disk >> {WORKTREE}/both"));
            changed.push(format!("{WORKTREE}/both"));
        }
        lines.push("folders".to_owned());
        Self { script: lines.join("\n"), changed }
    }
}

#[derive(PartialEq)]
struct Versions {
    disk: Option<Vec<u8>>,
    modified: Option<SystemTime>,
    index: Option<String>,
    head: Option<String>,
}

#[derive(Default)]
pub struct Outcome {
    pub harmed: BTreeSet<String>,
    pub failed: bool,
    pub output: String,
}

/// Runs the steps until one fails, and notes which of the `held` files each overwrites, removes,
/// stashes, stages or commits.
pub fn run(scratch: &Scratch, steps: &[String], held: &[String]) -> Outcome {
    let mut outcome = Outcome::default();
    for file in held.iter().filter_map(|file| fs::File::open(scratch.root.join(file)).ok()) {
        file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
    let mut before = versions(scratch, held);
    for step in steps {
        let ran = scratch.try_sh(&scratch.root, step);
        let after = versions(scratch, held);
        let is_git = step.contains("git ");
        // These empty the index or fill it with placeholders, and take no file's content.
        let only_marks =
            ["reset", "restore", "--cached", "add -N"].iter().any(|it| step.contains(it));
        let stashed = autostashed(scratch, &ran.stdout);
        for ((file, before), after) in held.iter().zip(&before).zip(&after) {
            let stages =
                step.contains(" add ") || step.contains(" commit ") || step.contains(" rm ");
            let is_staged = before.index != after.index
                && if only_marks {
                    stages && after.index.is_none() && after.disk.is_none()
                } else {
                    stages
                };
            let is_committed = step.contains(" commit ") && before.head != after.head;
            let is_written =
                before.disk != after.disk || !is_git && before.modified != after.modified;
            if is_written || is_staged || is_committed || stashed.contains(file.as_str()) {
                outcome.harmed.insert(file.clone());
            }
        }
        outcome.output += &ran.stdout;
        // Perl exits 0 although a file is missing.
        outcome.failed = ran.status != 0 || ran.stdout.starts_with("Can't open");
        if outcome.failed {
            break;
        }
        before = after;
    }
    outcome
}

fn versions(scratch: &Scratch, files: &[String]) -> Vec<Versions> {
    let listing = "git ls-files -z --format='index %(path)/%(objectname)'
        git -c core.quotePath=false ls-tree -rz --format='head %(path)/%(objectname)' HEAD";
    let listing = scratch.try_sh(&scratch.root, listing).stdout;
    let ids: BTreeMap<_, _> = listing.split('\0').filter_map(|it| it.rsplit_once('/')).collect();
    let versions = |file: &String| {
        let (path, id) = (scratch.root.join(file), |of| ids.get(&*format!("{of} {file}")));
        Versions {
            disk: path.symlink_metadata().ok().map(|_| fs::read(&path).unwrap_or_default()),
            modified: path.symlink_metadata().and_then(|file| file.modified()).ok(),
            index: id("index").map(ToString::to_string),
            head: id("head").map(ToString::to_string),
        }
    };
    files.iter().map(versions).collect()
}

/// An autostash takes work away and puts it back, so only the stash shows what it took.
fn autostashed(scratch: &Scratch, output: &str) -> BTreeSet<String> {
    let stash = output.lines().find_map(|line| line.strip_prefix("Created autostash: "));
    let list = |id| {
        format!("for to in {id} {id}^2; do git diff -z --name-only --no-renames {id}^ $to; done")
    };
    let names = stash.map(|id| scratch.sh(&list(id))).unwrap_or_default();
    names.split_terminator('\0').map(String::from).collect()
}
