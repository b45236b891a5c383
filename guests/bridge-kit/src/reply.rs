//! The hook's answer.

use crate::json::{Json, quote};
use svs_sdk::bridge::{Decision, Event, EventKind, Outcome, Reach};

/// The event that is being answered.
pub struct Asked {
    pub kind: EventKind,
    name: String,
    reach: Reach,
    payload: Vec<u8>,
}

impl Asked {
    pub(crate) fn new(event: &Event, payload: Vec<u8>) -> Self {
        Self { kind: event.kind, name: event.name.clone(), reach: event.reach, payload }
    }

    /// Scans the payload again, which few hooks need.
    pub fn payload(&self) -> Json<'_> {
        Json::parse(&self.payload)
    }

    /// Drops what the client would misread here: a refusal at Stop, say, would restart the turn.
    pub(crate) fn carriable(&self, outcome: Outcome) -> Outcome {
        let decision = match outcome.decision {
            _ if self.kind != EventKind::BeforeTool => Decision::NoOpinion,
            Decision::Ask(reason) if !self.reach.can_ask => Decision::Deny(reason),
            decision => decision,
        };
        Outcome {
            decision,
            for_model: outcome.for_model.filter(|text| self.reach.agent > 0 && !text.is_empty()),
            for_user: outcome.for_user.filter(|text| self.reach.user && !text.is_empty()),
        }
    }
}

/// A JSON object that holds only strings, since a `null` makes a client drop the answer or the call.
pub struct Answer {
    event: String,
    top: Vec<String>,
    specific: Vec<String>,
}

impl Answer {
    /// The form that all three clients read.
    pub fn new(asked: &Asked, decision: &Decision, context: Option<&str>) -> Self {
        let mut answer = Self { event: asked.name.clone(), top: Vec::new(), specific: Vec::new() };
        if let Decision::Ask(reason) | Decision::Deny(reason) = decision {
            let word = if matches!(decision, Decision::Ask(_)) { "ask" } else { "deny" };
            answer = answer
                .specific("permissionDecision", Some(word))
                .specific("permissionDecisionReason", Some(reason));
        }
        answer.specific("additionalContext", context)
    }

    pub fn top(mut self, key: &str, text: Option<&str>) -> Self {
        self.top.extend(text.map(|text| member(key, text)));
        self
    }

    /// Adds to `hookSpecificOutput`.
    pub fn specific(mut self, key: &str, text: Option<&str>) -> Self {
        self.specific.extend(text.map(|text| member(key, text)));
        self
    }

    /// Nothing if there is nothing to say.
    pub(crate) fn into_line(mut self) -> Option<String> {
        if !self.specific.is_empty() {
            let (event, rest) = (member("hookEventName", &self.event), self.specific.join(","));
            self.top.push(format!(r#""hookSpecificOutput":{{{event},{rest}}}"#));
        }
        (!self.top.is_empty()).then(|| format!("{{{}}}\n", self.top.join(",")))
    }
}

fn member(key: &str, text: &str) -> String {
    quote(key) + ":" + &quote(text)
}
