//! Projects that differ from the usual one in one thing, and what is timed only once.

use crate::{
    measure::{Row, Run},
    project::{Project, Size},
    rows::{edit_before, opening},
    support::Answer,
};
use std::{fs, path::Path};

/// How many dropped-in policies answer before an edit.
fn policies_run(project: &Project) -> usize {
    let Run { mut command, stdin, .. } = edit_before(project, 0);
    let trace = Answer::of(command.env("SVS_DEBUG", "1"), &stdin).stderr;
    project.send(&project.session(0), project.session(0).payload("Stop", serde_json::json!({})));
    trace.matches(".wasm: pass").count()
}

pub struct SpecialProjects {
    plain: Project,
    crowded: Project,
    with_policies: Vec<(&'static str, Project)>,
}

impl SpecialProjects {
    pub fn new(binary: &Path) -> Self {
        let with = |file: &Path, copies: usize| {
            let Ok(bytes) = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)) else {
                eprintln!("{} is not timed; run tools/build-foreign-examples", file.display());
                return None;
            };
            let project = Project::new(binary, Size::USUAL);
            // A custom section makes each copy a different file, as real policies are.
            let distinct = |copy: usize| [&bytes[..], &[0, 2, 1, b'a' + copy as u8]].concat();
            (0..copies).for_each(|copy| {
                project
                    .scratch
                    .write(format!(".claude/hooks/policies/rule{copy}.wasm"), distinct(copy))
            });
            let wanting_edits = if file.ends_with("quiet.wasm") { 0 } else { copies };
            assert_eq!(policies_run(&project), wanting_edits, "{}", file.display());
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
