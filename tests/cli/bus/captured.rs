//! The clients' own payloads name a repository that does not exist, so their output decides.

use super::tree;
use crate::support::{Answer, BINARY, Scratch, fixture};
use serde_json::Value;
use std::fs;

#[test]
fn without_a_repository_the_output_decides() {
    for (payload, expected) in [
        ("claude/PostToolUse.Bash.git-commit", "d50f989 first change"),
        ("claude/PostToolUse.Bash.git-commit-amend", "cc52154 amended"),
        ("claude/PostToolUse.Bash.git-commit-dash-c", "a29e167 dash-c"),
        ("claude/PostToolUse.Bash.git-commit-twice", "9dc5438 two"),
        ("claude/PostToolUse.Bash.git-commit-push-new-branch", "af58ad1 feat feat feat"),
        ("claude/PostToolUse.Bash.git-commit-faked-by-echo", ""),
        ("claude/PostToolUse.Bash.git-commit-masked", ""),
        ("claude/PostToolUse.Bash.git-commit-quiet", ""),
        ("claude/PostToolUse.Bash.git-push", "main 9dc5438"),
        ("claude/PostToolUse.Bash.git-push-up-to-date", ""),
        ("claude/PostToolUse.Bash.gh-pr-create", "7 https://github.com/example/app/pull/7 open"),
        ("claude/PostToolUse.Bash.gh-pr-merge", "7 https://github.com/example/app/pull/7 merged"),
        ("claude/PostToolUse.Bash.gh-pr-comment", ""),
        ("claude/PostToolUseFailure.Bash.git-commit-then-fail", "e0f914d kept"),
        ("claude/PostToolUseFailure.Bash.git-push-rejected", ""),
        ("kimi/post-tool-bash-git-commit", "347577e Add notes"),
        ("kimi/post-tool-bash-git-push", "main main"),
        ("kimi/post-tool-bash-git-push-failed-but-piped", ""),
        ("grok/post_tool_use.shell.git_commit", "03ed185 Add greeting é"),
        ("grok/post_tool_use.shell.git_commit_failed", ""),
        ("grok/post_tool_use.shell.git_push", "main main"),
    ] {
        let scratch = Scratch::plain();
        let text = fs::read_to_string(fixture(&format!("payloads/{payload}.json"))).unwrap();
        let text = text.replace("/home/dev", scratch.home.to_str().unwrap());
        Answer::of(&mut scratch.command(BINARY), text.as_bytes()).success();
        let files = fs::read_dir(tree(&scratch).join("app")).into_iter().flatten();
        let record: String = files.map(|file| scratch.read(file.unwrap().path())).collect();
        let record: Value = serde_json::from_str(&record).unwrap_or_default();
        let shipped =
            ["last_commit", "last_push", "last_pr"].map(|field| record[field].as_object());
        let values = shipped.into_iter().flatten().flat_map(|fields| fields.values());
        let words: Vec<_> = values.map(|value| value.to_string().replace('"', "")).collect();
        assert_eq!(words.join(" "), expected, "{payload}");
    }
}
