//! Whether one client runs a working hook, once, on every event.

use super::{Findings, Status, probe};
use crate::{
    clients::{self, Client, Loaded, Started},
    environment::Environment,
    files::paths,
    project::Project,
};
use std::path::Path;

struct Check<'a> {
    client: Client,
    project: &'a Project,
    environment: &'a Environment,
    findings: Findings,
}

pub fn check(
    client: Client,
    is_named: bool,
    project: &Project,
    environment: &Environment,
) -> Findings {
    let loaded = Loaded::by(client, project, environment);
    let mut check = Check { client, project, environment, findings: Findings::on(client.name()) };
    if !is_named && !loaded.client_is_used() {
        check.findings.add(Status::Skipped, "not installed".into(), None);
        return check.findings;
    }
    for error in &loaded.unreadable {
        check.findings.fail(format!("{error:#}"), "correct that file");
    }
    for obstacle in clients::obstacles(&loaded) {
        check
            .findings
            .fail(format!("{} {}", check.shown(&obstacle.file), obstacle.text), obstacle.fix);
    }
    check.events(&loaded);
    for file in loaded.predecessor_files() {
        let text = format!("{} also runs the TypeScript hooks", check.shown(file));
        check.findings.warn(text, "take them out when you no longer need them");
    }
    let Some(first) = loaded.working("PreToolUse").into_iter().next() else {
        return check.findings;
    };
    if loaded.misses_subdirectories() {
        let text = "the committed entries do not run if Claude Code starts in a subdirectory";
        check.findings.warn(text, "run `svs-host init`");
    }
    if !loaded.has_skill() {
        let fix = check.init_again(&first);
        check.findings.warn("/svs-peers is not installed", fix);
    }
    let source = check.shown(first.file);
    check.findings.or_ok(format!("the hook runs once on each event, from {source}"))
}

impl Check<'_> {
    fn shown(&self, path: &Path) -> String {
        clients::shown(path, self.project, self.environment)
    }

    fn init_again(&self, started: &Started) -> String {
        match started.scope {
            Some(scope) => format!("run `svs-host init{}`", scope.flag()),
            None => {
                format!("take svs-host out of {} and run `svs-host init`", self.shown(started.file))
            }
        }
    }

    fn events(&mut self, loaded: &Loaded) {
        let (mut missing, mut programs) = (Vec::new(), Vec::new());
        let mut fix = "run `svs-host init`".to_owned();
        for event in self.client.events() {
            let working = loaded.working(event);
            match &working[..] {
                [] => missing.push(event),
                [only] => fix = self.init_again(only),
                [one, other, ..] => self.twice(one, other),
            }
            for started in &working {
                self.entry(started);
                if !programs.contains(&started.launch.program) {
                    programs.push(started.launch.program.clone());
                    self.program(started, loaded);
                }
            }
        }
        if missing.len() < self.client.events().count() {
            if !missing.is_empty() {
                self.findings.fail(format!("the hook does not run on {}", missing.join(", ")), fix);
            }
        } else if loaded.started("PreToolUse").is_empty() {
            self.findings.fail("the hook is not registered", fix);
        } else {
            self.findings
                .fail("the hook is only for projects that were set up, and this was not", fix);
        }
    }

    fn twice(&mut self, one: &Started, other: &Started) {
        let (first, second) = (self.init_again(one), self.init_again(other));
        let fix = if first == second { first } else { format!("{first}, then {second}") };
        let (one, other) = (self.shown(one.file), self.shown(other.file));
        self.findings.fail(format!("the hook runs twice, from {one} and {other}"), fix);
    }

    fn entry(&mut self, started: &Started) {
        if let Some(defect) = started.entry.defect(self.client) {
            let text = format!("an entry in {} {defect}", self.shown(started.file));
            self.findings.fail(text, self.init_again(started));
        }
    }

    fn program(&mut self, started: &Started, loaded: &Loaded) {
        let (name, fix) = (&started.launch.program, self.init_again(started));
        let Some(program) = loaded.program(started) else {
            let fix = if name.contains('/') { fix } else { "put svs-host on PATH".into() };
            return self.findings.fail(format!("{name} is missing or not executable"), fix);
        };
        let real = paths::real(&program);
        if !std::env::current_exe().is_ok_and(|own| paths::real(&own) == real) {
            // A clone must not get its own code run by having it checked.
            if self.project.locate(&real).is_some() {
                let text = format!("{name} lies in the project, so it was not run");
                return self.findings.warn(text, "if you trust it, run its own `doctor`");
            }
            self.findings.warn(format!("the hook is {name}, which is not this svs-host"), &fix);
        }
        if let Err(error) = probe::run(&program, self.client, self.environment) {
            let fix = format!("install svs-host again and {fix}");
            self.findings.fail(format!("{name} fails the probe: {error:#}"), fix);
        }
    }
}
