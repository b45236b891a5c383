//! One event in its surroundings: who acts, where, and on which files.

use super::identity;
use crate::{
    config::Config,
    debug::{self, debug},
    environment::Environment,
    files::paths,
    git::Repository,
    impact::{Aim, Impact, Origin},
    os::Process,
    project::Project,
    runtime::wit::{
        Client, EventKind, ToolKind,
        context::Relation,
        events::{Event, ToolCall},
        shell::{Operation, OperationKind, Script},
    },
    state::{Call, Holding, Notice, Session, State, Survey, Tracking},
    text,
};
use std::path::{Component, Path, PathBuf};

pub struct Scene {
    pub environment: Environment,
    pub state: State,
    pub client: Client,
    pub event: Event,
    /// For a subagent with an id of its own, this is its parent's.
    pub session: Option<String>,
    pub subagent: Option<String>,
    pub process: Option<Process>,
    /// From the session's record, as it was before this event.
    pub known: Tracking,
    /// Where the tool call starts.
    pub directory: PathBuf,
    /// Before a shell call; after one, only if its start was not seen or a policy wants it.
    pub script: Option<Script>,
    pub impact: Impact,
}

impl Scene {
    /// For an event that a client sent.
    pub fn enter(
        environment: Environment,
        project: Project,
        config: &Config,
        client: &Client,
        event: Event,
    ) -> Self {
        let open = if event.session.is_some() { State::create } else { State::open };
        let state = open(project, environment.now, config.thresholds);
        let mut scene = Self::new(environment, state, client.clone(), event);
        if let Some(parent) =
            identity::parent_session(&scene.environment, client, &scene.event, &scene.state)
        {
            scene.session = Some(parent);
        } else if scene.subagent == scene.session {
            // With no parent to be found, it is a session like any other.
            scene.subagent = None;
            if scene.event.kind == EventKind::SubagentEnd {
                scene.event.kind = EventKind::SessionEnd;
            }
        }
        scene.known =
            scene.session.as_ref().and_then(|id| scene.state.tracking(id)).unwrap_or_default();
        scene.process =
            identity::client_process(&scene.environment, client, &scene.event, &scene.known);
        scene
    }

    /// Takes the event at its word, and changes nothing.
    pub fn new(environment: Environment, state: State, client: Client, event: Event) -> Self {
        let named =
            [event.cwd.as_ref(), event.tool.as_ref().and_then(|tool| tool.directory.as_ref())];
        let start = crate::project::named_directory(&environment).filter(|_| event.cwd.is_none());
        let start = start.unwrap_or_else(|| environment.cwd.clone());
        let directory = named
            .into_iter()
            .flatten()
            .fold(start, |base, path| paths::absolute(path, &base, &environment.home));
        let (session, subagent) = (event.session.clone(), event.subagent.clone());
        let (process, known, script, impact) = Default::default();
        Self {
            environment,
            state,
            client,
            event,
            session,
            subagent,
            process,
            known,
            directory,
            script,
            impact,
        }
    }

    pub fn origin(&self) -> Origin<'_> {
        Origin {
            project: &self.state.project,
            directory: &self.directory,
            home: &self.environment.home,
        }
    }

    pub fn tool_kind(&self) -> Option<ToolKind> {
        self.event.tool.as_ref().map(|tool| tool.kind)
    }

    /// Resolves what the tool and `script` name.
    pub fn take_aim(&mut self, mut script: Option<Script>) {
        let Some(tool) = &self.event.tool else { return };
        if let Some(script) = &mut script {
            if tool.ending.as_ref().is_some_and(|ending| ending.cwd_is_final) {
                self.directory = start_of(&self.directory, script).to_owned();
            }
            script.operations.retain(|operation| !self.is_path_checkout(operation));
        }
        let origin = self.origin();
        if *debug::ENABLED {
            let named = tool.files.iter().filter_map(|file| origin.real(&file.path));
            for path in named.filter(|path| origin.project.locate(path).is_none()) {
                debug!("{} is not tracked: it is outside the project", path.display());
            }
        }
        let effects = script.as_ref().map_or(&[][..], |script| &script.effects);
        let of_shell = (0..effects.len()).filter_map(|at| Aim::of_effect(effects, at, origin));
        let aims =
            tool.files.iter().map(|file| Aim::of_tool(file, origin)).chain(of_shell).collect();
        self.impact = Impact { aims, path_lost: tool.path_lost };
        self.script = script;
    }

    /// `git checkout WORD` switches nothing if WORD is a file and no branch.
    fn is_path_checkout(&self, operation: &Operation) -> bool {
        let OperationKind::Switch(switch) = &operation.kind else { return false };
        let directory =
            operation.directory.as_ref().and_then(|directory| self.origin().real(directory));
        let is_path = |(word, directory): (&String, PathBuf)| {
            directory.join(word).exists()
                && Repository::containing(&directory).is_some_and(|git| !git.has_branch(word))
        };
        switch.may_be_path && switch.to.as_ref().zip(directory).is_some_and(is_path)
    }

    /// Tells this call from the session's others.
    pub fn call_key(&self, tool: &ToolCall) -> String {
        let files: Vec<_> = tool.files.iter().map(|file| &file.path).collect();
        text::fingerprint((&tool.id, &self.subagent, &tool.name, files, &tool.command))
    }

    /// Where this event's call is among those in flight. Another hook may have rewritten its input.
    pub fn find_call(&self, calls: &[Call]) -> Option<usize> {
        let tool = self.event.tool.as_ref()?;
        let key = self.call_key(tool);
        let same_id = |call: &Call| {
            tool.id.is_some()
                && call.id == tool.id
                && call.agent == self.subagent
                && call.tool == tool.name
        };
        calls.iter().position(|call| call.key == key).or_else(|| calls.iter().position(same_id))
    }

    pub fn relation(&self, held: &Holding) -> Relation {
        let theirs = &held.holder.record.svs;
        if Some(held.session_id()) == self.session.as_deref() {
            let is_running_sibling = |agent| {
                self.subagent.as_ref().is_some_and(|ours| ours != agent)
                    && theirs.subagents.contains(agent)
            };
            return if held.agent.as_ref().is_some_and(is_running_sibling) {
                Relation::Sibling
            } else {
                Relation::Caller
            };
        }
        if self.is_finished_self(&held.holder) { Relation::Caller } else { Relation::Peer }
    }

    /// Another session of the caller's own process, whose turn is over: what `/new` leaves behind.
    pub fn is_finished_self(&self, session: &Session) -> bool {
        let theirs = &session.record.svs;
        self.process.is_some_and(|process| theirs.processes == [process])
            && theirs.turn_over
            && theirs.calls.is_empty()
    }

    /// The holdings that the call may concern. None at all, unless one of them is someone else's.
    pub fn concerning(&self, survey: &Survey) -> Vec<Holding> {
        if self.subagent.is_none() && !survey.has_others(self.session.as_deref()) {
            return Vec::new();
        }
        let holdings = self.impact.narrow(survey.holdings(&self.state), &self.state.project);
        if holdings.iter().all(|held| self.relation(held) == Relation::Caller) {
            Vec::new()
        } else {
            holdings
        }
    }

    /// For the agent that is acting.
    pub fn notice(&self, text: String) -> Notice {
        Notice { ts: self.state.now, agent: self.subagent.clone(), text }
    }
}

/// Where a line began that left the shell in `end`, if that can be told.
fn start_of<'a>(end: &'a Path, script: &Script) -> &'a Path {
    let moved =
        paths::normal(&Path::new("/start").join(script.final_directory.as_deref().unwrap_or(".")));
    let steps = moved.strip_prefix("/start").ok().filter(|steps| end.ends_with(steps));
    let depth = steps.map_or(0, |steps| {
        steps.components().filter(|step| matches!(step, Component::Normal(_))).count()
    });
    end.ancestors().nth(depth).unwrap_or(end)
}
