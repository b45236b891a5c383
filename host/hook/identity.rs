//! Who sent an event: its session, its process, and the client's own files for it.

use crate::{
    debug::debug,
    environment::Environment,
    files::paths,
    os::{self, Process},
    runtime::wit::{Client, EventKind, events::Event},
    state::{Record, State, Tracking},
};
use std::path::{Path, PathBuf};

/// A pid is trusted only if it is known to be the client's: the exit of a wrapper must free nothing.
pub fn client_process(
    environment: &Environment,
    client: &Client,
    event: &Event,
    known: &Tracking,
) -> Option<Process> {
    let names_this_session = || {
        let mut ids = client.session_variables.iter().filter_map(|name| environment.variable(name));
        ids.next().is_some_and(|id| Some(id) == event.session)
    };
    let from_variable =
        client.pid_variable.as_ref().and_then(|name| environment.variable(name)?.parse().ok());
    let from_variable = from_variable.filter(|_| names_this_session());
    let pid =
        from_variable.or((!client.process_names.is_empty()).then_some(environment.parent_pid))?;
    let recorded = known.processes.iter().find(|process| process.pid == pid);
    if let Some(process) = recorded.filter(|_| event.kind != EventKind::SessionStart) {
        return Some(*process);
    }
    let (process, name) = Process::find(pid)?;
    let is_daemon = || {
        !client.daemon_arguments.is_empty()
            && os::arguments(pid).iter().any(|word| client.daemon_arguments.contains(word))
    };
    let is_client = from_variable.is_some() || client.process_names.contains(&name) && !is_daemon();
    debug!(
        "process {pid} ({name}) is {}the client's",
        if is_client { "" } else { "not known to be " }
    );
    is_client.then_some(process)
}

/// The session that a subagent with an id of its own belongs to.
pub fn parent_session(
    environment: &Environment,
    client: &Client,
    event: &Event,
    state: &State,
) -> Option<String> {
    let id = event.session.as_ref()?;
    let is_subagent = event.subagent.as_ref() == Some(id);
    // A subagent can start another.
    if !is_subagent && event.kind != EventKind::SubagentStart {
        return None;
    }
    state.parent_of(id).or_else(|| {
        let home = client_home(environment, client);
        let parent = event
            .folders
            .parent
            .iter()
            .filter(|_| is_subagent)
            .find_map(|pattern| find(&home, pattern)?.1)?;
        let parent = state.parent_of(&parent).unwrap_or(parent);
        _ = state.set_parent(id, &parent);
        Some(parent)
    })
}

/// Fills in what the record lacks. A search through the client's folders is left to rare events.
pub fn note_folders(
    environment: &Environment,
    client: &Client,
    event: &Event,
    may_search: bool,
    record: &mut Record,
) {
    let first = |base: Option<&Path>, patterns: &[String]| {
        patterns.iter().find_map(|pattern| match base {
            _ if pattern.starts_with('/') => Some(pattern.clone()),
            Some(base) if may_search => Some(paths::text(&find(base, pattern)?.0)),
            _ => None,
        })
    };
    if record.native_session_dir.is_none() {
        record.native_session_dir =
            first(Some(&client_home(environment, client)), &event.folders.session);
    }
    let is_named = event.folders.transcript.first().is_some_and(|path| path.starts_with('/'));
    if is_named || record.transcript_path.is_none() {
        record.transcript_path =
            first(record.native_session_dir.as_deref().map(Path::new), &event.folders.transcript);
    }
}

fn client_home(environment: &Environment, client: &Client) -> PathBuf {
    let moved = client.home_variable.as_ref().and_then(|name| environment.variable(name));
    moved.map_or_else(|| environment.home.join(&client.home), PathBuf::from)
}

/// The first path that exists, and the name that the pattern's last `*` matched.
fn find(base: &Path, pattern: &str) -> Option<(PathBuf, Option<String>)> {
    let Some((before, after)) = pattern.split_once("*/") else {
        return Some((base.join(pattern), None)).filter(|(path, _)| path.exists());
    };
    base.join(before).read_dir().ok()?.flatten().find_map(|entry| {
        let (path, later) = find(&entry.path(), after)?;
        Some((path, later.or_else(|| entry.file_name().into_string().ok())))
    })
}
