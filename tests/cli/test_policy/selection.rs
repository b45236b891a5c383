//! Which cases run against which guests.

use super::{DENIED, assert_ends, beside, run};
use crate::support::{POLICIES, Scratch, guest};
use std::{fs, path::Path};

#[test]
fn every_built_in_and_example_passes_the_cases_beside_it() {
    let guests = Path::new(env!("CARGO_MANIFEST_DIR")).join("guests");
    let (scratch, guests) = (Scratch::plain(), guests.to_str().unwrap());
    assert_ends(&run(&scratch, &[guests]), 0, &[]);
    let report = run(&scratch, &["--json", guests]).json();
    let suites = report["suites"].as_array().unwrap();
    assert_eq!(suites.len(), 7);
    for suite in suites {
        let cases = suite["cases"].as_array().unwrap().iter();
        let mut runs = cases.flat_map(|case| case["guests"].as_array().unwrap());
        assert!(runs.any(|run| run["guest"] == suite["guests"][0]["guest"]), "{}", suite["file"]);
    }
}

#[test]
fn bare_it_tests_the_projects_policies_from_any_folder_and_leaves_no_state() {
    let mut scratch = Scratch::new();
    scratch.svs(&["policy", "add", "protected-paths"]).success();
    scratch.svs(&["policy", "add", "no-force-push"]).success();
    let root = scratch.root.clone();
    scratch.root.push("src");
    assert_ends(&run(&scratch, &[]), 0, &["protected-paths.cases", "no-force-push.cases"]);
    assert!(!root.join(".claude/state").exists() && !scratch.home.join(".claude").exists());
}

#[test]
fn it_names_once_a_policy_that_no_case_ran_and_one_that_is_off() {
    let scratch = Scratch::plain();
    scratch.svs(&["policy", "add", "protected-paths"]).success();
    scratch.svs(&["policy", "add", "no-force-push"]).success();
    scratch.drop_in("quiet", "quiet");
    scratch.configure("policy.protected-paths.enabled = false");
    let output = run(&scratch, &[]).success().stdout;
    for (remark, file) in [("no case ran it", "quiet.wasm"), ("it off", "protected-paths.wasm")] {
        let lines: Vec<_> = output.lines().filter(|line| line.contains(remark)).collect();
        assert!(lines.len() == 1 && lines[0].contains(file), "{output}");
    }
}

#[test]
fn the_projects_settings_count_unless_a_case_has_its_own() {
    let scratch = Scratch::plain();
    scratch.drop_in("unruly", "rule");
    scratch.configure("policy.rule.mode = 'deny ours'");
    let cases = "case: ours\nalice edits a\nexpect deny \"ours\"\n\
        case: its own\nsettings policy.rule.mode = 'ask mine'\nalice edits a\nexpect ask \"mine\"\n\
        case: defaults\nsettings [policy.rule]\nalice edits a\nexpect pass\n";
    scratch.write(format!("{POLICIES}/rule.cases"), cases);
    assert_ends(&run(&scratch, &[]), 0, &["3 passed"]);
    // With no guest beside it, as in a policy's crate.
    scratch.write("rule/rule.cases", cases);
    assert_ends(&run(&scratch, &["rule"]), 0, &["3 passed"]);

    scratch.configure("\npolicy.rule.mod = 'deny ours'");
    assert_ends(&run(&scratch, &[]), 1, &["svs.toml line 2", "0 passed", "1 error"]);
}

#[test]
fn it_takes_a_guest_a_case_file_both_or_a_folder() {
    let scratch = beside("deny-all", DENIED);
    scratch.write("elsewhere/other.cases", DENIED);
    scratch.write("rules/target/junk.wasm", "junk");
    for arguments in [
        &["rules/deny-all.wasm"][..],
        &["rules/deny-all.cases"],
        &["rules"],
        &["rules/deny-all.wasm", "rules/deny-all.cases"],
        &["rules/deny-all.wasm", "elsewhere/other.cases"],
    ] {
        assert_ends(&run(&scratch, arguments), 0, &["1 passed"]);
    }
    assert_ends(&run(&scratch, &["elsewhere"]), 1, &["against the built-ins alone", "1 failed"]);
}

#[test]
fn a_path_that_is_nothing_to_test_is_refused() {
    let scratch = beside("deny-all", DENIED);
    scratch.write("notes.txt", DENIED);
    for (path, cause) in [("gone.cases", "cannot read gone.cases"), ("notes.txt", "is not a .wasm")]
    {
        let answer = run(&scratch, &["rules", path]);
        assert!(answer.status == 1 && answer.stderr.contains(cause), "{answer:#?}");
    }
}

#[test]
fn a_guest_that_does_not_load_fails_the_run_though_all_cases_pass() {
    let scratch = beside("deny-all", DENIED);
    scratch.write("rules/odd.wasm", guest("matcher-blind"));
    let parts = ["1 passed", "rules/odd.wasm does not load", "built for the matcher world"];
    assert_ends(&run(&scratch, &["rules"]), 1, &parts);
}

#[test]
fn a_broken_replacement_is_not_hidden_by_the_built_in() {
    let scratch = Scratch::plain();
    scratch.write(format!("{POLICIES}/a.cases"), "case: a\nalice runs panic\nexpect pass");
    scratch.write(format!("{POLICIES}/matcher.wasm"), "junk");
    assert_ends(&run(&scratch, &[]), 1, &["matcher.wasm does not load"]);
    scratch.drop_in("matcher-blind", "matcher");
    assert_ends(&run(&scratch, &[]), 1, &["expected: no fault", "it crashed"]);
}

#[test]
fn a_stray_file_among_the_projects_policies_fails_the_run() {
    let scratch = Scratch::plain();
    scratch.svs(&["policy", "add", "no-force-push"]).success();
    scratch.write(format!("{POLICIES}/more.case"), DENIED);
    assert_ends(&run(&scratch, &[]), 1, &["more.case is not loaded"]);
}

#[test]
fn with_no_case_it_says_what_loaded_and_prints_a_starter_that_passes() {
    for policy in [None, Some("pass-all")] {
        let scratch = Scratch::plain();
        policy.inspect(|name| scratch.drop_in(name, name));
        let answer = run(&scratch, &[]);
        let loaded = policy.map_or("only the built-ins loaded", |_| "pass-all.wasm: loads");
        assert_ends(&answer, 1, &["no case ran", loaded]);

        let (_, advice) = answer.stdout.split_once("save this as ").unwrap();
        let (file, rest) = advice.split_once(":\n").unwrap();
        scratch.write(file, rest.split_once("test result").unwrap().0);
        assert_ends(&run(&scratch, &[]), 0, &["2 passed"]);
        fs::write(scratch.root.join(file), "# later\n").unwrap();
        assert_ends(&run(&scratch, &[]), 1, &["no case ran"]);
    }
}
