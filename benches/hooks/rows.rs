//! What is timed. Every run is checked for having done its work.

use crate::{
    measure::{Row, Run, respawn},
    project::{Project, Size},
    support::{Answer, Client, Session},
};
use serde_json::{Value, json};
use std::{fs, path::Path};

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
    rows.extend(commands(project));
    rows
}

fn calls_in_flight(session: &Session) -> usize {
    session.record()["svs"]["calls"].as_array().map_or(0, Vec::len)
}

/// An event before a call that is let through.
fn opening<'a>(project: &'a Project, session: Session<'a>, payload: Value) -> Run<'a> {
    project.timed(&session.clone(), payload, move |answer| {
        answer.assert_silent();
        assert_eq!(calls_in_flight(&session), 1);
        project.send(&session, session.payload("Stop", json!({"reason": "end_turn"})));
    })
}

fn edit_before(project: &Project, index: usize) -> Run<'_> {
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

fn refused<'a>(project: &'a Project, session: &Session, payload: Value) -> Run<'a> {
    let holder = project.session(3);
    project.send(&holder, holder.after_payload(&holder.edit_call(HELD_FILE), 0, "ok"));
    project.timed(session, payload, |answer| {
        answer.denied();
        project.restore_log();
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
        Client::Grok => handler(
            scratch
                .sh("ls .grok/hooks/*.json ~/.grok/hooks/*.json 2>/dev/null; true")
                .lines()
                .next()
                .unwrap(),
        ),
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
    let row =
        |(event, fields): (&'static str, Value)| {
            Row::new(format!("{}: {event}", session().client.name()), move || {
                project.timed(&session(), session().payload(event, fields.clone()), move |_| {
                    match event {
                        "SessionEnd" => {
                            assert!(session().record().is_null());
                            project.send(
                                &session(),
                                session().payload("SessionStart", json!({"source": "resume"})),
                            );
                        }
                        _ => assert_eq!(session().record()["lastActivity"], event),
                    }
                })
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

fn commands(project: &Project) -> Vec<Row<'_>> {
    let lines: [(&[&str], &str); 9] = [
        (&["peers", "list"], "s3x"),
        (&["peers", "notify", "s4x", "hello"], "Queued"),
        (&["peers", "locks", "--minutes", "600"], "<-"),
        (&["peers", "release", "--session", "s5x", "nothing.rs"], ""),
        (&["peers", "cleanup"], "Cleanup done"),
        (&["explain", "git commit -am x && git push"], "git-push"),
        (&["policy", "list"], "collision"),
        (&["init", "--dry-run"], ""),
        (&["doctor"], "claude"),
    ];
    let row = |(arguments, expected): (&'static [&str], &'static str)| {
        let words = if matches!(arguments[0], "peers" | "policy") { 2 } else { 1 };
        let check = move |answer: Answer| {
            assert!(
                answer.stdout.to_lowercase().contains(&expected.to_lowercase())
                    && answer.stdout.len() + answer.stderr.len() > 0,
                "{answer:?}"
            )
        };
        Row::new(format!("svs-host {}", arguments[..words].join(" ")), move || {
            Run::new(project.svs(arguments), "", check)
        })
        .every(10)
        .of_a_command()
    };
    lines.into_iter().map(row).collect()
}

/// Projects of the usual size that differ in one thing.
pub struct SpecialProjects {
    plain: Project,
    crowded: Project,
    with_policies: Vec<(&'static str, Project)>,
}

impl SpecialProjects {
    pub fn new(binary: &Path) -> Self {
        let with = |file: &Path, copies: usize| {
            let project = Project::new(binary, Size::USUAL);
            let bytes = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).ok()?;
            // A custom section makes each copy a different file, as real policies are.
            let distinct = |copy: usize| [&bytes[..], &[0, 2, 1, b'a' + copy as u8]].concat();
            (0..copies).for_each(|copy| {
                project
                    .scratch
                    .write(format!(".claude/hooks/policies/rule{copy}.wasm"), distinct(copy))
            });
            Some(project)
        };
        let policies = [
            ("edit, before, with protected-paths", "guests/built/examples/protected-paths.wasm", 1),
            ("edit, before, with 5 small policies", "tests/fixtures/guests/pass-all.wasm", 5),
            (
                "edit, before, with 20 policies that do not want it",
                "tests/fixtures/guests/quiet.wasm",
                20,
            ),
            (
                "edit, before, with the JavaScript example",
                "target/foreign/js/protected-paths.wasm",
                1,
            ),
            ("edit, before, with the Python example", "target/foreign/py/protected-paths.wasm", 1),
        ];
        let with_policies = policies
            .into_iter()
            .filter_map(|(name, file, copies)| Some((name, with(Path::new(file), copies)?)));
        let (plain, crowded) =
            (Project::new(binary, Size::USUAL), Project::new(binary, Size::CROWDED));
        Self { plain, crowded, with_policies: with_policies.collect() }
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        let (project, scratch) = (&self.plain, &self.plain.scratch);
        let mut rows: Vec<_> = self
            .with_policies
            .iter()
            .map(|(name, project)| Row::new(*name, || edit_before(project, 0)))
            .collect();
        let case = "case: a fresh edit blocks a peer\nalice edits api.py\nbob edits api.py\nexpect deny \"api.py\"\n";
        scratch.write(
            "../many.cases",
            (0..1000)
                .map(|number| case.replacen(':', &format!(": {number}"), 1))
                .collect::<String>(),
        );
        rows.extend([
            Row::new("a project that is not set up", move || {
                let (mut session, mut hook) =
                    (project.session(1), project.svs(&["hook", "kimi", "--if-set-up"]));
                session.cwd = scratch.home.join("elsewhere");
                fs::create_dir_all(session.cwd.join(".git")).unwrap();
                hook.current_dir(&session.cwd);
                Run::new(hook, crate::peers::edit(&session, "api.py"), move |answer| {
                    answer.assert_silent();
                    assert!(!session.cwd.join(".claude").exists());
                })
            }),
            Row::new("a 10 MB Write, before", move || {
                let session = project.session(0);
                let payload = session.before_payload(
                    &session
                        .write_call("big.rs", &"let name = \"value\";\n".repeat(10_000_000 / 23)),
                );
                opening(project, session, payload)
            })
            .every(20),
            Row::new("edit, before, with a cold cache", move || {
                let (mut run, cache) = (edit_before(project, 0), scratch.home.join("cold"));
                _ = fs::remove_dir_all(&cache);
                run.command.env("XDG_CACHE_HOME", cache);
                run
            })
            .every(60),
            Row::new("svs-host peers list, 100 sessions that each hold a file", move || {
                Run::new(self.crowded.svs(&["peers", "list"]), "", |answer| {
                    assert_eq!(answer.success().stdout.matches("holds").count(), 100)
                })
            })
            .every(10)
            .of_a_command(),
            Row::new("svs-host test-policy, 1,000 cases", move || {
                Run::new(project.svs(&["test-policy", "../many.cases"]), "", |answer| {
                    assert!(answer.success().stdout.contains("1000 passed"))
                })
            })
            .every(100)
            .of_a_command(),
            Row::new("svs-host demo", move || {
                Run::new(project.svs(&["demo"]), "", |answer| _ = answer.success())
            })
            .every(100)
            .of_a_command(),
        ]);
        rows
    }
}
