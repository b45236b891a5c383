//! Finds the one session that a name stands for.

use super::{Context, present_sessions};
use crate::{
    bus::{Bus, Record},
    project::Project,
    state::{Presence, Session, State},
    text,
};
use anyhow::{Error, Result, anyhow, bail, ensure};

/// Whether `name` is the id in full, or as it is displayed.
pub fn is_id_of(name: &str, id: &str) -> bool {
    name == id || name == text::short_id(id)
}

/// It names the ids in full, since short ones can be the same.
pub fn ambiguous(name: &str, sessions: &[Session]) -> Error {
    let row = |Session { record, .. }: &Session| {
        format!("\n  {} {}", text::one_line(&record.session_id), text::quoted(&record.title))
    };
    let rows: String = sessions.iter().map(row).collect();
    anyhow!("{} is ambiguous; use one of these ids:{rows}", text::quoted(name))
}

/// A session that has only fallen silent has not ended, and may yet read its inbox.
pub fn has_ended(state: &State, id: &str) -> bool {
    state.record(id).is_none_or(|(record, is_archived)| {
        is_archived && !record.svs.dormant || record.is_running() == Some(false)
    })
}

/// The session, and the state of the project that it works in.
pub fn find(name: &str, sender: Option<&str>, context: &Context) -> Result<(Session, State)> {
    let here = context.state_of(context.state.project.clone());
    if let Some(session) = find_in(&here, name, sender)? {
        return Ok((session, here));
    }
    // `list --all` displays the sessions of other projects too.
    let mut published = Bus::of(context.environment).records();
    published.retain(|record| is_id_of(name, &record.session_id));
    let mut found: Vec<(Session, State)> = Vec::new();
    for root in published.iter().filter_map(Record::project) {
        let there = context.state_of(Project::containing(root));
        if found.iter().all(|(_, known)| known.project.root != there.project.root) {
            found.extend(find_in(&there, name, sender)?.map(|session| (session, there)));
        }
    }
    if found.len() > 1 {
        let sessions: Vec<_> = found.into_iter().map(|(session, _)| session).collect();
        return Err(ambiguous(name, &sessions));
    }
    ensure!(
        published.is_empty() || !found.is_empty(),
        "session {} is known only from the bus: it has ended, or does not run svs-host",
        text::quoted(name)
    );
    found.pop().ok_or_else(|| {
        anyhow!("no session matches {}; `svs-host peers list` shows them", text::quoted(name))
    })
}

fn find_in(state: &State, name: &str, sender: Option<&str>) -> Result<Option<Session>> {
    ensure!(!name.trim().is_empty(), "the recipient is blank; `svs-host peers list` shows the ids");
    let mut matches = match state.session(name).filter(|found| found.record.session_id == name) {
        Some(session) => vec![session],
        None => matching(state, name, sender),
    };
    if matches.iter().any(|session| session.presence != Presence::Gone) {
        matches.retain(|session| session.presence != Presence::Gone);
    }
    let (ended, mut open): (Vec<_>, Vec<_>) =
        matches.into_iter().partition(|session| has_ended(state, &session.record.session_id));
    match (open.len(), ended.first()) {
        (0, Some(session)) => bail!("session {} has ended", session.record.label()),
        (0 | 1, _) => Ok(open.pop()),
        _ => Err(ambiguous(name, &open)),
    }
}

/// By displayed id; failing that, by the start of the id or a part of the title.
fn matching(state: &State, name: &str, sender: Option<&str>) -> Vec<Session> {
    let has_id = |session: &Session| is_id_of(name, &session.record.session_id);
    let mut sessions = present_sessions(state);
    let gone = state.sessions().into_iter().chain(state.archived_sessions());
    sessions.extend(gone.filter(|session| session.presence == Presence::Gone));
    if sessions.iter().any(has_id) {
        sessions.retain(has_id);
        // Ids that begin with the time are displayed alike for sessions that started together.
        if sessions.len() > 1 {
            sessions.retain(|session| Some(session.record.session_id.as_str()) != sender);
        }
        return sessions;
    }
    let part = name.to_lowercase();
    sessions.retain(|Session { record, .. }| {
        let id = &record.session_id;
        id.starts_with(name)
            || id.trim_start_matches("session_").starts_with(name)
            || record.title.to_lowercase().contains(&part)
    });
    sessions
}
