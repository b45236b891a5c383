//! The commands that are timed at both sizes.

use crate::{
    measure::{Row, Run},
    project::Project,
    support::Answer,
};

const RELEASED_FILE: &str = "src/module5/file5.rs";

pub fn of(project: &Project) -> Vec<Row<'_>> {
    let lines: [(&[&str], &str); 9] = [
        (&["peers", "list"], "s3x"),
        (&["peers", "notify", "s4x", "hello"], "Queued"),
        (&["peers", "locks", "--minutes", "600"], "<-"),
        (&["peers", "release", "--session", "s5x00000", RELEASED_FILE], "Released"),
        (&["peers", "cleanup"], "Cleanup done"),
        (&["explain", "git commit -am x && git push"], "git-push"),
        (&["policy", "list"], "collision"),
        (&["init", "--json"], "\"changes\": []"),
        (&["doctor", "--client", "claude"], "claude"),
    ];
    let row = |(arguments, expected): (&'static [&str], &'static str)| {
        let words = if matches!(arguments[0], "peers" | "policy") { 2 } else { 1 };
        let prepare = move || {
            if arguments.contains(&"release") {
                let holder = project.session(5);
                project
                    .send(&holder, holder.after_payload(&holder.edit_call(RELEASED_FILE), 0, ""));
            }
            Run::new(project.svs(arguments), "", move |answer: Answer| {
                assert!(answer.status == 0 && answer.stdout.contains(expected), "{answer:?}");
                project.restore_log();
            })
        };
        Row::new(format!("svs-host {}", arguments[..words].join(" ")), prepare)
            .every(10)
            .of_a_command()
    };
    lines.into_iter().map(row).collect()
}
