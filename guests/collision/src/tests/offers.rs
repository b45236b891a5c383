//! Offered commands, run by real git.

use super::{repository::Repository, *};
use std::collections::BTreeSet;

const STAGED: GitState = GitState::STAGED;
const UNSTAGED: GitState = GitState::UNSTAGED;
const UNTRACKED: GitState = GitState::UNTRACKED;
const TRACKED: GitState = STAGED.union(UNSTAGED);
const ADDABLE: GitState = UNSTAGED.union(UNTRACKED);

const STAGED_FILES: &str = "git diff --cached --name-only --no-renames -z";
const COMMITTED_FILES: &str = "git show --format= --name-only --no-renames -z";

fn offered(scene: &Scene, limit: u32) -> Option<String> {
    let (_, reason) = parts(scene.decide(limit).verdict);
    assert!(crate::text::width(&reason) <= limit as usize, "{reason}");
    Some(reason.split_once("instead: `")?.1.split_once('`')?.0.into())
}

/// A peer has changed api.py and the caller ui.py. Nobody holds the new lockfile.
fn usual() -> Repository {
    let mut repository = Repository::new(&["api.py", "ui.py"]);
    (repository.theirs, repository.ours) = (vec!["api.py"], vec!["ui.py"]);
    ["api.py", "ui.py", "uv.lock"].iter().for_each(|path| repository.change(path));
    repository
}

fn offer(repository: &Repository, cause: &str, states: GitState) -> Option<String> {
    offered(&repository.scene(vec![effect(cause, states, &[], ".")]), 256)
}

#[test]
fn the_usual_offers_fit_the_smallest_limit() {
    let repository = usual();
    for (cause, states, expected) in [
        ("git add", ADDABLE, "git add -A -- :/ ':/!api.py'"),
        ("git add", UNSTAGED, "git add -u -- :/ ':/!api.py'"),
        ("git commit", TRACKED, "git commit -m \"it's done\" -- :/ ':/!api.py'"),
        ("git reset", TRACKED, "git restore -- ui.py"),
        ("git stash", TRACKED, "git stash push -- ui.py"),
        ("rm", TRACKED, "rm -f -- ui.py"),
    ] {
        assert_eq!(offer(&repository, cause, states).as_deref(), Some(expected));
    }
}

#[test]
fn nothing_is_offered_that_would_do_nothing_or_too_much() {
    let mut repository = usual();
    let only_theirs = repository.scene(vec![effect("git add", ADDABLE, &["api.py"], ".")]);
    assert_eq!(offered(&only_theirs, 9000), None);
    assert_eq!(offer(&repository, "git rebase", TRACKED), None);

    repository.run("git add api.py ui.py && echo later >> ui.py");
    assert_eq!(offer(&repository, "git commit", STAGED), None, "ui.py is staged in part");
    assert_eq!(offer(&repository, "git stash", TRACKED), None, "the stash would hold api.py");
    repository.ours.clear();
    assert_eq!(offer(&repository, "git reset", TRACKED), None);
}

#[test]
fn an_offer_is_whole_or_absent() {
    let mut repository = usual();
    let long = "long/".repeat(30) + "name.py";
    repository.change(&long);
    repository.theirs.push(long.leak());
    let scene = repository.scene(vec![effect("git add", ADDABLE, &[], ".")]);
    assert_eq!(offered(&scene, 256), None);
    repository.run(&offered(&scene, 9000).unwrap());
    assert_eq!(repository.run(STAGED_FILES), "ui.py\0uv.lock\0");
}

#[test]
fn a_merge_is_concluded_without_paths() {
    let repository = usual();
    repository.run(
        "git switch -qc topic && touch new && git add new && git commit -qm new && \
         git switch -q main && git merge -q --no-ff --no-commit topic",
    );
    repository.stage("api.py");
    assert_eq!(offer(&repository, "git commit", TRACKED), None);
    repository.run("git restore --staged api.py");
    repository.run(&offer(&repository, "git commit", TRACKED).unwrap());
    assert_eq!(repository.run("git diff --name-only HEAD^ HEAD"), "new\nui.py\n");
    assert_eq!(repository.run("git log -1 --format=%s HEAD^2"), "new\n");
}

#[test]
fn a_forced_add_spares_a_peers_ignored_file() {
    let repository = usual();
    repository.run("echo build > .gitignore && mkdir build && touch build/theirs build/ours");
    let mut scene =
        repository.scene(vec![effect("git add", ADDABLE | GitState::IGNORED, &["build"], ".")]);
    let theirs = hit("build/theirs", Action::Absorb, vec![holding(Relation::Peer)]);
    scene.hits.push(Hit { effect: Some(0), ..theirs });
    repository.run(&offered(&scene, 256).unwrap());
    assert_eq!(repository.run(STAGED_FILES), "build/ours\0");
}

#[test]
fn a_shell_glob_keeps_its_narrower_meaning() {
    let repository = usual();
    [".hidden.py", "src/deep.py"].iter().for_each(|path| repository.change(path));
    let mut scene = repository.scene(vec![effect("git add", ADDABLE, &["*.py"], ".")]);
    let Target::Tracked(tracked) = &mut scene.effects[0].target else { unreachable!() };
    tracked.pathspecs[0].glob = true;
    assert_eq!(offered(&scene, 256).unwrap(), "git add -A -- ui.py");
}

const NAMES: [&str; 14] = [
    "api.py",
    "a*.py",
    "[a]pi.py",
    "-rf",
    ":colon",
    "!bang",
    "__init__.py",
    "it's \"$HOME\".py",
    "back\\slash",
    "src/a b.py",
    "src/:é.py",
    "src/*",
    "src/deep/x.py",
    "new/deep/y",
];

fn random_repository(random: &mut fastrand::Rng) -> Repository {
    let has_commits = random.u8(..6) > 0;
    let committed: Vec<_> = NAMES.into_iter().filter(|_| has_commits && random.bool()).collect();
    let mut repository = Repository::new(&committed);
    // Keeps the caller's folder from being removed with its last file.
    repository.change("src/keep");
    for name in NAMES {
        if random.u8(..3) == 0 {
            continue;
        }
        if committed.contains(&name) && random.u8(..6) == 0 {
            repository.run(&format!("rm -- {}", shlex::try_quote(name).unwrap()));
        } else {
            repository.change(name);
        }
        if random.u8(..4) == 0 {
            repository.stage(name);
        }
        match random.u8(..5) {
            0 | 1 => repository.theirs.push(name),
            2 | 3 => repository.ours.push(name),
            _ => {}
        }
    }
    repository.start = if random.bool() { "src" } else { "" };
    repository
}

fn random_line(random: &mut fastrand::Rng, start: &str) -> Vec<Effect> {
    let directory = if random.bool() {
        "."
    } else if start.is_empty() {
        "src"
    } else {
        ".."
    };
    let pathspecs: [&[&str]; 6] = [&[], &[], &["."], &[":/src"], &["*.py"], &[":/", ":/!src/deep"]];
    let pathspecs = random.choice(pathspecs).unwrap();
    let with = |cause, states| effect(cause, states, pathspecs, directory);
    let plain_commit = effect("git commit", STAGED, &[], directory);
    match random.u8(..12) {
        0 => vec![with("git add", ADDABLE)],
        1 => vec![with("git add", UNSTAGED)],
        2 => vec![with("git commit", TRACKED)],
        3 => vec![plain_commit],
        4 => vec![with("git add", ADDABLE), plain_commit],
        5 => vec![with("git reset", TRACKED)],
        6 => vec![with("git restore", UNSTAGED)],
        7 => vec![with("git stash", TRACKED)],
        8 => vec![with("git stash", TRACKED | UNTRACKED)],
        9 => vec![with("git clean", UNTRACKED)],
        10 => vec![with("git rm", TRACKED)],
        _ => vec![effect("rm", TRACKED, &[":/"], directory)],
    }
}

#[test]
fn every_offer_works_and_spares_the_peer() {
    let mut causes = BTreeSet::new();
    for seed in 0..80 {
        let mut random = fastrand::Rng::with_seed(seed);
        let repository = random_repository(&mut random);
        let scene = repository.scene(random_line(&mut random, repository.start));
        let Some(command) = offered(&scene, 9000) else { continue };
        let refused =
            scene.hits.iter().find(|hit| repository.theirs.contains(&&*hit.file.place.path));
        let line = &scene.effects[..=refused.unwrap().effect.unwrap() as usize];
        let cause = line.last().unwrap().cause.as_str();
        causes.insert(cause.to_owned());

        let reached = line.iter().flat_map(|effect| repository.reach(effect));
        let mut wanted: BTreeSet<_> = reached.map(|file| file.place.path).collect();
        wanted.retain(|path| !repository.theirs.contains(&&**path));
        let (their_work, staged) = (repository.their_work(), repository.paths(STAGED_FILES));
        let changed = repository.changed(".", &[]);
        repository.run(&command);

        let context = format!("seed {seed}: {command}");
        assert_eq!(repository.their_work(), their_work, "{context}");
        match cause {
            "git add" => assert_eq!(repository.paths(STAGED_FILES), &staged | &wanted, "{context}"),
            "git commit" => assert_eq!(repository.paths(COMMITTED_FILES), wanted, "{context}"),
            _ => {
                wanted.retain(|path| repository.ours.contains(&&**path));
                let left = repository.changed(".", &[]);
                for file in changed {
                    let path = &file.place.path;
                    if !wanted.contains(path) {
                        assert!(left.contains(&file), "{context} touched {path}");
                    } else if !cause.ends_with("rm") {
                        assert!(!left.contains(&file), "{context} missed {path}");
                    }
                }
            }
        }
    }
    assert_eq!(causes.len(), 8, "{causes:?}");
}
