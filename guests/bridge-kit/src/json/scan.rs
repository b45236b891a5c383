//! Finds where values begin and end.

use super::Json;
use memchr::{memchr, memchr3};

/// Deeper objects, and all arrays, are passed over by counting brackets, which needs no stack.
const INDEXED_DEPTH: u8 = 3;
/// Bounds the index's memory. Members past it are passed over.
const INDEXED_MEMBERS: u32 = 100_000;

pub(super) struct Scanner<'a> {
    rest: &'a [u8],
    depth: u8,
    members: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(rest: &'a [u8]) -> Self {
        Self { rest, depth: 0, members: 0 }
    }

    pub fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().copied()
    }

    pub fn value(&mut self) -> Json<'a> {
        let first = self.peek();
        let start = self.rest;
        let mut members = Vec::new();
        let whole = match first {
            Some(b'"') => self.string(),
            Some(b'{') if self.depth < INDEXED_DEPTH => {
                self.depth += 1;
                let whole = self.object(&mut members);
                self.depth -= 1;
                whole
            }
            Some(b'{') => self.brackets(b'{', b'}'),
            Some(b'[') => self.brackets(b'[', b']'),
            _ => self.scalar(),
        };
        Json { raw: &start[..start.len() - self.rest.len()], members, whole }
    }

    /// The next whole element of an array whose `[` has been read.
    pub fn item(&mut self) -> Option<Json<'a>> {
        let item = self.value();
        self.eat(b',');
        item.whole.then_some(item)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.advance(usize::from(found));
        found
    }

    fn advance(&mut self, count: usize) {
        self.rest = &self.rest[count..];
    }

    fn object(&mut self, members: &mut Vec<(&'a [u8], Json<'a>)>) -> bool {
        self.advance(1);
        if self.eat(b'}') {
            return true;
        }
        while self.peek() == Some(b'"') {
            let key = self.value();
            if !(key.whole && self.eat(b':')) {
                break;
            }
            let value = self.value();
            let whole = value.whole;
            // The outermost members name the event, so a crowded tool input must not displace them.
            let room = if self.depth == 1 { 2 * INDEXED_MEMBERS } else { INDEXED_MEMBERS };
            if self.members < room {
                self.members += 1;
                members.push((&key.raw[1..key.raw.len() - 1], value));
            }
            if !(whole && self.eat(b',')) {
                return whole && self.eat(b'}');
            }
        }
        false
    }

    fn string(&mut self) -> bool {
        let mut from = 1;
        while let Some(quote) = memchr(b'"', &self.rest[from..]).map(|at| from + at) {
            let backslashes = self.rest[..quote].iter().rev().take_while(|&&b| b == b'\\').count();
            if backslashes % 2 == 0 {
                self.advance(quote + 1);
                return true;
            }
            from = quote + 1 + surely_inside(&self.rest[quote - 1..]);
        }
        self.rest = &[];
        false
    }

    fn brackets(&mut self, open: u8, close: u8) -> bool {
        let mut depth = 0_usize;
        while let Some(at) = memchr3(open, close, b'"', self.rest) {
            self.advance(at);
            if self.rest[0] == b'"' {
                self.string();
                continue;
            }
            depth = if self.rest[0] == open { depth + 1 } else { depth - 1 };
            self.advance(1);
            if depth == 0 {
                return true;
            }
        }
        self.rest = &[];
        false
    }

    fn scalar(&mut self) -> bool {
        let is_part =
            |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        let (word, rest) = self.rest.split_at(self.rest.iter().take_while(is_part).count());
        self.rest = rest;
        // A number at the very end may have lost digits.
        !rest.is_empty() && matches!(word, b"true" | b"false" | b"null" | [b'-' | b'0'..=b'9', ..])
    }
}

/// How far a string surely goes on after the first two of `bytes`. Source code is full of `\"`, and
/// a search for each is slow, so this takes eight bytes at a time while every quote has one backslash.
fn surely_inside(bytes: &[u8]) -> usize {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    // The high bit of each byte is set where it differs from `byte`.
    let differs = |window: &[u8; 10], at: usize, byte: u8| {
        let word = u64::from_le_bytes(window[at..at + 8].try_into().unwrap_or_default());
        let difference = word ^ u64::from_le_bytes([byte; 8]);
        ((difference & LOW_BITS) + LOW_BITS) | difference
    };
    let mut rest = bytes;
    while let Some(window) = rest.first_chunk() {
        let is_escaped = !differs(window, 1, b'\\') & differs(window, 0, b'\\');
        if (differs(window, 2, b'"') | is_escaped | LOW_BITS) != u64::MAX {
            break;
        }
        rest = &rest[8..];
    }
    bytes.len() - rest.len()
}
