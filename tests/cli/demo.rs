//! `svs-host demo`

use crate::support::{Answer, BINARY, Scratch};
use std::{fs, os::unix::fs::PermissionsExt};

/// With no git identity, and with variables that would lead git and the hook to the user's project.
fn demo(scratch: &Scratch, arguments: &[&str]) -> Answer {
    let (temporary, mut command) = (scratch.home.join("tmp"), scratch.command(BINARY));
    fs::create_dir_all(&temporary).unwrap();
    scratch.write(scratch.home.join(".gitconfig"), "");
    let files = || scratch.sh("find ~ | sort");
    let before = files();
    let path = format!("{}/bin:{}", scratch.home.display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("TMPDIR", &temporary).env("CLAUDE_PROJECT_DIR", &scratch.root);
    command.env("GIT_DIR", scratch.root.join(".git")).env("KIMI_CODE_SESSION_ID", "outer");
    let answer = Answer::of(command.arg("demo").args(arguments), b"");
    assert_eq!(files(), before);
    answer
}

#[test]
fn the_demo_tells_its_story_on_one_screen_and_leaves_nothing() {
    let story = demo(&Scratch::new(), &[]).success().stdout;
    assert_eq!(story.matches("REFUSED").count(), 2, "{story}");
    for words in ["from c90b77f3", "\"msg\": \"Retry failed uploads\"", "\"api.py\" is free now"] {
        assert!(story.contains(words), "{words} in {story}");
    }
    assert!(story.lines().count() <= 38, "{story}");
    assert!(story.lines().all(|line| line.chars().count() <= 100), "{story}");
}

#[test]
fn the_demo_fails_when_the_story_does() {
    let scratch = Scratch::new();
    let (shim, git) = (scratch.home.join("bin/git"), scratch.sh("command -v git"));
    let commits_nothing = format!("#!/bin/sh\n[ \"$2\" = -qam ] || exec {git} \"$@\"\n");
    scratch.write(&shim, commits_nothing);
    fs::set_permissions(&shim, fs::Permissions::from_mode(0o755)).unwrap();
    let answer = demo(&scratch, &["--json"]);
    assert!(answer.status == 1 && answer.stderr.contains("did not go as it should"), "{answer:?}");
    assert!(answer.json()[2]["refusal"].as_str().unwrap().contains("api.py"), "{answer:?}");
}
