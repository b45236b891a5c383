//! A borrowing view of JSON as the clients really send it.
//!
//! A strict parser loses events: Kimi cuts text inside a surrogate pair, and Grok cuts whole
//! documents and sends the first part. Payloads also hold entire files, so one pass finds where the
//! outer members lie, and only the strings that are asked for are ever decoded.

mod scan;
mod string;

pub use string::quote;

use scan::Scanner;

/// One value. Asking for something absent, or of another type, gives nothing rather than an error.
pub struct Json<'a> {
    raw: &'a [u8],
    members: Vec<(&'a [u8], Json<'a>)>,
    whole: bool,
}

static ABSENT: Json = Json { raw: &[], members: Vec::new(), whole: false };

impl<'a> Json<'a> {
    /// Reads as far as the document is sound; [`Self::is_whole`] says whether that was all of it.
    pub fn parse(bytes: &'a [u8]) -> Self {
        let mut scanner = Scanner::new(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        let mut value = scanner.value();
        value.whole &= scanner.peek().is_none();
        value
    }

    pub fn is_whole(&self) -> bool {
        self.whole
    }

    pub fn is_object(&self) -> bool {
        self.raw.starts_with(b"{")
    }

    pub fn is_array(&self) -> bool {
        self.raw.starts_with(b"[")
    }

    pub fn is_string(&self) -> bool {
        self.raw.starts_with(b"\"")
    }

    /// Neither absent nor `null`.
    pub fn exists(&self) -> bool {
        !matches!(self.raw, b"" | b"null")
    }

    /// The first of `keys` whose value `fits`. Among duplicates the last counts, as in JavaScript.
    pub fn find(&self, keys: &[&str], fits: fn(&Json) -> bool) -> &Json<'a> {
        for key in keys {
            for (name, value) in self.members.iter().rev() {
                if string::spells(name, key) && fits(value) {
                    return value;
                }
            }
        }
        &ABSENT
    }

    pub fn any(&self, keys: &[&str]) -> &Json<'a> {
        self.find(keys, |value| value.exists())
    }

    pub fn get(&self, key: &str) -> &Json<'a> {
        self.any(&[key])
    }

    /// The first of `keys` that holds a string which is neither empty nor cut off.
    pub fn string(&self, keys: &[&str]) -> Option<String> {
        self.find(keys, |value| value.is_string() && value.whole && value.raw.len() > 2).text()
    }

    /// What there is of a string, with U+FFFD for whatever is not Unicode.
    pub fn text(&self) -> Option<String> {
        self.text_start(usize::MAX)
    }

    /// As [`Self::text`], from no more than `bytes` of the source.
    pub fn text_start(&self, bytes: usize) -> Option<String> {
        let body = self.raw.strip_prefix(b"\"")?;
        let body = if self.whole { &body[..body.len() - 1] } else { body };
        Some(string::decode(&body[..body.len().min(bytes)]))
    }

    /// Whether this is the string `text`.
    pub fn is(&self, text: &str) -> bool {
        self.whole && matches!(self.raw, [b'"', body @ .., b'"'] if string::spells(body, text))
    }

    pub fn is_true(&self) -> bool {
        self.raw == b"true"
    }

    pub fn is_false(&self) -> bool {
        self.raw == b"false"
    }

    /// A number, without its fraction.
    pub fn integer(&self) -> Option<i64> {
        let digits = self.raw.split(|&byte| byte == b'.').next().filter(|_| self.whole)?;
        str::from_utf8(digits).ok()?.parse().ok()
    }

    pub fn items(&self) -> impl Iterator<Item = Json<'a>> + use<'a> {
        let mut scanner = Scanner::new(self.raw.strip_prefix(b"[").unwrap_or_default());
        std::iter::from_fn(move || scanner.item())
    }

    /// The value as it was written, mended so that a strict parser accepts its strings.
    pub fn source(&self) -> Option<String> {
        self.exists().then(|| string::mend(self.raw))
    }
}
