//! What went wrong in the hook itself. None of it blocks the call; all of it is logged and told.

use super::Scene;
use crate::{
    debug::debug,
    environment::Environment,
    files::{self, Dir},
    runtime::{Fault, Guest, wit::EventKind},
    state::{TOLD, log},
    text,
};
use anyhow::Result;
use std::time::Duration;

/// A session hears of a lasting fault again after this long.
const REMINDER: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Faults {
    to_tell: Vec<String>,
    /// Those that the answer itself explains.
    to_log: Vec<String>,
}

impl Faults {
    pub fn add(&mut self, fault: String) {
        if !self.to_tell.contains(&fault) {
            self.to_tell.push(fault);
        }
    }

    pub fn add_explained(&mut self, fault: String) {
        self.to_log.push(fault);
    }

    pub fn extend(&mut self, faults: impl IntoIterator<Item = String>) {
        faults.into_iter().for_each(|fault| self.add(fault));
    }

    pub fn absorb(&mut self, other: Self) {
        self.extend(other.to_tell);
        self.to_log.extend(other.to_log);
    }

    pub fn guest(&mut self, guest: &Guest, fault: &Fault, built_in_answers: bool) {
        let sequel = if built_in_answers && guest.file.is_some() {
            "; the built-in answers instead"
        } else {
            ""
        };
        self.add(format!("{guest} failed: {fault}{sequel}"));
    }

    /// Notes an error in reading or writing state. That the state was deleted under us is no fault.
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        let note = |error: &anyhow::Error| {
            if !files::is_not_found(error) {
                self.add(format!("{error:#}; other sessions may not see this one's work"));
            }
        };
        result.inspect_err(note).ok()
    }

    /// Those that this session has not heard lately, worded for it.
    pub fn untold(&self, scene: &Scene) -> Vec<String> {
        let reach = &scene.event.reach;
        let can_tell_now = reach.user || reach.agent > 0 && !reach.prolongs_turn;
        let is_untold = |fault: &&String| {
            let name = format!("told-{}.json", text::fingerprint((&scene.session, fault)));
            let mark = |dir: Dir| match dir.stamp(&name) {
                Some(mark) if scene.state.now.distance(mark.modified()) < REMINDER => Ok(false),
                _ => dir.replace(&name, b"{}").map(|()| true),
            };
            // Without the state there is no queue either, so it is now or not at all.
            let without_state = |_| {
                if can_tell_now { scene.environment.cache_dir().and_then(mark) } else { Ok(false) }
            };
            let is_rare = matches!(scene.event.kind, EventKind::SessionStart | EventKind::Prompt);
            scene.state.ensure_folder(TOLD).and_then(mark).or_else(without_state).unwrap_or(is_rare)
        };
        self.to_tell
            .iter()
            .filter(is_untold)
            .map(|fault| format!("svs-host: {}", text::one_line(fault)))
            .collect()
    }

    /// Returns them all.
    pub fn log(self, scene: Option<&Scene>, environment: &Environment) -> Vec<String> {
        let all = self.into_all();
        for fault in &all {
            debug!("fault: {fault}");
            let session = scene.and_then(|scene| scene.session.as_deref());
            log::write(
                scene.map(|scene| &scene.state),
                environment,
                log::Kind::Fault,
                session,
                fault,
            );
        }
        all
    }

    pub fn into_all(self) -> Vec<String> {
        [self.to_tell, self.to_log].concat()
    }
}
