//! The types of the contract in `wit/`.

pub(super) mod policy {
    wasmtime::component::bindgen!({
        world: "policy",
        imports: { default: trappable },
        additional_derives: [PartialEq],
    });
}

pub(super) mod matcher {
    wasmtime::component::bindgen!({
        world: "matcher",
        imports: { default: trappable },
        with: {
            "svs:hook/common": super::policy::svs::hook::common,
            "svs:hook/logging": super::policy::svs::hook::logging,
            "svs:hook/shell": super::policy::svs::hook::shell,
        },
    });
}

pub(super) mod bridge {
    wasmtime::component::bindgen!({
        world: "bridge",
        imports: { default: trappable },
        additional_derives: [PartialEq],
        with: {
            "svs:hook/common": super::policy::svs::hook::common,
            "svs:hook/logging": super::policy::svs::hook::logging,
        },
    });
}

pub use bridge::{Client, Decision, Decoded, Outcome, Reply, svs::hook::events};
pub use policy::{
    Declaration, Request, SettingKind, Tool, Topics, Verdict,
    svs::hook::{
        common::{Action, EventKind, ToolKind},
        context, shell,
    },
};

/// The version of the contract that this host offers.
pub const VERSION: &str = "1.0.0";

/// Every topic with its name in the WIT.
pub const TOPICS: [(Topics, &str); 13] = [
    (Topics::BEFORE_EDIT, "before-edit"),
    (Topics::BEFORE_SHELL, "before-shell"),
    (Topics::BEFORE_OTHER, "before-other"),
    (Topics::BEFORE_CHANGE, "before-change"),
    (Topics::BEFORE_OPERATION, "before-operation"),
    (Topics::BEFORE_HIT, "before-hit"),
    (Topics::AFTER_EDIT, "after-edit"),
    (Topics::AFTER_SHELL, "after-shell"),
    (Topics::AFTER_OTHER, "after-other"),
    (Topics::SESSION_START, "session-start"),
    (Topics::PROMPT, "prompt"),
    (Topics::TURN_END, "turn-end"),
    (Topics::SESSION_END, "session-end"),
];

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Edit => "edit",
            Self::Replace => "replace",
            Self::Absorb => "absorb",
            Self::Discard => "discard",
        }
    }
}

impl SettingKind {
    pub const ALL: [Self; 4] = [Self::Flag, Self::Number, Self::Text, Self::Texts];

    pub fn description(self) -> &'static str {
        match self {
            Self::Flag => "true or false",
            Self::Number => "a number",
            Self::Text => "a string",
            Self::Texts => "a list of strings",
        }
    }
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Note(_) => "note",
            Self::Ask(_) => "ask",
            Self::Deny(_) => "deny",
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Pass => "",
            Self::Note(text) | Self::Ask(text) | Self::Deny(text) => text,
        }
    }
}
