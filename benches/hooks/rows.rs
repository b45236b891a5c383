//! The events that are timed at both sizes. Every run is checked for having done its work.

use crate::{
    commands,
    measure::{Row, Run, respawn},
    project::Project,
    support::{Answer, Client, Session},
};
use serde_json::{Value, json};
use std::fs;

const ORDINARY_COMMAND: &str = "cargo test --workspace 2>&1 | tail -20";
/// Of the fourth session, which no row acts as.
const HELD_FILE: &str = "src/module3/file3.rs";

pub fn of(project: &Project) -> Vec<Row<'_>> {
    let mut rows: Vec<_> = (0..3)
        .flat_map(|index| {
            tool_events(project, index).into_iter().chain(session_events(project, index))
        })
        .collect();
    rows.extend(rare_events(project));
    rows.extend(commands::of(project));
    rows
}

fn calls_in_flight(session: &Session) -> usize {
    session.record()["svs"]["calls"].as_array().map_or(0, Vec::len)
}

/// An event before a call that is let through.
pub fn opening<'a>(project: &'a Project, session: Session<'a>, payload: Value) -> Run<'a> {
    project.timed(&session.clone(), payload, move |answer| {
        answer.assert_silent();
        assert_eq!(calls_in_flight(&session), 1);
        project.send(&session, session.payload("Stop", json!({"reason": "end_turn"})));
    })
}

pub fn edit_before(project: &Project, index: usize) -> Run<'_> {
    let session = project.session(index);
    let payload = session.before_payload(&session.edit_call(&own_file(index)));
    opening(project, session, payload)
}

fn own_file(index: usize) -> String {
    format!("src/module{index}/file{index}.rs")
}

fn edit_after(project: &Project, index: usize) -> Run<'_> {
    let session = project.session(index);
    let call = session.edit_call(&own_file(index));
    project.send(&session, session.before_payload(&call));
    project.timed(&session, session.after_payload(&call, 0, "ok"), move |_| {
        assert!(project.restore_log().contains(&own_file(index)))
    })
}

fn refused<'a>(project: &'a Project, session: &Session<'a>, payload: Value) -> Run<'a> {
    let holder = project.session(3);
    project.send(&holder, holder.after_payload(&holder.edit_call(HELD_FILE), 0, "ok"));
    let session = session.clone();
    project.timed(&session.clone(), payload, move |answer| {
        answer.denied();
        project.restore_log();
        project.forget_waits(&session);
    })
}

fn tool_events(project: &Project, index: usize) -> Vec<Row<'_>> {
    let session = move || project.session(index);
    let name = |row: &str| format!("{}: {row}", session().client.name());
    vec![
        Row::new(name("edit, before"), move || edit_before(project, index)),
        Row::new(name("edit, after"), move || edit_after(project, index)),
        Row::new(name("edit, before, as registered"), move || {
            let mut run = edit_before(project, index);
            run.command = registered(project, &session());
            run
        }),
        Row::new(name("edit, denied (runs git)"), move || {
            refused(project, &session(), session().before_payload(&session().edit_call(HELD_FILE)))
        })
        .every(3),
        Row::new(name("shell, before"), move || {
            opening(
                project,
                session(),
                session().before_payload(&session().shell_call(ORDINARY_COMMAND)),
            )
        }),
        Row::new(name("shell, after"), move || {
            let call = session().shell_call(ORDINARY_COMMAND);
            project.send(&session(), session().before_payload(&call));
            project.timed(
                &session(),
                session().after_payload(&call, 0, "test result: ok"),
                move |_| assert_eq!(calls_in_flight(&session()), 0),
            )
        }),
        Row::new(name("git add -A, denied (runs git)"), move || {
            refused(
                project,
                &session(),
                session().before_payload(&session().shell_call("git add -A")),
            )
        })
        .every(10),
        Row::new(name("a tool that no guest wants"), move || {
            let (tool, input) = if session().client == Client::Grok {
                ("toolName", "toolInput")
            } else {
                ("tool_name", "tool_input")
            };
            opening(
                project,
                session(),
                session().payload("PreToolUse", json!({tool: "Grep", input: {"pattern": "total"}})),
            )
        }),
    ]
}

/// The command that `init` wrote, started as the client starts it.
fn registered(project: &Project, session: &Session) -> std::process::Command {
    let (scratch, like) = (&project.scratch, session.hook());
    let handler = |file: &str| {
        serde_json::from_str::<Value>(&scratch.read(file)).unwrap()["hooks"]["PreToolUse"][0]["hooks"][0].clone()
    };
    let handler = match session.client {
        Client::Claude => handler(".claude/settings.local.json"),
        Client::Grok => handler("../.grok/hooks/svs-host.json"),
        Client::Kimi => {
            toml::from_str::<Value>(&scratch.read(scratch.home.join(".kimi-code/config.toml")))
                .unwrap()["hooks"][0]
                .clone()
        }
    };
    let command = handler["command"].as_str().unwrap();
    let mut hook = match handler["args"].as_array() {
        Some(arguments) => {
            respawn(&like, command, arguments.iter().map(|word| word.as_str().unwrap()))
        }
        None if command.contains(' ') => respawn(&like, "/bin/sh", ["-c", command]),
        None => respawn(&like, command, [""; 0]),
    };
    let variables = handler["env"].as_object().into_iter().flatten();
    hook.envs(variables.map(|(name, value)| (name, value.as_str().unwrap())));
    hook
}

fn session_events(project: &Project, index: usize) -> Vec<Row<'_>> {
    let session = move || project.session(index);
    let events = [
        ("SessionStart", json!({"source": "resume"})),
        ("UserPromptSubmit", json!({"prompt": "Add retry to the uploader"})),
        ("Stop", json!({"reason": "end_turn"})),
        ("SessionEnd", json!({"reason": "other"})),
    ];
    let row = |(event, fields): (&'static str, Value)| {
        Row::new(format!("{}: {event}", session().client.name()), move || {
            project.send(&session(), session().after_payload(&session().shell_call("ls"), 0, ""));
            project.timed(
                &session(),
                session().payload(event, fields.clone()),
                move |_| match event {
                    "SessionEnd" => {
                        assert!(session().record().is_null());
                        project.send(
                            &session(),
                            session().payload("SessionStart", json!({"source": "resume"})),
                        );
                    }
                    _ => assert_eq!(session().record()["lastActivity"], event),
                },
            )
        })
        .every(3)
    };
    events.into_iter().map(row).collect()
}

fn rare_events(project: &Project) -> Vec<Row<'_>> {
    let (scratch, session) = (&project.scratch, || project.session(0));
    vec![
        Row::new("edit, after, delivering a message", move || {
            Answer::of(
                &mut project.svs(&[
                    "peers",
                    "notify",
                    &session().short,
                    "Tell me when it is committed",
                ]),
                b"",
            )
            .success();
            let Run { command, stdin, check } = edit_after(project, 0);
            let check = Box::new(|answer: Answer| {
                assert!(answer.for_model().contains("Tell me when"));
                check(answer);
            });
            Run { command, stdin, check }
        })
        .every(3),
        Row::new("edit, after, while waiting for refused files", move || {
            project
                .send(&session(), session().before_payload(&session().shell_call("git add -A")))
                .denied();
            let Run { command, stdin, check } = edit_after(project, 0);
            let check = Box::new(move |answer| {
                assert!(session().record()["svs"]["waiting"].is_array());
                project.forget_waits(&session());
                check(answer);
            });
            Run { command, stdin, check }
        })
        .every(10),
        Row::new("edit, after, rotating the log", move || {
            let run = edit_after(project, 0);
            project.fill_log();
            let check = Box::new(move |_| {
                assert_eq!(project.restore_log().lines().count(), 200);
                fs::remove_dir_all(scratch.state("file-touches")).unwrap();
            });
            Run { check, ..run }
        })
        .every(3),
        Row::new("edit, before, sweeping", move || {
            fs::write(scratch.state("lock"), "").unwrap();
            let Run { command, stdin, check } = edit_before(project, 0);
            let check = Box::new(move |answer| {
                assert_ne!(scratch.read(scratch.state("lock")), "");
                check(answer);
            });
            Run { command, stdin, check }
        })
        .every(3),
        Row::new("shell, after, recording a commit", move || {
            let line = "git commit -q --allow-empty -m 'Retry failed uploads'";
            let call = session().shell_call(line);
            project.send(&session(), session().before_payload(&call)).assert_passes();
            let commit = scratch.sh(&format!("{line} && git rev-parse --short=7 HEAD"));
            let record =
                scratch.home.join(format!(".claude/state/orchestkit/my app/{}.json", session().id));
            project.timed(&session(), session().after_payload(&call, 0, ""), move |_| {
                assert!(scratch.read(record).contains(&commit))
            })
        })
        .every(10),
    ]
}
