//! Lists, pipes, branches and loops.

use std::rc::Rc;

use super::link::Link;
use super::pattern::Pattern;
use super::state::{Jump, State};
use super::{Shell, Status};
use crate::limits;
use crate::syntax::{Arm, Joint, Node, Part, Word};

impl Shell {
    pub(super) fn run_node(&mut self, node: &Node) -> Status {
        match node {
            Node::Simple(words, redirects) => return self.simple_command(words, redirects),
            Node::Redirected(body, redirects) => {
                return self.redirected(redirects, &mut |shell| shell.run(body));
            }
            Node::Sequence(nodes) => return self.sequence(nodes),
            Node::Subshell(body) => return self.subshell(|shell| shell.run(body)),
            Node::Not(body) => return self.run(body).map(|succeeds| !succeeds),
            Node::Chain(first, rest) => return self.chain(first, rest),
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::Background(body) => {
                let detached = std::mem::replace(&mut self.detached, true);
                self.subshell(|shell| shell.run(body));
                self.detached = detached;
            }
            Node::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            Node::While { condition, body } => {
                let status = self.run(condition);
                if status != Some(false) {
                    let before = self.state.clone();
                    self.print_unknown();
                    self.iterate(body);
                    self.merge(before);
                }
            }
            Node::For { variable, words, body } => self.for_loop(variable, words, body),
            Node::Case { subject, arms } => self.case(subject, arms),
            Node::Function { name, body } => {
                let name = self.expand_whole(name).text;
                self.spend(self.state.functions.len() * limits::STEP);
                let functions = Rc::make_mut(&mut self.state.functions);
                functions.retain(|(defined, _)| *defined != name);
                functions.push((name, body.clone()));
            }
        }
        None
    }

    fn merge(&mut self, other: State) {
        if !self.state.is_unchanged_from(&other) {
            self.spend(self.state.variable_count().max(other.variable_count()).pow(2));
        }
        self.state.merge(other);
    }

    fn sequence(&mut self, nodes: &[Node]) -> Status {
        let link = Link::in_sequence(nodes);
        nodes.iter().enumerate().fold(None, |_, (index, node)| self.run_linked(link(index), node))
    }

    /// Commands are taken to succeed, so `mkdir a && cd a; rm b` removes `a/b`. Tests may go either way.
    fn chain(&mut self, first: &Node, rest: &[(Joint, Node)]) -> Status {
        let mut on_failure = self.state.clone();
        let link = Link::in_chain(rest);
        let mut status = self.run_linked(link(0), first);
        let mut last = first;
        let mut after_failed_test = None;
        for (index, (joint, node)) in rest.iter().enumerate() {
            let run = |shell: &mut Self| shell.run_linked(link(index + 1), node);
            let before = self.state.clone();
            match (joint, status) {
                _ if before.jump.is_some() => break,
                (Joint::And, Some(false)) | (Joint::Or, Some(true)) => continue,
                (_, Some(_)) => status = run(self),
                (Joint::And, None) => {
                    status = run(self).filter(|succeeds| !succeeds);
                    if self.state.jump.is_some() {
                        self.state = before.clone();
                    } else if is_test(last) {
                        after_failed_test.get_or_insert_with(|| before.clone());
                    }
                }
                (Joint::Or, None) => {
                    let fallback = after_failed_test.take().unwrap_or(on_failure);
                    self.state = fallback.clone();
                    self.print_unknown();
                    status = run(self).filter(|succeeds| *succeeds);
                    if self.state.is_unchanged_from(&fallback) && !is_test(first) {
                        self.state = before.clone();
                    } else {
                        self.merge(before.clone());
                    }
                }
            }
            (on_failure, last) = (before, node);
        }
        if let Some(state) = after_failed_test {
            self.merge(state);
        }
        status
    }

    fn pipeline(&mut self, stages: &[Node]) {
        let Some((last, earlier)) = stages.split_last() else { return };
        for stage in earlier {
            self.input = Some(self.capture(stage));
        }
        self.subshell(|shell| shell.run(last));
        self.input = None;
    }

    fn branch(&mut self, condition: &Node, then: &Node, otherwise: &Node) {
        if let Some(holds) = self.run(condition) {
            self.run(if holds { then } else { otherwise });
            return;
        }
        self.print_unknown();
        let after_then = self.alternative(then);
        self.run(otherwise);
        self.merge(after_then);
    }

    /// The state that `node` would leave.
    fn alternative(&mut self, node: &Node) -> State {
        let before = self.state.clone();
        self.run(node);
        std::mem::replace(&mut self.state, before)
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    fn iterate(&mut self, body: &Node) -> bool {
        self.run(body);
        let jump = self.state.jump;
        self.state.jump = jump.filter(|jump| *jump > Jump::Break);
        jump < Some(Jump::Break) && self.work_left > 0
    }

    fn for_loop(&mut self, variable: &str, words: &[Word], body: &Node) {
        let values = self.expand_all(words);
        let ends_on_glob = values.last().is_some_and(|value| value.glob.is_some());
        for value in values {
            self.state.set(variable, Rc::new([value]), false);
            if !self.iterate(body) {
                break;
            }
        }
        if ends_on_glob {
            self.state.forget(variable);
        }
    }

    fn case(&mut self, subject: &Word, arms: &[Arm]) {
        let subject = self.expand_whole(subject);
        let mut outcomes = Vec::new();
        let mut fell_through = false;
        for arm in arms {
            let mut matches = if fell_through { None } else { Some(false) };
            for pattern in &arm.patterns {
                let pattern = self.expand_pattern(pattern);
                self.spend(subject.text.len());
                matches = match (
                    matches,
                    Pattern::new(&pattern).and_then(|pattern| pattern.matches(&subject)),
                ) {
                    (Some(true), _) | (_, Some(true)) => Some(true),
                    (earlier, this) => earlier.and(this),
                };
            }
            fell_through = arm.falls_through && matches != Some(false);
            if matches == Some(true) && !fell_through {
                self.run(&arm.body);
                break;
            } else if matches != Some(false) {
                self.print_unknown();
                outcomes.push(self.alternative(&arm.body));
            }
        }
        for outcome in outcomes {
            self.merge(outcome);
        }
    }
}

fn is_test(node: &Node) -> bool {
    let Node::Simple(words, _) = node else { return false };
    matches!(words.first().map(Vec::as_slice), Some([Part::Bare(name) | Part::Quoted(name)])
        if matches!(name.as_str(), "[" | "[[" | "test"))
}
