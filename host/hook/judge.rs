//! Runs the matcher and the policies, and adds up their verdicts.

use super::{
    Faults, Rules, Scene,
    inquiry::{Inquiry, Requests},
};
use crate::{
    debug::debug,
    impact::{self, Hit, Witness},
    runtime::{
        Bridge, Fault, Guest, Runtime, Slot, Usage, World,
        wit::{EventKind, Request, Tool, ToolKind, Topics, Verdict, context::Relation},
    },
    state::Holding,
    text,
};
use std::sync::Arc;

const LONGEST_NOTE: usize = 2000;

pub struct Judge<'a> {
    pub runtime: &'a Runtime,
    pub rules: &'a Rules,
    /// The payload's size, by which the guests' limits grow.
    pub input: usize,
}

/// One run of one guest.
#[derive(Clone)]
pub struct Ruling {
    pub guest: Guest,
    /// A bridge or a matcher that works counts as passing.
    pub verdict: Result<Verdict, Fault>,
    pub usage: Usage,
}

impl Ruling {
    pub fn ran(guest: &Guest, usage: Usage) -> Self {
        Self { guest: guest.clone(), verdict: Ok(Verdict::Pass), usage }
    }

    fn traced(self) -> Self {
        match &self.verdict {
            Ok(verdict) => debug!("{}: {} {}", self.guest, verdict.name(), verdict.text()),
            Err(fault) => debug!("{}: {fault}", self.guest),
        }
        self.usage.log.lines().for_each(|line| debug!("{} logs: {line}", self.guest));
        self
    }
}

pub struct Judgement {
    /// The strictest, within what the client can do and show.
    pub verdict: Verdict,
    pub notes: Vec<String>,
    pub rulings: Vec<Ruling>,
    pub hits: Vec<Hit>,
    pub requests: Requests,
    /// Holdings that git showed to be over.
    pub ended: Vec<Holding>,
}

impl Judgement {
    pub fn is_denied(&self) -> bool {
        matches!(self.verdict, Verdict::Deny(_))
    }

    /// A reason may quote the call, so the log has only who refused what.
    pub fn log_line(&self, scene: &Scene) -> Option<String> {
        let tool = scene
            .event
            .tool
            .as_ref()
            .filter(|_| matches!(self.verdict, Verdict::Ask(_) | Verdict::Deny(_)))?;
        let objects =
            |ruling: &&Ruling| !matches!(ruling.verdict, Ok(Verdict::Pass | Verdict::Note(_)));
        let guests: Vec<_> =
            self.rulings.iter().filter(objects).map(|ruling| ruling.guest.to_string()).collect();
        let named = scene.impact.aims.iter().flat_map(|aim| aim.named());
        let file = self.hits.iter().map(|hit| &hit.file.place).chain(named).next();
        let file = file.map(|place| format!(" of {}", place.path)).unwrap_or_default();
        Some(format!("{} {}{file} ({})", self.verdict.name(), tool.name, guests.join(", ")))
    }
}

impl Judge<'_> {
    /// Works out what the call aims at, with the matcher if it is a shell call.
    pub fn aim(&self, scene: &mut Scene, faults: &mut Faults) -> Vec<Ruling> {
        let start_was_seen = scene.find_call(&scene.known.calls).is_some();
        let needs_script =
            scene.event.kind == EventKind::BeforeTool || !start_was_seen || self.runs_anyway(scene);
        let line = scene
            .event
            .tool
            .as_ref()
            .and_then(|tool| tool.command.as_ref())
            .filter(|_| needs_script);
        let (mut rulings, mut script) = (Vec::new(), None);
        if let Some(line) = line {
            for guest in self.rules.catalog.of_world(World::Matcher).flat_map(Slot::guests) {
                let (analysed, usage) = self.runtime.analyse(guest, line);
                let verdict = analysed.as_ref().map(|_| Verdict::Pass).map_err(Fault::clone);
                rulings.push(Ruling { verdict, ..Ruling::ran(guest, usage) }.traced());
                script = analysed.inspect_err(|fault| faults.guest(guest, fault, true)).ok();
                if script.is_some() {
                    break;
                }
            }
        }
        if let Some(script) = script.as_mut().filter(|_| scene.event.kind == EventKind::BeforeTool)
        {
            impact::forget_unborn(script, scene.origin());
        }
        scene.take_aim(script);
        for (aim, place) in
            scene.impact.aims.iter().flat_map(|aim| aim.named().map(move |place| (aim, place)))
        {
            debug!("{} {}", aim.action.name(), place.absolute().display());
        }
        rulings
    }

    fn policies(&self) -> impl Iterator<Item = &Slot> {
        self.rules
            .catalog
            .of_world(World::Policy)
            .filter(|slot| !self.rules.config.policy(&slot.first.name).disabled)
    }

    /// Whether a policy wants the event even if nothing that it touches is held.
    pub fn runs_anyway(&self, scene: &Scene) -> bool {
        let topics = topics(scene, false);
        self.policies().flat_map(Slot::guests).any(|guest| wants(guest, topics))
    }

    /// `holdings` come from [`Scene::concerning`]. The bridge is lent to the policies, and handed back.
    pub fn judge(
        &self,
        scene: &Arc<Scene>,
        holdings: Vec<Holding>,
        bridge: Option<Bridge>,
        faults: &mut Faults,
    ) -> (Judgement, Option<Bridge>) {
        let mut witness = Witness::default();
        let hits = find_hits(scene, holdings, &mut witness);
        let (mut judgement, bridge) = self.judge_hits(scene, hits, &mut witness, bridge, faults);
        judgement.ended = witness.ended;
        (judgement, bridge)
    }

    /// The same, for hits that `witness` has confirmed. It keeps what git says for the next call.
    pub fn judge_hits(
        &self,
        scene: &Arc<Scene>,
        hits: Vec<Hit>,
        witness: &mut Witness,
        bridge: Option<Bridge>,
        faults: &mut Faults,
    ) -> (Judgement, Option<Bridge>) {
        let topics = topics(scene, !hits.is_empty());
        let lent = std::mem::take(witness);
        let mut inquiry = Box::new(Inquiry::new(Arc::clone(scene), hits, lent, bridge));
        let (mut verdicts, mut rulings) = (Vec::new(), Vec::new());
        for slot in self.policies() {
            let config = self.rules.config.policy(&slot.first.name);
            let holds_up =
                || slot.is_team_policy() && !config.passes_on_error && can_be_held_up(scene);
            let mistake = config.mistake.as_ref().filter(|_| holds_up());
            inquiry.settings = config.settings;
            for guest in slot.guests() {
                let (verdict, usage) = match mistake.or(guest.failure.as_ref()) {
                    Some(cause) => (Err(Fault::Invalid(cause.clone())), Usage::default()),
                    None if !wants(guest, topics) => break,
                    None => {
                        let earlier = inquiry.requests.clone();
                        let (verdict, usage, lent) =
                            self.runtime.check(guest, &request(scene), self.input, inquiry);
                        inquiry = lent;
                        if verdict.is_err() {
                            inquiry.requests = earlier;
                        }
                        (verdict, usage)
                    }
                };
                rulings.push(
                    Ruling { verdict: verdict.clone(), ..Ruling::ran(guest, usage) }.traced(),
                );
                match verdict {
                    Ok(verdict) => {
                        verdicts.push(with_reason(verdict, guest));
                        break;
                    }
                    Err(fault) if holds_up() => {
                        faults.add_explained(format!("{guest} failed: {fault}"));
                        verdicts.push(Verdict::Ask(failure_reason(
                            guest,
                            &fault,
                            mistake.is_some(),
                        )));
                    }
                    Err(fault) => faults.guest(guest, &fault, slot.fallback.is_some()),
                }
            }
        }
        let (verdict, notes) = add_up(&verdicts, scene);
        let Inquiry { hits, witness: returned, requests, bridge, .. } = *inquiry;
        *witness = returned;
        (Judgement { verdict, notes, rulings, hits, requests, ended: Vec::new() }, bridge)
    }
}

fn find_hits(scene: &Scene, holdings: Vec<Holding>, witness: &mut Witness) -> Vec<Hit> {
    if holdings.is_empty() {
        return Vec::new();
    }
    let hits = scene.impact.hits(holdings, &scene.state, witness);
    let held = || hits.iter().flat_map(|hit| &hit.file.holdings);
    for holding in held() {
        let (holder, presence) = (holding.holder.record.short_id(), holding.holder.presence.name());
        debug!(
            "{} is held by {holder} ({presence}, fresh for {:?})",
            holding.place.path,
            holding.fresh_for.unwrap_or_default()
        );
    }
    if held().all(|holding| scene.relation(holding) == Relation::Caller) {
        Vec::new()
    } else {
        hits
    }
}

fn wants(guest: &Guest, topics: Topics) -> bool {
    guest.declaration.as_ref().is_some_and(|declaration| declaration.topics.intersects(topics))
}

fn topics(scene: &Scene, has_hits: bool) -> Topics {
    let (before, after, tool) = (
        scene.event.kind == EventKind::BeforeTool,
        scene.event.kind == EventKind::AfterTool,
        scene.tool_kind(),
    );
    let (edit, shell) = (tool == Some(ToolKind::Edit), tool == Some(ToolKind::Shell));
    let script = scene.script.as_ref();
    let facts = [
        (before && edit, Topics::BEFORE_EDIT),
        (before && shell, Topics::BEFORE_SHELL),
        (before && !edit && !shell, Topics::BEFORE_OTHER),
        (
            before && (edit || script.is_some_and(|script| !script.effects.is_empty())),
            Topics::BEFORE_CHANGE,
        ),
        (
            before && script.is_some_and(|script| !script.operations.is_empty()),
            Topics::BEFORE_OPERATION,
        ),
        (before && has_hits, Topics::BEFORE_HIT),
        (after && edit, Topics::AFTER_EDIT),
        (after && shell, Topics::AFTER_SHELL),
        (after && !edit && !shell, Topics::AFTER_OTHER),
        (scene.event.kind == EventKind::SessionStart, Topics::SESSION_START),
        (scene.event.kind == EventKind::Prompt, Topics::PROMPT),
        (scene.event.kind == EventKind::TurnEnd, Topics::TURN_END),
        (scene.event.kind == EventKind::SessionEnd, Topics::SESSION_END),
    ];
    facts
        .into_iter()
        .filter(|(holds, _)| *holds)
        .fold(Topics::empty(), |all, (_, topic)| all | topic)
}

fn request(scene: &Scene) -> Request {
    Request {
        event: scene.event.kind,
        client: scene.client.name.clone(),
        session: scene.session.clone(),
        subagent: scene.subagent.clone(),
        tool: scene
            .event
            .tool
            .as_ref()
            .map(|tool| Tool { name: tool.name.clone(), kind: tool.kind }),
        now_ms: scene.state.now.millis().cast_unsigned(),
        reason_limit: scene.event.reach.reason,
        extra: scene.event.extra.clone(),
    }
}

/// A broken guard holds up edits and shell calls, except those with which it is diagnosed and switched off.
fn can_be_held_up(scene: &Scene) -> bool {
    let named: Vec<_> = scene.impact.aims.iter().flat_map(|aim| aim.named()).collect();
    let edits_config =
        !named.is_empty() && named.iter().all(|place| place.path == ".claude/hooks/svs.toml");
    let is_ours = |argv: &[String]| {
        argv.first().is_some_and(|program| program.rsplit('/').next() == Some("svs-host"))
    };
    let only_runs_us = scene.script.as_ref().is_some_and(|script| {
        !script.opaque
            && script.effects.is_empty()
            && !script.commands.is_empty()
            && script.commands.iter().all(|command| is_ours(&command.argv))
    });
    scene.event.kind == EventKind::BeforeTool
        && match scene.tool_kind() {
            Some(ToolKind::Edit) => !edits_config,
            Some(ToolKind::Shell) => !only_runs_us,
            _ => false,
        }
}

/// Short enough that the remedy survives a client's cut.
fn failure_reason(guest: &Guest, fault: &Fault, is_misconfigured: bool) -> String {
    // A file that cannot be parsed sets no `on_error`, so the only sure remedy is to mend it.
    if is_misconfigured {
        return format!(
            "svs-host: policy {guest} could not check this call. Fix .claude/hooks/svs.toml. Cause: {fault}"
        );
    }
    let table = toml_edit::Key::new(text::one_line(&guest.name));
    format!(
        "svs-host: policy {guest} could not check this call. Fix or remove it, or set on_error = \"pass\" under \
         [policy.{table}] in .claude/hooks/svs.toml. Cause: {fault}"
    )
}

/// A client may take a refusal without a reason for no answer at all.
fn with_reason(verdict: Verdict, guest: &Guest) -> Verdict {
    match verdict {
        Verdict::Ask(reason) if reason.trim().is_empty() => {
            Verdict::Ask(format!("Policy {guest} wants this confirmed."))
        }
        Verdict::Deny(reason) if reason.trim().is_empty() => {
            Verdict::Deny(format!("Policy {guest} forbids this."))
        }
        verdict => verdict,
    }
}

fn add_up(verdicts: &[Verdict], scene: &Scene) -> (Verdict, Vec<String>) {
    let reach = &scene.event.reach;
    let can_refuse = scene.event.kind == EventKind::BeforeTool;
    let texts = |wanted: fn(&Verdict) -> bool| -> Vec<String> {
        let chosen = verdicts
            .iter()
            .filter(|verdict| wanted(verdict))
            .map(|verdict| text::plain(verdict.text().trim()));
        chosen.filter(|text| !text.is_empty()).collect()
    };
    let notes =
        texts(if can_refuse { |verdict| matches!(verdict, Verdict::Note(_)) } else { |_| true });
    let notes: Vec<_> = notes.iter().map(|note| text::clipped(note, LONGEST_NOTE)).collect();
    let reason = |reasons: Vec<String>| text::clipped(&reasons.join("\n"), reach.reason as usize);
    let any = |wanted: fn(&Verdict) -> bool| {
        (can_refuse && verdicts.iter().any(wanted)).then(|| reason(texts(wanted)))
    };
    let verdict = match (
        any(|verdict| matches!(verdict, Verdict::Deny(_))),
        any(|verdict| matches!(verdict, Verdict::Ask(_))),
    ) {
        (Some(reason), _) => Verdict::Deny(reason),
        (None, Some(reason)) if reach.can_ask => Verdict::Ask(reason),
        (None, Some(reason)) => Verdict::Deny(reason),
        (None, None) if notes.is_empty() => Verdict::Pass,
        (None, None) => Verdict::Note(notes.join("\n")),
    };
    (verdict, notes)
}
