//! Whether hooks can write the project's state and the bus.

use super::Findings;
use crate::{environment::Environment, files::Lock, state::State};
use rustix::fs::{Access, access};
use std::{path::Path, time::Duration};

pub fn check(state: &State, environment: &Environment) -> Findings {
    let mut findings = Findings::on("state");
    let (project, named) = (&state.project, state.project.root.join(".claude/state"));
    let is_yet_to_be_made =
        named.symlink_metadata().is_err() && project.real(&named).starts_with(&project.root);
    match state.dir() {
        Err(error) if !is_yet_to_be_made => {
            findings.fail(error.to_string(), "remove what is in the way; the state is made anew");
        }
        Ok(dir) => {
            let is_stuck = |file| Lock::acquire(file, Duration::from_secs(2)).is_none();
            if dir.file("lock").is_some_and(is_stuck) {
                findings.fail(
                    "a process is holding .claude/state/lock, so nothing is recorded",
                    "end the stopped svs-host process; `fuser .claude/state/lock` names it",
                );
            }
            check_writable(&named.join("sessions"), &mut findings);
            check_writable(&named, &mut findings);
        }
        Err(_) => check_writable(&named, &mut findings),
    }
    check_writable(&environment.home.join(".claude/state/orchestkit"), &mut findings);
    findings.or_ok("the state and the bus can be written")
}

/// A folder that is missing has to be made in the nearest one that is there.
fn check_writable(folder: &Path, findings: &mut Findings) {
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    let shown = nearest.display();
    if !nearest.is_dir() {
        findings.fail(format!("{shown} is not a folder"), "move it away");
    } else if let Err(error) = access(nearest, Access::WRITE_OK | Access::EXEC_OK) {
        findings.fail(format!("{shown} cannot be written: {error}"), "make it yours and writable");
    } else if rustix::fs::statvfs(nearest).is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail == 0)
    {
        findings.fail(format!("the disk of {shown} is full"), "free some space");
    }
}
