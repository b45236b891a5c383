//! What the exit status of a whole line says of one command in it, according to the matcher.

use crate::runtime::wit::{
    events::Status,
    shell::{Command, Operation},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Link {
    None,
    /// If the line succeeded, so did it.
    Implied,
    /// The line's status is its own.
    Own,
}

impl Link {
    pub fn of(operation: &Operation) -> Self {
        let pair = operation.extra.iter().find(|(key, _)| key == "exit-status");
        match pair.map(|(_, value)| value.as_str()) {
            Some("implied") => Self::Implied,
            Some("own") => Self::Own,
            _ => Self::None,
        }
    }

    /// Whether the command succeeded, if the line's status tells.
    pub fn succeeded(self, line: Status) -> Option<bool> {
        match (self, line) {
            (Self::Implied | Self::Own, Status::Succeeded) => Some(true),
            (Self::Own, Status::Failed) => Some(false),
            _ => None,
        }
    }
}

pub fn runs(command: &Command, program: &str, word: &str) -> bool {
    command.argv.split_first().is_some_and(|(name, arguments)| {
        name.rsplit('/').next() == Some(program) && arguments.iter().any(|found| found == word)
    })
}
