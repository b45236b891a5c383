//! `svs.toml`, and what a broken guard holds up.

use crate::support::{
    Client::{Claude, Kimi},
    POLICIES, Scratch,
};
use serde_json::json;

const CLEAN: &str = "[policy.protected-paths]\npaths = [\n\"api.py\",\n]\non_error = \"ask\"\n";

fn protecting() -> Scratch {
    let scratch = Scratch::new();
    scratch.svs(&["policy", "add", "protected-paths"]).success();
    scratch
}

fn with_broken_policy() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(format!("{POLICIES}/rule.wasm"), "junk");
    scratch
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let scratch = protecting();
    let session = scratch.session(Claude, "a");
    for text in [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\u{feff}# ours\n{CLEAN}").replace('\n', "\r\n"),
        CLEAN.replace('\n', "  # why\n\n\t"),
        CLEAN.to_uppercase().replace("API.PY", "api.py"),
        "policy.protected-paths.paths = 'api.py'".to_owned(),
        format!("[Policy.collision]\n{CLEAN}"),
        format!("{CLEAN}[policy.Protected-Paths]\nenabled = true"),
    ] {
        scratch.configure(&text);
        assert!(session.ask_edit("api.py").denied().contains("protected"), "{text:?}");
        session.ask_edit(".env").assert_silent();
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let scratch = protecting();
    for (text, expected) in [
        (
            "[policy.protected-paths]\npath = []",
            "`path` is unknown; protected-paths takes enabled, on_error, paths",
        ),
        ("[policy.protected-paths]\npaths = [1]", "`paths` must be a list of strings"),
        ("[policy.protected-paths]\nenabled = 'no'", "`enabled` must be true or false"),
        ("[policy.protected-paths]\non_error = 'allow'", "`on_error` must be \"ask\" or \"pass\""),
        ("policy.collision.shared = []\npolicy.collision.Shared = []", "`Shared` is given twice"),
        ("\n[policy.protected-path]", "`protected-path` is no policy here"),
        ("\n[[policy.protected-paths]]", "`protected-paths` must be a table"),
        ("\n[protected-paths]", "`protected-paths` is unknown"),
        ("[thresholds]\nfresh = 1", "`fresh` is unknown"),
        ("[thresholds]\nfresh_seconds = -1", "`fresh_seconds` must be a number"),
        ("[thresholds]\nfresh_seconds = nan", "`fresh_seconds` must be a number"),
        ("[thresholds]\nfresh_seconds 1", ""),
    ] {
        scratch.configure(&format!("\u{feff}# ours\n{text}\n").replace('\n', "\r\n"));
        let problems = &scratch.svs(&["policy", "list", "--json"]).json()["problems"];
        let expected = format!("svs.toml line 3: {expected}");
        assert!(
            problems[0].as_str().unwrap_or_default().starts_with(&expected),
            "{text}: {problems}"
        );
    }
}

#[test]
fn a_policy_without_its_settings_asks_until_they_are_mended() {
    let utf16: Vec<_> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (CLEAN.replace("paths =", "pahts =").as_bytes(), "svs.toml line 2"),
        (CLEAN.replace("\"ask\"", "ask").as_bytes(), "svs.toml line 5"),
        (b"[[policy.protected-paths]]", "svs.toml line 1"),
        (format!("{CLEAN}[policy.Protected-Paths]\npaths = []").as_bytes(), "svs.toml line 7"),
        (&utf16, "not UTF-8"),
    ] {
        let scratch = protecting();
        let session = scratch.session(Claude, "a");
        scratch.write(".claude/hooks/svs.toml", bytes);
        let reason = session.ask_edit("ui.py").decided("ask");
        assert!(reason.contains("protected-paths.wasm") && reason.contains(cause), "{reason}");
        session.ask_edit(".claude/hooks/svs.toml").assert_passes();
        scratch.configure(CLEAN);
        session.ask_edit("ui.py").assert_silent();
    }
}

#[test]
fn an_unreadable_file_leaves_the_built_in_rule_on_and_is_told_once() {
    let scratch = Scratch::new();
    scratch.session(Claude, "a").edit("api.py");
    scratch.configure("[policy.collision\nenabled = false");
    let b = scratch.session(Claude, "b");
    let first = b.ask_edit("ui.py");
    first.assert_passes();
    assert!(first.for_user().contains("svs.toml line 1"));
    b.ask_edit("ui.py").assert_silent();
    b.ask_edit("api.py").denied();
}

#[test]
fn a_broken_policy_holds_up_edits_and_shell_calls_but_not_the_way_out() {
    let scratch = with_broken_policy();
    let session = scratch.session(Claude, "a");
    session.ask_edit("api.py").decided("ask");
    scratch.session(Kimi, "k").ask_edit("ui.py").denied();
    for line in ["ls", "svs-host doctor; rm api.py", "svs-host doctor > api.py", "svs-host $(make)"]
    {
        session.ask_shell(line).decided("ask");
    }
    for line in ["svs-host doctor", "svs-host policy list --json", "/opt/bin/svs-host test-policy"]
    {
        session.ask_shell(line).assert_passes();
    }
    session.edit(".claude/hooks/svs.toml");
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": "api.py"}});
    for answer in [session.send("PreToolUse", read), session.prompt("go"), session.stop()] {
        answer.assert_passes();
    }
}

#[test]
fn on_error_pass_lets_calls_go_on_and_tells_once() {
    let scratch = with_broken_policy();
    scratch.drop_in("unruly", "unruly");
    scratch.configure("policy.rule.on_error = 'pass'\npolicy.unruly.on_error = 'pass'");
    let session = scratch.session(Claude, "a");
    let first = session.ask_shell("panic");
    first.assert_passes();
    let told = first.for_user();
    assert!(told.contains("rule.wasm failed") && told.contains("unruly.wasm failed"), "{told}");
    session.ask_shell("panic").assert_silent();
    session.ask_shell("deny").denied();
}

#[test]
fn the_remedy_in_a_refusal_works_as_written() {
    for name in ["rule", "Rule v1.2"] {
        let scratch = Scratch::new();
        scratch.write(format!("{POLICIES}/{name}.wasm"), "junk");
        let session = scratch.session(Claude, "a");
        let reason = session.ask_edit("api.py").decided("ask");
        let table = &reason[reason.find('[').unwrap()..=reason.find(']').unwrap()];
        scratch.configure(&format!("{table}\non_error = \"pass\""));
        session.ask_edit("api.py").assert_passes();
    }
}

#[test]
fn a_policy_can_be_switched_off_even_if_it_is_broken_or_built_in() {
    let scratch = with_broken_policy();
    scratch.configure("policy.rule.enabled = false");
    scratch.session(Claude, "a").edit("api.py");
    let b = scratch.session(Claude, "b");
    b.ask_edit("api.py").denied();
    scratch.configure("policy.rule.enabled = false\npolicy.collision.enabled = false");
    b.ask_edit("api.py").assert_passes();
}

#[test]
fn thresholds_change_how_long_a_holding_is_fresh() {
    let scratch = Scratch::new();
    scratch.session(Claude, "a").edit("api.py");
    scratch.pass_time(60);
    let b = scratch.session(Claude, "b");
    b.ask_edit("api.py").denied();
    scratch.configure("[thresholds]\nfresh_seconds = 30");
    b.ask_edit("api.py").assert_passes();
}
