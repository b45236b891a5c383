//! Parses an outline, and puts its words back.

use std::rc::Rc;

use rable::{ListOperator, NodeKind};

use super::{Arm, Expansion, Joint, Node, Part, Redirect, Source, Word};
use crate::argument::UNKNOWN;

pub fn build(outline: &str, words: Vec<Word>) -> Option<Node> {
    let nodes = rable::parse(outline, false).ok()?;
    Some(Node::Sequence(Builder { words }.nodes(&nodes)?))
}

struct Builder {
    words: Vec<Word>,
}

fn nothing() -> Node {
    Node::Sequence(Vec::new())
}

impl Builder {
    fn nodes(&mut self, nodes: &[rable::Node]) -> Option<Vec<Node>> {
        nodes.iter().map(|node| self.node(node)).collect()
    }

    fn boxed(&mut self, node: &rable::Node) -> Option<Box<Node>> {
        self.node(node).map(Box::new)
    }

    fn node(&mut self, node: &rable::Node) -> Option<Node> {
        Some(match &node.kind {
            NodeKind::Command { words, redirects, .. } => {
                Node::Simple(self.words(words)?, self.redirects(redirects)?)
            }
            NodeKind::Pipeline { commands, .. } => Node::Pipeline(self.nodes(commands)?),
            NodeKind::List { .. } => self.list(node)?,
            NodeKind::Negation { pipeline } => Node::Not(self.boxed(pipeline)?),
            NodeKind::Function { name, body } => {
                Node::Function { name: self.named(name)?, body: Rc::new(self.node(body)?) }
            }
            // A lone redirection is the `2>&1` that `|&` stands for.
            NodeKind::Empty | NodeKind::Redirect { .. } => nothing(),
            compound => {
                let (node, redirects) = self.compound(compound)?;
                if redirects.is_empty() {
                    node
                } else {
                    Node::Redirected(Box::new(node), self.redirects(redirects)?)
                }
            }
        })
    }

    fn compound<'a>(&mut self, kind: &'a NodeKind) -> Option<(Node, &'a [rable::Node])> {
        Some(match kind {
            NodeKind::BraceGroup { body, redirects } => (self.node(body)?, redirects),
            NodeKind::Subshell { body, redirects } => {
                (Node::Subshell(self.boxed(body)?), redirects)
            }
            NodeKind::If { condition, then_body, else_body, redirects } => {
                let otherwise = Box::new(self.optional(else_body.as_deref())?);
                (
                    Node::If {
                        condition: self.boxed(condition)?,
                        then: self.boxed(then_body)?,
                        otherwise,
                    },
                    redirects,
                )
            }
            NodeKind::While { condition, body, redirects } => (
                Node::While { condition: self.boxed(condition)?, body: self.boxed(body)? },
                redirects,
            ),
            NodeKind::Until { condition, body, redirects } => {
                let condition = Box::new(Node::Not(self.boxed(condition)?));
                (Node::While { condition, body: self.boxed(body)? }, redirects)
            }
            NodeKind::For { var, words: Some(words), body, redirects } => (
                Node::For {
                    variable: var.clone(),
                    words: self.words(words)?,
                    body: self.boxed(body)?,
                },
                redirects,
            ),
            NodeKind::Select { var, body, redirects, .. } => {
                let words = vec![vec![Part::Quoted(UNKNOWN.into())]];
                (Node::For { variable: var.clone(), words, body: self.boxed(body)? }, redirects)
            }
            NodeKind::Case { word, patterns, redirects } => {
                let arms = patterns.iter().map(|arm| self.arm(arm)).collect::<Option<_>>()?;
                (Node::Case { subject: self.word(word)?, arms }, redirects)
            }
            _ => return None,
        })
    }

    fn optional(&mut self, node: Option<&rable::Node>) -> Option<Node> {
        node.map_or_else(|| Some(nothing()), |node| self.node(node))
    }

    fn arm(&mut self, arm: &rable::CasePattern) -> Option<Arm> {
        let (patterns, body) = (self.words(&arm.patterns)?, self.optional(arm.body.as_ref())?);
        Some(Arm { patterns, body, falls_through: arm.terminator.ends_with('&') })
    }

    /// A list arrives as pairs nested to the left, as deep as it is long.
    fn list(&mut self, mut node: &rable::Node) -> Option<Node> {
        let mut steps = Vec::new();
        while let NodeKind::List { items } = &node.kind {
            let first = items.first()?;
            steps.push((first.operator, items.get(1)));
            node = &first.command;
        }
        let mut sequence = vec![self.node(node)?];
        for (operator, next) in steps.into_iter().rev() {
            let next = self.optional(next.map(|item| &item.command))?;
            let last = sequence.pop()?;
            let joint = if operator == Some(ListOperator::And) { Joint::And } else { Joint::Or };
            match (operator, last) {
                (Some(ListOperator::And | ListOperator::Or), Node::Chain(first, mut rest)) => {
                    rest.push((joint, next));
                    sequence.push(Node::Chain(first, rest));
                }
                (Some(ListOperator::And | ListOperator::Or), last) => {
                    sequence.push(Node::Chain(Box::new(last), vec![(joint, next)]));
                }
                (Some(ListOperator::Background), last) => {
                    sequence.extend([Node::Background(Box::new(last)), next])
                }
                (_, last) => sequence.extend([last, next]),
            }
        }
        Some(Node::Sequence(sequence))
    }

    fn redirects(&mut self, nodes: &[rable::Node]) -> Option<Vec<Redirect>> {
        let redirect = |node: &rable::Node| match &node.kind {
            NodeKind::Redirect { op, target, fd, .. } => Some(Redirect {
                operator: op.clone(),
                descriptor: (*fd >= 0).then_some(*fd),
                target: self.word(target)?,
            }),
            _ => None,
        };
        nodes.iter().map(redirect).collect()
    }

    fn words(&mut self, nodes: &[rable::Node]) -> Option<Vec<Word>> {
        nodes.iter().map(|node| self.word(node)).collect()
    }

    fn word(&mut self, node: &rable::Node) -> Option<Word> {
        match &node.kind {
            NodeKind::Word { value, .. } => self.named(value),
            _ => None,
        }
    }

    fn named(&mut self, token: &str) -> Option<Word> {
        match token.strip_prefix('%') {
            Some(index) => self.words.get_mut(index.parse::<usize>().ok()?).map(std::mem::take),
            // The parser takes any token as the target of a redirection, even an operator or the end.
            None if token.is_empty()
                || token.starts_with(['\n', ';', '&', '|', '<', '>', '(', ')']) =>
            {
                None
            }
            // It gives a `for` with no words this one.
            None if token == "\"$@\"" => {
                let kind = Expansion::Parameter { name: "@".into(), modifier: Word::new() };
                Some(vec![Part::Expansion {
                    kind,
                    quoted: true,
                    source: Source(token.into(), 1..3),
                }])
            }
            None => Some(vec![Part::Bare(token.into())]),
        }
    }
}
