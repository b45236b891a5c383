//! What is advised when a team's policy holds a call up.

use crate::support::{Client::Claude, Scratch};

#[test]
fn on_error_is_advised_only_once_the_settings_can_be_read() {
    let scratch = Scratch::new();
    scratch.write(".claude/hooks/policies/rule.wasm", "junk");
    let session = scratch.session(Claude, "aaa");
    for (bytes, cause) in [(&b"[policy.rule"[..], "svs.toml line 1"), (b"\xff", "not UTF-8")] {
        scratch.write(".claude/hooks/svs.toml", bytes);
        let reason = session.ask_edit("api.py").decided("ask");
        assert!(
            reason.contains("Fix .claude/hooks/svs.toml") && reason.contains(cause),
            "{reason}"
        );
        assert!(!reason.contains("on_error"), "{reason}");
    }
    scratch.configure("[policy.rule]");
    assert!(session.ask_edit("api.py").decided("ask").contains("on_error"));
}
