//! The patterns of `case` and `${name%...}` that are followed: text with at most one `*`.

use crate::argument::Argument;

pub struct Pattern<'a> {
    head: &'a str,
    /// What follows the `*`, if there is one.
    tail: Option<&'a str>,
}

impl<'a> Pattern<'a> {
    pub fn new(pattern: &'a Argument) -> Option<Self> {
        let Some(glob) = &pattern.glob else {
            return pattern.literal().map(|head| Self { head, tail: None });
        };
        let (head, tail) = glob.split_once('*')?;
        let is_plain = pattern.is_known() && !glob.contains(['?', '[']) && !tail.contains('*');
        is_plain.then_some(Self { head, tail: Some(tail) })
    }

    pub fn matches(&self, subject: &Argument) -> Option<bool> {
        Some(match (self.head, self.tail) {
            ("", Some("")) => true,
            (head, None) => subject.literal()? == head,
            (head, Some(tail)) => {
                subject.literal()?.strip_prefix(head).is_some_and(|rest| rest.ends_with(tail))
            }
        })
    }

    pub fn strip_prefix<'t>(&self, text: &'t str, longest: bool) -> &'t str {
        let stripped = text.strip_prefix(self.head).and_then(|rest| match self.tail {
            None => Some(rest),
            Some(tail) => {
                Some(if longest { rest.rsplit_once(tail) } else { rest.split_once(tail) }?.1)
            }
        });
        stripped.unwrap_or(text)
    }

    pub fn strip_suffix<'t>(&self, text: &'t str, longest: bool) -> &'t str {
        let stripped = match self.tail {
            None => text.strip_suffix(self.head),
            Some(tail) => text.strip_suffix(tail).and_then(|rest| {
                Some(
                    if longest { rest.split_once(self.head) } else { rest.rsplit_once(self.head) }?
                        .0,
                )
            }),
        };
        stripped.unwrap_or(text)
    }
}
