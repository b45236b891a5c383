//! Walks a tree as the shell would run it, taking every branch that it cannot rule out.

mod braces;
mod builtins;
mod command;
mod control;
mod expand;
mod fields;
mod link;
mod output;
mod pattern;
mod redirect;
mod state;
mod wrappers;

use std::collections::BTreeMap;

use svs_sdk::matcher::Script;

use self::link::Link;
use self::state::{Jump, State, Variable, unknown_directory};
use crate::argument::UNKNOWN;
use crate::syntax::{self, Node};
use crate::{limits, paths};

/// Whether a command succeeds, if the text tells.
type Status = Option<bool>;

pub struct Shell {
    pub state: State,
    pub script: Script,
    /// Standard input, if the line gives it.
    pub input: Option<String>,
    /// Standard output so far, while a pipe or a substitution takes it.
    output: Option<String>,
    pub detached: bool,
    /// What the `local` variables of the running functions hide.
    hidden: Vec<(String, Option<Variable>)>,
    /// Directories that the line has made (true) or removed, which the host cannot see yet.
    pub directories: BTreeMap<String, bool>,
    link: Link,
    /// An `exit` or `return` was passed, so the line may succeed without running what follows.
    may_have_left: bool,
    depth: usize,
    work_left: usize,
}

impl Shell {
    pub fn new(work: usize) -> Self {
        Self {
            state: State::new(),
            script: Script {
                commands: Vec::new(),
                operations: Vec::new(),
                effects: Vec::new(),
                final_directory: None,
                opaque: false,
            },
            input: None,
            output: None,
            detached: false,
            hidden: Vec::new(),
            directories: BTreeMap::new(),
            link: Link::Own,
            may_have_left: false,
            depth: 0,
            work_left: work,
        }
    }

    pub fn finish(mut self) -> Script {
        self.script.final_directory = paths::publish(&self.state.directory);
        self.script
    }

    pub fn mark_opaque(&mut self) {
        self.script.opaque = true;
    }

    /// Commands went unread, and they may have changed anything.
    pub fn lose_track(&mut self) {
        self.mark_opaque();
        self.print_unknown();
        self.state.directory = unknown_directory();
        self.state.clear_variables();
    }

    pub fn run_text(&mut self, text: &str) -> Status {
        let (tree, cost) = syntax::parse(text);
        self.spend(cost);
        match tree {
            Some(tree) => self.run(&tree),
            None => {
                self.lose_track();
                None
            }
        }
    }

    /// Whether there was that much work left to do.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.script.opaque |= self.work_left == 0;
        self.work_left > 0
    }

    fn run(&mut self, node: &Node) -> Status {
        if self.state.jump.is_some() {
            return None;
        }
        if self.depth >= limits::WALK_DEPTH || !self.spend(limits::STEP) {
            self.lose_track();
            return None;
        }
        self.depth += 1;
        let status = self.linked(Link::within(node), |shell| shell.run_node(node));
        self.may_have_left |= self.state.jump >= Some(Jump::Return);
        self.depth -= 1;
        status
    }

    fn subshell<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let (state, hidden) = (self.state.clone(), self.hidden.len());
        let result = run(self);
        self.state = state;
        self.hidden.truncate(hidden);
        result
    }

    /// What a subshell prints.
    fn capture(&mut self, node: &Node) -> String {
        let outer = self.output.replace(String::new());
        self.subshell(|shell| shell.run_linked(Link::None, node));
        std::mem::replace(&mut self.output, outer).unwrap_or_default()
    }

    fn print_unknown(&mut self) {
        if let Some(output) = &mut self.output {
            output.push(UNKNOWN);
        }
    }
}
