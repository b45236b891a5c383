//! What came of one step, and whether that is what a case expects.

use super::{
    event,
    stage::Stage,
    story::{Channel, Check},
};
use crate::{
    hook::{Report, Scene},
    impact::{self, Witness},
    runtime::wit::{
        Action, Reply, Verdict,
        shell::{OperationKind, Script},
    },
    text,
};
use serde_json::Value;
use std::{collections::BTreeSet, sync::Arc};

/// A whole tool call is two events. The first stands for both, but what is said adds up.
#[derive(Default)]
pub struct Observed {
    /// None if the payload was ignored.
    pub verdict: Option<Verdict>,
    scene: Option<Arc<Scene>>,
    reply: Option<Reply>,
    texts: Vec<(Channel, String)>,
    /// Listing them may take git, and must be done before the call changes anything.
    wants_changes: bool,
    changes: Vec<(String, Action)>,
    folders: [String; 2],
}

impl Observed {
    pub fn new(wants_changes: bool) -> Self {
        Self { wants_changes, ..Self::default() }
    }

    pub fn forget_all_but_faults(&mut self) {
        let faults = self.texts.extract_if(.., |(channel, _)| *channel == Channel::Fault).collect();
        *self = Self { texts: faults, ..Self::new(self.wants_changes) };
    }

    pub fn add(&mut self, report: Report, reply: Option<Reply>, stage: &Stage) {
        let Report { scene, verdict, rulings, outcome, faults } = report;
        self.folders = stage.folders();
        let (for_model, for_user) =
            outcome.map(|it| (it.for_model, it.for_user)).unwrap_or_default();
        let (stdout, stderr) = reply.clone().map(|it| (it.stdout, it.stderr)).unzip();
        let told = [
            (Channel::Model, for_model),
            (Channel::User, for_user),
            (Channel::Stdout, stdout),
            (Channel::Stderr, stderr),
        ];
        self.texts.extend(told.into_iter().filter_map(|(channel, text)| Some((channel, text?))));
        self.texts.extend(rulings.into_iter().map(|ruling| (Channel::Log, ruling.usage.log)));
        self.texts.extend(faults.into_iter().map(|fault| (Channel::Fault, fault)));
        self.reply = self.reply.take().or(reply);
        self.verdict = match (self.verdict.take(), verdict) {
            (None, later) | (Some(Verdict::Pass), later @ Some(_)) => later,
            (Some(Verdict::Note(first)), Some(Verdict::Note(second))) => {
                Some(Verdict::Note(format!("{first}\n{second}")))
            }
            (earlier, _) => earlier,
        };
        if let Some(scene) = scene.filter(|_| self.scene.is_none()) {
            if self.wants_changes {
                let all =
                    impact::changes(&scene.impact, &scene.state.project, &mut Witness::default());
                self.changes =
                    all.into_iter().map(|(place, action)| (place.path, action)).collect();
            }
            self.scene = Some(scene);
        }
    }

    pub fn said(&self, channel: Channel) -> String {
        let texts = self.texts.iter().filter(|(on, text)| *on == channel && !text.is_empty());
        self.abbreviated(&texts.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n"))
    }

    pub fn refusal(&self) -> Option<String> {
        let is_refusal = |verdict: &&Verdict| matches!(verdict, Verdict::Ask(_) | Verdict::Deny(_));
        self.verdict.as_ref().filter(is_refusal).map(|verdict| self.describe(verdict))
    }

    /// The error is what happened instead.
    pub fn meets(&self, check: &Check, negated: bool) -> Result<(), String> {
        let (holds, actual) = self.compare(check)?;
        if holds == negated { Err(text::clipped(&actual, 4000)) } else { Ok(()) }
    }

    /// Whether the check holds, and what it saw. An error if there is nothing to check, so that
    /// `not` cannot make a pass of that.
    fn compare(&self, check: &Check) -> Result<(bool, String), String> {
        const IGNORED: &str = "no bridge made an event of the payload";
        let has_all = |text: &str, parts: &[String]| parts.iter().all(|part| text.contains(part));
        let scene = self.scene.as_ref().ok_or(IGNORED);
        let script = || -> Result<&Script, &str> {
            scene?.script.as_ref().ok_or("the matcher was given no command")
        };
        let status = self.reply.as_ref().map_or(0, |reply| reply.status);
        Ok(match check {
            Check::Verdict(name, parts) => {
                let verdict = self.verdict.as_ref().ok_or(IGNORED)?;
                let reason = self.abbreviated(verdict.text());
                (verdict.name() == *name && has_all(&reason, parts), self.describe(verdict))
            }
            Check::Says(channel, parts) => match self.said(*channel) {
                said if said.is_empty() => (false, "nothing".to_owned()),
                said => (has_all(&said, parts), said),
            },
            Check::Event(name, wanted) => {
                self.compare_field(&event::as_json(scene?), name, wanted)?
            }
            Check::Reply(name, wanted) => {
                let stdout = &self.reply.as_ref().ok_or("there was no reply")?.stdout;
                let reply = serde_json::from_str(stdout)
                    .map_err(|_| format!("the reply is no JSON: {}", self.abbreviated(stdout)))?;
                self.compare_field(&reply, name, wanted)?
            }
            Check::Status(wanted) => (status == *wanted, format!("status {status}")),
            Check::Ignored => match scene {
                Ok(scene) => (false, format!("the event {}", scene.event.name)),
                Err(ignored) => (true, ignored.to_owned()),
            },
            Check::Silence => {
                let printed = self.said(Channel::Stdout) + &self.said(Channel::Stderr);
                (printed.is_empty() && status == 0, format!("status {status} {printed}"))
            }
            Check::Command(words) => {
                let commands =
                    || Ok::<_, &str>(script()?.commands.iter().map(|command| &command.argv));
                let lines: Vec<_> = commands()?.map(listed).collect();
                (commands()?.any(|argv| argv == words), lines.join("\n"))
            }
            Check::Operations(wanted) => {
                let operations = script()?.operations.iter();
                let found: Vec<_> =
                    operations.map(|it| operation_name(&it.kind).to_owned()).collect();
                (found == *wanted, listed(&found))
            }
            Check::Files(actions, wanted) => {
                scene?;
                let chosen = self.changes.iter().filter(|(_, action)| actions.contains(action));
                let found: BTreeSet<_> = chosen.map(|(path, _)| path).collect();
                (found == wanted.iter().collect(), listed(found))
            }
            Check::Opaque => {
                let opaque = script()?.opaque;
                (opaque, if opaque { "opaque" } else { "not opaque" }.to_owned())
            }
        })
    }

    fn compare_field(
        &self,
        whole: &Value,
        name: &str,
        wanted: &Value,
    ) -> Result<(bool, String), String> {
        let found = name.split('.').try_fold(whole, |value, key| {
            let inner =
                key.parse().ok().and_then(|index: usize| value.get(index)).or(value.get(key));
            inner.ok_or_else(|| self.abbreviated(&format!("there is no `{key}` in {value}")))
        })?;
        let found = self.abbreviated_json(found);
        Ok((found == *wanted, found.to_string()))
    }

    fn describe(&self, verdict: &Verdict) -> String {
        match verdict {
            Verdict::Pass => "pass".to_owned(),
            _ => format!("{}: {}", verdict.name(), self.abbreviated(verdict.text())),
        }
    }

    /// The same in every run, whatever the temporary folders are called.
    fn abbreviated(&self, text: &str) -> String {
        text.replace(&self.folders[0], "$PROJECT").replace(&self.folders[1], "$HOME")
    }

    fn abbreviated_json(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.abbreviated(text).into(),
            Value::Array(items) => items.iter().map(|item| self.abbreviated_json(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (key, self.abbreviated_json(value))).collect()
            }
            other => other.clone(),
        }
    }
}

/// As a case would spell them.
fn listed<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let spelt = |word: &String| match word.is_empty() || word.contains([' ', '\n', '"', '#']) {
        true => Value::from(word.as_str()).to_string(),
        false => word.clone(),
    };
    let words: Vec<_> = words.into_iter().map(spelt).collect();
    if words.is_empty() { "nothing".to_owned() } else { words.join(" ") }
}

fn operation_name(kind: &OperationKind) -> &'static str {
    match kind {
        OperationKind::Commit(_) => "commit",
        OperationKind::Push(_) => "push",
        OperationKind::PrCreate(_) => "pr-create",
        OperationKind::PrMerge(_) => "pr-merge",
        OperationKind::PrReady(_) => "pr-ready",
        OperationKind::Switch(_) => "switch",
        OperationKind::Other(_) => "other",
    }
}
