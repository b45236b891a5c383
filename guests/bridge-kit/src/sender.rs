//! Which client sent a payload. All three bridges ask here, so exactly one of them takes it.

use crate::{event, json::Json};

#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    Claude,
    Kimi,
    Grok,
}

impl Sender {
    pub(crate) fn takes(self, payload: &Json, named: bool) -> bool {
        if let Some(sender) = certain(payload) {
            return sender == self;
        }
        let likely = likely(payload);
        // Grok also runs the hooks that were registered for Claude.
        let borrowed = self == Self::Claude && likely == Self::Grok && names_event_as_grok(payload);
        likely == self || (named && !borrowed)
    }
}

/// Goes by marks that a real client always leaves, and a hand-written payload seldom has.
fn certain(payload: &Json) -> Option<Sender> {
    if names_event_as_grok(payload) && payload.any(&["timestamp", "hook_event_name"]).exists() {
        return Some(Sender::Grok);
    }
    payload.string(&["client_type"])?.starts_with("kimi").then_some(Sender::Kimi)
}

fn likely(payload: &Json) -> Sender {
    let target = payload.string(&["svs_target", "svsTarget"]).unwrap_or_default();
    match target.trim_ascii().to_ascii_lowercase().as_str() {
        "claude" => Sender::Claude,
        "kimi" => Sender::Kimi,
        "grok" => Sender::Grok,
        _ if event::session(payload).is_some_and(|id| id.starts_with("session_")) => Sender::Kimi,
        _ if names_event_as_grok(payload) => Sender::Grok,
        _ => Sender::Claude,
    }
}

fn names_event_as_grok(payload: &Json) -> bool {
    let name = payload.string(&["hookEventName"]);
    name.is_some_and(|name| name.starts_with(|first: char| first.is_ascii_lowercase()))
}
