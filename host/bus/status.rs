//! What the exit status of a whole line says of one command in it.

use crate::runtime::wit::{
    events::Status,
    shell::{Command, OperationKind, Script},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Link {
    /// A pipe, `;` or `||` may hide how it ended.
    None,
    /// It is followed only by `&&`: if the line succeeded, so did it.
    Chained,
    /// The line's status is its own.
    Last,
}

impl Link {
    /// A script does not say how its commands are joined, so this errs towards `None`.
    pub fn of(line: &str, script: &Script, index: usize) -> Self {
        let operation = &script.operations[index];
        let (program, word) = match operation.kind {
            OperationKind::Commit(_) => ("git", "commit"),
            OperationKind::Push(_) => ("git", "push"),
            _ => ("gh", "pr"),
        };
        let ending = line.trim_end_matches([' ', '\t', '\n', ';', ')', '}', '"', '\'']);
        let last_word = ending.rsplit([' ', '\t', '\n', ';']).next();
        let may_be_skipped = line.contains("||")
            || line.split_whitespace().any(|word| word == "!")
            || matches!(last_word, Some("fi" | "done" | "esac")) && line.contains([';', '\n']);
        if operation.detached || may_be_skipped {
            return Self::None;
        }
        let ends_line = |command: &Command| {
            runs(command, program, word)
                && !command.argv.iter().any(|word| matches!(&**word, "--dry-run" | "--help"))
                && (program == "git"
                    || ["create", "new", "merge", "ready"]
                        .iter()
                        .any(|verb| runs(command, "gh", verb)))
        };
        if index + 1 == script.operations.len() && script.commands.last().is_some_and(ends_line) {
            return Self::Last;
        }
        let rest = line.trim_end().replace("&&", "").replace(">&", "").replace("\\\n", "");
        let is_one_chain = !rest.contains(['|', ';', '&', '\n', '`']);
        // `echo $(git commit)` succeeds whatever git does.
        let is_substituted = rest.split_once('(').is_some_and(|(_, inside)| {
            inside.rsplit_once(')').is_none_or(|(inside, _)| inside.contains(word))
        });
        if is_one_chain && !is_substituted { Self::Chained } else { Self::None }
    }

    /// Whether the command succeeded, if the line's status tells.
    pub fn succeeded(self, line: Status) -> Option<bool> {
        match (self, line) {
            (Self::Chained | Self::Last, Status::Succeeded) => Some(true),
            (Self::Last, Status::Failed) => Some(false),
            _ => None,
        }
    }
}

pub fn runs(command: &Command, program: &str, word: &str) -> bool {
    command.argv.split_first().is_some_and(|(name, arguments)| {
        name.rsplit('/').next() == Some(program) && arguments.iter().any(|found| found == word)
    })
}
