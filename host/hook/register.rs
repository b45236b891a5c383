//! Writes an event into the state: the session's record, its claims and its touches.

use super::{
    Faults, Scene,
    consequences::{self, Copies},
    identity,
    judge::Judgement,
    news::News,
};
use crate::{
    debug::debug,
    files::{Lock, Stamp, paths},
    git::Repository,
    impact,
    project::Place,
    runtime::wit::{EventKind, ToolKind, events::Status},
    state::{Call, Claim, Message, Notice, Record, Survey, Touch, keep_newest},
};
use anyhow::Result;
use std::{cmp::Reverse, time::Duration};

/// Some calls end without an event. Past this many, the oldest is taken to have ended.
const MOST_CALLS: usize = 32;
const MOST_SUBAGENTS: usize = 64;
/// With no process to go by, a start takes over only from an end that is this recent.
const HANDOVER_WINDOW: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Registered {
    /// For the model.
    pub notices: Vec<Notice>,
    /// Where a peer's files were saved, for the user.
    pub copies: Vec<String>,
    pub is_locked: bool,
    /// The session has a live record, so its queues may be drained.
    pub is_live: bool,
    pub prolonged: u32,
}

/// Without the lock it still writes what it can write atomically, and leaves the housekeeping.
pub fn register(
    scene: &Scene,
    judgement: &Judgement,
    copies: Copies,
    news: News,
    survey: &Survey,
    lock: Option<&Lock>,
    faults: &mut Faults,
) -> Registered {
    let (state, kind) = (&scene.state, scene.event.kind);
    let id = scene.session.as_deref().unwrap_or_default();
    let (record, is_archived, is_new) = match state.record(id) {
        Some((record, true)) if !revives(kind, &record) => {
            debug!("{} does not revive a session that has ended", scene.event.name);
            return Registered::default();
        }
        Some((record, is_archived)) => (record, is_archived, false),
        None => (Record::new(id, state.now), false, true),
    };
    // A record is saved under its id, so one that names another would be copied and never found.
    let record = Record { session_id: id.to_owned(), ..record };
    let mut entry = Entry { scene, record, touches: Vec::new() };
    let has_restarted = entry.note_process();
    if has_restarted || is_archived && !entry.record.svs.dormant {
        entry.record.svs.subagents.clear();
        entry.close_calls(|_| true);
    }
    entry.note_activity(is_new || is_archived);
    if kind == EventKind::SessionStart && scene.event.hands_over {
        faults.check(entry.take_over());
    }
    let has_ended = entry.follow_event(judgement);
    let Entry { mut record, touches, .. } = entry;

    let copies = faults
        .check(consequences::apply(scene, judgement, copies, &mut record))
        .unwrap_or_default();
    let mut texts: Vec<_> = judgement.notes.iter().chain(&copies).cloned().collect();
    texts.retain(|text| record.is_news(scene.subagent.as_deref(), text));
    texts.extend(news.enter(&mut record));

    // A touch is written before the claim that it replaces goes, and a claim's line before the claim.
    let is_log_full = faults.check(state.log_touches(&touches)) == Some(true);
    if kind == EventKind::BeforeTool && !judgement.is_denied() {
        let claims = record.svs.calls.last().into_iter().flat_map(|call| &call.claims);
        faults.check(state.announce_claims(survey, id, claims.map(|claim| &claim.place)));
    }
    faults.check(match (has_ended, is_archived) {
        (true, _) => state.archive(&record),
        (false, true) => state.revive(&record),
        (false, false) => state.save(&record),
    });
    if let (EventKind::SubagentStart, Some(subagent)) = (kind, &scene.subagent) {
        faults.check(state.set_parent(subagent, id));
    }
    if let Some(lock) = lock {
        if is_log_full {
            faults.check(state.rotate());
        }
        if kind == EventKind::SessionStart
            || state.is_due_for_sweep(lock)
            || kind == EventKind::Prompt && state.is_quick_to_sweep()
        {
            faults.check(state.sweep(lock));
        }
    }
    let notices = texts.into_iter().map(|text| scene.notice(text)).collect();
    Registered {
        notices,
        copies,
        is_locked: lock.is_some(),
        is_live: !has_ended,
        prolonged: record.svs.prolonged,
    }
}

fn revives(kind: EventKind, archived: &Record) -> bool {
    !can_come_late(kind) || archived.svs.dormant && kind != EventKind::Notification
}

/// Whether a client may send it as it exits.
fn can_come_late(kind: EventKind) -> bool {
    use EventKind::{Notification, SessionEnd, SubagentEnd, TurnEnd};
    matches!(kind, Notification | TurnEnd | SubagentEnd | SessionEnd)
}

fn short_head(repository: &Repository) -> Option<String> {
    repository.head().map(|id| id[..12].to_owned())
}

struct Entry<'a> {
    scene: &'a Scene,
    record: Record,
    touches: Vec<Touch>,
}

impl Entry<'_> {
    /// Returns whether every process that the session had has exited.
    fn note_process(&mut self) -> bool {
        let (processes, sender) = (&mut self.record.svs.processes, self.scene.process);
        if processes.is_empty() && sender.is_none()
            || sender.is_some_and(|sender| *processes == [sender])
        {
            return false;
        }
        // Such a hook can outlive its client, and then has no parent to go by. It shows no new one.
        if sender.is_none() && can_come_late(self.scene.event.kind) {
            return false;
        }
        let had_any = !processes.is_empty();
        processes.retain(|process| Some(*process) == sender || process.is_running() != Some(false));
        let has_restarted = had_any && processes.is_empty();
        processes.extend(sender.filter(|sender| !processes.contains(sender)));
        has_restarted
    }

    fn note_activity(&mut self, has_arrived: bool) {
        let (Scene { event, state, environment, client, subagent, .. }, record) =
            (self.scene, &mut self.record);
        (record.svs.dormant, record.svs.hands_over) = (false, false);
        if event.kind != EventKind::Notification
            || has_arrived
            || record.last_seen_at.is_future_dated(state.now)
        {
            record.last_seen_at = state.now;
            record.last_activity = match &event.tool {
                Some(tool) => format!("{}:{}", event.name, crate::text::clipped(&tool.name, 100)),
                None => event.name.clone(),
            };
        }
        record.started_at = record.started_at.min(state.now);
        record.target = Some(client.name.clone());
        record.cwd = paths::text(&state.project.root);
        if record.ppid == 0 {
            record.ppid = environment.parent_pid;
        }
        if subagent.is_some() && !has_arrived {
            return;
        }
        event.title.iter().chain(&event.prompt).for_each(|title| record.offer_title(title));
        let project = &state.project;
        let is_rare = has_arrived
            || matches!(
                event.kind,
                EventKind::SessionStart | EventKind::Prompt | EventKind::TurnEnd
            );
        if is_rare || record.checkout(&project.root) != project.checkout {
            record.svs.checkout =
                (project.checkout != project.root).then(|| project.checkout.clone());
            record.git_branch = project
                .repository
                .as_ref()
                .map(|git| git.branch().unwrap_or_else(|| "HEAD".to_owned()));
        }
        identity::note_folders(environment, client, event, is_rare, record);
    }

    /// Inherits from the session that ended in order that this one could start.
    fn take_over(&mut self) -> Result<()> {
        let (state, process) = (&self.scene.state, self.scene.process);
        let mut ended: Vec<_> =
            state.archived_sessions().into_iter().map(|session| session.record).collect();
        ended.retain(|old| {
            let is_recent = state.now.since(old.last_seen_at) < HANDOVER_WINDOW;
            old.svs.hands_over
                && old.svs.processes.first() == process.as_ref()
                && (process.is_some() || is_recent)
        });
        ended.sort_by_key(|old| Reverse(old.ppid == self.scene.environment.parent_pid));
        let Some(mut old) = ended.into_iter().find(|old| old.session_id != self.record.session_id)
        else {
            return Ok(());
        };
        let (from, to) = (old.session_id.clone(), self.record.session_id.clone());
        debug!("inherits the holdings and the inbox of {from}");
        state.hand_over(&from, &to)?;
        state.forward::<Message>(&from, &to)?;
        state.forward::<Notice>(&from, &to)?;
        old.files_touched.iter().for_each(|file| self.record.note_touched(file));
        old.svs.hands_over = false;
        state.archive(&old)
    }

    /// Returns whether the session is over.
    fn follow_event(&mut self, judgement: &Judgement) -> bool {
        let Scene { event, subagent, process, .. } = self.scene;
        let tracking = &mut self.record.svs;
        let is_end = matches!(event.kind, EventKind::TurnEnd | EventKind::SubagentEnd);
        match subagent {
            Some(agent) if is_end => tracking.subagents.retain(|running| running != agent),
            Some(agent)
                if !tracking.subagents.contains(agent) && event.kind != EventKind::Notification =>
            {
                tracking.subagents.push(agent.clone());
                keep_newest(&mut tracking.subagents, MOST_SUBAGENTS);
            }
            None if is_end => tracking.turn_over |= event.kind == EventKind::TurnEnd,
            None if matches!(
                event.kind,
                EventKind::Prompt | EventKind::TurnStart | EventKind::BeforeTool
            ) =>
            {
                tracking.turn_over = false;
                tracking.prolonged *= u32::from(event.kind == EventKind::TurnStart);
            }
            _ => {}
        }
        match event.kind {
            EventKind::BeforeTool if !judgement.is_denied() => self.open_call(),
            EventKind::AfterTool => self.finish_call(),
            EventKind::BatchEnd | EventKind::TurnEnd => {
                self.close_calls(|call| call.agent == *subagent)
            }
            EventKind::SubagentEnd => {
                self.close_calls(|call| call.agent.is_some() && call.agent == *subagent)
            }
            EventKind::SessionEnd if process.is_some() && self.record.svs.processes.len() > 1 => {
                self.record.svs.processes.retain(|other| Some(*other) != *process);
            }
            EventKind::SessionEnd => {
                self.close_calls(|_| true);
                self.record.svs.hands_over = event.hands_over;
                // The successor is matched by process; any other return brings its own.
                self.record.svs.processes =
                    process.filter(|_| event.hands_over).into_iter().collect();
                return true;
            }
            _ => {}
        }
        if subagent.is_none() {
            self.close_abandoned_calls();
        }
        false
    }

    fn open_call(&mut self) {
        let (scene, Some(tool)) = (self.scene, &self.scene.event.tool) else { return };
        let key = scene.call_key(tool);
        let oldest = self
            .record
            .svs
            .calls
            .first()
            .filter(|_| self.record.svs.calls.len() >= MOST_CALLS)
            .map(|call| call.key.clone());
        self.close_calls(|call| call.key == key || Some(&call.key) == oldest.as_ref());
        let claim = |place: Place| Claim { before: Stamp::of(&place.absolute()), place };
        let claims: Vec<_> =
            impact::claims(&scene.impact, &scene.state.project).into_iter().map(claim).collect();
        self.record
            .svs
            .waiting
            .retain(|wait| !claims.iter().any(|claim| claim.place == wait.place));
        let may_commit = tool.kind == ToolKind::Shell && !claims.is_empty();
        let repository = scene.state.project.repository.as_ref();
        let head = repository.filter(|_| may_commit).and_then(short_head);
        let (id, agent, tool, at) =
            (tool.id.clone(), scene.subagent.clone(), tool.name.clone(), scene.state.now);
        self.record.svs.calls.push(Call { id, key, agent, tool, at, claims, head });
    }

    fn finish_call(&mut self) {
        let (scene, Some(tool)) = (self.scene, &self.scene.event.tool) else { return };
        let has_failed = tool.ending.as_ref().is_some_and(|ending| ending.status == Status::Failed);
        let call = scene
            .find_call(&self.record.svs.calls)
            .map(|index| self.record.svs.calls.remove(index));
        // An edit tool's last word on its files beats the claim; a shell line is read as it stood at its start.
        let goes_by_event = !has_failed && (call.is_none() || tool.kind == ToolKind::Edit);
        let written = if goes_by_event {
            impact::claims(&scene.impact, &scene.state.project)
        } else {
            Vec::new()
        };
        if has_failed {
            debug!("the call failed, so only files that it changed are held");
        }
        if let Some(mut call) = call {
            call.claims.retain(|claim| !written.contains(&claim.place));
            let has_succeeded = !has_failed && written.is_empty();
            self.close(call, has_succeeded);
        }
        self.touch(written, &tool.name, &scene.subagent, None);
    }

    /// An interrupt can end a subagent with no event, and its claims would block for ever. One that
    /// is only slow counts as running again at its next event, and holds what that says it wrote.
    fn close_abandoned_calls(&mut self) {
        let (state, tracking) = (&self.scene.state, &mut self.record.svs);
        let is_abandoned = |call: &Call| {
            call.agent.is_some()
                && !call.claims.is_empty()
                && state.now.since(call.at) > state.thresholds.fresh
        };
        for call in tracking.calls.iter().filter(|call| is_abandoned(call)) {
            tracking.subagents.retain(|agent| Some(agent) != call.agent.as_ref());
        }
        self.close_calls(is_abandoned);
    }

    fn close_calls(&mut self, has_ended: impl Fn(&Call) -> bool) {
        let ended: Vec<_> = self.record.svs.calls.extract_if(.., |call| has_ended(call)).collect();
        ended.into_iter().for_each(|call| self.close(call, false));
    }

    fn close(&mut self, call: Call, has_succeeded: bool) {
        let is_written = |claim: &Claim| {
            let path = claim.place.absolute();
            let content = |file: Stamp| (file.inode, file.size, file.modified_ns);
            (has_succeeded || Stamp::of(&path).map(content) != claim.before.map(content))
                && !path.is_dir()
        };
        let mut written: Vec<_> =
            call.claims.into_iter().filter(is_written).map(|claim| claim.place).collect();
        if !has_succeeded {
            // A peer may have been let through while the call waited, and then the change is theirs.
            let state = &self.scene.state;
            let paths: Vec<_> = written.iter().map(|place| place.path.as_str()).collect();
            let survey = state.survey(&paths);
            written.retain(|place| {
                !survey.has_later_write(state, place, &self.record.session_id, call.at)
            });
        }
        self.touch(written, &call.tool, &call.agent, call.head);
    }

    fn touch(
        &mut self,
        places: Vec<Place>,
        tool: &str,
        agent: &Option<String>,
        head_before: Option<String>,
    ) {
        let state = &self.scene.state;
        let mut heads =
            Vec::from_iter(head_before.map(|head| (state.project.repository.clone(), Some(head))));
        for place in places {
            debug!("holds {}", place.absolute().display());
            let repository = state.project.repository_of(&place);
            let known = heads.iter().find(|(known, _)| *known == repository);
            let head = known.map(|(_, head)| head.clone()).unwrap_or_else(|| {
                let head = repository.as_ref().and_then(short_head);
                heads.push((repository, head.clone()));
                head
            });
            let touch =
                Touch::new(&state.project, &place, &self.record.session_id, tool, state.now);
            self.touches.push(Touch { agent: agent.clone(), head, ..touch });
            self.record.note_touched(&place.path);
        }
    }
}
