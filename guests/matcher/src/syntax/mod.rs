//! Turns text into a tree.
//!
//! `rable` parses the grammar. It recurses without a usable bound, rereads nested substitutions and
//! leaves quoting and heredoc bodies undecoded, so it is given an outline of the text: one linear
//! pass sets the words aside and checks the limits first.

mod escapes;
mod heredoc;
mod outline;
mod tree;
mod words;

use std::ops::Range;
use std::rc::Rc;

pub use escapes::decode_escapes;

use crate::limits;

pub enum Node {
    /// Leading assignments are among the words.
    Simple(Vec<Word>, Vec<Redirect>),
    Redirected(Box<Node>, Vec<Redirect>),
    Sequence(Vec<Node>),
    /// Commands joined by `&&` and `||`.
    Chain(Box<Node>, Vec<(Joint, Node)>),
    Pipeline(Vec<Node>),
    Background(Box<Node>),
    Subshell(Box<Node>),
    Not(Box<Node>),
    If {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    While {
        condition: Box<Node>,
        body: Box<Node>,
    },
    For {
        variable: String,
        words: Vec<Word>,
        body: Box<Node>,
    },
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    Function {
        name: Word,
        body: Rc<Node>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    And,
    Or,
}

pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: Node,
    pub falls_through: bool,
}

/// A heredoc is the operator `<<<`, with its body as the target.
pub struct Redirect {
    pub operator: String,
    pub descriptor: Option<i32>,
    pub target: Word,
}

pub type Word = Vec<Part>;

pub enum Part {
    Bare(String),
    Quoted(String),
    Expansion {
        kind: Expansion,
        quoted: bool,
        source: Source,
    },
    /// The `(a b)` of an assignment.
    Array(Vec<Word>),
}

pub enum Expansion {
    /// In `${name%.txt}` the modifier is `%.txt`.
    Parameter {
        name: String,
        modifier: Word,
    },
    Command(Node),
    Process(Node),
    Arithmetic(Word),
    /// An extended glob, or text that could not be parsed.
    Unreadable,
}

pub struct Source(Rc<str>, Range<usize>);

impl Source {
    pub fn text(&self) -> &str {
        &self.0[self.1.clone()]
    }
}

/// The tree of a text, unless it is malformed or past a limit, and what reading it cost.
pub fn parse(text: &str) -> (Option<Node>, usize) {
    let mut reader = Reader { text: &text.into(), at: 0, depth: 0, tokens: 0 };
    let tree = reader.script(false);
    (tree, text.len() + reader.tokens * limits::STEP)
}

struct Reader<'a> {
    text: &'a Rc<str>,
    at: usize,
    depth: usize,
    tokens: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    /// `accept` must treat all bytes outside ASCII alike.
    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !accept(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn count_token(&mut self) -> Option<()> {
        self.tokens += 1;
        (self.tokens <= limits::TOKENS).then_some(())
    }

    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= limits::NESTING).then_some(())
    }

    /// Reads a text that the shell parses only when it is used, so a fault in it spoils nothing else.
    fn embedded<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Reader) -> Option<T>,
    ) -> Option<T> {
        let mut inner =
            Reader { text: &text.into(), at: 0, depth: self.depth, tokens: self.tokens };
        inner.descend()?;
        // Some tokens are kept for the text around it.
        let result =
            read(&mut inner).filter(|_| inner.tokens <= self.tokens.midpoint(limits::TOKENS));
        // What a failure read is dropped, but it took time: ever less is left for the next.
        self.tokens = if result.is_some() {
            inner.tokens
        } else {
            self.tokens + (inner.tokens - self.tokens) / 8
        };
        result
    }

    fn expansion_since(&self, start: usize, kind: Expansion, quoted: bool) -> Part {
        Part::Expansion { kind, quoted, source: Source(self.text.clone(), start..self.at) }
    }
}
