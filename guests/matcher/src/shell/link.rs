//! What the exit status of the whole line says of the command that is being walked.

use super::{Shell, Status};
use crate::syntax::{Joint, Node};

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    None,
    /// If the line succeeded, so did the command.
    Implied,
    /// And if the line failed, the command failed or did not run.
    Own,
}

impl Link {
    /// The most that a node's status can say of what is inside it.
    pub(super) fn within(node: &Node) -> Self {
        match node {
            Node::Simple(..)
            | Node::Redirected(..)
            | Node::Subshell(_)
            | Node::Sequence(_)
            | Node::Chain(..)
            | Node::Pipeline(_) => Self::Own,
            _ => Self::None,
        }
    }

    /// For each node of a sequence. A final `;` leaves an empty one at its end.
    pub(super) fn in_sequence(nodes: &[Node]) -> impl Fn(usize) -> Self {
        let is_empty = |node: &Node| matches!(node, Node::Sequence(nodes) if nodes.is_empty());
        let last = nodes.iter().rposition(|node| !is_empty(node));
        move |index| if Some(index) == last { Self::Own } else { Self::None }
    }

    /// For each command of a chain, counting from the one before `rest`. Up to the right side of
    /// the last `||`, any may fail or be skipped in a chain that succeeds.
    pub(super) fn in_chain(rest: &[(Joint, Node)]) -> impl Fn(usize) -> Self {
        let last_or = rest.iter().rposition(|(joint, _)| matches!(joint, Joint::Or));
        move |index| match index {
            _ if last_or.is_some_and(|joint| index <= joint + 1) => Self::None,
            _ if index == rest.len() => Self::Own,
            _ => Self::Implied,
        }
    }
}

impl Shell {
    pub(super) fn linked<T>(&mut self, at_most: Link, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.link;
        self.link = outer.min(at_most);
        let result = run(self);
        self.link = outer;
        result
    }

    pub(super) fn run_linked(&mut self, at_most: Link, node: &Node) -> Status {
        self.linked(at_most, |shell| shell.run(node))
    }

    /// An operation's `exit-status` pair, if the line's status says anything of it.
    pub fn exit_status(&self) -> Option<(String, String)> {
        let value = match self.link {
            _ if self.detached || self.may_have_left => return None,
            Link::None => return None,
            Link::Implied => "implied",
            Link::Own => "own",
        };
        Some(("exit-status".into(), value.into()))
    }
}
