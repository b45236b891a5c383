//! Which session is running the command. It is never guessed.

use super::{Context, present_sessions, recipient};
use crate::{
    os,
    runtime::{World, wit::Client},
    state::{Presence, Session},
    text,
};
use anyhow::{Result, bail};

impl Context<'_> {
    /// What the bridges in force say of their clients.
    fn clients(&self) -> impl Iterator<Item = Client> {
        self.rules.catalog.of_world(World::Bridge).filter_map(|slot| {
            slot.guests().find_map(|guest| self.runtime.bridge(guest, 0).ok()?.describe().ok())
        })
    }

    /// The sessions that the clients' variables name.
    pub fn sessions_in_environment(&self) -> Vec<String> {
        let own_id = |client: Client| {
            client.session_variables.iter().find_map(|name| self.environment.variable(name))
        };
        let mut ids: Vec<_> = self.clients().filter_map(own_id).map(|id| self.owner(id)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The caller's id, which need not have a record. None if nothing names one.
    pub fn caller(&self) -> Result<Option<String>> {
        // A skill's placeholder that its client left to the shell arrives empty.
        if let Some(name) = self.options.session.as_ref().filter(|name| !name.is_empty()) {
            return self.named_caller(&self.owner(name.clone())).map(Some);
        }
        let mut ids = self.sessions_in_environment();
        if ids.len() < 2 {
            return Ok(ids.pop());
        }
        // An agent that was started from another's shell has inherited that one's variable.
        let mut live: Vec<_> = ids.iter().filter_map(|id| self.state.session(id)).collect();
        live.retain(|session| session.presence != Presence::Gone);
        let chosen = if live.len() == 1 { live.first() } else { self.nearest_ancestor(&live) };
        let Some(session) = chosen else {
            let ids: Vec<_> = ids.iter().map(|id| text::one_line(id)).collect();
            bail!(
                "the caller is ambiguous: the environment names sessions {}; say which you are with --session ID",
                ids.join(" and ")
            );
        };
        Ok(Some(session.record.session_id.clone()))
    }

    /// A subagent with an id of its own acts for its parent.
    fn owner(&self, id: String) -> String {
        self.state.parent_of(&id).unwrap_or(id)
    }

    fn named_caller(&self, name: &str) -> Result<String> {
        if self.state.record(name).is_some() {
            return Ok(name.to_owned());
        }
        let mut sessions = present_sessions(&self.state);
        sessions.retain(|session| recipient::is_id_of(name, &session.record.session_id));
        match sessions.as_slice() {
            [] => Ok(name.to_owned()),
            [only] => Ok(only.record.session_id.clone()),
            several => Err(recipient::ambiguous(name, several)),
        }
    }

    /// None unless every session's process is known: an unknown one could be nearer.
    fn nearest_ancestor<'a>(&self, sessions: &'a [Session]) -> Option<&'a Session> {
        if sessions.iter().any(|session| session.record.is_running() != Some(true)) {
            return None;
        }
        let ancestors =
            std::iter::successors(Some(self.environment.parent_pid), |&pid| os::parent(pid));
        let owners = |pid| -> Vec<_> {
            let process = os::Process::find(pid).map(|(process, _)| process);
            let owns = |session: &&Session| {
                process.is_some_and(|process| session.record.svs.processes.contains(&process))
            };
            sessions.iter().filter(owns).collect()
        };
        let nearest = ancestors.map(owners).find(|owners| !owners.is_empty())?;
        (nearest.len() == 1).then_some(nearest[0])
    }
}
