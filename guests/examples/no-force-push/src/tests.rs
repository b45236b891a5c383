use super::{Push, rewrites};

/// Whether `git push origin WORDS`, run on the branch `current`, rewrites main.
fn rewrites_main(words: &str, current: &str) -> bool {
    let has = |flag| words.split(' ').any(|word| word == flag);
    let refspecs = words.split_whitespace().filter(|word| !word.starts_with('-'));
    let push = Push {
        remote: Some("origin".into()),
        refspecs: refspecs.map(String::from).collect(),
        literal: true,
        delete: has("-d"),
        force: has("-f"),
        all_branches: has("--all") || has("--mirror"),
        tags: has("--tags"),
    };
    rewrites(&push, has("--mirror"), Some(current), "main")
}

#[test]
fn a_named_branch_counts_wherever_head_is() {
    let forced = ["-f main", "+main", "+topic:refs/heads/main", "-f --all", "--mirror", "+:"];
    let deleted = ["-d main", ":main", ":refs/heads/main"];
    for words in forced.into_iter().chain(deleted).chain(["+refs/heads/*:refs/heads/*"]) {
        assert!(rewrites_main(words, "topic"), "{words}");
    }
}

#[test]
fn head_and_no_refspec_mean_the_current_branch() {
    for words in ["-f", "-f HEAD", "+HEAD", "-f @"] {
        assert!(rewrites_main(words, "main"), "{words}");
        assert!(!rewrites_main(words, "topic"), "{words}");
    }
}

#[test]
fn other_pushes_pass() {
    let plain = ["", "main", "--all", ":"];
    let elsewhere = ["-f main:topic", "+topic main", "-f maintenance", "-f --tags", "-d x/main"];
    for words in plain.into_iter().chain(elsewhere).chain(["-f refs/tags/main"]) {
        assert!(!rewrites_main(words, "main"), "{words}");
    }
}
