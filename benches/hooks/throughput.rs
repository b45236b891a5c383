//! Many sessions at once: events a second, and how many were lost.

use crate::{
    measure::Run,
    peers::{self, Peers},
    project::{Project, Size, padded},
};
use std::{path::Path, process::Command, thread, time::Instant};

const SESSIONS: usize = 32;
const EVENTS_EACH: usize = 100;

/// Each session's events run one after another, on a thread of its own.
fn events_per_second(sessions: Vec<Vec<(Command, String)>>) -> f64 {
    let start = Instant::now();
    thread::scope(|scope| {
        for events in sessions {
            scope.spawn(|| {
                events
                    .into_iter()
                    .for_each(|(command, payload)| _ = Run::new(command, payload, drop).time())
            });
        }
    });
    (SESSIONS * EVENTS_EACH) as f64 / start.elapsed().as_secs_f64()
}

fn plan(event: impl Fn(usize, usize) -> (Command, String)) -> Vec<Vec<(Command, String)>> {
    (0..SESSIONS)
        .map(|session| (0..EVENTS_EACH).map(|step| event(session, step)).collect())
        .collect()
}

pub fn compare(binary: &Path, folder: &Path) {
    let mut size = Size::USUAL;
    size.sessions = SESSIONS;
    let (project, peers) = (Project::new(binary, size), Peers::new(folder, SESSIONS));
    // Both get the same stream: each edit's event before, then its event after.
    let payload = |session: &crate::support::Session, step: usize| {
        let call = session.edit_call(
            session.cwd.join(format!("raced-{}-{}.py", session.short, step / 2)).to_str().unwrap(),
        );
        let mut payload = if step.is_multiple_of(2) {
            session.before_payload(&call)
        } else {
            session.after_payload(&call, 0, "ok")
        };
        payload.as_object_mut().unwrap().retain(|key, _| {
            !key.ends_with("_use_id") && !key.ends_with("_call_id") && key != "toolUseId"
        });
        padded(payload).to_string()
    };
    let ours = events_per_second(plan(|index, step| {
        (project.hook(&project.session(index)), payload(&project.session(index), step))
    }));
    let theirs = events_per_second(plan(|index, step| {
        (
            peers::hcom(&peers.scratch, folder, &[["pre", "post"][step % 2]]),
            payload(&peers.session(index), step),
        )
    }));
    let logs = project
        .scratch
        .sh("cat .claude/state/file-touches.jsonl .claude/state/file-touches/_archive/*");
    let (edits, kept) = (SESSIONS * EVENTS_EACH / 2, logs.matches("raced-").count());
    println!(
        "\n{SESSIONS} sessions at once: {ours:.0} events/s and {kept} of {edits} edits recorded; \
         hcom {theirs:.0} events/s and {} recorded; ratio {:.2}",
        peers.recorded("/raced-"),
        ours / theirs
    );
}
