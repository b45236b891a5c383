//! What a case file says. `docs/cases.md` has the format.

use crate::{clock::Time, runtime::wit::Action};
use serde_json::Value;
use std::time::Duration;

#[derive(Debug, Default, PartialEq)]
pub struct Stories {
    /// Played before each case.
    pub opening: Vec<Step>,
    pub cases: Vec<Case>,
}

#[derive(Debug, PartialEq)]
pub struct Case {
    pub name: String,
    pub line: usize,
    pub steps: Vec<Step>,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub line: usize,
    /// As it was typed.
    pub text: String,
    pub kind: Kind,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Setup(Setup),
    Deed(Actor, Deed),
    /// With no client, the bridges tell whose it is.
    Payload {
        client: Option<String>,
        text: String,
    },
    Expect {
        negated: bool,
        check: Check,
    },
}

#[derive(Debug, PartialEq)]
pub enum Setup {
    Settings(toml::Table),
    File { path: String, text: Option<String> },
    Branch(String),
    Staged(Vec<String>),
    Committed { paths: Vec<String>, message: Option<String> },
    Uses { session: String, dialect: Dialect },
    Worktree { session: String, name: String },
    Wait(Duration),
    TimeIs(Time),
    ProjectWas(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Claude,
    Kimi,
    Grok,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Actor {
    pub session: String,
    pub subagent: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Deed {
    Call { tool: Tool, stays_in_flight: bool },
    Finish { succeeds: bool },
    Prompt(String),
    Start,
    Stop,
    End,
}

#[derive(Debug, PartialEq)]
pub enum Tool {
    Edit { path: String, text: String },
    Write { path: String, text: String },
    Read { path: String },
    Shell { command: String },
}

#[derive(Debug, PartialEq)]
pub enum Check {
    Verdict(&'static str, Vec<String>),
    /// There is some such text, and it has all of these in it.
    Says(Channel, Vec<String>),
    Event(String, Value),
    Reply(String, Value),
    Status(u8),
    Ignored,
    Silence,
    Command(Vec<String>),
    Operations(Vec<String>),
    Files(&'static [Action], Vec<String>),
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    Model,
    User,
    Log,
    Fault,
    Stdout,
    Stderr,
}

impl Step {
    pub fn is_expectation(&self) -> bool {
        matches!(self.kind, Kind::Expect { .. })
    }

    pub fn reaches_the_hook(&self) -> bool {
        matches!(self.kind, Kind::Deed(..) | Kind::Payload { .. })
    }

    pub fn mentions_git(&self) -> bool {
        let (Kind::Deed(_, Deed::Call { tool: Tool::Shell { command: text }, .. })
        | Kind::Payload { text, .. }) = &self.kind
        else {
            return false;
        };
        text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "git")
    }
}

impl Dialect {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Kimi, Self::Grok];

    pub fn name(self) -> &'static str {
        ["claude", "kimi", "grok"][self as usize]
    }
}
