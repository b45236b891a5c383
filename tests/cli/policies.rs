//! Dropped-in guests, and the `policy` commands.

use crate::support::{Answer, BINARY, Client::Claude, POLICIES, Scratch, guest};
use serde_json::json;
use std::{fs, os::unix::fs::symlink, thread, time::Duration};

fn verdict(scratch: &Scratch) -> Option<String> {
    let answer = scratch.session(Claude, "a").ask_edit("api.py");
    answer.decision().map(|(decision, _)| decision)
}

/// With a custom section at its end, which changes its size and hash and nothing else.
fn padded(mut wasm: Vec<u8>, size: usize) -> Vec<u8> {
    let length = size - wasm.len() - 3;
    wasm.extend([0, length as u8 | 0x80, (length >> 7) as u8]);
    wasm.resize(size, 0);
    wasm
}

fn toy(scratch: &Scratch, arguments: &[&str], line: &str) -> Answer {
    Answer::of(scratch.command(BINARY).arg("hook").args(arguments), line.as_bytes())
}

#[track_caller]
fn refused(answer: Answer, cause: &str) {
    assert!(answer.status == 1 && answer.stderr.contains(cause), "{answer:#?}");
}

#[test]
fn adding_replacing_and_deleting_count_at_once_with_size_and_time_kept() {
    let scratch = Scratch::new();
    let file = scratch.root.join(POLICIES).join("rule.wasm");
    let size = guest("deny-all").len() + 1000;
    assert_eq!(verdict(&scratch), None);
    for (name, expected) in
        [("deny-all", Some("deny")), ("pass-all", None), ("deny-all", Some("deny"))]
    {
        scratch.write(&file, padded(guest(name), size));
        fs::File::open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(verdict(&scratch).as_deref(), expected);
        // Only a file that has settled is remembered by its size and times.
        thread::sleep(Duration::from_millis(50));
        assert_eq!(verdict(&scratch).as_deref(), expected);
    }
    fs::remove_file(file).unwrap();
    assert_eq!(verdict(&scratch), None);
}

#[test]
fn a_worktree_has_its_own_policies_or_else_the_main_checkouts() {
    let scratch = Scratch::new();
    scratch.sh("git worktree add -q ../side");
    let mut side = scratch.session(Claude, "side");
    side.cwd = scratch.home.join("side");
    scratch.drop_in("deny-all", "main-rule");
    side.ask_edit("ui.py").denied();

    side.svs(&["policy", "add", "protected-paths"]).success();
    side.ask_edit("ui.py").denied();
    assert!(scratch.root.join(POLICIES).join("protected-paths.wasm").exists());

    scratch.write(side.cwd.join(POLICIES).join("own.wasm"), guest("pass-all"));
    side.ask_edit("ui.py").assert_passes();
    assert_eq!(verdict(&scratch).as_deref(), Some("deny"));
}

#[test]
fn the_strictest_verdict_wins_and_notes_add_up_in_name_order() {
    let scratch = Scratch::new();
    ["c", "a", "b"].iter().for_each(|name| scratch.drop_in("unruly", name));
    let answer = |[a, b, c]: [&str; 3]| {
        scratch.configure(&format!("[policy]\nc.mode = {c:?}\nb.mode = {b:?}\na.mode = {a:?}"));
        scratch.session(Claude, "a").ask_shell("ls")
    };
    let noted = answer(["note one", "note two", "note three"]);
    noted.assert_passes();
    assert_eq!(noted.for_user(), "one\ntwo\nthree");
    assert_eq!(answer(["note one", "ask two", "pass"]).decided("ask"), "two");
    assert_eq!(answer(["deny one", "ask two", "deny three"]).denied(), "one\nthree");
    assert_eq!(answer(["ask one", "note two", "deny three"]).denied(), "three");
}

#[test]
fn a_policy_runs_only_on_the_events_that_it_wants() {
    let scratch = Scratch::new();
    scratch.drop_in("quiet", "quiet");
    scratch.drop_in("deny-all", "edits");
    scratch.session(Claude, "a").ask_shell("ls").assert_silent();
}

#[test]
fn a_guest_in_a_subfolder_is_reported_and_other_subfolders_are_not() {
    let scratch = Scratch::new();
    scratch.write(format!("{POLICIES}/payloads/edit.json"), "{}");
    scratch.session(Claude, "a").ask_edit("ui.py").assert_silent();
    scratch.drop_in("deny-all", "team/rule");
    let answer = scratch.session(Claude, "a").ask_edit("ui.py");
    answer.assert_passes();
    assert!(answer.for_user().contains("team/rule.wasm is not loaded"), "{answer:#?}");
}

#[test]
fn a_file_named_like_a_built_in_replaces_it() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "a"), scratch.session(Claude, "b"));
    a.edit("api.py");
    b.ask_shell("rm api.py").denied();
    scratch.drop_in("matcher-blind", "matcher");
    b.ask_shell("rm api.py").assert_silent();
    b.ask_edit("api.py").denied();
    scratch.drop_in("pass-all", "Collision");
    b.ask_edit("api.py").assert_passes();
}

#[test]
fn a_failing_replacement_falls_back_and_is_told_once() {
    for (name, wasm, cause) in [
        ("collision", guest("unruly"), "it crashed"),
        ("collision", b"junk".to_vec(), "not WebAssembly"),
        ("matcher", guest("matcher-blind"), "it crashed"),
        ("matcher", guest("pass-all"), "built for the policy world"),
        ("bridge-claude", guest("bridge-toy"), "not trusted"),
    ] {
        let scratch = Scratch::new();
        scratch.session(Claude, "a").edit("api.py");
        scratch.write(format!("{POLICIES}/{name}.wasm"), wasm);
        let b = scratch.session(Claude, "b");
        let [first, second] = [(); 2].map(|()| b.ask_shell("panic now; rm api.py"));
        assert!(first.denied().contains("api.py") && second.denied().contains("api.py"));
        let told = first.for_user();
        assert!(told.contains(&format!("{name}.wasm")) && told.contains(cause), "{told}");
        assert_eq!(second.for_user(), "");
    }
}

#[test]
fn a_bridge_runs_only_while_its_bytes_are_trusted() {
    let scratch = Scratch::new();
    scratch.session(Claude, "a").edit("api.py");
    scratch.drop_in("bridge-toy", "bridge-toy");
    let assert_untrusted = || {
        assert_eq!(toy(&scratch, &[], "toy t edit api.py").stdout, "");
        refused(toy(&scratch, &["toy"], "toy t edit api.py"), "svs-host policy trust bridge-toy");
        assert_eq!(scratch.listed("bridge-toy")["state"], "untrusted");
    };
    assert_untrusted();

    let trusted = scratch.svs(&["policy", "trust", "bridge-toy", "--json"]).success().json();
    assert_eq!(trusted["sha256"], scratch.listed("bridge-toy")["sha256"]);
    assert!(!trusted["record"].as_str().unwrap().starts_with(scratch.root.to_str().unwrap()));
    assert!(toy(&scratch, &[], "toy t edit api.py").stdout.starts_with("deny "));

    let size = guest("bridge-toy").len() + 1000;
    scratch.write(format!("{POLICIES}/bridge-toy.wasm"), padded(guest("bridge-toy"), size));
    assert_untrusted();
    scratch.drop_in("bridge-toy", "bridge-toy");
    assert!(toy(&scratch, &["toy"], "toy t edit api.py").stdout.starts_with("deny "));

    fs::remove_file(trusted["record"].as_str().unwrap()).unwrap();
    assert_untrusted();
}

#[test]
fn only_a_bridge_that_loads_can_be_trusted() {
    let scratch = Scratch::new();
    scratch.drop_in("pass-all", "rule");
    scratch.drop_in("pass-all", "bridge-odd");
    refused(scratch.svs(&["policy", "trust", "rule"]), "needs no trust");
    refused(scratch.svs(&["policy", "trust", "bridge-kimi"]), "there is no bridge-kimi.wasm");
    refused(scratch.svs(&["policy", "trust", "odd"]), "built for the policy world");
    assert_eq!(scratch.listed("bridge-odd")["state"], "untrusted");
}

#[test]
fn list_shows_origin_world_events_and_state() {
    let scratch = Scratch::new();
    scratch.drop_in("deny-all", "collision");
    scratch.drop_in("quiet", "quiet");
    scratch.drop_in("unruly", "unruly");
    scratch.drop_in("bridge-toy", "bridge-toy");
    scratch.write(format!("{POLICIES}/matcher.wasm"), "");
    scratch.write(format!("{POLICIES}/rule.wat"), "");
    scratch.configure("[policy.quiet]\nenabled = false\n[policy.unruly]\nmode = 1");
    let expected = "\
NAME           WORLD    ORIGIN           STATE      EVENTS
bridge-claude  bridge   built-in         on         all
bridge-kimi    bridge   built-in         on         all
bridge-grok    bridge   built-in         on         all
matcher        matcher  matcher.wasm     broken     shell
matcher        matcher  built-in         on         shell
collision      policy   collision.wasm   on         before-edit
collision      policy   built-in         replaced   before-operation, before-hit
bridge-toy     bridge   bridge-toy.wasm  untrusted  all
quiet          policy   quiet.wasm       off        session-end
unruly         policy   unruly.wasm      broken     before-edit, before-shell

matcher.wasm: it is empty
bridge-toy.wasm: it is not trusted, and a bridge can approve or rewrite commands; if you have reviewed it, run `svs-host policy trust bridge-toy`
unruly.wasm: svs.toml line 4: `mode` must be a string
warning: rule.wat is not loaded: only .wasm files in the policies folder are
";
    assert_eq!(scratch.svs(&["policy", "list"]).success().stdout, expected);
}

#[test]
fn an_example_is_in_force_once_added_and_needs_no_compiling() {
    let scratch = Scratch::new().with_cold_cache();
    scratch.svs(&["policy", "add", "protected-paths"]).success();
    assert_eq!(scratch.compiled().len(), 1);
    assert!(scratch.read(format!("{POLICIES}/protected-paths.cases")).contains("case:"));

    let scratch = Scratch::new();
    scratch.svs(&["policy", "add", "protected-paths"]).success();
    scratch.svs(&["policy", "add", "no-force-push"]).success();
    let session = scratch.session(Claude, "a");
    assert!(session.ask_edit(".env").denied().contains("protected"));
    assert!(session.ask_shell("git push -f origin main").denied().contains("force-push"));
    session.ask_edit("api.py").assert_silent();
}

#[test]
fn add_overwrites_a_different_file_only_when_told_to() {
    let scratch = Scratch::new();
    let (cases, wasm) = (format!("{POLICIES}/no-force-push.cases"), "no-force-push");
    scratch.write(&cases, "mine");
    refused(scratch.svs(&["policy", "add", wasm]), "no-force-push.cases differs; --replace");
    assert_eq!((scratch.read(&cases), scratch.listed(wasm)), ("mine".into(), json!(null)));
    let actions = |flag| {
        let report = scratch.svs(&["policy", "add", wasm, "--json", flag]).success().json();
        [0, 1].map(|index| report["files"][index]["action"].clone())
    };
    assert_eq!(actions("--replace"), ["replaced", "added"]);
    assert_eq!(actions("--"), ["unchanged", "unchanged"]);
}

#[test]
fn add_replaces_a_file_whose_name_differs_only_in_letter_case() {
    let scratch = Scratch::new();
    scratch.drop_in("pass-all", "Rule");
    scratch.write("Rule.wasm", guest("deny-all"));
    refused(scratch.svs(&["policy", "add", "Rule.wasm"]), "Rule.wasm differs; --replace");
    scratch.svs(&["policy", "add", "--replace", "Rule.wasm"]).success();
    assert_eq!(verdict(&scratch).as_deref(), Some("deny"));
}

#[test]
fn a_guest_is_reported_however_deep_it_lies() {
    let scratch = Scratch::new();
    scratch.drop_in("deny-all", "team/web/rule");
    scratch.drop_in("deny-all", "crate/target/rule");
    scratch.write(format!("{POLICIES}/payloads/kimi/stop.json"), "{}");
    symlink(&scratch.home, scratch.root.join(POLICIES).join("everything")).unwrap();
    let strays = ["everything", "team/web/rule.wasm"]
        .map(|name| format!("{name} is not loaded: only .wasm files in the policies folder are"));
    assert_eq!(scratch.svs(&["policy", "list", "--json"]).json()["problems"], json!(strays));
}

#[test]
fn add_takes_a_file_as_cargo_names_it_with_its_cases() {
    let scratch = Scratch::new();
    scratch.write("out/my_rule.wasm", guest("deny-all"));
    scratch.write("out/my-rule.cases", "# mine");
    scratch.svs(&["policy", "add", "out/my_rule.wasm"]).success();
    assert_eq!(scratch.listed("my-rule")["state"], "on");
    assert_eq!(scratch.read(format!("{POLICIES}/my-rule.cases")), "# mine");
}

#[test]
fn add_installs_nothing_that_would_not_load() {
    let scratch = Scratch::new();
    scratch.write("odd.wasm", guest("matcher-blind"));
    refused(scratch.svs(&["policy", "add", "odd.wasm"]), "built for the matcher world");
    refused(scratch.svs(&["policy", "add", "gone.wasm"]), "cannot read gone.wasm");
    refused(scratch.svs(&["policy", "add", "odd"]), "no-force-push, protected-paths");
    assert!(!scratch.root.join(POLICIES).exists());
}

#[test]
fn add_follows_no_link_out_of_the_project() {
    let scratch = Scratch::new();
    let (folder, outside) = (scratch.root.join(POLICIES), scratch.home.join("outside"));
    scratch.write(outside.join("file"), "precious");
    scratch.configure("");
    symlink(&outside, &folder).unwrap();
    let add = || scratch.svs(&["policy", "add", "--replace", "no-force-push"]);
    refused(add(), "leads out of the project");

    fs::remove_file(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    symlink(outside.join("file"), folder.join("no-force-push.wasm")).unwrap();
    add().success();
    assert_eq!(scratch.read(outside.join("file")), "precious");
    assert_eq!(fs::read_dir(outside).unwrap().count(), 1);
}

#[test]
fn new_writes_a_short_rule_with_the_whole_sdk_and_keeps_a_users_changes() {
    let scratch = Scratch::plain();
    scratch.svs(&["policy", "new", "my-rule"]).success();
    assert!((5..=24).contains(&scratch.read("my-rule/src/lib.rs").lines().count()));
    assert!(scratch.read("my-rule/my-rule.cases").contains("expect deny"));
    let ours = |path| {
        shlex::try_quote(&format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap().into_owned()
    };
    scratch.sh(&format!("diff -r {} my-rule/sdk/src", ours("guests/sdk/src")));
    scratch.sh(&format!("diff -r {} my-rule/sdk/wit", ours("wit")));
    let manifest = scratch.sh(&format!("cat {}", ours("guests/sdk/package/Cargo.toml")));
    let (_, dependencies) = manifest.split_once("[features]").unwrap();
    assert!(scratch.read("my-rule/sdk/Cargo.toml").trim_end().ends_with(dependencies));

    scratch.write("my-rule/src/lib.rs", "mine");
    refused(scratch.svs(&["policy", "new", "my-rule"]), "my-rule/src/lib.rs exists and differs");
    assert_eq!(scratch.read("my-rule/src/lib.rs"), "mine");
}

#[test]
fn new_refuses_a_name_that_is_no_policys() {
    let scratch = Scratch::plain();
    for name in ["../up", "My Rule", "a\"b", "", "1st", "matcher", "bridge-x"] {
        refused(scratch.svs(&["policy", "new", name]), "name");
    }
    assert_eq!(fs::read_dir(&scratch.root).unwrap().count(), 0);
}

#[test]
fn a_hooks_folder_that_leads_nowhere_is_reported() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.root.join(".claude")).unwrap();
    symlink("../team/hooks", scratch.root.join(".claude/hooks")).unwrap();
    let answer = scratch.session(Claude, "a").ask_edit("api.py");
    answer.assert_passes();
    assert!(answer.for_user().contains("hooks/policies cannot be read"), "{answer:?}");
}
